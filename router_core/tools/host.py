"""The tools that look at this host: its disks, memory, load and GPU."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from pathlib import Path

import psutil

from router_core.errors import ToolFailed
from router_core.settings.tools import ToolSettings
from router_core.tools.disks import disks_report
from router_core.tools.gpus import gpus_report
from router_core.tools.sizes import size, usage
from router_core.tools.tool import Arguments, Tool, parameters
from router_core.types import ToolSchema, TurnRequest

SAMPLE_SECONDS = 0.5
ARC_STATS = Path("/proc/spl/kstat/zfs/arcstats")
_TOP = 5


def host_tools(settings: ToolSettings) -> list[Tool]:
    def tool(name: str, description: str, report: Callable[[], Awaitable[str]], words: str) -> Tool:
        async def run(arguments: Arguments, request: TurnRequest) -> str:
            try:
                return await report()
            except (OSError, psutil.Error) as error:
                raise ToolFailed(f"This host's state could not be read: {error}.") from error

        return Tool(
            ToolSchema(name, description, parameters()),
            run,
            read_only=True,
            reaches_outside=True,
            in_groups=settings.in_groups,
            words=tuple(words.split()),
            seconds=15,
        )

    if not settings.host:
        return []
    return [
        tool(
            "host_disks",
            "Free and used space on this server's disks, mounts and ZFS pools, right now.",
            disks_report,
            "disk space storage filesystem pool df диск место раздел пул хранилище",
        ),
        tool(
            "host_memory",
            "Free and used RAM and swap on this server, and what uses most, right now.",
            lambda: asyncio.to_thread(_memory),
            "ram memory swap память оперативка оперативная озу своп подкачка",
        ),
        tool(
            "host_load",
            "CPU use, load average, uptime and busiest processes of this server, right now.",
            lambda: asyncio.to_thread(_load),
            "cpu load uptime processor процессор нагрузка загрузка аптайм процессы",
        ),
        tool(
            "host_gpu",
            "This server's GPU: model, free VRAM, load and temperature, right now.",
            gpus_report,
            "gpu vram nvidia radeon видеокарта видеопамять видюха гпу",
        ),
    ]


def _memory() -> str:
    ram, swap = psutil.virtual_memory(), psutil.swap_memory()
    # The kernel's own "free" leaves out caches, which it gives up on demand.
    lines = [f"RAM: {usage(ram.available, ram.total - ram.available, ram.total)}"]
    if cache := _zfs_cache_bytes():
        lines.append(f"Of the used RAM, {size(cache)} is the ZFS cache, which shrinks on demand.")
    lines.append(f"Swap: {usage(swap.free, swap.used, swap.total) if swap.total else 'none'}")
    resident: Counter[str] = Counter()
    for process in psutil.process_iter(["name", "memory_info"]):
        if memory := process.info["memory_info"]:
            resident[_name(process.info["name"])] += memory.rss
    top = ", ".join(f"{name} {size(count)}" for name, count in resident.most_common(_TOP))
    return "\n".join([*lines, f"Using most RAM: {top or 'unknown'}"])


def _zfs_cache_bytes() -> int:
    rows = map(str.split, ARC_STATS.read_text().splitlines()) if ARC_STATS.exists() else ()
    return next((int(row[-1]) for row in rows if row[:1] == ["size"]), 0)


def _load() -> str:
    before, started = _cpu_seconds(), time.monotonic()
    busy = psutil.cpu_percent(SAMPLE_SECONDS)
    elapsed = time.monotonic() - started
    shares: Counter[str] = Counter()
    for (pid, name), seconds in _cpu_seconds().items():
        shares[name] += round(100 * (seconds - before.get((pid, name), seconds)) / elapsed)
    top = ", ".join(f"{name} {share}%" for name, share in shares.most_common(_TOP) if share > 0)
    one, five, fifteen = psutil.getloadavg()
    minutes = int(time.time() - psutil.boot_time()) // 60
    return (
        f"CPU: {busy:.0f}% busy, {psutil.cpu_count()} logical cores\n"
        f"Load average: {one:.2f} (1 min), {five:.2f} (5 min), {fifteen:.2f} (15 min)\n"
        f"Uptime: {minutes // 1440} days {minutes // 60 % 24} h {minutes % 60} min\n"
        f"Busiest processes (100% is one core): {top or 'none is busy'}"
    )


def _cpu_seconds() -> dict[tuple[int, str], float]:
    return {
        (process.pid, _name(process.info["name"])): times.user + times.system
        for process in psutil.process_iter(["name", "cpu_times"])
        if (times := process.info["cpu_times"])
    }


def _name(name: str | None) -> str:
    """The first word of a process's name, since the rest may hold its arguments."""
    words = "".join(filter(str.isprintable, name or "")).split()
    return words[0][:30] if words else "unknown"
