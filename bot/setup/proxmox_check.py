"""Checks that Proxmox can be read: its address, its certificate, the token and its rights."""

from bot.locales import Texts
from bot.reports.health import Finding, Level
from router_core.errors import Rejected
from router_core.settings import Settings
from router_core.watch.proxmox.client import connected
from router_core.watch.proxmox.cluster import read_cluster

_say = Texts()


async def proxmox_findings(settings: Settings) -> list[Finding]:
    if not (settings.proxmox_url or settings.proxmox_token):
        return []
    try:
        async with connected(settings) as api:
            cluster = await read_cluster(api)
    except Rejected as rejected:
        return [Finding(Level.BAD, _say(rejected.reason, **rejected.values))]
    counts = {"nodes": len(cluster.nodes), "guests": len(cluster.guests)}
    return [Finding(Level.GOOD, _say("proxmox.works", address=api.address, **counts))]
