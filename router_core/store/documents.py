"""Documents, their passages, and the folders that they come from."""

import json
import sqlite3
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from datetime import datetime

from router_core.documents.values import Reading, title_of
from router_core.store.database import Database, Transaction, insert, marks, match_any, stamp
from router_core.types import Citation, DocumentPassage, Scope

_AMONG = "IN (SELECT value FROM json_each(?))"
_OWNED = "CROSS JOIN documents ON documents.id = document_id"
_VECTORS = f"passage_vectors CROSS JOIN passages ON passages.id = passage_id {_OWNED}"
_MAX_EMBEDDED = 5000
"""Passages of one document. A longer one, like a log, would hold the CPU for little gain."""


@dataclass(frozen=True)
class Document:
    id: int
    name: str
    title: str
    kept: bool
    is_log: bool
    pages: int | None
    lines: int
    chars: int
    passage_count: int


@dataclass(frozen=True)
class Folder:
    id: int
    scope: Scope
    path: str
    files: int


@dataclass(frozen=True)
class View:
    """What a session may read: its scopes' knowledge base, and its own attachments."""

    scopes: Sequence[Scope]
    session_id: int
    only: int | None = None
    """One document's id."""

    @property
    def sql(self) -> str:
        one = "" if self.only is None else f" AND documents.id = {self.only:d}"
        return (
            f"scope IN ({marks(self.scopes)}) AND (kept OR session_id = {self.session_id:d}){one}"
        )


_COLUMNS = ", ".join(field.name for field in fields(Document))


class DocumentStore:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.index = PassageIndex(db)

    async def add(
        self, reading: Reading, scope: Scope, now: datetime, *, session_id: int | None, keep: bool
    ) -> tuple[Document, bool]:
        """As stored, and whether it replaced one of that name. If that was kept, so is this."""
        async with self._db.transaction() as tx:
            earlier = await tx.execute_fetchall(
                "SELECT id, kept FROM documents WHERE scope = ? AND name = ?"
                " AND folder_id IS NULL AND (kept OR session_id = ?)",
                (scope, reading.name, session_id),
            )
            keep = keep or any(row["kept"] for row in earlier)
            origin = (scope, keep, session_id, None, "", stamp(now))
            return await _put(tx, reading, origin, [row["id"] for row in earlier]), bool(earlier)

    async def keep(self, document: Document, *, scopes: Sequence[Scope]) -> None:
        async with self._db.transaction() as tx:
            for (scope,) in await tx.execute_fetchall(
                f"UPDATE documents SET kept = 1 WHERE id = ? AND scope IN ({marks(scopes)})"
                " RETURNING scope",
                (document.id, *scopes),
            ):
                await tx.execute(
                    "DELETE FROM documents WHERE scope = ? AND name = ? AND id != ?"
                    " AND kept AND folder_id IS NULL",
                    (scope, document.name, document.id),
                )

    async def loose(self, *, scopes: Sequence[Scope]) -> list[Document]:
        """Those that came from no watched folder, newest first."""
        return await self._select(f"scope IN ({marks(scopes)}) AND folder_id IS NULL", scopes)

    async def by_id(self, ids: Collection[int], view: View) -> list[Document]:
        return await self._select(f"{view.sql} AND id {_AMONG}", (*view.scopes, _json(ids)))

    async def attachments(self, view: View, since: datetime | None = None) -> list[Document]:
        return await self._select(
            f"{view.sql} AND session_id = ? AND added_at > ?",
            (*view.scopes, view.session_id, stamp(since) if since else ""),
        )

    async def titled_in(self, words: Sequence[str], view: View) -> list[Document]:
        return await self._select(
            f"{view.sql} AND title != '' AND instr(?, ' ' || title || ' ')",
            (*view.scopes, f" {' '.join(words)} "),
        )

    async def remove(self, item: Document | Folder, *, scopes: Sequence[Scope]) -> bool:
        """Whether its bytes are gone yet from the database's files."""
        table = "folders" if isinstance(item, Folder) else "documents"
        await self._db.write(
            f"DELETE FROM {table} WHERE id = ? AND scope IN ({marks(scopes)})", (item.id, *scopes)
        )
        return await self.scrub()

    async def drop_attachments(self, idle_since: datetime) -> None:
        if await self._db.write(
            "DELETE FROM documents WHERE NOT kept AND NOT EXISTS (SELECT 1 FROM sessions"
            " WHERE sessions.id = session_id AND last_active_at >= ?) RETURNING id",
            (stamp(idle_since),),
        ):
            await self.scrub()

    async def scrub(self) -> bool:
        """Deleted words otherwise stay readable in the index, and in the write-ahead log."""
        await self._db.write("INSERT INTO passage_words (passage_words) VALUES ('optimize')")
        [(blocked, _, _)] = await self._db.rows("PRAGMA wal_checkpoint(TRUNCATE)")
        return not blocked

    async def watch(self, path: str, scope: Scope) -> Folder:
        await self._db.write(
            "INSERT OR IGNORE INTO folders (scope, path) VALUES (?, ?)", (scope, path)
        )
        return next(each for each in await self.folders(scopes=[scope]) if each.path == path)

    async def folder_scopes(self) -> list[Scope]:
        return [row[0] for row in await self._db.rows("SELECT DISTINCT scope FROM folders")]

    async def folders(self, *, scopes: Sequence[Scope]) -> list[Folder]:
        rows = await self._db.rows(
            "SELECT id, scope, path, (SELECT count(*) FROM documents WHERE folder_id = folders.id)"
            f" FROM folders WHERE scope IN ({marks(scopes)}) ORDER BY path",
            scopes,
        )
        return [Folder(*row) for row in rows]

    async def signatures(self, folder: Folder) -> dict[str, str]:
        """By name."""
        rows = await self._db.rows(
            "SELECT name, signature FROM documents WHERE folder_id = ? AND scope = ?",
            (folder.id, folder.scope),
        )
        return {row[0]: row[1] for row in rows}

    async def put_files(
        self, folder: Folder, files: Sequence[tuple[Reading, str]], now: datetime
    ) -> None:
        """Each with its signature. Nothing is stored if the folder was removed meanwhile."""
        async with self._db.transaction() as tx:
            if not await tx.execute_fetchall("SELECT 1 FROM folders WHERE id = ?", (folder.id,)):
                return
            for reading, signature in files:
                earlier = await tx.execute_fetchall(
                    "SELECT id FROM documents WHERE scope = ? AND name = ? AND +folder_id = ?",
                    (folder.scope, reading.name, folder.id),
                )
                origin = (folder.scope, True, None, folder.id, signature, stamp(now))
                await _put(tx, reading, origin, [row[0] for row in earlier])

    async def drop_files(self, folder: Folder, names: Collection[str]) -> None:
        await self._db.write(
            f"DELETE FROM documents WHERE folder_id = ? AND name {_AMONG}",
            (folder.id, _json(names)),
        )
        await self.scrub()

    async def _select(self, condition: str, values: Sequence[object]) -> list[Document]:
        rows = await self._db.rows(
            f"SELECT {_COLUMNS} FROM documents WHERE {condition} ORDER BY id DESC", values
        )
        return [Document(*row) for row in rows]


