"""When a watch has something to say. Pure."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from router_core.types.watching import Check, Trouble, WatchState

FAILURES_IN_A_ROW = 3


@dataclass(frozen=True)
class Observation:
    troubles: Sequence[Trouble] = ()
    """One with no name is about the whole target, whose other troubles are then not known."""
    lines: Sequence[str] | None = None
    """Of a page, a feed or a command whose changes are wanted."""


@dataclass(frozen=True)
class Began:
    trouble: Trouble


@dataclass(frozen=True)
class Ended:
    name: str
    since: datetime


@dataclass(frozen=True)
class Changed:
    added: Sequence[str]


Change = Began | Ended | Changed


@dataclass(frozen=True)
class Progress:
    state: WatchState
    failing: dict[str, tuple[datetime, ...]] = field(default_factory=dict)
    """The times of the failures in a row that are still too few to tell of, by trouble."""


def advance(
    before: Progress, check: Check, found: Observation, now: datetime
) -> tuple[Progress, list[Change]]:
    present = {each.name: each for each in found.troubles}
    needed = 1 if check is Check.JOB else FAILURES_IN_A_ROW  # a job has had its time already
    down, failing, changes = dict(before.state.down_since), {}, list[Change]()
    for name in [] if "" in present else [name for name in down if name not in present]:
        changes.append(Ended(name, down.pop(name)))
    for name in (name for name in present if name not in before.state.down_since):
        times = (*before.failing.get(name, ()), now)
        if len(times) < needed:
            failing[name] = times
        else:
            down[name] = times[0]
            changes.append(Began(present[name]))
    seen = before.state.seen
    if found.lines is not None:
        lines = {_digest(line): line for line in found.lines}
        known = set(lines if seen is None else seen)
        added = [line for digest, line in lines.items() if digest not in known]
        has_lost_lines = check is Check.COMMAND and not lines.keys() >= known
        if added or has_lost_lines:
            changes.append(Changed(added))
        seen = tuple(sorted(lines))
    return Progress(WatchState(down, seen), failing), changes


def _digest(line: str) -> str:
    return hashlib.sha256(line.encode(errors="replace")).hexdigest()[:12]
