"""Asks for leave, or fetches what a message needs from the web, and records what came of it."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import partial
from typing import Any, Literal

from router_core.actions.deeds import Deed, Question, Way, WebDeed
from router_core.actions.journal import Journal
from router_core.documents.attaching import attach
from router_core.engine.running import RunningTurn
from router_core.errors import Rejected
from router_core.events import Acted, TurnEvent, Wait, Waiting
from router_core.prompt.budget import Budget
from router_core.prompt.escaping import escape_name
from router_core.store import Store
from router_core.store.passages import DocumentFilter
from router_core.text.file_names import numbered
from router_core.text.words import ends, has_cyrillic, words
from router_core.types import (
    Leave,
    Lookup,
    Material,
    Miss,
    Scope,
    Session,
    TurnRequest,
    WebMode,
    WebUse,
    Window,
)
from router_core.types.files import ParsedFile, Refused
from router_core.web.client import WebClient
from router_core.web.engines import can_search
from router_core.web.guard import checked_url, host_of, is_plainly_private
from router_core.web.leave import MAX_LINKS, has_leave, strictest
from router_core.web.links import without_links
from router_core.web.passages import FoundPage, as_material

Find = Callable[[], Awaitable[Lookup | None]]

_OFFERED_CHARS = 4000
"""An offer keeps the question for its button. A longer one is answered, and so archived."""
_ABOUT_THE_PAGE = {"en": "Summarise this page.", "ru": "Перескажи эту страницу."}
_NOT_READ = {
    "en": "You see nothing of {}. Do not guess what is there.",
    "ru": "Тебе совсем не видно {}. Не угадывай, что там.",
}
_NOT_SEARCHED = {
    "en": "You have not looked this up. Answer what you know, but make up nothing about today.",
    "ru": "Поиска в интернете не было. Ответь, что знаешь, но не выдумывай сегодняшних данных.",
}


@dataclass
class Browsing:
    ask: TurnRequest
    session: Session
    window: Window
    store: Store
    web: WebClient
    running: RunningTurn
    fetches: bool
    """If not, it only records what it would fetch."""
    lookup: Lookup = field(default_factory=Lookup)
    _deeds: list[Deed] = field(default_factory=list)
    is_last: bool = False
    """No answer follows."""
    _misses: list[Miss] = field(default_factory=list)
    _read: dict[str, str] = field(default_factory=dict)
    """The name of each link's document."""
    _pages: list[FoundPage] = field(default_factory=list)

    @property
    def has_fetched(self) -> bool:
        return bool(self._read or self._pages)

    async def look_up(self, find: Find) -> AsyncGenerator[TurnEvent]:
        """Does nothing if the message has turned out to be about its links."""
        if self.lookup.targets and (self.lookup.need != "passing" or self.has_fetched):
            return
        async with self.running.streaming(partial(self._run, find), keeps_slot=True) as events:
            async for event in events:
                yield event
        if deeds := self._deeds:
            self._deeds = []
            yield Acted(deeds, self.is_last)

    async def _run(self, find: Find) -> None:
        if not ((lookup := await find()) and lookup.targets):
            return
        self.lookup, ask = lookup, self.ask
        self.running.slot.leave()  # no swap should wait for a site
        if (ask.again or ask.continues) and (
            pages := self.web.recent.get((ask.chat.scope, lookup.query))
        ):
            self._pages = pages
            return
        own = await self.store.preferences.of(Scope(ask.chat.person))
        mode = strictest(self.web.settings.web, ask.preferences.web, own.web)
        if not (targets := await self._possible(mode)):
            self.is_last = lookup.need == "sole" and lookup.leave is not Leave.REFUSED
        elif not has_leave(lookup, mode):
            await self._offer(targets)
        elif not self.fetches:
            await self._record(targets, "done")
        elif lookup.query:
            await self._search(lookup.query)
        else:
            await self._read_links(targets)

    def question(self) -> tuple[str, str]:
        """The message, and the words to route and search by. A link alone asks for a summary."""
        text = self.ask.text
        if not self._read:
            return text, text
        if words(subject := without_links(ends(text))):
            return text, subject
        request = _ABOUT_THE_PAGE[self._language]
        return f"{text}\n{request}", request

    def material(self, given: Material, budget: Budget) -> tuple[Material, WebUse | None]:
        """What the model is given beside the message, and the trace of it."""
        lookup = self.lookup
        unread = tuple(link for link in lookup.links if link not in self._read)
        use = WebUse(replace(lookup, links=unread), misses=tuple(self._misses))
        if lookup == Lookup():
            return given, None
        if self._pages:
            tokens, text = budget.document_tokens, self.ask.text
            today = self.ask.at.astimezone(self.ask.preferences.zone or self.web.settings.timezone)
            found, sources = as_material(
                self._pages, lookup.query, text, today.date(), tokens, budget.scale
            )
            if sources:
                material = replace(given, sources=found.sources, request=found.request)
                return material, replace(use, sources=sources)
            use = replace(use, misses=(Miss(lookup.query, "web.no_results"),))
        if lookup.query:
            return replace(given, request=_NOT_SEARCHED[self._language]), use
        if unread and lookup.need != "passing":
            links = ", ".join(map(escape_name, unread[:MAX_LINKS]))
            given = replace(given, request=_NOT_READ[self._language].format(links))
        return given, use

    @property
    def _language(self) -> str:
        said = without_links((self.ask.own_words or self.ask.text)[:_OFFERED_CHARS])
        if not words(said) or not (self.ask.own_words or self.ask.lookup):
            return self.ask.language
        return "ru" if has_cyrillic(said) else "en"

    async def _possible(self, mode: WebMode) -> tuple[str, ...]:
        """The targets that only leave may still stand in the way of."""
        possible = []
        for target in self.lookup.targets[:MAX_LINKS]:
            try:
                self._check(target, mode)
                possible.append(target)
            except Rejected as rejected:
                if self.lookup.need != "passing":  # an address in a config needs no excuse
                    await self._fail(target, rejected)
        if possible and self.lookup.links[MAX_LINKS:] and self.lookup.need != "passing":
            await self._fail(self.lookup.links[MAX_LINKS], Rejected("web.many", limit=MAX_LINKS))
        return tuple(possible)

    def _check(self, target: str, mode: WebMode) -> None:
        if mode == "off":
            raise Rejected("web.off" if self.web.settings.web == "off" else "web.off_here")
        if self.lookup.leave is Leave.REFUSED:
            raise Rejected("web.refused")
        if self.lookup.leave is Leave.IMPOSSIBLE:
            raise Rejected("web.not_sent")
        if self.lookup.query:
            if not can_search(self.web.settings):
                raise Rejected("web.no_search")
        elif is_plainly_private(checked_url(target), self.web.settings.web_allow):
            raise Rejected("web.private")

    async def _offer(self, targets: tuple[str, ...]) -> None:
        ask, need = self.ask, self.lookup.need
        self.is_last = need != "passing" and len(ask.text) <= _OFFERED_CHARS and not ask.images
        if self.is_last:
            self.web.parser.start()  # it is ready by the time of the yes
        question = Question(ask.text, ask.source, ask.role, ask.forwarded) if self.is_last else None
        await self._record(targets, "asked", question=question)

    async def _search(self, query: str) -> None:
        chat = self.ask.chat
        self.running.emit(Waiting(Wait.SEARCHING, query))
        try:
            results = await self.web.search(query, chat.person)
            self._show_fetching([each.url for each in results])
            self._pages = await self.web.read_results(results)
        except Rejected as rejected:
            await self._fail(query, rejected)
            self.is_last = self.lookup.need == "sole"
        else:
            self.web.recent[chat.scope, query] = self._pages
            await self._record((query,), "done")

    async def _read_links(self, links: tuple[str, ...]) -> None:
        self._show_fetching(links)
        for link, outcome in zip(links, await asyncio.gather(*map(self._file, links)), strict=True):
            try:
                if not isinstance(outcome, ParsedFile):
                    raise outcome
                await self._attach(link, outcome)
            except Refused as refused:
                await self._fail(link, Rejected("web.not_text", refusal=refused.reason))
            except Rejected as rejected:
                await self._fail(link, rejected)
        self.is_last = self.lookup.keeps or not self._read

    async def _file(self, link: str) -> ParsedFile | Rejected | Refused:
        try:
            return await self.web.read_link(link, self.ask.chat.person)
        except (Rejected, Refused) as problem:
            return problem

    async def _attach(self, link: str, file: ParsedFile) -> None:
        ask, documents = self.ask, self.store.documents
        assert ask.caller
        # An attachment replaces one of its name, which is wrong for another address.
        links = await Journal(self.store.deeds).links_read(ask.chat)
        here = await documents.attachments(DocumentFilter(ask.chat.readable, self.session.id))
        if file.name in (taken := {each.name for each in here if links.get(each.id, link) != link}):
            file = replace(file, name=numbered(file.name, taken))
        # A document is a turn's subject if it is newer than the turn before.
        after = (each.at + timedelta(milliseconds=1) for each in self.window.exchanges[-1:])
        at, keeps = max([ask.at, *after]), self.lookup.keeps
        attached = await attach(documents, file, ask.caller, self.session, at, keeps=keeps)
        self._read[link] = attached.document.name
        await self._record((link,), "done", document_id=attached.document.id, attached=attached)

    def _show_fetching(self, links: Sequence[str]) -> None:
        hosts = dict.fromkeys(host_of(checked_url(link)) for link in links)
        self.running.emit(Waiting(Wait.FETCHING, ", ".join(hosts)))

    async def _fail(self, target: str, rejected: Rejected) -> None:
        self._misses.append(Miss(target, rejected.reason, rejected.values))
        if self.lookup.leave is not Leave.REFUSED:
            await self._record((target,), "failed", problem=rejected.reason, values=rejected.values)

    async def _record(
        self, targets: tuple[str, ...], status: Literal["done", "asked", "failed"], **more: Any
    ) -> None:
        lookup, caller = self.lookup, self.ask.caller
        assert caller
        way: Way = "command" if self.ask.lookup else "reader" if lookup.query else "rule"
        deed = WebDeed(
            kind="web.search" if lookup.query else "web.read",
            lookup=lookup if lookup.query else replace(lookup, links=targets),
            status=status,
            way=way,
            language=self._language,
            **more,
        )
        if not self.running.is_discarded:
            self._deeds.append(await Journal(self.store.deeds).record(caller, deed))
