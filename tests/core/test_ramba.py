import json
import shutil
import sqlite3
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.app import owner_chat
from bot.cli.ramba import import_ramba
from bot.jobs.scheduled import prune_sessions
from router_core.errors import InputError
from router_core.importers.ramba import DamagedRow, read_conversation, read_fact
from router_core.importers.ramba_values import Cells
from router_core.store import ramba as ramba_store
from router_core.types import GLOBAL, OWNER, NewFact, utc_now
from tests.helpers import erase_copies, found_in_history, strelka, turn_of

AT = datetime(2025, 2, 3, 4, 5, 6, tzinfo=UTC)
MODELS = {"FAST": "small", "INFRA": "middle"}
ASKED, ANSWERED = "Почему пул ZFS tank в состоянии DEGRADED?", "Посмотрите zpool status -v."
SESSIONS = "sessions (session_id, role, model, messages_json, created_at, updated_at)"
FACTS = "memory_facts (id, scope, fact, tags, importance, created_at, last_used_at, use_count)"
UPS = (3, "power", "ИБП держит сорок минут", "ups,стойка", 0.7, str(AT), str(AT), 5)
CAT = (8, "global", "The cat is called Plombir", '["pets"]', 0.2, str(AT), None, 0)
HTTP, TERMINAL = (owner_chat(front_end, "rack", None) for front_end in ("http", "terminal"))


def session(*texts, name="rack"):
    said = [{"role": ("user", "assistant")[n % 2], "content": t} for n, t in enumerate(texts)]
    return (name, "INFRA", "qwen3:8b", json.dumps(said), str(AT), str(AT))


def put(db, table, rows):
    db.execute(f"CREATE TABLE {table}")
    for row in rows:
        db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
    db.commit()


def ramba(*sessions, facts=()):
    (path := Path("ramba.db")).unlink(missing_ok=True)
    with closing(sqlite3.connect(path)) as db:
        put(db, SESSIONS, sessions)
        put(db, FACTS, facts)
    return path


def turns(count):
    return [f"{kind} {n}" for n in range(count) for kind in ("Question", "Answer")]


async def archived(app):
    return [row[0] for row in await app.store.db.rows("SELECT text FROM messages ORDER BY id")]


async def window(app, place):
    exchanges = await app.store.windows.exchanges(await app.store.sessions.find(place))
    return [text for each in exchanges for text in (each.question, each.answer)]


def fact_of(**row):
    cells = Cells({"fact": b"x", **row}, utc_now())
    return read_fact(cells, OWNER), cells.corrections


async def test_a_session_counts_once_until_both_front_ends_continue_it(app, models):
    await import_ramba(ramba(session(ASKED, ANSWERED)), share=False)
    sessions = app.store.sessions
    counts = [(await sessions.count_open(), await sessions.count_stored())]
    for place in (TERMINAL, HTTP):
        models.script("Replace the disk.")
        await turn_of(app, "What next?", place)
        counts.append((await sessions.count_open(), await sessions.count_stored()))
    assert counts == [(1, 1), (1, 1), (2, 2)]


async def test_a_database_arrives_without_ollama_and_its_damaged_rows_are_named(
    app, models, configure
):
    broken = ("torn", "FAST", "", '[{"role": "us', None, None)
    path = ramba(broken, session(ASKED, ANSWERED), facts=[UPS, (5, *[None] * 7), CAT])
    configure(model_embed="embed")
    await models.stop()

    done = await strelka("import-ramba", path)

    await models.start()
    assert done.status == 0 and "Facts added: 2." in done.out and "Rows skipped: 2." in done.out
    assert "Session 'torn' is skipped: messages_json is not valid JSON" in done.err
    assert "Fact 5 is skipped: it has no text." in done.err and "words alone" in done.err
    cat, ups = await app.store.facts.newest(scopes=[OWNER])
    assert (cat.text, cat.tags, cat.last_used_at) == (CAT[2], ("pets",), None)
    assert (ups.tags, ups.importance, ups.use_count) == (("ups", "стойка", "power"), 0.7, 5)
    assert (ups.created_at, ups.updated_at, ups.last_used_at) == (AT, AT, AT)
    assert ASKED in await found_in_history(app, "пул DEGRADED")


@pytest.mark.parametrize("place", [HTTP, TERMINAL])
async def test_an_old_session_goes_on_with_its_history_and_role(app, models, place):
    await import_ramba(ramba(session(ASKED, ANSWERED)), share=False)
    await prune_sessions(app)
    assert await app.store.usage.since(AT.date()) == []
    models.script("Замените диск.")

    turn = await turn_of(app, "А что дальше?", place)

    assert (turn.trace.role, turn.trace.history_messages) == ("INFRA", 2)
    assert ASKED in models.prompt() and ANSWERED in models.prompt()
    assert await archived(app) == [ASKED, ANSWERED, "А что дальше?", "Замените диск."]


