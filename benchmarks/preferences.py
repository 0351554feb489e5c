"""How often a stated preference is in the prompt for a request that it bears on, on a real model.

python -m benchmarks.preferences PREFERENCES [FACTS]. Each line has a `household`, a `fact` and a
`query`. The preferences are shuffled among the other FACTS: one household's at a time, then all.
"""

import argparse
import asyncio
import json
import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.common import fast_model, read_jsonl, scratch_app, share
from bot.app import App
from router_core.engine.prompts import budget_for
from router_core.importers.facts import read_facts
from router_core.inference.embedder import LazyVector
from router_core.prompt.layout import fit_prompt
from router_core.types import OWNER, About, ChatMessage, NewFact, Recalled, TurnRequest, utc_now

_ANSWER_TOKENS = 80

Item = dict[str, Any]


async def _sorted(facts: Sequence[NewFact], by_model: bool) -> dict[str, About]:
    async with scratch_app() as app:
        sorter = app.background_work.learning.sorter
        await app.store.facts.add(facts, utc_now())
        await sorter.guess_missing()
        while by_model and (fact := await sorter.next_to_sort()):
            await sorter.sort(fact, fast_model(app))
        return {fact.text: fact.about for fact in await app.store.facts.newest(scopes=[OWNER])}


async def _prompt(app: App, query: str, *, with_profile: bool = True) -> Sequence[ChatMessage]:
    ask, retriever = TurnRequest(await app.terminal_chat(), query), app.retriever
    window, vector = await retriever.window(ask.chat, None), LazyVector(app.embedder, query)
    budget = await budget_for(fast_model(app).role, app.settings, app.store.state)
    recalled = await retriever.recall_facts(ask, vector, window, budget)
    if not with_profile:  # only the facts that the question asks about
        window = replace(window, profile=())
        recalled = Recalled((*await app.memory.recall(query, vector, scopes=[OWNER]),))
    return fit_prompt(ask, window, recalled, budget, app.settings.timezone).messages


async def _in_prompt(
    items: Sequence[Item], others: Sequence[NewFact], about: dict[str, About], answers: Path | None
) -> list[bool]:
    facts = [*others, *(NewFact(item["fact"], OWNER) for item in items)]
    random.Random(0).shuffle(facts)
    async with scratch_app() as app:
        await app.store.facts.add([replace(f, about=about[f.text]) for f in facts], utc_now())
        await app.memory.embed_missing()
        if answers:
            await _write_answers(app, items, answers)
        prompts = [await _prompt(app, item["query"]) for item in items]
    return [
        any(" ".join(item["fact"].split()) in message.content for message in prompt)
        for item, prompt in zip(items, prompts, strict=True)
    ]


async def _write_answers(app: App, items: Sequence[Item], file: Path) -> None:
    lines, model = [], fast_model(app)
    for with_profile in (True, False):
        for item in items:
            prompt = await _prompt(app, item["query"], with_profile=with_profile)
            answer = await model.server_state.reply(model.role, prompt, _ANSWER_TOKENS)
            line = item | {"with_profile": with_profile, "answer": answer}
            lines.append(json.dumps(line, ensure_ascii=False) + "\n")
    file.write_text("".join(lines), encoding="utf-8")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("preferences", type=Path)
    parser.add_argument("facts", type=Path, nargs="?")
    parser.add_argument("--guess", action="store_true", help="no model sorts the facts")
    parser.add_argument("--answers", type=Path, help="write the first household's answers here")
    options = parser.parse_args()
    items = read_jsonl(options.preferences)
    others = read_facts(options.facts) if options.facts else []
    about = await _sorted([*others, *(NewFact(e["fact"], OWNER) for e in items)], not options.guess)
    found: list[bool] = []
    for household in dict.fromkeys(item["household"] for item in items):
        own = [item for item in items if item["household"] == household]
        found += await _in_prompt(own, others, about, None if found else options.answers)
    print(f"one household at a time {share(found)}")
    print(f"all at once             {share(await _in_prompt(items, others, about, None))}")


if __name__ == "__main__":
    asyncio.run(main())
