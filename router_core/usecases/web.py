"""Turns `/web`, and the answer to an offer to look, into a question for the engine."""

from dataclasses import dataclass, replace

from router_core.actions.deeds import WebDeed
from router_core.actions.journal import Journal
from router_core.actions.reader.searches import MAX_QUERY_CHARS
from router_core.actions.rules import asks_to_keep
from router_core.errors import Rejected
from router_core.text.words import storable, words
from router_core.types import Caller, Leave, Lookup, TurnRequest
from router_core.usecases.conversations import Conversations
from router_core.web.engines import plain_query
from router_core.web.links import is_one_address, links_in, without_links


@dataclass(frozen=True)
class WebRequests:
    _journal: Journal
    _conversations: Conversations

    def look_up(self, caller: Caller, text: str) -> TurnRequest:
        """`text` is a query, or links with perhaps a question about them."""
        text = storable(text).strip()
        if is_one_address(text) and not links_in(text):
            text = text if "://" in text else f"https://{text}"
            lookup = Lookup((text,))
        elif links := tuple(links_in(text)):
            lookup = Lookup(links, keeps=asks_to_keep(without_links(text)))
        elif len(query := plain_query(text)) > MAX_QUERY_CHARS:
            raise Rejected("web.long_query", limit=MAX_QUERY_CHARS)
        elif words(query):
            lookup = Lookup(query=query)
        else:
            raise Rejected("web.usage")
        lookup = replace(lookup, leave=Leave.GIVEN, need="sole")
        return TurnRequest(caller.chat, text, at=caller.at, source=caller.source, lookup=lookup)

    async def answer_offer(self, caller: Caller, deed_id: int, agrees: bool) -> TurnRequest:
        chat, entry = caller.chat, await self._journal.get(deed_id, caller.chat)
        if not (entry and isinstance(deed := entry.deed, WebDeed) and deed.status == "asked"):
            raise Rejected("web.gone")
        # Not even an admin gives leave for another. Whoever wrote as the group is not known.
        if entry.person not in (chat.person, chat.scope):
            raise Rejected("web.not_yours")
        lookup = replace(deed.lookup, leave=Leave.GIVEN if agrees else Leave.REFUSED)
        last = await self._conversations.last_turn(caller)
        use = last.trace.web if last and last.person == chat.person else None
        is_answered = use and set(lookup.targets) <= set(use.lookup.targets)
        if last and is_answered and deed.question in ("", last.question):
            return replace(await self._conversations.retry(caller, None, last.id), lookup=lookup)
        text = deed.question or " ".join(lookup.targets)
        return TurnRequest(chat, text, at=caller.at, forwarded=deed.is_forwarded, lookup=lookup)

    async def page_just_read(self, caller: Caller) -> int | None:
        """The id of the document that "keep it" means, if the person's last deed was to read it."""
        found = await self._journal.last_lookup(caller)
        last = await self._conversations.last_turn(caller) if found else None
        cited = [each.document_id for each in last.trace.citations] if last else []
        return found[0].document_id if found and found[0].document_id in cited else None
