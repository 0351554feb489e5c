"""Finds a watch's target, interval and limit in a person's words. Pure."""

import re

from router_core.reminders.numerals import with_digits
from router_core.text.words import terms

_UNITS = {
    r"s(?:ec(?:ond)?s?)?|с(?:ек\w*)?": 1,
    r"m(?:in(?:ute)?s?)?|мин\w*": 60,
    r"h(?:ours?|rs?)?|ч(?:ас\w*)?": 3600,
    r"d(?:ays?)?|night|morning|evening|д(?:ень|н\w+)|сут(?:ки|ок)|ночь|утро|вечер": 86400,
    r"w(?:eeks?)?|недел\w+": 7 * 86400,
    r"months?|месяц\w*": 31 * 86400,
}
_ADVERBS = {
    "hourly|ежечасн": 3600,
    "daily|nightly|ежедневн": 86400,
    "weekly|еженедельн": 7 * 86400,
    "monthly|ежемесячн": 31 * 86400,
}
_NUMBER, _UNIT = r"(\d{1,7}(?:[.,]\d{1,3})?) ?", f"({'|'.join(_UNITS)})"
_EVERY = r"every|each|once an?|кажд\w{2}|раз в"
_INTERVAL = re.compile(rf"(?i)\b(?:{_EVERY}) (?:{_NUMBER})?{_UNIT}\b\.?")
_SPAN = re.compile(rf"\b(?:{_NUMBER}|(?:an?|за|через|течение|больше|более|дольше) ){_UNIT}\b")
_OF_TIME = re.compile(rf"\b(?:{_EVERY}|(?:hour|day|week|month)s|час\w*|день|дней|суток|недел\w+)\b")
_SIZE = re.compile(rf"(?i)(?<![\w/.-]){_NUMBER}([mgtмгт])(?:i?b|б|(?:ig|eg|era|иг|ег|ера)\w*)?\b")
_GIGABYTES = {"m": 2**-10, "м": 2**-10, "g": 1, "г": 1, "t": 2**10, "т": 2**10}
_PLACE = re.compile(r"(?i)\b(?:on|на|у) (?:(?:the|my|our|мо\w+|наш\w+) )?([^\s/]\S*)")
_OF_THIS_DISK = terms(
    "disk drive ssd hdd storage space room free usage root system partition local machine computer"
    " диск место свободное корень корневой системный раздел локальный машина компьютер твой"
)
_PORT = re.compile(r"(?i)\b(?:port|порт\w{0,2}) (\d{1,5})\b")
_PATH = re.compile(r"(?<!\S)/[\w./-]*(?<![.])")
_DAYS = re.compile(r"(?i)\b(\d{1,3}) (?:(days?|д(?:ень|н\w+))|weeks?|недел\w+)")
_PERCENT = re.compile(r"(?i)\b(\d\d?) ?(?:%|percent|процент)")


def interval_in(text: str) -> tuple[int | None, str]:
    """Its seconds, and the text without it."""
    if not (found := _INTERVAL.search(text)):
        return None, text
    return _seconds(found), " ".join(text.replace(found[0], " ").split())


def silence_in(text: str) -> int | None:
    """The seconds for which a job may be silent. 0 if it speaks of a time that cannot be read."""
    text = with_digits(text)[0]
    if found := _INTERVAL.search(text) or _SPAN.search(text):
        return _seconds(found)
    adverbs = (seconds for each, seconds in _ADVERBS.items() if re.search(each, text))
    return next(adverbs, 0 if _OF_TIME.search(text) else None)


def port_in(text: str) -> int | None:
    return int(found[1]) if (found := _PORT.search(text)) else None


def disk_in(text: str, name: str) -> str:
    """Its path or, if it seems to be elsewhere, as "the disk on the NAS" is, what was named."""
    path = _PATH.search(text)
    places = _PLACE.findall(text[path.end() :]) if path else [*_PLACE.findall(text), name]
    for place in places:
        if any(each not in _OF_THIS_DISK and not each.isdigit() for each in terms(place)):
            return str(place)
    return path[0] if path else "/"


def days_in(text: str) -> int | None:
    found = _DAYS.search(with_digits(text)[0])
    return int(found[1]) * (1 if found[2] else 7) if found else None


def free_percent_in(text: str) -> int | None:
    """People say both "90% full" and "10% left"."""
    found = _PERCENT.search(text)
    return min(int(found[1]), 100 - int(found[1])) if found else None


def gigabytes_in(text: str) -> float | None:
    """Beside a percentage, a size is the disk's own."""
    found = None if _PERCENT.search(text) else _SIZE.search(text)
    return float(found[1].replace(",", ".")) * _GIGABYTES[found[2].lower()] if found else None


def _seconds(found: re.Match[str]) -> int:
    unit = next(size for each, size in _UNITS.items() if re.fullmatch(each, found[2].lower()))
    return round(float((found[1] or "1").replace(",", ".")) * unit)