async def _put(
    tx: Transaction, reading: Reading, origin: Sequence[object], replaced: Sequence[int]
) -> Document:
    pieces = reading.pieces
    number = await insert(
        tx,
        "INSERT INTO documents (scope, kept, session_id, folder_id, signature, added_at, name,"
        " title, is_log, pages, lines, chars, passage_count)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            *(*origin, reading.name, title_of(reading.name), reading.is_log, reading.pages),
            *(reading.lines, sum(len(piece.text) for piece in pieces), len(pieces)),
        ),
    )
    await tx.executemany(
        "INSERT INTO passages (document_id, position, page, heading, line, alarm, text)"
        " VALUES (?, ?, ?, ?, ?, ?, ?)",
        ((number, at, p.page, p.heading, p.line, p.alarm, p.text) for at, p in enumerate(pieces)),
    )
    await tx.executemany(
        "INSERT INTO passage_words (rowid, words, subject)"
        " SELECT id, ?, ? FROM passages WHERE document_id = ? AND position = ?",
        ((*terms, number, at) for at, terms in enumerate(reading.index)),
    )
    for old in replaced:
        # What an edit left as it was need not be embedded again.
        rows = await tx.execute_fetchall(
            "SELECT heading, text, model, vector FROM passages"
            " JOIN passage_vectors ON passage_id = passages.id WHERE document_id = ?",
            (old,),
        )
        known = {row[:2]: row[2:] for row in rows}
        await tx.executemany(
            "REPLACE INTO passage_vectors (passage_id, model, vector)"
            " SELECT id, ?, ? FROM passages WHERE document_id = ? AND position = ?",
            [
                (*vector, number, at)
                for at, piece in enumerate(pieces)
                if (vector := known.get((piece.heading, piece.text)))
            ],
        )
        await tx.execute("DELETE FROM documents WHERE id = ?", (old,))
    [row] = await tx.execute_fetchall(f"SELECT {_COLUMNS} FROM documents WHERE id = ?", (number,))
    return Document(*row)


