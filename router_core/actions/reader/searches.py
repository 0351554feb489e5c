"""Asks the reader whether a message needs a search, and keeps memory out of the query. Pure.

The instruction is apart from that of the other actions, which is three times as long.
"""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from rapidfuzz.fuzz import ratio
from rapidfuzz.process import extractOne

from router_core.inference.structured import TEXT, Json, one_of, parsed, record, with_examples
from router_core.memory.extraction.secrets import holds_a_secret
from router_core.prompt.escaping import escape_quote
from router_core.text.rarity import is_ordinary
from router_core.text.words import ends, in_latin, normalise, sentences, storable, terms, words
from router_core.types import ChatMessage, Leave, Lookup
from router_core.web.engines import plain_query
from router_core.web.gate import Need, chance_of, may_need

REPLY_TOKENS = 80
MAX_QUERY_CHARS = 200
_READ_CHARS, _CONTEXT_CHARS = 600, 300
_PLACE_WORDS, _SAME_NAME = 3, 65
_EDGES = ' ,.;:!?"«»“”()'

_INSTRUCTION = """\
Do not answer my "Message": say in JSON what "kind" it is.
talk: a greeting, a remark, a feeling, or a question about you
private: about my own servers, files, plans or family
task: writing, advice, how-to or sums
knowledge: what a school book or an old encyclopedia tells
look_up: what only a web site tells: weather, prices, rates, news, matches, releases, \
timetables, outages, or a detail of a named product, firm or place; or I ask you to search
"query" is for a search engine, in my own words and language."""
_OFFERED_BELOW = {"private": math.inf, "talk": 0.9, "task": 0.75, "knowledge": 0.5}
"""By the gate's chance of a search. A small model takes most questions for what it knows."""


def _look_up(query: str, **more: str) -> Json:
    return {"kind": "look_up", "query": query, **more}


_EXAMPLES = (
    ("Message: hey, is Fedora 50 out yet?", _look_up("is Fedora 50 out")),
    ("Message: how is your day going?", {"kind": "talk"}),
    ("Message: подскажи, почём нынче дизель в Твери", _look_up("почём дизель в Твери")),
    ("Message: почему зимой дорожают овощи?", {"kind": "knowledge"}),
    ("Message: I'm off to Elmby pool, do they rent towels", _look_up("Elmby pool rent towels")),
    ("Message: is my server up right now", {"kind": "private"}),
    ("You searched for: tickets Oslo Bergen\nMessage: and Bodo?", _look_up("tickets Oslo Bodo")),
    ("Message: ну и холодина сегодня, что нового?", {"kind": "talk"}),
    ("Message: кто забил у Водников в субботу", _look_up("кто забил у Водников в субботу")),
    (
        "My home: Я живу в Перми на улице Мира\nMessage: завтра будет снег?",
        _look_up("завтра будет снег", town="Перми"),
    ),
)


@dataclass(frozen=True)
class SearchScene:
    """A message, and all that its query may be made of."""

    words: str
    chance: float = 0
    """Of a search, by the gate."""
    last_query: str = ""
    """Without its town."""
    is_last_query_allowed: bool = False
    last_question: str = ""
    last_answer: str = ""
    is_answer_private: bool = False
    """It rests on documents, tools or past conversations."""
    quoted: str = ""
    homes: Sequence[str] = ()
    """The facts about where the person lives, if the question needs a place."""
    is_nearby: bool = False
    """If not, only the last query needed one."""
    remembered: Sequence[str] = ()
    """The facts that the last answer may repeat."""


def request(scene: SearchScene) -> list[ChatMessage]:
    context = {
        "My home": "; ".join(scene.homes),
        "Just now I said": scene.last_question,
        "You answered": scene.last_answer,
        "You searched for": scene.last_query,
        "I point at": scene.quoted,
    }
    lines = [f"{label}: {ends(text, _CONTEXT_CHARS)}" for label, text in context.items() if text]
    lines.append(f"Message: {ends(scene.words, _READ_CHARS)}")
    asked = "\n".join(" ".join(line.split()) for line in lines)
    return [*_instruction(), ChatMessage("user", escape_quote(asked))]


