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
from bot.locales import Texts
from bot.lookout import find_troubles, out_of_sight
from bot.troubles import FailingModels, Trouble, Troubles
from router_core.waiting import in_background

log = logging.getLogger(__name__)

_TOLD = "alerts.json"  # not in the database, which may be what is broken
_LONGEST_PAUSE, _SHORTEST_PAUSE = 15.0, 0.02
_ASK_SECONDS = 10

Tell = Callable[[Callable[[Texts], str]], Awaitable[None]]


@dataclass
class Ledger:
    """Pure. A trouble that comes and goes is told once, since mending too must last."""

    after_seconds: float
    told: Troubles = field(default_factory=dict)
    _changed_at: dict[str, float] = field(default_factory=dict)

    def news(self, found: Troubles, now: float) -> tuple[list[Trouble], list[Trouble]]:
        """What has broken, and what is mended."""
        differing = sorted(found.keys() ^ self.told.keys())
        self._changed_at = {name: self._changed_at.get(name, now) for name in differing}
        broken, mended = [], []
        for name, since in list(self._changed_at.items()):
            if name in found and now - since >= self.after_seconds:
                broken.append(self.told.setdefault(name, found[name]))
            elif name not in found and now - since >= self.after_seconds / 6:
                mended.append(self.told.pop(name))
            else:
                continue
            del self._changed_at[name]
        return broken, mended


class Alerts:
    def __init__(self, app: App, tell: Tell | None = None) -> None:
        """With nobody to tell, the log alone has them."""
        self._app = app
        self._tell = tell
        self._ledger = Ledger(app.settings.alert_after_seconds)

    async def run(self) -> None:
        """Until cancelled. What was told is stored, so that a restart does not tell it again."""
        file, ledger = self._app.settings.data_dir / _TOLD, self._ledger
        with suppress(OSError, ValueError):
            told = json.loads(file.read_text())
            ledger.told = {name: Trouble(*each) for name, each in told.items()}
        self._app.engine.observers.append(FailingModels(self._app.troubles).observe)
        pause = min(max(ledger.after_seconds / 6, _SHORTEST_PAUSE), _LONGEST_PAUSE)
        async with in_background(self._keep_probing_embedder(pause)):
            while True:
                await asyncio.sleep(pause)
                await self._look(file)

    async def _keep_probing_embedder(self, pause: float) -> None:
        """Apart from the other checks, which one that hangs would hold up."""
        while True:
            await asyncio.sleep(pause)
            await self._app.embedder.probe()

    async def _look(self, file: Path) -> None:
        ledger, found = self._ledger, await find_troubles(self._app, _ASK_SECONDS)
        broken, mended = ledger.news(out_of_sight(ledger.told, found) | found, time.monotonic())
        if words := [t.as_broken for t in broken] + [t.as_mended for t in mended]:
            await self._announce(words)
            told = {name: (each.kind, each.subject) for name, each in ledger.told.items()}
            with suppress(OSError):
                file.write_text(json.dumps(told))

    async def _announce(self, words: Sequence[Callable[[Texts], str]]) -> None:
        for word in words:
            log.warning("%s", word(Texts()))
        if self._tell:
            await self._tell(lambda say: "\n".join(word(say) for word in words))
