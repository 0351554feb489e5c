from datetime import timedelta

import pytest

from bot.jobs.scheduled import apply_retention
from router_core.store.windows import add_summary
from router_core.types import OWNER, Author, Correction, ImportedMessage, NewFact, utc_now
from tests.helpers import EVERYDAY, HOME, found_in_history, stored_bytes, turn_of

OLD = "Where does a quokka sleep?"


@pytest.fixture
def a_month(configure):
    configure(retention_days=30)


def ago(days):
    return utc_now() - timedelta(days=days)


async def texts(app):
    return [row[0] for row in await app.store.db.rows("SELECT text FROM messages ORDER BY id")]


async def test_nothing_is_deleted_by_default(app, models):
    models.script("In the shade.")
    await turn_of(app, OLD, at=ago(9000))
    await apply_retention(app)
    assert await texts(app) == [OLD, "In the shade."]


async def test_old_messages_leave_the_searches_and_the_files(a_month, app, models):
    models.script("A quokka sleeps in the shade.", "Paris.")
    await app.memory.remember(NewFact("The NAS is called depo", OWNER))
    await turn_of(app, OLD, at=ago(31))
    await turn_of(app, EVERYDAY, at=ago(29))
    await app.store.corrections.add(OWNER, Correction(OLD, "smart", None), "")
    assert OLD in await found_in_history(app, "quokka")

    await apply_retention(app)

    assert await texts(app) == [EVERYDAY, "Paris."]
    assert await found_in_history(app, "quokka") == []
    assert b"quokka" not in stored_bytes(app)
    assert [fact.text for fact in await app.store.facts.newest(scopes=[OWNER])] == [
        "The NAS is called depo"
    ]
    assert sum(day.turns for day in await app.store.usage.since(ago(99).date())) == 2


async def test_imports_expire_by_their_own_dates_and_can_come_back(a_month, app):
    old = [ImportedMessage("chat", str(n), Author.PERSON, "", "hi", ago(40)) for n in range(450)]
    undated = ImportedMessage("notes", None, Author.PERSON, "", "no date", None)
    await app.store.archive.add_imported([*old, undated], OWNER, utc_now())

    await apply_retention(app)
    assert await texts(app) == ["no date"]
    await apply_retention(app)
    assert [row[0] for row in await app.store.db.rows("SELECT key FROM sessions")] == [
        "import:notes"
    ]
    assert await app.store.archive.add_imported(old, OWNER, utc_now()) == 450


async def test_a_summary_goes_with_the_first_message_that_it_retells(app, models):
    moments = [ago(days) for days in (50, 40, 30, 20, 10)]
    for moment in moments:
        models.script("Paris.")
        await turn_of(app, EVERYDAY, at=moment)
    session = await app.store.sessions.find(HOME)
    windows = app.store.windows
    turns = await windows.exchanges(session)
    await windows.drop(turns)
    await windows.add_coordinate(session, turns[:3], "50 to 30")
    await windows.add_coordinate(session, turns[3:], "20 to 10")
    async with app.store.db.transaction() as tx:
        await add_summary(tx, session, "everything", utc_now(), is_meta=True)

    left = []
    for days in (55, 45, 35, 25, 15):
        await app.store.retention.delete_before(ago(days))
        left.append([each.text for each in await app.store.windows.summaries(session)])
    assert left == [["everything", "50 to 30", "20 to 10"], *[["20 to 10"]] * 3, []]
    assert [each.turn_id for each in await windows.to_summarise(session)] == [turns[4].turn_id]


async def test_only_the_calls_that_reached_outside_stay_in_the_audit_log(a_month, app):
    for name, days, outside in (("old", 31, 0), ("host", 31, 1), ("recent", 29, 0)):
        await app.store.db.write(
            "INSERT INTO tool_calls (created_at, person, scope, session_key, name, arguments,"
            " outcome, detail, milliseconds, changes_things, reaches_outside)"
            " VALUES (?, '', '', '', ?, '', 'done', '', 0, 0, ?)",
            (ago(days).isoformat(), name, outside),
        )
    await apply_retention(app)
    entries = await app.store.audit.latest(9, only_outside=False)
    assert [entry.use.name for entry in entries] == ["host", "recent"]
