"""What is wrong in a cluster right now."""

import time
from collections.abc import Iterator
from itertools import pairwise

from router_core.settings import Settings
from router_core.types.watching import Trouble
from router_core.watch.proxmox.backups import backup_tasks, last_backups, outcomes
from router_core.watch.proxmox.client import Api, connected
from router_core.watch.proxmox.cluster import (
    DAY,
    DETAIL_CHARS,
    Cluster,
    Task,
    read_cluster,
    recent_tasks,
    starts_at_boot,
)

_FULL = 0.9
_FEWEST_BACKUP_DAYS, _LATEST_BACKUP_DAYS = 4, 10


async def troubles(settings: Settings) -> list[Trouble]:
    """Raises `Rejected`. Nothing is known of an offline node's guests, storage and tasks."""
    async with connected(settings) as api:
        cluster = await read_cluster(api)
        backups = await backup_tasks(api, cluster)
        return [
            *_nodes(cluster),
            *await _guests(api, cluster),
            *_storage(cluster),
            *await _backups(api, cluster, backups),
            *_stopped_backups(cluster, backups),
            *await _tasks(api, cluster),
        ]


def _nodes(cluster: Cluster) -> Iterator[Trouble]:
    for each in cluster.nodes:
        if each.status != "online":
            reason = "proxmox.node_offline" if each.status == "offline" else "proxmox.node_silent"
            vmids = [vmid for vmid, guest in cluster.guests.items() if guest.node == each.node]
            hides = [f"{kind}/{each.node}" for kind in ("storage", "space", "task", "backups")]
            hides += [f"{kind}/{vmid}" for kind in ("guest", "backup") for vmid in vmids]
            hides += [f"space/{name}" for name in cluster.unmeasured]
            yield Trouble(reason, {"node": each.node}, f"node/{each.node}", tuple(hides))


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
        own = f"{each.node}/{each.storage}"
        if each.status != "available":
            hidden = f"space/{each.storage if each.storage in cluster.unmeasured else own}"
            yield Trouble("proxmox.storage_inactive", values, f"storage/{own}", (hidden,))
        elif each.disk > _FULL * each.maxdisk > 0:
            name = f"space/{each.storage if each.shared else own}"
            percent = round(100 * each.disk / each.maxdisk)
            yield Trouble("proxmox.storage_full", {**values, "percent": percent}, name)


def _stopped_backups(cluster: Cluster, tasks: list[Task]) -> Iterator[Trouble]:
    """A node's habit is its schedule, since a job that was disabled or deleted has none."""
    for node in sorted({guest.node for guest in cluster.guests.values()}):
        days = sorted({task.endtime // DAY for task in tasks if task.node == node})
        if len(days) >= _FEWEST_BACKUP_DAYS:
            longest_gap = max(b - a for a, b in pairwise(days[-_LATEST_BACKUP_DAYS:]))
            if (silence := int(time.time()) // DAY - days[-1]) > longest_gap + 1:
                values = {"node": node, "days": silence}
                yield Trouble("proxmox.backups_stopped", values, f"backups/{node}")


async def _backups(api: Api, cluster: Cluster, every: list[Task]) -> list[Trouble]:
    tasks = list(every)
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
