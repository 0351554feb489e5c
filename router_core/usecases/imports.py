"""Takes in the owner's facts, past messages, files and folders, and embeds them."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from router_core.documents.folders import SyncReport, read_file
from router_core.documents.library import DocumentLibrary
from router_core.documents.reading import plain_name
from router_core.engine.background import BackgroundWork
from router_core.errors import InputError, ModelError
from router_core.importers.ramba import RambaReader
from router_core.inference.pool import ServerPool
from router_core.memory.facts import FactMemory
from router_core.memory.history.search import History
from router_core.memory.sorting.sorter import Sorter
from router_core.store import Store
from router_core.text.words import storable
from router_core.types import FAST, GLOBAL, Caller, Fact, ImportedMessage, NewFact, utc_now
from router_core.types.files import Document, ParsedFile

_PASSAGES_IN_A_BATCH = 8  # they are long, and a slow CPU must finish within the time limit
_PROGRESS_SECONDS = 10
_SORTED_IN_AN_IMPORT = 500  # a few minutes on a GPU; the bot sorts the rest

Progress = Callable[[int], None]
"""Is told how many are done so far."""


@dataclass(frozen=True)
class Imports:
    _store: Store
    _pool: ServerPool
    _memory: FactMemory
    _history: History
    _library: DocumentLibrary
    _sorter: Sorter
    _background_work: BackgroundWork

    async def fact(self, caller: Caller, new: NewFact) -> Fact:
        """A scope that is not the caller's becomes a tag."""
        if new.scope not in caller.writable:
            new = replace(new, scope=caller.chat.scope, tags=(*new.tags, new.scope))
        fact, _ = await self._memory.remember(await self._sorter.guessed(new))
        self._background_work.wake()
        return fact

    async def facts(self, caller: Caller, facts: Sequence[NewFact]) -> int:
        """Returns how many were new. They may be in anybody's scope, to bring back an export."""
        caller.require_admin()
        added = sum(is_new for _, is_new in await self._store.facts.add(facts, utc_now()))
        await self._sorter.guess_missing()
        return added

    async def sort_facts(self, on_sorted: Progress) -> bool:
        """Sorts and embeds what was imported. False if a guess has to stand in for some."""
        left = iter(range(_SORTED_IN_AN_IMPORT))

        async def sort_one() -> int:
            if next(left, None) is None or not (fact := await self._sorter.next_to_sort()):
                return 0
            async with self._pool.background(self._pool.roles[FAST]) as model:
                if model:
                    await self._sorter.sort(fact, model)
            return bool(model)

        with suppress(ModelError):
            await run_batches(sort_one, on_sorted)
        await self._memory.embed_missing()
        return await self._sorter.next_to_sort() is None

    async def history(
        self,
        caller: Caller,
        batches: Iterable[Sequence[ImportedMessage]],
        on_read: Progress,
        on_embedded: Progress,
    ) -> tuple[int, int]:
        """Returns how many messages were new, and how many were known."""
        caller.require_admin()
        added = total = 0
        for messages in batches:
            on_read(total)
            added += await self._store.archive.add_imported(messages, caller.chat.scope, utc_now())
            total += len(messages)
        await run_batches(self._history.embed_missing, on_embedded)
        return added, total - added

    async def ramba(
        self,
        caller: Caller,
        source: RambaReader,
        *,
        share: bool,
        on_session: Callable[[int, str, Sequence[str]], None],
        on_embedded: Progress,
    ) -> Counter[str]:
        """`on_session` gets a session's number, its name, and the front ends where it is taken."""
        caller.require_admin()
        store, now = self._store.ramba, utc_now()
        counts = await store.add_facts(source.facts(GLOBAL if share else caller.chat.scope), now)
        models = {name: role.model for name, role in self._pool.roles.items()}
        for number, session in enumerate(source.conversations(models), 1):
            arrival = await store.add_conversation(session, now)
            known = len(session.messages) - arrival.added
            counts.update(sessions=bool(arrival.added), said=arrival.added, said_before=known)
            on_session(number, session.name, arrival.taken)
        await self._sorter.guess_missing()
        await run_batches(self._history.embed_missing, on_embedded)
        return counts

    async def file(self, caller: Caller, path: Path) -> tuple[ParsedFile, Document, bool]:
        """Returns what was read, the document, and whether it replaced one. Raises `Refused`."""
        await self._check_path(caller, path)
        reading = await asyncio.to_thread(read_file, path, plain_name(path.name))
        stored = await self._store.documents.add_file(
            reading, storable(str(path)), caller.chat.scope
        )
        return reading, *stored

    async def folder(self, caller: Caller, path: Path) -> tuple[SyncReport, list[str]]:
        """Watches it. Also returns the paths that were added separately, and are now part of it."""
        await self._check_path(caller, path)
        if storable(str(path)) != str(path):
            raise InputError(
                f"The path {storable(str(path))} is not valid UTF-8. Rename the folder."
            )
        folder, absorbed = await self._library.watcher.watch(str(path), caller.chat.scope)
        return await self._library.watcher.sync(folder), absorbed

    async def embed_passages(self, on_embedded: Progress) -> None:
        await run_batches(partial(self._library.embed_missing, _PASSAGES_IN_A_BATCH), on_embedded)

    async def _check_path(self, caller: Caller, path: Path) -> None:
        caller.require_admin()
        if outer := await self._library.watcher.covering(str(path), caller.chat.scope):
            raise InputError(
                f"{path} is in {outer.path}, which is watched already. To have only this part, "
                "take that folder out first with `strelka docs remove`."
            )


async def run_batches(batch: Callable[[], Awaitable[int]], on_progress: Progress) -> None:
    done, reported = 0, time.monotonic()
    while count := await batch():
        done += count
        if time.monotonic() - reported > _PROGRESS_SECONDS:
            on_progress(done)
            reported = time.monotonic()
