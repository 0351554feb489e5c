"""Carries out on a restored database the acts that came after its backup."""

from pathlib import Path
from typing import assert_never

from router_core.store import client_copies, erasure, members, ownership, user_data
from router_core.store.database import Transaction, connect
from router_core.store.ledger import (
    AccessChanged,
    Act,
    CopiesErased,
    DocumentsRemoved,
    Entry,
    Forgotten,
    KeptOut,
    OwnerChanged,
    PersonErased,
    Unpaired,
    Unshared,
    add_entry,
    unknown_entries,
)
from router_core.store.schema import migrate


async def replay(database: Path, entries: list[Entry]) -> int:
    """Returns how many acts the database lacked. An older format is migrated first."""
    async with connect(database) as db:
        await migrate(db)
        missed = await unknown_entries(db, entries)
        async with db.transaction() as tx:
            for entry in missed:
                await _apply(tx, entry.act)
                await add_entry(tx, entry)
        if missed:
            await erasure.scrub(db, "message_words", "passage_words")
    return sum(not isinstance(entry.act, KeptOut) for entry in missed)


async def _apply(tx: Transaction, act: Act) -> None:
    match act:
        case Forgotten():
            await erasure.forget(tx, act)
        case Unshared():
            await erasure.unshare(tx, act)
        case CopiesErased():
            await erasure.erase_copies(tx, act)
        case DocumentsRemoved():
            await erasure.remove_documents(tx, act)
        case PersonErased():
            await user_data.erase_person(tx, act)
        case KeptOut():
            await client_copies.keep_out(tx, act)
        case AccessChanged():
            await members.change_access(tx, act)
        case OwnerChanged():
            await ownership.change_owner(tx, act)
        case Unpaired():
            await ownership.unpair(tx, act)
        case _:
            assert_never(act)