class PassageIndex:
    """What a search reads: passages, their words and their vectors."""

    def __init__(self, db: Database) -> None:
        self._db = db

    async def size(self, view: View) -> int:
        [(count,)] = await self._db.rows(
            f"SELECT total(passage_count) FROM documents WHERE {view.sql}", view.scopes
        )
        return int(count)

    async def postings(
        self, groups: Sequence[tuple[Collection[str], bool]], view: View
    ) -> list[str]:
        """For each group of terms, the ids of the passages that have one, with spaces between.

        With its flag set, only their subjects count. A term that ends in * is a prefix.
        """
        queries = [
            f"{'subject: ' * in_subject}({match_any(terms) or match_any([''])})".replace('*"', '"*')
            for terms, in_subject in groups
        ]
        rows = await self._db.rows(
            "SELECT (SELECT group_concat(passages.id, ' ') FROM passage_words"
            f" CROSS JOIN passages ON passages.id = passage_words.rowid {_OWNED}"
            f" WHERE passage_words MATCH wanted.value AND {view.sql})"
            " FROM json_each(?) wanted ORDER BY key",
            (*view.scopes, _json(queries)),
        )
        return [row[0] or "" for row in rows]

    async def by_id(self, ids: Collection[int], view: View) -> dict[int, DocumentPassage]:
        rows = await self._passages(f"passages.id {_AMONG}", [_json(ids)], view)
        return {row["id"]: _passage(row) for row in rows}

    async def at(
        self, document: Document, positions: Sequence[int], view: View
    ) -> list[DocumentPassage]:
        """In the order of `positions`."""
        rows = await self._passages(
            f"document_id = ? AND position {_AMONG}", [document.id, _json(positions)], view
        )
        found = {row["position"]: _passage(row) for row in rows}
        return [found[position] for position in positions if position in found]

    async def alarms(self, document: Document, view: View) -> list[DocumentPassage]:
        """The gravest first."""
        rows = await self._passages("document_id = ? AND alarm", [document.id], view)
        return [_passage(row) for row in sorted(rows, key=lambda r: (-r["alarm"], r["position"]))]

    async def vectors(
        self, model: str, ids: Collection[int] | None, view: View
    ) -> dict[int, bytes]:
        """Of those passages, or with None, of the view's one document."""
        which = f"document_id = {view.only}" if ids is None else f"passages.id {_AMONG}"
        rows = await self._db.rows(
            f"SELECT passages.id, vector FROM passages {_OWNED}"
            " CROSS JOIN passage_vectors ON passage_id = passages.id"
            f" WHERE model = ? AND {view.sql} AND {which}",
            (model, *view.scopes, *([] if ids is None else [_json(ids)])),
        )
        return {row[0]: row[1] for row in rows}

    async def new_vectors(
        self, model: str, after: int, *, scopes: Sequence[Scope], limit: int
    ) -> list[tuple[int, int, bytes]]:
        """The vector's id, its passage's id and the vector."""
        rows = await self._db.rows(
            f"SELECT passage_vectors.id, passage_id, vector FROM {_VECTORS}"
            f" WHERE passage_vectors.id > ? AND model = ? AND scope IN ({marks(scopes)})"
            " ORDER BY passage_vectors.id LIMIT ?",
            (after, model, *scopes, limit),
        )
        return [(row[0], row[1], row[2]) for row in rows]

    async def vector_state(self, *, scopes: Sequence[Scope]) -> tuple[int, int]:
        """The last vector's id in any scope, and how many passages these scopes have."""
        [(last, passages)] = await self._db.rows(
            "SELECT (SELECT max(id) FROM passage_vectors), total(passage_count) FROM documents"
            f" WHERE scope IN ({marks(scopes)})",
            scopes,
        )
        return last or 0, int(passages)

    async def count_vectors(self, model: str, up_to: int, *, scopes: Sequence[Scope]) -> int:
        rows = await self._db.rows(
            f"SELECT count(*) FROM {_VECTORS}"
            f" WHERE +passage_vectors.id <= ? AND model = ? AND scope IN ({marks(scopes)})",
            (up_to, model, *scopes),
        )
        return int(rows[0][0])

    async def without_vector(self, model: str, limit: int) -> dict[int, str]:
        """The texts to embed. The newest document is first: somebody may be about to ask."""
        rows = await self._db.rows(
            "SELECT passages.id, title || char(10) || heading || char(10) || text"
            " FROM documents CROSS JOIN passages ON document_id = documents.id"
            " WHERE NOT is_log AND passage_count <= ? AND NOT EXISTS"
            " (SELECT 1 FROM passage_vectors WHERE passage_id = passages.id AND model = ?)"
            " ORDER BY documents.id DESC LIMIT ?",
            (_MAX_EMBEDDED, model, limit),
        )
        return {row[0]: row[1] for row in rows}

    async def put_vectors(self, model: str, vectors: dict[int, bytes]) -> None:
        async with self._db.transaction() as tx:
            await tx.executemany(
                "REPLACE INTO passage_vectors (passage_id, model, vector)"
                " SELECT id, ?, ? FROM passages WHERE id = ?",
                [(model, vector, number) for number, vector in vectors.items()],
            )

    async def _passages(self, which: str, values: list[object], view: View) -> list[sqlite3.Row]:
        return await self._db.rows(
            f"SELECT passages.*, name, passage_count FROM passages {_OWNED}"
            f" WHERE {which} AND {view.sql}",
            (*values, *view.scopes),
        )


def _passage(row: sqlite3.Row) -> DocumentPassage:
    line = None if row["heading"] else row["line"]
    citation = Citation(row["document_id"], row["name"], row["page"], row["heading"], line)
    return DocumentPassage(citation, row["text"], row["position"], row["passage_count"])


def _json(values: Collection[object]) -> str:
    return json.dumps(list(values))
