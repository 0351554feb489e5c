"""How full this host's filesystems are."""

import asyncio
import os
import re
import threading
from collections.abc import Iterable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass

import psutil

from router_core.errors import ToolFailed
from router_core.tools.child import run_child
from router_core.tools.sizes import size, usage

ANSWER_SECONDS = 3.0
MAX_LINES = 20
_NOT_DISKS = {"tmpfs", "devtmpfs", "ramfs", "overlay", "squashfs", "autofs", "nsfs", "rootfs"}
_NOT_DISKS |= {"rpc_pipefs", "fuse.lxcfs", "fuse.snapfuse", "fuse.portal", "fuse.gvfsd-fuse"}
_SYSTEM = re.compile(r"/(?:proc|sys|dev|run|etc|snap|var/lib/(?:docker|containers|kubelet))/")


@dataclass(frozen=True)
class Mount:
    device: str
    path: str
    kind: str


_probes: dict[str, Future[os.statvfs_result]] = {}


async def disks_report() -> str:
    # Only `all` includes network shares.
    listed = psutil.disk_partitions(all=True)
    groups = _by_device(Mount(each.device, each.mountpoint, each.fstype) for each in listed)
    datasets = await _zfs_datasets() if any(each.fstype == "zfs" for each in listed) else {}
    if datasets:
        groups = [group for group in groups if group[0].kind != "zfs"]
    # Pools come first, so that hundreds of datasets cannot crowd out a disk or a pool.
    pools = [name for name in datasets if "/" not in name]
    shown = groups[: max(MAX_LINES - len(pools), MAX_LINES // 2)]
    names = list(datasets)[: max(MAX_LINES - len(shown), len(pools))]
    lines = [*await asyncio.gather(*map(_line, shown)), *(datasets[name] for name in names)]
    if not lines:
        raise ToolFailed("No filesystem is visible to Strelka.")
    if rest := [*(group[0].path for group in groups[len(shown) :]), *list(datasets)[len(names) :]]:
        lines.append(f"{len(rest)} more are not shown, such as {', '.join(rest[:5])}.")
    return "\n".join(lines)


def _by_device(mounts: Iterable[Mount]) -> list[list[Mount]]:
    """Groups the mounts that share a device, such as subvolumes. The shallowest come first."""
    on_top = {mount.path: mount for mount in mounts}
    groups: dict[str, list[Mount]] = {}
    for mount in sorted(filter(_is_disk, on_top.values()), key=_rank):
        # A name such as "none" or "mergerfs" does not tell two filesystems apart.
        groups.setdefault(mount.device if "/" in mount.device else mount.path, []).append(mount)
    return list(groups.values())


def _rank(mount: Mount) -> tuple[bool, int, str]:
    return mount.kind == "zfs" and "/" in mount.device, mount.path.count("/"), mount.path


def _is_disk(mount: Mount) -> bool:
    hidden = _SYSTEM.match(f"{mount.path}/") and not mount.path.startswith("/run/media/")
    hidden = hidden and mount.path not in ("/var/lib/docker", "/var/lib/containers")
    return mount.path == "/" or not (hidden or mount.kind in _NOT_DISKS or "/.zfs/" in mount.path)


async def _line(group: list[Mount]) -> str:
    mount, others = group[0], [each.path for each in group[1:4]]
    also = f", also at {', '.join(others)}" if others else ""
    label = f"{mount.path} ({mount.kind} {mount.device}{also})"
    try:
        async with asyncio.timeout(ANSWER_SECONDS):
            stat = await asyncio.wrap_future(_probe(mount.path))
    except OSError as error:
        return f"{label}: size unknown, {error.strerror or 'it does not answer'}"
    free, total = stat.f_bavail * stat.f_frsize, stat.f_blocks * stat.f_frsize
    used = total - stat.f_bfree * stat.f_frsize
    if not total:
        return f"{label}: size unknown, it reports none"
    if mount.kind == "zfs":
        return f"{label}: {size(free)} free, {size(used)} used not counting child datasets"
    return f"{label}: {usage(free, used, total)}"


def _probe(path: str) -> Future[os.statvfs_result]:
    """A dead NFS mount blocks for ever, so it gets one thread, which the exit does not wait for."""
    if path in _probes and not _probes[path].done():
        return _probes[path]
    probe = _probes[path] = Future()
    probe.set_running_or_notify_cancel()

    def measure() -> None:
        try:
            probe.set_result(os.statvfs(path))
        except OSError as error:
            probe.set_exception(error)

    threading.Thread(target=measure, name="statvfs", daemon=True).start()
    return probe


async def _zfs_datasets() -> dict[str, str]:
    """A line for each dataset, shallowest first. `statvfs` would leave out what children hold."""
    command = ["zfs", "list", "-Hp", "-t", "filesystem", "-o", "name,used,available,mountpoint"]
    rows = []
    with suppress(ToolFailed, TimeoutError):
        async with asyncio.timeout(ANSWER_SECONDS):
            output = await run_child(command, max_chars=1_000_000)
        rows = [line.split("\t") for line in output.stdout.splitlines()]
    lines = {}
    for row in sorted(rows, key=lambda row: row[0].count("/")):
        if len(row) == 4 and row[1].isdecimal() and row[2].isdecimal():
            name, used, free, path = row[0], int(row[1]), int(row[2]), row[3]
            kind = "dataset" if "/" in name else "pool"
            where = f" at {path}" if path.startswith("/") else ""
            lines[name] = f"{name} (ZFS {kind}{where}): {usage(free, used, used + free)}"
    return lines
