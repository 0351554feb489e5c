"""Finds a model that is stuck repeating itself."""

import re
from collections import Counter

from router_core.text.fences import unclosed_fence
from router_core.text.words import ends
from router_core.verify.blocks import split_answer

_TAIL = 3000
_MAX_PERIOD = 600
_ASKED_TO_REPEAT = re.compile(
    r"\b(?:repeat|повтори\w*)\b|\b(?:write|say|print|type|напиши\w*|скажи\w*|выведи\w*)\b.{0,200}"
    r"\b(?:times|раза?)\b",
    re.IGNORECASE,
)
_ASKED_FOR_VERSE = re.compile(r"\b(song|poem|lyrics|chorus|песн|песен|стих|припев)", re.IGNORECASE)
_LIST_MARK = re.compile(r"^[^\w\n]*(?:(?:step|шаг) )?\d+[.):]", re.IGNORECASE | re.MULTILINE)
_WORD_RUN = re.compile(
    r"\b([^\W\d_]{2,}[ ,]+)\1{7}|"
    r"\b((?:[^\W\d_]{2,}[ ,]+){2})\2{4}|\b((?:[^\W\d_]+[ ,]+){3,12}?)\3{3}"
)


def asks_to_repeat(question: str) -> bool:
    return _ASKED_TO_REPEAT.search(ends(question)) is not None


def stuck_on(text: str) -> str | None:
    """Returns what the end of a stream repeats exactly, if often enough to stop the model."""
    tail = text[-2 * _TAIL :].rstrip()[-_TAIL:][::-1]

    def repeats(period: int, chars: int) -> bool:
        span = max(5 * period, chars)
        return len(tail) >= span and tail[period:span] == tail[: span - period]

    period = 0
    while 0 < (period := tail.find(tail[:12], period + 1)) <= _MAX_PERIOD:
        if repeats(period, 150):
            unit = tail[:period]
            # Rules, rows of zeros and lines of code repeat on purpose, up to a point.
            is_prose = re.search(r"[^\W\d_]{2}", unit) and not unclosed_fence(text)
            if is_prose or repeats(period, 1200):
                return unit[::-1].strip()
    return None


def repetition(answer: str, question: str) -> str | None:
    """Returns what a finished answer repeats, anywhere in it and under any numbering."""
    if asks_to_repeat(question):
        return None
    if unit := stuck_on(answer):
        return unit
    if _ASKED_FOR_VERSE.search(ends(question)):
        return None
    if unit := _cycle(re.findall(r"\w+", _LIST_MARK.sub("", answer[-_TAIL:]).lower())):
        # A grid of one value is ordinary code.
        return unit if " " in unit or "```" not in answer else None
    prose = _LIST_MARK.sub("", split_answer(answer).prose).lower()
    if run := _WORD_RUN.search(prose):
        return (run[1] or run[2] or run[3]).strip(" ,")
    sentences = [
        " ".join(found)
        for sentence in re.split(r"[.!?]\s|\n", prose)
        if "|" not in sentence and (found := re.findall(r"\w+", sentence))
    ]
    # A short line recurs by chance more easily, in a timetable or a table of word forms.
    counts = Counter(sentences).items()
    repeated = {each: n for each, n in counts if n >= max(4, 8 - len(each.split()))}
    # A refrain or a label recurs between other things; a loop crowds them out.
    if 2 * sum(len(each) * count for each, count in repeated.items()) > sum(map(len, sentences)):
        return max(repeated, key=repeated.__getitem__)
    return None


def _cycle(words: list[str]) -> str | None:
    """Returns the passage that repeats at the end: a long one thrice, a short one more often."""
    for period in range(1, len(words) // 3 + 1):
        run = period
        while run < len(words) and words[-1 - run] == words[-1 - run + period]:
            run += 1
        unit = words[-period:]
        if run >= max(2.7 * period, 2.3 * period + 6) and any(map(str.isalpha, unit)):
            return " ".join(unit)
    return None
