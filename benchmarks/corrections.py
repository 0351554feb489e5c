"""How often a new fact is rightly taken as new, the same, extending or replacing, on a real model.

python -m benchmarks.corrections [FILE]. Each line has the `old` facts, a `message`, the `fact` in
it, their `relation` and its `target`. With --extract, the fact comes from the message.
"""

import argparse
import asyncio
from collections import defaultdict
from pathlib import Path
from typing import Any

from benchmarks.common import DATA, fast_model, read_jsonl, scratch_app, share
from bot.app import App
from router_core.memory.extraction.extractor import read_facts
from router_core.types import NewFact, Origin, Scope, Source


async def _verdict(app: App, scope: Scope, item: dict[str, Any], text: str) -> tuple[str, Any]:
    learning = app.background_work.learning
    for old in item["old"]:
        await learning.editor.remember(NewFact(old, scope))
    new = NewFact(text, scope, origin=Origin(Source.EXTRACTED, 1, item["message"]))
    found = await learning.editor.compare(await learning.sorter.guessed(new), fast_model(app))
    return (found.relation, item["old"].index(found.old.text)) if found else ("new", None)


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, nargs="?", default=DATA / "corrections.jsonl")
    parser.add_argument("--extract", action="store_true")
    parser.add_argument("--show", action="store_true", help="print each line that went wrong")
    options = parser.parse_args()
    items, outcomes = read_jsonl(options.file), defaultdict[str, list[bool]](list)
    async with scratch_app() as app:
        texts = [item["fact"] for item in items]
        for at, item in enumerate(items if options.extract else ()):
            [stated] = await read_facts([item["message"]], fast_model(app)) or [[]]
            texts[at] = stated[-1].text if stated else ""
            outcomes["a fact was extracted"].append(bool(stated))
        for at, (item, text) in enumerate(zip(items, texts, strict=True)):
            got = await _verdict(app, Scope(f"user:{at}"), item, text) if text else ("none", None)
            is_right = got == (item["relation"], item["target"])
            for group in ("all", item["lang"], item["relation"]):
                outcomes[f"right, {group}"].append(is_right)
            outcomes["wrongly offered for replacing"].append(got[0] == "replaces" and not is_right)
            if options.show and not is_right:
                print(item["relation"], item["target"], "->", *got, text, item["old"], flush=True)
    for name, values in outcomes.items():
        print(f"{name:30} {share(values)}")


if __name__ == "__main__":
    asyncio.run(main())
