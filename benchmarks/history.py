"""Recall@10 of the history search: the mean share of a question's evidence among ten results.

python -m benchmarks.history FOLDER, with a NAME.messages.jsonl and a NAME.questions.jsonl for each
conversation.
"""

import argparse
import asyncio
import statistics
from collections import defaultdict
from pathlib import Path

from benchmarks.common import read_jsonl, scratch_app
from router_core.importers.history import read_history
from router_core.types import OWNER, utc_now


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    recalls = defaultdict[str, list[float]](list)
    for file in sorted(parser.parse_args().folder.glob("*.messages.jsonl")):
        items = read_jsonl(file.with_name(file.name.replace(".messages.", ".questions.")))
        async with scratch_app() as app:
            await app.store.archive.add_imported(read_history(file), OWNER, utc_now())
            while await app.history.embed_missing():
                pass
            embedded = await app.embedder.many_queries(item["query"] for item in items)
            for item in items:
                query, evidence = item["query"], set(item["evidence"])
                ways = {"words alone": None} | (
                    {f"with {app.embedder.model}": embedded[query]} if embedded else {}
                )
                for title, vector in ways.items():
                    hits = await app.history.search(query, vector, utc_now(), scopes=[OWNER])
                    found = evidence & {hit.message.ref for hit in hits[:10]}
                    for group in ("all", f"category {item.get('category')}"):
                        recalls[f"{title}, {group}"].append(len(found) / len(evidence))
    for name, values in sorted(recalls.items()):
        print(f"{name:34} {statistics.mean(values):.3f}  ({len(values)} questions)")


if __name__ == "__main__":
    asyncio.run(main())
