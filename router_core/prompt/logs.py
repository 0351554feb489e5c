"""Fits a long paste into its tokens: a log keeps its start, its end and its errors."""

import re
from collections.abc import Iterable

from router_core.prompt.tokens import TokenScale, shorten
from router_core.types import Omission

_FEWEST_LINES = 12
_LONGEST_LINE = 400
_SEARCHED_CHARS = 100_000  # of one line: a search keeps the GIL, even in a thread
_GAP_TOKENS = 10
_ERROR = re.compile(
    r"error|\berr\b|fail|fatal|panic|\bcrit(?:ical)?\b|\bemerg\b|exception|traceback|denied|refused"
    r"|segfault|timed out|out of memory|no space|\boom\b|killed|corrupt|degraded|cannot|unable to"
    r'|" 5\d\d |ошибк|сбой|отказано|не удалось'
)
_NO_ERRORS = re.compile(
    r"""\b(?:0|no) (?:error|fail)|(?:errors?|failed|failures)"?[=:] ?(?:0|null|"")"""
)
_VARYING = re.compile(r"[a-f]{0,8}\d[\da-f]*")


def find_error(line: str) -> int | None:
    """The position at which a line of a log reports an error, or None."""
    # Lowering the case is several times quicker than ignoring it.
    if not _ERROR.search(line := line[:_SEARCHED_CHARS].lower()):
        return None
    found = _ERROR.search(_NO_ERRORS.sub(lambda fine: " " * len(fine[0]), line))
    return found.start() if found else None


def line_kind(line: str) -> str:
    """The line without its times, counters and addresses."""
    return " ".join(_VARYING.sub("", line[:1000]).split())


def condense(text: str, tokens: int, scale: TokenScale) -> tuple[str, Omission | None]:
    """The text cut to fit, and which lines were left out, if it was cut between lines."""
    if scale.count(text) <= tokens:
        return text, None
    whole = text.split("\n")
    if len(whole) < _FEWEST_LINES:
        return shorten(text, tokens, scale), None
    columns = [find_error(line) for line in whole]
    errors = [at for at, where in enumerate(columns) if where is not None]
    longest = max(_LONGEST_LINE, tokens // 12)
    lines = [_clipped(*pair, longest) for pair in zip(whole, columns, strict=True)]
    kept: set[int] = set()
    spent = 2 * _GAP_TOKENS

    def keep(numbers: Iterable[int], share: float, gap: int = 0) -> None:
        nonlocal spent
        for at in (at for at in numbers if at not in kept):
            cost = scale.count(f"{lines[at]}\n") + (gap if kept.isdisjoint((at - 1, at + 1)) else 0)
            if spent + cost > share * tokens:
                return
            kept.add(at)
            spent += cost

    # One error repeated a thousand times must not crowd out the one that differs.
    firsts = {line_kind(lines[at]): at for at in reversed(errors)}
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
        if at > before + 1:
            shown.append(f"[{at - before - 1} lines cut]")
        shown.append(lines[at])
        before = at
    left_out = Omission(len(lines) - len(kept), len(lines), len(set(errors) - kept), len(errors))
    return shorten("\n".join(shown), tokens, scale), left_out


def _clipped(line: str, error_at: int | None, chars: int) -> str:
    if len(line) <= chars:
        return line
    if error_at is None or error_at < chars // 2:
        return f"{line[:chars]}…"
    start = error_at - chars // 8
    return f"{line[: chars // 4]}…{line[start : start + chars * 3 // 4]}…"


def _from_both_ends(numbers: list[int]) -> Iterable[int]:
    return (at for pair in zip(numbers, reversed(numbers), strict=True) for at in pair)
