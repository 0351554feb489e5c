"""How often recall finds a right fact, and how often it stays silent when there is none.

python -m benchmarks.facts FACTS QUERIES: `query`, `kind` and the facts to `expect` on each line.
"""

import argparse
import asyncio
from collections import defaultdict
from pathlib import Path

from benchmarks.common import read_jsonl, scratch_app, share
from router_core.importers.facts import read_facts
from router_core.types import OWNER, utc_now


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("facts", type=Path)
    parser.add_argument("queries", type=Path)
    options = parser.parse_args()
    items = read_jsonl(options.queries)
    async with scratch_app() as app:
        await app.store.facts.add(read_facts(options.facts), utc_now())
        await app.memory.embed_missing()
        embedded = await app.embedder.many_queries(item["query"] for item in items)
        for title, vectors in {"words alone": {}, f"with {app.embedder.model}": embedded}.items():
            outcomes, counts = defaultdict[str, list[bool]](list), []
            for item in items:
                query, expected = item["query"], item["expect"]
                facts = await app.memory.recall(query, vectors.get(query), scopes=[OWNER])
                is_right = any(fact.text in expected for fact in facts) if expected else not facts
                counts += [len(facts)] if facts else []
                for group in ("all", item["kind"]):
                    outcomes[f"{'found' if expected else 'silent'}, {group}"].append(is_right)
            print(f"{title}: {sum(counts) / len(counts):.1f} facts in a recall that has any")
            for name in sorted(outcomes):
                print(f"  {name:26} {share(outcomes[name])}")
            if not embedded:
                break


if __name__ == "__main__":
    asyncio.run(main())
