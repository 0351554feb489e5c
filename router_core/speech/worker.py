"""Transcribes standard input, and prints JSON. Its arguments: a model's folder and a hint."""

import io
import json
import sys
from typing import Any

import av
import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.vad import get_speech_timestamps
from numpy.typing import NDArray

from router_core.speech.errors import MAX_SPEECH_SECONDS, SpeechError
from router_core.speech.language import choose_language

_RATE = 16_000
# FFmpeg also reads playlists, which would have it open whatever file or address they name.
_CONTAINERS = "ogg,mp4,mp3,wav,flac,aac,amr,matroska"
_OPTIONS: dict[str, Any] = {"container_options": {"format_whitelist": _CONTAINERS}}
# PyAV 19, which needs Python 3.12, reads tags that are not UTF-8 and has dropped this argument.
if int(av.__version__.partition(".")[0]) < 19:
    _OPTIONS["metadata_errors"] = "ignore"


def decode(audio: bytes) -> NDArray[np.float32]:
    """Mono sound at 16 kHz. It counts the samples, since a file's stated length may be false."""
    resampler = av.AudioResampler("s16", "mono", _RATE)
    pieces, samples = [], 0
    try:
        with av.open(io.BytesIO(audio), "r", **_OPTIONS) as container:
            if not container.streams.audio:
                raise SpeechError("silent")
            for frame in container.decode(container.streams.audio[0]):
                for piece in resampler.resample(frame):
                    pieces.append(piece.to_ndarray()[0])
                    samples += piece.samples
                # Telegram rounds a duration to whole seconds.
                if samples > (MAX_SPEECH_SECONDS + 1) * _RATE:
                    raise SpeechError("too_long")
    except (av.FFmpegError, ValueError) as error:
        raise SpeechError("unreadable") from error
    if not pieces:
        raise SpeechError("unreadable")
    return np.concatenate(pieces).astype(np.float32) / np.float32(2**15)


def transcribe(audio: bytes, folder: str, hint: str) -> str:
    sound = decode(audio)
    # Whisper makes up words for silence and noise, so it hears only the stretches with a voice.
    stretches = [sound[each["start"] : each["end"]] for each in get_speech_timestamps(sound)]
    if not stretches:
        raise SpeechError("silent")
    speech = np.concatenate(stretches)
    model = WhisperModel(folder, device="cpu", compute_type="int8", local_files_only=True)
    language = "en"
    if model.model.is_multilingual:
        odds = dict(model.detect_language(speech)[2])
        language = choose_language(odds, len(speech) / _RATE, hint)
    # Given its own text as context, it can repeat one phrase to the end.
    segments, _ = model.transcribe(speech, language=language, condition_on_previous_text=False)
    text = " ".join(segment.text.strip() for segment in segments)
    if not any(map(str.isalnum, text)):
        raise SpeechError("silent")
    return text


if __name__ == "__main__":
    try:
        print(json.dumps({"text": transcribe(sys.stdin.buffer.read(), *sys.argv[1:])}))
    except SpeechError as error:
        print(json.dumps({"problem": error.kind}))
