"""Cuts an expression, as a person or a model writes it, into numbers, words and signs."""

import re
import unicodedata
from fractions import Fraction

from router_core.calculator.functions import TAKE_SEVERAL
from router_core.errors import BadArguments
from router_core.text.numbers import is_ambiguous, plain_number
from router_core.text.words import has_cyrillic

Token = Fraction | str

_RAISED = "[⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+"
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
OPERATOR_SPELLINGS = {
    r"[×·⋅∙]|\b(?:times|multiplied by)\b|(?:, )?\b(?:умножить|умножаем|умноженн\w+) на\b": " * ",
    r"÷|\bdivided by\b|(?:, )?\b(?:(?:раз|по)?делить|делим|дел[её]нн\w+) на\b": " / ",
    r"[−–]|\b(?:minus|минус)\b": "-",
    r"\b(?:plus|плюс)\b": "+",
    r" ?\b(?:percent\b|процент\w*)": "%",
    r"(?<=\d) (?:squared|в квадрате)\b": "^2",
    r"(?<=\d) (?:to the power of|в степени)\b": "^",
}
_REWRITES = {
    r"\bmath\.": "",
    r"(?i)(?<![а-я])([км]?вт|м?а) ?[·⋅*-] ?ч(?:ас(?:а|ов)?)?\b": r"\1ч",
    r"\b([kM]?W) ?[·⋅*] ?h\b": r"\1h",
    r"(?i)(?:° ?|\b(?:degrees?|deg|градус\w*) (?:по )?)(?=[cfс]\b|cel|fahr|цельс|фаренг)": " °",
    r"(?i)\b(square|sq|кв|квадратн\w+)\.? (?!root|кор)([a-zа-я]+)": r"\2^2",
    r"(?i)\b(cubic|куб|кубическ\w+)\.? ([a-zа-я]+)": r"\2^3",
    r"(?<=[а-я])\.(?!\d)": "",
    r"\*\*": "^",
    r"(?<=[\d) ])(?<!\b0)[xх](?=[\d( ])": "*",
    r"\bper\b|\bв (?=(?:час|минуту|секунду)\b)": "/",
    **OPERATOR_SPELLINGS,
    r"\bsquare root of\b|\b(?:квадратный )?корень из\b|√": " sqrt ",
    r"([$€£₽¥]) ?(\d(?:[\d.]|[, ](?=\d{3}\b)|,(?=\d))*k?)": r"\2 \1",
    # "1/2 mile" is half a mile, and "1 1/2" is one and a half.
    r"(?<![\w.,])(\d+) (\d\d?/\d+)(?![.,]?\d)": r"(\1+\2)",
    r"(?<![\w.,^/)])(?<![/^\d] )(\d+(?: \d{3})?/\d+)(?= [^\W\d])": r"(\1)",
    r"[\[{]": "(",
    r"[\]}]": ")",
}
_CONVERSION = re.compile(r"(.+)(?: (?:to|in|into|as|в|во) | ?(?:->|→) ?)((?:[^\W\d]|[%°$€£₽¥]).*)")
_BASED = r"0x[0-9a-fA-F]+|0b[01]+|0o[0-7]+"
_GROUPED = r"[1-9]\d{0,2}(?:(?:,\d{3})+(?=\.\d)|(?:,\d{3}){2,}(?!\d))(?:\.\d+)?"
_DIGITS = r"(?:\d{1,3}(?: \d{3})+(?!\d)|\d+(?:_\d+)*)"
_EXPONENT = r"(?:[eE][+-]?\d+)?"
_NUMBER = re.compile(rf"(?a){_BASED}|{_GROUPED}|(?:{_DIGITS}(?:[.,]\d+)?|\.\d+){_EXPONENT}")
_NUMBER_IN_A_LIST = re.compile(rf"(?a){_BASED}|(?:{_DIGITS}(?:\.\d+)?|\.\d+){_EXPONENT}")
_OTHER = re.compile(r"log(?:10|2)|°?[^\W\d]+|//|.")
_MAX_EXPONENT = 3000


def plain_notation(text: str) -> str:
    """Rewrites ".5", "1'000", "2⁴" and "1½" as "0.5", "1000", "2^4" and "(1+1/2)"."""
    text = re.sub(r"(?<![\w.,)%])(?=\.\d)|(?<![^ (*/+=-])(?<![\w)] )(?=,\d)", "0", text)
    text = re.sub(r"(?<=\d)['’_](?=\d{3}(?!\d))", "", text)
    text = re.sub(rf"(?<=[\d)]){_RAISED}", _as_a_power, text)
    return re.sub(r"(?:(?<![\d.,])(\d{1,9}) ?)?([¼-¾⅐-⅞])", _as_a_fraction, text)


def _as_a_power(raised: re.Match[str]) -> str:
    return f"^{raised[0].translate(_SUPERSCRIPTS)}"


def _as_a_fraction(found: re.Match[str]) -> str:
    part = "/".join(re.findall(r"\d+", unicodedata.normalize("NFKC", found[2])))
    return f"({found[1]}+{part})" if found[1] else f"({part})"


def split_conversion(expression: str) -> tuple[str, str]:
    """Returns the expression with its operators as signs, and the wanted unit, if any."""
    text = re.sub(_RAISED, _as_a_power, plain_notation(expression))
    text = re.sub(r"(?i)^(?:convert|calculate|what is|сколько будет|переведи) ", "", text)
    for pattern, replacement in _REWRITES.items():
        text = re.sub(pattern, replacement, text)
    text = " ".join(text.split())
    found = _CONVERSION.fullmatch(text)
    return (found[1], found[2]) if found else (text, "")


def tokenise(text: str, notes: list[str]) -> list[Token]:
    tokens, at = list[Token](), 0
    in_a_list = [False]  # In "max(1,5)" the comma is not a decimal one.
    while at < len(text):
        if number := (_NUMBER_IN_A_LIST if in_a_list[-1] else _NUMBER).match(text, at):
            if in_a_list[-1] and re.match(r",0\d\d", text[number.end() :]):
                raise BadArguments("Write the numbers in a list without commas inside them.")
            tokens.append(_value(number[0], has_cyrillic(text), notes))
            at = number.end()
            continue
        other = found[0] if (found := _OTHER.match(text, at)) else text[at]
        at += len(other)
        if other == "(":
            name = tokens[-1] if tokens else ""
            is_a_list = isinstance(name, str) and name.lower() in TAKE_SEVERAL
            in_a_list.append(is_a_list and ";" not in text)
        elif other == ")" and len(in_a_list) > 1:
            in_a_list.pop()
        if other != " ":
            tokens.append(other)
    return tokens


def _value(written: str, is_russian: bool, notes: list[str]) -> Fraction:
    if re.fullmatch(_BASED, written):
        return Fraction(int(written, 0))
    mantissa, e, exponent = written.lower().partition("e")
    has_decimal_comma = "," in written and (is_russian or bool(e))
    digits = plain_number(mantissa, "," if has_decimal_comma else ".") + e + exponent
    if "," in written and is_ambiguous(written):
        notes.append(f"{written} was read as {digits}.")
    if abs(int(exponent or 0)) > _MAX_EXPONENT:
        raise OverflowError
    return Fraction(digits)
