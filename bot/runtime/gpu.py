"""Finds this machine's GPU."""

import asyncio
import os
import platform
import subprocess
from dataclasses import dataclass
from pathlib import Path

_MIN_GB = 2.5  # below this it is a display adapter


@dataclass(frozen=True)
class Gpu:
    name: str
    memory_gb: float
    is_nvidia: bool = False


async def find_gpu() -> Gpu | None:
    return await asyncio.to_thread(_largest_gpu)


def _largest_gpu() -> Gpu | None:
    found = [gpu for gpu in (*_nvidia(), *_amd(), *_apple()) if gpu.memory_gb >= _MIN_GB]
    return max(found, key=lambda gpu: gpu.memory_gb, default=None) or _nvidia_without_driver()


def _nvidia() -> list[Gpu]:
    query = ["nvidia-smi", "--query-gpu=name,memory.total", "--format=csv,noheader,nounits"]
    try:
        report = subprocess.run(query, capture_output=True, text=True, timeout=10, check=True)
    except (OSError, subprocess.SubprocessError):
        return []
    cards = (line.rpartition(",") for line in report.stdout.splitlines())
    return [
        Gpu(name.strip(), int(megabytes) / 1024, is_nvidia=True)
        for name, _, megabytes in cards
        if megabytes.strip().isdigit()
    ]


def _nvidia_without_driver() -> Gpu | None:
    """Unusable as it is, which is just what its owner needs to be told."""
    for device in Path("/sys/bus/pci/devices").glob("*"):
        if _read(device / "vendor") == "0x10de" and _read(device / "class").startswith("0x03"):
            return Gpu("NVIDIA, with no working driver", 0)
    return None


def _amd() -> list[Gpu]:
    sizes = map(_read, Path("/sys/class/drm").glob("card*/device/mem_info_vram_total"))
    return [Gpu("AMD", int(size) / 2**30) for size in sizes if size.isdigit()]


def _apple() -> list[Gpu]:
    if (platform.system(), platform.machine()) != ("Darwin", "arm64"):
        return []
    # The GPU may use about two thirds of the shared memory.
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return [Gpu("Apple silicon", memory / 2**30 * 2 / 3)]


def _read(path: Path) -> str:
    try:
        return path.read_text().strip()
    except OSError:
        return ""
