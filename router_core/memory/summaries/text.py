"""Asks for a summary, and repairs what the model wrote from its source. Pure."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from router_core.prompt.escaping import escape_message, escape_name
from router_core.prompt.logs import find_error, line_kind
from router_core.prompt.tokens import MESSAGE_OVERHEAD, TokenScale, shorten
from router_core.routing.giving_up import admits_a_limit
from router_core.text.words import ends, has_cyrillic, normalise, sentences, words
from router_core.types import ChatMessage, Exchange, Summary
from router_core.verify.loops import repetition

_INSTRUCTION = {
    "en": "Summarise everything above in English, in at most {words} words. Keep every name, "
    "number, address, path and decision. Where one changed, keep the latest. Add nothing.",
    "ru": "Перескажи всё, что выше, по-русски, не длиннее {words} слов. Сохрани все имена, числа, "
    "адреса, пути и решения. Если решение менялось, оставь последнее. Ничего не добавляй.",
}
_PERSON = {"en": "User", "ru": "Пользователь"}
_VALUE = re.compile(r"(?:/[\w.-]*\w){2,}|\d+(?:[.:]\d+)+|\d{2,}")
_NAME = re.compile(r"(?<=[^.!?:\s] )[A-ZА-ЯЁ]\w{2,}|\b[a-z]+[-_.\d][\w.-]*\w")
_DECISION = re.compile(
    r"\b(?:decided?|let'?s|go with|chose|agreed|settled|реш(?:ил|ен)\w*|давай|выбра\w+|договорил\w+"
    r"|остановил\w+|берем)\b"
)
_MARKUP = re.compile(r"^[^\S\n]*(?:[-*•#]+|\d+[.)])\s+|\*\*", re.MULTILINE)
_QUOTED_TOKENS = 50
_QUESTION_TOKENS = 300
_MODELS_SHARE = 0.7
_ERROR = "> "
_ERRORS_SHARE = 0.5
_ERROR_CHARS = 200
_LOG_CHARS = 200_000
# A program's line has a colon, a bracket or a shouted word. "I cannot come" has none.
_PRINTED = re.compile(r"\S: |\[\w|\b[A-Z]{4}")


@dataclass(frozen=True)
class SummarySource:
    language: str
    parts: Sequence[ChatMessage]
    essentials: Sequence[str]
    """The sentences whose names and numbers must survive, in order."""
    errors: Sequence[str]
    """Lines that a program printed. They are kept verbatim, since they are searched for later."""

    @classmethod
    def of_turns(cls, block: Sequence[Exchange]) -> "SummarySource":
        language = _language([exchange.question for exchange in block])
        person = _PERSON[language]
        parts = [
            part
            for each in block
            for part in (
                ChatMessage("user", _attributed(each.question, each)),
                ChatMessage("assistant", each.answer),
            )
        ]
        said = (
            [_attributed(text, each) for text in sentences(ends(each.question))] for each in block
        )
        # Of a paste, the first lines and the last are the person's own.
        own = (line for lines in said for line in (lines[:8] + lines[8:][-2:]))
        errors = _error_lines(
            line for each in block for line in ends(each.question, _LOG_CHARS).split("\n")
        )
        essentials = [f"{person}: {line}" for line in own]
        return cls(language, parts, essentials, errors)

    @classmethod
    def of_summaries(cls, summaries: Sequence[Summary]) -> "SummarySource":
        texts = [summary.text for summary in summaries]
        parts = [ChatMessage("user", "…"), ChatMessage("assistant", "\n\n".join(texts))]
        lines = [line for text in texts for line in text.split("\n")]
        errors = [line.removeprefix(_ERROR) for line in lines if line.startswith(_ERROR)]
        prose = "\n".join(line for line in lines if not line.startswith(_ERROR))
        return cls(_language(texts), parts, sentences(prose), errors)


def summary_request(
    source: SummarySource, size: int, room: int, scale: TokenScale
) -> list[ChatMessage]:
    """`size` is the summary's tokens, and `room` the request's."""
    costs, cap = [scale.count(part.content) for part in source.parts], room
    while cap > 10 and sum(min(cost, cap) + MESSAGE_OVERHEAD for cost in costs) > room - 120:
        cap = cap * 9 // 10
    # A long question could not be read in steps, and a person would wait for all of it.
    caps = {"user": min(cap, _QUESTION_TOKENS), "assistant": cap}
    parts = [
        replace(p, content=escape_message(shorten(p.content, caps[p.role], scale)))
        for p in source.parts
    ]
    limit = size // (3 if source.language == "ru" else 2)
    return [*parts, ChatMessage("user", _INSTRUCTION[source.language].format(words=limit))]


def finished_summary(reply: str, source: SummarySource, size: int, scale: TokenScale) -> str:
    """The model's usable sentences, quotations with the details that they leave out, and errors."""
    latest_first = [_ERROR + line for line in dict.fromkeys(reversed(source.errors))]
    errors = _within(latest_first, int(size * _ERRORS_SHARE), scale)[::-1]
    written, room = _usable_sentences(reply, source), size - scale.count("\n".join(["", *errors]))
    kept = _within(written, room, scale)
    if any(_new_detail(line, " ".join([*kept, *errors])) for line in source.essentials):
        kept = _within(written, int(room * _MODELS_SHARE), scale)
    quotes = [shorten(line, _QUOTED_TOKENS, scale).replace("\n", " ") for line in source.essentials]
    chosen: set[int] = set()

    def text(*more: int) -> str:
        return "\n".join([*kept, *(quotes[at] for at in sorted({*chosen, *more})), *errors])

    left = set(range(len(quotes)))
    while left:
        so_far = text()
        best = max(left, key=lambda at: (_new_detail(quotes[at], so_far), at))
        left.remove(best)
        # With no account from the model, even plain sentences are better than none.
        is_wanted = _new_detail(quotes[best], so_far) or (not kept and quotes[best] not in so_far)
        if is_wanted and scale.count(text(best)) <= size:
            chosen.add(best)
    return text() or shorten(source.essentials[0] if source.essentials else "…", size, scale)


