"""Twelve people with mixed roles, all at once; and a person who arrives during background work."""

import asyncio
import random
import statistics
import time
from itertools import groupby

from benchmarks.speed.meter import Meter
from router_core.prompt.sections import PERSONA
from router_core.types import FAST, ChatContext, ChatMessage, Turn, TurnRequest, user_scope

_QUESTIONS = (
    *(
        "What is the capital of Peru?",
        "How do I list ZFS snapshots?",
        "Prove that 91 is not prime.",
    ),
    "Suggest a name for a cat.",
    "Which port does sshd use?",
    "Solve 3x + 7 = 31 for x.",
    "Who wrote Hamlet?",
    "How do I restart nginx?",
    "What is the complexity of binary search?",
    *(
        "Say good morning in French.",
        "docker logs for one container",
        "Is 221 a prime number? Why?",
    ),
)
_TRIALS = 7


def _place(number: int) -> ChatContext:
    return ChatContext("telegram", str(number), user_scope(number), user_scope(number), ())


async def crowd(meter: Meter, seed: int, *, usual: bool) -> tuple[int, float, float]:
    """Swaps, and the mean and worst wait. Each model has answered once, so it has been timed."""
    app = meter.app
    for number, role in enumerate(app.pool.roles, 100):
        await meter.turn(TurnRequest(_place(number), "Name a fruit and describe it.", role=role))
    del meter.calls[:-1]
    order = random.Random(seed).sample(_QUESTIONS, len(_QUESTIONS))
    if usual:
        in_order, started = asyncio.Lock(), time.perf_counter()

        async def wait(number: int, text: str) -> float:
            role = app.pool.roles[app.router.route(text).role]
            async with in_order:
                queued = (time.perf_counter() - started) / (
                    meter.gpu.time_scale if meter.gpu else 1
                )
                messages = [ChatMessage("system", PERSONA), ChatMessage("user", text)]
                return queued + await meter.request(role, messages, 1024)
    else:

        async def wait(number: int, text: str) -> float:
            return (await meter.turn(TurnRequest(_place(number), text)))[0]

    waits = await asyncio.gather(*(wait(*each) for each in enumerate(order)))
    swaps = len(list(groupby(call.model for call in meter.calls))) - 1
    return swaps, statistics.mean(waits), max(waits)


async def interruption(meter: Meter, turns: list[Turn]) -> tuple[list[float], list[float]]:
    """The delay that a summary in progress adds: for Strelka, and for a bot that lets it finish."""
    app, role, numbers = meter.app, meter.app.pool.roles[FAST], iter(range(200, 300))

    async def newcomer() -> float:
        return (await meter.turn(TurnRequest(_place(next(numbers)), "Name a fruit.", role=FAST)))[0]

    def transcript(trial: int) -> list[ChatMessage]:
        block = turns[trial * (len(turns) - 8) // _TRIALS :][:8]
        said = [
            m
            for t in block
            for m in (ChatMessage("user", t.question), ChatMessage("assistant", t.answer))
        ]
        return [*said, ChatMessage("user", "Summarise everything above.")]

    async def summarise(trial: int) -> None:
        async with app.pool.background(role) as model:
            assert model is not None
            await model.reply(transcript(trial), 200)

    alone, ours, theirs = statistics.median([await newcomer() for _ in range(3)]), [], []
    for trial in range(_TRIALS):
        work = asyncio.create_task(summarise(trial))
        await asyncio.sleep(pause := 0.3 + 0.37 * trial)
        if not work.done():
            ours.append(await newcomer() - alone)
        await asyncio.wait([work])
        if trial < 3:
            await newcomer()  # so that the transcript is not in the cache
            started = time.perf_counter()
            await meter.request(role, transcript(trial), 200)
            theirs.append(max(0, time.perf_counter() - started - pause))
    return ours, theirs
