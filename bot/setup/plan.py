"""Which models suit a machine. Pure."""

from collections.abc import Collection, Iterable, Mapping

from router_core.inference.models import short_name
from router_core.settings.model import DEFAULT_EMBEDDER, DEFAULT_MODELS
from router_core.types import BUILT_IN_ROLES, FAST, SMART, Role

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


def one_for_all(model: str) -> Lineup:
    return dict.fromkeys(BUILT_IN_ROLES, model)


def ideal_lineup(gpu_gb: float) -> Lineup:
    if gpu_gb >= 7.5:
        return dict(DEFAULT_MODELS)
    return one_for_all(DEFAULT_MODELS[FAST] if gpu_gb >= 3.8 else SMALL_MODEL)


def pulled_lineup(chat_models: Mapping[str, int], gpu_gb: float, own_server: bool) -> Lineup | None:
    """Returns the best choice among the installed chat models, given with their sizes."""
    ideal = ideal_lineup(gpu_gb)
    # A server that the owner named may be a container or a tunnel, with a GPU that we cannot see.
    for lineup in (ideal, dict(DEFAULT_MODELS)) if own_server else (ideal,):
        if not missing(lineup.values(), chat_models):
            return lineup
    limit = max(_CPU_BYTES, 0.85 * gpu_gb * 2**30)
    fitting = [model for model, size in chat_models.items() if size <= limit]
    if not fitting:
        return None
    largest = max(fitting, key=chat_models.__getitem__)
    lineup = {role: model if model in chat_models else largest for role, model in ideal.items()}
    # Escalation must never lead to a smaller model.
    return lineup | {SMART: max(lineup.values(), key=chat_models.__getitem__)}


def missing(models: Iterable[str], installed: Collection[str]) -> list[str]:
    return [model for model in dict.fromkeys(models) if short_name(model) not in installed]
