"""Why a recording gave no text."""

from typing import Literal

from router_core.errors import StrelkaError

MAX_SPEECH_SECONDS = 600

Kind = Literal["no_extra", "no_model", "unreadable", "too_long", "silent", "failed"]
_MESSAGES: dict[Kind, str] = {
    "no_extra": "Speech needs an extra. Run `make voice`, or `pipx install --force '.[voice]'`.",
    "no_model": "The Whisper model is missing. Run `strelka setup`.",
    "unreadable": "The file holds no sound that can be decoded.",
    "too_long": f"The recording is longer than {MAX_SPEECH_SECONDS // 60} minutes.",
    "silent": "The recording holds no speech.",
    "failed": "The recording could not be transcribed. The log says why.",
}


class SpeechError(StrelkaError):
    """Front ends translate it by `kind`."""

    def __init__(self, kind: Kind) -> None:
        super().__init__(_MESSAGES[kind])
        self.kind = kind
