import json
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pytest

from bot.app import open_app
from router_core.errors import InputError
from router_core.importers.history import read_history
from router_core.memory.history.dates import named_time
from router_core.memory.history.query import asks_about_the_past
from router_core.retrieval import calibration
from router_core.retrieval.vectors import BinaryVectors, quantise
from router_core.settings import load_settings
from router_core.types import OWNER, Author, ImportedMessage, utc_now
from tests.helpers import GUEST, HOME, found_in_history, turn_of

MARCH, JUNE = datetime(2026, 3, 9, tzinfo=UTC), datetime(2026, 6, 2, tzinfo=UTC)
PAST = [
    ("Пул zfs ушёл в DEGRADED, как чинить?", "Замените кабель и выполните zpool clear.", MARCH),
    ("Пул zfs опять сыпет ошибками, как чинить?", "Обновите прошивку контроллера.", JUNE),
    ("The plumber is called Osric", "Good to know.", JUNE + timedelta(days=3)),
]


async def remember_the_past(app):
    messages = [
        ImportedMessage(str(at), None, author, "", text, at)
        for *texts, at in PAST
        for author, text in zip((Author.PERSON, Author.ASSISTANT), texts, strict=True)
    ]
    await app.store.archive.add_imported(messages, OWNER, utc_now())


@pytest.mark.parametrize(
    ("mode", "message", "expected"),
    [
        ("command", "как мы чинили zfs в марте?", "2026-03-09 assistant: Замените кабель"),
        ("command", "What is the plumber called?", None),
        ("llm", "What is the plumber called?", "2026-06-05 user: The plumber is called Osric"),
        ("llm", "What is the capital of France?", None),
        ("off", "как мы чинили zfs в марте?", None),
    ],
)
async def test_the_mode_decides_when_history_is_quoted(models, configure, mode, message, expected):
    configure(rag_mode=mode)
    models.script("Так.", "Так.")
    async with open_app(load_settings()) as app:
        await remember_the_past(app)
        await turn_of(app, message)
        await turn_of(app, message, GUEST)

    asked, by_guest = (request["messages"][-1]["content"] for request in models.requests)
    assert expected in asked if expected else "<relevant_history>" not in asked
    assert "<relevant_history>" not in by_guest


async def test_quoted_history_stays_as_it_was_sent_and_is_not_repeated(models, configure):
    configure(rag_mode="llm")
    models.script("Osric.", "Yes.")
    async with open_app(load_settings()) as app:
        await remember_the_past(app)
        first = await turn_of(app, "What is the plumber called?")
        await turn_of(app, "Is the plumber called that for sure?")

    assert first.trace.passages
    assert models.requests[1]["messages"][:2] == models.requests[0]["messages"]
    assert models.prompt().count("is called Osric") == 1


async def test_a_remark_in_passing_is_not_lost_among_long_discussions(models, configure):
    configure(rag_mode="llm")
    models.script("A telescope.")
    talk = [
        ImportedMessage("gifts", None, author, "", f"{text} Idea number {n}.", MARCH)
        for n in range(20)
        for author, text in (
            (Author.PERSON, "What present suits a child?"),
            (Author.ASSISTANT, "A present for a niece or a nephew could be a book or a game."),
        )
    ]
    remark = ImportedMessage("chat", None, Author.PERSON, "", "My niece wants a telescope.", JUNE)
    async with open_app(load_settings()) as app:
        await app.store.archive.add_imported([*talk, remark], OWNER, utc_now())
        await turn_of(app, "What present should I get for my niece?")
    assert "wants a telescope" in models.prompt()


async def test_a_retry_does_not_quote_the_answer_that_it_replaces(models, configure):
    configure(rag_mode="llm")
    models.script("The capital of France is Lyon.", "Paris.")
    async with open_app(load_settings()) as app:
        await turn_of(app, "What is the capital of France?")
        await turn_of(app, "What is the capital of France?", again=True)
    assert "Lyon" not in models.prompt()


@pytest.mark.parametrize(("month", "turn"), [("марте", PAST[0]), ("июне", PAST[1])])
async def test_a_date_picks_among_alike_messages(app, month, turn):
    await remember_the_past(app)
    assert (await found_in_history(app, f"пул zfs в {month}"))[0] == turn[0]


@pytest.mark.parametrize(
    "query", ['"', "NOT a-b c++ * \0", "31 февраля 2026", "2026-13-45", "in 1900"]
)
async def test_any_query_is_text(app, query):
    await remember_the_past(app)
    assert await found_in_history(app, query) == []


async def test_vectors_find_what_shares_no_word_and_are_rebuilt_for_a_new_model(models, configure):
    meanings = [*calibration._PROBES, ("Who unblocks sinks?", PAST[2][0])]
    models.models |= {"embed": 1, "embed2": 1}
    models.embed = lambda text: [0.3, *(float(text in group) for group in meanings)]
    for model in ("embed", "embed2"):
        configure(model_embed=model)
        async with open_app(load_settings()) as app:
            await remember_the_past(app)
            assert await found_in_history(app, "Who unblocks sinks?") == []
            assert await app.history.embed_missing() == 6
            assert await found_in_history(app, "Who unblocks sinks?") == [PAST[2][0]]


