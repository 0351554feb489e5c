import io
import json
import random
import sqlite3
import zipfile
from contextlib import closing

from bot.commands import open_call, respond
from bot.locales import Texts
from bot.telegram import replies
from router_core.documents.reading import read
from router_core.types import GLOBAL, OWNER, NewFact, Scope, user_scope, utc_now
from tests.helpers import HOME
from tests.telegram.bot import ADMIN_ID, FRIEND_ID, GROUP_ID, OWNER_ID, settled

GROUP, FRIEND = Scope(f"chat:{GROUP_ID}"), user_scope(FRIEND_ID)


async def exported(bot, telegram, user, chat=None, **more):
    await telegram.ask(user, "/export", chat, **more)
    await settled(bot, telegram)
    return [call.fields for call in telegram.called("sendDocument")]


async def test_in_a_group_only_an_admin_exports(bot, telegram, models):
    models.script("Paris.")
    await telegram.ask(FRIEND_ID, "@strelka_test_bot the capital of France?", GROUP_ID)
    await settled(bot, telegram)

    assert await exported(bot, telegram, FRIEND_ID, GROUP_ID) == []
    assert "private chat" in telegram.texts(GROUP_ID)[-1]
    [file] = await exported(bot, telegram, ADMIN_ID, GROUP_ID)
    assert file["file_name"].endswith(".md") and b"Paris." in file["upload"]


async def test_an_export_holds_what_the_person_added_to_groups(bot, telegram):
    facts = [
        NewFact("Mine in the group", GROUP, author=FRIEND),
        NewFact("Another's in the group", GROUP, author=OWNER),
        NewFact("Nobody's in the group", GROUP),
        NewFact("Once mine, now in the owner's memory", OWNER, author=FRIEND),
        NewFact("Shared", GLOBAL, author=OWNER),
    ]
    await bot.store.facts.add(facts, utc_now())
    for name, author in (("mine.txt", FRIEND), ("theirs.txt", OWNER)):
        await bot.store.documents.add_file(read(name, f"Text of {name}".encode()), name, GROUP)
        await bot.store.db.write("UPDATE documents SET author = ? WHERE name = ?", (author, name))

    [file] = await exported(bot, telegram, FRIEND_ID)

    data = json.loads(file["upload"])
    assert [row["fact"] for row in data["facts"]] == ["Mine in the group"]
    assert [row["name"] for row in data["documents"]] == ["mine.txt"]
    assert [row["text"] for row in data["passages"]] == ["Text of mine.txt"]


async def test_a_file_too_large_even_zipped_comes_in_parts(bot, telegram, monkeypatch):
    monkeypatch.setattr(replies, "_MAX_UPLOAD_BYTES", 2000)
    texts = [random.Random(seed).randbytes(500).hex() for seed in range(8)]
    await bot.store.facts.add([NewFact(text, OWNER) for text in texts], utc_now())
    files_before = set(bot.settings.data_dir.iterdir())
    telegram.fail("sendDocument", 429, "Too Many Requests", retry_after=0.01)

    refused, *parts = await exported(bot, telegram, OWNER_ID, language="ru")

    assert refused["upload"] == parts[0]["upload"]
    assert len(parts) > 1 and all(len(part["upload"]) <= 2000 for part in parts)
    assert parts[1]["file_name"].endswith(".json.zip.002")
    assert parts[1]["caption"].startswith(f"Часть 2 из {len(parts)}")
    archive = zipfile.ZipFile(io.BytesIO(b"".join(part["upload"] for part in parts)))
    data = json.loads(archive.read(archive.namelist()[0]))
    assert sorted(row["fact"] for row in data["facts"]) == sorted(texts)
    assert set(bot.settings.data_dir.iterdir()) == files_before


async def test_a_large_file_that_fits_when_zipped_comes_as_one(bot, telegram, monkeypatch):
    monkeypatch.setattr(replies, "_MAX_UPLOAD_BYTES", 2000)
    await bot.store.facts.add([NewFact("a" * 2000, OWNER)], utc_now())
    [file] = await exported(bot, telegram, OWNER_ID)
    archive = zipfile.ZipFile(io.BytesIO(file["upload"]))
    assert [f"{name}.zip" for name in archive.namelist()] == [file["file_name"]]


async def test_an_export_is_of_one_moment_and_keeps_no_writer_waiting(app):
    await app.store.facts.add([NewFact("The NAS is vega", OWNER, ("дом",))], utc_now())
    reply = await respond(
        "/export", await open_call(app.use_cases, HOME, Texts("en"), is_admin=True)
    )

    class Interrupted(io.BytesIO):
        def write(self, data):
            if b'"sessions"' in data:  # which come before the facts
                with closing(sqlite3.connect(app.store.db.path, timeout=0)) as other, other:
                    other.execute("DELETE FROM facts")
            return super().write(data)

    reply.files[0].write_to(stream := Interrupted())

    data = json.loads(stream.getvalue())
    assert [(row["fact"], row["tags"]) for row in data["facts"]] == [("The NAS is vega", ["дом"])]
    assert stream.getvalue().decode() == json.dumps(data, ensure_ascii=False, indent=1)
    assert await app.store.facts.count(scopes=[OWNER]) == 0
