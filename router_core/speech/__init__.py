"""Speech to text with faster-whisper, on the CPU and from local files only."""

from router_core.speech.errors import MAX_SPEECH_SECONDS, SpeechError
from router_core.speech.transcriber import Transcriber

__all__ = ["MAX_SPEECH_SECONDS", "SpeechError", "Transcriber"]
