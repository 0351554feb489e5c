"""The model's work on facts, a step at a time: extracting, comparing and sorting them."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Protocol, TypeVar

from router_core.inference.pool import BackgroundModel
from router_core.memory.editor import FactEditor, Outcome
from router_core.memory.extraction.extractor import MESSAGES_IN_A_CALL, Extractor
from router_core.memory.sorting.sorter import Sorter
from router_core.store import Store
from router_core.types import Fact, NewFact, Scope, Source, utc_now

T = TypeVar("T")

_RECENT = timedelta(days=1)

Listener = Callable[[str, Sequence[Outcome]], Awaitable[None]]
"""Called with a session's key, and what became of facts that one person stated there."""


class NoModel(Exception):
    """Another program's model is loaded, and background work never causes a swap."""


class WithModel(Protocol):
    """Runs work when nobody waits. A turn cancels the work, which then starts again."""

    async def __call__(
        self, scope: Scope, work: Callable[[BackgroundModel], Awaitable[T]]
    ) -> T: ...


@dataclass
class Learning:
    """`compare` and `sort` return False if they had nothing to do."""

    store: Store
    extractor: Extractor
    editor: FactEditor
    sorter: Sorter
    listener: Listener | None = None

    async def extract(self, with_model: WithModel) -> None:
        if not (waiting := await self.store.archive.next_to_examine(MESSAGES_IN_A_CALL)):
            return
        session_key, messages = waiting
        scope, outcomes = messages[0].scope, list[Outcome]()

        async def read(model: BackgroundModel) -> list[list[NewFact]]:
            # A turn that interrupts this may bring another message, to share the one question.
            latest = await self.store.archive.next_to_examine(MESSAGES_IN_A_CALL)
            if latest and latest[1][0] == messages[0]:
                messages[:] = latest[1]
            return await self.extractor.read(messages, model)

        found = await with_model(scope, read)
        try:
            for message, facts in zip(messages, found, strict=True):
                news = [await self.sorter.guessed(each) for each in facts]
                compared = [await with_model(scope, partial(self.editor.compare, n)) for n in news]
                if not await self.extractor.take(message):
                    continue
                may_save = await self.extractor.mode(scope) == "auto"
                for new, comparison in zip(news, compared, strict=True):
                    outcome = await self.editor.consider(new, comparison, may_save=may_save)
                    outcomes += [outcome] if outcome else []
        finally:
            await self._tell(session_key, outcomes)

    async def compare(self, with_model: WithModel) -> bool:
        """What was saved on request, with no model, may repeat or replace an older fact."""
        if not (fact := await self.store.facts.next_to_compare()):
            return False
        comparison = None
        if await self.editor.older_neighbours(fact):
            comparison = await with_model(fact.scope, partial(self.editor.compare, fact))
        if outcome := await self.editor.reconsider(fact, comparison):
            await self._tell(await self._where_it_was_said(fact), [outcome])
        return True

    async def sort(self, with_model: WithModel) -> bool:
        if fact := await self.sorter.next_to_sort():
            await with_model(fact.scope, partial(self.sorter.sort, fact))
        return fact is not None

    async def _where_it_was_said(self, fact: Fact) -> str | None:
        """None for an import or an old fact, whose question waits in `/memory`."""
        if fact.origin.source is Source.IMPORTED or utc_now() - fact.updated_at > _RECENT:
            return None
        saved_in = await self.store.deeds.session_that_saved(fact.id)
        return saved_in or await self.store.sessions.latest_key(fact.scope)

    async def _tell(self, session_key: str | None, outcomes: Sequence[Outcome]) -> None:
        if self.listener and session_key and outcomes:
            await self.listener(session_key, outcomes)
