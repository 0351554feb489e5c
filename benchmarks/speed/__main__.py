"""Strelka's speed beside the usual bot's, which is a bare client of the same servers.

python -m benchmarks.speed [PART…] [--messages FILE…] [--plot FILE]. `embedder`, `routing`, `chat`
and `real` use the configured servers and models, and a database of their own. `real` is `chat` and
then a crowd.
"""

import argparse
import asyncio
import logging
from itertools import product
from pathlib import Path
from statistics import mean, median
from typing import Any, get_args

from benchmarks import routing as roles
from benchmarks.common import DATA, read_jsonl, scratch_app
from benchmarks.speed import embedding, overhead, replier
from benchmarks.speed.chat import Run, converse, reading_only_the_new, replay, script
from benchmarks.speed.crowd import crowd
from benchmarks.speed.long_chat import long_chat_rows
from benchmarks.speed.meter import metered
from benchmarks.speed.simulator import MODELS, Engine
from bot.setup.ollama import existing_ollama
from router_core.settings import load_settings
from router_core.types import BUILT_IN_ROLES, FAST, INFRA

_MIDDLE = list(range(30, 61))
_EARLY, _LATE = list(range(10, 31)), list(range(980, 1001))
_CROWD_TIME_SCALE = 0.03
_CROWD_ORDERS = 3
_SLOWER_GAPS = (5, 30)

Options = argparse.Namespace


def row(what: str, ours: object, usual: object) -> None:
    print(f"| {what} | {ours} | {usual} |", flush=True)


def chat_rows(where: str, ours: Run, usual: Run) -> None:
    waits = [median(run.waits[n] for n in _MIDDLE) for run in (ours, usual)]
    shares = (f"{reading_only_the_new(run, usual, _MIDDLE):.0%}" for run in (ours, usual))
    ratio = f"{waits[1] / waits[0]:.0f}× quicker"
    row(f"{where}: first token, turns 30–60", f"{waits[0]:.2f} s, {ratio}", f"{waits[1]:.2f} s")
    row(f"{where}: turns that read only what is new", *shares)


async def crowd_rows(where: str, time_scale: float | None, **changes: Any) -> None:
    results = []
    for usual, substitute in ((True, False), (False, False), (False, True)):
        runs = []
        for seed in range(_CROWD_ORDERS if time_scale else 1):
            async with metered(time_scale, substitute=substitute, **changes) as meter:
                runs.append(await crowd(meter, seed, usual=usual))
        swaps, usually, worst = map(mean, zip(*runs, strict=True))
        results.append(f"{swaps:.1f} swaps; wait {usually:.0f} s mean, {worst:.0f} s worst")
    row(f"{where}: 12 people at once", results[1], results[0])
    row(f"{where}: the same, with substitution", results[2], results[0])


async def doubles(_: Options) -> None:
    both = (overhead.STRELKA, overhead.USUAL)
    own, visible = zip(*[await overhead.latencies(command) for command in both], strict=True)
    row(
        "doubles: update to model request, 1,000 facts, an embedder",
        *(f"{1000 * s:.1f} ms" for s in own),
    )
    row("doubles: first token to first visible text", *(f"{1000 * s:.1f} ms" for s in visible))
    crowds = [await overhead.many_chats(command) for command in both]
    row(f"doubles: {overhead.CHATS} chats at once", *crowds)
    starts = [
        await overhead.start_up(*each)
        for each in (("-m", "bot", "--help"), ("-c", "import aiogram"))
    ]
    row("`strelka --help`, against importing aiogram", *(f"{seconds:.2f} s" for seconds in starts))


async def simulated(_: Options) -> None:
    for version, role in product(get_args(Engine), (*BUILT_IN_ROLES, None)):
        is_long = (version, role) == ("current", FAST)
        texts = script(1000 if is_long else 60, russian=True)
        async with metered(0, version) as meter:
            ours, turns = await converse(meter, texts, role)
            usual = await replay(meter, turns, [*_EARLY, *_MIDDLE, *_LATE])
            model = meter.app.pool.roles[role].model if role else "routed freely"
        chat_rows(f"simulated {version} Ollama, {model}", ours, usual)
        if is_long:
            growth = (
                median(run.waits[n] for n in _LATE) / median(run.waits[n] for n in _EARLY)
                for run in (ours, usual)
            )
            row(
                "simulated: first token near turn 1,000 over near turn 20",
                *(f"{g:.2f}×" for g in growth),
            )
    await crowd_rows("simulated", _CROWD_TIME_SCALE)


