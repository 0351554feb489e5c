"""Which of Ollama's releases suits a machine, and which archives it comes in."""

import platform
from dataclasses import dataclass
from typing import Self

from bot.runtime.gpu import Gpu
from router_core.inference.versions import Version

CURRENT = Version(0, 40, 18)
OLD = Version(0, 24, 0)
"""The last one that runs on NVIDIA drivers from 531, and the newest on conda-forge."""
_OLD_NEEDS_DRIVER = 531
_ARCHIVES = {
    ("Linux", "x86_64"): "ollama-linux-amd64.tar.zst",
    ("Linux", "aarch64"): "ollama-linux-arm64.tar.zst",
    ("Darwin", "arm64"): "ollama-darwin.tgz",
    ("Darwin", "x86_64"): "ollama-darwin.tgz",
}
_ROCM_ARCHIVES = {("Linux", "x86_64"): "ollama-linux-amd64-rocm.tar.zst"}
_WITH_ROCM = " with ROCm"


@dataclass(frozen=True, order=True)
class Release:
    """The greater of two is an upgrade of the other."""

    version: Version
    has_rocm: bool = False

    @classmethod
    def parse(cls, text: str) -> Self | None:
        version = Version.parse(text)
        return cls(version, _WITH_ROCM in text) if version else None

    def __str__(self) -> str:
        return f"{self.version}{_WITH_ROCM if self.has_rocm else ''}"

    @property
    def archives(self) -> list[str]:
        """They unpack into one folder. Empty where Ollama publishes none for this machine."""
        tables = (_ARCHIVES, _ROCM_ARCHIVES) if self.has_rocm else (_ARCHIVES,)
        return [table[_machine()] for table in tables if _machine() in table]


def release_for(gpu: Gpu | None) -> Release:
    if gpu and gpu.has_old_driver and gpu.driver >= _OLD_NEEDS_DRIVER:
        return Release(OLD)
    return Release(CURRENT, has_rocm=bool(gpu and gpu.is_amd and _machine() in _ROCM_ARCHIVES))


def _machine() -> tuple[str, str]:
    return platform.system(), platform.machine()
