"""Decides what a message's links need, and whether anything may be fetched. Pure."""

from dataclasses import replace

from router_core.text.words import ends, words
from router_core.types import Leave, Lookup, WebMode
from router_core.web.gate import Need, may_need
from router_core.web.links import is_explicit, links_in, without_links

MAX_LINKS = 3
_STRICTEST_FIRST: tuple[WebMode, ...] = ("off", "ask", "on")
_CAPTION_WORDS = 25


def strictest(*modes: WebMode | None) -> WebMode:
    return next(mode for mode in _STRICTEST_FIRST if mode in modes)


def has_leave(lookup: Lookup, mode: WebMode) -> bool:
    by_setting = mode == "on" and lookup.leave is Leave.BY_SETTING
    return mode != "off" and (by_setting or lookup.leave is Leave.GIVEN)


def lookup_of_links(own_words: str, passed_on: str, quoted: str) -> Lookup | None:
    """For the person's own links, or else for those of the message that they point at.

    `quoted` is the one that they reply to, which may be our own.
    """
    rest = words(without_links(own_words))
    if links := tuple(links_in(own_words)):
        explicit = tuple(filter(is_explicit, links))
        lookup = Lookup(links, leave=Leave.BY_SETTING if explicit == links else Leave.NEEDED)
        if not rest:
            return replace(lookup, need="sole")
        if may_need(Need.PAGE, own_words):
            return lookup
        return Lookup(explicit, leave=Leave.NEEDED, need="passing") if explicit else None
    for text, leave in ((ends(passed_on), Leave.NEEDED), (ends(quoted), Leave.IMPOSSIBLE)):
        if links := tuple(filter(is_explicit, links_in(text))):
            is_a_caption = len(words(without_links(text))) <= _CAPTION_WORDS
            if not (may_need(Need.EARLIER_PAGE, own_words) if rest else is_a_caption):
                return None
            is_passing = not is_a_caption and leave is Leave.NEEDED
            return Lookup(links, leave=leave, need="passing" if is_passing else "usual")
    return None
