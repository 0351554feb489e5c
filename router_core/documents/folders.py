"""Keeps the documents of a watched folder in step with the disk."""

import asyncio
import logging
import os
import stat
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from router_core.documents.formats.ocr.tesseract import find_tesseract
from router_core.documents.reading import MAX_DOCUMENT_BYTES, check, plain_name, read, revision
from router_core.store.documents import DocumentStore
from router_core.text.file_names import is_picture
from router_core.types import OWNER, Scope, utc_now
from router_core.types.files import Doubt, Folder, ParsedFile, Refusal, Refused

log = logging.getLogger(__name__)

_GENERATED = ("node_modules", "__pycache__", "@eaDir", "lost+found")
_BATCH_SECONDS = 0.3
_WAITS_FOR_OCR = ":scans"
"""Ends the signature of a file with unread scans, so that it is read again once there is OCR."""


@dataclass
class SyncReport:
    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    unchanged: int = 0
    skipped: dict[str, Refusal] = field(default_factory=dict)
    partly_read: dict[str, dict[Refusal, list[int]]] = field(default_factory=dict)
    """The pages of each added or updated file that were not read, by cause."""
    doubtful: dict[str, dict[Doubt, list[int]]] = field(default_factory=dict)
    by_ocr: list[str] = field(default_factory=list)
    is_away: bool = False
    """The folder has no files, as when its disk is not mounted, so nothing was removed."""


@dataclass(frozen=True)
class _File:
    name: str
    path: Path
    signature: str


def read_file(path: Path, name: str) -> ParsedFile:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):  # reading a pipe would never end
            raise Refused(Refusal.UNKNOWN_TYPE)
        check(name, status.st_size)
        with path.open("rb") as file:
            parsed = read(name, file.read(MAX_DOCUMENT_BYTES + 1))
    except OSError:
        raise Refused(Refusal.NO_ACCESS) from None
    if parsed.had_key:
        raise Refused(Refusal.PRIVATE_KEY)
    return parsed


def _covers(folder: str, path: str) -> bool:
    """Whether watching the folder reads that file or inner folder too."""
    is_inside = Path(folder) in Path(path).parents
    return is_inside and not any(map(_is_hidden, Path(path).relative_to(folder).parts))


