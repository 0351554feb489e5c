import os
import re
import threading
from types import SimpleNamespace

import psutil
import pytest

from router_core.errors import ToolFailed
from router_core.settings.tools import ToolSettings
from router_core.tools import child, disks, gpus, host
from router_core.tools.sizes import size
from router_core.types import TurnRequest
from tests.helpers import HOME

GIB = 2**30
QUARTER_FULL = os.statvfs_result((GIB, GIB, 100, 75, 75, 0, 0, 0, 0, 255))
SPACE = "75 GiB free, 25 GiB used (25% full), 100 GiB total"


async def look(name):
    tools = {tool.name: tool for tool in host.host_tools(ToolSettings(host=True))}
    return await tools[name].run({}, TurnRequest(HOME, "check"))


@pytest.fixture(autouse=True)
def install(tmp_path, monkeypatch):
    """The host has only the programs and cards that a test gives it."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(child, "_SYSTEM_PATH", ())
    monkeypatch.setattr(gpus, "DRM", tmp_path / "drm")

    def program(name, output, code=0):
        (tmp_path / name).write_text(f"#!/bin/sh\necho '{output}'\nexit {code}\n")
        (tmp_path / name).chmod(0o700)

    return program


@pytest.fixture
def mount(monkeypatch):
    def set_mounts(*lines):
        rows = [line.split() for line in lines]
        listed = [SimpleNamespace(device=a, mountpoint=b, fstype=c) for a, b, c in rows]
        monkeypatch.setattr(psutil, "disk_partitions", lambda all: listed)
        monkeypatch.setattr(os, "statvfs", lambda path: QUARTER_FULL)

    return set_mounts


def test_host_tools_are_off_until_asked_for():
    tools = host.host_tools(ToolSettings(host=True))

    assert host.host_tools(ToolSettings()) == []
    assert [tool.name for tool in tools] == ["host_disks", "host_memory", "host_load", "host_gpu"]
    assert all(tool.read_only and tool.reaches_outside and not tool.in_groups for tool in tools)


async def test_each_real_filesystem_is_listed_once(mount):
    mount(
        "/dev/sda1 /srv/bind ext4",
        "/dev/sda1 / ext4",
        "proc /proc proc",
        "tmpfs /tmp tmpfs",
        "/dev/loop0 /snap/core/1 squashfs",
        "nas:/media /mnt/media nfs4",
        "tank /tank zfs",
    )

    assert (await look("host_disks")).splitlines() == [
        f"/ (ext4 /dev/sda1, also at /srv/bind): {SPACE}",
        "/tank (zfs tank): 75 GiB free, 25 GiB used not counting child datasets",
        f"/mnt/media (nfs4 nas:/media): {SPACE}",
    ]


async def test_a_pool_counts_its_children_and_is_not_crowded_out(mount, install):
    mount("/dev/sda1 / ext4", "tank /tank zfs")
    rows = [f"a/{number}\t1\t1\tlegacy" for number in range(300)]
    install("zfs", "\n".join([*rows, f"tank\t{3072 * GIB}\t{1024 * GIB}\t/tank"]))

    lines = (await look("host_disks")).splitlines()

    assert lines[1] == "tank (ZFS pool at /tank): 1 TiB free, 3 TiB used (75% full), 4 TiB total"
    assert len(lines) == 21
    assert lines[-1].startswith("282 more are not shown")


async def test_a_dead_mount_costs_only_its_line_and_one_thread(mount, monkeypatch):
    mount("/dev/sda1 / ext4", "nas:/a /dead nfs")
    revived, stuck = threading.Event(), []

    def statvfs(path):
        if path == "/dead":
            stuck.append(threading.current_thread())
            revived.wait()
        return QUARTER_FULL

    monkeypatch.setattr(os, "statvfs", statvfs)
    monkeypatch.setattr(disks, "ANSWER_SECONDS", 0.2)
    try:
        reports = {await look("host_disks"), await look("host_disks")}
    finally:
        revived.set()

    dead = "/dead (nfs nas:/a): size unknown, it does not answer"
    assert reports == {f"/ (ext4 /dev/sda1): {SPACE}\n{dead}"}
    assert [thread.daemon for thread in stuck] == [True]


async def test_memory_is_this_hosts(tmp_path, monkeypatch):
    (tmp_path / "arcstats").write_text(f"name type data\nsize 4 {2 * GIB}\n")
    monkeypatch.setattr(host, "ARC_STATS", tmp_path / "arcstats")

    lines = (await look("host_memory")).splitlines()

    assert lines[0].endswith(f"{size(psutil.virtual_memory().total)} total")
    assert "2 GiB is the ZFS cache" in lines[1]


async def test_load_names_processes_without_their_arguments(monkeypatch):
    spent = iter([1.0, 2.0])

    def processes(fields):
        times = SimpleNamespace(user=next(spent), system=0)
        return [SimpleNamespace(pid=7, info={"name": "app --key=s3cret", "cpu_times": times})]

    monkeypatch.setattr(psutil, "process_iter", processes)
    monkeypatch.setattr(host, "SAMPLE_SECONDS", 0.01)

    report = await look("host_load")

    assert f"{os.cpu_count()} logical cores" in report
    assert re.search(r"one core\): app \d+%$", report)


async def test_no_gpu_is_said_plainly():
    assert (await look("host_gpu")).startswith("No GPU was found")


async def test_nvidia_and_amd_cards(install, tmp_path):
    install("nvidia-smi", "NVIDIA GeForce GTX 1080, 2048, 6144, 8192, 37, 61, [N/A]")
    card = tmp_path / "drm/card1/device"
    (card / "hwmon/hwmon3").mkdir(parents=True)
    files = {"vendor": "0x1002", "mem_info_vram_used": 4 * GIB, "mem_info_vram_total": 16 * GIB}
    files |= {"gpu_busy_percent": 0, "hwmon/hwmon3/temp1_input": 45000}
    for name, value in files.items():
        (card / name).write_text(f"{value}\n")

    assert (await look("host_gpu")).splitlines() == [
        "NVIDIA GeForce GTX 1080 (GPU 0): VRAM 2 GiB free, 6 GiB used (75% full), 8 GiB total;"
        " load 37%; temperature 61 °C",
        "AMD GPU (card1): VRAM 12 GiB free, 4 GiB used (25% full), 16 GiB total;"
        " load 0%; temperature 45 °C",
    ]


async def test_a_broken_driver_is_not_reported_as_no_gpu(install):
    install("nvidia-smi", "Driver/library version mismatch", code=18)

    with pytest.raises(ToolFailed, match="exit code 18: Driver/library version mismatch"):
        await look("host_gpu")
