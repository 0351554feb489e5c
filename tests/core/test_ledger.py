"""A restore does not undo forgetting, erasing or a change of access."""

import io
from contextlib import asynccontextmanager, redirect_stdout
from pathlib import Path

import pytest

from bot.app import open_app
from bot.cli import backups
from router_core.settings import load_settings
from router_core.store.client_copies import Copy
from router_core.store.members import Standing
from router_core.types import GLOBAL, OWNER, Change, NewFact, user_scope, utc_now
from tests.core.test_documents import press, send
from tests.formats.dump import load
from tests.helpers import GUEST, HOME, erase_copies, stored_bytes, strelka, turn_of

SECRET = "My locker is in Xyzzyq street"


@pytest.fixture(autouse=True)
def answers(models):
    models.otherwise = lambda _: "Noted."


@asynccontextmanager
async def opened():
    async with open_app(load_settings()) as app:
        yield app


async def backup(app):
    return await app.store.backups.manual(None, utc_now())


async def restore(file, exact=False):
    with redirect_stdout(out := io.StringIO()):
        assert await backups.restore(file, exact) == 0
    return out.getvalue()


async def texts(app, table, column):
    return [row[0] for row in await app.store.db.rows(f"SELECT {column} FROM {table}")]


@pytest.mark.parametrize("database_is_lost", [False, True])
async def test_what_was_forgotten_and_erased_stays_so(database_is_lost):
    async with opened() as app:
        for text in (SECRET, "What is the capital of France?"):
            await turn_of(app, text)
        fact, _ = await app.memory.remember(NewFact(SECRET, OWNER))
        await turn_of(app, "I keep wombats", GUEST)
        file = await backup(app)
        await app.forgetting.forget(fact)
        await erase_copies(app, fact)
        await app.store.user_data.erase(scopes=[GUEST.scope])
    if database_is_lost:
        app.settings.database_path.unlink()

    assert "made again: 3" in await restore(file)

    assert b"yzzyq" not in stored_bytes(app) and b"wombat" not in stored_bytes(app)
    [ledger] = app.settings.data_dir.glob("ledger*")
    assert b"yzzyq" not in ledger.read_bytes() and b"locker" not in ledger.read_bytes()
    async with opened() as app:
        assert await texts(app, "messages", "text") == ["What is the capital of France?", "Noted."]


async def test_hidden_messages_stay_hidden_and_can_still_be_erased(models):
    async with opened() as app:
        await turn_of(app, SECRET)
        file = await backup(app)  # from before the fact was saved
        fact, _ = await app.memory.remember(NewFact(SECRET, OWNER))
        await app.forgetting.forget(fact)
    await restore(file)

    async with opened() as app:
        await turn_of(app, "Go on")
        assert "Xyzzyq" not in models.prompt()
        assert await erase_copies(app, fact) == (2, True)


async def test_a_fact_that_was_merged_and_then_forgotten_stays_forgotten():
    async with opened() as app:
        first, _ = await app.memory.remember(NewFact(SECRET, OWNER))
        second, _ = await app.memory.remember(NewFact(f"{SECRET}, number 5", OWNER))
        file = await backup(app)
        await app.store.versions.absorb(second, first, Change.MERGE, utc_now())
        await app.forgetting.forget(second)
    await restore(file)
    async with opened() as app:
        assert await texts(app, "facts", "fact") == []


async def test_access_the_owner_and_a_facts_privacy_stay_as_they_were_left():
    async with opened() as app:
        await app.store.ownership.pair(77)
        await app.memory.remember(NewFact(SECRET, OWNER))
        shared, _ = await app.memory.remember(NewFact("The alarm code is 7741", GLOBAL))
        for user_id in (5, 6):
            await app.store.members.set_standing(user_id, Standing.ALLOWED)
        file = await backup(app)
        for user_id, standing in ((5, "refused"), (6, "refused"), (6, "allowed")):
            await app.store.members.set_standing(user_id, Standing(standing))
        await app.store.facts.move(shared, OWNER, utc_now())
        await app.forgetting.unshare(shared, HOME)
        await app.store.ownership.unpair(None, hands_over=False)
        await app.store.ownership.pair(88)
    await restore(file)

    async with opened() as app:
        assert await app.owner_id() == 88
        assert await texts(app, "facts", "scope") == [user_scope(77)] * 2
        assert await texts(app, "members", "standing") == ["refused", "allowed"]


async def test_data_from_after_an_erasure_is_restored():
    async with opened() as app:
        await app.store.user_data.erase(scopes=[GUEST.scope])
        await turn_of(app, "I keep bees", GUEST)
        file = await backup(app)
    assert "made again" not in await restore(file)
    assert b"I keep bees" in stored_bytes(app)


async def test_an_exact_restore_brings_it_back_and_later_backups_keep_it():
    async with opened() as app:
        await turn_of(app, "I keep bees", GUEST)
        file = await backup(app)
        await app.store.user_data.erase(scopes=[GUEST.scope])
    assert "is back" in (await strelka("restore", "--exact", file)).out

    async with opened() as app:
        later = await backup(app)
    await restore(later)
    assert b"I keep bees" in stored_bytes(app)
    await restore(file)
    assert b"I keep bees" not in stored_bytes(app)


