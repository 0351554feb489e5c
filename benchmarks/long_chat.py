"""Plants 20 details in a 1,000-turn chat, in mode `llm`, and asks about each at the end.

python -m benchmarks.long_chat [--scripted], with the models configured. The other turns are lines
of the router's corpus, and the profile is full. Answers are cut short, to save time.
"""

import argparse
import asyncio
import random
from collections.abc import Sequence
from contextlib import aclosing
from datetime import timedelta
from pathlib import Path
from typing import Any

from benchmarks.common import DATA, read_jsonl, scratch_app, share
from router_core.events import Finished
from router_core.inference.backend import Done, Stream, TextChunk
from router_core.settings import RoleConfig
from router_core.settings.roles import RoleTable
from router_core.settings.servers import MAIN_SERVER
from router_core.types import (
    OWNER,
    SMART,
    About,
    ChatMessage,
    NewFact,
    SortedBy,
    Topic,
    TurnRequest,
    utc_now,
)
from training.routing.corpus import load_corpus

_TURNS = 1000
_ANSWER_TOKENS = 24


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scripted", action="store_true", help="corpus lines answer, not a model")
    parser.add_argument("--details", type=Path, default=DATA / "details.jsonl")
    options, draw = parser.parse_args(), random.Random(0)
    lines = [turns[0].text for turns in load_corpus()]
    details, messages = read_jsonl(options.details), draw.sample(lines, _TURNS)
    for number, detail in enumerate(details):
        messages[10 + number * (_TURNS - 100) // len(details)] = detail["said"]

    plain = {SMART: RoleTable(think=False)}
    async with scratch_app(rag_mode="llm", auto_memory="off", verifier="off", roles=plain) as app:
        prompts: list[Sequence[ChatMessage]] = []
        backend = app.pool.queues[MAIN_SERVER].server_state.backend
        real_chat, place = backend.chat, await app.terminal_chat()

        async def chat(
            role: RoleConfig, sent: Sequence[ChatMessage], tokens: int, **more: Any
        ) -> Stream:
            prompts.append(sent)
            if options.scripted:
                yield TextChunk(" ".join(draw.sample(lines, 4)))
                yield Done(False, None, None)
                return
            limit = min(tokens, _ANSWER_TOKENS)
            async with aclosing(real_chat(role, sent, limit, **more)) as pieces:
                async for piece in pieces:
                    yield piece

        backend.chat = chat  # type: ignore[method-assign,assignment]
        likes = About(Topic.LIKES, SortedBy.MODEL)
        notes = (each["fact"] for each in read_jsonl(DATA / "preferences-dev.jsonl"))
        stored = await app.store.facts.add(
            [NewFact(t, OWNER, about=likes) for t in notes], utc_now()
        )
        await app.store.facts.mark_compared([fact for fact, _ in stored])
        await app.memory.embed_missing()
        appended, before = list[bool](), list[ChatMessage]()
        sizes, present, quoting, start = [], [], [], utc_now() - timedelta(days=20)
        for number, text in enumerate([*messages, *(detail["asked"] for detail in details)]):
            prompts.clear()
            ask = TurnRequest(place, text, start + timedelta(minutes=20 * number))
            async for event in app.engine.run_turn(ask):
                sizes += [event.turn.trace.prompt_tokens] if isinstance(event, Finished) else []
            appended.append([*prompts[0][: len(before)]] == before)
            before = [*prompts[0]]
            quoting.append("<relevant_history>" in prompts[0][-1].content)
            if number >= _TURNS:
                key = details[number - _TURNS]["key"]
                present.append(any(key in message.content for message in prompts[0]))
            await app.background_work.finish(pre_read=False)
            while number % 16 == 15 and await app.history.embed_missing():
                pass
    print(f"details in the prompt {share(present)}")
    print(f"prompts that only add to the one before {share(appended)}")
    print(f"other turns with an excerpt, of the last 100 {share(quoting[_TURNS - 100 : _TURNS])}")
    print(
        f"largest prompt: {max(sizes[:100])} tokens in turns 1-100, {max(sizes[-100:])} at the end"
    )


if __name__ == "__main__":
    asyncio.run(main())
