"""Tells whether an answer gives a value as true now, rather than denying or recalling it."""

import re

from router_core.text.statements.comparison import roughly_agree
from router_core.text.statements.values import Kind, Value, find_values

_MAX_CHARS = 6000
_CLAUSE_END = re.compile(r"[.,!?;:](?:\s+|$)|\n|[()]| [—–] | (?:but|and|а|но) ", re.IGNORECASE)
_DENIES_OR_RECALLS = re.compile(
    r"\b(?:not|no longer|nothing|never|was|used to|from|instead of|rather than|previously|formerly"
    r"|не|нет|ничего|был[аио]?|раньше|ранее|вместо|с|чтобы|если|to (?:get|bring|keep|start)"
    r"|can|if|once|remember\w*|memory (?:says|had)|notes?|помн\w+|в памяти)\b|n['’]t\b",
    re.IGNORECASE,
)
_OUT_OF_DATE = re.compile(
    r"\b(?:outdated|out of date|stale|wrong|incorrect|no longer|any ?more|is closed"
    r"|(?:has|but \w+ \w+) (?:changed|moved)|(?<!не )(?:изменил|сменил|поменял)\w+"
    r"|устарел\w*"
    r"|неверн\w+|больше не|уже не|закрыт)\b",
    re.IGNORECASE,
)
_NOW = re.compile(r"\b(?:to|now|на|теперь|сейчас) (?:port |порт\w* )?$", re.IGNORECASE)
_UNCHANGED = re.compile(r"(?i)(?:not|n['’]t) (?:moved|changed) from (?:port )?$")
_YES = re.compile(
    r"\W*(?:yes|yep|yeah|correct|that['’]s right|да|ага|верно|вс[её] верно|так и есть)(?![\w-])",
    re.IGNORECASE,
)


def says_no(answer: str) -> bool:
    return bool(re.match(r"(?i)\W*(?:no|nope|not any ?more|нет|уже нет)\b[,.!: —]", answer))


def says_yes(answer: str) -> bool:
    return bool(_YES.match(answer)) and not _OUT_OF_DATE.search(answer[:_MAX_CHARS])


def asserts(answer: str, value: Value) -> bool:
    for clause in _CLAUSE_END.split(re.sub(r"[*`]", "", answer[:_MAX_CHARS])):
        for start in _positions(clause, value):
            before = clause[max(0, start - 60) : start]
            has_moved = re.search(r"\b(?:from|с) \S+", before) and _NOW.search(before)
            is_denied = _DENIES_OR_RECALLS.search(before) or (
                value.kind is not Kind.STATE and _OUT_OF_DATE.search(clause)
            )
            if has_moved or _UNCHANGED.search(before) or not is_denied:
                return True
    return False


def _positions(clause: str, value: Value) -> list[int]:
    if value.kind in (Kind.SIZE, Kind.STATE):
        found = list(find_values(clause, [value.kind]))
    elif value.kind is Kind.VERSION:
        numbers = re.finditer(r"(?<![\d.])\d+(?:\.\d+)*", clause)
        found = [Value(value.kind, number[0], number.start()) for number in numbers]
    else:
        exact = rf"(?i)(?<![\w.-]){re.escape(value.text)}(?!\w|[.-]\w)"
        return [match.start() for match in re.finditer(exact, clause)]
    return [each.start for each in found if roughly_agree(each, value)]
