"""Spares the model the sentences that are plainly not about their writer, and hides secrets.

It is tuned for recall: the model decides what is a lasting fact.
"""

import re
from pathlib import Path

from router_core.memory.extraction.secrets import holds_a_secret
from router_core.routing.questions import only_asks
from router_core.text.classifier import probability
from router_core.text.features import features
from router_core.text.words import ends, sentences, terms

MODEL_FILE = Path(__file__).with_name("model.json")
_MAX_CHARS = 1500
_MAX_SENTENCE_CHARS = 400
_MAX_SENTENCES = 6
_WORTH_A_CALL = 0.05
_LIKELY = 0.3
_LIKELY_IN_A_QUESTION = 0.7
_QUOTATION = re.compile(
    r"(`{3,}+).*?(?:(?<!`)\1`*+|\Z)|^>[^\n]*"
    # The look-ahead gives up after a few opening marks, so that each does not scan to the end.
    r"|[\"«“](?=(?:[^\"«“»”]*+[«“]){0,3}+[^\"«“»”]*+[\"»”])(?:[^\"»”\s]++\s++){3}[^\"»”]*+[\"»”]",
    re.DOTALL | re.MULTILINE,
)
_MACHINE_TEXT = re.compile(
    r"^\s*[$#]\s|\d\d:\d\d:\d\d|\w\[\d+\]|[{}]|\w\(|\s=\s|\w=\S|^\s{2,}\S|^\s*[\w.-]+:\s*\S+$"
    r"|\s>>?\s|\[(?:error|warn|emerg|info)|traceback|\w@[\w-]+:",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"[,;]\s+|\s[-–—]\s")
_LINK = re.compile(r"https?://\S+")
_COLON = re.compile(r":(?:\s|$)")


def candidates(message: str) -> list[str]:
    """The sentences that may state a lasting fact, exactly as they were written."""
    # A secret's name may be in one sentence and its value in the next.
    if holds_a_secret(ends(message)):
        return []
    if len(message) > _MAX_CHARS:  # a paste: its author speaks before it or after it
        first, last = message.partition("\n")[0], message.rpartition("\n")[2]
        message = "\n".join(line for line in (first, last) if len(line) < _MAX_CHARS)
    lines = _QUOTATION.sub("\n", message).split("\n")
    own = sentences("\n".join(line for line in lines if not _MACHINE_TEXT.search(line)))
    # "Translate:" governs all that follows it, so the model must see them together.
    opening = next((at for at, each in enumerate(own) if _COLON.search(each)), len(own))
    found = [*map(_without_requests, own[:opening]), " ".join(own[opening:])]
    short = (each for each in found if terms(each) and len(each) <= _MAX_SENTENCE_CHARS)
    said = (each for each in short if not _LINK.fullmatch(each))
    return [each for each in said if _is_worth_a_call(each)][:_MAX_SENTENCES]


def _is_worth_a_call(sentence: str) -> bool:
    is_a_question = all(map(only_asks, _CLAUSE_END.split(sentence)))
    return fact_probability(sentence) >= (_LIKELY_IN_A_QUESTION if is_a_question else _WORTH_A_CALL)


def _without_requests(sentence: str) -> str:
    """Leaves "I keep bees" of "I keep bees, what should I plant?", where a model sees no fact."""
    cuts = [0, *(at for cut in _CLAUSE_END.finditer(sentence) for at in cut.span()), len(sentence)]
    spans = zip(cuts[::2], cuts[1::2], strict=True)
    told = [(a, b) for a, b in spans if not only_asks(sentence[a:b].rstrip("?"))]
    rest = sentence[told[0][0] : told[-1][1]] if told else sentence
    is_likelier = rest != sentence and fact_probability(rest) >= _LIKELY
    return rest.rstrip("?") if is_likelier else sentence


def fact_probability(sentence: str) -> float:
    """Of the sentence or, since a fact may be tucked into a request, of its likeliest clause."""
    clauses = [each for each in _CLAUSE_END.split(sentence) if len(each.split()) > 1]
    return max(probability(features(each), MODEL_FILE) for each in [sentence, *clauses])
