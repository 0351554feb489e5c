"""Fills a database with every kind of record, through the product's own code, and dumps it.

After adding migration N, add its records here and their checks to test_formats.py, and run

    python -m tests.formats.fill tests/formats/format-N.sql

The dump of a released format is never made again, so the values here are only ever added to.
"""

import asyncio
import json
import os
import sys
import zlib
from contextlib import chdir
from dataclasses import replace
from datetime import UTC, datetime, time, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch
from zoneinfo import ZoneInfo

from bot.app import open_app, owner_chat
from router_core.actions.union import AddToList
from router_core.documents.reading import read
from router_core.settings import load_settings
from router_core.store.client_copies import Copy
from router_core.store.inbox import note_turn
from router_core.store.members import Standing
from router_core.store.ramba import Conversation
from router_core.store.reminders import Reminder
from router_core.types import (
    GLOBAL,
    INFRA,
    OWNER,
    SMART,
    About,
    Author,
    Caller,
    CallOutcome,
    Change,
    ChatContext,
    ImportedMessage,
    NewFact,
    Origin,
    Preferences,
    SortedBy,
    Source,
    ToolUse,
    Topic,
    TurnRequest,
    chat_scope,
    user_scope,
)
from router_core.types.recurrence import Repeat
from router_core.types.watching import Check, NewAlert, Urgency, Watch, WatchSpec, WatchState
from router_core.watch.intake import take_alerts
from tests.doubles.ollama import FakeOllama, calling
from tests.formats.dump import dump
from tests.helpers import EVERYDAY, GUEST, erase_copies, turn_of

AT = datetime(2026, 5, 4, 9, 30, tzinfo=UTC)
ZONE = ZoneInfo("Asia/Yerevan")
DESK, LONG, OLD, TOOLS = (owner_chat("terminal", n, None) for n in ("desk", "long", "old", "tools"))
GROUP = ChatContext("telegram", "-50", user_scope(7), chat_scope(-50), (chat_scope(-50), GLOBAL))

PRINTER = NewFact(
    *("Принтер Brother стоит в прихожей", OWNER, ("дом", "техника"), 0.8),
    *(AT - timedelta(days=9), AT - timedelta(days=8), AT - timedelta(days=7), 3),
    origin=Origin(Source.IMPORTED),
)
ANCHOR = NewFact("My name is Vera", OWNER, pinned=True)
EXTRACTED = NewFact("Keeps bees", GUEST.scope, origin=Origin(Source.EXTRACTED, 0.9, "I keep bees"))
SHARED = NewFact("Rubbish is collected on Tuesdays", GLOBAL)
OF_THE_GROUP = NewFact("The club meets at the boathouse", GROUP.scope)
AWAY = NewFact(
    "I am in Riga until Friday",
    GROUP.scope,
    author=user_scope(7),
    speaker="Oleg",
    about=About(Topic.HOME, SortedBy.MODEL, "plans, weather", AT + timedelta(days=3)),
)
PAST = owner_chat("terminal", "past", None)
WORDINGS = [f"The dentist is Dr {name}" for name in ("Adler", "Brandt", "Castro")]
MERGED = "Dr Castro does my teeth"
OFFERED = NewFact("Drinks no coffee", OWNER, origin=Origin(Source.EXTRACTED, 0.6, "No coffee"))

DESK_TURNS = [
    ("Где стоит принтер Brother?", "В прихожей."),
    ("Do you remember what we said about the kayak paddle?", "It is in the loft."),
    ("When is the boiler serviced?", "Every October."),
]
IMPORTED = [
    ImportedMessage("chat", "m1", Author.PERSON, "Oleg", "The kayak paddle is in the loft", AT),
    ImportedMessage("chat", "m2", Author.PERSON, "Oleg", "The gate code is 481516", AT),
]
IN_RAMBA = [
    ImportedMessage("moved", None, Author.PERSON, "", "Is ZFS fine?", AT),
    ImportedMessage("moved", None, Author.ASSISTANT, "", "It is.", AT),
]
MOVED = Conversation("moved", INFRA, "qwen3:8b", IN_RAMBA)
HIDDEN = "My locker number is 902217"
TREES = ("oak", "elm", "ash", "yew", "fir")
PICTURE = b"\x89PNG\r\n\x1a\n\x00\xff"
DOCUMENTS = {
    "boiler.md": "# Boiler\n\nThe boiler is serviced every October.",
    "notes/wifi.txt": "Гостевая сеть называется Ёлка.",
    "router.log": "\n".join(f"2026-05-04 09:00:0{n} ERROR uplink flapped" for n in range(6)),
}
ONCE = Reminder(OWNER, OWNER, "telegram:1", "Vera", "ru", ZONE, "полить цветы", AT, source="41")
WEEKLY = replace(ONCE, text="bins", source=None, repeat=Repeat("week", 2, AT, time(8), (0, 3)))
TASK = replace(
    WEEKLY, scope=GROUP.scope, session_key=GROUP.session_key, text="a riddle", kind="task"
)
ALERT = NewAlert("pool", "tank is DEGRADED", "sdb: too many errors", Urgency.FAILING_DISK)
WATCH = Watch(
    WatchSpec(Check.DISK, "/srv", 60, 10),
    OWNER,
    OWNER,
    "telegram:1",
    "ru",
    AT,
    state=WatchState({"": AT}, ("0a",)),
)
PREFERENCES = Preferences("ru", ZONE, "Без смайликов", "short", "off", "llm")
REBOOT = ToolUse("reboot", '{"host": "nas"}', CallOutcome.INTERRUPTED, "", 0, True)
EDITED = owner_chat("terminal", "edited", None)
TYPO, MENDED = TurnRequest(EDITED, "Wehre is Lima?", AT), "Where is Lima?"
ERASED_COPY = Copy("What is my door code, the long one?", "It is 1234.")


