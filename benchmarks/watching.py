"""Alerts and watches.

python -m benchmarks.watching storm|watches, with a real process between doubles
python -m benchmarks.watching explanations [--split dev|dev2|test], on the configured models
"""

import argparse
import asyncio
import re
import time
from collections import defaultdict
from contextlib import aclosing
from datetime import timedelta
from functools import partial
from statistics import median
from typing import Any

import aiohttp
import psutil
from yarl import URL

from benchmarks.common import DATA, read_jsonl, scratch_app, share
from benchmarks.speed.overhead import STRELKA, latencies_of, running
from bot.app import App
from bot.commands import asked_by, open_call
from bot.commands.alerts import explanation
from bot.locales import Texts
from bot.reports.alerts import precedent_notes
from bot.setup.process import free_url
from router_core.actions.union import SetWatch
from router_core.events import Finished
from router_core.settings.roles import RoleTable
from router_core.types import BUILT_IN_ROLES, OWNER, Author, ImportedMessage, Turn, utc_now
from router_core.types.watching import Check
from router_core.usecases.watches import DEFAULT_SECONDS
from router_core.watch.formats import alerts_in
from tests.doubles.site import Site
from tests.watch.sender import TOKEN, Sender, firing

_ALERTS, _STORM_SECONDS, _WATCHES = 1000, 60, 200
_ANSWER_TOKENS = 250


async def storm() -> None:
    """No two alerts are the same, and each has a request of its own."""
    url, waits = URL(free_url()), []
    variables = {"TOKEN": TOKEN, "HOST": "127.0.0.1", "PORT": str(url.port)}
    variables = {f"STRELKA_ALERT_{name}": value for name, value in variables.items()}
    async with (
        running(STRELKA, None, **variables) as (models, telegram, _),
        aiohttp.ClientSession() as session,
    ):
        sender, started = Sender(session, str(url)), time.monotonic()
        for number in range(_ALERTS):
            await asyncio.sleep(started + number * _STORM_SECONDS / _ALERTS - time.monotonic())
            asked = time.monotonic()
            await sender.post(firing(f"Rule{number % 25}", instance=f"vm{number // 25}"))
            waits.append(time.monotonic() - asked)
        seconds = time.monotonic() - started
        await asyncio.sleep(10)
        titles = [text.partition("\n")[0] for text in telegram.texts(1)]
        print(f"{_ALERTS} alerts in {seconds:.0f} s became {len(titles)} messages: {titles}")
        print(
            f"{len(telegram.called('editMessageText'))} edits, {len(models.requests)} model calls"
        )
        print(
            f"acknowledged in {1000 * median(waits):.0f} ms median, {1000 * max(waits):.0f} worst"
        )


async def _set_watches(site: Any, count: int, app: App) -> None:
    caller = await app.terminal_caller()
    for number in range(count):
        action = SetWatch(Check.ANSWERS, site.add(str(number), "fine"))
        assert (await app.use_cases.watches.carry_out(caller, action, "en")).status == "done"


async def watches() -> None:
    """Addresses over HTTP, at the default interval."""
    for count in (0, _WATCHES):
        async with (
            Site() as site,
            running(STRELKA, partial(_set_watches, site, count)) as (models, telegram, pid),
        ):
            await asyncio.sleep(10)
            site.requests.clear()
            (process := psutil.Process(pid)).cpu_percent()
            await asyncio.sleep(DEFAULT_SECONDS)
            cpu, checks, calls = process.cpu_percent(), len(site.requests), len(models.requests)
            own, _ = await latencies_of(models, telegram)
        print(
            f"{count} watches: {checks} checks, {calls} model calls and {cpu:.1f}% of a core in a"
            f" minute; from a message to the request for its answer {1000 * own:.1f} ms"
        )


async def explanations(split: str) -> None:
    """A split is a household. All its chats are stored, so each fix is one among many like it."""
    items, distractors = (
        [each for each in read_jsonl(DATA / name) if each["split"] == split]
        for name in ("alerts.jsonl", "alert-distractors.jsonl")
    )
    chats, now = items + distractors, utc_now()
    authors = {"user": Author.PERSON, "assistant": Author.ASSISTANT}
    messages = [
        ImportedMessage("past", None, authors[each["speaker"]], "", each["text"], moment)
        for chat in sorted(chats, key=lambda chat: -chat["days_ago"])
        for at, each in enumerate(chat["past"])
        for moment in [now - timedelta(chat["days_ago"], -60 * at)]
    ]
    options = {"temperature": 0, "num_predict": _ANSWER_TOKENS}
    roles = dict.fromkeys(BUILT_IN_ROLES, RoleTable(think=False, options=options))
    async with scratch_app(roles=roles) as app:
        await app.store.archive.add_imported(messages, OWNER, now)
        while await app.history.embed_missing():
            pass
        outcomes = defaultdict[str, list[bool]](list)
        for item in items:
            found, shown = _scored(item, await _explained(app, item))
            print(*found.values(), item["expect"], repr(shown), flush=True)
            for what, outcome in found.items():
                outcomes[what].append(outcome)
    for what, each in outcomes.items():
        print(f"{what:46}{share(each)}")


async def _explained(app: App, item: dict[str, Any]) -> Turn:
    number = await app.use_cases.alerts.receive(alerts_in(item["body"]))
    where = await app.terminal_chat(str(number))
    call = await open_call(app.use_cases, where, Texts(item["language"]), is_admin=True)
    ask = await explanation(await app.use_cases.alerts.get(call, number), call)
    async with aclosing(app.engine.run_turn(asked_by(call, ask))) as events:
        [turn] = [event.turn async for event in events if isinstance(event, Finished)]
    return turn


def _scored(item: dict[str, Any], turn: Turn) -> tuple[dict[str, bool], str]:
    """Also returns what the person reads."""
    quoted = precedent_notes(turn, Texts(item["language"]))
    shown = "\n".join([turn.answer, *quoted])
    if not item["past"]:
        return {"an alert with no precedent is given none": not quoted}, shown
    said = {each["text"] for each in item["past"]}
    return {
        "the right conversation is quoted": any(p.message.text in said for p in turn.history_used),
        "the fix is in the explanation with its quote": bool(
            re.search(item["expect"], shown, re.I)
        ),
        "and in the model's own words": bool(re.search(item["expect"], turn.answer, re.I)),
    }, shown


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["storm", "watches", "explanations"])
    parser.add_argument("--split", choices=["dev", "dev2", "test"], default="test")
    options = parser.parse_args()
    if options.part == "explanations":
        asyncio.run(explanations(options.split))
    else:
        asyncio.run(storm() if options.part == "storm" else watches())


if __name__ == "__main__":
    main()
