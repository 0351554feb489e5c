import asyncio

import pytest

from bot.app import open_app
from bot.jobs.alerts import AlertState
from bot.locales import Texts, catalogue
from bot.reports.incidents import Incident
from bot.runtime.instance import is_alive, sole_instance
from router_core.errors import StrelkaError
from router_core.settings import load_settings
from router_core.types import FAST, OWNER, NewFact
from tests.doubles.server import until
from tests.helpers import EVERYDAY
from tests.telegram.bot import ADMIN_ID, FRIEND_ID, OWNER_ID, running_bot

DOWN = {"server:main": Incident("server", "here")}


def test_only_what_lasts_is_news():
    state, told = AlertState(after_seconds=60), []
    looks = {0: DOWN, 50: {}, 55: DOWN, 114: DOWN, 115: DOWN, 200: {}, 205: DOWN, 300: {}, 310: {}}
    for now, found in (looks | {999: {}}).items():
        broken, resolved = state.changes(found, now)
        told += [(now, "broken")] * len(broken) + [(now, "mended")] * len(resolved)
    assert told == [(115, "broken"), (310, "mended")]


def test_every_incident_has_both_texts():
    kinds = [key.removeprefix("broken.") for key in catalogue("en") if key.startswith("broken.")]
    assert len({Incident(kind).as_resolved(Texts("ru")) for kind in kinds}) == len(kinds) > 5


async def test_admins_hear_once_of_an_outage_even_across_a_restart(telegram, models, configure):
    configure(alert_after_seconds=0.1)
    async with running_bot(telegram) as app:
        await models.stop()
        await until((app.settings.data_dir / "alerts.json").exists)
    async with running_bot(telegram):
        await asyncio.sleep(0.25)
        await models.start()
        await until(lambda: len(telegram.texts(OWNER_ID)) == len(telegram.texts(ADMIN_ID)) == 2)
    assert [text[0] for text in telegram.texts(OWNER_ID)] == ["⚠", "✓"]
    assert models.url in telegram.texts(ADMIN_ID)[0] and telegram.texts(FRIEND_ID) == []


async def test_a_second_instance_on_one_folder_is_refused(tmp_path):
    async with sole_instance(tmp_path):
        with pytest.raises(StrelkaError, match="already running"):
            async with sole_instance(tmp_path):
                pass
        assert is_alive(tmp_path)
    assert not is_alive(tmp_path)


async def test_the_bot_sees_what_another_process_changes(bot, telegram, models):
    await bot.store.ownership.pair(77)
    assert "private" not in (await telegram.ask(77, "/memory"))
    async with open_app(load_settings()) as other:
        await other.store.ownership.unpair(OWNER_ID, hands_over=False)
        await other.memory.remember(NewFact("My cat is called Murka", OWNER))
        await other.pool.assign(FAST, "qwen3:8b")
    models.script("Murka.")

    assert "This bot is private" in await telegram.ask(77, "/memory")
    await telegram.ask(OWNER_ID, "What is my cat called?")

    assert models.models_asked == ["qwen3:8b"] and "Murka" in models.prompt()


async def test_a_model_that_keeps_failing_is_told_of(telegram, models, configure):
    configure(alert_after_seconds=0.1)
    models.too_large = {"gemma3:4b"}
    models.otherwise = lambda _: "Paris."
    async with running_bot(telegram) as app:
        for text in (EVERYDAY, "Where is the Louvre?", "Which city lies on the Seine?"):
            await telegram.ask(FRIEND_ID, text)
        await until(lambda: telegram.texts(OWNER_ID))
        await app.pool.assign(FAST, "qwen3:8b")
        await until(lambda: telegram.texts(OWNER_ID)[1:])
    assert [(text[0], "gemma3:4b" in text) for text in telegram.texts(OWNER_ID)] == [
        ("⚠", True),
        ("✓", True),
    ]
