"""What memory puts into a prompt: the session's window, and what a message calls to mind."""

from dataclasses import dataclass

from router_core.inference.embedder import Vectors
from router_core.memory.facts import FactMemory
from router_core.memory.history.passages import choose_passages
from router_core.memory.history.query import asks_about_the_past
from router_core.memory.history.search import History
from router_core.settings import Settings
from router_core.store import Store
from router_core.types import Ask, Passage, Place, Recalled, Session, Window


@dataclass(frozen=True)
class Recollection:
    settings: Settings
    store: Store
    facts: FactMemory
    history: History

    async def window(self, place: Place, session: Session | None, again: bool = False) -> Window:
        anchors = await self.store.facts.pinned(scopes=place.readable)
        if session is None:
            return Window(anchors=anchors)
        exchanges = await self.store.windows.exchanges(session, before_last_question=again)
        return Window(exchanges, await self.store.windows.summaries(session), anchors)

    async def recall(self, ask: Ask, vector: Vectors | None, window: Window) -> Recalled:
        scopes = ask.place.readable
        facts = await self.facts.recall(ask.text, vector, window.exchanges, scopes=scopes)
        return Recalled(tuple(facts), await self._passages(ask, vector, window))

    async def _passages(
        self, ask: Ask, vector: Vectors | None, window: Window
    ) -> tuple[Passage, ...]:
        mode, requested = self.settings.rag_mode, asks_about_the_past(ask.text)
        if mode == "off" or (mode == "command" and not requested):
            return ()
        hits = await self.history.search(ask.text, vector, ask.at, scopes=ask.place.readable)
        in_prompt = {summary.id for summary in window.summaries}
        for exchange in window.exchanges:
            in_prompt.update(exchange.message_ids)
            in_prompt.update(passage.message.id for passage in exchange.quoted.passages)
        if ask.again:  # the answer that is being replaced must not come back as history
            session = await self.store.sessions.find(ask.place)
            in_prompt.update(
                await self.store.archive.since_last_question(session) if session else ()
            )
        return choose_passages(ask.text, hits, in_prompt, requested=requested)
