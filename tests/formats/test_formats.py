"""Today's code opens what every earlier version wrote. `fill.py` says how to add a format."""

import json
from dataclasses import replace
from datetime import UTC, timedelta
from pathlib import Path

import pytest

from bot.app import open_app, owner_chat
from router_core.actions.union import Undo
from router_core.inference.embedder import LazyVector
from router_core.settings import load_settings
from router_core.store.client_copies import CopyStatus
from router_core.store.ledger import read_entries
from router_core.store.members import Member
from router_core.store.mentions import Reach
from router_core.store.passages import DocumentFilter
from router_core.store.schema import migration_files
from router_core.store.versions import as_new
from router_core.types import OWNER, Correction, Signal
from tests.formats import fill
from tests.formats.dump import load, row_counts
from tests.formats.fill import AT, DESK, GROUP, LONG, OLD, TOOLS
from tests.helpers import EVERYDAY, GUEST, found_in_history, turn_of

NEWEST = len(migration_files())
DUMPS = {int(p.stem.removeprefix("format-")): p for p in Path(__file__).parent.glob("*.sql")}
MINE = {"scopes": [OWNER]}


def test_the_newest_format_has_a_dump():
    assert NEWEST in DUMPS, f"Run python -m tests.formats.fill tests/formats/format-{NEWEST}.sql"
    assert f"PRAGMA user_version = {NEWEST};" in DUMPS[NEWEST].read_text(encoding="utf-8")


@pytest.mark.parametrize("written_by", [*sorted(DUMPS), "today"])
async def test_every_record_is_there_and_a_session_goes_on(written_by, models, monkeypatch):
    is_fresh = written_by == "today"
    version = NEWEST if is_fresh else written_by
    sql = await fill.filled() if is_fresh else DUMPS[version].read_text(encoding="utf-8")
    for name, value in fill.equip(models).items():
        monkeypatch.setenv(name, value)
    settings = load_settings()
    load(sql, settings.database_path)
    assert [table for table, count in row_counts(settings.database_path).items() if not count] == []

    async with open_app(settings) as app:
        assert (await app.store.db.rows("PRAGMA user_version"))[0][0] == NEWEST
        assert await app.store.db.damage() is None
        assert await app.store.db.rows("PRAGMA foreign_key_check") == []
        for since, check in CHECKS:
            if since <= version:
                await check(app)

        models.script("In spring.")
        turn = await turn_of(app, "And the chimney?", DESK)
        assert (turn.answer, turn.trace.history_messages) == ("In spring.", 6)
        for text in (*sum(fill.DESK_TURNS, ()), fill.PRINTER.text, fill.ANCHOR.text):
            assert text in models.prompt()
        assert await found_in_history(app, "chimney") == ["And the chimney?"]

        await app.background_work.learning.sorter.guess_missing()
        assert [each.text for each in (await app.retriever.window(GUEST, None)).profile] == [
            fill.EXTRACTED.text
        ]


async def facts(app):
    store = app.store
    scopes = await store.facts.scopes()
    stored = await store.facts.newest(scopes=scopes)
    dentist, *others, printer = (fact for fact in stored if fact.text != fill.AWAY.text)
    assert dentist.stated_at == dentist.reworded_at and printer.stated_at == printer.created_at
    assert as_new(printer) == replace(fill.PRINTER, last_used_at=AT, use_count=4)
    undated = [replace(as_new(fact), created_at=None, updated_at=None) for fact in others]
    assert undated == [fill.OF_THE_GROUP, fill.SHARED, fill.EXTRACTED, fill.ANCHOR]
    assert dentist.text == fill.WORDINGS[2]
    assert [(v.change, v.was.text) for v in await store.versions.of(dentist.id, **MINE)] == [
        ("merge", fill.MERGED),
        ("replace", fill.WORDINGS[1]),
        ("edit", fill.WORDINGS[0]),
    ]
    change, offer = await store.proposals.waiting(**MINE)
    assert (offer.new, change.change, change.target_id) == (fill.OFFERED, "replace", dentist.id)
    assert await store.facts.without_vector("embed", scopes=scopes, limit=1) == []
    assert await app.memory.recall(
        where := "Где принтер?", LazyVector(app.embedder, where), **MINE
    ) == [printer]
    [answer] = await store.mentions.answers_using(printer, Reach([OWNER]))
    assert answer.text == fill.DESK_TURNS[0][1]


