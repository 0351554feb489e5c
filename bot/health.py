"""The checks that `/health` and `strelka doctor` share."""

from dataclasses import dataclass
from enum import StrEnum

from bot.locales import Texts
from bot.setup.demo import DEMO_MODEL
from bot.setup.machine import find_gpu
from router_core.errors import ModelError
from router_core.inference.library import LoadedModel, short_name
from router_core.inference.server import ModelServer
from router_core.settings import Settings
from router_core.settings.host import is_local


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


async def check_models(settings: Settings, server: ModelServer, say: Texts) -> list[Finding]:
    try:
        installed, loaded = await server.library.installed(), await server.library.loaded()
    except ModelError:
        return [Finding(Level.BAD, say("health.server_down", url=server.url))]
    findings = [Finding(Level.GOOD, say("health.server_up", url=server.url))]
    for role in settings.role_configs.values():
        name = short_name(role.model)
        level, key = Level.GOOD, "health.model"
        if name not in installed:
            level, key = Level.BAD, "health.model_missing"
        elif any(model.name == name for model in loaded):
            key = "health.model_loaded"
        findings.append(Finding(level, say(key, role=role.name, model=role.model)))

    embedder = settings.model_embed
    if not embedder:
        findings.append(Finding(Level.GOOD, say("health.embedder_off")))
    elif short_name(embedder) in installed:
        findings.append(Finding(Level.GOOD, say("health.embedder", model=embedder)))
    else:
        findings.append(Finding(Level.WARNING, say("health.embedder_missing", model=embedder)))
    return findings + await speed_and_quality_warnings(settings, loaded, say)


async def speed_and_quality_warnings(
    settings: Settings, loaded: list[LoadedModel], say: Texts
) -> list[Finding]:
    chat_models = {short_name(role.model) for role in settings.role_configs.values()}
    warnings = [say("health.demo", model=DEMO_MODEL)] if DEMO_MODEL in chat_models else []
    on_cpu = [model for model in loaded if model.name in chat_models and not model.size_on_gpu]
    if on_cpu and is_local(settings.ollama_host) and (gpu := await find_gpu()):
        warnings.append(say("health.gpu_unused", gpu=gpu.name, model=on_cpu[0].name))
    return [Finding(Level.WARNING, warning) for warning in warnings]
