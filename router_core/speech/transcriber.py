"""Runs each transcription in a process of its own.

Unlike a thread, a process can be stopped at once, gives Whisper's memory back, and takes only
itself down if a decoder crashes on a bad file.
"""

import asyncio
import json
import logging
import sys
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

from router_core.settings import Settings
from router_core.settings.environment import without_settings
from router_core.speech.errors import MAX_SPEECH_SECONDS, SpeechError
from router_core.speech.model import whisper_files

log = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 3 * MAX_SPEECH_SECONDS
_OFFLINE = dict.fromkeys(
    ("HF_HUB_OFFLINE", "HF_HUB_DISABLE_TELEMETRY", "ORT_DISABLE_TELEMETRY"), "1"
)


def has_extra() -> bool:
    return find_spec("faster_whisper") is not None


class Transcriber:
    def __init__(self, settings: Settings) -> None:
        self._files = whisper_files(settings)
        self._one_at_a_time = asyncio.Lock()

    def check(self) -> None:
        """Raises if no recording could be transcribed. Loads nothing."""
        if not has_extra():
            raise SpeechError("no_extra")
        if not self._files.are_present:
            raise SpeechError("no_model")

    async def transcribe(self, audio: bytes, language_hint: str | None = None) -> str:
        """The hint is the speaker's usual language. Speech clearly in another overrules it."""
        self.check()
        try:
            async with self._one_at_a_time, asyncio.timeout(_TIMEOUT_SECONDS):
                result = await self._run_worker(audio, language_hint or "")
        except OSError as error:  # including TimeoutError
            log.warning("Transcription failed: %r", error)
            raise SpeechError("failed") from error
        if "problem" in result:
            raise SpeechError(result["problem"])
        return str(result["text"])

    async def _run_worker(self, audio: bytes, hint: str) -> Any:
        pipe = asyncio.subprocess.PIPE
        command = [sys.executable, "-P", "-m", "router_core.speech.worker", str(self._files.folder)]
        process = await asyncio.create_subprocess_exec(
            *command,
            hint,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            env=without_settings() | _OFFLINE,
            start_new_session=True,  # Ctrl-C is for the bot, and is not the recording's failure
        )
        try:
            output, errors = await process.communicate(audio)
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()
        if process.returncode:
            last_line = errors.decode(errors="replace").strip().rpartition("\n")[2]
            raise ChildProcessError(f"status {process.returncode}: {last_line}")
        return json.loads(output)
