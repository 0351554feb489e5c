"""Work between turns keeps to the person's pace, so that a fold costs one reading of the chat."""

import asyncio
from itertools import pairwise

import pytest

from bot.app import open_app
from bot.jobs.scheduled import running_jobs
from router_core.engine.idle import Estimate, Idle
from router_core.settings import load_settings
from router_core.types import FAST
from tests.core.test_summaries import LONG, is_summary
from tests.doubles.ollama import Answer
from tests.helpers import EVERYDAY, turn_of


@pytest.fixture
def clock(monkeypatch):
    """Seconds that pass only when a test moves them on, or when work waits for them."""

    class Clock:
        now = 0.0

        def monotonic(self):
            return self.now

    monkeypatch.setattr("router_core.engine.idle.time", clock := Clock())
    return clock


def reply_after(idle, clock, *gaps):
    for gap in gaps:
        clock.now += gap
        with idle.interrupted():
            pass


def test_the_pace_is_that_of_the_latest_replies(clock):
    idle = Idle()
    assert idle.has_time_for(3600)
    reply_after(idle, clock, 0, 2, 600, 3)
    assert idle.has_time_for(3) and not idle.has_time_for(4)
    reply_after(idle, clock, 600)
    assert idle.has_time_for(600)


def test_work_that_was_cancelled_needs_more_time_until_it_proves_quicker():
    estimate = Estimate()
    estimate.note(4, finished=False)
    estimate.note(1, finished=False)
    assert estimate.seconds == 8
    estimate.note(100, finished=True)  # a backlog
    assert estimate.seconds == 8
    estimate.note(5, finished=True)
    assert estimate.seconds == 5
    for _ in range(25):
        estimate.fade()
    assert 2 < estimate.seconds < 2.5


@pytest.mark.parametrize(
    ("gap", "needed", "starts_after"), [(60, 8, 10), (1, 8, 10), (15, 8, 45), (15, 4, 10)]
)
async def test_work_does_not_start_into_a_gap_that_is_too_short(
    clock, monkeypatch, gap, needed, starts_after
):
    async def sleep(seconds):
        clock.now += seconds

    async def work():
        return clock.now

    reply_after(idle := Idle(), clock, 0, gap, gap, gap)
    monkeypatch.setattr("router_core.engine.idle.asyncio.sleep", sleep)
    since = clock.now
    assert await idle.run_paced(work, Estimate(needed), 10, 10) - since == starts_after


async def test_a_quick_replier_pays_one_rereading_for_a_fold(models, configure, clock, monkeypatch):
    configure(prompt_tokens=1200, auto_memory="off", verifier="off", pause_seconds=0.05)
    stream, is_slow = models._stream, True

    async def slow_summaries(request, response, answer, body):
        hangs = is_slow and is_summary(body)
        await stream(request, response, Answer(end="hang") if hangs else answer, body)

    monkeypatch.setattr(models, "_stream", slow_summaries)
    models.otherwise = lambda request: "They chatted." if is_summary(request) else LONG
    async with open_app(load_settings()) as app, running_jobs(app):
        for number in range(40):
            await turn_of(app, f"Tell me about topic {number}", role=FAST)
            await app.background_work.settle(0.2)
            clock.now += 0.01
        prompts = [each["messages"] for each in models.requests if not is_summary(each)]
        answered = [each for each in prompts if each[-1]["role"] == "user"]
        folds = sum(len(after) < len(before) for before, after in pairwise(answered))
        assert folds > 3 and sum(map(is_summary, models.requests)) <= 2

        is_slow, clock.now = False, clock.now + 60
        async with asyncio.timeout(10):
            while await app.store.windows.sessions_to_summarise():
                await asyncio.sleep(0.01)


@pytest.mark.parametrize(
    ("counts_cached", "cache_ram", "is_alone"), [(0, 1024, 0), (1, 1024, 1), (1, 0, 0)]
)
async def test_the_reader_stands_alone_where_its_instruction_stays_cached(
    models, monkeypatch, counts_cached, cache_ram, is_alone
):
    monkeypatch.setenv("LLAMA_ARG_CACHE_RAM", str(cache_ram))
    models.cached, models.reports_cached = lambda body, tokens: 0, counts_cached
    models.otherwise = lambda _: LONG
    async with open_app(load_settings()) as app:
        await turn_of(app, EVERYDAY)
        models.loaded = {"gemma3:4b": 1}
        text = "could you nudge me about the vet sometime"
        await turn_of(app, text, own_words=text, caller=await app.terminal_caller())
    [reading] = models.readings
    assert (EVERYDAY not in reading["messages"][1]["content"]) == is_alone


@pytest.mark.parametrize("key", ["qwen3.block_count", "qwen35.ssm.state_size"])
async def test_a_model_that_cannot_rewind_gets_a_checkpoint_in_the_readers_examples(models, key):
    models.cached, models.model_info = lambda body, tokens: 0, {key: 1}
    models.otherwise = lambda _: LONG
    async with open_app(load_settings()) as app:
        await turn_of(app, EVERYDAY)
        text = "could you nudge me about the vet sometime"
        await turn_of(app, text, own_words=text, caller=await app.terminal_caller())
    [reading] = models.readings
    read_ahead = [
        each["messages"] for each in models.requests if each["options"]["num_predict"] == 1
    ]
    assert read_ahead == ([reading["messages"][:-2]] if "ssm" in key else [])
