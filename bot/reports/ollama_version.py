"""What an Ollama's version means for the models in use and for this machine's GPU."""

from collections.abc import Iterable

from bot.locales import Texts
from bot.runtime.gpu import find_gpu
from router_core.inference.versions import (
    LLAMA_SERVER_ENGINE,
    QWEN35_OBEYS_FORMAT,
    Version,
    ignores_format,
    is_oversized,
)
from router_core.settings.host import is_local


async def version_warnings(
    url: str, version: Version, models: Iterable[str], say: Texts
) -> list[str]:
    warnings = []
    for model in sorted(models):
        if ignores_format(model, version):
            key = "health.old_engine" if is_oversized(model, version) else "health.old_format"
            remedy = say("health.old_remedy", needed=QWEN35_OBEYS_FORMAT)
            warnings.append(f"{say(key, model=model, version=version)} {remedy}")
    # An old Ollama that runs its models well has no use for a newer driver.
    driver_matters = warnings or version >= LLAMA_SERVER_ENGINE
    if driver_matters and is_local(url) and (gpu := await find_gpu()) and gpu.has_old_driver:
        warnings.append(
            say("health.old_driver", gpu=gpu.name, driver=gpu.driver, needed=gpu.needed_driver)
        )
    return warnings
