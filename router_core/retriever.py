"""Loads the session's window, and the facts, history, documents and images for a message."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from router_core.documents.library import DocumentLibrary
from router_core.inference.embedder import LazyVector
from router_core.memory.facts import FactMemory
from router_core.memory.history.excerpts import excerpt
from router_core.memory.history.passages import Hit, was_discussed
from router_core.memory.history.precedents import ScoredEpisode
from router_core.memory.history.query import asks_about_the_past, looks_back
from router_core.memory.history.search import History
from router_core.memory.recall.past import versions_for
from router_core.memory.recall.relevance import MAX_RECALLED
from router_core.prompt.budget import Budget
from router_core.prompt.layout import standing_facts
from router_core.routing.alternatives import still_about_pictures
from router_core.settings import Settings
from router_core.store import Store
from router_core.tables.catalogue import Tables
from router_core.text.words import ends, terms
from router_core.types import (
    ChatContext,
    Passage,
    Reason,
    Recalled,
    Route,
    Scope,
    Session,
    TurnRequest,
    Version,
    Window,
    utc_now,
)

_CEILING_PER_PROFILE_FACT = 25  # the profile takes a fifth, and a fact at least five tokens
_VERSIONS = 300
_CHARS_PER_TOKEN = 1.5  # few enough for a log, or for Russian


@dataclass(frozen=True)
class Retriever:
    settings: Settings
    store: Store
    facts: FactMemory
    history: History
    library: DocumentLibrary
    tables: Tables

    async def window(
        self, chat: ChatContext, session: Session | None, again: bool = False
    ) -> Window:
        facts = self.store.facts
        anchors, profile = await facts.pinned(scopes=chat.readable), []
        if not chat.is_group:
            most = self.settings.prompt_tokens // _CEILING_PER_PROFILE_FACT
            profile = await facts.personal(utc_now(), scopes=chat.own_scopes, limit=most)
        if session is None:
            return Window(anchors=anchors, profile=profile)
        exchanges = await self.store.windows.exchanges(session, before_last_question=again)
        return Window(exchanges, await self.store.windows.summaries(session), anchors, profile)

    async def warm(self, scopes: Sequence[Scope]) -> None:
        """Reads what is new into the scopes' indexes, which a search would otherwise wait for."""
        await self.facts.warm(scopes)
        await self.library.warm(scopes)
        if self.settings.rag_mode != "off":
            await self.history.warm(scopes)

    async def recall(
        self,
        ask: TurnRequest,
        vector: LazyVector,
        session: Session,
        window: Window,
        route: Route,
        budget: Budget,
    ) -> Recalled:
        facts = await self.recall_facts(ask, vector, window, budget)
        passages = await self._unanswered(ask, session, budget)
        is_about_before = looks_back(ask.text)
        passages += await self._history(ask, vector, session, window, passages, is_about_before)
        documents = await self.library.retrieve(
            ask.text,
            vector,
            scopes=ask.chat.readable,
            session_id=session.id,
            earlier=window.exchanges,
            follows=route.follows or ask.continues,
            is_thanks=route.reason is Reason.ACKNOWLEDGEMENT,
            looks_back=is_about_before,
            tokens=budget.document_tokens,
        )
        return replace(documents, facts=facts.facts, versions=facts.versions, passages=passages)

    async def recall_facts(
        self, ask: TurnRequest, vector: LazyVector, window: Window, budget: Budget
    ) -> Recalled:
        """Those that the message asks about, then those that bear on it."""
        chat, zone = ask.chat, ask.preferences.zone or self.settings.timezone
        asked = await self.facts.recall(ask.text, vector, window.exchanges, scopes=chat.readable)
        anchors, profile = standing_facts(window, budget, zone)
        shown = {fact.id for fact in (*anchors, *profile)}
        bearing = await self.facts.bearing_on(ask.text, vector, shown, scopes=chat.own_scopes)
        versions: tuple[Version, ...] = ()
        if is_about_before := looks_back(ask.text):
            replaced = await self.store.versions.replaced(scopes=chat.readable, limit=_VERSIONS)
            versions = versions_for(ask.text, replaced, {fact.id for fact in asked})
            # With the present text, so that forgetting that fact finds this answer.
            ids = [each.fact_id for each in versions]
            asked = await self.store.facts.by_id(ids, scopes=chat.readable) + asked
        holding = (
            fact
            for fact in dict.fromkeys(asked + bearing)
            if is_about_before or not fact.about.has_lapsed(ask.at)
        )
        return Recalled(tuple(holding)[:MAX_RECALLED], versions=versions)

    async def episodes(self, ask: TurnRequest, vector: LazyVector) -> list[ScoredEpisode]:
        """Those that may be about the same fault as the message's alert."""
        if (ask.preferences.rag_mode or self.settings.rag_mode) == "off":
            return []
        return await self.history.episodes(await self._search(ask, vector), ask.at)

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

    async def _unanswered(
        self, ask: TurnRequest, session: Session, budget: Budget
    ) -> tuple[Passage, ...]:
        """The questions that an outage left without an answer."""
        owed = await self.store.archive.unanswered(session, again=ask.again)
        owed = [each for each in owed if each.text != ask.text]
        chars = int(_CHARS_PER_TOKEN * budget.passage_tokens) // max(len(owed), 1)
        return tuple(excerpt(each, terms(ends(ask.text)), chars) for each in owed)

    async def _history(
        self,
        ask: TurnRequest,
        vector: LazyVector,
        session: Session,
        window: Window,
        quoted: Sequence[Passage],
        is_about_before: bool,
    ) -> tuple[Passage, ...]:
        mode = ask.preferences.rag_mode or self.settings.rag_mode
        if mode == "off" or ask.subject or (mode == "command" and not is_about_before):
            return ()
        hits = await self._search(ask, vector)
        requested = asks_about_the_past(ask.text) or (is_about_before and was_discussed(hits))
        if mode == "command" and not requested:
            return ()
        in_prompt = await self._in_prompt(ask, session, window)
        in_prompt.update(passage.message.id for passage in quoted)
        return await self.history.passages(ask.text, hits, in_prompt, requested=requested)

    async def _search(self, ask: TurnRequest, vector: LazyVector) -> list[Hit]:
        now = ask.at.astimezone(ask.preferences.zone or self.settings.timezone)
        return await self.history.search(
            ask.text, await vector.get(), now, scopes=ask.chat.readable
        )

    async def _in_prompt(self, ask: TurnRequest, session: Session, window: Window) -> set[int]:
        in_prompt = {summary.id for summary in window.summaries}
        for exchange in window.exchanges:
            in_prompt.update(exchange.message_ids)
            in_prompt.update(passage.message.id for passage in exchange.quoted.passages)
        if ask.again:  # the answer that is being replaced must not come back as history
            in_prompt.update(await self.store.archive.since_last_question(session))
        return in_prompt
