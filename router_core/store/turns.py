"""Finished turns: a session's window and its traces."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from pydantic import TypeAdapter

from router_core.store.archive import ASSISTANT, add_message, add_question
from router_core.store.database import Database, insert, stamp
from router_core.store.facts import fact_from
from router_core.types import Ask, Ending, Exchange, Fact, Place, Session, Trace, Turn

TRACE_JSON = TypeAdapter(Trace)
_WITH_MESSAGES = (
    "turns JOIN messages question ON question.id = question_id"
    " JOIN messages answer ON answer.id = answer_id"
)


class TurnStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def window(self, session: Session, *, before_last_question: bool) -> list[Exchange]:
        rows = await self._db.rows(
            "SELECT turns.id, turns.created_at, role, question.text, answer.text,"
            f" json_extract(trace, '$.ending') FROM {_WITH_MESSAGES}"
            " WHERE turns.session_id = ?1 AND in_window AND NOT (?2 AND question_id ="
            "  (SELECT max(id) FROM messages WHERE session_id = ?1 AND speaker != ?3))"
            " ORDER BY turns.id",
            (session.id, before_last_question, ASSISTANT),
        )
        quoted = defaultdict[int, list[Fact]](list)
        for row in await self._db.rows(
            "SELECT turn_id, facts.* FROM turns"
            " JOIN turn_facts ON turn_id = turns.id JOIN facts ON facts.id = fact_id"
            " WHERE session_id = ? AND in_window AND quoted ORDER BY rank",
            (session.id,),
        ):
            quoted[row["turn_id"]].append(fact_from(row))
        return [
            Exchange(
                turn,
                datetime.fromisoformat(at),
                role,
                question,
                answer,
                tuple(quoted[turn]),
                ending == Ending.COMPLETE,
            )
            for turn, at, role, question, answer, ending in rows
        ]

    async def last(self, place: Place) -> Turn | None:
        """The latest turn of the chat's open session."""
        rows = await self._db.rows(
            f"SELECT turns.id, question.text, answer.text, trace FROM {_WITH_MESSAGES}"
            " WHERE turns.session_id ="
            "  (SELECT id FROM sessions WHERE key = ? AND scope = ? AND closed_at IS NULL)"
            " ORDER BY turns.id DESC LIMIT 1",
            (place.session_key, place.scope),
        )
        if not rows:
            return None
        turn_id, question, answer, stored = rows[0]
        facts = await self._db.rows(
            "SELECT facts.* FROM turn_facts JOIN facts ON facts.id = fact_id"
            " WHERE turn_id = ? ORDER BY rank",
            (turn_id,),
        )
        trace = TRACE_JSON.validate_json(stored)
        return Turn(turn_id, question, answer, trace, tuple(map(fact_from, facts)))

    async def add(
        self,
        session: Session,
        ask: Ask,
        answer: str,
        trace: Trace,
        *,
        recalled: Sequence[Fact],
        quoted: Sequence[Fact],
        dropped: Sequence[Exchange],
    ) -> Turn:
        """Store the messages, the trace, the use of facts and the window's change, all or none."""
        async with self._db.transaction() as tx:
            question_id = await add_question(tx, session, ask)
            answer_id = await add_message(tx, session, ask, ASSISTANT, answer)
            await tx.executemany(
                "UPDATE turns SET in_window = 0 WHERE id = ?", [(old.turn_id,) for old in dropped]
            )
            if ask.again:
                await tx.execute(
                    "UPDATE turns SET in_window = 0 WHERE session_id = ? AND question_id = ?",
                    (session.id, question_id),
                )
            who = (session.id, question_id, answer_id, ask.place.person)
            turn_id = await insert(
                tx,
                "INSERT INTO turns"
                " (session_id, question_id, answer_id, person, role, trace, created_at)"
                " VALUES (?, ?, ?, ?, ?, ?, ?)",
                (*who, trace.role, TRACE_JSON.dump_json(trace).decode(), stamp(ask.at)),
            )
            for rank, fact in enumerate(recalled):
                used = await tx.execute(
                    "UPDATE facts SET use_count = use_count + 1, last_used_at = ? WHERE id = ?",
                    (stamp(ask.at), fact.id),
                )
                if used.rowcount:
                    await tx.execute(
                        "INSERT INTO turn_facts VALUES (?, ?, ?, ?)",
                        (turn_id, fact.id, rank, fact in quoted),
                    )
                else:  # forgotten elsewhere while the answer was being written
                    await tx.execute("UPDATE turns SET in_window = 0 WHERE id = ?", (turn_id,))
        return Turn(turn_id, ask.text, answer, trace, tuple(recalled))
