"""What a word's place and the lines near it mean: struck out, raised, lowered, or a fraction."""

import re
from collections.abc import Iterable, Sequence

from router_core.documents.formats.pdf.words import ByHeight, Rule, Word, line_text

_REACH = 40  # no line belongs to a word that is further from it
_BULLETS = frozenset("•●○■□▪◆◦►–➢\ufffc\ufffd")
_ONE_TERM = re.compile(r"\d+(?:[.,]\d+)?|\w|√\w+")


def without_struck(
    words: Sequence[Word],
    drawn: Iterable[Rule],
    down: Sequence[Rule],
    annotated: Iterable[tuple[Rule, float]],
) -> tuple[list[Word], list[Rule]]:
    """The words that stand, and the drawn lines that strike none out."""
    index, rules = ByHeight(word for word in words if word.edges), []
    parts, struck = dict[Word, list[Word]](), list[Rule]()

    def strike(rule: Rule, crossed: Iterable[Word]) -> None:
        struck.append(rule)
        for word in crossed:
            left = parts.get(word, [word])
            parts[word] = [part for each in left for part in each.without(rule.start, rule.end)]

    for rule, height in annotated:
        strike(rule, _along(rule, index.between(rule.at, rule.at + 0.6 * height)))
    for rule in drawn:
        near = _along(rule, index.between(rule.at, rule.at + _REACH))
        crossed = [word for word in near if 0.15 < (word.y - rule.at) / word.size < 0.48]
        if crossed and _fits(rule, crossed) and not _has_corner(rule, down):
            strike(rule, crossed)
        else:
            rules.append(rule)
    standing = [part for word in words for part in parts.get(word, [word])]
    _close_gaps(standing, struck)
    return standing, rules


def mark_scripts(words: Sequence[Word]) -> None:
    """Moves each superscript and subscript onto the line of the word that it belongs to."""
    index, found = ByHeight(words), dict[Word, tuple[str, Word]]()
    for last, word in zip([None, *words], words, strict=False):
        if last and last in found and _goes_on(last, word):
            found[word] = found[last]
        elif script := _script(word, last, index):
            found[word] = script
    for word, (mark, host) in sorted(found.items(), key=lambda each: -each[0].size):
        word.script, word.y = mark, host.y
        if host.script and host.left < word.left:  # an exponent's own exponent
            word.text, word.script, word.is_spaced = mark + word.text, host.script, False
        word.size = host.size


def with_fractions(words: Sequence[Word], drawn: Iterable[Rule]) -> tuple[list[Word], list[Rule]]:
    """Each stacked fraction and each root as one word, and the lines that are no part of one."""
    words, rules, index = list(words), [], ByHeight(words)
    for rule in sorted(drawn, key=lambda rule: rule.end - rule.start):  # inner ones first
        near = index.between(rule.at - _REACH, rule.at + _REACH)
        if found := _root(rule, near) or _fraction(rule, near):
            whole, parts = found
            words = [word for word in words if word not in parts] + [whole]
            index = ByHeight(words)
        else:
            rules.append(rule)
    return words, rules


def underscores(words: Sequence[Word], drawn: Iterable[Rule]) -> list[Word]:
    """TeX draws them as short lines between two words."""
    index, found = ByHeight(words), []
    for rule in drawn:
        if (length := rule.end - rule.start) > 12:
            continue
        near = [w for w in index.between(rule.at - 1.5, rule.at + 1) if length < 0.7 * w.size]
        before = [w for w in near if -0.05 < (rule.start - w.right) / w.size < 0.15]
        after = [w for w in near if -0.05 < (w.left - rule.end) / w.size < 0.15]
        if before and after:
            after[0].is_spaced, host = False, before[0]
            found.append(Word("_", rule.start, rule.end, host.y, host.size, host.order, [], False))
    return found


def _along(rule: Rule, words: Iterable[Word]) -> list[Word]:
    return [word for word in words if word.right > rule.start + 0.5 and word.left < rule.end - 0.5]


def _close_gaps(words: Sequence[Word], struck: Iterable[Rule]) -> None:
    """The gap that struck-out text leaves would pass for one between columns."""
    index = ByHeight(words)
    for rule in struck:
        for word in index.between(rule.at, rule.at + _REACH):
            is_level = word.y - rule.at < 0.6 * word.size
            if is_level and -0.2 < (rule.start - word.right) / word.size < 0.7:
                word.right = max(word.right, rule.end)


def _fits(rule: Rule, crossed: Sequence[Word]) -> bool:
    """A line that strikes text out starts and ends with it, unlike a table's or a chart's."""
    size, length = crossed[0].size, rule.end - rule.start
    covered = sum(min(w.right, rule.end) - max(w.left, rule.start) for w in crossed)
    starts = min(word.left for word in crossed) - rule.start < size
    ends = rule.end - max(word.right for word in crossed) < size
    return starts and ends and covered > 0.5 * length


