"""Which models suit a machine. Pure."""

from collections.abc import Collection, Iterable, Mapping

from router_core.inference.models import short_name
from router_core.inference.versions import Version, ignores_format, is_oversized
from router_core.settings.model import DEFAULT_EMBEDDER, DEFAULT_MODELS
from router_core.types import BUILT_IN_ROLES, FAST, INFRA, SMART, Role

Lineup = dict[Role, str]

SMALL_MODEL = "qwen3:1.7b"
DOWNLOAD_GB = {
    "gemma3:4b": 3.3,
    "qwen3:8b": 5.2,
    "qwen3.5:9b": 6.6,
    SMALL_MODEL: 1.4,
    DEFAULT_EMBEDDER: 0.6,
}
_CPU_BYTES = 3.5e9
"""A larger model is too slow to chat with on a CPU."""
_OVERSIZE = 1.35
"""The old engine takes 8.9 GB for the 6.6 GB of qwen3.5:9b."""


def one_for_all(model: str) -> Lineup:
    return dict.fromkeys(BUILT_IN_ROLES, model)


def full_lineup(version: Version | None) -> Lineup:
    """The default models, with INFRA's in the place of one that this Ollama runs badly."""
    return {
        role: DEFAULT_MODELS[INFRA] if ignores_format(model, version) else model
        for role, model in DEFAULT_MODELS.items()
    }


def ideal_lineup(gpu_gb: float, version: Version | None) -> Lineup:
    if gpu_gb >= 7.5:
        return full_lineup(version)
    return one_for_all(DEFAULT_MODELS[FAST] if gpu_gb >= 3.8 else SMALL_MODEL)


def pulled_lineup(
    chat_models: Mapping[str, int], gpu_gb: float, own_server: bool, version: Version | None
) -> Lineup | None:
    """Returns the best choice among the installed chat models, given with their sizes."""
    ideal = ideal_lineup(gpu_gb, version)
    # A server that the owner named may be a container or a tunnel, with a GPU that we cannot see.
    for lineup in (ideal, full_lineup(version)) if own_server else (ideal,):
        if not missing(lineup.values(), chat_models):
            return lineup
    limit = max(_CPU_BYTES, 0.85 * gpu_gb * 2**30)
    fitting = [
        model
        for model, size in chat_models.items()
        if size * (_OVERSIZE if is_oversized(model, version) else 1) <= limit
    ]
    fitting = [model for model in fitting if not ignores_format(model, version)] or fitting
    if not fitting:
        return None
    largest = max(fitting, key=chat_models.__getitem__)
    lineup = {role: model if model in chat_models else largest for role, model in ideal.items()}
    # Escalation must never lead to a smaller model.
    return lineup | {SMART: max(lineup.values(), key=chat_models.__getitem__)}


def missing(models: Iterable[str], installed: Collection[str]) -> list[str]:
    return [model for model in dict.fromkeys(models) if short_name(model) not in installed]
