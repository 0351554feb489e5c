"""Reads from a question which documents it is about, and whether it wants a summary. Pure."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from router_core.documents.reading import plain_name
from router_core.documents.terms import question_terms
from router_core.retrieval.lexicon import Link, expand, query_terms
from router_core.retrieval.wording import personal_log_odds
from router_core.routing.questions import seeks_a_fact
from router_core.text.file_names import title_of
from router_core.text.words import normalise, terms
from router_core.types import DocumentPassage
from router_core.types.files import Document

_RARE = 0.75
_TELLING = 0.5
_GENERAL_ODDS, _PERSONAL_ODDS = -1, -0.5
_KIND = (
    r"(?:file|document|doc|pdf|log|config|attachment|note|пдф\w*|вложени\w+|заметк\w+"
    r"|(?:файл|документ|лог|конфиг)(?:а|е|у|ом|и|ы|ах|ов|ам)?)"
)
_POINTS = re.compile(
    rf"\b(?:th(?:is|at|e)|my|attached|в|во|из|по|про|эт\w+|то(?:т|м|го)|мо(?:й|ем|его)|перескажи"
    rf"|(?:присланн|приложенн|последн)\w+)(?: same| last| же)? {_KIND}\b"
    rf"|\b{_KIND},? (?:i (?:just )?sent|котор\w+ я)|\bо чем {_KIND}\b"
)
_OVERVIEW = re.compile(
    r"\b(?:summar|overview|outline|gist|tl;?dr|(?:key|main) (?:point|idea|takeaway)"
    r"|what(?:'s| is) (?:it|this|that|the \w+)(?: \w+)? about|перескаж|пересказ|резюмир|конспект"
    r"|саммари|выжимк|вкратце|кратк\w+ (?:содерж|излож)|о чем|суть\b|главное|основные (?:мысл|тез))"
)
_QUANTITY = re.compile(r"\b(?:how (?:much|many)|total|average|скольк|сумм|средн)")
_CITES = re.compile(
    r"\bwhat\b[^.?!]{0,60}\b(?:says?|said|mentions?)\b|\b(?:according to|написано|сказано"
    r"|говори(?:тся|лось)|указан[оаы]?|согласно)\b"
)


def points_at_a_file(question: str) -> bool:
    return _POINTS.search(normalise(question)) is not None


def cites_a_source(question: str) -> bool:
    return points_at_a_file(question) or _CITES.search(normalise(question)) is not None


def wants_overview(question: str) -> bool:
    return _OVERVIEW.search(normalise(question)) is not None


def asks_for_a_figure(question: str) -> bool:
    return _QUANTITY.search(normalise(question)) is not None


def is_general(question: str) -> bool:
    """Whether the question has a subject of its own, and the wording of a general question."""
    has_subject = any(term.rarity > _RARE for term in query_terms(question))
    return has_subject and personal_log_odds(question) < _GENERAL_ODDS


def is_personal(question: str) -> bool:
    """Whether it has the wording of a question about one's own things."""
    return personal_log_odds(question) > _PERSONAL_ODDS


def may_be_about_a_file(question: str) -> bool:
    """Whether it asks for a fact and names nothing else, as "how many rows are there?" does."""
    names_something = any(term.is_name for term in query_terms(question))
    return "?" in question and not names_something and seeks_a_fact(question)


def has_words_of(passage: DocumentPassage, coverage: float) -> bool:
    """Whether a passage with that share of a question's words ties the question to its document."""
    names_a_column = passage.document.unit == "rows" and passage.position == 0 and coverage > 0
    return names_a_column or coverage >= 0.5


def named(question: str, candidates: Sequence[Document]) -> list[Document]:
    """The candidates that the question names. Of those with one title, the fullest path wins."""
    text = normalise(question)
    scored = [
        (_precision(text, normalise(plain_name(each.path or each.name))), each)
        for each in candidates
    ]
    best = {each.title: 1 for _, each in scored}
    for precision, each in scored:
        best[each.title] = max(best[each.title], precision)
    found = [each for precision, each in scored if precision == best[each.title]]
    return [each for each in found if not is_shadowed(each, found)]


def by_title(question: str, candidates: Sequence[Document]) -> Document | None:
    """The candidate whose title has most of the question's rare words, as "the lease" names one.

    Of equals, it is the first.
    """
    asked = [
        {stem for stem, link in expand(term).items() if link.value >= Link.SYNONYM.value}
        for term in question_terms(question)
        if term.rarity > _TELLING and term.word.isalpha()
    ]
    shared = {each: sum(not s.isdisjoint(terms(each.title)) for s in asked) for each in candidates}
    best = max(shared, key=shared.__getitem__, default=None)
    return best if best and shared[best] else None


def calls_it_a_thing(question: str, document: Document) -> bool:
    """Whether a word of its title soon follows "the", "my" or a Russian preposition."""
    following = re.findall(
        r"\b(?:the|my|our|во?|по|из|мо\w{1,3}|наш\w*) (\w+(?: \w+)?)", normalise(question)
    )
    return not set(terms(" ".join(following))).isdisjoint(terms(document.title))


def is_shadowed(document: Document, others: Sequence[Document]) -> bool:
    """Whether the document is a kept one, and an attachment among the others has its name."""
    attached = {_file_name(each) for each in others if not each.kept}
    return document.kept and _file_name(document) in attached


def _file_name(document: Document) -> str:
    return normalise(PurePosixPath(document.name).name)


def _precision(text: str, name: str) -> int:
    """How exactly the text names the file: 0 not at all, 1 by title, more by name or path."""
    parts = PurePosixPath(name).parts
    for start in range(len(parts)):
        path = "/".join(parts[start:])
        if re.search(r"[./]", path) and re.search(rf"(?<![\w.-]){re.escape(path)}(?!\w)", text):
            return 2 + len(parts) - start
    # Without its extension a name is an ordinary word, unless it is quoted or called a file.
    title = r"[\W_]*".join(map(re.escape, title_of(name).split()))
    called = rf"\b{_KIND} {title}\b|\b{title} (?:note|document|pdf)\b|[«\"“\[]{title}[»\"”\]]"
    return int(re.search(called, text) is not None)
