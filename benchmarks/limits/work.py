"""Does one piece of work in this process, and prints its cost as JSON. Linux only."""

import asyncio
import json
import os
import re
import resource
import sys
import time
from collections.abc import Iterator
from contextlib import aclosing, contextmanager, redirect_stdout
from pathlib import Path

from PIL import Image

from bot.app import App, open_app, owner_chat
from bot.cli import data
from bot.cli.ramba import import_ramba
from bot.cli.screen import Screen
from bot.markup import from_markdown, split
from router_core.documents.folders import read_file
from router_core.errors import InputError
from router_core.events import Finished
from router_core.images import as_jpeg
from router_core.importers.facts import read_facts
from router_core.importers.history import read_history
from router_core.settings import load_settings
from router_core.types import OWNER, TurnRequest, utc_now
from router_core.types.files import Refused
from router_core.waiting import in_background

MEMORY_CAP = 4 * 2**30
_REPEATS = 20


@contextmanager
def measured() -> Iterator[None]:
    Path("/proc/self/clear_refs").write_text("5")  # the peak starts again from here
    memory, start, refusal = _megabytes("VmRSS"), time.process_time(), None
    try:
        with redirect_stdout(sys.stderr):
            yield
    except (InputError, Refused) as error:
        refusal = str(error)
    seconds, peak = time.process_time() - start, _megabytes("VmHWM")
    print(
        json.dumps({"seconds": seconds, "peak": peak, "added": peak - memory, "refusal": refusal})
    )


def _megabytes(name: str) -> float:
    return int(re.findall(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


async def work(kind: str, file: Path) -> None:
    in_an_app = {"turn": _turn, "search": _search, "document": _document, "serve": _serve}
    if kind in in_an_app:
        async with open_app(load_settings()) as app:
            await in_an_app[kind](app, file)
        return
    Image.init()
    with measured():
        match kind:
            case "markdown":
                for _ in range(_REPEATS):
                    split(from_markdown(file.read_text()))
            case "facts":
                await data.import_facts(file)
            case "history":
                await data.import_history(file)
            case "ramba":
                await import_ramba(file, share=False)
            case "settings":
                load_settings()
            case "line":
                os.dup2(os.open(file, os.O_RDONLY), 0)
                await anext(Screen(streams=False).messages())
            case "image" if as_jpeg(file.read_bytes()) is None:
                raise InputError("not a picture that can be read")


async def _turn(app: App, file: Path) -> None:
    async def answer(session: str, text: str) -> None:
        ask = TurnRequest(owner_chat("terminal", session, None), text)
        async with aclosing(app.engine.run_turn(ask)) as events:
            assert isinstance([event async for event in events][-1], Finished)

    await answer("first", "Hello")
    with measured():
        await answer("second", file.read_text())


async def _search(app: App, file: Path) -> None:
    await app.store.facts.add(read_facts(Path("known.jsonl")), utc_now())
    await app.store.archive.add_imported(read_history(Path("known.json")), OWNER, utc_now())
    await app.store.documents.add_file(read_file(Path("known.txt"), "known.txt"), "known", OWNER)

    async def search(query: str) -> None:
        await app.memory.search(query, scopes=[OWNER])
        await app.history.search(query, None, utc_now(), scopes=[OWNER])
        await app.library.search(query, None, scopes=[OWNER], session_id=0)

    await search("first")
    with measured():
        for _ in range(_REPEATS):
            await search(file.read_text())


async def _document(app: App, file: Path) -> None:
    with measured():
        await app.store.documents.add_file(read_file(file, file.name), str(file), OWNER)


async def _serve(app: App, _: Path) -> None:
    """Measures the bot from one line of its input to the next."""
    from bot.telegram.service import serve  # aiogram would weigh on every other figure
    from tests.doubles.telegram import TOKEN

    async with in_background(serve(app, TOKEN)):
        await asyncio.to_thread(input)
        hold, stop = 0.0, asyncio.create_task(asyncio.to_thread(input))
        with measured():
            while not stop.done():
                before = time.thread_time()
                await asyncio.sleep(0.002)
                hold = max(hold, time.thread_time() - before)
        print(json.dumps({"hold": 1000 * hold}), flush=True)


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    asyncio.run(work(sys.argv[1], Path(sys.argv[2])))