async def archive(app):
    store = app.store
    paddle, hidden = (await store.archive.by_id([1, 2, 3], **MINE)).values()
    assert (paddle.ref, paddle.speaker, paddle.at) == ("m1", "Oleg", AT)
    assert (hidden.text, hidden.forgotten) == (fill.HIDDEN, True)
    assert fill.IMPORTED[0].text in await found_in_history(app, "kayak paddle")
    assert await store.archive.add_imported(fill.IMPORTED, OWNER, AT) == 0
    assert await store.archive_index.without_vector("embed", 0, 1) == []
    assert await store.searches.get(1, **MINE) == "kayak"
    key, [unread] = await store.archive.next_to_examine(1)
    assert (key, unread.text) == (GUEST.session_key, "I live in Gyumri.")
    unanswered = await store.archive.last_question(await store.sessions.find(GUEST))
    assert (unanswered.text, unanswered.person) == (EVERYDAY, GUEST.person)
    current, closed = await store.sessions.past(OLD)
    assert (current.is_open, closed.is_open) == (True, False)
    retried = await store.archive.conversation(closed.id, **MINE)
    assert [(each.text, each.outdated) for each in retried] == [
        (EVERYDAY, False),
        ("Paris.", True),
        ("Paris, on the Seine.", False),
    ]


async def windows(app):
    store = app.store
    desk = await store.windows.exchanges(await store.sessions.find(DESK))
    assert [(each.question, each.answer) for each in desk] == fill.DESK_TURNS
    assert [fact.text for fact in desk[0].quoted.facts] == [fill.PRINTER.text]
    assert [passage.text for passage in desk[1].quoted.passages] == [fill.IMPORTED[0].text]
    long = await store.sessions.find(LONG)
    summaries = [(s.text, s.is_meta, s.is_folded) for s in await store.windows.summaries(long)]
    assert summaries == [("Talked of trees.", True, False), ("Talked of elm.", False, True)]
    left = [*await store.windows.to_summarise(long), *await store.windows.exchanges(long)]
    assert [each.question for each in left] == [f"What is {tree}?" for tree in fill.TREES[2:]]
    group = await store.sessions.find(GROUP)
    [photo] = await store.windows.exchanges(group)
    assert (group.pinned_role, photo.speaker, photo.had_images) == ("INFRA", "Oleg", True)
    assert await store.images.of_last_question(group) == (fill.PICTURE,)


async def traces(app):
    store = app.store
    [cited] = (await store.turns.last(DESK)).trace.citations
    assert (cited.name, cited.heading) == ("boiler.md", "Boiler")
    trace = (await store.turns.last(OLD)).trace
    assert (trace.route.role, trace.role, trace.model) == ("FAST", "SMART", "qwen3.5:9b")
    assert (trace.escalation.signal, trace.verdict) == (Signal.DONT_KNOW, "ok")
    [taught] = await store.corrections.of(OWNER, "embed")
    assert taught == Correction(EVERYDAY, "SMART", (await app.embedder.query(EVERYDAY)).tobytes())
    await store.usage.refresh(UTC)
    usage = await store.usage.since(AT.date())
    assert sum(each.turns for each in usage if each.person == GUEST.person) == 2
    assert sum(each.escalations for each in usage) == 1


async def documents(app):
    store, group = app.store.documents, await app.store.sessions.find(GROUP)
    folder, kept = await store.listed(**MINE)
    assert (folder.path, folder.files, kept.path) == ("/srv/notes", 1, "/srv/boiler.md")
    assert await store.signatures(folder) == {"notes/wifi.txt": "1:1"}
    [found] = await app.library.search("гостевая сеть", None, session_id=0, **MINE)
    assert found.text == fill.DOCUMENTS["notes/wifi.txt"]
    view = DocumentFilter(GROUP.readable, group.id)
    [log] = await store.attachments(view)
    passages = await store.index.at(log, range(log.passage_count), view)
    assert log.is_log and "\n".join(p.text for p in passages) == fill.DOCUMENTS["router.log"]
    assert await store.index.without_vector("embed", 1) == {}


async def reminders(app):
    store = app.store.reminders
    assert await store.waiting(**MINE) == [
        replace(fill.ONCE, id=1),
        replace(fill.WEEKLY, id=2, failures=1, refused_since=AT),
    ]
    assert (await store.get(3, **MINE)).is_done
    assert await store.next_times("telegram") == {"telegram:1": AT}


