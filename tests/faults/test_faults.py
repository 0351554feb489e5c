"""Real processes and real signals. `benchmarks.faults` runs the same storm at length."""

from collections import Counter

import pytest

from tests.doubles.ollama import Answer
from tests.doubles.server import until
from tests.faults.processes import OWNER, PATIENCE_SECONDS, Home
from tests.faults.storm import weather
from tests.faults.unattended import killed_while_working
from tests.faults.verdict import judge
from tests.helpers import EVERYDAY


@pytest.fixture
async def home(tmp_path, telegram, models):
    async with Home(tmp_path, telegram, models) as made:
        yield made


async def test_kills_and_broken_servers_lose_and_repeat_nothing(tmp_path):
    storm = await weather(tmp_path, seed=1, kills=8, messages=60, spares_last_tries=True)
    verdict = judge(storm)
    assert verdict.problems == []
    assert len(verdict.outcomes) == 60
    assert Counter(verdict.outcomes.values())["answered"] > 20


async def test_kills_lose_no_alert_and_no_task(tmp_path):
    outcome = await killed_while_working(tmp_path, seed=1, kills=4)
    assert outcome.lost == [] and len(outcome.alerts) > len(outcome.tasks) == 4


async def test_sigterm_leaves_a_hanging_turn_to_the_next_start_and_a_rival_is_refused(
    home, telegram, models
):
    models.script(Answer(end="hang"), "Paris.")
    telegram.send(OWNER, EVERYDAY)
    first = await home.start()
    await until(lambda: models.requests, PATIENCE_SECONDS)

    rival = await home.start()
    assert await rival.ended() == 1
    [line] = rival.lines()
    assert "Another instance of Strelka is already running" in line

    first.terminate()
    assert (await first.ended(), telegram.texts(OWNER)) == (0, [])
    await home.start()
    assert await until(lambda: telegram.texts(OWNER), PATIENCE_SECONDS) == ["Paris."]


async def test_a_revoked_token_ends_the_process_with_one_line(home, telegram):
    telegram.fail("getUpdates", 401, "Unauthorized")
    bot = await home.start(STRELKA_LOG_LEVEL="WARNING")
    assert await bot.ended() == 2
    [line] = bot.lines()
    assert "Telegram rejects the bot token" in line