def update(number):
    person = {"id": 7, "is_bot": False, "first_name": "Oleg"}
    message = {"message_id": number, "date": int(AT.timestamp()), "from": person, "text": EVERYDAY}
    chat = {"id": 7, "type": "private"}
    return json.dumps({"update_id": number, "message": message | {"chat": chat}})


def equip(models):
    """With an embedder, and models that see and call tools. Gives the settings for that."""
    models.models["embed"] = 1
    models.embed = lambda text: [byte - 127.5 for byte in zlib.crc32(text.encode()).to_bytes(4)]
    models.seers = set(models.models)
    models.tool_callers = set(models.models)
    return {"STRELKA_MODEL_EMBED": "embed", "STRELKA_TIMEZONE": "UTC"}


LISTER = Caller(chat=DESK, is_admin=True, zone=ZoneInfo("UTC"), at=AT)


async def filled():
    """The dump."""
    async with FakeOllama() as models:
        with TemporaryDirectory() as folder, chdir(folder):
            own = {"HOME": folder, "STRELKA_DATA_DIR": folder, "OLLAMA_HOST": models.url}
            with patch.dict(os.environ, own | equip(models), clear=True):
                async with open_app(load_settings()) as app:
                    for step in (_facts, _documents, _archive, _turns, _summaries, _tools, _moved):
                        await step(app, models)
                    for step in (_reminders, _people, _updates):
                        await step(app.store)
                    await _edits_and_copies(app)
                    await _lists(app)
                    await _profile(app, models)
                    await _watching(app.store)
                    await _background_work(app)
                assert not models.unscripted
                return dump(app.settings.database_path)


async def _facts(app, _):
    for new in (PRINTER, ANCHOR, EXTRACTED, SHARED, OF_THE_GROUP):
        await app.memory.remember(new)
    fact, _ = await app.memory.remember(NewFact(WORDINGS[0], OWNER))
    for text, change in zip(WORDINGS[1:], (Change.EDIT, Change.REPLACE), strict=True):
        fact = (await app.fact_editor.rewrite(fact, NewFact(text, OWNER), change)).fact
    twin, _ = await app.memory.remember(NewFact(MERGED, OWNER))
    await app.store.versions.absorb(fact, twin, Change.MERGE, AT)
    await app.store.proposals.add(OFFERED)
    await app.store.proposals.add(NewFact(WORDINGS[0], OWNER), Change.REPLACE, fact.id)


async def _documents(app, _):
    documents = app.store.documents
    kept, watched, sent = (read(name, text.encode()) for name, text in DOCUMENTS.items())
    await documents.add_file(kept, "/srv/boiler.md", OWNER)
    await documents.put_files(await documents.watch("/srv/notes", OWNER), [(watched, "1:1")])
    session = await app.store.sessions.open(GROUP, AT)
    await documents.attach(sent, GROUP.scope, AT, session_id=session.id)


async def _archive(app, _):
    hidden = replace(IMPORTED[0], ref="m3", text=HIDDEN)
    await app.store.archive.add_imported([*IMPORTED, hidden], OWNER, AT)
    for text in (HIDDEN, IMPORTED[1].text):
        fact, _ = await app.memory.remember(NewFact(text, OWNER))
        await app.forgetting.forget(fact)
    await erase_copies(app, fact)
    await app.store.searches.add("kayak", OWNER)


