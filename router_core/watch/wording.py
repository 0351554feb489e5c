"""Finds a watch's target, interval and limit in a person's words. Pure."""

import re

from router_core.reminders.numerals import with_digits
from router_core.text.addresses import IPV4
from router_core.web.links import links_in

_UNITS = {"s": 1, "с": 1, "m": 60, "м": 60, "h": 3600, "ч": 3600, "d": 86400, "д": 86400}
_INTERVAL = re.compile(
    r"(?i)\b(?:every|each|кажд\w{2}|раз в) (?:(\d{1,7}) ?)?"
    r"(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:ours?|rs?)?|d(?:ays?)?|с(?:ек\w*)?|мин\w*|ч(?:ас\w*)?"
    r"|д(?:ень|н\w+)|сутки)\b\.?"
)
_HOST = re.compile(
    rf"(?i)(?<![\w./@-])(?:(?:{IPV4}|(?:[a-z\d][\w-]{{0,62}}\.){{1,8}}[a-z]{{2,24}})(?::\d{{1,5}})?"
    r"|[a-z][\w-]{0,62}:\d{1,5})(?![\w@-])"
)
_PORT = re.compile(r"(?i)\b(?:port|порт\w{0,2}) (\d{1,5})\b")
_PATH = re.compile(r"(?<!\S)/[\w./-]*(?<![.])")
_DAYS = re.compile(r"(?i)\b(\d{1,3}) (?:(days?|д(?:ень|н\w+))|weeks?|недел\w+)")
_PERCENT = re.compile(r"(?i)\b(\d\d?) ?(?:%|percent|процент)")


def interval_in(text: str) -> tuple[int | None, str]:
    """Its seconds, and the text without it."""
    if not (found := _INTERVAL.search(text)):
        return None, text
    unit = "d" if found[2].lower() == "сутки" else found[2][0].lower()
    return int(found[1] or 1) * _UNITS[unit], " ".join(text.replace(found[0], " ").split())


def address_in(text: str) -> str:
    """A link, or else a host with perhaps a port."""
    if links := links_in(text):
        return links[0] if "://" in links[0] else f"https://{links[0]}"
    return found[0] if (found := _HOST.search(text)) else ""


def port_in(text: str) -> int | None:
    return int(found[1]) if (found := _PORT.search(text)) else None


def path_in(text: str) -> str:
    return found[0] if (found := _PATH.search(text)) else ""


def days_in(text: str) -> int | None:
    found = _DAYS.search(with_digits(text)[0])
    return int(found[1]) * (1 if found[2] else 7) if found else None


def free_percent_in(text: str) -> int | None:
    """People say both "90% full" and "10% left"."""
    found = _PERCENT.search(text)
    return min(int(found[1]), 100 - int(found[1])) if found else None
