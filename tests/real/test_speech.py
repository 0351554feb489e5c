"""A person's recorded voice, through Whisper tiny."""

import os
import re
import shutil

import pytest

from router_core.errors import SetupError
from router_core.settings import load_settings
from router_core.speech import SpeechError, Transcriber
from tests.doubles.server import until
from tests.telegram.bot import OWNER_ID, running_bot, settled

if not os.environ.get("CI"):
    pytest.importorskip("faster_whisper", reason="needs the voice extra")

from tests.real.recordings import video_note, voice_message
from tests.real.whisper import CACHE, recording, tiny_model

pytestmark = pytest.mark.real


@pytest.fixture
async def speech(configure):
    CACHE.mkdir(parents=True, exist_ok=True)
    try:
        configure(whisper_model=await tiny_model())
        return recording()
    except SetupError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(f"no Whisper model or no recording: {error}")


def has_the_words(text):
    return re.search(r"he was not .* young man", text, re.IGNORECASE)


async def test_a_video_note_is_transcribed_whatever_the_hint(speech):
    assert has_the_words(await Transcriber(load_settings()).transcribe(video_note(speech), "ru"))


async def test_a_voice_message_is_shown_and_answered(speech, telegram, models, configure):
    configure(admin_ids=OWNER_ID, verifier="off", auto_memory="off")
    models.script("That is Jane Austen.")
    async with running_bot(telegram) as app:
        voice = telegram.file(voice_message(speech), duration=3)
        assert has_the_words(await telegram.ask(OWNER_ID, None, voice=voice))
        await until(lambda: models.requests)
        await settled(app, telegram)
    assert has_the_words(models.prompt(0))


async def test_a_damaged_model_is_a_failure_that_the_log_explains(speech, configure, caplog):
    damaged = shutil.copytree(load_settings().whisper_model, "damaged")
    os.truncate(f"{damaged}/model.bin", 1000)
    configure(whisper_model=damaged)
    with pytest.raises(SpeechError) as raised:
        await Transcriber(load_settings()).transcribe(voice_message(speech))
    assert raised.value.kind == "failed" and "RuntimeError" in caplog.text
