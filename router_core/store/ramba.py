"""Stores what RAMBA held. A conversation is archived once, with a window for each front end."""

import asyncio
import hashlib
import time
from collections import Counter, defaultdict, deque
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from datetime import datetime

from router_core.store.archive import import_session, insert_imported
from router_core.store.database import Database, Transaction, stamp
from router_core.store.facts import add_fact, with_text
from router_core.store.turns import add_archived_turns
from router_core.types import GLOBAL, OWNER, Author, ImportedMessage, NewFact, Role

_FRONT_ENDS = ("http", "terminal")
_BATCH = 200
_WINDOW_TURNS, _WINDOW_CHARS = 30, 12_000
_WRITING_SECONDS, _REST_SECONDS = 0.5, 0.12  # a writer that waits tries again every 0.1 s
_HASH_BYTES = 10


@dataclass(frozen=True)
class Conversation:
    name: str
    role: Role
    model: str
    messages: Sequence[ImportedMessage]


@dataclass(frozen=True)
class Arrival:
    added: int
    taken: Sequence[str] = ()
    """The front ends in which that name has a conversation of its own, which is left as it is."""


class RambaStore:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._rested_at = time.monotonic()

    async def add_facts(self, facts: Sequence[NewFact], now: datetime) -> Counter[str]:
        """Counts the facts as "added", "shared" or "known". None is both shared and private."""
        counts = Counter[str]()
        for start in range(0, len(facts), _BATCH):
            async with self._transaction() as tx:
                counts.update([await _add_fact(tx, f, now) for f in facts[start : start + _BATCH]])
        return counts

    async def add_conversation(self, conversation: Conversation, now: datetime) -> Arrival:
        """Stores the windows with the last message, so that a killed import can be resumed."""
        messages, name = conversation.messages, f"ramba:{conversation.name}"
        prefix = b"ramba" + _hashed(name)
        among = "import_key > ?1 AND import_key < ?2"
        bounds = (prefix, prefix + b"\xff" * (_HASH_BYTES + 1))
        stored, erased = await self._db.rows_of_each(
            (f"SELECT import_key FROM messages WHERE {among} ORDER BY id", bounds),
            (f"SELECT import_key FROM erased_imports WHERE {among}", bounds),
        )
        stems = [prefix + _hashed(f"{each.author} {each.text}") for each in messages]
        keys = _known_keys(stems, [row[0] for row in stored], {row[0] for row in erased})
        first_new, seen = len(keys), Counter(_stem(row[0]) for row in (*stored, *erased))
        for stem in stems[first_new:]:
            seen[stem] += 1
            keys.append(stem + b"%d" % seen[stem])

        added, taken, offset = 0, [], len(stored) + len(erased) - first_new + 1
        for start in range(first_new, len(messages), _BATCH):
            async with self._transaction() as tx:
                home = await import_session(tx, replace(messages[0], conversation=name), OWNER, now)
                rows = []
                for at, each in enumerate(messages[start : start + _BATCH], start):
                    what = (each.author, each.speaker, each.text, f"{name}:{offset + at}")
                    rows.append((home, OWNER, stamp(each.at or now), *what, keys[at]))
                added += await insert_imported(tx, rows)
                if start + _BATCH >= len(messages):
                    taken = await _put_windows(tx, conversation, keys, now)
        return Arrival(added, taken)

    @asynccontextmanager
    async def _transaction(self) -> AsyncIterator[Transaction]:
        """A transaction, after a pause now and then in which a running bot can write."""
        if time.monotonic() - self._rested_at > _WRITING_SECONDS:
            await asyncio.sleep(_REST_SECONDS)
            self._rested_at = time.monotonic()
        async with self._db.transaction() as tx:
            yield tx


async def _add_fact(tx: Transaction, new: NewFact, now: datetime) -> str:
    own = await with_text(tx, OWNER, new.text)
    if await with_text(tx, GLOBAL, new.text):
        if new.scope != GLOBAL:
            return "known"
    elif new.scope == GLOBAL and own and own["source"] == new.origin.source:
        await tx.execute("UPDATE facts SET scope = ?, pinned = 0 WHERE id = ?", (GLOBAL, own["id"]))
        return "shared"
    _, is_new = await add_fact(tx, new, now)
    return "added" if is_new else "known"


def _hashed(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=_HASH_BYTES).digest()


def _stem(key: bytes) -> bytes:
    """The key without its last part, which numbers the repeats of one text in a conversation."""
    return key[: len(b"ramba") + 2 * _HASH_BYTES]


def _known_keys(
    stems: Sequence[bytes], stored: Sequence[bytes], erased: Collection[bytes]
) -> list[bytes]:
    """The keys of the messages that are stored already, up to the first new one.

    They are matched in order and not by position, in case the oldest have left the source.
    """
    places = defaultdict[bytes, deque[int]](deque)
    for at, key in enumerate(stored):
        places[_stem(key)].append(at)
    gone, seen = {_stem(key): key for key in erased}, Counter[bytes]()
    keys, reached = [], -1
    for stem in stems:
        seen[stem] += 1
        while places[stem] and places[stem][0] <= reached:
            places[stem].popleft()
        if places[stem] and stem + b"%d" % seen[stem] not in erased:
            reached = places[stem].popleft()
            keys.append(stored[reached])
        elif stem in gone:
            keys.append(gone[stem])
        else:
            break
    return keys


def _last_turns(messages: Sequence[ImportedMessage]) -> list[tuple[int, int]]:
    """The last turns that fill a prompt, as the positions of a question and its last answer."""
    turns: list[tuple[int, int]] = []
    answer, chars = None, 0
    for at in reversed(range(len(messages))):
        if messages[at].author is Author.ASSISTANT:
            answer = answer or at
        elif answer:
            chars += len(messages[at].text) + len(messages[answer].text)
            if turns and (chars > _WINDOW_CHARS or len(turns) == _WINDOW_TURNS):
                break
            turns.append((at, answer))
            answer = None
    return turns[::-1]


async def _put_windows(
    tx: Transaction, conversation: Conversation, keys: Sequence[bytes], now: datetime
) -> list[str]:
    """Opens a session in each front end. Returns those where the name was taken."""
    turns = [(keys[q], keys[a], conversation.role) for q, a in _last_turns(conversation.messages)]
    taken = []
    for front_end in _FRONT_ENDS if turns else ():
        # It counts as active now, or it would be pruned for the months that it lay in RAMBA.
        free = await tx.execute_fetchall(
            "INSERT INTO sessions (key, scope, created_at, last_active_at) VALUES (?1, ?2, ?3, ?3)"
            " ON CONFLICT (key) WHERE closed_at IS NULL DO UPDATE SET last_active_at = ?3"
            " WHERE scope = ?2"
            " AND NOT EXISTS (SELECT 1 FROM messages WHERE session_id = sessions.id) RETURNING id",
            (f"{front_end}:{conversation.name}", OWNER, stamp(now)),
        )
        taken += [] if free else [front_end]
        for (session_id,) in free:
            await tx.execute("DELETE FROM turns WHERE session_id = ?", (session_id,))
            await add_archived_turns(tx, session_id, OWNER, turns, conversation.model)
    return taken
