"""The time here or elsewhere, now or at a given moment."""

import asyncio
import re
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from router_core.errors import BadArguments
from router_core.text.zones import find_zone
from router_core.tools.builtin.moments import Moment, read_moment
from router_core.tools.builtin.optional_arguments import given, optional_text
from router_core.tools.tool import Arguments, Tool, parameters
from router_core.types import ToolSchema, TurnRequest

_HERE = ("", "here", "local", "user", "my time", "здесь", "тут")
# People say "EST" all year, and the database's own EST has no summer time.
_OTHER_NAMES = {
    "America/New_York": "et|est|edt|nyc|boston|washington|нью-йорк",
    "America/Los_Angeles": "pt|pst|pdt|san francisco|seattle|california|лос-анджелес",
    "Europe/Berlin": "cet|cest|munich|frankfurt",
    "Europe/Moscow": r"(?:saint|st\.?) petersburg",
    "Europe/Paris": "париж",
    "Europe/Istanbul": "стамбул",
    "Asia/Dubai": "дубай",
    "Asia/Kolkata": r"india|(?:new )?delhi|mumbai|дели|(?:utc|gmt) ?\+0?5:30",
    "Asia/Bangkok": "бангкок",
    "Asia/Shanghai": "china|beijing|пекин|шанхай",
    "Asia/Tokyo": "jst|токио",
}


def current_time_tool(default_zone: ZoneInfo) -> Tool:
    async def run(arguments: Arguments, ask: TurnRequest) -> str:
        own = ask.preferences.zone or default_zone
        return await asyncio.to_thread(tell_time, arguments, ask.at, own)

    schema = ToolSchema(
        "current_time",
        "The current date, weekday and time, for the user or in another city."
        " Also converts a time between time zones.",
        parameters(
            place=optional_text('City or zone, e.g. "Tokyo". Omit for the user\'s own'),
            time=optional_text('Only to convert: the known time, e.g. "15:00"'),
            from_place=optional_text("Only to convert: the city of the known time"),
            optional=("place", "time", "from_place"),
        ),
    )
    return Tool(schema, run, read_only=True, knows_today=True)


def tell_time(arguments: Arguments, now: datetime, own: ZoneInfo) -> str:
    there, origin = (_zone(given(arguments, name), own) for name in ("place", "from_place"))
    if (time := given(arguments, "time")).lower() in ("", "now", "сейчас"):
        text = f"It is now {_local(now, there)}."
        if there.key != origin.key:
            text += f" That is {_local(now, origin)}."
        return text
    moment = read_moment(time, now, origin)
    if not moment.has_time:
        raise BadArguments('time needs an hour, like "15:00". Omit it for the current time.')
    if not 1 < moment.at.year < 9999:
        raise BadArguments("The year must be from 2 to 9998.")
    return f"{_local(moment.at, origin)} is {_local(moment.at, there)}."


def _zone(place: str, own: ZoneInfo) -> ZoneInfo:
    if place.lower() in _HERE:
        return own
    name = re.sub(r" time(?: ?zone)?$", "", place.lower().partition(",")[0]).strip()
    known = next((zone for zone, names in _OTHER_NAMES.items() if re.fullmatch(names, name)), name)
    if zone := find_zone(known):
        return zone
    raise BadArguments(f'"{place}" is not known. Give its IANA time zone, like "Europe/Madrid".')


def _local(moment: datetime, zone: ZoneInfo) -> str:
    local = moment.astimezone(UTC).astimezone(zone)
    offset = f"UTC{f'{local:%z}'[:3]}:{f'{local:%z}'[3:5]}"
    # The names of the fixed zones have the opposite sign, which would mislead.
    where = offset if zone.key.startswith(("Etc/", "UTC")) else f"{zone.key} ({offset})"
    return f"{Moment(local, has_time=True)} in {where}"
