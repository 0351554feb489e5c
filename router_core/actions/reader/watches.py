"""The target of what the model read as an order about watches. Pure."""

import re

from router_core.actions.reader.quoting import Said, supported, verbatim
from router_core.actions.reader.request import CHECKS, READ_CHARS, Scene
from router_core.actions.union import ChangeWatch, SetWatch, ShowWatches, WatchAction, WatchChange
from router_core.memory.phrases import is_pointer
from router_core.reminders.numerals import with_digits
from router_core.types.watching import Check
from router_core.watch import wording
from router_core.watch.addresses import addresses_in

_CHANGES: dict[str, WatchChange] = {
    "pause_watch": "watch.pause",
    "resume_watch": "watch.resume",
    "remove_watch": "watch.remove",
}
_WITH_NO_ADDRESS = (Check.DISK, Check.JOB)
_JOINED = re.compile(r"(?i),? ((?:and|и) )?")
_CLAUSE_END = re.compile(r"[,.;!?\n]")
_AUXILIARY = re.compile(r"(?i)(?:is|are|has|should|must|can|may|will)\b")
_QUOTED = re.compile(r"[\"«“'](.{1,100}?)[\"»”']|\b([A-Z]{4,})\b")


def watch_actions(said: Said, scene: Scene) -> list[WatchAction]:
    words = scene.words[:READ_CHARS]
    name = supported(said.what, [words])
    quote = verbatim(said.quote, words)
    addresses = addresses_in(quote) or addresses_in(words)
    match said.do:
        case "show_watches":
            return [ShowWatches()]
        case do if do in _CHANGES:
            return [ChangeWatch(_CHANGES[do], named=each) for each in _named(name, quote, words)]
    if not (check := CHECKS.get(said.value)):
        return []
    if check in _WITH_NO_ADDRESS and any(":" in each for each in addresses):
        check = Check.ANSWERS  # a small model picks the action well, and its details badly
    seconds, _ = wording.interval_in(with_digits(words)[0])
    _, rest = wording.interval_in(words)
    match check:
        case Check.DISK:
            percent, size = wording.free_percent_in(rest), wording.gigabytes_in(rest)
            return [SetWatch(check, wording.disk_in(rest, name), seconds, percent, gigabytes=size)]
        case Check.COMMAND:
            found = _QUOTED.search(rest)
            pattern = (found[1] or found[2]) if found else ""
            pattern = pattern if pattern != name else ""
            return [SetWatch(check, name or rest, seconds, pattern=pattern)]
        case Check.JOB:
            return [SetWatch(check, name, wording.silence_in(words))]
        case Check.PROXMOX:
            return [SetWatch(check, name, seconds)]
    limit = wording.days_in(rest) if check is Check.CERTIFICATE else None
    return [
        SetWatch(check, each, seconds, limit, port=wording.port_in(rest), is_a_name=not addresses)
        for each in addresses or [name]
    ]


def _named(name: str, quote: str, words: str) -> list[str]:
    """The watch that an order names, and those listed after it. Another may be one to keep."""
    named = addresses_in(name) or addresses_in(quote)
    if not named and (not quote or not name or is_pointer(name)):
        named = addresses_in(words)
    if not named:
        return [name]
    found = [min(named, key=(quote or words).find)]
    after = "".join(re.split(rf"{re.escape(found[0])}(?!\w)", words, maxsplit=1)[1:])
    is_closed = False
    while joined := _JOINED.match(after):
        listed = after[joined.end() :]
        if not (following := [each for each in addresses_in(listed) if listed.startswith(each)]):
            break
        found.append(max(following, key=len))
        after, is_closed = listed.removeprefix(found[-1]), bool(joined[1])
    # In "stop a.lan, b.lan should stay", the last one opens a clause of its own.
    rest = _CLAUSE_END.split(after)[0].strip()
    is_listed = not rest or (is_closed and found[-1] in quote and not _AUXILIARY.match(rest))
    return found if is_listed or found[-1] in name else found[:-1] or found
