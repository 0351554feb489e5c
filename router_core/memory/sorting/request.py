"""Asks a model what a fact is about. Measure a change with `python -m benchmarks.preferences`."""

from router_core.inference.structured import (
    BOOLEAN,
    TEXT,
    Json,
    Question,
    one_of,
    record,
    with_examples,
)
from router_core.memory.sorting.terms import Term
from router_core.prompt.escaping import escape_quote
from router_core.text.words import words
from router_core.types import About, SortedBy, Topic

_INSTRUCTION = """\
Sort my notes. Say in JSON what each is "about":
thing: a machine, an object, a place, a bill, a code, a date or a service; a detail to look up
health: an allergy, illness, medicine or diet of mine or my family's
identity: my own name, age, origin or faith
likes: what I like, dislike, prefer, avoid, need or usually do
people: my family, friends and pets
home: where I live or am
work: my job or studies
"subjects" are the kinds of advice that must take it into account, if any, in the note's \
language. Given a "Term", "ends" is whether the note is of no use after it."""
_NOTE_CHARS = 500
_SUBJECTS_CHARS = 100


def _sorted(about: Topic, subjects: str) -> Json:
    return {"about": about, "subjects": subjects}


_THING = _sorted(Topic.THING, "")
_EXAMPLES: tuple[tuple[str, Json], ...] = (
    ("My router is at 10.0.0.1", _THING),
    ("I am allergic to sesame", _sorted(Topic.HEALTH, "food, recipes, snacks, restaurants")),
    ("Запасные ключи у меня в гараже", _THING),
    ("I refuse to stay above the third floor", _sorted(Topic.LIKES, "hotels, travel, flats")),
    ("Дочке Вере пять лет", _sorted(Topic.PEOPLE, "дети, подарки, досуг")),
    ("Our plumber is Oleg, he comes on Mondays", _THING),
    ("I only buy phones that can be repaired", _sorted(Topic.LIKES, "phones, gadgets, shopping")),
    ("Я работаю сварщиком", _sorted(Topic.WORK, "работа, профессия, карьера")),
    ("My visa is valid until June\nTerm: until June", _THING | {"ends": False}),
    ("Не выношу фильмы с субтитрами", _sorted(Topic.LIKES, "кино, сериалы, что посмотреть")),
    (
        "I am in Rome until Sunday\nTerm: until Sunday",
        _sorted(Topic.HOME, "plans, weather, places") | {"ends": True},
    ),
    ("I am called Noor", _sorted(Topic.IDENTITY, "name, letters, signature")),
)


def sorting_question(text: str, term: Term | None) -> Question:
    ends = {"ends": BOOLEAN} if term else {}
    note = escape_quote(" ".join(text[:_NOTE_CHARS].split()))
    return Question(
        with_examples(_INSTRUCTION, ((f"Note: {said}", reply) for said, reply in _EXAMPLES)),
        f"Note: {note}\nTerm: {term.words}" if term else f"Note: {note}",
        record({"about": one_of(*Topic), "subjects": TEXT, **ends}),
        max_tokens=100,
    )


def about_in(reply: Json, term: Term | None) -> About:
    named = (" ".join(words(each)) for each in reply["subjects"].split(","))
    subjects = ", ".join(dict.fromkeys(filter(None, named)))[:_SUBJECTS_CHARS]
    until = term.until if term and reply["ends"] else None
    return About(Topic(reply["about"]), SortedBy.MODEL, subjects, until)
