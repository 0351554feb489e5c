"""When a watch has something to say. Pure."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import PurePath

from router_core.types.watching import Check, Trouble, WatchState

FAILURES_IN_A_ROW = 3


@dataclass(frozen=True)
class Observation:
    troubles: Sequence[Trouble] = ()
    """One with no name is about the whole target, whose other troubles are then not known."""
    lines: Sequence[str] | None = None
    """Of a page, a feed or a command whose changes are wanted."""
    mount: str = ""


@dataclass(frozen=True)
class Began:
    trouble: Trouble


@dataclass(frozen=True)
class Ended:
    trouble: Trouble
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
    state = before.state
    if found.mount and PurePath(found.mount) in PurePath(state.mount).parents:
        found = Observation([Trouble("watch.unmounted")])  # it has measured the disk beneath
    present = {each.name: each for each in found.troubles}
    needed = 1 if check is Check.JOB else FAILURES_IN_A_ROW  # a job has had its time already
    down, told = dict(state.down_since), dict(state.troubles)
    failing, changes = {}, list[Change]()
    for name in state.troubles:
        if not any(_covers(each, name) for each in found.troubles):
            changes.append(Ended(told.pop(name), down.pop(name)))
    for name in (name for name in present if name not in told):
        times = (*before.failing.get(name, ()), now)
        if len(times) < needed:
            failing[name] = times
        else:
            down[name], told[name] = times[0], present[name]
            changes.append(Began(present[name]))
    state = replace(state, down_since=down, troubles=told, mount=found.mount or state.mount)
    if found.lines is not None:
        lines = {_digest(line): line for line in found.lines}
        known = set(lines if state.seen is None else state.seen)
        added = [line for digest, line in lines.items() if digest not in known]
        has_lost_lines = check is Check.COMMAND and not lines.keys() >= known
        if added or has_lost_lines:
            changes.append(Changed(added))
        # A page that has only lost most of its lines is likely to get them back.
        if added or has_lost_lines or 2 * len(lines) >= len(known):
            state = replace(state, seen=tuple(sorted(lines)))
    return Progress(state, failing), changes


def _covers(trouble: Trouble, name: str) -> bool:
    """Whether it is the trouble of that name, or keeps that one from being seen."""
    is_hidden = any(f"{name}/".startswith(f"{each}/") for each in trouble.hides)
    return is_hidden or trouble.name in ("", name)


def _digest(line: str) -> str:
    return hashlib.sha256(line.encode(errors="replace")).hexdigest()[:12]
