"""The health check of a container. It imports little, since it runs every minute."""

from bot.runtime.instance import is_alive
from router_core.errors import StrelkaError
from router_core.settings import load_settings


async def alive() -> int:
    if not is_alive(folder := load_settings().data_dir):
        raise StrelkaError(f"No Strelka is running on {folder}, or it hangs. Start it again.")
    print("Strelka is running.")
    return 0
