"""Tells a sentence that an editor wrapped from facts that stand one on a line."""

import re
from enum import Enum, auto

from router_core.text.tags import without_outer_tags

WRAP_WIDTH = 60
"""Editors seldom wrap a line that is shorter than this."""
# Two closed classes of words: those that no sentence ends on, and those that few do.
_NEVER_LAST = re.compile(
    r"an|the|and|or|but|than|because|unless|whose|my|our|your|their|every"
    r"|или|но|из|для|при|над|чтобы|если|котор(?:ый|ая|ое|ые)"
)
_SELDOM_LAST = re.compile(
    r"a|is|are|was|were|be|been|has|have|had|not|never|must|should|can|may|will|to|in|into|on|at"
    r"|of|by|for|from|with|without|as|that|which|who|if|when|while|until|before|after|only|except"
    r"|[виаскуо]|во|на|со|ко|об|от|до|по|без|под|за|перед|через|между|не|что|нельзя|нужно|надо"
    r"|можно|должен|должна|только|когда|пока|после|кроме|как|это|.*[,—–-]"
)


class Break(Enum):
    NEW_FACT = auto()
    DOUBTFUL = auto()
    WRAP = auto()


def ends_a_sentence(text: str) -> bool:
    text = (without_outer_tags(text) if "#" in text else text).rstrip("\"'»”)*")
    return text.endswith((".", "!", "?", "…"))


def line_break(line: str, following: str, *, is_capitalised: bool, stop_follows: bool) -> Break:
    """What the break between two lines is. One fact a line is usual, so a wrap needs three signs.

    `is_capitalised` says how the fact of `line` starts, and `stop_follows` that a full stop ends
    the sentence of `following`.
    """
    if ends_a_sentence(line) or line.endswith((":", ";")):
        return Break.NEW_FACT
    last = line.split()[-1]
    if _NEVER_LAST.fullmatch(last):
        return Break.WRAP
    signs = [
        len(line) >= WRAP_WIDTH,
        bool(_SELDOM_LAST.fullmatch(last)),
        is_capitalised and following[0].islower(),
        stop_follows,
    ].count(True)
    if signs >= 3 and not following[0].isupper():
        return Break.WRAP
    return Break.DOUBTFUL if signs >= 2 else Break.NEW_FACT
