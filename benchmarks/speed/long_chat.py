"""A long chat on the server and model of the FAST role, counting the tokens that it really reads.

The server may be an Ollama or an OpenAI-compatible one, such as llama-server. For a slow model,
lower STRELKA_PROMPT_TOKENS and the role's `num_predict`.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.speed.chat import converse, replay, script
from benchmarks.speed.crowd import interruption
from benchmarks.speed.meter import Call, Meter, metered
from benchmarks.speed.plot import draw
from bot.app import App
from router_core.settings import Settings
from router_core.settings.roles import RoleTable
from router_core.settings.servers import MAIN_SERVER
from router_core.text.tags import fact_from_note
from router_core.types import BUILT_IN_ROLES, FAST, OWNER, SortedBy, utc_now
from training.recall.corpus import load_households

_SAMPLED = 8
"""The usual bot, which is slow, answers only this many of the last turns."""


async def long_chat_rows(
    row: Callable[[str, str, str], None], settings: Settings, turns: int, plot: Path | None
) -> None:
    role = settings.role_configs[FAST]
    table = RoleTable(model=role.model, options=dict(role.options), think=role.think)
    only_that_model: dict[str, Any] = {
        "ollama_host": settings.ollama_host,
        "servers": {MAIN_SERVER: settings.server_configs[role.server]},
        "roles": dict.fromkeys(BUILT_IN_ROLES, table),
    }
    last = list(range(turns - _SAMPLED + 1, turns + 1))
    async with metered(None, **only_that_model) as meter:
        await _store_settled_facts(meter.app)
        whole_chat = Meter(meter.app, None)  # `converse` clears the other's calls at each turn
        ours, answered = await converse(meter, script(turns, russian=False), FAST)
        all_calls = list(whole_chat.calls)
        usual = await replay(meter, answered, last)
        delays = await interruption(meter, answered)

    if plot:
        draw(ours, usual, f"One chat with {role.model}", plot)
    where = f"{role.model}, ceiling {settings.prompt_tokens:,}"
    both = (ours, usual)
    row(
        f"{where}: median first token, turns {last[0]}–{turns}",
        *(f"{median(run.waits[n] for n in last):.2f} s" for run in both),
    )
    row(
        f"{where}: mean tokens read before it",
        *(_mean_read([run.calls[n] for n in last], _SAMPLED) for run in both),
    )
    waits = [wait for number, wait in ours.waits.items() if number > 1]
    row(
        f"{where}: first token, turns 2–{turns}",
        f"{median(waits):.2f} s median, {max(waits):.2f} s worst",
        "",
    )
    row(f"{where}: tokens read a turn, idle work included", _mean_read(all_calls, turns), "")
    told = (f"{median(d):.2f} s median, {max(d):.2f} s worst" if d else "none" for d in delays)
    row(f"{where}: delay from background work", *told)


async def _store_settled_facts(app: App) -> None:
    """The chat's facts as old ones, so that comparing and sorting them is not counted."""
    store, notes = app.store.facts, load_households()[0].facts.values()
    added = await store.add([fact_from_note(note, OWNER) for note in notes], utc_now())
    await app.background_work.learning.sorter.guess_missing()
    facts = await store.to_sort(SortedBy.GUESS, len(added))
    await store.save_about({fact: replace(fact.about, sorted_by=SortedBy.MODEL) for fact in facts})
    await store.mark_compared([fact for fact, _ in added])


def _mean_read(calls: Iterable[Call], turns: int) -> str:
    total = 0
    for done in (call.done for call in calls if call.done):
        if done.prompt_tokens is None or done.cached_tokens is None:
            return "the server does not say"
        total += done.prompt_tokens - done.cached_tokens
    return f"{total / turns:.0f}"
