"""Tells a sentence that an editor wrapped from facts that stand one on a line. Pure."""

import re
from collections.abc import Sequence
from enum import Enum, auto

from router_core.text.rarity import is_ordinary
from router_core.text.tags import without_outer_tags
from router_core.text.thesaurus import kinds_of
from router_core.text.words import STOP_WORDS, has_cyrillic, sentences, stem

_NARROWEST_WRAP = 30
_SLACK = 0.85
"""People who wrap by hand leave a little room at the end."""
# Two closed classes of words: those that no sentence ends on, and those that few do.
_NEVER_LAST = frozenset(
    re.findall(
        r"\w+",
        """a an the and or but of than because unless whose my our your their every into
        в во на и или но а с со к ко у о об от до из по для без при над под за перед через между не
        что чтобы если потому который которая которое которые""",
    )
)
_SELDOM_LAST = frozenset(
    re.findall(
        r"\w+",
        """is are was were be been has have had not never must should can may will to in on at by
        for from with without as that which who if when while until before after only except
        via about over under through between during
        нельзя нужно надо можно должен должна только когда пока после кроме как это""",
    )
)
_SMALL_WORDS = STOP_WORDS | _NEVER_LAST | _SELDOM_LAST
_FIRST_WORD = re.compile(r"[^\W\d_]++(?![\w./:-]*\w)")


class Break(Enum):
    NEW = auto()
    WRAP = auto()
    UNCLEAR = auto()


def ends_a_sentence(text: str) -> bool:
    text = (without_outer_tags(text) if "#" in text else text).rstrip("\"'»”)*")
    return text.endswith((".", "!", "?", "…"))


def breaks(texts: Sequence[str], widths: Sequence[int], marked: Sequence[bool]) -> list[Break]:
    """What each line of a paragraph but the first is to the line before it.

    `widths` are of the lines as they were written; a `marked` line has a bullet or a number.
    """
    margin, pairs = _SLACK * max(widths), range(len(texts) - 1)
    is_full = [
        widths[at] >= _NARROWEST_WRAP and widths[at] + 1 + len(texts[at + 1].split()[0]) > margin
        for at in pairs
    ]
    # A short line that just stops shows that this writer does without full stops.
    omits_stops = any(
        not (is_full[at] or marked[at] or _ends_clearly(texts[at])) and texts[at + 1][0].isupper()
        for at in pairs
    )
    reaches_a_stop = [ends_a_sentence(text) for text in texts]
    for at in reversed(pairs):
        reaches_a_stop[at] |= reaches_a_stop[at + 1] and not marked[at + 1]
    found, start = list[Break](), 0
    for at in pairs:
        each = Break.NEW
        if not marked[at + 1]:
            each = _break(
                texts[at],
                texts[at + 1],
                is_full=is_full[at],
                is_wrapping=found[-1:] == [Break.WRAP],
                is_capitalised=not texts[start][0].islower(),
                stop_follows=reaches_a_stop[at + 1] and not omits_stops,
                omits_stops=omits_stops,
            )
        found.append(each)
        start = at + 1 if each is Break.NEW else start
    return found


def is_wrapped(found: Sequence[tuple[int, Break]]) -> bool:
    """Whether a file is surely wrapped at its margin, from the width before each of its breaks."""
    margin = _SLACK * max((width for width, _ in found), default=0)
    return any(each is Break.WRAP and width >= margin for width, each in found)


def joined(texts: Sequence[str]) -> str:
    ends = ("" if text.endswith("-") and text[-2:-1].isalpha() else " " for text in texts)
    return "".join(text + end for text, end in zip(texts, ends, strict=True)).rstrip()


def _ends_clearly(text: str) -> bool:
    return (
        ends_a_sentence(text) or text.endswith((":", ",", ";")) or text.split()[-1] in _NEVER_LAST
    )


def _break(
    line: str,
    following: str,
    *,
    is_full: bool,
    is_wrapping: bool,
    is_capitalised: bool,
    stop_follows: bool,
    omits_stops: bool,
) -> Break:
    """`is_wrapping` and `is_capitalised` are about the fact that `line` belongs to."""
    last, word = line.split()[-1], found[0] if (found := _FIRST_WORD.match(following)) else ""
    is_small = word.lower() in _SMALL_WORDS
    # "nginx" and "vega" start in lower case wherever they stand.
    goes_on = word.islower() and (is_small or not _is_a_name(word, line))
    starts_anew = is_small and word[0].isupper() and word != "I"
    if line.endswith(":"):
        return Break.WRAP if is_full and is_wrapping else Break.NEW
    if ends_a_sentence(line):
        is_cut = (
            last[:-1].isalpha()
            and not last.isupper()
            and len(sentences(f"{line[-40:]} {following[:40]}")) == 1
        )
        goes_on = is_wrapping or (is_cut and is_capitalised and not starts_anew)
        return Break.WRAP if is_full and goes_on else Break.NEW
    if starts_anew or last.startswith("#") or line.endswith(";"):
        return Break.NEW
    if last in _NEVER_LAST and (is_full or is_capitalised):
        return Break.WRAP
    if line.endswith(",") and (is_full or (goes_on and is_capitalised)):
        return Break.WRAP
    hangs = (
        last in _SELDOM_LAST or last in ("—", "–") or (last.endswith("-") and last[:-1].isalpha())
    )
    if not is_full:
        if not (goes_on and is_capitalised):
            return Break.NEW
        return Break.WRAP if hangs else Break.UNCLEAR if stop_follows else Break.NEW
    is_uncapitalised = is_capitalised and not following[0].isupper()
    size = len(following.split())
    if size <= 2 and (stop_follows or is_uncapitalised):  # too short to be a fact
        return Break.WRAP
    if goes_on and is_capitalised:
        return Break.WRAP if hangs or is_small or stop_follows or is_wrapping else Break.UNCLEAR
    if stop_follows and (hangs or goes_on or is_wrapping):
        return Break.WRAP
    may_go_on = not omits_stops and (size == 1 or (is_uncapitalised and not _is_a_product(word)))
    return Break.UNCLEAR if stop_follows or hangs or may_go_on else Break.NEW


def _is_a_name(word: str, line: str) -> bool:
    is_foreign = has_cyrillic(line) and not has_cyrillic(word)
    return is_foreign or _is_a_product(word) or not is_ordinary(stem(word))


def _is_a_product(word: str) -> bool:
    return word.isascii() and bool(kinds_of(word))