async def _turns(app, models):
    for question, answer in DESK_TURNS:
        models.script(answer)
        await turn_of(app, question, DESK, at=AT)
    models.script("Paris.", "Paris, on the Seine.")
    await turn_of(app, EVERYDAY, OLD, at=AT)
    await turn_of(app, EVERYDAY, OLD, at=AT, role=SMART, again=True)
    await app.store.sessions.close(OLD, AT)
    models.script("I don't know.", "Lima.")
    await turn_of(app, "What is the capital of Peru?", OLD, at=AT + timedelta(hours=1))
    models.script("A hive.")
    await turn_of(app, "What is in this photo?", GROUP, at=AT, speaker="Oleg", images=(PICTURE,))
    await app.store.sessions.pin(await app.store.sessions.find(GROUP), INFRA)
    models.script("Lovely.")
    await turn_of(app, "I live in Gyumri.", GUEST, at=AT, source="40")


async def _summaries(app, models):
    for tree in TREES:
        models.script(f"The {tree} is a tree.")
        await turn_of(app, f"What is {tree}?", LONG, at=AT)
    windows, session = app.store.windows, await app.store.sessions.find(LONG)
    exchanges = await windows.exchanges(session)
    await windows.drop(exchanges[:3])
    for tree, exchange in zip(TREES[:2], exchanges, strict=False):
        await windows.add_coordinate(session, [exchange], f"Talked of {tree}.")
    await windows.fold_summaries(session, await windows.summaries(session), "Talked of trees.", AT)


async def _tools(app, models):
    models.script(calling("calculate", expression="1234 * 5678"), "7006652.")
    await turn_of(app, "Calculate 1234 * 5678", TOOLS, at=AT)


async def _moved(app, _):
    await app.store.ramba.add_conversation(MOVED, AT)


async def _reminders(store):
    await store.reminders.add(ONCE)
    await store.reminders.failed(await store.reminders.add(WEEKLY), AT + timedelta(hours=1), AT)
    await store.reminders.delivered(await store.reminders.add(replace(WEEKLY, repeat=None)), AT)


async def _people(store):
    await store.ownership.pair(1)
    await store.preferences.put(GUEST.scope, PREFERENCES)
    await store.members.describe(7, "Oleg", "ru")
    for chat_id, standing in zip((7, 8, 9), Standing, strict=True):
        await store.members.set_standing(chat_id, standing)
    await store.members.migrate(-50, -10050)
    await store.state.put("invitation", await store.members.invite(AT + timedelta(days=1)))


async def _updates(store):
    _, answered, handled, asked, changed = await store.inbox.add(
        [(number, update(number)) for number in range(1, 6)]
    )
    turn, session = await store.turns.last(GUEST), await store.sessions.find(GUEST)
    async with store.db.transaction() as tx:
        await note_turn(tx, TurnRequest(GUEST, "", inbox_ids=(answered.id,)), turn.id)
    await store.inbox.save_progress(replace(answered, preview_id=77, parts_sent=1))
    await store.inbox.done(handled)
    ask = TurnRequest(GUEST, EVERYDAY, AT, inbox_ids=(asked.id,))
    await store.audit.add(ask, REBOOT, reaches_outside=True)
    await store.archive.keep_question(session, ask)
    with store.inbox.noting_changes(changed.id):
        await store.preferences.put(GUEST.scope, PREFERENCES)


async def _edits_and_copies(app):
    store = app.store
    await store.archive.keep_question(session := await store.sessions.open(EDITED, AT), TYPO)
    await store.archive.keep_question(session, replace(TYPO, text=MENDED, again=True))
    await store.inbox.note_fact("telegram:7:41", GUEST.person, 1)
    await store.transcripts.copies.keep_out(ERASED_COPY, scope=OWNER)
    await store.members.set_standing(11, Standing.REFUSED, declined=True)


async def _lists(app):
    await app.use_cases.execute(LISTER, [AddToList("shopping", ("flour", "мёд"))], "reader", "en")


async def _profile(app, models):
    await app.memory.remember(AWAY)
    models.script("Dr Brandt.")
    await turn_of(app, "Who was my previous dentist?", PAST, at=AT)
    await app.store.archive.keep_question(
        await app.store.sessions.find(PAST), TurnRequest(PAST, EVERYDAY, AT), is_owed=True
    )


async def _watching(store):
    await store.watches.add(WATCH)
    await store.reminders.add(TASK)
    await take_alerts(store, [ALERT, ALERT, replace(ALERT, key="other")], AT)
    first, other = await store.alerts.due(least=Urgency.USUAL)
    await store.alerts.note_shown(first, "telegram:1", 78, AT)
    await store.alerts.summarise([other], None, AT)


async def _background_work(app):
    await app.store.usage.refresh(UTC)
    for embed in (app.history.embed_missing, app.library.embed_missing):
        while await embed():
            pass
    await app.pool.save_stats()


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("Usage: python -m tests.formats.fill OUT.sql")
    Path(sys.argv[1]).write_text(asyncio.run(filled()), encoding="utf-8")
