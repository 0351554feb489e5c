"""What is measured along the way, and whether it is flat. Pure."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass

HEADING = "  turns  memory MB  index MB   blocks  threads  files  tasks  turn ms  CPU ms a turn"
_MB = 2**20
_FLAT_MB = 0.25
"""For each 1,000 turns."""
_SPARE = 4
"""Connections in a pool, and their tasks, come and go."""


@dataclass(frozen=True)
class Sample:
    turns: int
    turn_seconds: float
    cpu_seconds: float
    resident: int
    """Bytes, less those that files back."""
    threads: int
    files: int
    tasks: int
    blocks: int
    """Of Python's allocator: roughly, the live objects."""
    index: int
    """The bytes of the search indexes, which are part of the resident ones."""

    def row(self, before: "Sample | None") -> str:
        turns, cpu = (before.turns, before.cpu_seconds) if before else (0, 0)
        return (
            f"{self.turns:7} {self.resident / _MB:10.1f} {self.index / _MB:9.1f} {self.blocks:8}"
            f" {self.threads:8} {self.files:6} {self.tasks:6} {1000 * self.turn_seconds:8.0f}"
            f" {1000 * (self.cpu_seconds - cpu) / (self.turns - turns):14.1f}"
        )


def growth(samples: Sequence[Sample]) -> str:
    resident, index = _slope(samples, lambda s: s.resident), _slope(samples, lambda s: s.index)
    return f"Second half, MB for each 1,000 turns: memory {resident:+.2f}, index {index:+.2f}"


def problems(samples: Sequence[Sample]) -> list[str]:
    """The first half is the warm-up, in which SQLite's cache and the caches of words fill."""
    found = []
    if (slope := _slope(samples, lambda each: each.resident)) > _FLAT_MB:
        found.append(f"Memory grows by {slope:.2f} MB for each 1,000 turns; flat is {_FLAT_MB}.")
    half = len(samples) // 2
    for name in ("threads", "files", "tasks"):
        counts = [getattr(each, name) for each in samples]
        early, late = (statistics.median(part) for part in (counts[:half], counts[half:]))
        if late > early + _SPARE:
            found.append(f"The {name} grew from {early:.0f} to {late:.0f}.")
    return found


def _slope(samples: Sequence[Sample], size: Callable[[Sample], int]) -> float:
    late = samples[len(samples) // 2 :]
    thousands, sizes = [each.turns / 1000 for each in late], [size(each) / _MB for each in late]
    return statistics.linear_regression(thousands, sizes).slope
