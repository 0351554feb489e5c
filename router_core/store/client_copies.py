"""Recognises, in a client's copy of a conversation, the exchanges that were forgotten or erased.

A short secret can be guessed from its digest. So a message is known by its shape: a digest of
its scope and of the lengths of its words, into which no letter or digit goes.
"""

import asyncio
import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from itertools import pairwise
from typing import Any, NamedTuple

from router_core.store.database import AMONG, Repository, Transaction, json_list
from router_core.store.ledger import KeptOut, add_act
from router_core.types import Author, Scope

_TELLING_WORDS = 6
"""Shorter messages often share a shape, so one counts only along with the other of its exchange."""
_EMPTY = 0

_ERASED = (
    "SELECT question, answer FROM copies INDEXED BY copies_question"
    " WHERE question IN (SELECT value FROM json_each(?1)) AND message_id IS NULL"
    " UNION SELECT question, answer FROM copies INDEXED BY copies_answer"
    " WHERE answer IN (SELECT value FROM json_each(?2)) AND message_id IS NULL"
)
_FORGOTTEN = (
    "SELECT question, answer FROM messages CROSS JOIN copies ON message_id = id"
    " WHERE forgotten_fact NOT NULL AND scope = ?"
)
_KEPT = (
    "SELECT DISTINCT question, answer, author, text FROM json_each(?) wanted CROSS JOIN copies"
    " ON question = json_extract(value, '$[0]') AND answer = json_extract(value, '$[1]')"
    " JOIN messages ON messages.id = message_id WHERE forgotten_fact IS NULL"
)
_UNNOTED = (
    "FROM sessions JOIN messages ON session_id = sessions.id WHERE key GLOB ? AND author !="
    " 'summary' AND NOT EXISTS (SELECT 1 FROM copies WHERE message_id = messages.id)"
)


class Copy(NamedTuple):
    """An exchange as the client has it. Either side may be empty."""

    question: str
    answer: str


class CopyStatus(Enum):
    FORGOTTEN = "forgotten"
    """It is still in the archive, hidden from every model."""
    ERASED = "erased"
    """Or it was a command, which is never archived."""


Shapes = tuple[int, int]


def shapes_of(exchange: Copy, scope: Scope) -> Shapes:
    return _shape(exchange.question, scope), _shape(exchange.answer, scope)


def is_copy_of_answer(copy: str, stored: str) -> bool:
    """Whether the copy holds the answer, perhaps between a withdrawn draft and a warning."""
    return f"\n\n{stored.strip()}\n\n" in f"\n\n{copy}\n\n"


class CopyStore(Repository):
    async def statuses(self, exchanges: Sequence[Copy], *, scope: Scope) -> dict[Copy, CopyStatus]:
        """The status of each exchange that was forgotten or erased."""
        if not exchanges:
            return {}
        shapes = await asyncio.to_thread(
            lambda: {each: shapes_of(each, scope) for each in exchanges}
        )
        questions = json_list({question for question, _ in shapes.values()} - {_EMPTY})
        answers = json_list({answer for _, answer in shapes.values()} - {_EMPTY})
        rows = await self._db.rows_of_each((_ERASED, (questions, answers)), (_FORGOTTEN, (scope,)))
        suspects = await asyncio.to_thread(_suspects, shapes, *rows) if any(rows) else {}
        if not suspects:
            return {}
        # What has only the same shape, or was said again since, is in the archive word for word.
        kept = await self._db.rows(_KEPT, (json_list({shapes[each] for each in suspects}),))
        stored = await asyncio.to_thread(_stored_among, shapes, suspects, kept)
        return {each: status for each, status in suspects.items() if each not in stored}

    async def keep_out(self, exchange: Copy, *, scope: Scope) -> None:
        """Marks an exchange that is not in the archive, so that a copy cannot add it."""
        shapes = await asyncio.to_thread(shapes_of, exchange, scope)
        async with self._db.transaction() as tx:
            await keep_out(tx, KeptOut((shapes,)))

    async def note_stored(self, key_pattern: str) -> None:
        """Records the shapes of these sessions' messages that have none yet."""
        sessions = await self._db.rows(f"SELECT DISTINCT key {_UNNOTED}", (key_pattern,))
        for (key,) in sessions:
            async with self._db.transaction() as tx:
                rows = await tx.execute_fetchall(
                    f"SELECT messages.id, messages.scope, author, text {_UNNOTED}"
                    " ORDER BY messages.id",
                    (key,),
                )
                copies = await asyncio.to_thread(_paired, list(map(_Stored._make, rows)))
                await tx.executemany("INSERT INTO copies VALUES (?, ?, ?)", copies)


