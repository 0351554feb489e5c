"""Share of turns routed to an acceptable role, on words alone and with the configured embedder.

python -m benchmarks.routing FILE, where each line has `lang`, `turns`, and for each turn the
acceptable `roles`.
"""

import argparse
import asyncio
import statistics
import time
from collections import defaultdict
from contextlib import aclosing
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import read_jsonl, share
from router_core.inference.embedder import Embedder, Vectors
from router_core.inference.ollama import OllamaServer
from router_core.routing.adaptation import fit_to_embedder
from router_core.routing.classifier import shipped_classifier
from router_core.routing.decision import PastTurn
from router_core.routing.router import Router
from router_core.settings import load_settings


def measure(router: Router, vectors: dict[str, Vectors], items: list[dict[str, Any]]) -> None:
    outcomes, seconds, scores = defaultdict[str, list[bool]](list), [], []
    for item in items:
        past: list[PastTurn] = []
        kind = "dialogues" if len(item["turns"]) > 1 else "single messages"
        for text, acceptable in zip(item["turns"], item["roles"], strict=True):
            started = time.perf_counter()
            route = router.route(text, past, vector=vectors.get(text))
            seconds.append(time.perf_counter() - started)
            past.append(PastTurn(text, route.role))
            scores.append(route.scores[route.role])
            for group in ("all", item["lang"], kind):
                outcomes[group].append(route.role in acceptable)
    for group in sorted(outcomes):
        print(f"  {group:16} {share(outcomes[group])}")
    print(f"  median time      {1000 * statistics.median(seconds):.2f} ms, any embedding aside")
    print(f"  calibration gap  {_calibration_gap(scores, outcomes['all']):.1%}")


def _calibration_gap(scores: list[float], outcomes: list[bool]) -> float:
    """How far the winning score is from the share that was right, over ten bands of score."""
    bands = np.minimum(np.array(scores) * 10, 9).astype(int)
    return float(np.abs(np.bincount(bands, np.array(scores) - outcomes)).sum() / len(scores))


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    items, settings = read_jsonl(parser.parse_args().file), load_settings()
    router = Router(shipped_classifier(), settings.role_configs)
    print("words alone")
    measure(router, {}, items)
    if settings.model_embed:
        async with aclosing(OllamaServer(settings)) as server:
            embedder, started = Embedder(server, settings.model_embed), time.perf_counter()
            if not await fit_to_embedder(router, embedder, settings.cache_dir):
                raise SystemExit(f"{embedder.model} cannot be used.")
            print(f"with {embedder.model}, ready in {time.perf_counter() - started:.0f} s")
            texts = (text for item in items for text in item["turns"])
            measure(router, await embedder.many_queries(texts), items)


if __name__ == "__main__":
    asyncio.run(main())
