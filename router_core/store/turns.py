"""Finished turns and their traces."""

from collections.abc import Sequence
from datetime import datetime

from pydantic import TypeAdapter

from router_core.store.archive import add_message, add_question
from router_core.store.database import (
    AMONG,
    Repository,
    Transaction,
    insert,
    json_list,
    stamp,
)
from router_core.store.facts import fact_from
from router_core.store.inbox import note_turn
from router_core.store.windows import WITH_MESSAGES, drop_exchanges, passage_from
from router_core.types import (
    Author,
    ChatContext,
    Reason,
    Role,
    Route,
    Session,
    Trace,
    Turn,
    TurnRequest,
    Window,
    WindowChange,
)

TRACE_JSON = TypeAdapter(Trace)
_NO_WINDOW = Window()
# The number of the latest act that hid a fact, a message or a passage which the prompt held.
_FORGOTTEN_SOURCE = """
WITH seen_facts AS (SELECT value FROM json_each(:facts)),
seen_messages AS (
    SELECT value FROM json_each(:messages)
    -- A withdrawn summary no longer names its sources, which may be any of the session's messages.
    UNION SELECT id FROM messages
    WHERE session_id = (SELECT session_id FROM messages WHERE id = :answer) AND EXISTS (
        SELECT 1 FROM json_each(:summaries) WHERE value NOT IN (SELECT id FROM messages)))
SELECT json_extract(act, '$.number') AS number FROM ledger
WHERE created_at >= :since AND number NOT NULL AND (
    number IN seen_facts
    OR EXISTS (SELECT 1 FROM json_each(act, '$.facts')
        WHERE json_extract(value, '$[0]') IN seen_facts)
    OR EXISTS (SELECT 1 FROM json_each(act, '$.copies') kind, json_each(kind.value) copy
        WHERE kind.key IN ('messages', 'summaries')
        AND json_extract(copy.value, '$[0]') IN seen_messages)
    OR number IN (SELECT forgotten_fact FROM json_each(:passages) JOIN passages
        ON (document_id, position) = (json_extract(value, '$[0]'), json_extract(value, '$[1]'))))
ORDER BY rowid DESC
"""


class TurnStore(Repository):
    async def last(self, chat: ChatContext) -> Turn | None:
        """The latest turn of the chat's open session."""
        return await self._one(
            "turns.session_id ="
            " (SELECT id FROM sessions WHERE key = ? AND scope = ? AND closed_at IS NULL)",
            (chat.session_key, chat.scope),
        )

    async def get(self, turn_id: int, chat: ChatContext) -> Turn | None:
        return await self._one("turns.id = ? AND answer.scope = ?", (turn_id, chat.scope))

    async def _one(self, where: str, values: Sequence[object]) -> Turn | None:
        rows = await self._db.rows(
            f"SELECT turns.id, question.text, answer.text, trace, turns.person FROM {WITH_MESSAGES}"
            f" WHERE {where} ORDER BY turns.id DESC LIMIT 1",
            values,
        )
        if not rows:
            return None
        turn_id, question, answer, stored, person = rows[0]
        facts = await self._db.rows(
            "SELECT facts.* FROM turn_facts JOIN facts ON facts.id = fact_id"
            " WHERE turn_id = ? ORDER BY rank",
            (turn_id,),
        )
        passages = await self._db.rows(
            "SELECT first_char, end_char, messages.* FROM turn_passages"
            " JOIN messages ON id = message_id WHERE turn_id = ? AND forgotten_fact IS NULL",
            (turn_id,),
        )
        trace = TRACE_JSON.validate_json(stored)
        used, quoted = tuple(map(fact_from, facts)), tuple(map(passage_from, passages))
        return Turn(turn_id, question, answer, trace, used, person, quoted)

    async def time_of(self, turn: Turn) -> datetime | None:
        rows = await self._db.look_up("SELECT created_at FROM turns WHERE id = ?", (turn.id,))
        return next((datetime.fromisoformat(at) for (at,) in rows), None)

    async def recent_roles(self) -> list[Role]:
        """The roles of the last few turns in all chats, latest first."""
        rows = await self._db.rows("SELECT role FROM turns ORDER BY id DESC LIMIT 20")
        return [row[0] for row in rows]

    async def add(
        self,
        session: Session,
        ask: TurnRequest,
        answer: str,
        trace: Trace,
        change: WindowChange,
        *,
        shown: Window = _NO_WINDOW,
        examine: bool = False,
    ) -> Turn:
        """Store the messages, the trace, the use of facts and the window's change, all or none."""
        async with self._db.transaction() as tx:
            question_id = await add_question(tx, session, ask, examine)
            answer_id = await add_message(tx, session.id, Author.ASSISTANT, answer, ask.at)
            await tx.execute(
                "UPDATE messages SET person = (SELECT person FROM messages WHERE id = ?)"
                " WHERE id = ?",
                (question_id, answer_id),
            )
            is_current = await _is_unchanged(tx, shown, change)
            await drop_exchanges(tx, change.dropped)
            if ask.again:
                await tx.execute(
                    "UPDATE turns SET in_window = 0, to_summarise = 0 WHERE question_id = ?",
                    (question_id,),
                )
                await tx.execute(
                    "UPDATE messages SET outdated = 1"
                    " WHERE id IN (SELECT answer_id FROM turns WHERE question_id = ?)",
                    (question_id,),
                )
            who = (session.id, question_id, answer_id, ask.chat.person)
            turn_id = await insert(
                tx,
                "INSERT INTO turns"
                " (session_id, question_id, answer_id, person, role, trace, created_at)"
                " VALUES (?, ?, ?, ?, ?, ?, ?)",
                (*who, trace.role, TRACE_JSON.dump_json(trace).decode(), stamp(ask.at)),
            )
            await note_turn(tx, ask, turn_id)
            if not (await _link_recalled(tx, turn_id, ask, change) and is_current):
                await _withhold(tx, turn_id, answer_id, ask, shown, change)
        person, quoted = ask.chat.person, change.quoted.passages
        return Turn(turn_id, ask.text, answer, trace, change.facts, person, quoted)