def _has_corner(rule: Rule, down: Iterable[Rule]) -> bool:
    """As has the edge of a box, such as a patch that new text was typed over."""
    return any(
        abs(post.at - rule.start) < 1
        and min(abs(post.start - rule.at), abs(post.end - rule.at)) < 1
        for post in down
    )


def _script(word: Word, last: Word | None, index: ByHeight) -> tuple[str, Word] | None:
    y, size = word.y, word.size
    near = index.between(y + 0.15 * size, y + 1.1 * size) + index.between(
        y - 0.7 * size, y - 0.1 * size
    )
    found = []
    for host in (each for each in near if each.text not in _BULLETS):
        after, before = (word.left - host.right) / host.size, (host.left - word.right) / host.size
        rise, is_smaller = (host.y - y) / host.size, size < 0.88 * host.size
        if not is_smaller:  # only a few characters that touch the word, as a typewriter sets them
            is_tight = -0.1 < after < 0.1 and len(word.text) < 4 and size < 1.05 * host.size
            is_power = host is last and word.text.lstrip("-−").isalnum() and host.text[-1] != ":"
            if is_tight and is_power and 0.25 < rise < 0.6:
                found.append((abs(after), "^", host))
        elif size > 0.4 * host.size and -0.4 < rise < 0.65 and not -0.08 <= rise <= 0.15:
            if -0.3 < after < 0.3 or (host is last and host.left < word.left < host.right):
                found.append((abs(after), "^" if rise > 0 else "_", host))
            elif -0.1 < before < 0.4 and rise > 0.2 and len(word.text) < 4:
                found.append((1 + before, "^", host))
    return min(found, key=lambda each: each[0])[1:] if found else None


def _goes_on(last: Word, word: Word) -> bool:
    is_level = abs(word.y - last.y) < 0.1 * word.size and word.size < 1.1 * last.size
    return is_level and -0.3 < (word.left - last.right) / word.size < 0.5


def _root(rule: Rule, near: Sequence[Word]) -> tuple[Word, list[Word]] | None:
    for sign in near:
        is_at_start = abs(sign.right - rule.start) < 0.2 * sign.size
        if sign.text.endswith("√") and is_at_start and -0.3 < (sign.y - rule.at) / sign.size < 1.3:
            under = [
                w for w in _along(rule, near) if 0 < w.y - rule.at < 1.2 * w.size and w is not sign
            ]
            if under:
                text, first = sign.text + _bracketed(under), under[0]
                return Word(text, sign.left, rule.end, first.y, first.size, sign.order), [
                    sign,
                    *under,
                ]
    return None


def _fraction(rule: Rule, near: Sequence[Word]) -> tuple[Word, list[Word]] | None:
    along = _along(rule, near)
    above = [word for word in along if 0.05 < (rule.at - word.y) / word.size < 0.95]
    below = [word for word in along if 0.5 < (word.y - rule.at) / word.size < 1.45]
    above, below = (_with_scripts(side, along, rule) for side in (above, below))
    if not (above and below and _is_bar(rule, above, below)):
        return None
    parts, size = above + below, max(word.size for word in above)
    others = [word for word in near if word not in parts]
    # The bar is level with the middle of the line. An underline or a sum's rule is between lines.
    beside = [
        word
        for word in others
        if 0.1 < (word.y - rule.at) / word.size < 0.5
        if -0.2 < max(word.left - rule.end, rule.start - word.right) / word.size < 1.5
    ]
    is_alone = not any(abs(w.y - side[0].y) < 0.1 * size for w in others for side in (above, below))
    is_underline = rule.at - max(word.y for word in above) < 0.17 * size
    if not (beside or (is_alone and not is_underline and rule.end - rule.start < 4 * size)):
        return None
    y, size = (beside[0].y, beside[0].size) if beside else (rule.at + size / 4, size)
    text = f"{_bracketed(above)}/{_bracketed(below)}"
    # The spaces keep 2½ from becoming 21/2.
    return Word(text, rule.start, rule.end - 0.2 * size, y, size, above[0].order), parts


def _with_scripts(side: Sequence[Word], along: Sequence[Word], rule: Rule) -> list[Word]:
    if not side:
        return []
    main = max(side, key=lambda word: word.size)
    return [
        word
        for word in along
        if (word.y < rule.at) == (main.y < rule.at)
        if word in side or (word.size < 0.88 * main.size and abs(word.y - main.y) < 0.6 * main.size)
    ]


def _is_bar(rule: Rule, *sides: Sequence[Word]) -> bool:
    """Both sides are centred on it, and the longer one fills it."""
    size = max(word.size for word in sides[0])
    margins = [
        (min(w.left for w in side) - rule.start, rule.end - max(w.right for w in side))
        for side in sides
    ]
    is_centred = all(
        min(pair) > -0.25 * size and abs(pair[0] - pair[1]) < 0.5 * size for pair in margins
    )
    return is_centred and min(map(sum, margins)) < 0.9 * size


def _bracketed(words: Sequence[Word]) -> str:
    mark_scripts(words)
    text = line_text(sorted(words, key=lambda word: word.left))
    return text if _ONE_TERM.fullmatch(text) else f"({text})"
