"""`strelka docs`: the owner's knowledge base. It needs no token, and works without Ollama."""

import sys
from collections import defaultdict
from pathlib import Path

from bot.cli.data import as_owner, embedding
from bot.commands.documents import (
    described,
    doubtful_pages,
    page_notes,
    size_of,
    unread_pages,
)
from bot.locales import Texts
from bot.reports.files import explained
from router_core.documents.folders import SyncReport
from router_core.documents.reading import plain_name
from router_core.errors import InputError
from router_core.text.decoding import unreadable
from router_core.text.words import storable
from router_core.types.files import Document, Folder, ParsedFile, Refusal, Refused

_NAMES_SHOWN = 10
_SAY = Texts()


async def add(path: Path) -> int:
    path = path.expanduser()
    try:
        if is_folder := path.resolve(strict=True).is_dir():
            next(path.iterdir(), None)
    except OSError as error:
        raise unreadable(path, error) from error
    path = path.resolve() if is_folder else _absolute(path)
    async with as_owner(embeds=True, warns=False) as (use_cases, owner):
        imports = use_cases.imports
        if is_folder:
            _show_folder(path, *await imports.folder(owner, path))
        else:
            try:
                _show_file(*await imports.file(owner, path))
            except Refused as refusal:
                raise InputError(f"Cannot add {path}. {explained(refusal.reason, _SAY)}") from None
        # Only after the result is shown: it is slow, and may be interrupted.
        await imports.embed_passages(embedding("passages"))
    return 0


async def show() -> int:
    async with as_owner() as (use_cases, owner):
        items = await use_cases.documents.listed(owner)
    for item in items:
        print(f"{_name(item)}\t{described(item, _SAY)}")
    if not items:
        print("No documents yet. Add a file or a folder: strelka docs add PATH", file=sys.stderr)
    return 0


async def remove(name: str) -> int:
    path = Path(name).expanduser()
    exact = (plain_name(name), *(storable(str(each)) for each in (path.resolve(), _absolute(path))))
    async with as_owner() as (use_cases, owner):
        items = await use_cases.documents.listed(owner)
        found = [each for each in items if _name(each) in exact]
        found = found or [each for each in items if _name(each).endswith(f"/{name.rstrip('/')}")]
        if not found:
            raise InputError(
                f"No document or folder is called {name}; `strelka docs list` shows them. A file "
                "in a watched folder goes when it is deleted or moved out of there."
            )
        if len(names := sorted({_name(each) for each in found})) > 1:
            raise InputError(f"{name} may be {' or '.join(names)}. Give the full path.")
        for item in found:
            is_scrubbed = await use_cases.documents.remove(owner, item)
    print(_SAY("docs.removed" if is_scrubbed else "docs.removed_but_busy", name=names[0]))
    return 0


def _show_file(reading: ParsedFile, document: Document, replaced: bool) -> None:
    print(f"{'Replaced' if replaced else 'Added'} {document.name}: {size_of(document, _SAY)}.")
    for note in page_notes(reading, _SAY):
        print(note)


def _show_folder(path: Path, report: SyncReport, absorbed: list[str]) -> None:
    print(
        f"Watching {path}. Files added: {len(report.added)}. Updated: {len(report.updated)}. "
        f"Removed: {len(report.removed)}. Unchanged: {report.unchanged}. "
        f"Skipped: {len(report.skipped)}."
    )
    if absorbed:
        print("It now includes what was added separately:", *absorbed, sep="\n  ")
    if report.is_away:
        print("It shows no files now. If it is on a disk that is not mounted, mount that.")
    if report.by_ocr:
        print("Read by OCR, so they may hold errors:", *_some(report.by_ocr), sep="\n  ")
    partly = [f"{n}: {' '.join(unread_pages(p, _SAY))}" for n, p in report.partly_read.items()]
    if partly:
        print("Read only in part:", *_some(partly), sep="\n  ")
    unsure = [f"{n}: {' '.join(doubtful_pages(p, _SAY))}" for n, p in report.doubtful.items()]
    if unsure:
        print("May be misread in part:", *_some(unsure), sep="\n  ")
    by_reason = defaultdict[Refusal, list[str]](list)
    for name, reason in sorted(report.skipped.items()):
        by_reason[reason].append(name)
    for reason, names in by_reason.items():
        print(f"Skipped. {explained(reason, _SAY)}", *_some(names), sep="\n  ")


def _some(lines: list[str]) -> list[str]:
    more = [f"and {len(lines) - _NAMES_SHOWN} more"] if len(lines) > _NAMES_SHOWN else []
    return [*lines[:_NAMES_SHOWN], *more]


def _name(item: Folder | Document) -> str:
    return item.path if isinstance(item, Folder) else item.path or item.name


def _absolute(file: Path) -> Path:
    """The same from any working directory. A link to a file keeps its own name."""
    return file.parent.resolve() / file.name
