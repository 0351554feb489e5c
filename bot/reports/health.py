"""The checks that `/health` and `strelka doctor` share."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum

from bot.locales import Texts
from bot.runtime.gpu import find_gpu
from router_core.errors import ModelError
from router_core.inference.models import LoadedModel, short_name
from router_core.inference.ollama import OllamaServer
from router_core.inference.pool import ServerPool
from router_core.inference.server_state import ServerState
from router_core.inference.stats import ServerStats
from router_core.settings import RoleConfig, Settings
from router_core.settings.host import is_local
from router_core.settings.servers import MAIN_SERVER
from router_core.types import Role

DEMO_MODEL = "smollm2-demo"
_ENOUGH_ANSWERS = 10


class Level(StrEnum):
    GOOD = "✓"
    WARNING = "!"
    BAD = "✗"


@dataclass(frozen=True)
class Finding:
    level: Level
    text: str

    def __str__(self) -> str:
        return f"{self.level} {self.text}"


async def check_models(settings: Settings, pool: ServerPool, say: Texts) -> list[Finding]:
    findings = []
    for name, queue in pool.queues.items():
        roles = pool.roles_on(name)
        embedder = settings.model_embed if name == MAIN_SERVER else None
        if roles or embedder:
            findings += await _check_server(queue.server_state, roles, embedder, pool.roles, say)
            findings += _use(queue.server_state.stats, settings.substitute, say)
    return findings


async def _check_server(
    server_state: ServerState,
    roles: list[RoleConfig],
    embedder: str | None,
    primary: Mapping[Role, RoleConfig],
    say: Texts,
) -> list[Finding]:
    server = server_state.backend
    is_ollama = isinstance(server, OllamaServer)
    try:
        offered = await server.offered()
        loaded = await server.models.loaded() if isinstance(server, OllamaServer) else []
    except ModelError as error:
        if error.kind != ModelError.kind:
            key = "health.server_down" if is_ollama else "health.engine_down"
            return [Finding(Level.BAD, say(key, url=server.url))]
        return [Finding(Level.BAD, say("health.engine_fails", url=server.url, detail=error.detail))]
    findings = [
        Finding(
            Level.GOOD, say("health.server_up" if is_ollama else "health.engine_up", url=server.url)
        )
    ]
    for role in roles:
        name, level, key = short_name(role.model), Level.GOOD, "health.model"
        if (name if is_ollama else role.model) not in offered:
            # llama.cpp answers to any name.
            level = Level.BAD if is_ollama else Level.WARNING
            key = "health.model_missing" if is_ollama else "health.model_unlisted"
        elif any(model.name == name for model in loaded):
            key = "health.model_loaded"
        title = role.name if role == primary[role.name] else say("health.fallback", role=role.name)
        line = say(key, role=title, model=role.model)
        findings.append(Finding(level, " ".join([line, *_timings(server_state.stats, name, say)])))
    if embedder is not None:
        findings.append(_embedder(embedder, offered, say))
    models = {role.model for role in roles}
    return findings + await speed_and_quality_warnings(server.url, models, loaded, say)


def _embedder(model: str, installed: set[str], say: Texts) -> Finding:
    if not model:
        return Finding(Level.GOOD, say("health.embedder_off"))
    if short_name(model) in installed:
        return Finding(Level.GOOD, say("health.embedder", model=model))
    return Finding(Level.WARNING, say("health.embedder_missing", model=model))


def _timings(record: ServerStats, model: str, say: Texts) -> Iterator[str]:
    for name, value in vars(record.speed(model)).items():
        if value:
            yield say(f"speed.{name}", value=value)


def _use(record: ServerStats, substitutes: bool, say: Texts) -> Iterator[Finding]:
    if swaps := record.swaps:
        line = say("health.swaps", count=sum(swaps), total=len(swaps))
        advice = "health.swaps_advice" if substitutes else "health.swaps_substitute"
        is_bad = len(swaps) >= _ENOUGH_ANSWERS and sum(swaps) > len(swaps) / 3
        yield (
            Finding(Level.WARNING, f"{line} {say(advice)}") if is_bad else Finding(Level.GOOD, line)
        )
    if hits := record.cache_hits:
        line = say("health.cache", count=sum(hits), total=len(hits))
        is_bad = len(hits) >= _ENOUGH_ANSWERS and sum(hits) < len(hits) / 2
        advised = f"{line} {say('health.cache_advice')}"
        yield Finding(Level.WARNING, advised) if is_bad else Finding(Level.GOOD, line)
    if record.displaced:
        yield Finding(Level.WARNING, say("health.displaced", count=record.displaced))


async def speed_and_quality_warnings(
    url: str, models: set[str], loaded: list[LoadedModel], say: Texts
) -> list[Finding]:
    chat_models = set(map(short_name, models))
    warnings = [say("health.demo", model=DEMO_MODEL)] if DEMO_MODEL in chat_models else []
    ours = [model for model in loaded if model.name in chat_models]
    for model in ours:
        if 0 < model.size_on_gpu < model.size:
            share = 1 - model.size_on_gpu / model.size
            warnings.append(say("health.spills", model=model.name, share=share))
    on_cpu = [model for model in ours if not model.size_on_gpu]
    if on_cpu and is_local(url) and (gpu := await find_gpu()):
        warnings.append(say("health.gpu_unused", gpu=gpu.name, model=on_cpu[0].name))
    return [Finding(Level.WARNING, warning) for warning in warnings]
