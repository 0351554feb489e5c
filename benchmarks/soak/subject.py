"""`strelka run` with short waits, which on SIGUSR1 prints what only it can count."""

import asyncio
import gc
import json
import os
import signal
import sys

from bot.jobs.scheduled import trim_heap_now
from bot.main import main
from bot.telegram.outbox import Pace
from router_core.engine import idle
from router_core.memory.history.table import MessageTable
from router_core.memory.recall.index import FactIndex
from router_core.retrieval import cache
from router_core.retrieval.vectors import BinaryVectors
from tests.faults.hurry import shorten_waits


def _index_bytes() -> int:
    """All that the loaded indexes of history and facts hold."""
    waiting: list[object] = [
        o for o in gc.get_objects() if type(o) in (MessageTable, BinaryVectors, FactIndex)
    ]
    seen, total = set[int](), 0
    while waiting:
        if id(each := waiting.pop()) not in seen and not isinstance(each, type):
            seen.add(id(each))
            total += sys.getsizeof(each)
            waiting += gc.get_referents(each)
    return total


def _report(*_: object) -> None:
    trim_heap_now()  # the job's minute is a thousand turns here, and a few in real life
    tasks = len(asyncio.all_tasks())
    if pid := os.fork():  # counting takes memory, which must not be the measured process's
        os.waitpid(pid, 0)
        return
    try:
        gc.collect()
        counts = {"tasks": tasks, "blocks": sys.getallocatedblocks(), "index": _index_bytes()}
        print(json.dumps(counts), flush=True)
    finally:
        os._exit(0)


if __name__ == "__main__":
    shorten_waits(draft=Pace.draft)
    cache._IN_USE_SECONDS = 1  # a year passes in half an hour
    idle._GAPS_IN_A_SILENCE = 0  # or the next sitting would always come before background work
    signal.signal(signal.SIGUSR1, _report)
    raise SystemExit(main(["run"]))