async def record_shapes(tx: Transaction, message_ids: str) -> None:
    """Puts the messages' shapes in the ledger, since a backup may be older than they are."""
    rows = await tx.execute_fetchall(
        f"SELECT DISTINCT question, answer FROM copies WHERE message_id {AMONG}", (message_ids,)
    )
    if shapes := tuple((question, answer) for question, answer in rows):
        await add_act(tx, KeptOut(shapes))


async def keep_out(tx: Transaction, act: KeptOut) -> None:
    await tx.executemany(
        "INSERT INTO copies SELECT NULL, ?1, ?2 WHERE NOT EXISTS (SELECT 1 FROM copies"
        " INDEXED BY copies_answer WHERE question = ?1 AND answer = ?2 AND message_id IS NULL)",
        act.shapes,
    )


async def note_copy(tx: Transaction, message_id: int | None, shapes: Shapes) -> None:
    """Records a message's shapes. The id is None if the message is erased already."""
    await tx.execute(
        "INSERT INTO copies SELECT ?1, ?2, ?3 WHERE NOT EXISTS (SELECT 1 FROM copies"
        " WHERE message_id = ?1 AND question = ?2 AND answer = ?3)",
        (message_id, *shapes),
    )


def _suspects(
    shapes: Mapping[Copy, Shapes],
    erased: Iterable[Sequence[int]],
    forgotten: Iterable[Sequence[int]],
) -> dict[Copy, CopyStatus]:
    suspects: dict[Copy, CopyStatus] = {}
    for status, known in (
        (CopyStatus.FORGOTTEN, _ShapeSet(forgotten)),
        (CopyStatus.ERASED, _ShapeSet(erased)),
    ):
        suspects |= {each: status for each, its in shapes.items() if known.holds(each, its)}
    return suspects


def _stored_among(
    shapes: Mapping[Copy, Shapes], suspects: Iterable[Copy], kept: Iterable[Sequence[Any]]
) -> set[Copy]:
    texts = defaultdict[tuple[Shapes, str], set[str]](set)
    for question, answer, author, text in kept:
        texts[(question, answer), author].add(text)

    def is_stored(copy: Copy) -> bool:
        if copy.question not in texts[shapes[copy], Author.PERSON]:
            return False
        answers = texts[shapes[copy], Author.ASSISTANT]
        return not copy.answer or any(is_copy_of_answer(copy.answer, each) for each in answers)

    return set(filter(is_stored, suspects))


class _ShapeSet:
    def __init__(self, rows: Iterable[Sequence[int]]) -> None:
        self._pairs = {(question, answer) for question, answer in rows}
        self._questions = {question for question, _ in self._pairs}
        self._answers = {answer for _, answer in self._pairs}

    def holds(self, exchange: Copy, shapes: Shapes) -> bool:
        """Whether the exchange is in the set, even if the client edited or dropped one side."""
        question, answer = shapes
        if shapes in self._pairs or (question, _EMPTY) in self._pairs:
            return True
        if question in self._questions and _is_telling(exchange.question):
            return True
        is_alone = question == _EMPTY
        return answer in self._answers and (is_alone or _is_telling(exchange.answer))


class _Stored(NamedTuple):
    id: int
    scope: Scope
    author: str
    text: str


def _paired(messages: Sequence[_Stored]) -> list[tuple[int, int, int]]:
    """The rows of `copies` for a conversation's messages."""
    rows: list[tuple[int, int, int]] = []
    question = None
    for message, following in pairwise([*messages, None]):
        assert message
        if message.author == Author.PERSON:
            question = message
            if not following or following.author == Author.PERSON:
                rows.append((message.id, *shapes_of(Copy(message.text, ""), message.scope)))
        else:
            shapes = shapes_of(Copy(question.text if question else "", message.text), message.scope)
            rows += [(each.id, *shapes) for each in (question, message) if each]
    return rows


def _shape(text: str, scope: Scope) -> int:
    if not (lengths := list(map(len, text.split()))):
        return _EMPTY
    return int.from_bytes(hashlib.blake2b(f"{scope} {lengths}".encode(), digest_size=7).digest())


def _is_telling(text: str) -> bool:
    return len(text.split(maxsplit=_TELLING_WORDS)) >= _TELLING_WORDS
