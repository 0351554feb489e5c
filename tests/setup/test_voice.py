import pytest

from bot.setup import doctor, voice
from bot.setup.first_run import Depth, set_up
from bot.telegram.client import bot_name
from router_core.settings import load_settings
from router_core.speech.model import REQUIRED_FILES, whisper_files
from tests.doubles.server import FileServer
from tests.doubles.telegram import TOKEN

SMALL = "Systran/faster-whisper-small/resolve/main"


@pytest.fixture(autouse=True)
async def hub(models, telegram, program, configure, monkeypatch):
    configure(model_fast="gemma3:4b", model_infra="gemma3:4b", model_smart="gemma3:4b")
    monkeypatch.setenv("TELEGRAM_BOT_TOKEN", TOKEN)
    for module in (voice, doctor):
        monkeypatch.setattr(module, "has_extra", lambda: True)
    files = {f"{SMALL}/{name}": b"x" for name in (*REQUIRED_FILES, "vocabulary.txt")}
    async with FileServer(files) as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        yield server


async def has_model_after(console, depth=Depth.BOT):
    async with set_up(depth, console, bot_name) as settings:
        assert console.answers == []
        return whisper_files(settings).are_present


async def diagnosis():
    findings = [str(finding) async for finding in doctor.examine(load_settings(), bot_name)]
    [line] = [finding for finding in findings if "Voice" in finding]
    return line


async def test_it_is_asked_about_and_downloaded_once(console):
    assert not await has_model_after(terminal := console(False))
    assert "Whisper small (about 0.5 GB)" in terminal.said and "strelka setup" in await diagnosis()

    assert await has_model_after(console(True))
    assert await has_model_after(quiet := console()) and "Whisper" not in quiet.said
    assert await diagnosis() == "✓ Voice messages are transcribed by Whisper small."


async def test_a_failed_download_leaves_nothing_and_stops_nothing(hub, console, tmp_path):
    del hub.files[f"{SMALL}/model.bin"]
    assert not await has_model_after(quiet := console())
    assert "404" in quiet.said and not list((tmp_path / "data/whisper").iterdir())


async def test_nothing_is_downloaded_that_would_not_be_used(console, monkeypatch):
    assert not await has_model_after(console(), Depth.CHAT)
    monkeypatch.delenv("TELEGRAM_BOT_TOKEN")
    assert not await has_model_after(console())
    for module in (voice, doctor):
        monkeypatch.setattr(module, "has_extra", lambda: False)
    assert not await has_model_after(console(), Depth.AGAIN)
    assert "make voice" in await diagnosis()


async def test_a_repository_is_fetched_and_a_slip_is_pointed_out(hub, console, configure):
    hub.files = {name.replace("Systran", "me"): body for name, body in hub.files.items()}
    configure(whisper_model="me/faster-whisper-small")
    assert await has_model_after(console())

    configure(whisper_model="smal")
    assert not await has_model_after(quiet := console())
    assert "STRELKA_WHISPER_MODEL" in quiet.said and "STRELKA_WHISPER_MODEL" in await diagnosis()
