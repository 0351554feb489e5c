"""Precision and recall of extraction, on a real model.

python -m benchmarks.extraction MODEL [FILE]. A fact is right if it has all the key words of one of
its message's `keep` entries.
"""

import argparse
import asyncio
from pathlib import Path

from benchmarks.common import DATA, read_jsonl, scratch_app, share
from router_core.inference.pool import BackgroundModel
from router_core.memory.editor import CONFIDENT
from router_core.memory.extraction.extractor import Extractor
from router_core.memory.extraction.statements import statements
from router_core.settings import RoleConfig
from router_core.settings.servers import MAIN_SERVER
from router_core.types import FAST, OWNER


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("file", type=Path, nargs="?", default=DATA / "statements.jsonl")
    parser.add_argument("--show", action="store_true", help="print each message that went wrong")
    options = parser.parse_args()
    right, confident, found, calls, unreadable = (list[bool]() for _ in range(5))
    async with scratch_app() as app:
        extractor = Extractor(app.store, app.fact_editor, "suggest")
        model = BackgroundModel(
            app.pool.queues[MAIN_SERVER].server_state, RoleConfig(FAST, options.model)
        )
        for item in read_jsonl(options.file):
            facts = await extractor.read(item["message"], OWNER, model)
            calls.append(bool(statements(item["message"])))
            unreadable += [facts is None] * calls[-1]
            has = [
                [all(key in fact.text.lower() for key in keys) for keys in item["keep"]]
                for fact in facts or ()
            ]
            right += map(any, has)
            sure = (fact.origin.confidence >= CONFIDENT for fact in facts or ())
            confident += (any(row) for row, is_sure in zip(has, sure, strict=True) if is_sure)
            found += (any(row[n] for row in has) for n in range(len(item["keep"])))
            if (
                options.show
                and calls[-1]
                and (not all(map(any, has)) or bool(has) != bool(item["keep"]))
            ):
                print(repr(item["message"]), "->", [fact.text for fact in facts or ()], flush=True)
    print(f"precision                 {share(right)}")
    print(f"  of the confident facts  {share(confident)}")
    print(f"recall                    {share(found)}")
    print(f"messages that cost a call {share(calls)}")
    print(f"replies that did not parse{share(unreadable)}")


if __name__ == "__main__":
    asyncio.run(main())
