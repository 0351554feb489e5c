"""Chooses what a prompt quotes of the pages that a search found. Pure."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from urllib.parse import urlsplit

import numpy as np

from router_core.documents.search import idf
from router_core.documents.terms import index_keys, indexed, question_terms
from router_core.prompt.material import fit_material
from router_core.prompt.sections import day_name
from router_core.prompt.tokens import TokenScale
from router_core.retrieval.lexicon import Term
from router_core.retrieval.scoring import Scores, match_matrix
from router_core.text.words import has_cyrillic, terms, with_decimal_points
from router_core.types import Material, SourceText, WebSource

MAX_TOKENS = 1500
"""Of all that a search adds to a prompt."""
_TITLE_WEIGHT, _RANK_WEIGHT, _PLACE_WEIGHT = 0.6, 0.05, 0.02
_SHARE_OF_BEST = 0.5
_MOST_TRIED = 20
_TELLING = 3
"""So many words, or one number, tie an answer to a source."""
_LAST_CITATION = re.compile(r"(?<![^\s.])\[(\d)\](?=[.!*_\s]*\Z)")
_DAYS = {"en": "Today is {}, and tomorrow is {}. ", "ru": "Сегодня {}, а завтра {}. "}
"""A small model gets tomorrow's weekday wrong."""
_CITE = {
    "en": "Answer briefly from these search results, and end with the source's id in brackets, "
    "such as [2]. Where they differ, trust the newest. If the answer is not there, say so.",
    "ru": "Кратко ответь по этим результатам поиска, а в конце поставь id источника в скобках, "
    "например [2]. Если они расходятся, верь самому свежему. Если ответа там нет, так и скажи.",
}


@dataclass(frozen=True)
class FoundPage:
    source: WebSource
    passages: Sequence[str]
    index: Sequence[str]
    """The searchable terms of each passage."""


def as_material(
    pages: Sequence[FoundPage],
    query: str,
    question: str,
    today: date,
    tokens: int,
    scale: TokenScale,
) -> tuple[Material, tuple[WebSource, ...]]:
    """The best passages that fit, and their pages in the order of their numbers."""
    chosen: dict[int, list[int]] = {}
    material, language = Material(), "ru" if has_cyrillic(question) else "en"
    days = (day_name(today + timedelta(each), language) for each in (0, 1))
    request = _DAYS[language].format(*days) + _CITE[language]
    for page, position in ranked(pages, f"{query}\n{question}")[:_MOST_TRIED]:
        trial = chosen | {page: sorted([*chosen.get(page, ()), position])}
        texts = (_quoted(n, pages[at], its) for n, (at, its) in enumerate(trial.items(), 1))
        more = Material(sources=tuple(texts), request=request)
        whole = fit_material(more, question, 10 * MAX_TOKENS, scale).text
        if scale.count(whole) <= min(tokens, MAX_TOKENS):
            chosen, material = trial, more
    return material, tuple(pages[at].source for at in chosen)


def with_citation(answer: str, question: str, material: Material) -> str:
    """Ends the answer with the source whose words it alone repeats.

    A small model often leaves the number out, or copies the one in our example. Its own number
    stays if that source gave the answer anything.
    """
    cited = _LAST_CITATION.search(answer)
    text = answer[: cited.start()] if cited else answer
    if re.search(r"\[\d", text):
        return answer
    said = _terms(text) - _terms(f"{question}\n{material.request}")
    shared = {each.number: said & _terms(each.text) for each in material.sources}
    counts = Counter(term for each in shared.values() for term in each)
    scores = {
        number: sum(_TELLING if term[0].isdigit() else 1 for term in its if counts[term] == 1)
        for number, its in shared.items()
    }
    best, second, *_ = sorted([*scores.values(), 0, 0], reverse=True)
    if best < max(_TELLING, 2 * second) or (cited and scores.get(cited[1])):
        return answer
    citation = f"[{max(scores, key=scores.__getitem__)}]"
    if cited:
        return f"{text}{citation}{answer[cited.end() :]}"
    gap = "\n" if answer.rstrip().endswith(("```", "|")) else " "
    return f"{answer.rstrip()}{gap}{citation}"


def _terms(text: str) -> set[str]:
    return set(terms(with_decimal_points(text)))


def ranked(pages: Sequence[FoundPage], question: str) -> list[tuple[int, int]]:
    """The page and the position of each passage that is worth quoting, best first."""
    places = [(at, n) for at, page in enumerate(pages) for n in range(len(page.passages))]
    rank, position = np.array(places).T
    scores = _RANK_WEIGHT / (1 + rank) + _PLACE_WEIGHT / (1 + position)
    if asked := question_terms(question):
        in_text = _matches(asked, [each for page in pages for each in page.index])
        in_titles = _matches(asked, [indexed(page.source.title) for page in pages])[:, rank]
        counts = zip(asked, in_text.sum(1), strict=True)
        weights = np.array([idf(term, count, len(places)) for term, count in counts])
        # A page does not repeat its subject in every passage.
        matches = np.maximum(in_text, in_titles * 0.8) + _TITLE_WEIGHT * in_titles
        scores += weights @ matches / weights.sum()
    best_first = np.argsort(-scores, kind="stable")
    return [places[row] for row in best_first if scores[row] >= _SHARE_OF_BEST * scores.max()]


def _matches(asked: Sequence[Term], index: Sequence[str]) -> Scores:
    rows = defaultdict[str, list[int]](list)
    for row, stems in enumerate(index):
        for stem in stems.split():
            rows[stem].append(row)
    postings = [
        (number, link.value, rows[stem])
        for number, term in enumerate(asked)
        for key, link in index_keys(term).items()
        for stem in ([s for s in rows if s.startswith(key[:-1])] if key[-1] == "*" else [key])
        if stem in rows
    ]
    return match_matrix(postings, len(asked), len(index))


def _quoted(number: int, page: FoundPage, positions: Sequence[int]) -> SourceText:
    source = page.source
    text = "\n".join(
        page.passages[at] if not at or at - 1 in positions else f"… {page.passages[at]}"
        for at in positions
    )
    label = (source.title, urlsplit(source.url).hostname, source.date)
    return SourceText(text, str(number), ", ".join(filter(None, label)))
