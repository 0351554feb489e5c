"""Compares two values that are said of one subject."""

import re

from router_core.text.statements.values import NUMERIC, Kind, Value, size_in_bytes
from router_core.text.words import has_cyrillic

# The least ratio between two reports of one size. A terabyte is 0.91 TiB, and a file system or the
# kernel keeps a few percent more for itself.
SAME_SIZE = 0.84
# People and programs give a RAIDZ pool's size with its parity or without.
SAME_POOL_SIZE = 0.6


def contradict(one: Value, other: Value) -> bool:
    """Whether they are two different answers to the same question."""
    return comparable(one, other) and not _equal(one, other)


def comparable(one: Value, other: Value) -> bool:
    kinds = {one.kind, other.kind}
    if kinds == {Kind.NAME}:  # a name in the other script may be the same name
        return has_cyrillic(one.text) == has_cyrillic(other.text)
    if kinds == {Kind.ADDRESS}:  # a host does not contradict its network
        return one.text.endswith(".0") == other.text.endswith(".0")
    # A bare number may stand for a port, a size or a version.
    return len(kinds) == 1 or (kinds <= NUMERIC and bool(kinds & {Kind.COUNT, Kind.NUMBER}))


def roughly_agree(one: Value, other: Value, size_ratio: float = SAME_SIZE) -> bool:
    """Allows for a program being more precise than a person: version 16.2 agrees with 16."""
    match one.kind:
        case Kind.SIZE:
            small, large = sorted(map(size_in_bytes, (one, other)))
            return small >= size_ratio * large
        case Kind.VERSION:
            parts = zip(one.text.split("."), other.text.split("."), strict=False)
            return all(a.lstrip("0") == b.lstrip("0") for a, b in parts)
        case Kind.PATH:
            short, long = sorted((one.text, other.text), key=len)
            return f"{long}/".startswith(f"{short}/")
        case Kind.NAME:
            names = (re.sub(r"[-_]", "", each.text.casefold()) for each in (one, other))
            short, long = sorted(names, key=len)
            return short in (long, long.partition(".")[0])
        case Kind.TIME:  # 19:00 is 7:00 in the evening
            (hour, minute), (other_hour, other_minute) = one.key.split(":"), other.key.split(":")
            return minute == other_minute and (int(hour) - int(other_hour)) % 12 == 0
    return _equal(one, other)


def _equal(one: Value, other: Value) -> bool:
    if one.kind is other.kind is Kind.SIZE:
        return size_in_bytes(one) == size_in_bytes(other)
    return one.key == other.key