async def pace(_: Options) -> None:
    engines = get_args(Engine)
    cases = [(role, engine, 0) for engine in engines for role in BUILT_IN_ROLES]
    for role, version, gap in [*cases, *((INFRA, engines[0], gap) for gap in _SLOWER_GAPS)]:
        ours, in_the_end = await replier.tokens_read(role, version, gap)
        kinds = ", ".join(f"{kind} {tokens:.0f}" for kind, tokens in ours.items())
        model, when = (
            list(MODELS)[BUILT_IN_ROLES.index(role)],
            f"after {gap} s" if gap else "at once",
        )
        row(
            f"simulated {version} Ollama, {model}: tokens read a turn, replying {when}",
            f"{sum(ours.values()):.0f} ({kinds}); {in_the_end:.0f} after the next pause",
            f"{await replier.tokens_read_by_a_bare_client(role, version):.0f}",
        )


async def embedder(options: Options) -> None:
    def told(waits: list[float]) -> str:
        return f"{1000 * median(waits):.0f} ms median, {1000 * mean(waits):.0f} mean"

    items = [item for file in options.messages for item in read_jsonl(file)]
    texts = embedding.mixed([item["turns"][0] for item in items])
    async with existing_ollama(load_settings()) as settings:
        bare = told(await embedding.bare_client(settings, texts))
        cases = {"no embedder": embedding.without_embedder}
        if name := settings.model_embed:
            cases[f"with {name}"] = embedding.with_embedder
            cases[f"while the router is fitted to {name}"] = embedding.during_fitting
        plain = list[float]()
        for case, measure in cases.items():
            waits = await measure(settings, texts)
            plain = plain or waits
            more = median(wait - its for wait, its in zip(waits, plain, strict=True))
            added = "" if plain is waits else f"; {1000 * more:+.0f} ms for the median message"
            row(f"real, {settings.model_fast}: first text, {case}", told(waits) + added, bare)


async def routing(options: Options) -> None:
    async with (
        existing_ollama(load_settings()) as settings,
        scratch_app(ollama_host=settings.ollama_host) as app,
    ):
        if settings.model_embed:
            await roles.fit(app)
        for file in options.messages:
            outcomes = await roles.outcomes(app, read_jsonl(file))
            sources = sorted(group for group in outcomes if group.startswith("from "))
            for group in ("all", *sources, roles.WAITED):
                what = group if group == roles.WAITED else f"an acceptable role, {group}"
                found = outcomes[group]
                row(f"{file.stem}: {what}", f"{mean(found):.1%} of {len(found)}", "")


async def chat(options: Options) -> None:
    async with existing_ollama(load_settings()) as settings:
        await long_chat_rows(row, settings, options.turns, options.plot)


async def real(options: Options) -> None:
    await chat(options)
    async with existing_ollama(load_settings()) as settings:
        await crowd_rows("real", None, ollama_host=settings.ollama_host)


async def main() -> None:
    every = (doubles, embedder, routing, pace, simulated, chat, real)
    parts = {part.__name__: part for part in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    parser.add_argument(
        "--messages",
        type=Path,
        nargs="+",
        default=[DATA / "everyday.jsonl"],
        help="for `embedder` and `routing`, in the format of benchmarks.routing",
    )
    parser.add_argument("--turns", type=int, default=60, help="of the real chat")
    parser.add_argument("--plot", type=Path, help="a PNG file for the real chat")
    options = parser.parse_args()
    if unknown := set(options.parts) - parts.keys():
        parser.error(f"there is no part {min(unknown)}")
    logging.getLogger("aiohttp").setLevel(logging.CRITICAL)  # a cancelled call is no error here
    logging.getLogger("router_core.memory").setLevel(logging.ERROR)  # nor a simulated reply
    row("What", "Strelka", "The usual bot")
    row("---", "---", "---")
    for name in options.parts or (name for name in parts if name != "chat"):
        await parts[name](options)


asyncio.run(main())
