"""What is wrong in a cluster right now."""

from collections.abc import Iterator

from router_core.settings import Settings
from router_core.types.watching import Trouble
from router_core.watch.proxmox.backups import backup_tasks, last_backups, outcomes
from router_core.watch.proxmox.client import Api, connected
from router_core.watch.proxmox.cluster import (
    DETAIL_CHARS,
    Cluster,
    read_cluster,
    recent_tasks,
    starts_at_boot,
)

_FULL = 0.9


async def troubles(settings: Settings) -> list[Trouble]:
    """Raises `Rejected`. Nothing is known of an offline node's guests, storage and tasks."""
    async with connected(settings) as api:
        cluster = await read_cluster(api)
        return [
            *_nodes(cluster),
            *await _guests(api, cluster),
            *_storage(cluster),
            *await _backups(api, cluster),
            *await _tasks(api, cluster),
        ]


def _nodes(cluster: Cluster) -> Iterator[Trouble]:
    for each in cluster.nodes:
        if each.status != "online":
            reason = "proxmox.node_offline" if each.status == "offline" else "proxmox.node_silent"
            yield Trouble(reason, {"node": each.node}, f"node/{each.node}")


async def _guests(api: Api, cluster: Cluster) -> list[Trouble]:
    found = []
    for guest in cluster.guests.values():
        values, name = {"guest": guest.label, "node": guest.node}, f"guest/{guest.vmid}"
        # A locked guest was stopped by Proxmox itself, as for a backup or a migration.
        is_stopped = guest.status == "stopped" and not guest.lock and guest.node in cluster.online
        if guest.fault:
            found.append(Trouble("proxmox.guest_error", values | {"detail": guest.fault}, name))
        elif is_stopped and await starts_at_boot(api, guest):
            found.append(Trouble("proxmox.guest_stopped", values, name))
    return found


def _storage(cluster: Cluster) -> Iterator[Trouble]:
    for each in cluster.storage:
        values = {"storage": each.storage, "node": each.node}
        if each.status != "available":
            yield Trouble("proxmox.storage_inactive", values, f"storage/{each.node}/{each.storage}")
        elif each.disk > _FULL * each.maxdisk > 0:
            name = f"space/{each.storage}" if each.shared else f"space/{each.node}/{each.storage}"
            percent = round(100 * each.disk / each.maxdisk)
            yield Trouble("proxmox.storage_full", {**values, "percent": percent}, name)


async def _backups(api: Api, cluster: Cluster) -> list[Trouble]:
    tasks = await backup_tasks(api, cluster)
    while tasks and not tasks[-1].has_failed:  # what came before the first failure needs no reading
        tasks.pop()
    return [
        Trouble(
            "proxmox.backup_failed",
            {"guest": cluster.guests[vmid].label, "detail": backup.error},
            f"backup/{vmid}",
        )
        for vmid, backup in (await last_backups(api, cluster, tasks)).items()
        if backup.error
    ]


async def _tasks(api: Api, cluster: Cluster) -> list[Trouble]:
    """The last day's failures, but for those whose task has succeeded since."""
    found: dict[str, Trouble] = {}
    for task in reversed(await recent_tasks(api, cluster, days=1)):
        name, is_backup = f"task/{task.node}/{task.type}/{task.id or ''}", task.type == "vzdump"
        if not task.has_failed:
            if not is_backup:  # jobs have no ids, so one's success says nothing of another
                found.pop(name, None)
        elif not (is_backup and any((await outcomes(api, task)).values())):  # told for its guests
            detail = task.status[:DETAIL_CHARS]
            values = {"task": cluster.subject(task), "node": task.node, "detail": detail}
            found[name] = Trouble("proxmox.task_failed", values, name)
    return list(found.values())