@cache
def _instruction() -> tuple[ChatMessage, ...]:
    return tuple(with_examples(_INSTRUCTION, _EXAMPLES))


def schema(scene: SearchScene) -> Json:
    town = {"town": TEXT} if scene.homes else {}
    others = (kind for kind, below in _OFFERED_BELOW.items() if scene.chance < below)
    search = record({"kind": one_of("look_up"), "query": TEXT, **town})
    return {"anyOf": [record({"kind": one_of(*others)}), search]}


def read_search(reply: str, scene: SearchScene) -> Lookup | None:
    """The model may see the profile, so a word of its query stays only if the scene has it."""
    fields = parsed(storable(reply), schema(scene))
    if not fields or fields["kind"] != "look_up":
        return None
    own = _terms([scene.words, scene.last_question])
    answered, searched = (
        _terms([scene.last_answer]) - _terms(scene.remembered),
        _terms([scene.last_query]),
    )
    known = own | answered | searched | _terms([scene.quoted])
    question, is_surely_it = _question_in(scene.words)
    written = _of_known_words(storable(fields["query"]), known, question)
    if not (query := plain_query(written or question)[:MAX_QUERY_CHARS]):
        return None
    town = ""
    if scene.homes and (scene.is_nearby or may_need(Need.NEARBY, query)):
        town = _town(fields["town"], scene.homes, query)
    if not scene.is_answer_private:
        own |= answered
    if scene.is_last_query_allowed:
        own |= searched
    # Several words may be a town and its street.
    is_safe = own.issuperset(terms(query)) and " " not in town and (written or is_surely_it)
    has_a_secret = any(map(holds_a_secret, (ends(scene.words), scene.last_question, query)))
    leave = Leave.BY_SETTING if is_safe and not has_a_secret else Leave.NEEDED
    return Lookup(query=f"{query} {town}".strip(), town=town, leave=leave)


def _of_known_words(written: str, known: set[str], question: str) -> str:
    """Empty if half of it is lost, as when the model has translated it."""
    kept = (
        each if known.issuperset(terms(each)) else _as_typed(each, question)
        for each in _words_in(written)
    )
    query = " ".join(filter(None, kept))
    return query if 2 * len(terms(query)) > len(terms(written)) else ""


def _as_typed(word: str, question: str) -> str:
    """The name that the model has misspelt. Empty if the question has none like it."""
    if not (word.istitle() or _is_a_name(word)):
        return ""
    names = list(filter(_is_a_name, _words_in(question)))
    found = extractOne(word, names, scorer=ratio, processor=_spelling, score_cutoff=_SAME_NAME)
    return found[0] if found else ""


def _is_a_name(word: str) -> bool:
    return not (re.search(r"\d", word) or all(map(is_ordinary, terms(word))))


def _spelling(word: str) -> str:
    return in_latin(normalise(word))


def _words_in(text: str) -> list[str]:
    return [each.strip(_EDGES) for each in text.split() if words(each)]


def _terms(texts: Iterable[str]) -> set[str]:
    return {term for text in texts for term in terms(ends(text))}


def _question_in(text: str) -> tuple[str, bool]:
    """The sentence that asks, and whether that is plain. The others may be nobody's business."""
    said = sentences(ends(text, _READ_CHARS)) or [""]
    asking = [each for each in said if each.endswith("?")] or said
    likeliest = max(asking, key=lambda each: chance_of(Need.SEARCH, each))
    return likeliest.strip(_EDGES), len(asking) == 1


def _town(written: str, homes: Sequence[str], query: str) -> str:
    """A few words of a fact, with no number, unless the query has them already."""
    town = plain_query(storable(written).partition(",")[0].strip(_EDGES))
    is_a_name = len(town.split()) <= _PLACE_WORDS and not re.search(r"\d", town)
    is_new = not _terms([query]).issuperset(terms(town))
    return town if is_a_name and is_new and _terms(homes).issuperset(terms(town)) else ""
