"""Tokens that a simulated GPU reads for each turn of a chat, at the pace of the person in it.

Every request counts, also those of background work and those that a turn cancels.
"""

import asyncio
from collections import Counter
from typing import Any

from benchmarks.common import scratch_app
from benchmarks.speed.chat import script
from benchmarks.speed.meter import simulated_settings
from benchmarks.speed.simulator import Engine, SimulatedGpu
from benchmarks.speed.usual import usual_prompt
from router_core.events import Failed
from router_core.prompt.sections import PERSONA
from router_core.prompt.tokens import TokenScale
from router_core.settings import Settings
from router_core.types import ChatMessage, Role, TurnRequest, utc_now

TURNS, CEILING = 150, 2400
_ANSWER_TOKENS = 200  # with its question, a turn has about 220
_TIME_SCALE = 0.01


def _kind(body: dict[str, Any]) -> str:
    if schema := body.get("format"):
        return "reader" if "anyOf" in schema or "actions" in schema["properties"] else "facts"
    only_reads = body["options"]["num_predict"] == 1
    if not body["messages"][0]["content"].startswith(PERSONA):
        return "reader" if only_reads else "summaries and facts"
    return "reading ahead" if only_reads else "answers"


def _a_turn(gpu: SimulatedGpu) -> dict[str, float]:
    tokens = Counter[str]()
    for body, read in gpu.reads:
        tokens[_kind(body)] += read
    return {kind: count / TURNS for kind, count in tokens.most_common()}


async def tokens_read(role: Role, engine: Engine, gap: float) -> tuple[dict[str, float], float]:
    """By the kind of request while the chat lasts, and in all once the idle work is done too.

    The person writes `gap` simulated seconds after each answer.
    """
    pause = Settings.model_fields["pause_seconds"].default * _TIME_SCALE
    async with (
        SimulatedGpu(_TIME_SCALE, engine, _ANSWER_TOKENS) as gpu,
        scratch_app(**simulated_settings(gpu), prompt_tokens=CEILING, pause_seconds=pause) as app,
    ):
        chat = await app.terminal_chat()
        await app.store.sessions.pin(await app.store.sessions.open(chat, utc_now()), role)
        background = asyncio.create_task(app.background_work.run())
        for text in script(TURNS, russian=False):
            caller = await app.terminal_caller()
            ask = TurnRequest(chat, text, own_words=text, caller=caller)
            async for event in app.engine.run_turn(ask):
                if isinstance(event, Failed):
                    raise SystemExit(str(event.error))
            await asyncio.sleep(gap * _TIME_SCALE)
        background.cancel()
        await asyncio.wait([background])
        during = _a_turn(gpu)
        await app.background_work.finish()
        return during, sum(_a_turn(gpu).values())


async def tokens_read_by_a_bare_client(role: Role, engine: Engine) -> float:
    async with (
        SimulatedGpu(0, engine, _ANSWER_TOKENS) as gpu,
        scratch_app(**simulated_settings(gpu)) as app,
    ):
        config, history = app.pool.roles[role], list[ChatMessage]()
        server = app.pool.queues[config.server].server_state
        for text in script(TURNS, russian=False):
            prompt = usual_prompt(history, [], text, CEILING, TokenScale())
            answer = await server.reply(config, prompt, _ANSWER_TOKENS)
            history += [prompt[-1], ChatMessage("assistant", answer)]
        return sum(_a_turn(gpu).values())
