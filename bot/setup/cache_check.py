"""The doctor's check that each role's model keeps a conversation in its cache."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress

from bot.app import open_app
from bot.reports.health import Finding, Level
from bot.runtime.instance import is_alive
from bot.setup.console import Console
from bot.setup.ollama import existing_ollama
from router_core.errors import ModelError, StoreError
from router_core.inference.backend import Backend
from router_core.inference.cache_probe import (
    FULL_TOKENS,
    SHORTEST_TOKENS,
    TwoTurns,
    affordable_tokens,
    two_turns,
)
from router_core.inference.models import is_in_the_cloud, short_name
from router_core.inference.ollama import OllamaServer
from router_core.inference.versions import LLAMA_SERVER_ENGINE
from router_core.prompt.budget import Budget
from router_core.prompt.tokens import TokenScale
from router_core.settings import RoleConfig, Settings
from router_core.store.opening import LostDatabase

LIMIT_SECONDS = 180
_TIMEABLE_SECONDS = 0.25


async def cache_findings(settings: Settings) -> list[Finding]:
    """One finding for each model. None is `BAD`, since a lost cache only makes answers slow."""
    findings = []
    # The other checks have named a database or a model that cannot be used.
    with suppress(LostDatabase, StoreError):
        async with existing_ollama(settings) as pointed, open_app(pointed) as app:
            for roles in _by_model(app.pool.roles.values()):
                backend = app.pool.queues[roles[0].server].server_state.backend
                if await _is_available(backend, roles[0]):
                    findings.append(await _finding(settings, backend, roles))
    return findings


def _by_model(roles: Iterable[RoleConfig]) -> list[list[RoleConfig]]:
    sharing: dict[tuple[str, str], list[RoleConfig]] = {}
    for role in roles:
        sharing.setdefault((role.server, short_name(role.model)), []).append(role)
    return list(sharing.values())


async def _finding(settings: Settings, backend: Backend, roles: list[RoleConfig]) -> Finding:
    try:
        async with asyncio.timeout(LIMIT_SECONDS):
            level, verdict = await _check(settings, backend, roles[0])
    except TimeoutError:
        level, verdict = Level.WARNING, f"was not measured: it took over {LIMIT_SECONDS} s."
    except ModelError as error:
        level, verdict = Level.WARNING, f"was not measured: {error}"
    names = ", ".join(role.name for role in roles)
    return Finding(level, f"The cache of {roles[0].model} ({names}) {verdict}")


async def _is_available(backend: Backend, role: RoleConfig) -> bool:
    try:
        offered = await backend.offered()
    except ModelError:
        return False
    # llama.cpp answers to any name.
    return not isinstance(backend, OllamaServer) or short_name(role.model) in offered


async def _check(settings: Settings, backend: Backend, role: RoleConfig) -> tuple[Level, str]:
    if isinstance(backend, OllamaServer) and is_in_the_cloud(role.model):
        return Level.GOOD, "was not measured: the model runs in Ollama's cloud."
    bot_runs = is_alive(settings.data_dir)
    if bot_runs and await _would_swap(settings, backend, role):
        return Level.GOOD, (
            "was not measured, so as not to unload the running bot's model. "
            "Stop the bot to measure it."
        )
    Console().say(f"Measuring the cache of {role.model}, for up to {LIMIT_SECONDS} s…")
    ceiling = Budget(settings.prompt_tokens, settings.context_tokens, TokenScale()).ceiling
    wanted = min(FULL_TOKENS, ceiling)
    if (affordable := await affordable_tokens(backend, role)) < SHORTEST_TOKENS:
        return Level.WARNING, (
            "was not measured: the model reads too slowly here. A smaller one would answer sooner."
        )
    turns = await two_turns(backend, role, min(wanted, affordable))
    if not turns.is_counted and turns.first.seconds < _TIMEABLE_SECONDS:
        return Level.GOOD, (
            f"cannot be timed: the model reads {turns.first.tokens:,} tokens "
            f"in {turns.first.seconds:.2f} s even without it."
        )
    if not turns.holds:
        verdict = f"does not hold: {_measured(turns)} {await _remedy(backend, role)}"
        if bot_runs:
            verdict += " A message to the running bot during the check has the same effect."
        return Level.WARNING, verdict
    verdict = f"holds: {_measured(turns)}"
    if affordable < wanted and not (await backend.capabilities(role.model)).rewinds:
        verdict += " A longer chat may fare worse; it would take too long to try here."
    return Level.GOOD, verdict


async def _would_swap(settings: Settings, backend: Backend, role: RoleConfig) -> bool:
    loaded = (await backend.loaded() or set()) - {short_name(settings.model_embed)}
    return bool(loaded) and short_name(role.model) not in loaded


def _measured(turns: TwoTurns) -> str:
    about, how = ("", "") if turns.is_counted else ("about ", ", judging by time")
    return (
        f"the next turn read {about}{turns.read_again:,} of {turns.second.tokens:,} tokens "
        f"in {turns.second.seconds:.2f} s{how}."
    )


async def _remedy(backend: Backend, role: RoleConfig) -> str:
    if not isinstance(backend, OllamaServer):
        return "Turn on its server's prefix caching, and keep each chat on one of its workers."
    version = await backend.models.version()
    rewinds = (await backend.capabilities(role.model)).rewinds
    if version and version < LLAMA_SERVER_ENGINE and not rewinds:
        return (
            f"Ollama {version} cannot resume this kind of model. Upgrade Ollama "
            "(`strelka setup` does it for a private one), or choose a model such as qwen3:8b."
        )
    return (
        "Try again while no other program uses this Ollama. "
        "If it stays so, choose another model, or lower STRELKA_PROMPT_TOKENS."
    )
