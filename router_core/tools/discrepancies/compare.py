"""Holds each recalled fact against what the tools showed about the same thing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from router_core.text.words import has_cyrillic
from router_core.tools.discrepancies.answers import asserts, says_no, says_yes
from router_core.tools.discrepancies.claims import Claim, claims
from router_core.tools.discrepancies.mentions import Kind, agree, mentions, size_parts, state_of
from router_core.tools.discrepancies.readings import Reading, readings
from router_core.tools.discrepancies.subjects import (
    GPU,
    MEMORY,
    OF_A_HOST,
    TOTAL,
    USED,
    keys,
    name_keys,
)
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
    """At most one a fact. A result's first line is the call: the tool's name and its arguments."""
    claimed = [(fact, made) for fact in facts if (made := claims(fact.text))]
    shown = [reading for result in results for reading in readings(result)] if claimed else []
    found = []
    for fact, made in claimed:
        for claim in made:
            if value := _replacement(claim, shown, answer) or _read_out(claim, results, answer):
                old, new = claim.value, _worded(value, claim)
                text = fact.text[: old.start] + new + fact.text[old.end :]
                found.append(Discrepancy(fact, text, old.text, new))
                break
    return found


def _replacement(claim: Claim, shown: Sequence[Reading], answer: str) -> str | None:
    kind = claim.value.kind
    related = [reading for reading in shown if _is_related(claim, reading)]
    bearing_out = [r for r in related if agree(kind, claim.value.text, r.text, of_pool=r.is_pool)]
    rivals = [r.text for r in related if not r.only_confirms and _is_about(claim, r)]
    if _is_what_it_holds(claim, shown):
        return None
    if bearing_out:
        # After `3300->3000/tcp`, only the answer can tell which side "port 3000" meant.
        is_inside = kind is Kind.PORT and all(reading.only_confirms for reading in bearing_out)
        if not (is_inside and says_no(answer)):
            return None
    # "The server" may be another one than the tool looked at, unless the answer takes it for it.
    is_vague = not claim.subject and kind is not Kind.COUNT
    if is_vague or bearing_out or not _are_one(kind, rivals):
        distinct = list(dict.fromkeys(rivals))
        if len(distinct) > _MAX_RIVALS:
            return None
        rivals = [rival for rival in distinct if asserts(answer, kind, rival)]
    return rivals[0] if _are_one(kind, rivals) else None


def _read_out(claim: Claim, results: Sequence[str], answer: str) -> str | None:
    """For output of no known shape: a value that the model took from it for the same thing."""
    kind, shown = claim.value.kind, "\n".join(results)
    if kind not in (Kind.PORT, Kind.ADDRESS) or not claim.subject:
        return None
    printed = set(re.findall(r"\d+(?:\.\d+)*", shown))
    if claim.value.text in printed or asserts(answer, kind, claim.value.text):
        return None
    sentences = re.split(r"[.;!]\s|\n| (?:but|while|а|но) ", answer[:_MAX_ANSWER_CHARS])
    about = [each for each in sentences if claim.subject <= keys(each)]
    if not about and says_no(answer) and claim.subject <= keys(results[-1].partition("\n")[0]):
        about = sentences[:2]
    given = {
        value.text
        for sentence in about
        for value in mentions(sentence)
        if value.kind is kind and value.text in printed and asserts(sentence, kind, value.text)
    }
    return given.pop() if len(given) == 1 else None


def _is_what_it_holds(claim: Claim, shown: Sequence[Reading]) -> bool:
    """In "The backup is 1 TB" the size may be that of the data rather than of the disk."""
    is_clear = claim.aspect or claim.names_a_drive or claim.subject <= OF_A_HOST
    if claim.value.kind is not Kind.SIZE or is_clear:
        return False
    used = replace(claim, aspect=USED)
    return any(_is_related(used, r) and agree(r.kind, claim.value.text, r.text) for r in shown)


def _are_one(kind: Kind, values: Sequence[str]) -> bool:
    return bool(values) and all(agree(kind, values[0], value) for value in values)


def _is_related(claim: Claim, reading: Reading) -> bool:
    if reading.kind is not claim.value.kind or reading.aspect - TOTAL != claim.aspect:
        return False
    return claim.subject <= reading.context | reading.label or _is_namesake(claim, reading)


def _is_namesake(claim: Claim, reading: Reading) -> bool:
    return bool(claim.run_together) and claim.run_together in reading.names


def _is_about(claim: Claim, reading: Reading) -> bool:
    """Stricter than being related: "nginx-exporter" mentions nginx but is another thing."""
    if reading.kind is Kind.SIZE and reading.label - claim.subject - _implied(claim):
        return False
    if reading.kind is Kind.ADDRESS and _is_private(claim.value.text) != _is_private(reading.text):
        return False
    if reading.kind is Kind.NAME and claim.subject <= name_keys(reading.text):
        return False
    if claim.subject <= OF_A_HOST and reading.is_elsewhere:
        return False
    if not claim.subject and reading.kind is Kind.ADDRESS:
        return reading.is_own_address
    if not claim.subject:
        return not any(reading.names) and reading.kind is Kind.COUNT
    if not any(reading.names):
        return claim.subject <= reading.label
    is_named = any(name and name <= claim.subject for name in reading.names)
    return is_named or _is_namesake(claim, reading)


def _implied(claim: Claim) -> frozenset[str]:
    """A GPU's size is that of its memory."""
    return MEMORY if claim.subject & GPU else frozenset()


def _is_private(address: str) -> bool:
    """A host has one address inside its network and may have another outside."""
    return bool(re.match(r"10\.|192\.168\.|172\.(?:1[6-9]|2\d|3[01])\.", address))


def _worded(value: str, claim: Claim) -> str:
    old = claim.value.text
    if claim.value.kind is Kind.STATE:
        if has_cyrillic(old):
            return _RUSSIAN_STATES.get(value, f"в состоянии {value}")
        opposite = _OPPOSITES.get(old.lower()) if value.islower() else None
        opposite = opposite if opposite and state_of(opposite) == value else None
        return (opposite or value).upper() if old.isupper() else opposite or value
    if claim.value.kind is Kind.SIZE:
        number, power = size_parts(value)
        while number >= 1024 and power < 5:
            number, power = number / 1024, power + 1
        amount = f"{number:.2f}".rstrip("0").rstrip(".")
        if has_cyrillic(old):
            return f"{amount.replace('.', ',')} {'КМГТП'[power - 1]}Б"
        return f"{amount} {'KMGTP'[power - 1]}B"
    return value


def clings_to_memory(answer: str, found: Discrepancy) -> bool:
    """Whether it still asserts the old value, or just says yes, without giving the new one."""
    stated = (claim.value for claim in claims(found.fact.text))
    kind = next((value.kind for value in stated if value.text == found.old), Kind.NAME)
    new = found.new.removeprefix("в состоянии ")
    if asserts(answer, kind, new):
        return False
    return asserts(answer, kind, found.old) or says_yes(answer)
