"""Writes documents, and the folders that they come from."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from datetime import datetime
from typing import Literal

from router_core.store.database import AMONG, Database, Transaction, json_list, marks, stamp
from router_core.store.document_writer import DROP, DocumentWriter, remove, supersede
from router_core.store.passages import DocumentFilter, PassageIndex
from router_core.text.file_names import is_numbered, numbered, title_of, with_folders
from router_core.types import Scope, utc_now
from router_core.types.files import Document, Folder, ParsedFile, Refusal, Refused

_KEPT = "scope = ? AND kept AND folder_id IS NULL"
_COLUMNS = ", ".join(field.name for field in fields(Document))
_VERSIONS_COMPARED = 3

MayChange = Callable[[str | None], bool]
"""Whether the person who acts may change a document of that author."""


@dataclass(frozen=True)
class _Target:
    scope: Scope
    session_id: int
    now: datetime
    may_change: MayChange


class DocumentStore:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.writer = DocumentWriter(db)
        self.index = PassageIndex(db)

    async def attach(
        self,
        file: ParsedFile,
        scope: Scope,
        now: datetime,
        *,
        session_id: int,
        author: str | None = None,
        may_change: MayChange = lambda _: True,
    ) -> tuple[Document, bool]:
        """Returns the document, and whether it replaced an attachment, which stays stored."""
        to = _Target(scope, session_id, now, may_change)
        async with self._db.transaction() as tx:
            if same := await _kept_duplicate(tx, scope, file) or await _attached_duplicate(
                tx, file, to
            ):
                return await _attach(tx, same, to, file.name if same.kept else same.name)
        same_name = "scope = ? AND name = ? AND folder_id IS NULL"
        earlier = (await self._select(same_name, (scope, file.name)))[:_VERSIONS_COMPARED]
        async with self.writer.storing([file], scope, earlier) as (tx, [number]):
            await tx.execute(
                "UPDATE documents SET state = 'ready', author = ? WHERE id = ?", (author, number)
            )
            await _replace_misread(tx, file, number, to)
            [document] = await _select(tx, "id = ?", [number])
            return await _attach(tx, document, to, file.name if document.kept else document.name)

    async def attach_again(
        self,
        document: Document,
        scope: Scope,
        now: datetime,
        *,
        session_id: int,
        may_change: MayChange,
    ) -> tuple[Document, bool] | None:
        """Like `attach`, for one that is stored. None if it is gone."""
        async with self._db.transaction() as tx:
            for found in await _select(tx, "id = ? AND scope = ?", (document.id, scope)):
                to = _Target(scope, session_id, now, may_change)
                return await _attach(tx, found, to, found.name)
        return None

    async def add_file(self, file: ParsedFile, path: str, scope: Scope) -> tuple[Document, bool]:
        """Returns the document, and whether it replaced one that was read from that path."""
        same_path, key = f"{_KEPT} AND path = ?", (scope, path)
        earlier = await self._select(same_path, key)
        async with self.writer.storing([file], scope, earlier) as (tx, [number]):
            replaced = await _select(tx, same_path, key)
            taken = {each.name for each in await _select(tx, _KEPT, [scope])}
            name = replaced[0].name if replaced else with_folders(file.name, path, taken)
            await tx.execute(
                "UPDATE documents SET state = 'ready', kept = 1, name = ?, path = ? WHERE id = ?",
                (name, path, number),
            )
            [document] = await _select(tx, "id = ?", [number])
            await supersede(tx, replaced, document)
        return document, bool(replaced)

    async def keep(
        self,
        document: Document,
        *,
        scopes: Sequence[Scope],
        may_change: MayChange,
        if_taken: Literal["replace", "both"] | None = None,
    ) -> Document | None:
        """Returns the document, or None if it is gone. With its name taken, it needs `if_taken`."""
        async with self._db.transaction() as tx:
            rows = await tx.execute_fetchall(
                "SELECT scope, kept, name FROM documents"
                f" WHERE id = ? AND state = 'ready' AND scope IN ({marks(scopes)})",
                (document.id, *scopes),
            )
            if not rows:
                return None
            [(scope, is_kept, name)] = rows
            if is_kept:
                return replace(document, kept=True, name=name)
            if kept := await _kept_duplicate(tx, scope, replace(document, name=name)):
                await tx.execute(
                    "UPDATE documents SET (session_id, added_at) ="
                    " (SELECT session_id, added_at FROM documents WHERE id = ?) WHERE id = ?",
                    (document.id, kept.id),
                )
                await supersede(tx, [document], kept)
            else:
                others = {each.name: each for each in await _select(tx, _KEPT, [scope])}
                if name in others:
                    if if_taken == "both" or not may_change(others[name].author):
                        await _rename(tx, document, numbered(name, others))
                    elif if_taken == "replace":
                        await supersede(tx, [others[name]], document)
                    else:
                        return document
                await tx.execute("UPDATE documents SET kept = 1 WHERE id = ?", (document.id,))
                [kept] = await _select(tx, "id = ?", [document.id])
        await self.writer.purge()
        return kept

    async def listed(self, *, scopes: Sequence[Scope]) -> list[Folder | Document]:
        """A watched folder stands for all its files."""
        return [*await self.folders(scopes=scopes), *await self.outside_folders(scopes=scopes)]

    async def outside_folders(self, *, scopes: Sequence[Scope]) -> list[Document]:
        """Newest first."""
        return await self._select(f"scope IN ({marks(scopes)}) AND folder_id IS NULL", scopes)

    async def by_id(self, ids: Collection[int], view: DocumentFilter) -> list[Document]:
        return await self._select(f"{view.sql} AND id {AMONG}", (*view.scopes, json_list(ids)))

    async def attachments(
        self, view: DocumentFilter, since: datetime | None = None
    ) -> list[Document]:
        return await self._select(
            f"{view.sql} AND session_id = ? AND added_at > ?",
            (*view.scopes, view.session_id, stamp(since) if since else ""),
        )

    async def attached_elsewhere(self, view: DocumentFilter) -> list[Document]:
        """The attachments of the scopes' other sessions, newest first."""
        return await self._select(
            f"scope IN ({marks(view.scopes)}) AND NOT kept AND session_id != ?",
            (*view.scopes, view.session_id),
        )

    async def attached_in_window(self, view: DocumentFilter) -> list[Document]:
        """The attachments since which no turn has left the prompt."""
        return await self._select(
            f"{view.sql} AND session_id = ? AND NOT EXISTS (SELECT 1 FROM turns WHERE"
            " turns.session_id = documents.session_id AND NOT in_window"
            " AND created_at >= added_at)",
            (*view.scopes, view.session_id),
        )

    async def titled_in(self, words: Sequence[str], view: DocumentFilter) -> list[Document]:
        return await self._select(
            f"{view.sql} AND title != '' AND instr(?, ' ' || title || ' ')",
            (*view.scopes, f" {' '.join(words)} "),
        )

    async def remove(self, item: Document | Folder, *, scopes: Sequence[Scope]) -> bool:
        """Returns whether its bytes are gone yet from the database's files.

        A restore brings back neither it nor anything that it replaced.
        """
        table = "folders" if isinstance(item, Folder) else "documents"
        is_own = f"SELECT 1 FROM {table} WHERE id = ? AND scope IN ({marks(scopes)})"
        if await self._db.rows(is_own, (item.id, *scopes)):
            await remove(self._db, item)
        await self.writer.purge()
        return await self.writer.scrub()

    async def without_spans(self) -> list[Document]:
        """The next few documents that an earlier release stored, of any scope."""
        rows = await self._db.look_up(f"{_selection('unit IS NULL')} LIMIT 100")
        return [Document(*row) for row in rows]

    async def watch(
        self, path: str, scope: Scope, replacing: Sequence[Document | Folder] = ()
    ) -> Folder:
        await self._db.write(
            "INSERT OR IGNORE INTO folders (scope, path) VALUES (?, ?)", (scope, path)
        )
        folder = next(each for each in await self.folders(scopes=[scope]) if each.path == path)
        async with self._db.transaction() as tx:
            await supersede(tx, replacing, folder)
        await self.writer.sweep(utc_now())
        return folder

    async def folders(self, *, scopes: Sequence[Scope]) -> list[Folder]:
        rows = await self._db.rows(
            "SELECT id, scope, path, (SELECT count(*) FROM documents WHERE folder_id = folders.id)"
            f" FROM folders WHERE scope IN ({marks(scopes)}) ORDER BY path",
            scopes,
        )
        return [Folder(*row) for row in rows]

    async def signatures(self, folder: Folder) -> dict[str, str]:
        """The time and size of each file when it was read, by name."""
        rows = await self._db.rows(
            "SELECT name, signature FROM documents WHERE folder_id = ? AND scope = ?",
            (folder.id, folder.scope),
        )
        return {row[0]: row[1] for row in rows}

    async def put_files(self, folder: Folder, signed: Sequence[tuple[ParsedFile, str]]) -> None:
        """Stores the files with their signatures, unless the folder was removed meanwhile."""
        files = [file for file, _ in signed]
        same_names = f"scope = ? AND name {AMONG} AND +folder_id = ?"
        key = (folder.scope, json_list([each.name for each in files]), folder.id)
        earlier = await self._select(same_names, key)
        with suppress(Refused):
            async with self.writer.storing(files, folder.scope, earlier) as (tx, ids):
                if not await tx.execute_fetchall("SELECT 1 FROM folders WHERE id = ?", [folder.id]):
                    raise Refused(Refusal.INTERRUPTED)
                await tx.execute(f"{DROP} WHERE {same_names}", key)
                await tx.executemany(
                    "UPDATE documents SET state = 'ready', kept = 1, folder_id = ?, signature = ?"
                    " WHERE id = ?",
                    [(folder.id, signed[at][1], number) for at, number in enumerate(ids)],
                )

    async def drop_files(self, folder: Folder, names: Collection[str]) -> None:
        await self._db.write(
            f"{DROP} WHERE folder_id = ? AND name {AMONG}", (folder.id, json_list(names))
        )
        await self.writer.purge()
        await self.writer.scrub()

    async def _select(self, condition: str, values: Sequence[object]) -> list[Document]:
        return [Document(*row) for row in await self._db.rows(_selection(condition), values)]


