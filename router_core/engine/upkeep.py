"""What follows a turn, while the GPU is idle: folding, summaries, extraction and vectors."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from router_core.engine.idle import Idle
from router_core.engine.prompter import budget_for
from router_core.engine.recollection import Recollection
from router_core.errors import StrelkaError
from router_core.inference.library import short_name
from router_core.inference.server import ModelServer
from router_core.memory.curator import Outcome
from router_core.memory.extraction.extractor import Extractor
from router_core.memory.summaries.summariser import Summariser
from router_core.prompt.layout import due_to_fold
from router_core.settings import RoleConfig
from router_core.types import FAST, ArchivedMessage, Ask, NewFact

log = logging.getLogger(__name__)

_POLITE_BATCH = 8  # a person's message waits behind the embedder's batch in progress

Listener = Callable[[str, Outcome], Awaitable[None]]
"""Is given a session's key, and what became of a fact that was extracted there."""


class Upkeep:
    def __init__(
        self, recollection: Recollection, server: ModelServer, extractor: Extractor, idle: Idle
    ) -> None:
        self.listener: Listener | None = None
        self._recollection = recollection
        self._settings, self._store = recollection.settings, recollection.store
        self._server = server
        self._extractor = extractor
        self._idle = idle
        self._answered: dict[str, tuple[Ask, RoleConfig]] = {}
        self._last_role = self._settings.role_configs[FAST]
        self._due = {self._fold: asyncio.Event(), self._after_a_pause: asyncio.Event()}
        self._one_call, self._folded = asyncio.Lock(), asyncio.Event()

    def note_turn(self, ask: Ask, role: RoleConfig) -> None:
        self._answered[ask.place.session_key], self._last_role = (ask, role), role
        self._folded.clear()
        self.wake()

    def wake(self) -> None:
        for event in self._due.values():
            event.set()

    async def run(self) -> None:
        """Until cancelled. It works from what is stored, so it also makes up for a restart."""
        self.wake()
        await asyncio.gather(*(self._repeat(step, due) for step, due in self._due.items()))

    async def finish(self) -> None:
        """Do now what would wait for a pause, as when a piped chat has ended."""
        for step in (self._fold, partial(self._extract, pause=0)):
            await _logged(step)

    async def settle(self, seconds: float) -> None:
        """Give a fold that is due this long to finish."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._folded.wait(), seconds)

    async def _fold(self) -> None:
        try:
            await self._idle.run(self._fold_and_summarise)
        finally:
            self._folded.set()

    async def _repeat(self, step: Callable[[], Awaitable[None]], due: asyncio.Event) -> None:
        while await due.wait():
            due.clear()
            await _logged(step)

    async def _fold_and_summarise(self) -> None:
        """After an answer rather than before the next, which then waits for nothing."""
        async with self._one_call:
            for key, (ask, role) in list(self._answered.items()):
                await self._fold_if_due(ask, role)
                del self._answered[key]
            for session in await self._store.windows.sessions_to_summarise():
                role = await self._loaded_role()
                budget = await budget_for(role, self._settings, self._store.state)
                await Summariser(self._store.windows, self._server, role, budget).catch_up(session)

    async def _fold_if_due(self, ask: Ask, role: RoleConfig) -> None:
        settings, session = self._settings, await self._store.sessions.find(ask.place)
        window = await self._recollection.window(ask.place, session)
        budget, every_turn = (
            await budget_for(role, settings, self._store.state),
            settings.rag_mode == "llm",
        )
        if due := due_to_fold(ask, window, budget, settings.timezone, role.prompt, every_turn):
            await self._store.windows.drop(due)

    async def _after_a_pause(self) -> None:
        pause = self._settings.pause_seconds
        await _logged(partial(self._extract, pause))
        embed = partial(self._recollection.history.embed_missing, _POLITE_BATCH)
        embedded = int(self._settings.rag_mode != "off")
        while embedded:
            embedded = await self._idle.run(embed, pause)

    async def _extract(self, pause: float) -> None:
        """Any side request makes a model reread the conversation, so these wait for a pause."""
        while self._settings.auto_memory != "off":
            if not (read := await self._idle.run(self._read_next, pause)):
                return
            session_key, message, facts = read
            for outcome in await self._extractor.keep(message, facts):
                if self.listener:
                    await self.listener(session_key, outcome)

    async def _read_next(self) -> tuple[str, ArchivedMessage, list[NewFact] | None] | None:
        async with self._one_call:
            if not (waiting := await self._store.archive.next_to_examine()):
                return None
            return *waiting, await self._extractor.read(waiting[1], await self._loaded_role())

    async def _loaded_role(self) -> RoleConfig:
        """So that background work causes no swap."""
        loaded = {model.name for model in await self._server.library.loaded()}
        roles = (self._last_role, *self._settings.role_configs.values())
        return next((role for role in roles if short_name(role.model) in loaded), self._last_role)


async def _logged(step: Callable[[], Awaitable[None]]) -> None:
    try:
        await step()
    except StrelkaError as error:
        log.warning("Background work is put off. %s", error)
    except Exception:
        log.exception("Background work failed.")
