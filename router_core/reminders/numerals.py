"""Turns numbers in words into digits, so that the time patterns need only digits."""

import re

_CARDINALS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
    " sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety",
    "ноль один|одну дв[ае]|двух три|трех четыре|четырех пят[ьи] шест[ьи] сем[ьи] восемь|восьми"
    " девят[ьи] десят[ьи] одиннадцат[ьи] двенадцат[ьи] тринадцат[ьи] четырнадцат[ьи] пятнадцат[ьи]"
    " шестнадцат[ьи] семнадцат[ьи] восемнадцат[ьи] девятнадцат[ьи] двадцат[ьи] тридцат[ьи] сорок"
    " пятьдесят шестьдесят семьдесят восемьдесят девяносто",
)
_ORDINALS = (
    r"zeroth first (?<!\b[1a]\s)(?<!one\s)second third fourth fifth sixth seventh eighth ninth"
    " tenth eleventh twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth"
    " nineteenth twentieth thirtieth",
    "нулев~ перв~ втор~ трет(?:ьего|ье|ий|ью) четверт~ пят~ шест~ седьм~ восьм~ девят~ десят~"
    " одиннадцат~ двенадцат~ тринадцат~ четырнадцат~ пятнадцат~ шестнадцат~ семнадцат~"
    " восемнадцат~ девятнадцат~ двадцат~ тридцат~".replace("~", "(?:ого|ое|[ыо]й|ую)"),
)
_NUMBERS = {
    word: f"{value}{ending}"
    for ending, lists in (("", _CARDINALS), ("th", _ORDINALS))
    for words in lists
    for value, word in zip((*range(21), *range(30, 100, 10)), words.split(), strict=False)
}
_IDIOMS = {
    "half an hour|полчас(?:ик)?а": "30 min",
    "(?:a )?quarter of an hour|четверть часа": "15 min",
    "(?:an|one) hour and a half": "90 min",
    "(?:a )?fortnight": "2 weeks",
    "half a year|полгода": "6 months",
    "полтор[аы]": "1.5",
    "a couple(?: of)?|пару": "2",
    "ноль ноль": "00",
}
_TENS = "|".join(word for word, value in _NUMBERS.items() if re.fullmatch("[2-9]0", value))
_ONES = "|".join(word for word, value in _NUMBERS.items() if re.fullmatch("[1-9](th)?", value))
_TOKEN = (
    rf"(?i)(?:(?P<idiom>{'|'.join(_IDIOMS)})|(?P<digits>\d\d?)-?(?:st|nd|rd|th|го|ого|е|ое)"
    rf"|(?P<tens>{_TENS}|ноль|oh)[ -](?P<ones>{_ONES})|(?P<half>пол-?)?(?P<number>"
    rf"{'|'.join(_NUMBERS)}))\b|(?P<space>\s+)|\w+|."
)


def with_digits(text: str) -> tuple[str, list[int]]:
    """Returns it in lower case with numbers as "25" or "25th", and each character's origin."""
    simple, origins = "", list[int]()
    for token in re.finditer(_TOKEN, text.replace("ё", "е").replace("Ё", "Е").replace("’", "'")):
        spelt = _spelt(token)
        simple += spelt
        origins += [token.start()] * len(spelt)
    return simple, [*origins, len(text)]


def _spelt(token: re.Match[str]) -> str:
    if token["idiom"]:
        return _look_up(token["idiom"], _IDIOMS)
    if token["digits"]:
        return f"{token['digits']}th"
    if token["tens"]:
        return _look_up(token["tens"], _NUMBERS | {"oh": "0"})[0] + _look_up(token["ones"])
    if token["number"]:
        return ("пол " if token["half"] else "") + _look_up(token["number"])
    return " " if token["space"] else token[0].lower()


def _look_up(word: str, table: dict[str, str] = _NUMBERS) -> str:
    return next(value for each, value in table.items() if re.fullmatch(each, word, re.IGNORECASE))
