"""Has a model write a query for the tables that a message is about, and runs it."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from router_core.documents.focus import asks_for_a_figure, is_general, wants_overview
from router_core.engine.prompts import Aside
from router_core.engine.running import RunningTurn
from router_core.errors import ModelError
from router_core.events import Wait, Waiting
from router_core.inference.queue import Substitutes
from router_core.inference.structured import parsed
from router_core.retriever import Retriever
from router_core.settings import RoleConfig
from router_core.store.passages import DocumentFilter
from router_core.tables.catalogue import query
from router_core.tables.hints import hints
from router_core.tables.periods import earlier_year
from router_core.tables.request import REPLY_TOKENS, SCHEMA, request, schema, second_try
from router_core.tables.results import with_result
from router_core.text.words import ends
from router_core.types import Reason, Recalled, Route, Session, TurnRequest, Window
from router_core.types.files import Document
from router_core.types.tables import BadQuery, Database, Hint, QueryResult

log = logging.getLogger(__name__)

_QUESTION_CHARS = 1000


@dataclass
class Computing:
    ask: TurnRequest
    session: Session
    window: Window
    route: Route
    recalled: Recalled
    """Once there is a result, it stands here in the place of the table's rows."""
    retriever: Retriever
    running: RunningTurn
    _documents: list[Document] = field(default_factory=list)

    async def find_tables(self) -> bool:
        is_for_a_summary = wants_overview(self._question) and not self._is_for_a_figure
        if is_for_a_summary or self.route.reason is Reason.ACKNOWLEDGEMENT:
            return False
        view = DocumentFilter(self.ask.chat.readable, self.session.id, with_earlier=True)
        ids = self._documents_in_use()
        # A word that fills a column is too common there for the search to quote the table.
        if not self.recalled.in_focus and self._is_for_a_figure:
            ids += await self.retriever.library.sharing_words(self._question, view)
        self._documents = await self.retriever.tables.among(ids, view) if ids else []
        return bool(self._documents)

    async def compute(self) -> None:
        tables, documents = self.retriever.tables, self._documents
        self.running.emit(Waiting(Wait.COMPUTING, ""))
        try:
            if result := await self._result(await tables.database(documents)):
                self.recalled = with_result(self.recalled, result, [d.size for d in documents])
            elif self.recalled.in_focus and self._is_for_a_figure:
                raise BadQuery("A figure needs a query.")
        except (BadQuery, ModelError) as error:
            log.info("A table was not computed (%s).", type(error).__name__)
            self.recalled = replace(self.recalled, is_uncomputed=True)

    @cached_property
    def _question(self) -> str:
        return ends(self.ask.text, _QUESTION_CHARS)

    @cached_property
    def _is_for_a_figure(self) -> bool:
        return asks_for_a_figure(self._question)

    def _documents_in_use(self) -> list[int]:
        recalled = self.recalled
        ids = [each.document_id for each in recalled.in_focus]
        # A question may share no word with its table, as an English one with a Russian file.
        for last in self.window.exchanges[-1:]:
            if last.query and not ids and (self._is_for_a_figure or not is_general(self._question)):
                ids += last.document_ids
        return ids + [each.citation.document_id for each in recalled.documents]

    async def _result(self, database: Database) -> QueryResult | None:
        """None if the model finds that the message needs no query."""
        ask, retriever, role = self.ask, self.retriever, await self._take_model()
        today = ask.at.astimezone(ask.preferences.zone or retriever.settings.timezone).date()
        found = await asyncio.to_thread(hints, database.tables, self._question, today)
        last = self._last_query(database)
        messages = request(database.tables, self._question, found, today, last)
        found += earlier_year(last[1], found) if last else ()
        aside = Aside(ask, self.window, retriever.settings, retriever.store.state)
        server_state, shape = self.running.slot.server_state, schema(database.tables)
        reply = await aside.reply(server_state, role, messages, REPLY_TOKENS, shape)
        try:
            return await _run(database, reply, found)
        except BadQuery as problem:
            messages += second_try(reply, str(problem))
        reply = await aside.reply(server_state, role, messages, REPLY_TOKENS, shape)
        return await _run(database, reply, found)

    async def _take_model(self) -> RoleConfig:
        """The loaded one, unless the person has chosen a role."""
        slot = self.running.slot
        routed = slot.pool.roles[self.route.role]
        others = Substitutes(slot.pool.roles_on(routed.server), never_swap=True)
        is_chosen = self.route.reason in (Reason.PINNED, Reason.REQUESTED)
        return await slot.take(routed, None if is_chosen else others)

    def _last_query(self, database: Database) -> tuple[str, str] | None:
        ids = {table.document_id for table in database.tables}
        for last in self.window.exchanges[-1:]:
            if last.query and not ids.isdisjoint(last.document_ids):
                return ends(last.question, _QUESTION_CHARS), last.query
        return None


async def _run(database: Database, reply: str, found: Sequence[Hint]) -> QueryResult | None:
    if not (fields := parsed(reply, SCHEMA)):
        raise BadQuery('Reply with {"sql": …}.')
    return await query(database, fields["sql"], found) if fields["sql"] else None
