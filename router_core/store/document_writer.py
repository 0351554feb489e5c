"""Writes and deletes a document in short transactions, while no reader can see it."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import astuple
from datetime import datetime, timedelta

from pydantic import TypeAdapter

from router_core.errors import StoreError
from router_core.store.database import (
    AMONG,
    Database,
    Repository,
    Transaction,
    insert,
    json_list,
    marks,
    stamp,
)
from router_core.store.erasure import scrub
from router_core.store.ledger import DocumentsRemoved, recorded
from router_core.text.file_names import title_of
from router_core.types import Scope, utc_now
from router_core.types.files import ChunkSpans, Document, Folder, ParsedFile, Refusal, Refused

_BATCH = 300
"""Passages in one transaction, for which every chat waits."""
_MERGE_PAGES = 200
_ABANDONED = timedelta(minutes=2)
"""How long after its last write a half-written document is deleted."""
_SPAN_COLUMNS = "first_unit, last_unit, starts_inside, ends_inside, header"
DROP = "UPDATE documents SET state = 'dropped', kept = 0, session_id = NULL, folder_id = NULL"
Item = Document | Folder
_ACTS = TypeAdapter(list[DocumentsRemoved])


class DocumentWriter(Repository):
    @asynccontextmanager
    async def storing(
        self, files: Sequence[ParsedFile], scope: Scope, earlier: Sequence[Document]
    ) -> AsyncIterator[tuple[Transaction, list[int]]]:
        """Writes the files unseen. Yields the transaction that makes them ready, and their ids."""
        # What an edit left as it was need not be embedded again.
        rows = await self._db.rows(
            "SELECT heading, text, model, vector FROM passages"
            f" JOIN passage_vectors ON passage_id = passages.id WHERE document_id {AMONG}",
            [json_list([each.id for each in earlier])],
        )
        vectors = {row[:2]: row[2:] for row in rows}
        async with self._db.transaction() as tx:
            ids = [await _begin(tx, file, scope) for file in files]
        try:
            chunks = [
                (number, file, at)
                for number, file in zip(ids, files, strict=True)
                for at in range(len(file.chunks))
            ]
            for start in range(0, len(chunks), _BATCH):
                async with self._db.transaction() as tx:
                    await _keep_alive(tx, ids)
                    await _put(tx, chunks[start : start + _BATCH], vectors)
            async with self._db.transaction() as tx:
                await _keep_alive(tx, ids)
                yield tx, ids
        except BaseException:
            with suppress(StoreError):  # then a later sweep does it
                await self._db.write(
                    f"{DROP} WHERE state = 'writing' AND id {AMONG}", [json_list(ids)]
                )
                await self.sweep(utc_now())
            raise
        await self.purge()

    async def put_spans(self, by_id: Mapping[int, ChunkSpans]) -> None:
        """A document's unit is written last, since it marks the work as done."""
        rows = [
            (*_span_values(found, at), number, at)
            for number, found in by_id.items()
            for at in range(len(found.spans))
        ]
        for start in range(0, len(rows), _BATCH):
            async with self._db.transaction() as tx:
                await tx.executemany(
                    f"UPDATE passages SET ({_SPAN_COLUMNS}) = (?, ?, ?, ?, ?)"
                    " WHERE document_id = ? AND position = ?",
                    rows[start : start + _BATCH],
                )
        async with self._db.transaction() as tx:
            await tx.executemany(
                "UPDATE documents SET unit = ?, unit_count = ? WHERE id = ?",
                [(found.unit, found.total, number) for number, found in by_id.items()],
            )

    async def purge(self) -> bool:
        """Deletes the dropped documents. Returns whether there were any."""
        dropped = "SELECT id FROM documents WHERE state != 'ready' AND state = 'dropped'"
        if not (ids := [row[0] for row in await self._db.rows(dropped)]):
            return False
        while await self._db.write(
            "DELETE FROM passages WHERE id IN"
            f" (SELECT id FROM passages WHERE document_id {AMONG} LIMIT ?) RETURNING id",
            (json_list(ids), _BATCH),
        ):
            pass
        await self._db.write(f"DELETE FROM documents WHERE id {AMONG}", [json_list(ids)])
        return True

    async def sweep(self, now: datetime) -> None:
        """Deletes what is dropped, and what a crash left half written."""
        await self._db.write(
            f"{DROP} WHERE state != 'ready' AND added_at < ?", (stamp(now - _ABANDONED),)
        )
        if await self.purge():
            await self.scrub()

    async def scrub(self) -> bool:
        """Wipes deleted words from the index and the write-ahead log. Returns whether it could."""
        # The work of 'optimize' in steps: a negative size starts it, and no changes mean the end.
        pages, is_merging = -_MERGE_PAGES, True
        while is_merging:
            async with self._db.transaction() as tx:
                before = tx.total_changes
                await tx.execute(
                    "INSERT INTO passage_words (passage_words, rank) VALUES ('merge', ?)", (pages,)
                )
                pages, is_merging = _MERGE_PAGES, tx.total_changes - before > 1
        return await scrub(self._db, "passage_words")


