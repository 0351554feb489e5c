"""Reads a line of Russian or English as numbers, operators and words, and evaluates the sums."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

_NUMBER = r"\d+(?:[., ]\d+)*"
_SPELLINGS = (
    (r"\\[dt]?frac\{([^{}]+)\}\{([^{}]+)\}", r"((\1)/(\2))"),
    (r"\\(?:text|mathrm|mathbf|textbf|boxed)\{([^{}]*)\}", r"\1"),
    (r"\^\{(-?\d+)\}", r"^\1"),
    (r"(?<=\d) ?\*\* ?(?=\d)", "^"),
    (r"\\[,;! ]|[\xa0\u202f\u2009]", " "),
    (r"\\left|\\right|\\[()\[\]]|\\(?=[%$])|\*\*|[`$€£₽]|(?<=\d)\{(?=,)|(?<=,)\}", ""),
    (r"(?<=[^\W\d])[·⋅](?=[^\W\d])", ""),  # inside a unit
    (r"(?<=\d)–(?=\d)", "…"),  # a range
    (rf"\bsubtract(?:ing)? ({_NUMBER}) from ({_NUMBER})", r"\2 - \1"),
    (rf"\b(?:sum of|add|adding|сумма|сложить) ({_NUMBER}) (?:and|to|и) ", r"\1 + "),
    (rf"\b(?:product of|multiply(?:ing)?|произведение) ({_NUMBER}) (?:and|by|и) ", r"\1 * "),
    (rf"\bdivid(?:e|ing) ({_NUMBER}) by ", r"\1 / "),
    (rf"\bумнож\w+ ({_NUMBER}) на ", r"\1 * "),
    (rf"\b(?:раз)?дел(?:им|ив|ить) ({_NUMBER}) на ", r"\1 / "),
    (r"(?<=\d) (?:и|and|to)(?= (?:получ|(?:you |we )?get\b))", ""),
    (rf"\bиз ({_NUMBER}) вычесть ", r"\1 - "),
    (r"(\d [^\W\d]{1,8}\.?) [xх] (?=\d)", r"\1 * "),
    (r"(?<=[\d)])²", "^2"),
    (r"(?<=[\d)])³", "^3"),
    (r"\\times|\\cdot|[×·⋅]|(?<=\d) ?[xх] ?(?=\d)|\b(?:times|multiplied by)\b", " * "),
    (r",? \b(?:умножить|умножаем|умноженн\w+) на\b", " * "),
    (r"\\div|÷|(?<=[\d)]) : (?=[\d(])|\bdivided by\b", " / "),
    (r",? \b(?:(?:раз|по)?делить|делим|дел[её]нн\w+) на\b", " / "),
    (r"\b(?:plus|плюс)\b", "+"),
    (r"\b(?:minus|минус)\b|[−–]", "-"),
    (r"(?<=\d) (?:percent\b|процент\w*)", "%"),
    (r"(?<=\d) ?% (?:of|от)\b", "% *"),
    (r"(?<=\d) (?:squared|в квадрате)\b", "^2"),
    (r"(?<=\d) (?:to the power of|в степени)\b", "^"),
    (r"\\approx|~", "≈"),
    (
        r"(?:,? (?:which|that)|,)? \b(?:you get|we get|get|leaves(?: you with)?|equals"
        r"|is equal to|is|makes|gives(?: us| you)?|comes to)\b"
        r"|(?: —|,)? \b(?:равн[оаы]|равен|равняется|будет|получ(?:ается|ится|аем|им)|да[её]т"
        r"|составляет|составит|останется|выходит|выйдет|это)\b",
        " ≡",
    ),
    (r"[=≡] *(?:≈|\b(?:about|approximately|roughly|around|примерно|около|приблизительно)\b)", "≈"),
)
_TOKEN = re.compile(
    r"(?P<other>\d+(?:[.:]\d+){2,}|\d+:\d+|\d+-\d\d-\d+|\b0\d[\d.]*)"
    r"|(?P<number>[1-9]\d{0,2}(?: \d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*)"
    r"|(?P<word>[^\W\d_]\w*(?:/[^\W\d_]+)?(?:\.(?= *[-+*/=]))?)"
    r"|(?P<operator>[-+*/^])|(?P<equals>[=≡≈])|(?P<bracket>[()])|(?P<percent>%)|\S"
)


@dataclass(frozen=True)
class Token:
    kind: str
    text: str
    spaced: bool
    """White space comes before it."""


def tokenise(line: str) -> list[Token]:
    """An equality in words, which is weaker evidence than a sign, becomes `≡`."""
    line = re.sub(r"^\s*(?:[-*•]|\d+[.)])\s", "", line)
    for pattern, replacement in _SPELLINGS:
        line = re.sub(pattern, replacement, line, flags=re.IGNORECASE)
    return [
        Token(match.lastgroup or "other", match[0], line[match.start() - 1 : match.start()] == " ")
        for match in _TOKEN.finditer(line)
    ]


def read_number(text: str, decimal: str) -> tuple[float, int]:
    """The value and its decimal places. `decimal` settles only "1,234", which can be either."""
    text = text.replace(" ", "")
    marks = re.findall("[.,]", text)
    if len(set(marks)) == 2 or (len(marks) == 1 and not re.fullmatch(r"[1-9]\d{0,2}.\d{3}", text)):
        decimal = marks[-1]
    elif len(marks) > 1:
        decimal = "none"
    whole, _, fraction = text.partition(decimal)
    return float(f"{re.sub('[.,]', '', whole)}.{fraction}"), len(fraction)


def evaluate(tokens: Sequence[Token], decimal: str) -> float | None:
    """None unless the tokens, less their units, are one whole expression."""
    parser = _Parser([token for token in tokens if token.kind != "word"], decimal)
    try:
        value = parser.sum()
    except (ArithmeticError, ValueError, RecursionError):
        return None
    return value if not parser.rest and math.isfinite(value) else None


class _Parser:
    def __init__(self, tokens: Sequence[Token], decimal: str) -> None:
        self.rest = list(reversed(tokens))
        self._decimal = decimal

    def sum(self) -> float:
        value = self._product()
        while sign := self._take("+", "-"):
            lone_percent = len(self.rest) > 1 and self.rest[-2].text == "%"
            lone_percent &= len(self.rest) < 3 or self.rest[-3].text not in "*/"
            # "200 + 10%" is 220, but "1 + 10%" and "5% + 10%" are plain sums.
            term = self._product() * (value if lone_percent and abs(value) > 1 else 1)
            value += term if sign == "+" else -term
        return value

    def _product(self) -> float:
        value = self._power()
        while sign := self._take("*", "/"):
            value = value * self._power() if sign == "*" else value / self._power()
        return value

    def _power(self) -> float:
        if self._take("-"):
            return -self._power()
        value = self._atom() / (100 if self._take("%") else 1)
        return math.pow(value, self._power()) if self._take("^") else value

    def _atom(self) -> float:
        if self._take("("):
            value = self.sum()
            if self._take(")"):
                return value
        elif self.rest and self.rest[-1].kind == "number":
            return read_number(self.rest.pop().text, self._decimal)[0]
        raise ValueError

    def _take(self, *texts: str) -> str | None:
        return self.rest.pop().text if self.rest and self.rest[-1].text in texts else None