def _selection(condition: str) -> str:
    return (
        f"SELECT {_COLUMNS} FROM documents WHERE state = 'ready' AND {condition} ORDER BY id DESC"
    )


async def _select(tx: Transaction, condition: str, values: Sequence[object]) -> list[Document]:
    return [Document(*row) for row in await tx.execute_fetchall(_selection(condition), values)]


async def _kept_duplicate(
    tx: Transaction, scope: Scope, file: ParsedFile | Document
) -> Document | None:
    """The same file in the knowledge base."""
    return _named_like(file, await _select(tx, f"{_KEPT} AND digest = ?", (scope, file.digest)))


async def _attached_duplicate(tx: Transaction, file: ParsedFile, to: _Target) -> Document | None:
    """The same file in this conversation, or in none."""
    alike = await _select(
        tx,
        "scope = ?1 AND digest = ?2 AND NOT kept AND coalesce(session_id, ?3) = ?3",
        (to.scope, file.digest, to.session_id),
    )
    return _named_like(file, [d for d in alike if d.session_id or to.may_change(d.author)])


async def _replace_misread(tx: Transaction, file: ParsedFile, number: int, to: _Target) -> None:
    """The new document takes the place of the same file as an earlier reader stored it."""
    alike = await _select(
        tx,
        "scope = ?1 AND digest != ?2 AND digest >= ?3 AND digest < ?3 || ';' AND folder_id IS NULL"
        " AND (kept OR coalesce(session_id, ?4) = ?4)",
        (to.scope, file.digest, file.digest.partition(":")[0], to.session_id),
    )
    if stale := _named_like(file, sorted(alike, key=lambda each: not each.kept)):
        await tx.execute(
            "UPDATE documents SET (kept, name, title, path, author) ="
            " (SELECT kept, name, title, path, author FROM documents WHERE id = ?) WHERE id = ?",
            (stale.id, number),
        )
        await supersede(tx, [stale], replace(stale, id=number))


