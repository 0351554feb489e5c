"""Compares each recalled fact with what the tools showed about the same thing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from router_core.text.statements.assertions import asserts, says_no, says_yes
from router_core.text.statements.claims import Claim, find_claims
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
from router_core.text.statements.values import Kind, Value, find_values, size_in_bytes
from router_core.text.words import has_cyrillic
from router_core.tools.discrepancies.readings import Reading, readings
from router_core.types import Fact

_MAX_RIVALS = 8
_MAX_ANSWER_CHARS = 2000
# Russian participles have a gender, and these have none.
_RUSSIAN_STATES = {"running": "работает", "stopped": "не работает"}
_OPPOSITES = {"online": "offline", "offline": "online", "up": "down", "down": "up"}
_OPPOSITES |= {"degraded": "online", "faulted": "online"}


@dataclass(frozen=True)
class Discrepancy:
    fact: Fact
    text: str
    """The fact reworded with what the tool showed."""
    old: str
    new: str


def discrepancies(facts: Sequence[Fact], results: Sequence[str], answer: str) -> list[Discrepancy]:
    """Returns at most one for each fact. A result's first line is the tool's name and arguments."""
    claimed = [(fact, made) for fact in facts if (made := find_claims(fact.text))]
    shown = [reading for result in results for reading in readings(result)] if claimed else []
    found = []
    for fact, made in claimed:
        for claim in made:
            if value := _replacement(claim, shown, answer) or _quoted_in_answer(
                claim, results, answer
            ):
                old, new = claim.value, _in_style_of(claim.value, value)
                text = fact.text[: old.start] + new + fact.text[old.end :]
                found.append(Discrepancy(fact, text, old.text, new))
                break
    return found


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


def _in_style_of(old: Value, new: Value) -> str:
    """Writes the new value in the old one's language and form."""
    if old.kind is Kind.STATE:
        if has_cyrillic(old.text):
            return _RUSSIAN_STATES.get(new.text, f"в состоянии {new.text}")
        opposite = _OPPOSITES.get(old.text.lower(), "")
        word = opposite if Value(Kind.STATE, opposite).key == new.text else new.text
        return word.upper() if old.text.isupper() else word
    if old.kind is Kind.SIZE:
        number, power = size_in_bytes(new) / 1024, 0
        while number >= 1024 and power < 4:
            number, power = number / 1024, power + 1
        amount = f"{number:.2f}".rstrip("0").rstrip(".")
        if has_cyrillic(old.text):
            return f"{amount.replace('.', ',')} {'КМГТП'[power]}Б"
        return f"{amount} {'KMGTP'[power]}B"
    return new.text


def repeats_old_value(answer: str, found: Discrepancy) -> bool:
    """Whether the answer asserts the old value, or just says yes, without giving the new one."""
    stated = (claim.value for claim in find_claims(found.fact.text))
    kind = next((value.kind for value in stated if value.text == found.old), Kind.NAME)
    if asserts(answer, Value(kind, found.new.removeprefix("в состоянии "))):
        return False
    return asserts(answer, Value(kind, found.old)) or says_yes(answer)
