"""Commands for admins. They show counts, never what anybody said."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from datetime import date, datetime, timedelta

from bot.commands.call import Call, Picture, Reply
from bot.locales import Texts
from bot.reports.health import check_models
from router_core import __version__
from router_core.memory.extraction.extractor import EXAMINED, UNREADABLE
from router_core.store.usage import Usage

_DAYS = 14
_GROUPINGS: dict[str, Callable[[Usage], str]] = {
    "stats.by_day": lambda row: row.day,
    "stats.by_role": lambda row: f"{row.role} ({row.model})",
    "stats.by_person": lambda row: row.person,
}


async def health(call: Call) -> Reply:
    store = call.app.store
    sessions = await store.sessions.count_open()
    facts = await store.facts.count(scopes=await store.facts.scopes())
    summary = call.say("health.version", version=__version__, sessions=sessions, facts=facts)
    findings = await check_models(call.app.settings, call.app.pool, call.say)
    lines = [summary, *map(str, findings)]
    if examined := await store.state.get(EXAMINED):
        unreadable = await store.state.get(UNREADABLE) or 0
        lines.append(call.say("health.extraction", examined=examined, unreadable=unreadable))
    return Reply("\n".join(lines))


async def stats(call: Call) -> Reply:
    await call.app.store.usage.refresh(call.app.settings.timezone)
    say, today = call.say, datetime.now(call.app.settings.timezone).date()
    rows = await call.app.store.usage.since(today - timedelta(days=_DAYS - 1))
    if not rows:
        return Reply(say("stats.empty", days=_DAYS))
    lines = [say("stats.title", days=_DAYS)]
    for title, name_of in _GROUPINGS.items():
        lines += ["", say(title), *_totals(rows, name_of, say)]
    verdicts = Counter[str]()
    for row in rows:
        verdicts[say(f"verdict.{row.verdict}")] += row.turns
    lines += ["", say("stats.verifier"), *(f"{name}: {n}" for name, n in verdicts.most_common())]
    days = [today - timedelta(days=back) for back in reversed(range(_DAYS))]
    chart = Picture(await asyncio.to_thread(_draw, rows, days), say("stats.chart"))
    return Reply("\n".join(lines), picture=chart)


def _draw(rows: list[Usage], days: list[date]) -> bytes:
    from bot.reports.chart import usage_chart  # most runs never need an image library

    return usage_chart(rows, days)


def _totals(rows: list[Usage], name_of: Callable[[Usage], str], say: Texts) -> Iterator[str]:
    groups = defaultdict[str, list[Usage]](list)
    for row in rows:
        groups[name_of(row)].append(row)
    for name, group in groups.items():
        turns = sum(row.turns for row in group)
        yield say(
            "stats.line",
            name=name,
            turns=turns,
            tokens=sum(row.prompt_tokens + row.answer_tokens for row in group),
            seconds=sum(row.latency_ms for row in group) / turns / 1000,
            escalations=sum(row.escalations for row in group),
        )
