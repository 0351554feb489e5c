"""The checks that `/health` and `strelka doctor` share."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from bot.locales import Texts
from bot.reports.ollama_version import version_warnings
from bot.runtime.gpu import find_gpu
from router_core.errors import ModelError
from router_core.inference.models import LoadedModel, short_name
from router_core.inference.stats import ServerStats
from router_core.settings.host import is_local
from router_core.usecases import UseCases
from router_core.usecases.models import ServerCheck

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


async def model_findings(use_cases: UseCases, say: Texts) -> list[Finding]:
    findings: list[Finding] = []
    for server in await use_cases.models.check_servers():
        findings += _server(server, say)
        if not server.error:
            models = {role.model for role in server.roles}
            findings += await speed_and_quality_warnings(server.url, models, server.loaded, say)
            if server.version:
                warnings = await version_warnings(server.url, server.version, models, say)
                findings += [Finding(Level.WARNING, warning) for warning in warnings]
        findings += _use(server.stats, use_cases.settings.substitute, say)
    return findings


def _server(server: ServerCheck, say: Texts) -> Iterator[Finding]:
    url, is_ollama = server.url, server.is_ollama
    if error := server.error:
        key = "health.server_down" if is_ollama else "health.engine_down"
        key = "health.engine_fails" if error.kind == ModelError.kind else key
        yield Finding(Level.BAD, say(key, url=url, detail=error.detail))
        return
    yield Finding(Level.GOOD, say("health.server_up" if is_ollama else "health.engine_up", url=url))
    if server.version:
        yield Finding(Level.GOOD, say("health.ollama_version", version=server.version))
    for role in server.roles:
        name, level, key = short_name(role.model), Level.GOOD, "health.model"
        if (name if is_ollama else role.model) not in server.offered:
            # llama.cpp answers to any name.
            level = Level.BAD if is_ollama else Level.WARNING
            key = "health.model_missing" if is_ollama else "health.model_unlisted"
        elif any(model.name == name for model in server.loaded):
            key = "health.model_loaded"
        title = say("health.fallback", role=role.name) if role in server.fallbacks else role.name
        line = say(key, role=title, model=role.model)
        yield Finding(level, " ".join([line, *_timings(server.stats, name, say)]))
    if server.embedder is not None:
        yield _embedder(server.embedder, server.offered, say)


def _embedder(model: str, installed: set[str], say: Texts) -> Finding:
    if not model:
        return Finding(Level.GOOD, say("health.embedder_off"))
    if short_name(model) in installed:
        return Finding(Level.GOOD, say("health.embedder", model=model))
    return Finding(Level.WARNING, say("health.embedder_missing", model=model))


def _timings(stats: ServerStats, model: str, say: Texts) -> Iterator[str]:
    for name, value in vars(stats.speed(model)).items():
        if value:
            yield say(f"speed.{name}", value=value)


def _use(stats: ServerStats, substitutes: bool, say: Texts) -> Iterator[Finding]:
    if swaps := stats.swaps:
        line = say("health.swaps", count=sum(swaps), total=len(swaps))
        advice = "health.swaps_advice" if substitutes else "health.swaps_substitute"
        is_bad = len(swaps) >= _ENOUGH_ANSWERS and sum(swaps) > len(swaps) / 3
        yield (
            Finding(Level.WARNING, f"{line} {say(advice)}") if is_bad else Finding(Level.GOOD, line)
        )
    if hits := stats.cache_hits:
        line = say("health.cache", count=sum(hits), total=len(hits))
        is_bad = len(hits) >= _ENOUGH_ANSWERS and sum(hits) < len(hits) / 2
        advised = f"{line} {say('health.cache_advice')}"
        yield Finding(Level.WARNING, advised) if is_bad else Finding(Level.GOOD, line)
    if stats.displaced:
        yield Finding(Level.WARNING, say("health.displaced", count=stats.displaced))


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
