"""Finds a stated calculation that is wrong: an equation, a total or a bare result."""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from itertools import chain

from router_core.text.numbers import plain_number
from router_core.verify.equations import Equation, equations_in, mixes_currencies, written
from router_core.verify.expressions import Token, tokenise

_OTHER_ARITHMETIC = re.compile(
    r"\bmod|binary|octal|\bhex|base[ -]\d|overflow|двоичн|восьмеричн|шестнадцатеричн|по модулю"
    r"|переполн|javascript|concatenat|конкатенац",
    re.IGNORECASE,
)
_DENIED = re.compile(
    r"≠|wrong|incorrect|false|mistake|slip|неверн|неправильн|ошибк|ложн", re.IGNORECASE
)
_TOTAL = re.compile(r"[\s|*•-]*(?:total|итого|всего)[\s*]*[:|—]", re.IGNORECASE)
_ITEM = re.compile(r"\s*(?:\||[-*•] |\d+[.)] )")
_TABLE_RULE = re.compile(r"[\s|:-]+")
_COUNT = re.compile(r"\d ?[×xх] |[×xх] ?\d|\b(?:each|per|по|шт)\b")
_NO_ADDEND = re.compile(r"discount|subtotal|refund|скидк|возврат|цена за|price", re.IGNORECASE)
_RESULT_BELOW = re.compile(
    r"(?m)^([^=\n]{0,60})=[^=\n]{1,200}\n\n?(?:\1| {0,60})= ?\W?\d[\d., ]{0,30}[^\d=\n]{0,40}$"
)
_FINE_DECIMAL = re.compile(r"\d+\.\d+[1-9]")
_MONTHS = Token("number", "12", spaced=True)
_MAX_LINE = 1000
_BARE_QUESTION = re.compile(
    r"(?:(?:and|а) )?(?:what(?:['’]s| is)|how much is|calculate|compute|сколько(?: будет)?"
    r"|чему равн\w+|(?:по|со)считай(?:те)?|вычисли(?:те)?)?[:,]?([^?=\n]{3,100})[?= ]*",
    re.IGNORECASE,
)
_BARE_RESULT = re.compile(
    r"(?:(?:the|answer|result|it|that|is|equals|это|будет|ответ|результат|равно|получ\w+)"
    r"(?:['’]s)?[ :—]+|= ?)*([-−]?\d[\d., ]{0,40}?)[.!]?",
    re.IGNORECASE,
)


def wrong_sum(text: str, question: str) -> str | None:
    """Returns the first wrong calculation, with its right result."""
    if _OTHER_ARITHMETIC.search(f"{question}\n{text}"):
        return None
    stated = chain(asserted(text, question), _totals(text), _bare_result(text, question))
    return next((each.mistake for each in stated if not each.holds()), None)


def asserted(text: str, question: str) -> Iterator[Equation]:
    """The text's equations, except those that it calls wrong or quotes from the question."""
    quoted, given = _digits(question), _given(question)
    is_rounded: dict[str, bool] = {}
    for line in _statements(text):
        if len(line) <= _MAX_LINE and re.search(r"\d", line) and not _DENIED.search(line):
            for each in equations_in(line):
                if _digits(written([*each.left, *each.right])) not in quoted:
                    yield replace(each, rounded=_rounded_in(each, is_rounded, given))
                    is_rounded[each.result] = not each.is_exact


def _given(question: str) -> set[Decimal]:
    """Its numbers, and the factors that each makes as a percentage."""
    found = re.findall(r"\d{1,20}(?:[.,]\d{1,20})?", question)
    numbers = {Decimal(each.replace(",", ".")) for each in found}
    return numbers | {share for n in numbers for share in (n / 100, 1 + n / 100, 1 - n / 100)}


def _rounded_in(step: Equation, is_rounded: dict[str, bool], given: set[Decimal]) -> frozenset[str]:
    """Earlier results that were rounded, and constants such as 3.14 that the answer brought in."""

    def is_constant(number: str) -> bool:
        plain = plain_number(number, step.decimal_mark)
        return bool(_FINE_DECIMAL.fullmatch(plain)) and Decimal(plain) not in given

    numbers = (token.text for token in step.left if token.kind == "number")
    return frozenset(each for each in numbers if is_rounded.get(each, is_constant(each)))


def _statements(text: str) -> list[str]:
    """Its lines and sentences. "Area = 3 × 4" and "Area = 12" under it are one."""
    joined = _RESULT_BELOW.sub(lambda found: found[0].replace("\n", "\v"), text)
    return [each.replace("\v", "\n") for each in re.split(r"\n|(?<=[.!?]) (?=[A-ZА-ЯЁ])", joined)]


def _bare_result(text: str, question: str) -> Iterator[Equation]:
    """A bare "381" in reply to a bare "17*23?". Any other word could change the task."""
    asked = _BARE_QUESTION.fullmatch(question.strip().rstrip(".!"))
    stated = _BARE_RESULT.fullmatch(text.replace("*", "").strip())
    if asked and stated:
        left = tokenise(asked[1].strip())
        kinds = {token.kind for token in left[1:]}
        if "operator" in kinds and all(token.kind != "word" for token in left):
            yield Equation(left, tokenise(stated[1]), f"{question.rstrip('= ?')} = {stated[1]}")


def _totals(text: str) -> Iterator[Equation]:
    """The total under each list or table of plain amounts."""
    amounts: list[list[Token]] | None = []
    lines = list(filter(str.strip, text.split("\n")))
    for at, line in enumerate(lines):
        item, amount = _ITEM.match(line), _amount(line)
        if _TOTAL.match(line):
            if amounts and amount and len(amounts) > 1:
                rows = "\n".join(lines[at - len(amounts) : at + 1])
                if not (mixes_currencies(rows) or _is_no_sum(amounts, amount, line)):
                    yield Equation(_joined(amounts, "+"), amount, line)
            amounts = None  # a second total includes or adjusts the first
        elif not item or _TABLE_RULE.fullmatch(line):
            amounts = []
        elif amounts is not None and amount and not _NO_ADDEND.search(line):
            amounts.append(amount)
        else:
            amounts = None


def _is_no_sum(amounts: list[list[Token]], total: list[Token], line: str) -> bool:
    """Whether the total is what is left of the first, their product, their count or a year's."""
    numbers = [each[:1] for each in amounts]
    readings = (
        _joined(numbers, "-"),
        _joined(numbers, "*"),
        tokenise(str(len(numbers))),
        _joined([_joined([each, [_MONTHS]], "*") for each in numbers], "+"),
    )
    return any(Equation(each, total[:1], line).is_exact for each in readings)


def _joined(operands: list[list[Token]], operator: str) -> list[Token]:
    between = Token("operator", operator, spaced=True)
    return [token for each in operands for token in (between, *each)][1:]


def _amount(line: str) -> list[Token] | None:
    """Returns the number and unit in a row's last cell, or after an item's colon or dash."""
    cell = re.split(r"[|:—=]| [-–] ", line.rstrip(" |.;*"))[-1]
    tokens = tokenise(cell.strip(" *"))
    is_plain = 0 < len(tokens) <= 3 and all(token.kind == "word" for token in tokens[1:])
    # Another figure in the item, such as a count, may be meant to multiply it.
    counted = not line.lstrip().startswith("|") and "=" not in line and _COUNT.search(line)
    return tokens if is_plain and tokens[0].kind == "number" and not counted else None


def _digits(text: str) -> str:
    """Returns the numbers alone, to recognise a calculation that is quoted from the question."""
    return " " + " ".join(re.findall(r"\d+", text)) + " "
