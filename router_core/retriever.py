"""Loads the session's window, and the facts, history, documents and images for a message."""

from dataclasses import dataclass, replace

from router_core.documents.library import DocumentLibrary
from router_core.inference.embedder import Vectors
from router_core.memory.facts import FactMemory
from router_core.memory.history.passages import choose_passages
from router_core.memory.history.query import asks_about_the_past
from router_core.memory.history.search import History
from router_core.prompt.budget import Budget
from router_core.prompt.tokens import TokenScale
from router_core.routing.alternatives import still_about_pictures
from router_core.settings import Settings
from router_core.store import Store
from router_core.types import (
    ChatContext,
    Passage,
    Reason,
    Recalled,
    Route,
    Session,
    TurnRequest,
    Window,
)


@dataclass(frozen=True)
class Retriever:
    settings: Settings
    store: Store
    facts: FactMemory
    history: History
    library: DocumentLibrary

    async def window(
        self, chat: ChatContext, session: Session | None, again: bool = False
    ) -> Window:
        anchors = await self.store.facts.pinned(scopes=chat.readable)
        if session is None:
            return Window(anchors=anchors)
        exchanges = await self.store.windows.exchanges(session, before_last_question=again)
        return Window(exchanges, await self.store.windows.summaries(session), anchors)

    async def recall(
        self,
        ask: TurnRequest,
        vector: Vectors | None,
        session: Session,
        window: Window,
        route: Route,
    ) -> Recalled:
        facts = await self.facts.recall(
            ask.text, vector, window.exchanges, scopes=ask.chat.readable
        )
        passages = await self._history(ask, vector, session, window)
        budget = Budget(self.settings.prompt_tokens, self.settings.context_tokens, TokenScale())
        documents = await self.library.retrieve(
            ask.text,
            vector,
            scopes=ask.chat.readable,
            session_id=session.id,
            earlier=window.exchanges,
            follows=route.follows or ask.continues,
            is_thanks=route.reason is Reason.ACKNOWLEDGEMENT,
            tokens=budget.document_tokens,
        )
        return replace(documents, facts=tuple(facts), passages=passages)

    async def images(
        self, ask: TurnRequest, session: Session, window: Window, route: Route
    ) -> tuple[bytes, ...]:
        """The message's own images, or the earlier ones that it asks about."""
        if ask.images:
            return ask.images
        if ask.again and (own := await self.store.images.of_last_question(session)):
            return own
        if still_about_pictures(ask, route, window.exchanges):
            return await self.store.images.of(session, window.exchanges[-1].message_ids[0])
        return ()

    async def _history(
        self, ask: TurnRequest, vector: Vectors | None, session: Session, window: Window
    ) -> tuple[Passage, ...]:
        mode = ask.preferences.rag_mode or self.settings.rag_mode
        requested = asks_about_the_past(ask.text)
        if mode == "off" or (mode == "command" and not requested):
            return ()
        now = ask.at.astimezone(ask.preferences.zone or self.settings.timezone)
        hits = await self.history.search(ask.text, vector, now, scopes=ask.chat.readable)
        in_prompt = {summary.id for summary in window.summaries}
        for exchange in window.exchanges:
            in_prompt.update(exchange.message_ids)
            in_prompt.update(passage.message.id for passage in exchange.quoted.passages)
        if ask.again:  # the answer that is being replaced must not come back as history
            in_prompt.update(await self.store.archive.since_last_question(session))
        return choose_passages(ask.text, hits, in_prompt, requested=requested)