async def test_all_is_embedded_and_sharing_moves_only_what_was_imported(app, models, configure):
    models.models["embed"], models.embed = 1, lambda text: [1, len(text)]
    configure(model_embed="embed")
    await app.memory.remember(NewFact("Typed here", OWNER))
    path = ramba(session(ASKED, ANSWERED), facts=[UPS, CAT])
    for share in (False, True, False, True):
        await import_ramba(path, share)
    facts = app.store.facts
    assert [await facts.count(scopes=[scope]) for scope in (OWNER, GLOBAL)] == [1, 2]
    assert await facts.without_vector("embed", scopes=[GLOBAL], limit=9) == []
    assert len(await app.store.archive_index.vectors("embed", [1, 2], scopes=[OWNER])) == 2


@pytest.mark.parametrize("left_the_source", [0, 2])
async def test_a_later_import_adds_only_what_is_new(app, capsys, left_the_source):
    said = ["More", "One", "Else", "Two", "More", "Three"]
    for texts in (said[:3], said[:3], said[:4], *[said[left_the_source:]] * 2):
        await import_ramba(ramba(session(*texts)), share=False)
    assert await archived(app) == said
    assert await window(app, HTTP) == said[left_the_source:]
    assert "Messages added: 0." in capsys.readouterr().out.splitlines()[-2]


async def test_what_was_forgotten_or_erased_does_not_return_to_a_prompt(app):
    secrets = ["The gate code is 481516", "My locker number is 902217"]
    said = [secrets[0], "Noted", secrets[1], "Fine", ASKED, ANSWERED]
    await import_ramba(ramba(session(*said[:4])), share=False)
    for secret in secrets:
        fact, _ = await app.memory.remember(NewFact(secret, OWNER))
        await app.forgetting.forget(fact)
    await erase_copies(app, fact)
    kept = await archived(app)

    await import_ramba(ramba(session(*said)), share=False)

    assert secrets[1] not in kept and await archived(app) == [*kept, ASKED, ANSWERED]
    assert await window(app, TERMINAL) == [ASKED, ANSWERED]


async def test_a_session_with_its_own_conversation_is_left_alone(app, models, capsys):
    models.script("Hello.")
    await turn_of(app, "Hi", TERMINAL)
    await import_ramba(ramba(session(ASKED, ANSWERED)), share=False)
    assert await window(app, TERMINAL) == ["Hi", "Hello."]
    assert await window(app, HTTP) == [ASKED, ANSWERED]
    assert "'rack' has its own conversation here (terminal)" in capsys.readouterr().err


async def test_a_long_session_survives_an_interruption_and_floods_nothing(app, monkeypatch):
    path = ramba(session(*turns(150)))
    with monkeypatch.context() as patch, pytest.raises(TypeError):
        patch.setattr(ramba_store, "_put_windows", None)
        await import_ramba(path, share=False)
    assert await archived(app) == turns(100)

    await import_ramba(path, share=False)

    assert await archived(app) == turns(150)
    assert await window(app, HTTP) == turns(150)[-60:]
    assert await app.store.windows.sessions_to_summarise() == []


async def test_a_log_that_was_left_is_read_and_the_folder_is_untouched(app, capsys):
    (folder := Path("старый #1 ?50%")).mkdir()
    with closing(sqlite3.connect("live.db")) as db:
        db.execute("PRAGMA journal_mode = WAL")
        put(db, "MEMORY_FACTS (Fact, mood)", [("Only in the log", "calm")])
        for part in ("", "-wal"):
            shutil.copy(f"live.db{part}", folder / f"a b.db{part}")
    before = {each: each.read_bytes() for each in folder.iterdir()}
    folder.chmod(0o555)

    await import_ramba(folder / "a b.db", share=False)

    assert {each: each.read_bytes() for each in folder.iterdir()} == before
    assert [fact.text for fact in await app.store.facts.newest(scopes=[OWNER])] == [
        "Only in the log"
    ]
    assert "no sessions are imported" in capsys.readouterr().err


async def test_any_other_file_is_refused_with_its_cause(app):
    Path("dump.sql").write_text(f"CREATE TABLE {FACTS};")
    Path("cut.db").write_bytes(ramba(session(*turns(500))).read_bytes()[:-5000])
    Path("empty.db").touch()
    with closing(sqlite3.connect("other.db")) as db:
        put(db, "sessions (cookie)", [])
    causes = {"dump.sql": "SQL dump", "cut.db": "corrupt", "empty.db": "is empty"}
    causes |= {"other.db": "not a RAMBA", "absent.db": "No such file", ".": "not a file"}
    for name, cause in (causes | {app.settings.database_path: "strelka restore"}).items():
        with pytest.raises(InputError, match=cause):
            await import_ramba(Path(name), share=False)
    assert await archived(app) == []


