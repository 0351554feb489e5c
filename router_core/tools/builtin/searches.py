"""Tools that search the facts, history and documents that the asker may read."""

from dataclasses import dataclass

from router_core.inference.embedder import Embedder
from router_core.prompt.documents import quoted
from router_core.prompt.escaping import escape_name
from router_core.prompt.sections import dated
from router_core.retriever import Retriever
from router_core.tools.tool import Arguments, MemoryResult, Tool, parameters, text_parameter
from router_core.types import Passage, Recalled, ToolSchema, TurnRequest

_FACTS = 8
_MESSAGES = 5
_PASSAGES = 3


def search_tools(retriever: Retriever, embedder: Embedder) -> list[Tool]:
    searches = _Searches(retriever, embedder)
    return [
        Tool(
            _schema("search_facts", "the facts that the user asked you to remember", "NAS address"),
            searches.facts,
            read_only=True,
        ),
        Tool(
            _schema("search_history", "past conversations with the user", "backup plan"),
            searches.history,
            read_only=True,
        ),
        Tool(
            _schema("search_documents", "the user's files and notes", "lease notice period"),
            searches.documents,
            read_only=True,
        ),
    ]


def _schema(name: str, what: str, example: str) -> ToolSchema:
    query = text_parameter(f'A few key words in the user\'s language, e.g. "{example}"')
    return ToolSchema(name, f"Search {what}.", parameters(query=query))


@dataclass(frozen=True)
class _Searches:
    retriever: Retriever
    embedder: Embedder

    async def facts(self, arguments: Arguments, ask: TurnRequest) -> str:
        found = await self.retriever.facts.search(arguments["query"], scopes=ask.chat.readable)
        zone = ask.preferences.zone or self.retriever.settings.timezone
        lines = [f"Fact {fact.id}: {dated(fact, zone)}" for fact in found[:_FACTS]]
        if len(found) > _FACTS:
            lines.append(f"More facts match: these are the best {_FACTS}.")
        text = "\n".join(lines) or "Nothing found in the saved facts."
        return MemoryResult(text, Recalled(facts=tuple(found[:_FACTS])))

    async def history(self, arguments: Arguments, ask: TurnRequest) -> str:
        query, store = arguments["query"], self.retriever.store
        vector = await self.embedder.query(query)
        now = ask.at.astimezone(ask.preferences.zone or self.retriever.settings.timezone)
        hits = await self.retriever.history.search(query, vector, now, scopes=ask.chat.readable)
        # The answer that is being replaced must not come back as history.
        session = await store.sessions.find(ask.chat) if ask.again else None
        replaced = await store.archive.since_last_question(session) if session else []
        chosen = await self.retriever.history.passages(query, hits, replaced, requested=True)
        passages = chosen[:_MESSAGES]
        lines = (self._message(passage, ask) for passage in passages)
        text = "\n".join(lines) or "Nothing found in past conversations."
        return MemoryResult(text, Recalled(passages=passages))

    async def documents(self, arguments: Arguments, ask: TurnRequest) -> str:
        query, session = arguments["query"], await self.retriever.store.sessions.find(ask.chat)
        found = await self.retriever.library.search(
            query,
            await self.embedder.query(query),
            scopes=ask.chat.readable,
            session_id=session.id if session else 0,
        )
        best = tuple(found[:_PASSAGES])
        # A result is cut between passages, or the count of what was shown would be wrong.
        while best[1:] and len(quoted(best)) > self.retriever.settings.tools.result_chars:
            best = best[:-1]
        return MemoryResult(
            quoted(best) or "Nothing found in the documents.", Recalled(documents=best)
        )

    def _message(self, passage: Passage, ask: TurnRequest) -> str:
        message, zone = passage.message, ask.preferences.zone or self.retriever.settings.timezone
        who = escape_name(message.speaker[:40]) or message.author
        note = " (this has changed since)" if message.outdated else ""
        return f"{message.at.astimezone(zone):%Y-%m-%d}, {who}{note}: {passage.text}"
