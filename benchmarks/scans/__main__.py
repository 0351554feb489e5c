"""Fails if a scan of text is worse than linear, or a message holds the event loop over 100 ms.

python -m benchmarks.scans [patterns] [functions] [stalls] [--only REGEX]
"""

import argparse
import asyncio
import gc
import logging
import re
import sys
from collections.abc import Iterator
from typing import Any

from benchmarks.scans.discovery import source_files, uses_in
from benchmarks.scans.functions import FUNCTIONS
from benchmarks.scans.growth import Scan, faster_than_linear
from benchmarks.scans.stalls import LONGEST_STALL_SECONDS, Scene, new_world, scenes
from benchmarks.scans.texts import UNITS, Run, runs_for
from benchmarks.scans.worst import ANSWERS, MESSAGES

Outcomes = Iterator[tuple[str, object]]
"""What was checked, and its fault if it has one."""
_OWNERS_PATTERNS = "router_core/settings/command_parameters.py"  # they come from strelka.toml


def patterns(only: re.Pattern[str]) -> Outcomes:
    for use in uses_in(file for file in source_files() if only.search(str(file))):
        if use.pattern:
            texts = {str(run): run.text for run in runs_for(use.pattern)}
            growth = faster_than_linear(_scan(use.pattern, use.method), texts, 600)
            yield f"{use.where} {use.method} {use.pattern.pattern[:40]!r}", growth
        elif not use.where.startswith(_OWNERS_PATTERNS):
            yield use.where, "its pattern cannot be worked out; build it from constants"


def _scan(pattern: re.Pattern[Any], method: str) -> Scan:
    """`sub`, `split` and `finditer` walk a text as `findall` does."""
    scan: Scan = getattr(pattern, method if method.endswith(("match", "search")) else "findall")
    return scan if isinstance(pattern.pattern, str) else lambda text: scan(text.encode())  # type: ignore[arg-type]


def functions(only: re.Pattern[str]) -> Outcomes:
    runs = (Run(unit, "x ", " x") for unit in UNITS)
    texts = {str(run): run.text for run in runs} | MESSAGES | ANSWERS
    gc.freeze()  # as `strelka run` does, or one walk over all the modules counts as a scan's time
    for name in filter(only.search, FUNCTIONS):
        yield name, faster_than_linear(FUNCTIONS[name], texts, 2000)


def stalls(only: re.Pattern[str]) -> Outcomes:
    async def play(scene: Scene) -> float:
        async with new_world() as world:
            return await scene(world)

    for name, scene in scenes():
        if only.search(name):
            seconds = asyncio.run(play(scene))
            print(f"{1000 * seconds:6.0f} ms  {name}", flush=True)
            yield name, "it held the event loop" if seconds > LONGEST_STALL_SECONDS else None


def main() -> int:
    parts = {each.__name__: each for each in (patterns, functions, stalls)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; all by default")
    parser.add_argument("--only", type=re.compile, default="", help="files or names to check")
    arguments, failed = parser.parse_args(), False
    logging.disable(logging.WARNING)
    for part in arguments.parts or parts:
        faults = []
        for name, fault in parts[part](arguments.only):
            faults.append(bool(fault))
            if fault:
                print(f"FAILED {name}: {fault}", flush=True)
        print(f"{part}: {len(faults)} checked, {sum(faults)} failed", flush=True)
        failed |= any(faults)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
