"""Finds a time zone by what a person would type: its name, a city, or an offset."""

import re
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

_CITIES = {
    "Europe/Kaliningrad": "калининград",
    "Europe/Moscow": "москва мск msk питер петербург санкт-петербург спб казань краснодар сочи",
    "Europe/Samara": "самара ижевск",
    "Asia/Yekaterinburg": "екатеринбург пермь уфа челябинск тюмень",
    "Asia/Omsk": "омск",
    "Asia/Novosibirsk": "новосибирск",
    "Asia/Krasnoyarsk": "красноярск",
    "Asia/Irkutsk": "иркутск",
    "Asia/Yakutsk": "якутск",
    "Asia/Vladivostok": "владивосток хабаровск",
    "Asia/Magadan": "магадан",
    "Asia/Kamchatka": "камчатка",
    "Europe/Minsk": "минск",
    "Europe/Kyiv": "киев",
    "Asia/Almaty": "алматы астана",
    "Asia/Tashkent": "ташкент",
    "Asia/Bishkek": "бишкек",
    "Asia/Tbilisi": "тбилиси",
    "Asia/Yerevan": "ереван",
    "Europe/Belgrade": "белград",
    "Europe/Berlin": "берлин",
    "Europe/London": "лондон",
}
_OFFSET = re.compile(r"(?:utc|gmt)? ?([+−-]) ?(\d\d?)(?::00)?")


def find_zone(text: str) -> ZoneInfo | None:
    name = text.lower().strip(" .")
    if offset := _OFFSET.fullmatch(name):
        # The database's fixed zones have the opposite sign.
        name = f"etc/gmt{'-' if offset[1] == '+' else '+'}{int(offset[2])}"
    found = _names().get(name.replace(" ", "_"))
    return ZoneInfo(found) if found else None


@cache
def iana_names() -> dict[str, str]:
    """Maps each zone's name in lower case to its proper spelling."""
    return {zone.lower(): zone for zone in available_timezones()}


@cache
def _names() -> dict[str, str]:
    zones = iana_names()
    names = {name.rpartition("/")[2]: zones[name] for name in sorted(zones, reverse=True)}
    known = (zone for zone in _CITIES if zone.lower() in zones)
    return names | {city: zone for zone in known for city in _CITIES[zone].split()} | zones
