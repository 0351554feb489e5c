"""Finds what a message needs from the web: its links, or a search that the reader asks for."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from router_core.actions.deeds import WebDeed
from router_core.actions.journal import Journal
from router_core.actions.reader import searches
from router_core.actions.reader.reading import Reading
from router_core.actions.reader.searches import SearchScene
from router_core.actions.rules import asks_to_keep, own_words_in
from router_core.documents.focus import is_general
from router_core.engine.understanding import Understanding
from router_core.text.words import ends, terms
from router_core.tools.tool import Tool
from router_core.types import Leave, Lookup, Recalled, Topic, TurnRequest, Window
from router_core.web.gate import Need, chance_of, may_need
from router_core.web.leave import lookup_of_links
from router_core.web.links import without_links

_STILL_THE_SUBJECT = timedelta(minutes=30)
_FOLLOW_UP_CHARS, _CONTEXT_CHARS = 120, 2000
_HOMES_SHOWN = 3
_LIKELY, _SURE = 0.75, 0.9


async def find_links(ask: TurnRequest, understanding: Understanding) -> Lookup | None:
    """Or whatever a command or an earlier turn has settled."""
    if ask.lookup or not ask.caller or ask.material.sources:
        return ask.lookup
    words = ends(ask.own_words)
    if lookup := lookup_of_links(words, ask.passed_on, ask.caller.quoted):
        keeps = asks_to_keep(without_links(words))
        return replace(lookup, need="sole", keeps=True) if keeps else lookup
    last = await _last_lookup(ask, understanding)
    if not (last and last.question and last.lookup.links):
        return None
    # A question may follow its link.
    offered = Lookup(last.lookup.links, leave=Leave.NEEDED, keeps=asks_to_keep(words))
    if offered.keeps or may_need(Need.EARLIER_PAGE, words):
        return offered
    may_be_about_it = last.lookup.need == "sole" and "?" in words and not is_general(words)
    return replace(offered, need="passing") if may_be_about_it else None


def tools_suffice(wanted: Sequence[Tool], ask: TurnRequest, reading: Reading) -> bool:
    """A question about a price may be offered the calculator, which knows none.

    Shown the clock, the reader takes it for any question with a "today" or a "when".
    """
    if any(tool.reaches_outside for tool in wanted):
        return True
    if not wanted or reading.wants_tool:
        return False
    return any(tool.knows_today for tool in wanted) or chance_of(Need.SEARCH, ask.own_words) < _SURE


async def find_search(
    ask: TurnRequest, understanding: Understanding, recalled: Recalled
) -> Lookup | None:
    """The person's own documents outrank the web, and in doubt the answer is not held back."""
    if ask.images or ask.material.sources or ask.lookup or not (words := ask.own_words):
        return None
    if recalled.documents and not _is_beside_the_documents(words, recalled):
        return None
    last, window = await _last_lookup(ask, understanding), understanding.window
    if not (last and last.lookup.query and may_need(Need.FOLLOW, words)):
        last = None
    if not (last or may_need(Need.SEARCH, words)):
        return None
    scene = _following(last, _scene(ask, window), window)
    request, schema = searches.request(scene), searches.schema(scene)
    reply = await understanding.ask_reader(request, searches.REPLY_TOKENS, schema)
    lookup = searches.read_search(reply, scene)
    may_be_known = (
        recalled.documents
        or recalled.passages
        or any(not f.about.is_personal for f in recalled.facts)
    )
    # Much trivia is worded as a question about today is.
    is_in_doubt = may_be_known or scene.chance < _LIKELY
    return replace(lookup, need="passing") if lookup and is_in_doubt else lookup


def _is_beside_the_documents(words: str, recalled: Recalled) -> bool:
    """A recent document is quoted for any question in doubt, even one about the weather."""
    if chance_of(Need.SEARCH, words) < _SURE:
        return False
    asked = set(terms(ends(words)))
    return all(asked.isdisjoint(terms(each.text)) for each in recalled.documents)


async def _last_lookup(ask: TurnRequest, understanding: Understanding) -> WebDeed | None:
    """That of the person's last message, if this one is short enough to follow it up."""
    if not (ask.caller and 0 < len(ask.own_words) <= _FOLLOW_UP_CHARS):
        return None
    deeds, at = await Journal(understanding.store.deeds).last_lookups(ask.caller)
    is_latest = all(at >= each.at for each in understanding.window.exchanges[-1:])
    return deeds[-1] if deeds and is_latest else None


def _homes(window: Window) -> list[str]:
    own = (fact for fact in (*window.anchors, *window.profile) if not fact.speaker)
    return [fact.text for fact in own if fact.about.topic is Topic.HOME][:_HOMES_SHOWN]


def _following(last: WebDeed | None, scene: SearchScene, window: Window) -> SearchScene:
    if not last:
        return scene
    lookup = last.lookup
    return replace(
        scene,
        chance=max(scene.chance, chance_of(Need.FOLLOW, scene.words)),
        last_query=lookup.query.removesuffix(lookup.town).strip(),
        is_last_query_allowed=last.status == "done",
        homes=_homes(window) if lookup.town else scene.homes,
    )


def _scene(ask: TurnRequest, window: Window) -> SearchScene:
    is_nearby = may_need(Need.NEARBY, ask.own_words)
    scene = SearchScene(
        without_links(ends(ask.own_words)),
        chance_of(Need.SEARCH, ask.own_words),
        quoted=_short(ask.caller.quoted) if ask.caller else "",
        homes=_homes(window) if is_nearby else (),
        is_nearby=is_nearby,
    )
    if not window.exchanges or ask.at - (last := window.exchanges[-1]).at > _STILL_THE_SUBJECT:
        return scene
    recalled = [f.text for each in window.exchanges for f in each.quoted.facts]
    is_own = last.speaker == ask.speaker
    return replace(
        scene,
        last_question=_short(own_words_in(last.question)) if is_own else "",
        last_answer=_short(last.answer),
        is_answer_private=bool(last.document_ids or last.tools_offered or last.quoted.passages),
        remembered=[*(fact.with_tags for fact in (*window.anchors, *window.profile)), *recalled],
    )


def _short(text: str) -> str:
    return without_links(ends(text, _CONTEXT_CHARS))