def _error_lines(lines: Iterable[str]) -> list[str]:
    """The first line of each kind, or of a long one the part around its error."""
    found: dict[str, str] = {}
    for line in lines:
        if (at := find_error(line)) is not None and _PRINTED.search(line):
            start = max(0, min(at - _ERROR_CHARS // 2, len(line) - _ERROR_CHARS))
            found.setdefault(line_kind(line), line[start : start + _ERROR_CHARS].strip("> \t\r"))
    return [*found.values()]


def _usable_sentences(reply: str, source: SummarySource) -> list[str]:
    if admits_a_limit(reply) or repetition(reply, "") or _language([reply]) != source.language:
        return []
    found = sentences(_MARKUP.sub("", reply))
    if len(found) > 1 and found[-1][-1].isalnum() and found[-2][-1] == ".":
        found.pop()  # it ran out of tokens
    original = "\n".join(part.content for part in source.parts)
    true = (each for each in found if all(value in original for value in _VALUE.findall(each)))
    return list(dict.fromkeys(each for each in true if words(each)))


def _within(lines: Sequence[str], tokens: int, scale: TokenScale) -> list[str]:
    kept: list[str] = []
    for line in lines:
        if scale.count("\n".join([*kept, line])) <= tokens:
            kept.append(line)
    return kept


def _new_detail(line: str, summary: str) -> float:
    """Scores the numbers, names and decisions that the line has and the summary lacks."""
    known = normalise(summary)
    values = sum(normalise(value) not in known for value in set(_VALUE.findall(line)))
    names = sum(normalise(name)[:5] not in known for name in set(_NAME.findall(line)))
    decides = _DECISION.search(normalise(line)) and normalise(line) not in known
    score = min(2 * values + names + (2 if decides else 0), 6)
    return 0.3 * score if line.endswith("?") else score


def _language(texts: Sequence[str]) -> str:
    # An English log in a Russian chat has many words, so a few Russian ones are enough.
    shares = [
        sum(map(has_cyrillic, found)) / len(found) for text in texts if (found := words(text[:300]))
    ]
    return "ru" if sum(shares) > 0.25 * len(shares) else "en"


def _attributed(text: str, exchange: Exchange) -> str:
    return f"{escape_name(exchange.speaker)}: {text}" if exchange.speaker else text
