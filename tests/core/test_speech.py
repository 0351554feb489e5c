"""What needs no Whisper model. tests/real/test_speech.py has one."""

import asyncio
import sys

import numpy as np
import pytest

from router_core.settings import load_settings
from router_core.speech import MAX_SPEECH_SECONDS, SpeechError, Transcriber
from router_core.speech.language import choose_language
from router_core.speech.model import NAMES, REQUIRED_FILES
from tests.doubles.server import until


@pytest.fixture
def worker():
    pytest.importorskip("faster_whisper", reason="needs the voice extra")
    from router_core.speech import worker

    return worker


@pytest.fixture
def with_broken_model(worker, tmp_path, configure):
    for name in REQUIRED_FILES:
        (tmp_path / name).write_text("x")
    configure(whisper_model=tmp_path)
    return Transcriber(load_settings())


@pytest.fixture
def processes(monkeypatch):
    started, start = [], asyncio.create_subprocess_exec

    async def start_and_record(*arguments, **options):
        started.append(await start(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(asyncio, "create_subprocess_exec", start_and_record)
    return started


def problem(function, *arguments):
    with pytest.raises(SpeechError) as raised:
        function(*arguments)
    return raised.value.kind


@pytest.mark.parametrize(
    ("odds", "seconds", "hint", "expected"),
    [
        ({"uk": 0.9, "ru": 0.04, "en": 0.05}, 2, None, "ru"),
        ({"pl": 0.5, "ru": 0.1, "en": 0.2}, 20, "en", "ru"),
        ({"uk": 0.9, "ru": 0.04, "en": 0.05}, 20, "ru", "uk"),
        ({"uk": 0.5, "ru": 0.4, "en": 0.05}, 2, "uk", "uk"),
        ({"en": 0.9, "ru": 0.05}, 1, "ru", "en"),
        ({"cy": 0.5, "en": 0.3, "ru": 0.01}, 1, "xx", "en"),
        ({"de": 0.95, "en": 0.02, "ru": 0.01}, 2, "ru", "de"),
        ({"es": 0.5, "pt": 0.3, "en": 0.1, "ru": 0}, 2, "pt-BR", "pt"),
    ],
)
def test_an_unexpected_language_has_to_be_beyond_doubt(odds, seconds, hint, expected):
    assert choose_language(odds, seconds, hint) == expected


def test_what_is_missing_is_named(worker, monkeypatch):
    transcriber = Transcriber(load_settings())
    assert problem(transcriber.check) == "no_model"
    monkeypatch.setitem(sys.modules, "faster_whisper", None)
    assert problem(transcriber.check) == "no_extra"


def test_the_short_names_are_faster_whispers(worker):
    from faster_whisper.utils import _MODELS

    assert {name: repository for name, (repository, _) in NAMES.items()}.items() <= _MODELS.items()


def test_silence_noise_and_bad_files_never_reach_the_model(worker, tmp_path):
    from tests.real.recordings import RATE, video_note, voice_message

    noise = np.random.default_rng(0).normal(0, 1500, 3 * RATE).astype(np.int16)
    (tmp_path / "other.ogg").write_bytes(voice_message(noise))
    for audio, kind in [
        (voice_message(noise * 0), "silent"),
        (video_note(noise), "silent"),
        (b"", "unreadable"),
        (voice_message(noise)[:60], "unreadable"),
        (b"ffconcat version 1.0\nfile other.ogg\n", "unreadable"),
    ]:
        assert problem(worker.transcribe, audio, "absent", "") == kind


def test_a_recording_is_decoded_though_its_tags_are_not_utf_8(worker):
    from tests.real.recordings import RATE, encode

    tagged = encode(np.ones(RATE, np.int16), "flac", "flac", title="TITLE")
    audio = tagged.replace(b"TITLE", "Песня".encode("cp1251"))
    assert audio != tagged and len(worker.decode(audio)) == RATE


def test_the_length_is_bounded_by_what_is_decoded(worker):
    from tests.real.recordings import RATE, encode

    silence = np.zeros((MAX_SPEECH_SECONDS + 5) * RATE, np.int16)
    assert problem(worker.decode, encode(silence, "flac", "flac")) == "too_long"


async def test_recordings_take_turns_and_cancelling_ends_the_work(with_broken_model, processes):
    first, second = (asyncio.create_task(with_broken_model.transcribe(b"x")) for _ in range(2))
    await until(lambda: processes)
    assert len(processes) == 1

    first.cancel()

    with pytest.raises(SpeechError, match="decoded"):
        await second
    assert [process.returncode for process in processes] == [-9, 0]