async def people(app):
    members = app.store.members
    assert await app.owner_id() == 1
    assert await app.store.preferences.of(GUEST.scope) == fill.PREFERENCES
    assert [await members.get(chat_id) for chat_id in (7, 8, 9, -50)] == [
        Member(7, "Oleg", "ru", "allowed"),
        Member(8, standing="asked"),
        Member(9, standing="refused"),
        Member(-10050, former_id=-50),
    ]
    code = await app.store.state.get("invitation")
    assert await members.redeem(code, 10, AT + timedelta(hours=1))


async def updates(app):
    waiting, answered, *_ = await app.store.inbox.reopen()
    assert (waiting.payload, waiting.turn_id) == (fill.update(1), None)
    assert (answered.preview_id, answered.parts_sent) == (77, 1)
    assert (await app.store.turns.get(answered.turn_id, GUEST)).answer == "Lovely."


async def tools(app):
    [use] = (await app.store.turns.last(TOOLS)).trace.tools
    assert (use.name, json.loads(use.arguments)) == ("calculate", {"expression": "1234 * 5678"})
    entries = await app.store.audit.latest(9, only_outside=False)
    assert [entry.use for entry in entries] == [use, fill.REBOOT]


async def replays(app):
    *_, asked, changed = await app.store.inbox.reopen()
    assert (asked.done_so_far, changed.done_so_far) == ("question", "changes")
    assert await app.store.audit.started_for(asked.id) == [fill.REBOOT]
    assert await app.store.inbox.add([(3, fill.update(3))]) == [None]


async def ramba(app):
    turn = await app.store.turns.last(owner_chat("http", "moved", None))
    assert (turn.question, turn.answer, turn.trace.role) == ("Is ZFS fine?", "It is.", "INFRA")
    assert (await app.store.ramba.add_conversation(fill.MOVED, AT)).added == 0


async def links(app):
    """Format 9 works these out for older data."""
    store = app.store
    retold = await store.db.rows(
        "SELECT text FROM summary_sources JOIN messages ON id = message_id WHERE author = 'person'"
    )
    assert {f"What is {tree}?" for tree in fill.TREES[:2]} <= {text for (text,) in retold}
    assert await store.state.get("owner_scope_holder") == 1


async def edits_and_copies(app):
    store = app.store
    question = await store.archive.last_question(await store.sessions.find(fill.EDITED))
    assert question.text == fill.MENDED
    statuses = await store.transcripts.copies.statuses([fill.ERASED_COPY], scope=OWNER)
    assert statuses == {fill.ERASED_COPY: CopyStatus.ERASED}
    assert [(await store.members.get(each)).is_removed for each in (9, 11)] == [True, False]
    [ledger] = app.settings.data_dir.glob("ledger-*")
    assert {"forgotten", "copies_erased"} <= {entry.act.kind for entry in read_entries(ledger)}


# Each with the first format whose dump has its records.
async def lists(app):
    assert [each.text for each in await app.use_cases.lists.items(fill.LISTER)] == ["flour", "мёд"]
    [undone] = await app.use_cases.execute(fill.LISTER, [Undo(None)], "command", "en")
    assert (undone.kind, undone.items) == ("list.remove", ("flour", "мёд"))


async def profile(app):
    store = app.store
    away, _ = await store.facts.newest(scopes=[GROUP.scope])
    assert replace(as_new(away), created_at=None, updated_at=None) == fill.AWAY
    session = await store.sessions.find(fill.PAST)
    [exchange] = await store.windows.exchanges(session)
    assert [each.was.text for each in exchange.quoted.versions] == [fill.WORDINGS[1]]
    assert [each.text for each in await store.archive.unanswered(session, again=False)] == [
        EVERYDAY
    ]


async def watching(app):
    store = app.store
    assert await store.watches.listed(**MINE) == [replace(fill.WATCH, id=1)]
    assert [each.kind for each in await store.reminders.waiting(scopes=[GROUP.scope])] == ["task"]
    other, first = await store.alerts.newest(**MINE, limit=5)
    assert (first.title, first.count, first.message_id) == (fill.ALERT.title, 2, 78)
    assert (await store.alerts.get(other.summary_id)).is_summary


CHECKS = [
    *((6, each) for each in (facts, archive, windows, traces, documents, reminders, people)),
    *((6, updates), (8, tools), (8, replays), (8, ramba)),
    (6, links),
    (9, edits_and_copies),
    (10, lists),
    (11, profile),
    (12, watching),
]
