"""Nodes, guests, storage and tasks, with the field names of Proxmox's API."""

import time
from dataclasses import dataclass

from cachetools import TTLCache
from pydantic import BaseModel

from router_core.watch.proxmox.client import Api

DAY = 86400
DETAIL_CHARS = 200
_TASKS_READ = 1000
_CONSOLES = ("vncproxy", "vncshell", "termproxy", "spiceproxy", "spiceshell")
_boot_flags: TTLCache[tuple[str, int], bool] = TTLCache(2000, 300)


class Resource(BaseModel):
    type: str
    node: str = ""
    status: str = "unknown"
    vmid: int = 0
    name: str = ""
    template: bool = False
    lock: str = ""
    hastate: str = ""
    storage: str = ""
    plugintype: str = ""
    shared: bool = False
    cpu: float = 0
    maxcpu: float = 0
    mem: float = 0
    maxmem: float = 0
    disk: float = 0
    maxdisk: float = 0
    uptime: int = 0

    @property
    def label(self) -> str:
        """Of a guest. One on an offline node has no name."""
        kind = "CT" if self.type == "lxc" else "VM"
        return f"{kind} {self.vmid} ({self.name})" if self.name else f"{kind} {self.vmid}"

    @property
    def fault(self) -> str:
        """Of a guest, such as `io-error` once its disk's storage is full."""
        if self.status in ("io-error", "internal-error", "guest-panicked"):
            return self.status
        return "HA error" if self.hastate == "error" else ""


class Task(BaseModel):
    upid: str
    node: str
    type: str
    id: str | None = None
    starttime: int
    endtime: int = 0
    status: str = ""

    @property
    def has_failed(self) -> bool:
        # A console's task fails whenever its browser tab is closed at the wrong moment.
        is_well = self.status in ("OK", "") or self.status.startswith("WARNINGS")
        return not is_well and self.type not in _CONSOLES


class _GuestConfig(BaseModel):
    onboot: bool = False


@dataclass(frozen=True)
class Cluster:
    nodes: list[Resource]
    online: list[str]
    guests: dict[int, Resource]
    """Without templates."""
    storage: list[Resource]
    """On online nodes. A shared one is listed once, and again for each node that has lost it."""
    unmeasured: set[str]
    """The shared storage that no online node can reach."""

    def subject(self, task: Task) -> str:
        """Such as `qmstart VM 100 (nas)`."""
        guest = self.guests.get(int(task.id)) if task.id and task.id.isdecimal() else None
        return f"{task.type} {guest.label if guest else task.id or ''}".strip()


async def read_cluster(api: Api) -> Cluster:
    found = await api.get(list[Resource], "cluster", "resources")
    found.sort(key=lambda each: (each.vmid, each.storage, each.node))
    nodes = [each for each in found if each.type == "node"]
    online = [each.node for each in nodes if each.status == "online"]
    guests = [each for each in found if each.type in ("qemu", "lxc") and not each.template]
    storage: dict[tuple[str, str], Resource] = {}
    for each in found:
        if each.type == "storage" and each.node in online:
            is_common = each.shared and each.status == "available"
            storage.setdefault((each.storage, "" if is_common else each.node), each)
    shared = {each.storage for each in found if each.type == "storage" and each.shared}
    unmeasured = {name for name in shared if (name, "") not in storage}
    by_id = {each.vmid: each for each in guests}
    return Cluster(nodes, online, by_id, list(storage.values()), unmeasured)


async def read_tasks(api: Api, cluster: Cluster, **query: str | int) -> list[Task]:
    """Finished ones, the newest first. `/cluster/tasks` keeps only the last few of each node."""
    tasks = []
    for node in cluster.online:
        tasks += await api.get(list[Task], "nodes", node, "tasks", **query)
    return sorted(tasks, key=lambda task: -task.endtime)


async def recent_tasks(api: Api, cluster: Cluster, days: int) -> list[Task]:
    ended_after = int(time.time()) - days * DAY
    # Proxmox filters by the start, and a task can run for days.
    tasks = await read_tasks(api, cluster, since=ended_after - 2 * DAY, limit=_TASKS_READ)
    return [task for task in tasks if task.endtime >= ended_after]


async def starts_at_boot(api: Api, guest: Resource) -> bool:
    """It takes a request for each guest, so it is remembered for a few minutes."""
    key = api.address, guest.vmid
    if (flag := _boot_flags.get(key)) is None:
        config = await api.get(_GuestConfig, "nodes", guest.node, guest.type, guest.vmid, "config")
        flag = _boot_flags[key] = config.onboot
    return flag