def _named_like(file: ParsedFile | Document, alike: Sequence[Document]) -> Document | None:
    """The first document with the file's name, or with that name numbered."""
    name = file.name
    return next((d for d in alike if d.name == name or is_numbered(d.name, name)), None)


async def _attach(
    tx: Transaction, document: Document, to: _Target, name: str
) -> tuple[Document, bool]:
    """Replaces the attachment called `name`, or numbers the document if that is forbidden."""
    others = await _select(
        tx,
        "scope = ? AND (kept OR session_id = ?) AND folder_id IS NULL AND id != ?",
        (to.scope, to.session_id, document.id),
    )
    protected = {each.name for each in others if not to.may_change(each.author)}
    if name in protected and not document.kept and document.session_id != to.session_id:
        name = numbered(name, protected)
        await _rename(tx, document, name)
    same_name = (each for each in others if each.name == name and not each.kept)
    replaced = [each.id for each in same_name if to.may_change(each.author)]
    await tx.execute(
        f"UPDATE documents SET session_id = NULL WHERE id {AMONG}", [json_list(replaced)]
    )
    await tx.execute(
        "UPDATE documents SET session_id = ?, added_at = ? WHERE id = ?",
        (to.session_id, stamp(to.now), document.id),
    )
    [attached] = await _select(tx, "id = ?", [document.id])
    return attached, bool(replaced)


async def _rename(tx: Transaction, document: Document, name: str) -> None:
    await tx.execute(
        "UPDATE documents SET name = ?, title = ? WHERE id = ?", (name, title_of(name), document.id)
    )