def test_binary_vectors_shortlist_the_nearest_though_all_vectors_lean_one_way():
    random = np.random.default_rng(0)
    vectors = (random.normal(size=(3000, 100)) + 5).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    binary = BinaryVectors(100)
    for start in range(0, 3000, 100):
        binary.extend([(n, quantise(vectors[n])) for n in range(start, start + 100)])
    for wanted in (3, 1500, 2999):
        assert wanted in binary.nearest(vectors[wanted] + random.normal(0, 0.01, 100), 20)


@pytest.mark.parametrize(
    ("query", "period", "rest"),
    [
        ("zfs в марте 2025", (date(2025, 3, 1), date(2025, 3, 31)), "zfs в"),
        ("on 7 May, 2023 what", (date(2023, 5, 7),) * 2, "on what"),
        ("October 3rd 2024", (date(2024, 10, 3),) * 2, ""),
        ("что было вчера", (date(2026, 6, 9),) * 2, "что было"),
        ("you may go", None, "you may go"),
    ],
)
def test_a_question_names_its_time(query, period, rest):
    periods, left = named_time(query, date(2026, 6, 10))
    assert (periods, left.split()) == ([period] if period else [], rest.split())


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("How did we fix the pool?", True),
        ("какой порт ты мне советовала?", True),
        ("Помнишь тот рецепт?", True),
        ("what was the command you gave me last time", True),
        ("Как починить zfs?", False),
        ("Did you know that owls can't move their eyes?", False),
        ("When did Rome fall?", False),
    ],
)
def test_a_question_about_the_past_is_recognised(message, expected):
    assert asks_about_the_past(message) is expected


CHAT = {
    "id": 7,
    "messages": [
        {"id": 1, "type": "service", "text": ""},
        {
            "id": 2,
            "type": "message",
            "date": "2026-03-09T03:00:00",
            "date_unixtime": str(int(MARCH.timestamp())),
            "from": "Оля",
            "text": ["Помог ", {"type": "code", "text": "zpool clear"}],
        },
        {"id": 3, "type": "message", "from": None, "photo": "a.jpg", "text": ""},
    ],
}
LINE = {"session_id": "s", "ref": "7:2", "speaker": "Оля", "text": "Помог zpool clear"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "value",
    [CHAT, {"chats": {"list": [CHAT]}}, LINE | {"time": "2026-03-09T03:00+03:00"}],
    ids=["a chat", "an account", "a line"],
)
def test_each_format_gives_the_same_message(tmp_path, value, encoding):
    (file := tmp_path / "past.json").write_text(json.dumps(value, ensure_ascii=False), encoding)
    [message] = read_history(file)
    assert (message.ref, message.speaker, message.text) == ("7:2", "Оля", "Помог zpool clear")
    assert message.at == MARCH


@pytest.mark.parametrize("escaped", [True, False])
def test_a_text_is_the_same_whether_or_not_json_escapes_it(tmp_path, escaped):
    line = json.dumps({"text": "\x1b[1mмои\u0306\x1b[0m\xa0пул"}, ensure_ascii=escaped)
    (file := tmp_path / "past.jsonl").write_text(line)
    assert [message.text for message in read_history(file)] == ["мой пул"]


def test_a_forwarded_message_is_its_authors(tmp_path):
    message = {"id": 1, "from": "Оля", "forwarded_from": "Пётр", "text": "Мой насос сломался"}
    (file := tmp_path / "past.json").write_text(json.dumps({"id": 7, "messages": [message]}))
    assert [each.speaker for each in read_history(file)] == ["Пётр (forwarded by Оля)"]


async def test_episodes_are_imported_once_and_repeats_within_them_are_kept(app, tmp_path):
    turns = [{"user": "ok", "assistant": "Done"}, {"user": "ok", "assistant": ""}]
    (file := tmp_path / "episodes.jsonl").write_text(json.dumps({"session_id": 1, "turns": turns}))
    counts = [
        await app.store.archive.add_imported(read_history(file), OWNER, utc_now()) for _ in "12"
    ]
    assert counts == [3, 0]
    assert await app.store.sessions.find(HOME) is None


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('{"text": "a"}\n{"fact": "b"}', "line 2: expected a message"),
        ('{"text": "a", "time": "soon"}', "line 1: time must look like"),
        ('{"turns": [{"q": 1}]}', 'turn 1: expected "user"'),
        ('{"messages": 3}', "a list of messages"),
        ("<!DOCTYPE html>", "export the chat as JSON"),
        ("", "no messages"),
    ],
)
def test_a_mistake_names_its_place(tmp_path, text, problem):
    (file := tmp_path / "past.jsonl").write_text(text)
    with pytest.raises(InputError, match=problem):
        read_history(file)


@pytest.mark.parametrize(
    ("table", "outcome"),
    [
        ('enable = true\nmode = "LLM"', "llm"),
        ('enable = false\nmode = "llm"', "off"),
        ("enable = true", "is missing mode"),
        ('mode = "llm"', "is missing enable"),
        ('enable = "no"\nmode = "llm"', "must be true or false"),
    ],
)
def test_a_rag_table_needs_both_keys(tmp_path, table, outcome):
    (tmp_path / "strelka.toml").write_text(f"[rag]\n{table}\n")
    if " " in outcome:
        with pytest.raises(InputError, match=outcome):
            load_settings()
    else:
        assert load_settings().rag_mode == outcome
