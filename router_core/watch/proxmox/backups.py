"""Each guest's last backup. A job is one task for many guests, so its log has to be read."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from cachetools import LRUCache
from pydantic import BaseModel

from router_core.watch.proxmox.client import Api
from router_core.watch.proxmox.cluster import DETAIL_CHARS, Cluster, Task, read_tasks

_TASKS_READ = 200
_LINES_READ = 100_000
_STEP = re.compile(
    r"INFO: (Starting|Finished) Backup of VM (\d{1,9}) |ERROR: Backup of VM (\d{1,9}) failed - (.*)"
)
_logs: LRUCache[tuple[str, str], dict[int, str]] = LRUCache(5000)
"""A finished task's log never changes, so it is read once."""


class _Line(BaseModel):
    t: str


@dataclass(frozen=True)
class Backup:
    ended: int
    error: str
    """Empty if it succeeded."""


async def backup_tasks(api: Api, cluster: Cluster) -> list[Task]:
    return await read_tasks(api, cluster, typefilter="vzdump", limit=_TASKS_READ)


async def last_backups(api: Api, cluster: Cluster, tasks: Iterable[Task]) -> dict[int, Backup]:
    """By guest, from tasks that come newest first."""
    last: dict[int, Backup] = {}
    for task in tasks:
        if len(last) == len(cluster.guests):
            break
        for vmid, error in (await outcomes(api, task)).items():
            if vmid in cluster.guests:
                last.setdefault(vmid, Backup(task.endtime, error))
    return last


async def outcomes(api: Api, task: Task) -> dict[int, str]:
    """The error of each guest that a backup task reached, or an empty text for a success."""
    only = [int(task.id)] if task.id and task.id.isdecimal() else []
    if only and not task.has_failed:
        return dict.fromkeys(only, "")
    key = api.address, task.upid
    if key not in _logs:
        path = "nodes", task.node, "tasks", task.upid, "log"
        lines = await api.get(list[_Line], *path, limit=_LINES_READ)
        unfinished = task.status[:DETAIL_CHARS] if task.has_failed else ""
        _logs[key] = dict.fromkeys(only, unfinished) | _in_log(lines, unfinished)
    return _logs[key]


def _in_log(lines: Iterable[_Line], unfinished: str) -> dict[int, str]:
    found = {}
    for line in lines:
        if step := _STEP.match(line.t):
            verb, vmid, failed_vmid, error = step.groups()
            if failed_vmid:
                found[int(failed_vmid)] = error[:DETAIL_CHARS] or unfinished
            else:
                found[int(vmid)] = unfinished if verb == "Starting" else ""
    return found
