"""How many questions about tables get the exact figure, on a real model.

python -m benchmarks.tables [FILE] [--folder FOLDER]. Each line has a `file`, a `question`, the
right `figure` and how many `decimals` must match. The default files are made by `table_files`.
"""

import argparse
import asyncio
import re
import tempfile
from contextlib import aclosing
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from benchmarks.common import DATA, read_jsonl, scratch_app, share
from benchmarks.table_files import write_all
from bot.app import App, owner_chat
from bot.commands import open_call, respond
from bot.commands.documents import receive
from bot.locales import Texts
from router_core.events import Finished
from router_core.text.numbers import plain_number
from router_core.types import Turn, TurnRequest

_ASKED_AT = datetime(2027, 1, 1, 12, tzinfo=UTC)
_NUMBER = re.compile(r"\d{1,3}(?:[ ,]\d{3})+(?:[.,]\d+)?(?!\d)|\d+(?:[.,]\d+)?")


def states(answer: str, figure: float, decimals: int) -> bool:
    """Its sign is ignored: money spent is negative in a statement."""
    found = _NUMBER.findall(" ".join(answer.split()))
    stated = (float(plain_number(each, mark)) for each in found for mark in ".,")
    return any(abs(each - abs(figure)) <= 0.5001 * 10**-decimals for each in stated)


async def _turn(app: App, item: dict[str, Any], folder: Path) -> Turn | None:
    """The file is sent to a new conversation, and the question follows."""
    chat = owner_chat("terminal", str(item["id"]), None)
    call = replace(await open_call(app.use_cases, chat, Texts(), is_admin=True), at=_ASKED_AT)
    await receive(call, item["file"], (folder / item["file"]).read_bytes())
    if not isinstance(ask := await respond(item["question"], call), TurnRequest):
        return None
    async with aclosing(app.engine.run_turn(ask)) as events:
        last = [event async for event in events][-1]
    return last.turn if isinstance(last, Finished) else None


async def _measure(items: list[dict[str, Any]], folder: Path) -> None:
    outcomes = []
    for item in items:
        async with scratch_app(auto_memory="off") as app:
            turn = await _turn(app, item, folder)
        answer, query = (turn.answer, turn.trace.computation) if turn else ("", None)
        outcomes.append(states(answer, item["figure"], item["decimals"]))
        print("right" if outcomes[-1] else "WRONG", item["question"], item["figure"])
        print(f"    {query and query.sql}\n    {answer!r}", flush=True)
    print(f"exact figure {share(outcomes)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, nargs="?", default=DATA / "tables.jsonl")
    parser.add_argument("--folder", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if not options.folder:
            write_all(Path(scratch))
        asyncio.run(_measure(read_jsonl(options.file), options.folder or Path(scratch)))


if __name__ == "__main__":
    main()
