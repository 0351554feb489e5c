"""Writes and deletes a document in short transactions, while no reader can see it."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import astuple
from datetime import datetime, timedelta

from router_core.errors import StoreError
from router_core.store.database import AMONG, Database, Transaction, insert, json_list, marks, stamp
from router_core.text.file_names import title_of
from router_core.types import Scope, utc_now
from router_core.types.files import ChunkSpans, Document, ParsedFile, Refusal, Refused

_BATCH = 300
"""Passages in one transaction, for which every chat waits."""
_MERGE_PAGES = 200
_ABANDONED = timedelta(minutes=2)
"""Since the last write. Sooner, another process may still be at it."""
DROP = "UPDATE documents SET state = 'dropped', kept = 0, session_id = NULL, folder_id = NULL"


class DocumentWriter:
    def __init__(self, db: Database) -> None:
        self._db = db

    @asynccontextmanager
    async def storing(
        self, readings: Sequence[ParsedFile], scope: Scope, earlier: Sequence[Document]
    ) -> AsyncIterator[tuple[Transaction, list[int]]]:
        """Writes them out of sight. Gives their ids, and the transaction that makes them ready."""
        # What an edit left as it was need not be embedded again.
        rows = await self._db.rows(
            "SELECT heading, text, model, vector FROM passages"
            f" JOIN passage_vectors ON passage_id = passages.id WHERE document_id {AMONG}",
            [json_list([each.id for each in earlier])],
        )
        vectors = {row[:2]: row[2:] for row in rows}
        async with self._db.transaction() as tx:
            ids = [await _begin(tx, reading, scope) for reading in readings]
        try:
            places = [
                (number, reading, at)
                for number, reading in zip(ids, readings, strict=True)
                for at in range(len(reading.chunks))
            ]
            for start in range(0, len(places), _BATCH):
                async with self._db.transaction() as tx:
                    await _hold(tx, ids)
                    await _put(tx, places[start : start + _BATCH], vectors)
            async with self._db.transaction() as tx:
                await _hold(tx, ids)
                yield tx, ids
        except BaseException:
            with suppress(StoreError):  # then a later sweep does it
                await self._db.write(
                    f"{DROP} WHERE state = 'writing' AND id {AMONG}", [json_list(ids)]
                )
                await self.sweep(utc_now())
            raise
        await self.purge()

    async def put_measures(self, measures: Mapping[int, ChunkSpans]) -> None:
        """By document. One counts as measured only once all its passages are."""
        places = [(n, each, at) for n, each in measures.items() for at in range(len(each.spans))]
        for start in range(0, len(places), _BATCH):
            async with self._db.transaction() as tx:
                await _put_spans(tx, places[start : start + _BATCH])
        async with self._db.transaction() as tx:
            await tx.executemany(
                "UPDATE documents SET unit = ?, unit_count = ? WHERE id = ?",
                [(each.unit, each.total, number) for number, each in measures.items()],
            )

    async def purge(self) -> bool:
        """Deletes the dropped documents. Gives whether there were any."""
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
        """Deleted words otherwise stay readable in the index, and in the write-ahead log."""
        # The work of 'optimize' in steps: a negative size starts it, and no changes mean the end.
        pages, is_merging = -_MERGE_PAGES, True
        while is_merging:
            async with self._db.transaction() as tx:
                before = tx.total_changes
                await tx.execute(
                    "INSERT INTO passage_words (passage_words, rank) VALUES ('merge', ?)", (pages,)
                )
                pages, is_merging = _MERGE_PAGES, tx.total_changes - before > 1
        await self._db.write("INSERT INTO passage_words (passage_words) VALUES ('optimize')")
        return await self._db.empty_log()


async def _begin(tx: Transaction, reading: ParsedFile, scope: Scope) -> int:
    columns = {
        "scope": scope,
        "added_at": stamp(utc_now()),
        "name": reading.name,
        "title": title_of(reading.name),
        "digest": reading.digest,
        "is_log": reading.is_log,
        "pages": reading.pages,
        "lines": reading.lines,
        "chars": sum(len(chunk.text) for chunk in reading.chunks),
        "passage_count": len(reading.chunks),
        "unit": reading.measures.unit,
        "unit_count": reading.measures.total,
    }
    values = list(columns.values())
    sql = f"INSERT INTO documents ({', '.join(columns)}) VALUES ({marks(values)})"
    return await insert(tx, sql, values)


async def _put_spans(tx: Transaction, places: Sequence[tuple[int, ChunkSpans, int]]) -> None:
    """A place is a document's id, its measures and a position in those."""
    await tx.executemany(
        "UPDATE passages SET first_unit = ?, last_unit = ?, starts_inside = ?, ends_inside = ?,"
        " header = ? WHERE document_id = ? AND position = ?",
        [(*astuple(each.spans[at]), each.headers[at], number, at) for number, each, at in places],
    )


async def _hold(tx: Transaction, ids: Sequence[int]) -> None:
    """Tells a sweep that they are still being written, and stops if they have been erased."""
    held = await tx.execute_fetchall(
        f"UPDATE documents SET added_at = ? WHERE state = 'writing' AND id {AMONG} RETURNING id",
        (stamp(utc_now()), json_list(ids)),
    )
    if len(list(held)) < len(ids):
        raise Refused(Refusal.INTERRUPTED)


async def _put(
    tx: Transaction,
    places: Sequence[tuple[int, ParsedFile, int]],
    vectors: dict[tuple[str, str], tuple[str, bytes]],
) -> None:
    """A place is a document's id, its reading and a position in that."""
    chunks = [(number, at, reading.chunks[at]) for number, reading, at in places]
    await tx.executemany(
        "INSERT INTO passages (document_id, position, page, heading, line, alarm, text)"
        " VALUES (?, ?, ?, ?, ?, ?, ?)",
        [(number, at, p.page, p.heading, p.line, p.alarm, p.text) for number, at, p in chunks],
    )
    await _put_spans(tx, [(number, reading.measures, at) for number, reading, at in places])
    its_id = "SELECT id, ?, ? FROM passages WHERE document_id = ? AND position = ?"
    await tx.executemany(
        f"INSERT INTO passage_words (rowid, words, subject) {its_id}",
        [(*reading.index[at], number, at) for number, reading, at in places],
    )
    await tx.executemany(
        f"INSERT INTO passage_vectors (passage_id, model, vector) {its_id}",
        [
            (*vector, number, at)
            for number, at, chunk in chunks
            if (vector := vectors.get((chunk.heading, chunk.text)))
        ],
    )
