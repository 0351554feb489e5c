"""Which new alerts get a message of their own, and when. Pure."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta

from router_core.types.watching import Alert, Urgency

LONGEST_SUMMARY = timedelta(minutes=15)
"""A longer storm gets another, since an edit makes no sound."""
_MINUTE, _CALM = timedelta(minutes=1), timedelta(minutes=2)
_A_MINUTE = 4
_HEARD_IN_A_STORM = {Urgency.FAILING_DISK: (2, _MINUTE), Urgency.URGENT: (2, 5 * _MINUTE)}


@dataclass(frozen=True)
class Plan:
    alone: Sequence[Alert]
    summarised: Sequence[Alert]
    summary: Alert | None
    """The one that they join, if a storm is going on."""


def plan(new: Sequence[Alert], shown: Sequence[Alert], now: datetime) -> Plan:
    """For one chat. `shown` got their messages within `LONGEST_SUMMARY`."""
    summary = next((a for a in reversed(shown) if a.is_summary and now - a.last_at < _CALM), None)
    lately = [each for each in shown if each.shown_at and now - each.shown_at < _MINUTE]
    if not summary and len(lately) + len(new) <= _A_MINUTE:
        return Plan(new, (), None)
    alone = list[Alert]()
    for urgency, (most, within) in _HEARD_IN_A_STORM.items():
        heard = sum(
            each.urgency is urgency and not each.is_summary
            for each in shown
            if each.shown_at and now - each.shown_at < within
        )
        alone += [each for each in new if each.urgency is urgency][: max(0, most - heard)]
    return Plan(alone, [each for each in new if each not in alone], summary)


def is_quiet(hours: tuple[time, time] | None, local: datetime) -> bool:
    if hours is None:
        return False
    (start, end), now = hours, local.time()
    return start <= now < end if start < end else not end <= now < start
