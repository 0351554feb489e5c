"""Splits a fact into claims: each is a value that holds now, with the subject that has it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from router_core.text.statements.subjects import (
    DRIVES,
    HOST,
    MEMORY,
    NUMBERED,
    joined_subject,
    keys,
    share,
    subject,
)
from router_core.text.statements.values import MEASURABLE, Kind, Value, find_values

_MAX_CHARS = 300
_NOT_ABOUT_NOW = re.compile(
    r"\b(?:was|were|had|used to|will|would|should|must|may|might|wants?|plans?|default|usually|if"
    r"|when|or|not|never|least|most|than|up to|over|under|each|every|per|before|after|only"
    r"|был[аио]?|раньше|буд[еу]т?|долж\w+|хочу|надо|нужно|умолчанию|обычно|если|когда|или|не"
    r"|более|менее|больше|меньше|до|по(?= \d)|кажд\w+|только)\b|n['’]t\b|\d ?[x×х] ?\d",
    re.IGNORECASE,
)
_CALLED = re.compile(
    r"\b(?:called|named|(?:host)?name is|называется|зовут) [«\"]?([a-z][\w.-]*\w)[»\"]?\.?$",
    re.IGNORECASE,
)
_IN_GUEST = re.compile(r"(?i)\b(?:is|in|в|на|[—–]) (?:container|ct|lxc|vm|контейнере?|вм) $")


@dataclass(frozen=True)
class Claim:
    value: Value
    subject: frozenset[str]
    """If empty, the claim is about the host."""
    joined_subject: frozenset[str]
    aspect: frozenset[str]
    """What is counted, or which share of a size is meant."""
    names_a_drive: bool


def find_claims(fact: str) -> list[Claim]:
    if len(fact) > _MAX_CHARS:
        return []
    values = list(_values(fact))
    # "Works" is a state in "nginx works", and only a verb in "nginx works on port 80".
    values = [value for value in values if value.kind is not Kind.STATE] or values[-1:]
    if _NOT_ABOUT_NOW.search(_without(fact, [v for v in values if v.kind is Kind.STATE])):
        return []
    kinds, found = [value.kind for value in values], []
    for value in values:
        # In "4 disks of 8 TB" the size is not the whole's.
        if kinds.count(value.kind) > 1 or (value.kind is Kind.SIZE and _counts_disks(fact, values)):
            continue
        # "2 cores and 4 GB of RAM" are two claims, while "at 10.0.0.7" says which nginx is meant.
        amounts = [v for v in values if v is not value and v.kind in (Kind.SIZE, Kind.COUNT)]
        rest = _without(fact, [value, *(_with_noun(fact, v) for v in amounts)])
        aspect = share(keys(rest)) if value.kind is Kind.SIZE else frozenset[str]()
        if value.kind is Kind.COUNT:
            aspect = _noun(fact, value)
        about = subject(rest) - aspect
        # "I have 16 GB of RAM" does not say in which computer.
        if about - MEMORY or keys(rest) & HOST:
            found.append(
                Claim(value, about, joined_subject(rest), aspect, bool(keys(rest) & DRIVES))
            )
    return found


def _values(fact: str) -> Iterator[Value]:
    if called := _CALLED.search(fact):
        yield Value(Kind.NAME, called[1], called.start(1))
        return
    for value in find_values(fact, MEASURABLE):
        before, after = fact[: value.start].split()[-1:], fact[value.end :].strip(" .!")
        if value.kind is Kind.STATE and after:
            continue  # "nginx is running behind Cloudflare" is about something else
        if value.kind is not Kind.COUNT:
            yield value
        elif not after and len(value.text) > 2 and _IN_GUEST.search(fact[: value.start]):
            yield Value(Kind.GUEST, value.text, value.start)
        elif before and keys(before[0]) & NUMBERED and (len(value.text) > 2 or not after):
            continue
        elif _noun(fact, value):
            yield value
        elif before in (["on"], ["на"]) and not after and len(value.text) > 1:
            yield Value(Kind.PORT, value.text, value.start)
        elif before and not after and subject(before[0]) and len(value.text) < 3:
            yield Value(Kind.VERSION, value.text, value.start)


def _with_noun(fact: str, value: Value) -> Value:
    noun = re.match(r" (?:of )?[^\W\d]+", fact[value.end :])
    return Value(value.kind, value.text + (noun[0] if noun else ""), value.start)


def _noun(fact: str, value: Value) -> frozenset[str]:
    return keys(_with_noun(fact, value).text[len(value.text) :])


def _without(text: str, values: list[Value]) -> str:
    for value in values:
        text = text[: value.start] + " " * len(value.text) + text[value.end :]
    return text


def _counts_disks(fact: str, values: list[Value]) -> bool:
    if re.search(r"(?i)\b(?:disks|drives|диск(?:и|ов|ах|ами))\b", fact):
        return True
    return any(v.kind is Kind.COUNT and _noun(fact, v) != keys("cores") for v in values)
