"""Reads the documents' passages by word, by position and by vector."""

import sqlite3
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from router_core.store.database import (
    AMONG,
    Repository,
    json_list,
    marks,
    match_any,
)
from router_core.types import Citation, DocumentPassage, DocumentSize, Scope, Span
from router_core.types.files import Chunk, Document

_OWNED = "CROSS JOIN documents ON documents.id = document_id"
_VECTORS = f"passage_vectors CROSS JOIN passages ON passages.id = passage_id {_OWNED}"
_SHOWN = "passages.forgotten_fact IS NULL"
_MAX_EMBEDDED = 5000
"""A document with more passages is not embedded: that would hold the CPU for little gain."""


@dataclass(frozen=True)
class DocumentFilter:
    """What a session may read: its scopes' knowledge base, and its own attachments."""

    scopes: Sequence[Scope]
    session_id: int
    only: int | None = None
    """The id of the one document to read, if not all."""
    with_earlier: bool = False
    """It also reads what was attached in its scopes' other sessions."""

    @property
    def sql(self) -> str:
        one = "" if self.only is None else f" AND documents.id = {self.only:d}"
        session = "NOT NULL" if self.with_earlier else f"= {self.session_id:d}"
        return f"scope IN ({marks(self.scopes)}) AND (kept OR session_id {session}){one}"


class PassageIndex(Repository):
    async def size(self, view: DocumentFilter) -> int:
        [(count,)] = await self._db.look_up(
            f"SELECT total(passage_count) FROM documents WHERE {view.sql}", view.scopes
        )
        return int(count)

    async def postings(
        self, groups: Sequence[tuple[Collection[str], bool]], view: DocumentFilter
    ) -> list[str]:
        """For each group of terms, the ids of the passages that have one, with spaces between.

        With its flag set, only their subjects count. A term that ends in * is a prefix.
        """
        queries = [
            ("subject: " if in_subject else "")
            + f"({match_any(terms) or match_any([''])})".replace('*"', '"*')
            for terms, in_subject in groups
        ]
        rows = await self._db.rows(
            "SELECT (SELECT group_concat(passages.id, ' ') FROM passage_words"
            f" CROSS JOIN passages ON passages.id = passage_words.rowid {_OWNED}"
            f" WHERE passage_words MATCH wanted.value AND {_SHOWN} AND {view.sql})"
            " FROM json_each(?) wanted ORDER BY key",
            (*view.scopes, json_list(queries)),
        )
        return [row[0] or "" for row in rows]

    async def by_id(self, ids: Collection[int], view: DocumentFilter) -> dict[int, DocumentPassage]:
        rows = await self._passages(f"passages.id {AMONG}", [json_list(ids)], view)
        return {row["id"]: _passage(row) for row in rows}

    async def at(
        self, document: Document, positions: Sequence[int], view: DocumentFilter
    ) -> list[DocumentPassage]:
        """The passages at these positions, in the order given."""
        rows = await self._passages(
            f"document_id = ? AND position {AMONG}", [document.id, json_list(positions)], view
        )
        found = {row["position"]: _passage(row) for row in rows}
        return [found[position] for position in positions if position in found]

    async def chunks(self, document: Document) -> list[Chunk]:
        """All of the document's passages, the hidden ones too."""
        rows = await self._db.rows(
            "SELECT text, page, heading, line FROM passages WHERE document_id = ?"
            " ORDER BY position",
            (document.id,),
        )
        return [Chunk(*row) for row in rows]

    async def is_whole(self, document: Document) -> bool:
        """Whether none of its passages is hidden or erased."""
        hidden = f"SELECT 1 FROM passages WHERE document_id = ? AND NOT {_SHOWN} LIMIT 1"
        return not await self._db.rows(hidden, (document.id,))

    async def errors(self, document: Document, view: DocumentFilter) -> list[DocumentPassage]:
        """A log's errors, the most severe first."""
        rows = await self._passages("document_id = ? AND alarm", [document.id], view)
        return [_passage(row) for row in sorted(rows, key=lambda r: (-r["alarm"], r["position"]))]

    async def vectors(
        self, model: str, ids: Collection[int] | None, view: DocumentFilter
    ) -> dict[int, bytes]:
        """The vectors of those passages, or with None, of the view's one document."""
        which = f"document_id = {view.only}" if ids is None else f"passages.id {AMONG}"
        rows = await self._db.rows(
            f"SELECT passages.id, vector FROM passages {_OWNED}"
            " CROSS JOIN passage_vectors ON passage_id = passages.id"
            f" WHERE model = ? AND {_SHOWN} AND {view.sql} AND {which}",
            (model, *view.scopes, *([] if ids is None else [json_list(ids)])),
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
            f" WHERE state = 'ready' AND NOT is_log AND passage_count <= ? AND {_SHOWN}"
            " AND NOT EXISTS"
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

    async def _passages(
        self, which: str, values: list[object], view: DocumentFilter
    ) -> list[sqlite3.Row]:
        return await self._db.rows(
            f"SELECT passages.*, name, unit, unit_count FROM passages {_OWNED}"
            f" WHERE {which} AND {_SHOWN} AND {view.sql}",
            (*values, *view.scopes),
        )


def _passage(row: sqlite3.Row) -> DocumentPassage:
    line = None if row["heading"] else row["line"]
    citation = Citation(row["document_id"], row["name"], row["page"], row["heading"], line)
    size = DocumentSize(row["document_id"], row["name"], row["unit"], row["unit_count"])
    span = Span(
        row["first_unit"], row["last_unit"], bool(row["starts_inside"]), bool(row["ends_inside"])
    )
    return DocumentPassage(citation, row["text"], row["position"], size, span, row["header"])
