"""How often recall finds a right fact, and how often it stays silent when there is none.

python -m benchmarks.facts FACTS QUERIES: `query`, `kind` and the facts to `expect` on each line.
A fact in the profile counts as found. No chat model is called, so the profile is sorted by a guess.
"""

import argparse
import asyncio
from collections import defaultdict
from pathlib import Path

from benchmarks.common import read_jsonl, scratch_app, share
from router_core.importers.facts import read_facts
from router_core.types import utc_now


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("facts", type=Path)
    parser.add_argument("queries", type=Path)
    options = parser.parse_args()
    items = read_jsonl(options.queries)
    async with scratch_app() as app:
        await app.store.facts.add(read_facts(options.facts), utc_now())
        caller = await app.terminal_caller()
        found = app.use_cases.inspection.recalled(caller, [item["query"] for item in items])
        outcomes, counts = defaultdict[str, list[bool]](list), []
        for item in items:
            (facts, profile), expected = await anext(found), item["expect"]
            is_found = any(fact.text in expected for fact in (*facts, *profile))
            counts += [len(facts)] if facts else []
            for group in ("all", item["kind"]):
                name = f"{'found' if expected else 'silent'}, {group}"
                outcomes[name].append(is_found if expected else not facts)
    print(f"{sum(counts) / len(counts):.1f} facts in a recall that has any")
    for name in sorted(outcomes):
        print(f"{name:26} {share(outcomes[name])}")


if __name__ == "__main__":
    asyncio.run(main())
