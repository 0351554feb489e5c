"""Files from a self-hosted Bot API server."""

from pathlib import Path
from types import SimpleNamespace

import pytest
from aiogram.client.telegram import PRODUCTION, TelegramAPIServer
from aiogram.types import Document, File

from bot.telegram import downloads
from tests.doubles.telegram import TOKEN
from tests.telegram.bot import OWNER_ID

TEXT = b"The shed is teal."


@pytest.fixture
def note(telegram, tmp_path):
    """A document on the disk of a server in --local mode, and its path."""
    telegram.folder, telegram.serves_files = tmp_path / TOKEN.replace(":", "~"), False
    telegram.folder.mkdir()
    document = telegram.file(TEXT, file_name="shed.txt")
    (path := telegram.folder / document["file_id"]).write_bytes(TEXT)
    return document, path


async def test_a_file_is_read_from_the_servers_disk(bot, telegram, note):
    assert "I have read shed.txt" in await telegram.ask(OWNER_ID, None, document=note[0])


async def test_a_file_that_cannot_be_had_names_the_cause(bot, telegram, note, caplog, monkeypatch):
    document, path = note

    async def refusal():
        caplog.clear()
        said = await telegram.ask(OWNER_ID, None, document=document)
        logged = "".join(each.message for each in caplog.records if each.name == downloads.__name__)
        assert TOKEN.partition(":")[2] not in logged
        return said, logged

    def deny(*_):
        raise PermissionError(13, "Permission denied")

    with monkeypatch.context() as patch:
        patch.setattr(downloads, "Path", type("Denied", (type(Path()),), {"open": deny}))
        said, logged = await refusal()
    assert "no permission" in said and "Permission denied" in logged

    monkeypatch.setattr(downloads, "MAX_DOWNLOAD_BYTES", len(TEXT))
    path.write_bytes(TEXT * 2)
    assert "too large" in (await refusal())[0]

    path.unlink()
    said, logged = await refusal()
    assert "folder that I do not see" in said and str(path.parents[1]) in logged

    telegram.folder = None
    assert all("--local" in text for text in await refusal())


@pytest.mark.parametrize(
    "api", [PRODUCTION, TelegramAPIServer.from_base("https://API.telegram.org")]
)
async def test_a_path_from_telegram_itself_is_never_read_from_disk(api, tmp_path):
    (secret := tmp_path / "secret").write_bytes(b"from the disk")
    ids = {"file_id": "1", "file_unique_id": "1"}

    async def get_file(*_, **__):
        return File(file_path=str(secret), **ids)

    async def download_file(_, into, **__):
        into.write(b"over HTTP")

    session = SimpleNamespace(api=api)
    bot = SimpleNamespace(session=session, token=TOKEN, get_file=get_file)
    bot.download_file = download_file
    assert await downloads.download(bot, Document(**ids)) == b"over HTTP"
