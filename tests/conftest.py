import os

import hypothesis
import pytest

from bot.app import open_app
from router_core.settings import load_settings
from tests.doubles.ollama import FakeOllama
from tests.doubles.telegram import FakeTelegram

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")

pytest_plugins = ["tests.economy"]


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the developer's settings, data or servers."""
    for name in list(os.environ):
        if name.startswith(("STRELKA_", "TELEGRAM_", "OLLAMA_", "LC_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("STRELKA_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setattr("router_core.documents.formats.ocr.tesseract.folders", list)
    monkeypatch.setattr("router_core.web.engines.has_extra", lambda: False)  # it would go online
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def configure(monkeypatch):
    def set_variables(**values):
        for name, value in values.items():
            monkeypatch.setenv(f"STRELKA_{name.upper()}", str(value))

    return set_variables


@pytest.fixture
async def models(monkeypatch, configure, quick_new_databases):
    async with FakeOllama() as ollama:
        monkeypatch.setenv("OLLAMA_HOST", ollama.url)
        configure(model_embed="", timezone="UTC")
        yield ollama
    assert ollama.unscripted == []


@pytest.fixture
async def app(models):
    async with open_app(load_settings()) as opened:
        yield opened


@pytest.fixture
async def telegram(configure):
    async with FakeTelegram() as server:
        configure(telegram_api_url=server.url)
        yield server
