"""Finds this machine's GPU."""

import asyncio
import os
import platform
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

_FIELDS = "name,memory.total,driver_version"
_MIN_GB = 2.5  # below this it is a display adapter


@dataclass(frozen=True)
class Gpu:
    name: str
    memory_gb: float
    is_nvidia: bool = False
    is_amd: bool = False
    driver: int = 0
    """The major version of NVIDIA's driver; 0 if unknown."""
    compute_capability: float = 0

    @property
    def needed_driver(self) -> int:
        """The oldest NVIDIA driver with which Ollama 0.30 and later use this card."""
        return 550 if self.compute_capability >= 7 else 570

    @property
    def has_old_driver(self) -> bool:
        return 0 < self.driver < self.needed_driver

    @property
    def has_unknown_driver(self) -> bool:
        """A card with no memory is one whose driver did not answer."""
        return not self.memory_gb or (self.is_nvidia and not self.driver)


async def find_gpu() -> Gpu | None:
    return await asyncio.to_thread(_largest_gpu)


def _largest_gpu() -> Gpu | None:
    found = [gpu for gpu in (*_nvidia(), *_amd(), *_apple()) if gpu.memory_gb >= _MIN_GB]
    return max(found, key=lambda gpu: gpu.memory_gb, default=None) or _nvidia_without_driver()


def _nvidia() -> list[Gpu]:
    # An old driver refuses the whole query if it does not know one field.
    cards = _query_nvidia(f"{_FIELDS},compute_cap")
    cards = cards or [[*card, ""] for card in _query_nvidia(_FIELDS)]
    return [
        Gpu(
            name.strip(),
            _number(megabytes) / 1024,
            is_nvidia=True,
            driver=int(_number(driver)),
            compute_capability=_number(capability),
        )
        for name, megabytes, driver, capability in cards
    ]


def _query_nvidia(fields: str) -> list[list[str]]:
    query = ["nvidia-smi", f"--query-gpu={fields}", "--format=csv,noheader,nounits"]
    try:
        report = subprocess.run(query, capture_output=True, text=True, timeout=10, check=True)
    except (OSError, subprocess.SubprocessError):
        return []
    rows = (line.rsplit(",", fields.count(",")) for line in report.stdout.splitlines())
    return [row for row in rows if len(row) == fields.count(",") + 1]


def _number(text: str) -> float:
    """The number that the text starts with, or 0, as for `[N/A]`."""
    found = re.match(r"\s*(\d+(?:\.\d+)?)", text)
    return float(found[1]) if found else 0


def _nvidia_without_driver() -> Gpu | None:
    """Unusable as it is, which is just what its owner needs to be told."""
    for device in Path("/sys/bus/pci/devices").glob("*"):
        if _read(device / "vendor") == "0x10de" and _read(device / "class").startswith("0x03"):
            return Gpu("NVIDIA, with no working driver", 0)
    return None


def _amd() -> list[Gpu]:
    sizes = map(_read, Path("/sys/class/drm").glob("card*/device/mem_info_vram_total"))
    return [Gpu("AMD", int(size) / 2**30, is_amd=True) for size in sizes if size.isdigit()]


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
