"""What the embedder adds to the first text, on the configured Ollama.

Each message opens a chat of somebody with a household's facts. Every role uses FAST's model, so
that no swap is timed.
"""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import partial

from benchmarks.routing import fit
from benchmarks.speed.meter import Meter, metered
from benchmarks.speed.usual import usual_prompt
from router_core.prompt.tokens import TokenScale
from router_core.routing.adaptation import fit_to_embedder
from router_core.settings import Settings
from router_core.settings.roles import RoleTable
from router_core.text.tags import fact_from_note
from router_core.types import BUILT_IN_ROLES, FAST, OWNER, TurnRequest, utc_now
from training.recall.corpus import load_households

_MESSAGES = 60
_ANSWER_TOKENS = 8
_PAUSE_SECONDS = 0.2
_FITTING_SECONDS = 0.5


def mixed(texts: Sequence[str]) -> list[str]:
    """An even sample, in which every fifth is replaced by a question about a stored fact."""
    personal = [message.text for message in load_households()[0].messages if message.answers]
    return [
        personal[n // 5] if n % 5 == 4 else texts[n * len(texts) // _MESSAGES]
        for n in range(_MESSAGES)
    ]


@asynccontextmanager
async def _household(settings: Settings, embedder: str) -> AsyncIterator[Meter]:
    role = RoleTable(
        model=settings.model_fast, options={"num_predict": _ANSWER_TOKENS}, think=False
    )
    roles = dict.fromkeys(BUILT_IN_ROLES, role)
    async with metered(
        None, ollama_host=settings.ollama_host, model_embed=embedder, roles=roles
    ) as meter:
        app, notes = meter.app, load_households()[0].facts.values()
        await app.store.facts.add([fact_from_note(note, OWNER) for note in notes], utc_now())
        await app.background_work.learning.sorter.guess_missing()
        await app.memory.embed_missing()
        await app.retriever.warm((await app.terminal_chat()).readable)
        await meter.turn(TurnRequest(await app.terminal_chat(), "Hello"))
        yield meter


async def _waits(meter: Meter, texts: Sequence[str], pause: float = 0) -> list[float]:
    waits = []
    for number, text in enumerate(texts):
        await asyncio.sleep(pause)
        chat = await meter.app.terminal_chat(str(number))
        waits.append((await meter.turn(TurnRequest(chat, text)))[0])
    return waits


async def without_embedder(settings: Settings, texts: Sequence[str]) -> list[float]:
    async with _household(settings, "") as meter:
        return await _waits(meter, texts)


async def with_embedder(settings: Settings, texts: Sequence[str]) -> list[float]:
    async with _household(settings, settings.model_embed) as meter:
        await fit(meter.app)
        return await _waits(meter, texts)


async def during_fitting(settings: Settings, texts: Sequence[str]) -> list[float]:
    """Each message arrives while a batch of the router's sample is being embedded."""
    async with _household(settings, settings.model_embed) as meter:
        app = meter.app
        when_idle = partial(app.idle.run, pause=_PAUSE_SECONDS)
        fitting = asyncio.create_task(
            fit_to_embedder(app.router, app.embedder, app.settings.cache_dir, when_idle)
        )
        waits = await _waits(meter, texts, _PAUSE_SECONDS + _FITTING_SECONDS)
        fitting.cancel()
        await asyncio.wait([fitting])
        return waits


async def bare_client(settings: Settings, texts: Sequence[str]) -> list[float]:
    async with _household(settings, "") as meter:
        role, scale = meter.app.pool.roles[FAST], TokenScale()
        prompts = (usual_prompt([], [], text, settings.prompt_tokens, scale) for text in texts)
        return [await meter.request(role, prompt, _ANSWER_TOKENS) for prompt in prompts]