class FolderWatcher:
    def __init__(self, store: DocumentStore) -> None:
        self._store = store
        self._refused: dict[Path, tuple[str, Refusal]] = {}
        """The signature and the reason of each refused file, so that it is not read again."""
        self._away: set[int] = set()
        self._logged: set[tuple[str, Refusal]] = set()

    async def watch(self, path: str, scope: Scope) -> tuple[Folder, list[str]]:
        """Returns the folder, and the paths inside it that were added before and now join it."""
        items = await self._store.listed(scopes=[scope])
        # A link is not followed inside a folder, so one that was added by itself stays.
        inner = [each for each in items if _covers(path, each.path) and not _is_link(each.path)]
        return await self._store.watch(path, scope, inner), [each.path for each in inner]

    async def covering(self, path: str, scope: Scope) -> Folder | None:
        """The watched folder that reads this path already."""
        folders = [] if _is_link(path) else await self._store.folders(scopes=[scope])
        return next((each for each in folders if _covers(each.path, path)), None)

    async def sync_all(self) -> None:
        """Syncs the owner's folders, and logs each problem once. A former owner's are left."""
        await self._store.writer.sweep(utc_now())
        for folder in await self._store.folders(scopes=[OWNER]):
            report = await self.sync(folder)
            for name, reason in sorted(report.skipped.items() - self._logged):
                if reason is Refusal.PRIVATE_KEY:
                    log.warning("%s holds a private key, so it is not read.", name)
                elif name in report.removed or reason not in (
                    Refusal.UNKNOWN_TYPE,
                    Refusal.PICTURE,
                ):
                    log.warning("%s is not read (%s). `strelka docs add` says why.", name, reason)
            self._logged.update(report.skipped.items())
            if not report.is_away:
                self._away.discard(folder.id)
            elif folder.files and folder.id not in self._away:
                self._away.add(folder.id)
                log.warning(
                    "%s is empty or cannot be read, so its documents stay as they were. "
                    "Mount it, or run `strelka docs remove` on it.",
                    folder.path,
                )

    async def sync(self, folder: Folder) -> SyncReport:
        report, known = SyncReport(), await self._store.signatures(folder)
        files = await asyncio.to_thread(_listing, Path(folder.path), report.skipped)
        waiting_for_ocr = any(each.endswith(_WAITS_FOR_OCR) for each in known.values())
        if waiting_for_ocr and not await asyncio.to_thread(find_tesseract):
            known = {name: each.removesuffix(_WAITS_FOR_OCR) for name, each in known.items()}
        changed = [file for file in files if known.get(file.name) != file.signature]
        report.unchanged, report.is_away = len(files) - len(changed), not files
        waiting = iter(changed)
        while batch := await asyncio.to_thread(self._read_some, waiting, report.skipped):
            await self._store.put_files(folder, batch)
            for parsed, _ in batch:
                (report.updated if parsed.name in known else report.added).append(parsed.name)
                if parsed.unread_pages:
                    report.partly_read[parsed.name] = parsed.unread_pages
                if parsed.doubtful_pages:
                    report.doubtful[parsed.name] = parsed.doubtful_pages
                if parsed.ocr_pages:
                    report.by_ocr.append(parsed.name)
        present = {file.name for file in files} - report.skipped.keys()
        locked = tuple(
            f"{name}/" for name, why in report.skipped.items() if why is Refusal.NO_ACCESS
        )
        gone = [name for name in known if name not in present and not f"{name}/".startswith(locked)]
        if gone and not report.is_away:
            await self._store.drop_files(folder, gone)
            report.removed = gone
        return report

    def _read_some(
        self, files: Iterator[_File], skipped: dict[str, Refusal]
    ) -> list[tuple[ParsedFile, str]]:
        """The next files with their signatures: few enough for one short transaction."""
        batch, deadline = [], time.monotonic() + _BATCH_SECONDS
        for file in files:
            if is_picture(file.name):  # OCR would take days over a family's photos
                skipped[file.name] = Refusal.PICTURE
                continue
            if (earlier := self._refused.get(file.path)) and earlier[0] == file.signature:
                skipped[file.name] = earlier[1]
                continue
            try:
                parsed = read_file(file.path, file.name)
                waits = parsed.unread_pages.keys() & {Refusal.SCANNED, Refusal.GARBLED}
                batch.append((parsed, file.signature + (_WAITS_FOR_OCR if waits else "")))
            except Refused as refusal:
                skipped[file.name] = refusal.reason
                if refusal.reason is not Refusal.NO_ACCESS:
                    self._refused[file.path] = (file.signature, refusal.reason)
            if batch and (len(batch) == 100 or time.monotonic() > deadline):
                break
        return batch


def _listing(root: Path, skipped: dict[str, Refusal]) -> list[_File]:
    def name_of(path: Path) -> str:
        return plain_name(path.relative_to(root.parent).as_posix())

    files, waiting = {}, [root]
    while waiting:
        path = waiting.pop()
        try:
            status = path.stat() if path == root else path.lstat()
            if stat.S_ISDIR(status.st_mode):
                waiting += sorted(each for each in path.iterdir() if not _is_hidden(each.name))
            elif not stat.S_ISLNK(status.st_mode):
                name = name_of(path)
                signature = f"{status.st_mtime_ns}:{status.st_size}{revision(name)}"
                files[name] = _File(name, path, signature)
            # What a link inside the folder points to is read under its own name.
            elif not Path(os.path.realpath(path)).is_relative_to(root):
                skipped[name_of(path)] = Refusal.OUTSIDE
        except OSError:
            skipped[name_of(path)] = Refusal.NO_ACCESS
    return list(files.values())


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name.endswith("~") or name in _GENERATED


def _is_link(path: str) -> bool:
    return os.path.islink(path)  # noqa: PTH114 (pathlib's raises where there is no access)
