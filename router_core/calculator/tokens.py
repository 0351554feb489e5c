"""Cuts an expression, as a person or a model writes it, into numbers, words and signs."""

import re
from fractions import Fraction

from router_core.calculator.functions import TAKE_SEVERAL
from router_core.errors import BadArguments
from router_core.text.words import has_cyrillic, storable

Token = Fraction | str

_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_REWRITES = {
    r"\bmath\.": "",
    r"(?i)(?<![а-я])([км]?вт|м?а) ?[·⋅*-] ?ч(?:ас(?:а|ов)?)?\b": r"\1ч",
    r"\b([kM]?W) ?[·⋅*] ?h\b": r"\1h",
    r"(?i)(?:° ?|\b(?:degrees?|deg|градус\w*) (?:по )?)(?=[cfс]\b|cel|fahr|цельс|фаренг)": " °",
    r"(?i)\b(square|sq|кв|квадратн\w+)\.? (?!root|кор)([a-zа-я]+)": r"\2^2",
    r"(?i)\b(cubic|куб|кубическ\w+)\.? ([a-zа-я]+)": r"\2^3",
    r"(?<=[а-я])\.(?!\d)": "",
    r"\*\*": "^",
    r"[×·⋅∙]|(?<=[\d) ])(?<!\b0)[xх](?=[\d( ])|\btimes\b|\bумножить на\b": "*",
    r"÷|\bper\b|\bdivided by\b|\b(?:раз|по)делить на\b|\bв (?=(?:час|минуту|секунду)\b)": "/",
    r"[−–]|\bminus\b|\bминус\b": "-",
    r"\bplus\b|\bплюс\b": "+",
    r"\bpercent\b|\bпроцент\w*": "%",
    r"\bsquare root of\b|\b(?:квадратный )?корень из\b|√": " sqrt ",
    r"([$€£₽¥]) ?(\d(?:[\d.]|[, ](?=\d{3}\b)|,(?=\d))*k?)": r"\2 \1",
    # "1/2 mile" is half a mile.
    r"(?<![\w.,^/)])(?<![/^] )(\d+/\d+)(?= [^\W\d])": r"(\1)",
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


def cleaned(expression: str) -> str:
    return " ".join(storable(expression).split()).strip("`= ?").rstrip(".")


def split_conversion(expression: str) -> tuple[str, str]:
    """What is to be worked out, and the unit that it is wanted in, if any."""
    text = re.sub(r"[⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+", lambda m: f"^{m[0].translate(_SUPERSCRIPTS)}", expression)
    text = re.sub(r"(?i)^(?:convert|calculate|what is|сколько будет|переведи) ", "", text)
    for pattern, replacement in _REWRITES.items():
        text = re.sub(pattern, replacement, text)
    text = " ".join(text.split())
    found = _CONVERSION.fullmatch(text)
    return (found[1], found[2]) if found else (text, "")


def tokens_of(text: str, notes: list[str]) -> list[Token]:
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
    is_ambiguous = re.fullmatch(r"[1-9]\d{0,2},\d{3}", written)
    is_grouped = re.fullmatch(_GROUPED, written) or (is_ambiguous and not is_russian)
    digits = re.sub("[ _]", "", written).replace(",", "" if is_grouped else ".").lower()
    if is_ambiguous:
        notes.append(f"{written} was read as {digits}.")
    if abs(int(digits.partition("e")[2] or 0)) > _MAX_EXPONENT:
        raise OverflowError
    return Fraction(digits)
