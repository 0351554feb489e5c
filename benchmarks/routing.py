"""Share of turns routed to an acceptable role, on words alone and with the configured embedder.

python -m benchmarks.routing FILE, where each line has `lang`, `source`, `turns`, and for each turn
the acceptable `roles`.
"""

import argparse
import asyncio
from collections import defaultdict
from pathlib import Path
from typing import Any

from benchmarks.common import read_jsonl, scratch_app, share
from bot.app import App
from router_core.inference.embedder import LazyVector
from router_core.routing.adaptation import fit_to_embedder
from router_core.settings import load_settings

WAITED = "waited for the embedder"


async def outcomes(app: App, items: list[dict[str, Any]]) -> dict[str, list[bool]]:
    """Whether each turn was routed well, by its group; and under `WAITED`, whether it did."""
    found = defaultdict[str, list[bool]](list)
    for item in items:
        messages = [LazyVector(app.embedder, text) for text in item["turns"]]
        kind = "dialogues" if len(messages) > 1 else "single messages"
        routes = await app.router.route_dialogue(messages)
        for message, route, acceptable in zip(messages, routes, item["roles"], strict=True):
            found[WAITED].append(message.vector is not None)
            for group in ("all", item["lang"], kind, f"from {item['source']}"):
                found[group].append(route.role in acceptable)
    return found


async def fit(app: App) -> None:
    """With the vectors that the bot has cached, since embedding the sample takes minutes."""
    if not await fit_to_embedder(app.router, app.embedder, load_settings().cache_dir):
        raise SystemExit(f"The embedding model '{app.embedder.model}' cannot be used.")


async def _report(title: str, app: App, items: list[dict[str, Any]]) -> None:
    print(title)
    for group, found in sorted((await outcomes(app, items)).items()):
        print(f"  {group:40} {share(found)}")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    items = read_jsonl(parser.parse_args().file)
    async with scratch_app() as app:
        await _report("words alone", app, items)
        if app.embedder.model:
            await fit(app)
            await _report(f"with {app.embedder.model}", app, items)


if __name__ == "__main__":
    asyncio.run(main())
