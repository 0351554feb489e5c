"""Starts the process, and hands on its result or its exception."""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar, cast

from router_core.settings.environment import without_settings

_Result = TypeVar("_Result")
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_THREAD_LIMIT": "1"}


def isolated(call: Callable[[], _Result], *, seconds: int, megabytes: int) -> _Result:
    """Returns what `call` returns, which must pickle, as a `partial` of a module's function does.

    Raises what it raises, `TimeoutError` or `MemoryError` past a limit, and `ChildProcessError`
    after a crash. It blocks, so call it off the event loop.
    """
    with started(seconds, megabytes) as process:
        try:
            output, _ = process.communicate(pickle.dumps(call), seconds)
        except subprocess.TimeoutExpired:
            raise TimeoutError from None
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)  # with the programs that it started
    if process.returncode:
        raise failure_of(process)
    result, error = pickle.loads(output)
    if error:
        raise error
    return cast(_Result, result)


def started(seconds: int, megabytes: int) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "router_core.isolation.child", str(seconds), str(megabytes)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,  # a library's warnings quote the file
        env=without_settings() | _ONE_THREAD,
        start_new_session=True,  # Ctrl-C is for the bot, and is not the file's failure
    )


def failure_of(process: "subprocess.Popen[bytes]") -> OSError:
    if process.returncode == -signal.SIGALRM:
        return TimeoutError()
    return ChildProcessError(f"status {process.returncode}")