async def _begin(tx: Transaction, file: ParsedFile, scope: Scope) -> int:
    columns = {
        "scope": scope,
        "added_at": stamp(utc_now()),
        "name": file.name,
        "title": title_of(file.name),
        "digest": file.digest,
        "is_log": file.is_log,
        "pages": file.pages,
        "lines": file.lines,
        "chars": sum(len(chunk.text) for chunk in file.chunks),
        "passage_count": len(file.chunks),
        "unit": file.spans.unit,
        "unit_count": file.spans.total,
    }
    values = list(columns.values())
    sql = f"INSERT INTO documents ({', '.join(columns)}) VALUES ({marks(values)})"
    return await insert(tx, sql, values)


def _span_values(found: ChunkSpans, at: int) -> tuple[object, ...]:
    return *astuple(found.spans[at]), found.headers[at]


async def _keep_alive(tx: Transaction, ids: Sequence[int]) -> None:
    """Keeps a sweep off the documents being written. Refuses if one has been erased."""
    alive = await tx.execute_fetchall(
        f"UPDATE documents SET added_at = ? WHERE state = 'writing' AND id {AMONG} RETURNING id",
        (stamp(utc_now()), json_list(ids)),
    )
    if len(list(alive)) < len(ids):
        raise Refused(Refusal.INTERRUPTED)


async def _put(
    tx: Transaction,
    batch: Sequence[tuple[int, ParsedFile, int]],
    vectors: dict[tuple[str, str], tuple[str, bytes]],
) -> None:
    """`batch` has the document's id, the file and the position of each chunk."""
    passages, words, reused = [], [], []
    for number, file, at in batch:
        chunk = file.chunks[at]
        values = (number, at, chunk.page, chunk.heading, chunk.line, chunk.severity, chunk.text)
        passages.append(values + _span_values(file.spans, at))
        words.append((*file.index[at], number, at))
        if vector := vectors.get((chunk.heading, chunk.text)):
            reused.append((*vector, number, at))
    await tx.executemany(
        "INSERT INTO passages (document_id, position, page, heading, line, alarm, text,"
        f" {_SPAN_COLUMNS}) VALUES ({marks(passages[0])})",
        passages,
    )
    its_id = "SELECT id, ?, ? FROM passages WHERE document_id = ? AND position = ?"
    await tx.executemany(f"INSERT INTO passage_words (rowid, words, subject) {its_id}", words)
    await tx.executemany(
        f"INSERT INTO passage_vectors (passage_id, model, vector) {its_id}", reused
    )


async def remove(db: Database, item: Item) -> None:
    """A restore then brings back neither the item nor anything that it replaced."""
    async with db.transaction() as tx:
        removal, earlier = await _removal(tx, item), await _waiting(tx, item)
    for act in earlier:
        async with recorded(db, act):
            pass  # its rows are gone already
    async with recorded(db, removal) as tx:
        await _drop(tx, item)


async def supersede(tx: Transaction, items: Sequence[Item], successor: Item) -> None:
    """A replacement is not put in the ledger, or a restore would lose both versions.

    Its acts wait in `state`, under the successor's key, until that is removed.
    """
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
