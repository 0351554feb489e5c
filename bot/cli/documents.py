"""`strelka docs`: the owner's knowledge base. It needs no token, and works without Ollama."""

import asyncio
import sys
from collections import defaultdict
from functools import partial
from pathlib import Path

from bot.app import App, open_app
from bot.cli.data import embed_all
from bot.commands.documents import described, explained, size_of, unread_pages
from bot.locales import Texts
from bot.setup.ollama import existing_ollama
from router_core.documents.folders import read_file
from router_core.documents.reading import plain_name
from router_core.errors import InputError
from router_core.settings import load_settings
from router_core.text.words import storable
from router_core.types import OWNER
from router_core.types.files import Document, Folder, Refusal, Refused

_BATCH = 8  # passages are long, and a slow CPU must finish a batch within its time limit
_NAMES_SHOWN = 10
_SAY = Texts()


async def add(path: Path) -> int:
    path = path.expanduser()
    try:
        if is_folder := path.resolve(strict=True).is_dir():
            next(path.iterdir(), None)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    async with existing_ollama(load_settings()) as settings, open_app(settings) as app:
        path = path.resolve() if is_folder else _absolute(path)
        if outer := await app.library.watcher.covering(str(path), OWNER):
            raise InputError(
                f"{path} is in {outer.path}, which is watched already. To have only this part, "
                "take that folder out first with `strelka docs remove`."
            )
        await (_add_folder if is_folder else _add_file)(app, path)
        await embed_all(partial(app.library.embed_missing, _BATCH), "passages")
    return 0


async def show() -> int:
    async with open_app(load_settings()) as app:
        items = await app.use_cases.documents.listed(await app.terminal_caller())
    for item in items:
        print(f"{_name(item)}\t{described(item, _SAY)}")
    if not items:
        print("No documents yet. Add a file or a folder: strelka docs add PATH", file=sys.stderr)
    return 0


async def remove(name: str) -> int:
    path = Path(name).expanduser()
    exact = (plain_name(name), *(storable(str(each)) for each in (path.resolve(), _absolute(path))))
    async with open_app(load_settings()) as app:
        documents, owner = app.use_cases.documents, await app.terminal_caller()
        items = await documents.listed(owner)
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
            is_scrubbed = await documents.remove(owner, item)
    print(_SAY("docs.removed" if is_scrubbed else "docs.removed_but_busy", name=names[0]))
    return 0


async def _add_file(app: App, path: Path) -> None:
    try:
        reading = await asyncio.to_thread(read_file, path, plain_name(path.name))
        document, replaced = await app.store.documents.add_file(reading, storable(str(path)), OWNER)
    except Refused as refusal:
        raise InputError(f"Cannot add {path}. {explained(refusal.reason, _SAY)}") from None
    print(f"{'Replaced' if replaced else 'Added'} {document.name}: {size_of(document, _SAY)}.")
    if reading.blank_pages:
        print(unread_pages(reading, _SAY))


async def _add_folder(app: App, path: Path) -> None:
    if storable(str(path)) != str(path):
        raise InputError(f"The path {storable(str(path))} is not valid UTF-8. Rename the folder.")
    folder, absorbed = await app.library.watcher.watch(str(path), OWNER)
    report = await app.library.watcher.sync(folder)
    print(
        f"Watching {path}. Files added: {len(report.added)}. Updated: {len(report.updated)}. "
        f"Removed: {len(report.removed)}. Unchanged: {report.unchanged}. "
        f"Skipped: {len(report.skipped)}."
    )
    if absorbed:
        print("It now includes what was added separately:", *absorbed, sep="\n  ")
    if report.is_away:
        print("It shows no files now. If it is on a disk that is not mounted, mount that.")
    by_reason = defaultdict[Refusal, list[str]](list)
    for name, reason in sorted(report.skipped.items()):
        by_reason[reason].append(name)
    for reason, names in by_reason.items():
        more = [f"and {len(names) - _NAMES_SHOWN} more"] if len(names) > _NAMES_SHOWN else []
        print(f"Skipped. {explained(reason, _SAY)}", *names[:_NAMES_SHOWN], *more, sep="\n  ")


def _name(item: Folder | Document) -> str:
    return item.path if isinstance(item, Folder) else item.path or item.name


def _absolute(file: Path) -> Path:
    """The same from any working directory. A link to a file keeps its own name."""
    return file.parent.resolve() / file.name
