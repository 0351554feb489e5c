"""Asks a model for the facts in a person's sentences, and checks its reply against them.

Measure a change with `python -m benchmarks.extraction`.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from router_core.inference.structured import TEXT, Json, Question, one_of, record, with_examples
from router_core.memory.extraction.gate import fact_probability
from router_core.prompt.escaping import escape_quote
from router_core.prompt.tokens import TokenScale
from router_core.text.words import normalise, words

_T = TypeVar("_T")

_INSTRUCTION = """\
You keep notes about me. Do not answer my numbered sentences: say in JSON what each "is".
chat: a question, an order, a need, a greeting, a reaction, or a remark about you
world: general knowledge
passing: a mood, a mishap, or a plan that will be over tomorrow
unreal: a joke, a game, an "if", or a text to translate or edit
about_me: it tells something lasting about me, my tastes, habits, past, aims, family, home or \
machines, even inside a question
Then "quote" is my exact words without any question, and "note" says it in the same language."""


def _fact(quote: str, note: str) -> Json:
    return {"is": "about_me", "quote": quote, "note": note}


_OTHER_KINDS = ("chat", "world", "passing", "unreal")
_CHAT, _WORLD, _PASSING, _UNREAL = ({"is": kind} for kind in _OTHER_KINDS)
_EXAMPLES: tuple[dict[str, Json], ...] = (
    {"i adore old trams.": _fact("i adore old trams", "I adore old trams")},
    {"i need to know if my parcel has left": _CHAT},
    {"я сегодня совсем не выспалась": _PASSING},
    {"being diabetic, what can I bake?": _fact("being diabetic", "I am diabetic")},
    {"Put this in French: my flat has a balcony": _UNREAL},
    {
        "my oven broke, I'm furious": _PASSING,
        "нет, я теперь ветеринар": _fact("я теперь ветеринар", "Я теперь ветеринар"),
        "я рад тебя видеть": _CHAT,
    },
    {
        "i once rowed for my school": _fact(
            "i once rowed for my school", "I once rowed for my school"
        )
    },
    {"bats sleep upside down": _WORLD},
    {"do i need a visa for peru": _CHAT},
    {"my card is stuck in the machine": _PASSING},
    {"что почитать мне как юристу": _fact("мне как юристу", "Я юрист")},
    {"я не расслышал, повтори": _CHAT},
    {"терпеть не могу изюм": _fact("терпеть не могу изюм", "Я терпеть не могу изюм")},
    {"если бы у меня была лодка, я бы уплыл": _UNREAL},
    {"kappa has two disks, is that enough": _fact("kappa has two disks", "kappa has two disks")},
    {"да нет, мы перебрались в Орёл": _fact("мы перебрались в Орёл", "Мы перебрались в Орёл")},
    {"i want to move my appointment": _CHAT},
    {"nope, we relocated to Hull": _fact("we relocated to Hull", "We relocated to Hull")},
    {"I'm in Rome until the 9th": _fact("I'm in Rome until the 9th", "I am in Rome until the 9th")},
    {"i hope to be a pilot.": _fact("i hope to be a pilot", "I hope to be a pilot")},
)
_HEDGED = re.compile(r"\b(?:i think|i guess|probably|about|around|ish|кажется|вроде|примерно)\b")
_NEGATION = re.compile(r"\b(?:not|no(?![,.!])|never|cannot|не|нет(?![,.!])|никогда)\b|n['’]t\b")
_CLAUSE_END = re.compile(r"[,;.!?]\s")
_OPENING = re.compile(r"(?i)^(?:no|nope|well|actually|btw|нет|неа|ну|кстати), (?=\w)")
_SELF = frozenset(words("i im my we our я мы у мой моя мои наш наша"))
_FILLER = frozenset(
    words("i im a an the is am are s m re as being so also just actually я вообще вот ну же тоже")
)


@dataclass(frozen=True)
class Stated:
    text: str
    quote: str
    """The whole sentence."""
    confidence: float


def extraction_question(sentences: Sequence[str]) -> Question:
    other = record({"is": one_of(*_OTHER_KINDS)})
    each = {"anyOf": [other, record({"is": one_of("about_me"), "quote": TEXT, "note": TEXT})]}
    examples = ((_numbered([*said]), _by_number([*said.values()])) for said in _EXAMPLES)
    return Question(
        with_examples(_INSTRUCTION, examples),
        _numbered(sentences),
        record(_by_number([each] * len(sentences))),
        max_tokens=sum(40 + 4 * TokenScale().count(text) for text in sentences),
    )


def stated_in(reply: Json, sentences: Sequence[str]) -> dict[str, Stated]:
    """The facts, by their sentences."""
    found = (_stated(reply[number], text) for number, text in _by_number(sentences).items())
    return {each.quote: each for each in found if each}


def _stated(found: Json, sentence: str) -> Stated | None:
    if found["is"] != "about_me" or not (
        _content(found["quote"]) and _holds(sentence, found["quote"])
    ):
        return None
    said = _OPENING.sub("", _safely_cut(found["quote"], sentence))
    note = _OPENING.sub("", found["note"].strip(" '\"").rstrip("."))
    if said.endswith("?") and _content(note) == _content(said):
        return None  # the model has found no fact in the question, and only copied it
    confidence = min(fact_probability(sentence), 0.99) - 0.4 * bool(_HEDGED.search(normalise(said)))
    # A fact is the person's claim, and one small word can reverse it. So a note may only tidy.
    text = note if _content(note) == _content(said) else said
    return Stated(text, sentence, round(max(confidence, 0), 2))


def _safely_cut(quote: str, sentence: str) -> str:
    """The quotation or, if it has lost its subject or a "not", the clauses that hold it."""
    cuts = [0, *(each.end() for each in _CLAUSE_END.finditer(sentence)), len(sentence)]
    runs = (sentence[start:end] for start in cuts for end in cuts if start < end)
    clauses = min((run for run in runs if _holds(run, quote)), key=len)
    has_subject = words(quote)[0] in _SELF or _content(clauses)[0] == _content(quote)[0]
    negations = {len(_NEGATION.findall(normalise(text))) for text in (quote, clauses)}
    return (quote if has_subject and len(negations) == 1 else clauses).strip(" ,;.!")


def _holds(text: str, quote: str) -> bool:
    return f" {' '.join(words(quote))} " in f" {' '.join(words(text))} "


def _content(text: str) -> list[str]:
    return [word for word in words(text) if word not in _FILLER]


def _numbered(sentences: Sequence[str]) -> str:
    return "\n".join(f"{at}. {escape_quote(text)}" for at, text in enumerate(sentences, 1))


def _by_number(values: Sequence[_T]) -> dict[str, _T]:
    return {str(at): value for at, value in enumerate(values, 1)}
