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


def lookup_of_links(own_words: str, passed_on: str) -> Lookup | None:
    """For the person's own links or else, with leave, those of the message that they point at."""
    own_words = ends(own_words)
    rest = words(without_links(own_words))
    if links := tuple(links_in(own_words)):
        explicit = tuple(filter(is_explicit, links))
        lookup = Lookup(links, leave=Leave.BY_SETTING if explicit == links else Leave.NEEDED)
        if not rest:
            return replace(lookup, need="sole")
        if may_need(Need.PAGE, own_words):
            return lookup
        return Lookup(explicit, leave=Leave.NEEDED, need="passing") if explicit else None
    links = tuple(filter(is_explicit, links_in(passed_on := ends(passed_on))))
    is_a_caption = len(words(without_links(passed_on))) <= _CAPTION_WORDS
    if not (links and (may_need(Need.EARLIER_PAGE, own_words) if rest else is_a_caption)):
        return None
    return Lookup(links, leave=Leave.NEEDED, need="usual" if is_a_caption else "passing")
