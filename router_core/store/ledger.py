"""Records the acts that a restore must not undo, in the database and in a file beside it.

An act names rows by number, and holds no text. The database's copy says which acts it has had.
"""

import asyncio
import json
import logging
import os
import sqlite3
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal
from uuid import uuid4

from pydantic import Field, TypeAdapter, ValidationError

from router_core.store.database import AMONG, Database, Transaction, json_list, stamp
from router_core.store.identity import IDENTITY
from router_core.store.state import PAIRED_OWNER, StateStore
from router_core.types import Scope, utc_now

log = logging.getLogger(__name__)

RowKey = tuple[int, str]
"""A row's id and its time of creation, or its file's digest: after a restore, ids may be reused."""


@dataclass(frozen=True)
class Copies:
    """The rows that repeat a fact."""

    messages: tuple[RowKey, ...] = ()
    summaries: tuple[RowKey, ...] = ()
    passages: tuple[RowKey, ...] = ()
    proposals: tuple[int, ...] = ()
    quoting_facts: tuple[int, ...] = ()
    """Other facts that were extracted from words which hold it."""
    doubtful: tuple[RowKey, ...] = ()
    """Answers that only may repeat it. They leave the prompt, and are not offered for erasing."""


@dataclass(frozen=True)
class Forgotten:
    number: int
    """The fact's id, under which its copies wait to be erased."""
    scope: Scope
    facts: tuple[RowKey, ...]
    """It, and those that were merged into it."""
    copies: Copies = Copies()
    searched_in: tuple[Scope, ...] = ()
    """Where recent searches, deeds and the arguments of tools may hold it."""
    kind: Literal["forgotten"] = "forgotten"


@dataclass(frozen=True)
class Unshared:
    number: int
    created_at: str
    scope: Scope
    copies: Copies
    kind: Literal["unshared"] = "unshared"


@dataclass(frozen=True)
class CopiesErased:
    copies: Copies
    kind: Literal["copies_erased"] = "copies_erased"


@dataclass(frozen=True)
class DocumentsRemoved:
    documents: tuple[RowKey, ...]
    folder_id: int | None = None
    kind: Literal["documents_removed"] = "documents_removed"


@dataclass(frozen=True)
class PersonErased:
    scopes: tuple[Scope, ...]
    with_group_things: bool = False
    """The facts and documents that they added to groups go too."""
    copies: Copies = Copies()
    """Answers to other people that repeat what they said."""
    kind: Literal["person_erased"] = "person_erased"


@dataclass(frozen=True)
class KeptOut:
    """Exchanges that a client's copy must not bring back, by their shapes."""

    shapes: tuple[tuple[int, int], ...]
    kind: Literal["kept_out"] = "kept_out"


@dataclass(frozen=True)
class AccessChanged:
    chat_id: int
    standing: str
    declined: bool = False
    kind: Literal["access_changed"] = "access_changed"


@dataclass(frozen=True)
class OwnerChanged:
    owner_id: int
    by_pairing: bool
    kind: Literal["owner_changed"] = "owner_changed"


@dataclass(frozen=True)
class Unpaired:
    owner_id: int | None
    """Whom the settings then make the owner."""
    hands_over: bool
    kind: Literal["unpaired"] = "unpaired"


Act = (
    Forgotten
    | Unshared
    | CopiesErased
    | DocumentsRemoved
    | PersonErased
    | KeptOut
    | AccessChanged
    | OwnerChanged
    | Unpaired
)
_TaggedAct = Annotated[Act, Field(discriminator="kind")]


@dataclass(frozen=True)
class Entry:
    id: str
    at: datetime
    act: _TaggedAct


_ACT_JSON = TypeAdapter[Act](_TaggedAct)
_ENTRY_JSON = TypeAdapter(Entry)


def ledger_file(database: Path, identity: str) -> Path:
    return database.with_name(f"ledger-{identity}.jsonl")


