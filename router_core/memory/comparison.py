"""Asks a model whether a new fact repeats, extends or replaces an old one.

Asked outright, or shown several old facts, a small model calls nearly everything a replacement. So
it gets one pair at a time, and plain questions of logic. Measure a change with
`python -m benchmarks.corrections`.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from router_core.inference.pool import BackgroundModel
from router_core.inference.structured import Question, one_of, record, with_examples
from router_core.prompt.escaping import escape_quote
from router_core.text.words import words
from router_core.types import Fact, NewFact

_READ_CHARS = 500
_SIGN_OF_A_VALUE = re.compile(r"[\d/\\_@#&*=~^|]")


class Relation(StrEnum):
    SAME = "same"
    EXTENDS = "extends"
    REPLACES = "replaces"


@dataclass(frozen=True)
class Comparison:
    relation: Relation
    old: Fact


@dataclass(frozen=True)
class _Test:
    instruction: str
    question: str
    field: str
    answers: tuple[str, str]
    """The first changes nothing."""
    examples: tuple[tuple[str, str, bool], ...]

    async def holds(self, a: str, b: str, model: BackgroundModel) -> bool:
        shown = (
            (self._about(x, y), {self.field: self.answers[its]}) for x, y, its in self.examples
        )
        schema = record({self.field: one_of(*self.answers)})
        reply = await model.ask(
            Question(with_examples(self.instruction, shown), self._about(a, b), schema, 30)
        )
        return reply is not None and reply[self.field] == self.answers[True]

    def _about(self, a: str, b: str) -> str:
        a, b = (escape_quote(" ".join(text[:_READ_CHARS].split())) for text in (a, b))
        return f"A: {a}\nB: {b}\n{self.question}"


_CONFLICT = _Test(
    "Can both statements be true at the same time? They can if they are about different people or "
    "things, or about two of a kind.",
    "Can both be true?",
    "both_true",
    ("yes", "no"),
    (
        ("My dentist is Dr Ray", "My son's dentist is Dr Oak", False),
        ("Я работаю поваром", "Я вожу автобус (ушёл из кафе, теперь вожу автобус)", True),
        ("I have a road bike", "I have a gravel bike (got a gravel bike too)", False),
        ("Я люблю чай", "Я переехал в Омск", False),
        ("The wiki runs on kappa", "I moved the wiki to sigma", True),
        ("Дома у нас ванна", "На даче у нас душ", False),
        ("My wife has an iPad", "I have a Kindle (swapped it for a kindle)", False),
        ("I sing in a choir", "I left the choir", True),
        ("kappa has 16 GB of RAM", "sigma has 64 GB of RAM", False),
        ("Бабушка живёт в Туле", "Бабушка в Пскове (нет, бабушка в пскове)", True),
        ("Я учу японский", "Я учу финский (я ещё и финский учу)", False),
    ),
)
_COVERS = _Test(
    "If A is true, must B be true? Say no if B has any detail that A lacks.",
    "Does A tell all of B?",
    "tells_all",
    ("no", "yes"),
    (
        ("My dentist is Dr Ray", "My son's dentist is Dr Oak", False),
        ("The printer is upstairs", "Our printer stands on the upper floor", True),
        ("Я не люблю дождь", "Я не люблю жару", False),
        ("У нас живёт рыжий хомяк Боня", "У нас есть хомяк", True),
        ("I drive a Fiat", "I drive a red 2015 Fiat", False),
        ("I am a night nurse at the city clinic", "I am a nurse", True),
        ("Я не ем грибы", "Грибов я не ем вообще", True),
        ("kappa runs Plex", "kappa runs Samba", False),
        ("Я рисую маслом со школы", "Я рисую", True),
    ),
)


async def compare(
    new: NewFact | Fact, olds: Sequence[Fact], model: BackgroundModel
) -> Comparison | None:
    """None if it is new. `olds` are its neighbours, the nearest first."""
    # Its sentence may have a "no," or a "too" that the fact has lost.
    quote = new.origin.quote
    said = f"{new.text} ({quote})" if set(words(quote)) - set(words(new.text)) else new.text
    for old in olds:
        if await _CONFLICT.holds(old.text, said, model):
            return Comparison(Relation.REPLACES, old)
    for old in olds[:1]:
        if await _covers(old.text, new.text, model):
            return Comparison(Relation.SAME, old)
        if await _covers(new.text, old.text, model):
            return Comparison(Relation.EXTENDS, old)
    return None


async def _covers(kept: str, gone: str, model: BackgroundModel) -> bool:
    """Nothing goes that has a number or a path of its own, or that the model cannot read whole."""
    is_safe = len(gone) <= _READ_CHARS and _values(gone) <= _values(kept)
    return is_safe and await _COVERS.holds(kept, gone, model)


def _values(text: str) -> set[str]:
    return {token.strip(".,;:()") for token in text.split() if _SIGN_OF_A_VALUE.search(token)}
