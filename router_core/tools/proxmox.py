"""The tools that look at Proxmox. Each lists what is wrong first, in case the list is cut."""

import time
from collections.abc import Awaitable, Callable

from router_core.errors import Rejected, ToolFailed
from router_core.settings import Settings
from router_core.tools.arguments import one_line
from router_core.tools.sizes import size, usage
from router_core.tools.tool import Arguments, Tool, parameters
from router_core.types import ToolSchema, TurnRequest
from router_core.watch.proxmox.backups import backup_tasks, last_backups
from router_core.watch.proxmox.client import Api, connected
from router_core.watch.proxmox.cluster import (
    DAY,
    DETAIL_CHARS,
    Cluster,
    Resource,
    read_cluster,
    recent_tasks,
)

MAX_LINES = 40
_TASK_DAYS = 7
_CAUSES = {
    "proxmox.unreachable": "it does not answer",
    "proxmox.wrong_token": "it refuses the token",
    "proxmox.no_rights": "the token lacks the role PVEAuditor",
    "proxmox.untrusted": "its certificate is not trusted",
    "proxmox.changed": "its certificate has changed",
}
_Report = Callable[[Api, Cluster], Awaitable[list[str]]]


def proxmox_tools(settings: Settings) -> list[Tool]:
    def tool(name: str, description: str, report: _Report, words: str) -> Tool:
        async def run(arguments: Arguments, request: TurnRequest) -> str:
            return await _reported(settings, report)

        return Tool(
            ToolSchema(name, description, parameters()),
            run,
            read_only=True,
            reaches_outside=True,
            in_groups=settings.tools.in_groups,
            words=tuple(words.split()),
        )

    if not (settings.proxmox_url and settings.proxmox_token):
        return []
    return [
        tool(
            "proxmox_nodes",
            "Which Proxmox nodes are online, with their CPU, RAM and uptime, right now.",
            _nodes,
            "node cluster hypervisor нода ноды узел узлы кластер гипервизор",
        ),
        tool(
            "proxmox_guests",
            "Which Proxmox VMs and containers are running or stopped, with their CPU and RAM.",
            _guests,
            "vm lxc virtual container running виртуалка виртуальная вм контейнер запущены",
        ),
        tool(
            "proxmox_storage",
            "Free and used space of each Proxmox storage, and whether it is active, right now.",
            _storage,
            "storage space datastore lvm хранилище место",
        ),
        tool(
            "proxmox_failures",
            "The Proxmox operations that failed in the last week, with their errors.",
            _failed_tasks,
            "failed error ошибка сбой",  # with "task", it would be offered for to-do lists
        ),
        tool(
            "proxmox_backups",
            "When each Proxmox guest was last backed up, and whether that succeeded.",
            _backups,
            "backup vzdump бэкап резервная копия",
        ),
    ]


async def _reported(settings: Settings, report: _Report) -> str:
    try:
        async with connected(settings) as api:
            cluster = await read_cluster(api)
            lines = await report(api, cluster)
    except Rejected as rejected:
        cause = _CAUSES.get(rejected.reason, "it gave a bad answer")
        raise ToolFailed(f"Proxmox was not read: {cause}; `strelka doctor` says more.") from None
    if len(lines) > MAX_LINES:
        lines[MAX_LINES:] = [f"{len(lines) - MAX_LINES} more are not shown."]
    absent = [
        f"Node {each.node} is {'OFFLINE' if each.status == 'offline' else 'NOT REPORTING'}, "
        "so nothing is known of what is on it."
        for each in cluster.nodes
        if each.node not in cluster.online
    ]
    return "\n".join([*absent, *lines])


async def _nodes(api: Api, cluster: Cluster) -> list[str]:
    online = (each for each in cluster.nodes if each.node in cluster.online)
    return [f"Node {each.node}: online, {_load(each)}" for each in online]


async def _guests(api: Api, cluster: Cluster) -> list[str]:
    guests = list(cluster.guests.values())
    guests.sort(key=lambda each: (not each.fault, each.status == "running"))
    lines = [f"Running: {sum(each.status == 'running' for each in guests)} of {len(guests)}."]
    for each in guests:
        load = _load(each) if each.status == "running" else ""
        state = (each.fault or each.status, each.lock and f"locked ({each.lock})", load)
        lines.append(f"{each.label} on {each.node}: {', '.join(filter(None, state))}")
    return lines


async def _storage(api: Api, cluster: Cluster) -> list[str]:
    def rank(each: Resource) -> tuple[bool, float]:
        return each.status == "available", -each.disk / (each.maxdisk or 1)

    lines = []
    for each in sorted(cluster.storage, key=rank):
        is_active = each.status == "available"
        where = "shared" if each.shared and is_active else f"on {each.node}"
        space = usage(max(each.maxdisk - each.disk, 0), each.disk, each.maxdisk)
        state = "INACTIVE" if not is_active else space if each.maxdisk else "active, size unknown"
        lines.append(f"{each.storage} ({each.plugintype}, {where}): {state}")
    return lines or ["No storage is listed."]


async def _failed_tasks(api: Api, cluster: Cluster) -> list[str]:
    return [
        f"{cluster.subject(task)} on {task.node} failed {_ago(task.endtime)}: "
        + one_line(task.status, DETAIL_CHARS)
        for task in await recent_tasks(api, cluster, _TASK_DAYS)
        if task.has_failed
    ] or [f"No task failed in the last {_TASK_DAYS} days."]


async def _backups(api: Api, cluster: Cluster) -> list[str]:
    tasks = await backup_tasks(api, cluster)
    last = await last_backups(api, cluster, tasks)
    failed, missing, done = [], [], []
    if tasks and tasks[0].has_failed:  # it may have reached no guest
        error = one_line(tasks[0].status, DETAIL_CHARS)
        failed.append(f"The latest backup job FAILED {_ago(tasks[0].endtime)}: {error}")
    for vmid, guest in cluster.guests.items():
        if not (backup := last.get(vmid)):
            state = "in no recent backup" if guest.node in cluster.online else "unknown"
            missing.append(f"{guest.label}: {state}")
        elif backup.error:
            failed.append(f"{guest.label}: FAILED {_ago(backup.ended)}: {backup.error}")
        else:
            done.append(f"{guest.label}: backed up {_ago(backup.ended)}")
    return [*failed, *missing, *done] or ["No guest is listed."]


def _load(each: Resource) -> str:
    memory = f"RAM {size(each.mem)} used of {size(each.maxmem)}"
    return f"CPU {each.cpu:.0%} of {each.maxcpu:g} cores, {memory}, up {_span(each.uptime)}"


def _ago(moment: int) -> str:
    return f"{_span(max(int(time.time()) - moment, 0))} ago"


def _span(seconds: int) -> str:
    if seconds >= 2 * DAY:
        return f"{seconds // DAY} days"
    return f"{seconds // 3600} h" if seconds >= 3600 else f"{seconds // 60} min"
