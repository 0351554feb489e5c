"""Finds an answer that restates a recalled fact with another number, address, date or name.

That takes three things: the fact's value is nowhere in the answer, a sentence that restates the
fact has a value of the same kind, and that value comes from neither the question nor another fact.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from router_core.memory.words import has_cyrillic
from router_core.types import Fact
from router_core.verify.values import Value, keys, meanings, values

_NOT_A_CLAIM = re.compile(
    r"\b(?:if|would|might|instead|default|usually|typically|example|e\.g|recommend\w*|suggest\w*"
    r"|consider|try|upgrad\w+|chang\w+|switch to|than|twice|next|another|other|needs?"
    r"|requires?|leaves|left|remain\w*|will be|turns?|если|можно|бы|вместо|умолчанию|обычно"
    r"|например|рекоменд\w+"
    r"|совету\w+|попробу\w+|замен\w+|смен\w+|поменя\w+|обнов\w+|чем|следующ\w+|друг[оиа]\w+"
    r"|нужн\w+|требу\w+|останет\w+|остаёт\w+|исполнится)\b",
    re.IGNORECASE,
)
_THEIRS = re.compile(r"\b(?:your|ваш\w*|тво[ийяеёю]\w*|у вас|у тебя)((?: \S+){1,3})", re.IGNORECASE)
_MINE = re.compile(r"\b(?:I|my|me|our|we|я|мо[йяеёию]\w*|мне|меня|наш\w*|нас)\b", re.IGNORECASE)
_COVERS = 0.7
_MOSTLY = 0.6
_NEAR_CHARS = 45


@dataclass(frozen=True)
class _Bearing:
    """How a sentence stands to a fact."""

    covers: bool
    """With the question, it has most of the fact's words."""
    adds_little: bool
    theirs_at: tuple[int, ...]
    """Where it calls the fact's subject the person's own."""


def contradicted(answer: str, question: str, facts: Sequence[Fact]) -> Fact | None:
    if not facts:
        return None
    in_facts = keys("\n".join(fact.text for fact in facts))
    given, mentioned = in_facts | keys(question), keys(f"{answer}\n{question}")
    # "What was the cat in Shrek called?" is about another cat.
    elsewhere = not _MINE.search(question) and any(
        value.kind == "name" and value.key not in in_facts for value in values(question)
    )
    plain = re.sub(r"```\w*|[*`]|^\s*\d+[.)]\s", "", answer, flags=re.MULTILINE)
    sentences = filter(str.strip, re.split(r"(?<=\w{3}[.!?]|..[\d)][.!?])\s+|\n+", plain))
    for number, sentence in enumerate(sentences):
        new = [value for value in values(sentence) if value.key not in given]
        if not new or _NOT_A_CLAIM.search(sentence):
            continue
        # An answer opens on whatever was asked, even if it names nothing.
        asked = meanings(question) if number < 2 else set()
        for fact in facts:
            absent = [value for value in values(fact.text) if value.key not in mentioned]
            bearing = _bearing(sentence, asked, fact, [*new, *absent], elsewhere)
            if bearing and any(_replaces(a, b, bearing) for a in new for b in absent):
                return fact
    return None


def _bearing(
    sentence: str, asked: set[str], fact: Fact, disputed: Sequence[Value], elsewhere: bool
) -> _Bearing | None:
    aside = {value.key for value in disputed}
    subject, said = meanings(fact.text) - aside, meanings(sentence) - aside
    shared = subject & (said | asked)
    theirs = tuple(m.start() for m in _THEIRS.finditer(sentence) if subject & meanings(m[1]))
    if not shared or (elsewhere and not theirs):
        return None
    return _Bearing(
        covers=len(shared) >= _COVERS * len(subject),
        adds_little=len(said & (subject | asked)) + 1 >= _MOSTLY * (len(said) + 1),
        theirs_at=theirs,
    )


def _replaces(new: Value, old: Value, bearing: _Bearing) -> bool:
    if new.kind != old.kind:
        return False
    is_theirs = any(0 <= new.position - at <= _NEAR_CHARS for at in bearing.theirs_at)
    same_label = bool(new.label) and new.label == old.label
    restates = bearing.adds_little and (bearing.covers or is_theirs)
    labelled = same_label and (bearing.covers or is_theirs or new.label == "port")
    if len(new.key) > 1 and sorted(new.key) == sorted(old.key):  # two digits changed places
        return True
    match new.kind:
        case "name":  # across scripts it may be the same name, spelt by ear
            return has_cyrillic(new.key) == has_cyrillic(old.key) and (restates or labelled)
        case "number":
            same_unit = bool(new.unit) and new.unit == old.unit
            alike = same_unit or len(new.key) == len(old.key)
            same_series = same_label and len(new.key) == len(old.key) > 2 and bearing.adds_little
            return labelled or same_series or (same_unit and is_theirs) or (alike and restates)
        case "address" if old.key.endswith(".0"):  # a host does not contradict its network
            return restates and new.key.endswith(".0")
        case "address":
            same_network = new.key.split(".")[:2] == old.key.split(".")[:2]
            return is_theirs or bearing.adds_little or (bearing.covers and same_network)
        case _:
            return restates or labelled or is_theirs
