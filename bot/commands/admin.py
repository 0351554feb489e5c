"""Commands for admins. They show counts, never what anybody said."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from datetime import date, datetime, timedelta

from bot.commands.call import Call, Picture, Reply
from bot.locales import Texts
from bot.reports.health import model_findings
from router_core import __version__
from router_core.usecases import Usage

_DAYS = 14
_GROUPINGS: dict[str, Callable[[Usage], str]] = {
    "stats.by_day": lambda row: row.day,
    "stats.by_role": lambda row: f"{row.role} ({row.model})",
    "stats.by_person": lambda row: row.person,
}


async def health(call: Call) -> Reply:
    say, counts = call.say, await call.use_cases.administration.counts(call)
    lines = [
        say(
            "health.version", version=__version__, sessions=counts.open_sessions, facts=counts.facts
        ),
        *map(str, await model_findings(call.use_cases, say)),
    ]
    if examined := counts.extractions:
        unreadable = counts.unreadable_extractions
        lines.append(say("health.extraction", examined=examined, unreadable=unreadable))
    return Reply("\n".join(lines))


async def stats(call: Call) -> Reply:
    say, today = call.say, datetime.now(call.use_cases.settings.timezone).date()
    days = [today - timedelta(days=back) for back in reversed(range(_DAYS))]
    rows = await call.use_cases.administration.usage_since(call, days[0])
    if not rows:
        return Reply(say("stats.empty", days=_DAYS))
    lines = [say("stats.title", days=_DAYS)]
    for title, name_of in _GROUPINGS.items():
        lines += ["", say(title), *_totals(rows, name_of, say)]
    verdicts = Counter[str]()
    for row in rows:
        verdicts[say(f"verdict.{row.verdict}")] += row.turns
    lines += ["", say("stats.verifier"), *(f"{name}: {n}" for name, n in verdicts.most_common())]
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
