"""Decides whether what a program showed contradicts a fact's claim."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from router_core.text.statements.assertions import asserts, says_no
from router_core.text.statements.claims import Claim
from router_core.text.statements.comparison import (
    SAME_POOL_SIZE,
    SAME_SIZE,
    comparable,
    roughly_agree,
)
from router_core.text.statements.subjects import (
    GPU,
    MEMORY,
    OF_A_HOST,
    TOTAL,
    USED,
    keys,
    subject_of_name,
)
from router_core.text.statements.values import Kind, Value, find_values

_MAX_RIVALS = 8
_MAX_ANSWER_CHARS = 2000


@dataclass(frozen=True)
class Reading:
    """A value in a program's output, with what it belongs to."""

    value: Value
    names: tuple[frozenset[str], ...]
    """Each way in which its owner is named."""
    context: frozenset[str]
    """The words of its record and of the call."""
    is_elsewhere: bool
    """The call named a host or a guest, which need not be the owner's server."""
    label: frozenset[str]
    aspect: frozenset[str]
    only_confirms: bool
    """It may confirm a fact but never replaces one. A port inside a container is an example."""
    is_pool: bool

    @property
    def is_own_address(self) -> bool:
        return self.label == keys("inet")


def contradicting_value(
    claim: Claim, shown: Sequence[Reading], results: Sequence[str], answer: str
) -> Value | None:
    """`shown` was read from `results`, each of which has its call on its first line."""
    return _replacement(claim, shown, answer) or _quoted_in_answer(claim, results, answer)


def _replacement(claim: Claim, shown: Sequence[Reading], answer: str) -> Value | None:
    kind = claim.value.kind
    related = [reading for reading in shown if _is_related(claim, reading)]
    confirming = [reading for reading in related if _agrees(claim, reading)]
    rivals = [r.value for r in related if not r.only_confirms and _is_about(claim, r)]
    if _is_used_space(claim, shown):
        return None
    if confirming:
        # After `3300->3000/tcp`, only the answer can tell which side "port 3000" meant.
        is_inside = kind is Kind.PORT and all(reading.only_confirms for reading in confirming)
        if not (is_inside and says_no(answer)):
            return None
    # "The server" may be another one than the tool looked at, unless the answer takes it for it.
    is_vague = not claim.subject and kind is not Kind.COUNT
    if is_vague or confirming or not _all_agree(rivals):
        distinct = {rival.text: rival for rival in rivals}.values()
        if len(distinct) > _MAX_RIVALS:
            return None
        rivals = [rival for rival in distinct if asserts(answer, rival)]
    return rivals[0] if _all_agree(rivals) else None


def _quoted_in_answer(claim: Claim, results: Sequence[str], answer: str) -> Value | None:
    """For output of no known shape: returns the value that the answer took from it."""
    kind, shown = claim.value.kind, "\n".join(results)
    if kind not in (Kind.PORT, Kind.ADDRESS) or not claim.subject:
        return None
    printed = set(re.findall(r"\d+(?:\.\d+)*", shown))
    if claim.value.text in printed or asserts(answer, claim.value):
        return None
    sentences = re.split(r"[.;!]\s|\n| (?:but|while|а|но) ", answer[:_MAX_ANSWER_CHARS])
    about = [each for each in sentences if claim.subject <= keys(each)]
    if not about and says_no(answer) and claim.subject <= keys(results[-1].partition("\n")[0]):
        about = sentences[:2]
    given = {
        value.text
        for sentence in about
        for value in find_values(sentence, [kind])
        if value.text in printed and asserts(sentence, value)
    }
    return Value(kind, given.pop()) if len(given) == 1 else None


def _is_used_space(claim: Claim, shown: Sequence[Reading]) -> bool:
    """In "The backup is 1 TB" the size may be that of the data rather than of the disk."""
    is_clear = claim.aspect or claim.names_a_drive or claim.subject <= OF_A_HOST
    if claim.value.kind is not Kind.SIZE or is_clear:
        return False
    used = replace(claim, aspect=USED)
    return any(_is_related(used, r) and _agrees(claim, r) for r in shown)


def _agrees(claim: Claim, reading: Reading) -> bool:
    size_ratio = SAME_POOL_SIZE if reading.is_pool else SAME_SIZE
    return roughly_agree(claim.value, reading.value, size_ratio)


def _all_agree(values: Sequence[Value]) -> bool:
    return bool(values) and all(roughly_agree(values[0], value) for value in values)


def _is_related(claim: Claim, reading: Reading) -> bool:
    if reading.value.kind is not claim.value.kind or reading.aspect - TOTAL != claim.aspect:
        return False
    return claim.subject <= reading.context | reading.label or _has_same_name(claim, reading)


def _has_same_name(claim: Claim, reading: Reading) -> bool:
    return bool(claim.joined_subject) and claim.joined_subject in reading.names


def _is_about(claim: Claim, reading: Reading) -> bool:
    """Stricter than being related: "nginx-exporter" mentions nginx but is another thing."""
    if not comparable(claim.value, reading.value):
        return False
    if reading.value.kind is Kind.SIZE and reading.label - claim.subject - _implied(claim):
        return False
    if reading.value.kind is Kind.ADDRESS and _is_private(claim.value.text) != _is_private(
        reading.value.text
    ):
        return False
    if reading.value.kind is Kind.NAME and claim.subject <= subject_of_name(reading.value.text):
        return False
    if claim.subject <= OF_A_HOST and reading.is_elsewhere:
        return False
    if not claim.subject and reading.value.kind is Kind.ADDRESS:
        return reading.is_own_address
    if not claim.subject:
        return not any(reading.names) and reading.value.kind is Kind.COUNT
    if not any(reading.names):
        return claim.subject <= reading.label
    is_named = any(name and name <= claim.subject for name in reading.names)
    return is_named or _has_same_name(claim, reading)


def _implied(claim: Claim) -> frozenset[str]:
    """A GPU's size is that of its memory."""
    return MEMORY if claim.subject & GPU else frozenset()


def _is_private(address: str) -> bool:
    """A host has one address inside its network and may have another outside."""
    return bool(re.match(r"10\.|192\.168\.|172\.(?:1[6-9]|2\d|3[01])\.", address))