async def test_a_reused_number_does_not_delete_another_fact():
    async with opened() as app:
        early = await backup(app)
        await app.memory.remember(NewFact("I keep bees", OWNER))
        late = await backup(app)
    app.settings.database_path.unlink()
    await restore(early)
    async with opened() as app:
        fact, _ = await app.memory.remember(NewFact(SECRET, OWNER))
        assert fact.id == 1
        await app.forgetting.forget(fact)

    await restore(late)
    async with opened() as app:
        assert await texts(app, "facts", "fact") == ["I keep bees"]


async def test_a_ledger_cut_short_is_made_whole_at_the_next_start():
    async with opened() as app:
        fact, _ = await app.memory.remember(NewFact(SECRET, OWNER))
        file = await backup(app)
        await app.forgetting.forget(fact)
    [ledger] = app.settings.data_dir.glob("ledger*")
    ledger.write_bytes(ledger.read_bytes()[:-20])
    async with opened():
        pass

    await restore(file)
    assert b"yzzyq" not in stored_bytes(app)


async def test_it_applies_to_the_backup_from_before_an_upgrade():
    settings, dump = load_settings(), Path(__file__).parents[1] / "formats" / "format-8.sql"
    load(dump.read_text(encoding="utf-8"), settings.database_path)
    async with opened() as app:
        await app.store.user_data.erase(scopes=[GUEST.scope])
    [file] = settings.backups_dir.glob("*.db")
    assert b"Gyumri" in file.read_bytes()

    await restore(file)
    assert b"Gyumri" not in stored_bytes(app)


async def test_a_removed_document_stays_removed(tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (folder / "locker.txt").write_text(SECRET)
    (loose := tmp_path / "wombats.txt").write_text("I keep wombats.")
    for path in (folder, loose):
        await strelka("docs", "add", path)
    async with opened() as app:
        file = await backup(app)
    for name in (folder, loose.name):
        assert (await strelka("docs", "remove", name)).status == 0

    await restore(file)
    assert b"yzzyq" not in stored_bytes(app) and b"keep wombats" not in stored_bytes(app)
    async with opened() as app:
        assert await app.store.documents.listed(scopes=[OWNER]) == []


@pytest.mark.parametrize("is_removed", [True, False])
@pytest.mark.parametrize("way", ["added again", "kept in its place", "read from its folder"])
async def test_a_removal_covers_the_versions_that_a_document_replaced(tmp_path, way, is_removed):
    (folder := tmp_path / "notes").mkdir()
    (path := folder / "locker.txt").write_text(SECRET)
    await strelka("docs", "add", path)
    async with opened() as app:
        file = await backup(app)
    for text in ("Second", "Third"):
        path.write_text(text)
        if way == "kept in its place":
            async with opened() as app:
                await press(app, await send(app, path.name, text, "keep"), "Replace")
        else:
            await strelka("docs", "add", path if way == "added again" else folder)
    if is_removed:
        name = folder if way == "read from its folder" else path.name
        assert (await strelka("docs", "remove", name)).status == 0

    await restore(file)
    assert (b"yzzyq" not in stored_bytes(app)) == is_removed


async def test_messages_that_still_wait_for_an_answer_are_carried_over():
    async with opened() as app:
        [answered] = await app.store.inbox.add([(1, '{"update_id": 1}')])
        file = await backup(app)
        await app.store.inbox.done(answered)
        await app.store.inbox.add([(2, '{"update_id": 2}')])
    await restore(file)
    async with opened() as app:
        assert await texts(app, "inbox", "payload") == ['{"update_id": 2}']


async def test_a_backup_from_before_the_ledger_brings_back_no_former_owner_or_member(tmp_path):
    settings, dump = load_settings(), Path(__file__).parents[1] / "formats" / "format-8.sql"
    sql = dump.read_text(encoding="utf-8")
    later = (
        "UPDATE members SET standing = 'refused' WHERE chat_id = 7;"
        "UPDATE state SET value = '88' WHERE key = 'paired_owner';"
    )
    load(sql, early := tmp_path / "early.db")
    load(sql + later, settings.database_path)
    async with opened():
        pass

    await restore(early)
    async with opened() as app:
        assert await app.owner_id() == 88 and (await app.store.members.get(7)).is_removed
        assert await app.store.facts.count(scopes=[OWNER]) == 0


async def test_a_clients_copy_stays_out_after_a_restore():
    said = Copy(SECRET, "Noted.")
    async with opened() as app:
        file = await backup(app)
        await turn_of(app, SECRET, GUEST)
        await app.store.transcripts.copies.note_stored(GUEST.session_key)
        await app.store.user_data.erase(scopes=[GUEST.scope])
    await restore(file)
    async with opened() as app:
        assert said in await app.store.transcripts.copies.statuses([said], scope=GUEST.scope)
