"""Takes alerts in, and lists, mutes and explains them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from router_core.errors import Rejected
from router_core.store import Store
from router_core.types import Caller, TurnRequest, utc_now
from router_core.types.watching import Alert, AlertGroup, NewAlert
from router_core.watch.intake import take_alerts
from router_core.watch.subject import subject_of

MUTES = {"1h": timedelta(hours=1), "1d": timedelta(days=1)}
_LISTED = 200
_NIGHT = timedelta(hours=14)


@dataclass(frozen=True)
class Alerts:
    _store: Store

    async def receive(self, alerts: Sequence[NewAlert]) -> int:
        return await take_alerts(self._store, alerts, utc_now())

    async def report(self, job: str) -> bool:
        return await self._store.watches.report(job, utc_now())

    async def newest(self, caller: Caller) -> list[Alert]:
        caller.require_admin()
        return await self._store.alerts.newest(scopes=caller.chat.own_scopes, limit=_LISTED)

    async def of_the_night(self, caller: Caller) -> list[AlertGroup]:
        caller.require_admin()
        since, scopes = caller.at - _NIGHT, caller.chat.own_scopes
        return await self._store.alerts.groups_since(since, scopes=scopes)

    async def groups_in(self, alert: Alert) -> list[AlertGroup]:
        return await self._store.alerts.groups_in(alert) if alert.is_summary else []

    async def get(self, caller: Caller, number: int | None) -> Alert:
        """One whose message is in the caller's chat or, for an admin in private, that they list."""
        chat, alert = caller.chat, await self._store.alerts.get(number or 0)
        if alert:
            is_here = (alert.shown_in or "").split(":")[:2] == chat.session_key.split(":")[:2]
            is_listed = not alert.session_key or alert.scope in chat.own_scopes
            if is_here or (is_listed and caller.is_admin and not chat.is_group):
                return alert
        raise Rejected("alert.gone")

    async def mute(self, caller: Caller, alert: Alert, length: str) -> Alert:
        """Any length but those of `MUTES` ends the mute."""
        if not caller.is_admin or alert.is_summary:
            raise Rejected("alert.not_yours")
        until = utc_now() + MUTES[length] if length in MUTES else None
        await self._store.alerts.mute(alert, until)
        return replace(alert, muted_until=until)


def about_an_alert(ask: TurnRequest, title: str, text: str) -> TurnRequest:
    return replace(ask, subject=subject_of(title, text), only_reads=True)