async def add_archived_turns(
    tx: Transaction,
    session_id: int,
    person: str,
    turns: Sequence[tuple[bytes, bytes, Role]],
    model: str = "",
    *,
    even_outdated: bool = False,
) -> None:
    """Builds a window from archived messages, which are named by their import keys."""
    for question, answer, role in turns:
        trace = Trace(Route(role, {}, Reason.HIGHEST_SCORE), role, model, 0, 0, 0, 0)
        traced = TRACE_JSON.dump_json(trace).decode()
        await tx.execute(
            "INSERT INTO turns"
            " (session_id, question_id, answer_id, person, role, trace, created_at, counted)"
            " SELECT ?, question.id, answer.id, ?, ?, ?, question.created_at, 1"
            " FROM messages question, messages answer"
            " WHERE question.import_key = ? AND answer.import_key = ?"
            " AND coalesce(question.forgotten_fact, answer.forgotten_fact) IS NULL"
            " AND (? OR NOT (question.outdated OR answer.outdated))",
            (session_id, person, role, traced, question, answer, even_outdated),
        )


async def _is_unchanged(tx: Transaction, window: Window, change: WindowChange) -> bool:
    """Whether a prompt built now could still hold all that the model was shown."""
    documents = {(each.citation.document_id, each.position) for each in change.quoted.documents}
    shown = (
        [(fact.id, fact.text, fact.scope) for fact in (*window.anchors, *window.profile)],
        [exchange.turn_id for exchange in window.exchanges],
        [summary.id for summary in window.summaries],
        documents,
    )
    [(*counts, hidden_passages)] = await tx.execute_fetchall(
        "SELECT (SELECT count(*) FROM json_each(?) JOIN facts ON (facts.id, fact, scope) ="
        " (json_extract(value, '$[0]'), json_extract(value, '$[1]'), json_extract(value, '$[2]'))),"
        f" (SELECT count(*) FROM turns WHERE id {AMONG} AND (in_window OR to_summarise)),"
        f" (SELECT count(*) FROM messages WHERE id {AMONG}),"
        " (SELECT count(forgotten_fact) FROM json_each(?) JOIN passages ON (document_id, position)"
        " = (json_extract(value, '$[0]'), json_extract(value, '$[1]')))",
        [json_list(each) for each in shown],
    )
    return counts == [len(each) for each in shown[:3]] and not hidden_passages


async def _withhold(
    tx: Transaction,
    turn_id: int,
    answer_id: int,
    ask: TurnRequest,
    shown: Window,
    change: WindowChange,
) -> None:
    """Keeps out of later prompts an answer whose sources changed while it was written.

    If one was forgotten, the answer is a copy of that fact, and is erased with its other copies.
    """
    summaries = [summary.id for summary in shown.summaries]
    quoted = (change.quoted, *(exchange.quoted for exchange in shown.exchanges))
    messages = [
        *summaries,
        *(number for exchange in shown.exchanges for number in exchange.message_ids),
        *(passage.message.id for each in quoted for passage in each.passages),
    ]
    values = {
        "answer": answer_id,
        "since": stamp(ask.at),
        "facts": json_list(fact.id for fact in (*shown.anchors, *shown.profile, *change.facts)),
        "messages": json_list(messages),
        "summaries": json_list(summaries),
        "passages": json_list(
            (each.citation.document_id, each.position) for each in change.quoted.documents
        ),
    }
    await tx.execute("UPDATE turns SET in_window = 0 WHERE id = ?", (turn_id,))
    await tx.execute(
        f"UPDATE messages SET outdated = 1, forgotten_fact = ({_FORGOTTEN_SOURCE})"
        " WHERE id = :answer",
        values,
    )


async def _link_recalled(
    tx: Transaction, turn_id: int, ask: TurnRequest, change: WindowChange
) -> bool:
    """Links the turn to what it recalled. False if any of that has changed meanwhile."""
    linked = 0
    for rank, fact in enumerate(change.facts):
        used = await tx.execute(
            "UPDATE facts SET use_count = use_count + 1, last_used_at = ?"
            " WHERE id = ? AND fact = ? AND scope = ?",
            (stamp(ask.at), fact.id, fact.text, fact.scope),
        )
        if used.rowcount:
            linked += 1
            await tx.execute(
                "INSERT INTO turn_facts VALUES (?, ?, ?, ?)",
                (turn_id, fact.id, rank, fact in change.quoted.facts),
            )
    for passage in change.quoted.passages:
        added = await tx.execute(
            "INSERT INTO turn_passages SELECT ?, id, ?, ? FROM messages"
            " WHERE id = ? AND text = ? AND forgotten_fact IS NULL",
            (turn_id, passage.start, passage.end, passage.message.id, passage.message.text),
        )
        linked += added.rowcount
    for version in change.quoted.versions:
        added = await tx.execute(
            "INSERT INTO turn_versions SELECT ?, id FROM fact_versions WHERE id = ?",
            (turn_id, version.id),
        )
        linked += added.rowcount
    return linked == len(change.facts) + len(change.quoted.passages) + len(change.quoted.versions)
