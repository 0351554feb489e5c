"""Keeps the chats' messages in step with the stored alerts, and explains them if that is wanted."""

import asyncio
import logging
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import timedelta, tzinfo
from typing import Protocol

from bot.app import App
from bot.commands import Call, Reply
from bot.commands.alerts import explanation, message
from bot.jobs.reminders import Undeliverable
from bot.jobs.tasks import run_unattended
from router_core.errors import ModelError, StoreError
from router_core.types import OWNER, utc_now
from router_core.types.watching import Alert, Urgency
from router_core.waiting import in_background, until_set
from router_core.watch.storms import LONGEST_SUMMARY, is_quiet, plan

log = logging.getLogger(__name__)

EDIT_SECONDS = 5.0
_RECHECK_SECONDS = 30.0
_WORTH_EXPLAINING = timedelta(hours=1)


class Chats(Protocol):
    async def chats_for(self, alert: Alert) -> list[Call]:
        """Where it may go, the preferred first."""

    async def post(self, to: Call, reply: Reply, replacing: int | None) -> int | None:
        """Returns the message's id. Raises `Undeliverable`."""

    async def remind(self, session_key: str, reminder: Reply) -> None: ...


@dataclass
class AlertDelivery:
    app: App
    chats: Chats
    _edited_at: float = 0
    _shown: asyncio.Event = field(default_factory=asyncio.Event)

    async def run(self) -> None:
        """Until cancelled."""
        store = self.app.store.alerts
        explaining = [self._keep_explaining()] if self.app.settings.alert_explain else []
        async with in_background(*explaining):
            while True:
                store.changed.clear()
                try:
                    pause = EDIT_SECONDS if await self._catch_up() else _RECHECK_SECONDS
                except Exception as error:
                    log.warning("Alerts are waiting: %r", error)
                    await asyncio.sleep(pause := EDIT_SECONDS)
                await until_set(store.changed, pause)

    async def _catch_up(self) -> bool:
        """Returns whether any edit is left."""
        store, settings, now = self.app.store.alerts, self.app.settings, utc_now()
        holds = is_quiet(settings.quiet_hours, now.astimezone(await self._zone()))
        least = Urgency.URGENT if holds else Urgency.USUAL
        new = defaultdict[str, list[Alert]](list)
        for each in await store.due(least=least):
            if not (each.shown_at or each.is_summary):
                new[each.session_key].append(each)
        shown = await store.shown_since(now - LONGEST_SUMMARY) if new else []
        alone = set[int]()
        for chat, alerts in new.items():
            found = plan(alerts, [each for each in shown if each.session_key == chat], now)
            alone |= {each.id for each in found.alone}
            if found.summarised:
                await store.summarise(found.summarised, found.summary, now)
        may_edit, is_left = time.monotonic() - self._edited_at >= EDIT_SECONDS, False
        due = await store.due(least=least)
        for each in sorted(due, key=lambda each: each.shown_at is not None):
            is_overtaken = store.changed.is_set() and not each.is_summary  # news goes first
            if each.shown_at and (is_overtaken or not may_edit):
                is_left = True
            elif each.shown_at or each.is_summary or each.id in alone:
                await self._show(each)
        return is_left

    async def _zone(self) -> tzinfo:
        own = await self.app.store.preferences.of(OWNER)
        return own.zone or self.app.settings.timezone

    async def _show(self, alert: Alert) -> None:
        for call in await self.chats.chats_for(alert):
            key = call.chat.session_key
            replacing = alert.message_id if key == alert.shown_in else None
            with suppress(Undeliverable):
                number = await self.chats.post(call, await message(alert, call), replacing)
                await self.app.store.alerts.note_shown(alert, key, number, utc_now())
                if replacing:
                    self._edited_at = time.monotonic()
                self._shown.set()
                return
        log.warning("Alert %d has no chat that takes it.", alert.id)

    async def _keep_explaining(self) -> None:
        store = self.app.store.alerts
        while True:
            self._shown.clear()
            with suppress(StoreError, ModelError, Undeliverable):
                while alert := await store.to_explain(utc_now() - _WORTH_EXPLAINING):
                    await store.note_explained(alert)
                    await self._explain(alert)
            await until_set(self._shown, _RECHECK_SECONDS)

    async def _explain(self, alert: Alert) -> None:
        for call in await self.chats.chats_for(alert):
            if call.chat.session_key == alert.shown_in:
                ask = await explanation(alert, call)
                patience = _WORTH_EXPLAINING.total_seconds()
                reply = await run_unattended(self.app, ask, call, patience=patience, may_fail=True)
                heading = f"💡 {alert.title}".strip()
                await self.chats.remind(call.chat.session_key, replace(reply, text=heading))
                return
