"""A change of owner leaves the memory with the person whose it is."""

import pytest

from bot.app import open_app, owner_chat
from bot.telegram.access import Access
from router_core.settings import load_settings
from router_core.store.members import Member
from router_core.types import OWNER, SMART, Change, NewFact, user_scope
from tests.helpers import found_in_history, strelka, turn_of

FORMER, NEXT = 77, 88
LOCKER = "My locker is in Xyzzyq street"


async def place_of(app, user_id):
    return Access(app.settings, await app.owner_id()).chat(Member(user_id), None, user_id)


async def fill(app, models):
    models.otherwise = lambda _: "Noted."
    fact, _ = await app.memory.remember(NewFact("My locker is in Plughwa street", OWNER))
    await app.fact_editor.rewrite(fact, NewFact(LOCKER, OWNER), Change.EDIT)
    await app.store.proposals.add(NewFact("I keep bees", OWNER))
    await turn_of(app, LOCKER, await place_of(app, FORMER), role=SMART)
    await turn_of(app, LOCKER, owner_chat("terminal", "default", FORMER))
    await app.store.usage.refresh(app.settings.timezone)


async def knows_the_locker(app, models, user_id):
    place = await place_of(app, user_id)
    await turn_of(app, "Where is my locker?", place)
    in_history = bool(await found_in_history(app, "Xyzzyq", place))
    assert in_history == ("Xyzzyq" in models.prompt())
    return in_history


async def owners_rows(app):
    columns = await app.store.db.rows(
        "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c"
        " WHERE t.type = 'table' AND c.name IN ('scope', 'person', 'author')"
        " AND t.name != 'fact_revisions'"
    )
    return [
        table
        for table, column in columns
        if await app.store.db.rows(f"SELECT 1 FROM {table} WHERE {column} GLOB 'owner*'")
    ]


async def test_the_next_owner_gets_nothing_of_the_former_ones(app, models):
    await app.store.ownership.pair(FORMER)
    await fill(app, models)

    assert "stays theirs" in (await strelka("unpair")).out
    assert await owners_rows(app) == []
    await app.store.ownership.pair(NEXT)

    assert not await knows_the_locker(app, models, NEXT)
    await turn_of(app, "Where is my locker?", await app.terminal_chat())
    assert "Xyzzyq" not in models.prompt()
    assert await knows_the_locker(app, models, FORMER)
    [waiting] = await app.store.proposals.waiting(scopes=[user_scope(FORMER)])
    assert (await app.fact_editor.accept(waiting)).fact.scope == user_scope(FORMER)


async def test_pairing_again_gives_it_back_with_its_conversation(app, models):
    await app.store.ownership.pair(FORMER)
    await fill(app, models)
    await strelka("unpair")
    await app.store.ownership.pair(FORMER)

    turn = await turn_of(app, "Go on", await place_of(app, FORMER))
    assert turn.trace.history_messages == 2
    assert [fact.text for fact in await app.store.facts.newest(scopes=[OWNER])] == [LOCKER]


async def test_it_is_handed_over_on_purpose_and_only_once(app, models):
    await app.store.ownership.pair(FORMER)
    await fill(app, models)
    await strelka("unpair", "--hand-over")
    await app.store.ownership.pair(NEXT)
    assert await knows_the_locker(app, models, NEXT)

    await strelka("unpair")
    await app.store.ownership.pair(99)
    assert not await knows_the_locker(app, models, 99)


@pytest.mark.parametrize("hands_over", [False, True])
async def test_another_first_admin_is_another_owner(models, configure, hands_over):
    configure(admin_ids=f"{FORMER},{NEXT}")
    async with open_app(load_settings()) as app:
        await fill(app, models)
    if hands_over:
        await strelka("unpair", "--hand-over")

    configure(admin_ids=f"{NEXT},{FORMER}")
    async with open_app(load_settings()) as app:
        assert await knows_the_locker(app, models, NEXT) == hands_over
        assert await knows_the_locker(app, models, FORMER) != hands_over


async def test_the_first_owner_gets_what_the_terminal_stored_before(app, models):
    await app.memory.remember(NewFact(LOCKER, OWNER))
    await app.store.ownership.pair(NEXT)
    assert await app.store.facts.count(scopes=[OWNER]) == 1


async def test_a_former_owner_gets_no_new_files_from_a_watched_folder(app, tmp_path):
    await app.store.ownership.pair(FORMER)
    (folder := tmp_path / "notes").mkdir()
    (folder / "old.txt").write_text("The gate is green.")
    await strelka("docs", "add", folder)
    await strelka("unpair")

    (folder / "new.txt").write_text(LOCKER)
    await app.library.sync_folders()

    [kept] = await app.store.documents.folders(scopes=[user_scope(FORMER)])
    assert kept.files == 1
