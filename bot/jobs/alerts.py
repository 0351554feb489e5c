"""Tells the admins once when something stays broken, and once when it works again."""

import asyncio
import json
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from bot.app import App
from bot.jobs.monitoring import FailingModels, find_incidents, on_servers_that_are_down
from bot.locales import Texts
from bot.reports.incidents import Incident, Incidents
from router_core.waiting import in_background

log = logging.getLogger(__name__)

_STATE_FILE = "alerts.json"  # not in the database, which may be what is broken
_LONGEST_PAUSE, _SHORTEST_PAUSE = 15.0, 0.02
_ASK_SECONDS = 10

Tell = Callable[[Callable[[Texts], str]], Awaitable[None]]


@dataclass
class AlertState:
    """What the admins were told. A recovery must last too, so a flapping incident is told once."""

    after_seconds: float
    told: Incidents = field(default_factory=dict)
    _changed_at: dict[str, float] = field(default_factory=dict)

    def changes(self, found: Incidents, now: float) -> tuple[list[Incident], list[Incident]]:
        """The incidents to announce now: the new ones, and the resolved ones."""
        differing = sorted(found.keys() ^ self.told.keys())
        self._changed_at = {name: self._changed_at.get(name, now) for name in differing}
        broken, resolved = [], []
        for name, since in list(self._changed_at.items()):
            if name in found and now - since >= self.after_seconds:
                broken.append(self.told.setdefault(name, found[name]))
            elif name not in found and now - since >= self.after_seconds / 6:
                resolved.append(self.told.pop(name))
            else:
                continue
            del self._changed_at[name]
        return broken, resolved


class Alerts:
    def __init__(self, app: App, tell: Tell | None = None) -> None:
        """Without `tell`, alerts are only logged."""
        self._app = app
        self._tell = tell
        self._state = AlertState(app.settings.alert_after_seconds)

    async def run(self) -> None:
        """Until cancelled. What was told is stored, so that a restart does not tell it again."""
        file, state = self._app.settings.data_dir / _STATE_FILE, self._state
        with suppress(OSError, ValueError):
            told = json.loads(file.read_text())
            state.told = {name: Incident(*each) for name, each in told.items()}
        self._app.engine.observers.append(FailingModels(self._app.incidents).observe)
        pause = min(max(state.after_seconds / 6, _SHORTEST_PAUSE), _LONGEST_PAUSE)
        async with in_background(self._keep_probing_embedder(pause)):
            while True:
                await asyncio.sleep(pause)
                await self._check(file)

    async def _keep_probing_embedder(self, pause: float) -> None:
        """In a task of its own, so that an embedder that hangs delays no other check."""
        while True:
            await asyncio.sleep(pause)
            await self._app.embedder.probe()

    async def _check(self, file: Path) -> None:
        state, found = self._state, await find_incidents(self._app, _ASK_SECONDS)
        found = on_servers_that_are_down(state.told, found) | found
        broken, resolved = state.changes(found, time.monotonic())
        if words := [t.as_broken for t in broken] + [t.as_resolved for t in resolved]:
            await self._announce(words)
            told = {name: (each.kind, each.subject) for name, each in state.told.items()}
            with suppress(OSError):
                file.write_text(json.dumps(told))

    async def _announce(self, words: Sequence[Callable[[Texts], str]]) -> None:
        for word in words:
            log.warning("%s", word(Texts()))
        if self._tell:
            await self._tell(lambda say: "\n".join(word(say) for word in words))