def test_tags_and_dates_in_each_form():
    forms = ['["a", "Б"]', "['a', 'б']", "a, б", "a;б", "#a #б", "{a,б}", '"[\\"a\\", \\"б\\"]"']
    for tags in (*forms, '["a", null, "б", "a"]'):
        for encoding in ("utf-8", "utf-8-sig", "utf-16"):
            assert fact_of(tags=tags.encode(encoding))[0].tags == ("a", "б"), tags
    assert {fact_of(tags=tags)[0].tags for tags in (None, b"", b"null", b"[]")} == {()}
    unix = int(AT.timestamp())
    dates = ["2025-02-03 04:05:06", "2025-02-03T04:05:06Z", "2025-02-03T07:05:06+03:00"]
    dates += ["2025-02-03 04:05:06 UTC", "2025-02-03 07:05:06 +0300", unix / 86400 + 2440587.5]
    for date in (*dates, unix, float(unix), str(unix), unix * 10**3, unix * 10**9):
        fact, mended = fact_of(created_at=date)
        assert abs((fact.created_at - AT).total_seconds()) < 0.001 and not mended, date


@pytest.mark.parametrize(
    ("column", "value", "expected"),
    [
        ("importance", 7, 1),
        ("importance", b"high", 0.5),
        ("use_count", -2, 0),
        ("use_count", 2.6, 3),
        ("last_used_at", b"yesterday", None),
        ("last_used_at", b"2999-01-01", None),
        ("fact", "Сервер в шкафу".encode("cp1251"), "Сервер в шкафу"),
        ("fact", "Шкаф".encode()[:-1], "Шка\ufffd"),
    ],
)
def test_a_wrong_value_is_corrected_and_reported(column, value, expected):
    fact, [remark] = fact_of(**{column: value})
    assert getattr(fact, column.replace("fact", "text")) == expected and column in remark


def test_messages_in_each_form():
    plain = [{"role": "user", "content": "Q"}, {"role": "assistant", "content": "A"}]
    rich = [
        {"role": "system", "content": "Be brief"},
        {"role": "User", "content": [{"type": "image_url"}, {"type": "text", "text": "Q"}]},
        {"role": "assistant", "content": None, "tool_calls": []},
        {"role": "tool", "content": "42"},
        {"role": "assistant", "content": "A"},
    ]
    forms = [plain, rich, {"messages": plain}, json.dumps(plain), [["user", "Q"], plain[1]]]
    for text in (*map(json.dumps, forms), str(plain), '[{"user": "Q", "assistant": "A"}]'):
        cells = Cells({"session_id": 7, "model": b"middle", "messages_json": text}, AT)
        read = read_conversation(cells, MODELS)
        assert (read.name, read.role, cells.corrections) == ("7", "INFRA", [])
        assert [(m.author, m.text) for m in read.messages] == [("person", "Q"), ("assistant", "A")]
    for text in ("[" * 100_000, "42", "[1, 2]"):
        with pytest.raises(DamagedRow, match="messages_json"):
            read_conversation(Cells({"session_id": 7, "messages_json": text}, AT), MODELS)


_TEXTS = st.sampled_from(["user", "assistant", "\ud800", "\0", "0001-01-01T00:00+01:00", "1e999"])
_KEYS = st.sampled_from(["role", "content", "text", "type", "messages", "tags", "timestamp"])
_JSON = st.recursive(
    st.none() | st.floats() | _TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_KEYS, inner, max_size=3),
    max_leaves=6,
)
_MESSAGES = st.lists(st.fixed_dictionaries({"role": _TEXTS, "content": _JSON}), max_size=3)
_CELLS = st.none() | st.integers() | st.floats() | st.binary(max_size=12) | _TEXTS
_COLUMNS = ["session_id", "role", "fact", "scope", "importance", "use_count", "created_at"]


@settings(max_examples=60)
@given(st.fixed_dictionaries(dict.fromkeys(_COLUMNS, _CELLS)), _JSON | _MESSAGES)
def test_any_row_is_refused_or_gives_what_can_be_stored(row, nested):
    row |= dict.fromkeys(("tags", "messages_json"), json.dumps(nested).encode())
    texts = []
    with suppress(DamagedRow):
        fact = read_fact(Cells(row, AT), OWNER)
        assert 0 <= fact.importance <= 1 and 0 <= fact.use_count < 2**63
        assert (fact.created_at or AT) <= AT
        texts += [fact.text, *fact.tags]
    with suppress(DamagedRow):
        read = read_conversation(Cells(row, AT), MODELS)
        assert read.role in MODELS
        texts += [read.name, *(message.text for message in read.messages)]
    assert all(text.encode() and "\0" not in text for text in texts)
