"""Runs a program with no shell and no secrets, and leaves nothing of it running."""

import asyncio
import os
import re
import signal
import subprocess
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import IO

from router_core.errors import ToolFailed

# The last two let `systemctl --user` find its manager.
_INHERITED = ("HOME", "USER", "LOGNAME", "TZ", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS")
_SYSTEM_PATH = ("/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin")
_PLAIN_OUTPUT = {"TERM": "dumb", "NO_COLOR": "1", "SYSTEMD_COLORS": "0", "COLUMNS": "200"}
_PLAIN_OUTPUT |= dict.fromkeys(("LANG", "LC_ALL"), "C.UTF-8")
_PLAIN_OUTPUT |= dict.fromkeys(("PAGER", "SYSTEMD_PAGER", "GIT_PAGER"), "cat")
_ESCAPES = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)?|[ -/]*[0-~])")
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_ERROR_CHARS = 300
_NOTE_CHARS = 100
_GRACE_SECONDS = 0.3


class ProgramMissing(ToolFailed):
    pass


@dataclass(frozen=True)
class Output:
    code: int
    stdout: str
    stderr: str

    @property
    def report(self) -> str:
        """The output for a model. It includes stderr, which may show that stdout is partial."""
        if not (self.stdout or self.stderr):
            return f"The command finished with exit code {self.code} and printed nothing."
        stderr = self.stderr and f"stderr: {self.stderr}"
        code = f"Exit code {self.code}." if self.code else ""
        return "\n".join(filter(None, (self.stdout, stderr, code)))


def child_environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    folders = [each for each in os.environ.get("PATH", "").split(":") if each.startswith("/")]
    path = ":".join(dict.fromkeys((*folders, *_SYSTEM_PATH)))
    return {**inherited, "PATH": path, **_PLAIN_OUTPUT, **(extra or {})}


async def run_child(
    arguments: Sequence[str],
    *,
    env: Mapping[str, str] | None = None,
    ok_codes: Collection[int] = (0,),
    max_chars: int = 4000,
) -> Output:
    """Runs the program until it exits or this is cancelled. The report fits in `max_chars`."""
    program = PurePosixPath(arguments[0]).name
    process = _start(program, arguments, child_environment(env))
    out, err = _Capture(process.stdout, max_chars), _Capture(process.stderr, max_chars)
    try:
        await _until(lambda: process.poll() is not None)
        # A grandchild may hold the pipes open for ever.
        await _until(lambda: out.closed and err.closed, _GRACE_SECONDS)
    finally:
        out.close()
        err.close()
        await _end_group(process)
    code = process.returncode
    if code not in ok_codes:
        ending = f"was killed by signal {-code}" if code < 0 else f"failed with exit code {code}"
        cause = " ".join((err.text(max_chars) or out.text(max_chars)).split())[-_ERROR_CHARS:]
        raise ToolFailed(f"{program} {ending}: {cause.rstrip('.') or 'it printed nothing'}.")
    room = max_chars - len("\nstderr: \nExit code 255.")
    stderr = err.text(room // 4 if out.size else room)
    return Output(code, out.text(room - len(stderr)), stderr)


def _start(program: str, arguments: Sequence[str], env: dict[str, str]) -> subprocess.Popen[bytes]:
    # Not asyncio's: its start can be cancelled half-way, and its wait lasts until the pipes close.
    try:
        return subprocess.Popen(
            arguments,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd="/",
            env=env,
            start_new_session=True,
        )
    except FileNotFoundError:
        raise ProgramMissing(f"{program} is not installed, or is not on the PATH.") from None
    except PermissionError:
        raise ToolFailed(f"Strelka's user has no permission to run {program}.") from None
    except OSError as error:
        raise ToolFailed(f"{program} could not be started: {error.strerror}.") from None


async def _end_group(process: subprocess.Popen[bytes]) -> None:
    def send(number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, number)

    try:
        # sudo passes SIGTERM on to a child that we may not signal; SIGKILL would orphan it.
        send(signal.SIGTERM)
        await _until(lambda: process.poll() is not None, _GRACE_SECONDS)
    finally:
        send(signal.SIGKILL)
    await _until(lambda: process.poll() is not None, _GRACE_SECONDS)


async def _until(is_done: Callable[[], bool], seconds: float | None = None) -> None:
    pause = 0.001
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while not is_done():
                await asyncio.sleep(pause)
                pause = min(pause * 2, 0.05)


class _Capture:
    """Reads a pipe as it fills, and keeps its start and its end."""

    def __init__(self, pipe: IO[bytes] | None, max_chars: int) -> None:
        assert pipe is not None
        self._pipe = pipe
        self._half = 4 * max_chars
        self._kept = bytearray()
        self.size = 0
        os.set_blocking(pipe.fileno(), False)
        asyncio.get_running_loop().add_reader(pipe, self._read)

    @property
    def closed(self) -> bool:
        return self._pipe.closed

    def close(self) -> None:
        if not self.closed:
            asyncio.get_running_loop().remove_reader(self._pipe)
            self._pipe.close()

    def _read(self) -> None:
        with suppress(BlockingIOError):
            if not (chunk := os.read(self._pipe.fileno(), 1 << 16)):
                self.close()
            self.size += len(chunk)
            self._kept += chunk
            del self._kept[self._half : -self._half]

    def text(self, max_chars: int) -> str:
        whole = _plain(self._kept)
        if self.size == len(self._kept) and len(whole) <= max_chars:
            return whole
        keep = max((max_chars - _NOTE_CHARS) // 2, 1)
        dropped = self.size > len(self._kept)
        start = (_plain(self._kept[: self._half]) if dropped else whole)[:keep]
        end = (_plain(self._kept[self._half :]) if dropped else whole)[-keep:]
        # Half a line can read as a wrong number.
        start, end = start.rpartition("\n")[0] or start, end.partition("\n")[2] or end
        return f"{start}\n[the middle of {self.size} bytes is cut]\n{end}"


def _plain(data: bytearray) -> str:
    text = _ESCAPES.sub("", data.decode(errors="replace"))
    # A progress bar redraws its line after a carriage return.
    lines = (line.rstrip().rpartition("\r")[2] for line in text.split("\n"))
    return _CONTROLS.sub("", "\n".join(lines)).strip("\n")
