"""Reads a line of Russian or English as numbers, operators and words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from router_core.calculator.evaluator import Evaluator
from router_core.calculator.tokens import OPERATOR_SPELLINGS, plain_notation
from router_core.errors import BadArguments
from router_core.text.numbers import plain_number

_NUMBER = r"\d+(?:[., ]\d+)*"
_SPELLINGS = (
    (r"\n[^=]{0,62}=", " ="),  # a result on the next line
    (r"\\[dt]?frac\{([^{}]+)\}\{([^{}]+)\}", r"((\1)/(\2))"),
    (r"\\(?:text|mathrm|mathbf|textbf|boxed)\{([^{}]*)\}", r"\1"),
    (r"\^\{(-?\d+)\}", r"^\1"),
    (r"(?<=[\d)])(?:\*\*| \*\* )(?=-?[\d(])", "^"),
    # A label or an operand: "**Step 1** 2 + 3", "100 — 20 + 5".
    (r"(?<=\d)(?:\*\* | \*\*| — )(?=\d)", "…"),
    (r"\\[,;! ]|[\xa0\u202f\u2009]", " "),
    (r"\\left|\\right|\\[()\[\]]|\\(?=[%$])|\*\*|[`$€£₽]|(?<=\d)\{(?=,)|(?<=,)\}", ""),
    (r"(?<=[^\W\d])[·⋅](?=[^\W\d])", ""),  # inside a unit
    # Rates, units with a full stop inside, and labels: "$2/day", "кв. м", "31 (left)".
    (r"(?<=\d)/(?=[^\W\d]{2,})(?!pi\b|sqrt)", " per/"),
    (r"(?<=[^\W\d]) / (?=[^\W\d]{2,}\b(?! ?\d))", "/"),
    (r"\b(кв|куб|sq|cu)\. ?(?=[^\W\d])", r"\1"),
    (r"(?<=\w) \([^\W\d]{2}[^\d()=+*/]{0,40}\)(?= ?[-+*/×=])", ""),
    (r"(?<=\d)–(?=\d)", "…"),  # a range
    (r"(?<![\w.,])(\d+(?:[.,]\d+)?)e\+?(-?)0*(\d{1,4})\b", r"(\1 * 10^\2\3)"),
    (rf"\bsubtract(?:ing)? ({_NUMBER}) from ({_NUMBER})", r"\2 - \1"),
    (rf"\b(?:sum of|add|adding|сумма|сложить) ({_NUMBER}) (?:and|to|и) ", r"\1 + "),
    (rf"\b(?:product of|multiply(?:ing)?|произведение) ({_NUMBER}) (?:and|by|и) ", r"\1 * "),
    (rf"\bdivid(?:e|ing) ({_NUMBER}) by ", r"\1 / "),
    (rf"\bумнож\w+ ({_NUMBER}) на ", r"\1 * "),
    (rf"\b(?:раз)?дел(?:им|ив|ить) ({_NUMBER}) на ", r"\1 / "),
    (r"(?<=\d) (?:и|and|to)(?= (?:получ|(?:you |we )?get\b))", ""),
    (rf"\bиз ({_NUMBER}) вычесть ", r"\1 - "),
    (r"(\d [^\W\d]{1,8}\.?) [xх] (?=\d)", r"\1 * "),
    (
        r"\\times|\\cdot|(?<=[\d)%])(?:(?<!\b0)[xх](?=\d)| [xх] ?(?=[\d(])|(?<!\b0)[xх] (?=\d))",
        " * ",
    ),
    (r"\\div|(?<=[\d)]) : (?=[\d(])", " / "),
    *OPERATOR_SPELLINGS.items(),
    (r"(?<=\d) ?% (?:of|от)\b", "% *"),
    (r"\\approx|~", "≈"),
    (
        r"(?:,? (?:which|that)|,)? \b(?:you get|we get|get|leaves(?: you with)?|equals"
        r"|is equal to|is|makes|gives(?: us| you)?|comes to)\b"
        r"|(?: —|,)?(?<!\bне) \b(?:равн[оаы]|равен|равняется|будет|получ(?:ается|ится|аем|им)"
        r"|да[её]т|составляет|составит|останется|выходит|выйдет|это)\b",
        " ≡",
    ),
    (r"[=≡] *(?:≈|\b(?:about|approximately|roughly|around|примерно|около|приблизительно)\b)", "≈"),
)
_TOKEN = re.compile(
    r"(?P<other>\d+(?:[.:]\d+){2,}|\d+:\d+|\d+-\d\d-\d+|\b0\d[\d.]*|\d+[₀-₉]+"
    # No piece of "0x1F", "1h30", "0.(3)", "5! + 1" or "approx.5" is a number by itself.
    r"|\d+(?:[.,]\d+)?[^\W\d]\d\w*|\d+[.,]\d*\(\d+\)|\d+!(?= ?[-+*/=≡])|[.,]\d+)"
    r"|(?P<number>[1-9]\d{0,2}(?: \d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*)"
    r"|(?P<word>[^\W\d_]\w*(?:/[^\W\d_]+)?(?:\.(?= *[-+*/=]))?)"
    r"|(?P<operator>[-+*/^])|(?P<equals>[=≡≈])|(?P<bracket>[()])|(?P<percent>%)|\S"
)
# The calculator reads "2 (3)", "17 % 5" and "+ 2". In prose each is more often two separate things.
_NOT_ONE_EXPRESSION = re.compile(r"[\d)%]\(|%\d|(?<![\d)%])\+|[*/]{2}")


@dataclass(frozen=True)
class Token:
    kind: str
    text: str
    spaced: bool
    """White space comes before it."""


def tokenise(line: str) -> list[Token]:
    """A word such as "is" becomes `≡`, since it is weaker evidence of an equation than "="."""
    line = plain_notation(re.sub(r"^\s*(?:[-*•]|\d+[.)])\s", "", line))
    for pattern, replacement in _SPELLINGS:
        line = re.sub(pattern, replacement, line, flags=re.IGNORECASE)
    return [
        Token(match.lastgroup or "other", match[0], line[match.start() - 1 : match.start()] == " ")
        for match in _TOKEN.finditer(line)
    ]


def evaluate(
    tokens: Sequence[Token], decimal_mark: str, *, relative_percents: bool = True
) -> float | None:
    """Returns None unless the tokens, without their units, are one whole expression."""
    tokens = [token for token in tokens if token.kind != "word"]
    is_foreign = any(token.kind in ("other", "equals") for token in tokens)
    if is_foreign or _NOT_ONE_EXPRESSION.search("".join(token.text for token in tokens)):
        return None
    try:
        read = [
            Fraction(plain_number(token.text, decimal_mark))
            if token.kind == "number"
            else token.text
            for token in tokens
        ]
        return float(Evaluator(relative_percents=relative_percents).evaluate(read).number)
    except (ArithmeticError, BadArguments, ValueError):
        return None
