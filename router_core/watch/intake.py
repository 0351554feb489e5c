"""Stores alerts, and folds their repeats."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Literal

from router_core.store import Store
from router_core.types.watching import Alert, NewAlert

_REPEAT_WITHIN = timedelta(hours=6)
"""Alertmanager repeats itself every four."""
_TOLD_AGAIN_AFTER = timedelta(hours=24)


def step_for(
    new: NewAlert, last: Alert | None, now: datetime
) -> Literal["add", "repeat", "resolve", "ignore"]:
    """`last` is the latest with its key. An edit makes no sound, so news gets a new message."""
    if last is None:
        return "add"
    if new.is_resolved:
        return "ignore" if last.resolved_at else "resolve"
    if last.muted_until or new.is_news:
        return "repeat" if _is_muted(last, now) else "add"
    is_recent = now - last.last_at < _REPEAT_WITHIN and now - last.first_at < _TOLD_AGAIN_AFTER
    return "repeat" if is_recent and not last.resolved_at and new.urgency <= last.urgency else "add"


async def take_alerts(store: Store, alerts: Sequence[NewAlert], now: datetime) -> int:
    """Stores all or none. Returns the id of the last."""
    number = 0
    async with store.db.transaction():
        for new in alerts:
            last = await store.alerts.latest(new)
            step = step_for(new, last, now)
            number = last.id if last and step != "add" else await store.alerts.add(new, now)
            if last and step == "repeat":
                await store.alerts.repeat(last, new, now)
            elif last and step == "resolve":
                await store.alerts.resolve(last, now)
                if new.is_news and not _is_muted(last, now):
                    await store.alerts.add(new, now)
    store.alerts.changed.set()
    return number


def _is_muted(alert: Alert, now: datetime) -> bool:
    return alert.muted_until is not None and now < alert.muted_until
