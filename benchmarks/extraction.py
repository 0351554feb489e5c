"""How many messages with a lasting fact get one extracted, and how many others, on a real model.

python -m benchmarks.extraction [FILE]: a `message` on each line, and what of it to `keep`.
"""

import argparse
import asyncio
from collections import defaultdict
from pathlib import Path

from benchmarks.common import DATA, fast_model, read_jsonl, scratch_app, share
from router_core.memory.extraction.extractor import read_facts
from router_core.memory.extraction.gate import candidates
from router_core.memory.extraction.request import Stated


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, nargs="?", default=DATA / "statements.jsonl")
    parser.add_argument("--together", type=int, default=1, help="messages in one call")
    parser.add_argument("--every", type=int, default=1, help="take every Nth line")
    parser.add_argument("--show", action="store_true", help="print each message that went wrong")
    options = parser.parse_args()
    items, outcomes = read_jsonl(options.file)[:: options.every], defaultdict[str, list[bool]](list)
    passed = [item for item in items if candidates(item["message"])]
    found = dict[str, list[Stated]]()
    async with scratch_app() as app:
        for start in range(0, len(passed), options.together):
            texts = [item["message"] for item in passed[start : start + options.together]]
            stated = await read_facts(texts, fast_model(app))
            outcomes["replies that did not parse"].append(stated is None)
            found |= dict(zip(texts, stated or (), strict=False))
    for item in items:
        facts, kind = found.get(item["message"], []), "lasting" if item["keep"] else "others"
        outcomes[f"{kind}, past the gate"].append(item in passed)
        for group in ("all", *filter(None, [item.get("lang")])):
            outcomes[f"{kind}, kept, {group}"].append(bool(facts))
        if options.show and bool(facts) != bool(item["keep"]):
            print(repr(item["message"]), item in passed, "->", [fact.text for fact in facts])
    for name in sorted(outcomes):
        print(f"{name:28} {share(outcomes[name])}")


if __name__ == "__main__":
    asyncio.run(main())