def read_entries(file: Path) -> list[Entry]:
    """Oldest first. A line that a crash cut short is skipped: the next start writes it again."""
    entries = {}
    for line in file.read_bytes().strip().splitlines() if file.exists() else ():
        try:
            entry = _ENTRY_JSON.validate_json(line)
        except ValidationError:
            log.warning("A damaged line of %s is skipped.", file)
        else:
            entries[entry.id] = entry
    return list(entries.values())


async def unknown_entries(db: Database, entries: list[Entry]) -> list[Entry]:
    known = {row[0] for row in await db.rows("SELECT id FROM ledger")}
    return [entry for entry in entries if entry.id not in known]


async def add_entry(tx: Transaction, entry: Entry) -> None:
    await tx.execute(
        "INSERT OR IGNORE INTO ledger VALUES (?, ?, ?)",
        (entry.id, stamp(entry.at), _ACT_JSON.dump_json(entry.act).decode()),
    )


async def add_act(tx: Transaction, act: Act) -> None:
    await add_entry(tx, Entry(uuid4().hex, utc_now(), act))


@asynccontextmanager
async def recorded(db: Database, act: Act) -> AsyncIterator[Transaction]:
    """The transaction in which to carry out the act."""
    async with db.transaction() as tx:
        [(last,)] = await tx.execute_fetchall("SELECT ifnull(max(rowid), 0) FROM ledger")
        yield tx
        await add_act(tx, act)
        added = await tx.execute_fetchall("SELECT * FROM ledger WHERE rowid > ?", (last,))
    await _append(await _file_of(db), added)


async def reconcile(db: Database) -> None:
    """Gives the file and the database the same entries, and carries out none.

    The database lacks some after an exact restore. They must not reach its later backups, where
    they would erase newer data.
    """
    if not await db.rows("SELECT 1 FROM ledger LIMIT 1"):
        await _record_earlier_access(db)
    file = await _file_of(db)
    try:
        written = await asyncio.to_thread(read_entries, file)
    except OSError as error:
        log.warning("Cannot read %s: %s", file, error.strerror)
        return
    if unwritten := await db.rows(
        f"SELECT * FROM ledger WHERE id NOT {AMONG} ORDER BY rowid",
        (json_list(entry.id for entry in written),),
    ):
        await _append(file, unwritten)
    if skipped := await unknown_entries(db, written):
        async with db.transaction() as tx:
            for entry in skipped:
                await add_entry(tx, entry)


async def _record_earlier_access(db: Database) -> None:
    """A database from before the ledger knows of removals that its older backups lack."""
    refused = await db.rows("SELECT chat_id, standing FROM members WHERE standing = 'refused'")
    acts: list[Act] = [AccessChanged(*row) for row in refused]
    for (value,) in await db.rows("SELECT value FROM state WHERE key = ?", (PAIRED_OWNER,)):
        paired = json.loads(value)
        acts.append(OwnerChanged(paired, by_pairing=True) if paired else Unpaired(None, False))
    if acts:
        async with db.transaction() as tx:
            for act in acts:
                await add_act(tx, act)


async def _file_of(db: Database) -> Path:
    return ledger_file(db.path, await StateStore(db).get(IDENTITY))


async def _append(file: Path, rows: Iterable[sqlite3.Row]) -> None:
    entries = [
        Entry(name, datetime.fromisoformat(at), _ACT_JSON.validate_json(act))
        for name, at, act in rows
    ]

    def write() -> None:
        file.touch(mode=0o600)
        with file.open("ab") as opened:
            # The break comes first, so that an unfinished line spoils no other.
            opened.write(b"".join(b"\n" + _ENTRY_JSON.dump_json(entry) for entry in entries))
            opened.flush()
            os.fsync(opened.fileno())

    try:
        await asyncio.to_thread(write)
    except OSError as error:
        log.warning("Cannot write %s, and will at the next start: %s", file, error.strerror)
