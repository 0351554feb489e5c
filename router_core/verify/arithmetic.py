"""Finds a stated calculation that is wrong however its numbers and units are read."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import pairwise

from router_core.text.numbers import plain_number
from router_core.text.words import STOP_WORDS, has_cyrillic
from router_core.verify.calculated import calculated_results
from router_core.verify.expressions import Token, evaluate, tokenise

_OTHER_ARITHMETIC = re.compile(
    r"\bmod|binary|octal|\bhex|base[ -]\d|overflow|двоичн|восьмеричн|шестнадцатеричн|по модулю"
    r"|переполн|javascript|concatenat|конкатенац",
    re.IGNORECASE,
)
_DENIED = re.compile(
    r"≠|wrong|incorrect|false|mistake|slip|неверн|неправильн|ошибк|ложн", re.IGNORECASE
)
_REMAINDER = re.compile(r"remainder|left over|integer|остат|\bост\b|целочисл|нацело", re.IGNORECASE)
_FUNCTION = re.compile(r"sqrt|sin|cos|tan|tg|log\d*|ln|lg|exp|root|корень|of|из|от", re.IGNORECASE)
_MAGNITUDE = re.compile(r"[kк]|тыс\w*|млн|млрд|милли[оа]\w+|thousand|million|billion")
_PREFIXES = tuple(base**power for base in (1000.0, 1024.0) for power in (1, 2, 3, 4))
# Prose leaves units out ("60 × 24 = 1 day"), so a result may differ by any usual factor.
_CONVERSIONS = (7, 8, 12, 24, 60, 100, 125, 365, 1440, 3600, 86400, 8000, 8192, *_PREFIXES)
_NO_UNITS = STOP_WORDS - {"m", "s", "t", "с"}
_TOTAL = re.compile(r"[\s|*•-]*(?:total|итого|всего)[\s*]*[:|—]", re.IGNORECASE)
_ITEM = re.compile(r"\s*(?:\||[-*•] |\d+[.)] )")
_TABLE_RULE = re.compile(r"[\s|:-]+")
_COUNT = re.compile(r"\d ?[×xх] |[×xх] ?\d|\b(?:each|per|по|шт)\b")
_NO_ADDEND = re.compile(r"discount|subtotal|refund|скидк|возврат|цена за|price", re.IGNORECASE)
_PLUS = Token("operator", "+", spaced=True)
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
    quoted = _digits(question)
    for line in re.split(r"\n|(?<=[.!?]) (?=[A-ZА-ЯЁ])", text):
        if len(line) > _MAX_LINE or not re.search(r"\d", line) or _DENIED.search(line):
            continue
        for left, sign, right in _equations(tokenise(line)):
            if _holds(left, right, sign, may_round_down=bool(_REMAINDER.search(line))):
                continue
            is_quoted = _digits(f"{_written(left)} {_written(right)}") in quoted
            if not (is_quoted or _is_calculated(right, line)):
                return _mistake(left, right, line)
    return _wrong_total(text) or _wrong_result(text, question)


def _wrong_result(text: str, question: str) -> str | None:
    """Checks a bare "381" in reply to a bare "17*23?". Any other word could change the task."""
    asked = _BARE_QUESTION.fullmatch(question.strip().rstrip(".!"))
    stated = _BARE_RESULT.fullmatch(text.replace("*", "").strip())
    if not (asked and stated):
        return None
    left, right = tokenise(asked[1].strip()), tokenise(stated[1])
    kinds = {token.kind for token in left[1:]}
    if "operator" not in kinds or any(token.kind == "word" for token in left):
        return None
    is_right = _holds(left, right) or _is_calculated(
        right, f"{question.rstrip('= ?')} = {stated[1]}"
    )
    return None if is_right else _mistake(left, right, question)


def _is_calculated(result: Sequence[Token], line: str) -> bool:
    number = next(token.text for token in result if token.kind == "number")
    return number in calculated_results(line)


def _wrong_total(text: str) -> str | None:
    """Checks the total under a list or a table of plain amounts."""
    amounts: list[list[Token]] | None = []
    for line in filter(str.strip, text.split("\n")):
        item, amount = _ITEM.match(line), _amount(line)
        if _TOTAL.match(line):
            if amounts and amount and len(amounts) > 1:
                left = [token for each in amounts for token in (_PLUS, *each)][1:]
                if not _holds(left, amount):
                    return _mistake(left, amount, text)
            amounts = None  # a second total includes or adjusts the first
        elif not item or _TABLE_RULE.fullmatch(line):
            amounts = []
        elif amounts is not None and amount and not _NO_ADDEND.search(line):
            amounts.append(amount)
        else:
            amounts = None
    return None


def _amount(line: str) -> list[Token] | None:
    """Returns the number and unit in a row's last cell, or after an item's colon or dash."""
    cell = re.split(r"[|:—=]| [-–] ", line.rstrip(" |.;*"))[-1]
    tokens = tokenise(cell.strip(" *"))
    is_plain = 0 < len(tokens) <= 3 and all(token.kind == "word" for token in tokens[1:])
    # Another figure in the item, such as a count, may be meant to multiply it.
    counted = not line.lstrip().startswith("|") and "=" not in line and _COUNT.search(line)
    return tokens if is_plain and tokens[0].kind == "number" and not counted else None


def _mistake(left: Sequence[Token], right: Sequence[Token], context: str) -> str:
    value = evaluate(left, "," if has_cyrillic(context) else ".")
    return f"{_written(left)} = {value:.12g} ≠ {_written(right)}"


def _equations(tokens: list[Token]) -> Iterator[tuple[list[Token], str, list[Token]]]:
    for at, token in enumerate(tokens):
        if token.kind == "equals":
            left, right = _expression_before(tokens[:at]), _expression_after(tokens[at + 1 :])
            operators = [each for each in left[1:] if each.kind == "operator"]
            # With no spaces and no sign, "24/7 is 3…" and "2-3 is…" are names and ranges.
            is_idiom = token.text != "=" and all(
                each.text in "-/" and not each.spaced for each in operators
            )
            if operators and right and not (is_idiom or _is_range(right)):
                yield left, token.text, right


def _expression_before(tokens: list[Token]) -> list[Token]:
    for start in range(max(0, len(tokens) - 60), len(tokens)):
        found = tokens[start:]
        if found[0].kind != "word" and _is_expression(found):
            before = tokens[start - 1] if start else None
            if before is None:
                return found
            # It is only the end of something longer: "x + 2 * 3", "log 4 + 4", "√9 + 1".
            continues = before.kind in ("operator", "number") or before.text in "√&|)…"
            is_function = before.kind == "word" and (
                _FUNCTION.fullmatch(before.text) or not found[0].spaced
            )
            minus_after_word = found[0].text == "-" and before.kind == "word"
            return [] if continues or is_function or minus_after_word else found
    return []


def _expression_after(tokens: list[Token]) -> list[Token]:
    for end in range(min(len(tokens), 60), 0, -1):
        found, after = tokens[:end], tokens[end : end + 2]
        if found[0].kind != "word" and _is_expression(found):
            glued = after and not after[0].spaced and after[0].kind in ("word", "bracket")
            goes_on = after and (after[0].kind in ("operator", "number") or after[0].text in "√π…")
            return [] if (glued and after[0].text != ")") or goes_on else found
    return []


def _is_expression(tokens: Sequence[Token]) -> bool:
    """Words may stand only as units: one or two, after a number."""
    for at, token in enumerate(tokens):
        if token.kind == "word":
            after_number = any(each.kind == "number" for each in tokens[max(0, at - 2) : at])
            is_variable = len(token.text) == 1 and token.text.isascii() and not token.spaced
            if not after_number or is_variable or tokens[at - 1].kind == "operator":
                return False
    return evaluate(tokens, ".") is not None


def _holds(
    left: list[Token], right: list[Token], sign: str = "=", *, may_round_down: bool = False
) -> bool:
    """Whether the equation is right with either a decimal point or a decimal comma."""
    return any(_holds_with(mark, left, right, sign, may_round_down) for mark in ".,")


def _holds_with(
    decimal: str, left: list[Token], right: list[Token], sign: str, may_round_down: bool
) -> bool:
    actual, stated = evaluate(left, decimal), evaluate(right, decimal)
    if actual is None or stated is None:
        return True
    left_units, right_units = _units(left), _units(right)
    adds = any(token.text in "+-" for token in left)
    if any(map(_MAGNITUDE.fullmatch, left_units)) or (
        adds and len({u[:3] for u in left_units}) > 1
    ):
        return True  # "2 m + 30 cm" takes more than arithmetic
    in_percent = right[-1].text == "%" or (len(right) > 1 and right[1].text == "%")
    step = _last_digit(right, decimal, stated) or (0.01 if in_percent else 1)

    values = [actual, actual / 100] if in_percent else [actual]
    if adds and any(token.text == "%" for token in left):  # "0.5 + 10%" is 0.55, or else 0.6
        values.append(evaluate(left, decimal, relative_percents=False) or 0)
    if right_units and not {unit[:3] for unit in right_units} & {unit[:3] for unit in left_units}:
        factors = _CONVERSIONS if left_units else _PREFIXES
        if any(re.fullmatch(r"[kmgt]ib|[кмгт]иб|[kmgt]b|[кмгт]б", unit) for unit in right_units):
            factors += tuple(1.024**power for power in (1, 2, 3, 4))
        values += [actual * by**power for by in factors for power in (1, -1)]
    if may_round_down:
        values.append(actual // 1)
    slack = 0.05 * abs(stated) if sign == "≈" else 1e-9 * abs(stated)
    # Rounded either way is right; a whole step away is not.
    return any(abs(value - stated) <= max(step * 0.999, slack) for value in values)


def _last_digit(tokens: list[Token], decimal: str, value: float) -> float:
    """What the last decimals are worth: 0.1 in "2.5", and 100 in "1.2 × 10^3". 0 if it has none."""
    worth = 0.0
    for at, token in enumerate(tokens):
        if token.kind == "number" and "." in (number := plain_number(token.text, decimal)):
            # A leading 0 keeps "1.234" from being read as thousands.
            next_up = Decimal(number) + Decimal(1).scaleb(-len(number.partition(".")[2]))
            changed = [*tokens[:at], replace(token, text=f"0{next_up:f}"), *tokens[at + 1 :]]
            if (other := evaluate(changed, decimal)) is not None:
                worth += abs(other - value)
    return worth


def _digits(text: str) -> str:
    """Returns the numbers alone, to recognise a calculation that is quoted from the question."""
    return " " + " ".join(re.findall(r"\d+", text)) + " "


def _is_range(tokens: Sequence[Token]) -> bool:
    return any(a.kind == "number" and b.text == "-" and not b.spaced for a, b in pairwise(tokens))


def _units(tokens: Sequence[Token]) -> list[str]:
    return [
        token.text.lower().rstrip(".")
        for before, token in pairwise(tokens)
        if token.kind == "word" and before.kind == "number" and token.text not in _NO_UNITS
    ]


def _written(tokens: Sequence[Token]) -> str:
    text = " ".join(token.text for token in tokens if token.kind != "word")
    return re.sub(r"(?<=\() | (?=[)%])", "", text).replace("*", "×")
