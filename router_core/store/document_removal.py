"""Removes a document or a folder so that a restore brings back nothing that it replaced.

A replacement is not put in the ledger, or a restore would lose both versions. Its acts wait in
`state`, under the successor's key, until that is removed.
"""

from collections.abc import Sequence

from pydantic import TypeAdapter

from router_core.store.database import Database, Transaction
from router_core.store.document_writer import DROP
from router_core.store.ledger import DocumentsRemoved, recorded
from router_core.types.files import Document, Folder

Item = Document | Folder
_ACTS = TypeAdapter(list[DocumentsRemoved])


async def remove(db: Database, item: Item) -> None:
    async with db.transaction() as tx:
        removal, earlier = await _removal(tx, item), await _waiting(tx, item)
    for act in earlier:
        async with recorded(db, act):
            pass  # its rows are gone already
    async with recorded(db, removal) as tx:
        await _drop(tx, item)


async def supersede(tx: Transaction, items: Sequence[Item], successor: Item) -> None:
    for item in items:
        acts = [await _removal(tx, item), *await _waiting(tx, item), *await _waiting(tx, successor)]
        value = _ACTS.dump_json(acts).decode()
        await tx.execute("REPLACE INTO state VALUES (?, ?)", (_key(successor), value))
        await _drop(tx, item)


async def _removal(tx: Transaction, item: Item) -> DocumentsRemoved:
    rows = await tx.execute_fetchall(f"SELECT id, digest FROM documents WHERE {_rows_of(item)}")
    keys = tuple((number, digest) for number, digest in rows)
    return DocumentsRemoved(keys, item.id if isinstance(item, Folder) else None)


async def _waiting(tx: Transaction, item: Item) -> list[DocumentsRemoved]:
    rows = await tx.execute_fetchall("SELECT value FROM state WHERE key = ?", [_key(item)])
    return [act for (value,) in rows for act in _ACTS.validate_json(value)]


async def _drop(tx: Transaction, item: Item) -> None:
    await tx.execute(f"{DROP} WHERE {_rows_of(item)}")
    await tx.execute("DELETE FROM state WHERE key = ?", [_key(item)])
    if isinstance(item, Folder):
        await tx.execute("DELETE FROM folders WHERE id = ?", [item.id])


def _rows_of(item: Item) -> str:
    return f"{'folder_id' if isinstance(item, Folder) else 'id'} = {item.id:d}"


def _key(item: Item) -> str:
    return f"replaced_by_{'folder' if isinstance(item, Folder) else 'document'}:{item.id}"
