"""The target of what the model read as an order about watches. Pure."""

import re

from router_core.actions.reader.quoting import Said, supported
from router_core.actions.reader.request import CHECKS, READ_CHARS, Scene
from router_core.actions.union import ChangeWatch, SetWatch, ShowWatches, WatchAction, WatchChange
from router_core.reminders.numerals import with_digits
from router_core.types.watching import Check
from router_core.watch import wording

_CHANGES: dict[str, WatchChange] = {
    "pause_watch": "watch.pause",
    "resume_watch": "watch.resume",
    "remove_watch": "watch.remove",
}
_QUOTED = re.compile(r"[\"«“'](.{1,100}?)[\"»”']|\b([A-Z]{4,})\b")


def watch_action(said: Said, scene: Scene) -> WatchAction | None:
    words = scene.words[:READ_CHARS]
    name = supported(said.what, [words])
    match said.do:
        case "show_watches":
            return ShowWatches()
        case do if do in _CHANGES:
            return ChangeWatch(_CHANGES[said.do], named=wording.address_in(words) or name or words)
    if not (check := CHECKS.get(said.value)):
        return None
    seconds, _ = wording.interval_in(with_digits(words)[0])
    _, rest = wording.interval_in(words)
    match check:
        case Check.DISK:
            return SetWatch(check, wording.path_in(rest), seconds, wording.free_percent_in(rest))
        case Check.COMMAND:
            found = _QUOTED.search(rest)
            pattern = (found[1] or found[2]) if found else ""
            return SetWatch(
                check, name or rest, seconds, pattern=pattern if pattern != name else ""
            )
        case Check.JOB | Check.PROXMOX:
            return SetWatch(check, name, seconds)
    limit = wording.days_in(rest) if check is Check.CERTIFICATE else None
    address = wording.address_in(rest)
    return SetWatch(
        check, address or name, seconds, limit, port=wording.port_in(rest), is_a_name=not address
    )
