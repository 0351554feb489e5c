"""Turns `/web`, and the answer to an offer to look, into a question for the engine."""

from dataclasses import dataclass, replace

from router_core.actions.deeds import Question, WebDeed
from router_core.actions.journal import Journal
from router_core.actions.reader.searches import MAX_QUERY_CHARS
from router_core.actions.rules import asks_to_keep
from router_core.errors import Rejected
from router_core.text.words import storable, words
from router_core.types import Caller, Leave, Lookup, TurnRequest
from router_core.usecases.conversations import Conversations
from router_core.web.engines import plain_query
from router_core.web.links import address_at_start, links_in, without_links


@dataclass(frozen=True)
class WebRequests:
    _journal: Journal
    _conversations: Conversations

    def look_up(self, caller: Caller, text: str) -> TurnRequest:
        """`text` is a query, or links with perhaps a question about them."""
        text = storable(text).strip()
        if address := address_at_start(text):
            text = " ".join([address, *text.split(maxsplit=1)[1:]])
        if links := tuple(dict.fromkeys(filter(None, [address, *links_in(text)]))):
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
        question = deed.question or Question(" ".join(lookup.targets))
        if last and is_answered and (not deed.question or question.text == last.question):
            again = await self._conversations.retry(caller, question.role, last.id)
            return replace(again, lookup=lookup)
        return TurnRequest(
            chat,
            question.text,
            at=caller.at,
            role=question.role,
            source=question.source,
            forwarded=question.is_forwarded,
            lookup=lookup,
        )

    async def open_offer(self, caller: Caller) -> WebDeed | None:
        """The offer that the conversation's last message got in place of an answer."""
        deeds, at = await self._journal.last_lookups(caller)
        asked_at = await self._conversations.last_asked_at(caller)
        is_latest = not asked_at or asked_at < at
        return next((each for each in deeds if each.question and is_latest), None)

    async def pages_just_read(self, caller: Caller) -> list[int]:
        """The ids of the documents that "keep it" means, if the last answer was about them."""
        deeds, _ = await self._journal.last_lookups(caller)
        last = await self._conversations.last_turn(caller) if deeds else None
        cited = [each.document_id for each in last.trace.citations] if last else []
        return [
            each.document_id for each in deeds if each.document_id in cited and each.document_id
        ]
