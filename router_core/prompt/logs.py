"""Fits a long paste into its tokens: a log keeps its start, its end and its errors."""

import re
from collections.abc import Iterable

from router_core.prompt.tokens import TokenScale, shorten
from router_core.types import Omission

_FEWEST_LINES = 12
_LONGEST_LINE = 400
_GAP_TOKENS = 10
_TROUBLE = re.compile(
    r"error|\berr\b|fail|fatal|panic|\bcrit|emerg|exception|traceback|denied|refused|segfault"
    r"|timed? ?out|out of memory|\boom\b|killed|corrupt|degraded|cannot|unable to"
    r"|ошибк|сбой|отказ|не удал",
    re.IGNORECASE,
)
_VARYING = re.compile(r"[\da-f]*\d[\da-f]*")


def condense(text: str, tokens: int, scale: TokenScale) -> tuple[str, Omission | None]:
    """The omission is None if the text fits, or has too few lines to be cut between them."""
    if scale.count(text) <= tokens:
        return text, None
    whole = text.split("\n")
    if len(whole) < _FEWEST_LINES or len(text) > _LONGEST_LINE * len(whole):
        return shorten(text, tokens, scale), None
    errors = [at for at, line in enumerate(whole) if _TROUBLE.search(line)]
    lines = [line[:_LONGEST_LINE] + "…" * (len(line) > _LONGEST_LINE) for line in whole]
    kept: set[int] = set()
    spent = 2 * _GAP_TOKENS

    def keep(numbers: Iterable[int], share: float, gap: int = 0) -> None:
        nonlocal spent
        for at in (at for at in numbers if at not in kept):
            cost = scale.count(f"{lines[at]}\n") + gap * kept.isdisjoint((at - 1, at + 1))
            if spent + cost > share * tokens:
                return
            kept.add(at)
            spent += cost

    # One error repeated a thousand times must not crowd out the one that differs.
    firsts = {_VARYING.sub("", lines[at]): at for at in reversed(errors)}
    ends = range(len(lines))
    keep(ends, 0.15)
    keep(reversed(ends), 0.35)
    keep(_from_both_ends(sorted(firsts.values())), 0.85, _GAP_TOKENS)
    keep((at + 1 for at in sorted(kept.intersection(errors)) if at + 1 in ends), 0.9)
    keep(reversed(errors), 0.9, _GAP_TOKENS)
    keep(ends, (1 + spent / max(tokens, 1)) / 2)
    keep(reversed(ends), 1)
    if not {0, len(lines) - 1} <= kept:
        return shorten(text, tokens, scale), None
    shown, before = [], -1
    for at in sorted(kept):
        shown += [f"[{at - before - 1} lines cut]"] * (at > before + 1) + [lines[at]]
        before = at
    left_out = Omission(len(lines) - len(kept), len(lines), len(set(errors) - kept), len(errors))
    return shorten("\n".join(shown), tokens, scale), left_out


def _from_both_ends(numbers: list[int]) -> Iterable[int]:
    return (at for pair in zip(numbers, reversed(numbers), strict=True) for at in pair)
