"""Finds the recalled facts that a tool's result contradicts. Pure, and silent when in doubt."""

from collections.abc import Sequence
from dataclasses import dataclass

from router_core.text.statements.assertions import asserts, says_yes
from router_core.text.statements.claims import find_claims
from router_core.text.statements.results import contradicting_value
from router_core.text.statements.values import Kind, Value, size_in_bytes
from router_core.text.words import has_cyrillic
from router_core.tools.discrepancies.readings import readings
from router_core.types import Fact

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
            if value := contradicting_value(claim, shown, results, answer):
                old, new = claim.value, _in_style_of(claim.value, value)
                text = fact.text[: old.start] + new + fact.text[old.end :]
                found.append(Discrepancy(fact, text, old.text, new))
                break
    return found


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
