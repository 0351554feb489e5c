import asyncio

import pytest

from bot.app import open_app
from bot.jobs.scheduled import running_jobs
from router_core.memory.summaries.summariser import first_block
from router_core.memory.summaries.text import SummarySource, finished_summary, summary_request
from router_core.prompt.budget import Budget
from router_core.prompt.tokens import TokenScale
from router_core.settings import load_settings
from router_core.types import FAST, Exchange, utc_now
from tests.doubles.ollama import Answer
from tests.doubles.server import until
from tests.helpers import HOME, found_in_history, turn_of

SCALE = TokenScale()
LONG = " ".join(
    f"Point {word} matters in its own way." for word in "abcdefghijklmnopqrstuvwxyz"[:9]
)


def block(*questions):
    return [Exchange(n, utc_now(), FAST, text, "Noted.") for n, text in enumerate(questions)]


def is_summary(request):
    return "Summarise everything above" in request["messages"][-1]["content"]


@pytest.fixture
async def small(models, configure):
    configure(prompt_tokens=1200, auto_memory="off", verifier="off")
    models.count_tokens = lambda text: int(SCALE.count(text) / 1.05)
    models.otherwise = lambda request: "They chatted." if is_summary(request) else LONG
    async with open_app(load_settings()) as app:
        yield app


async def chat_until_folded(app):
    for number in range(40):
        await turn_of(app, f"Tell me about topic {number}, on port {8000 + number}")
        if await app.store.windows.sessions_to_summarise():
            return


async def test_a_long_chat_keeps_its_ceiling_its_summaries_and_its_cache(small, models):
    for number in range(60):
        turn = await turn_of(small, f"Tell me about topic {number}, on port {8000 + number}")
        assert turn.trace.prompt_tokens <= 1200
        await small.background_work.finish(pre_read=False)

    before, folded, folds = None, False, 0
    for request in models.requests:
        if is_summary(request):
            folded = True
            continue
        if before and not folded:
            assert request["messages"][: len(before)] == before
        before, folds, folded = request["messages"], folds + folded, False
    assert 4 <= folds <= 15
    meta, *coordinates = await small.store.windows.summaries(await small.store.sessions.find(HOME))
    assert meta.is_meta and 1 <= len(coordinates) <= 3
    assert "They chatted." in before[0]["content"] and "port 80" in before[0]["content"]
    assert "port 8000" in (await found_in_history(small, "8000"))[0]


async def test_a_failed_summary_is_written_later_and_loses_nothing(small, models):
    await chat_until_folded(small)
    models.script(Answer("They", end="error"))
    await small.background_work.finish(pre_read=False)
    [session] = await small.store.windows.sessions_to_summarise()
    assert await small.store.windows.summaries(session) == []
    assert await found_in_history(small, "8000")

    await small.background_work.finish(pre_read=False)

    assert await small.store.windows.sessions_to_summarise() == []
    assert await small.store.windows.summaries(session)


async def test_a_person_cancels_a_summary_and_does_not_wait(small, models):
    await chat_until_folded(small)
    models.script(Answer("They", end="hang"))
    async with running_jobs(small):
        await until(lambda: is_summary(models.requests[-1]))
        turn = await asyncio.wait_for(turn_of(small, "Hello"), 10)
        await small.background_work.settle(10)

    assert turn.answer == LONG and models.disconnects == 1


async def test_a_summary_uses_the_model_that_is_loaded(small, models):
    await chat_until_folded(small)
    models.loaded = (
        {"qwen3.5:9b": 1} if models.models_asked[-1] != "qwen3.5:9b" else {"qwen3:8b": 1}
    )
    await small.background_work.finish(pre_read=False)
    assert is_summary(models.requests[-1]) and models.models_asked[-1] in models.loaded


@pytest.mark.parametrize(
    "reply",
    ["", "I'm sorry, I can't help with that.", "Они говорили о сервере.", "It is on port 9999."],
    ids=["empty", "a refusal", "another language", "an invented number"],
)
def test_a_bad_summary_is_replaced_by_the_persons_own_details(reply):
    turns = block("Hello!", "The wiki is in /srv/wiki/data, port 8300.", "Let's go with Caddy.")
    summary = finished_summary(reply, SummarySource.of_turns(turns), 200, SCALE)

    assert all(detail in summary for detail in ("/srv/wiki/data", "8300", "go with Caddy"))
    assert not reply or reply not in summary


def test_a_good_summary_stands_alone_and_within_its_size():
    material = SummarySource.of_turns(block("Привет", "Вики живёт на порту 8300"))
    assert "по-русски" in summary_request(material, 200, 4000, SCALE)[-1].content
    assert finished_summary("Вики на порту 8300.", material, 200, SCALE) == "Вики на порту 8300."
    rambling = " ".join(f"Ещё они обсудили тему {letter}." for letter in "абвгдежзиклмнопрст")
    assert SCALE.count(finished_summary(rambling, material, 60, SCALE)) <= 60


def test_a_block_has_at_most_sixteen_messages_and_fewer_when_they_are_long():
    budget = Budget(1200, 8192, SCALE)
    assert len(first_block(block(*["Hi"] * 16), budget)) == 8
    assert len(first_block(block(*["Hi"] * 9), budget)) == 5
    long_turns = first_block(block(*["word " * 3000] * 8), budget)
    request = summary_request(SummarySource.of_turns(long_turns), 120, 1200, SCALE)
    assert len(long_turns) == 1 and SCALE.count_messages(request) <= 1200
