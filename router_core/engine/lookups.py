"""Finds what a message needs from the web: its links, or a search that the reader asks for."""

from dataclasses import replace
from datetime import datetime, timedelta

from router_core.actions.deeds import WebDeed
from router_core.actions.journal import Journal
from router_core.actions.reader import searches
from router_core.actions.reader.searches import SearchScene
from router_core.actions.rules import asks_to_keep, own_words_in
from router_core.documents.focus import is_general
from router_core.engine.understanding import Understanding
from router_core.text.words import ends
from router_core.tools.toolbox import Toolbox
from router_core.types import Leave, Lookup, Topic, TurnRequest, Window
from router_core.web.gate import Need, may_need
from router_core.web.leave import lookup_of_links
from router_core.web.links import without_links

_STILL_THE_SUBJECT = timedelta(minutes=30)
_FOLLOW_UP_CHARS, _CONTEXT_CHARS = 120, 2000
_HOMES_SHOWN = 3


async def find_lookup(
    ask: TurnRequest, understanding: Understanding, toolbox: Toolbox
) -> Lookup | None:
    """`ask` holds what is left of the message after its actions."""
    if ask.lookup or not (caller := ask.caller) or ask.material.sources:
        return ask.lookup
    words, window = ends(ask.own_words), understanding.window
    fallback = lookup_of_links(words, ask.passed_on, caller.quoted)
    if fallback and asks_to_keep(without_links(words)):
        return replace(fallback, need="sole", keeps=True)
    if (fallback and fallback.need != "passing") or not words or ask.images:
        return fallback
    last = None
    if len(words) <= _FOLLOW_UP_CHARS and not fallback:
        deeds, at = await Journal(understanding.store.deeds).last_lookups(caller)
        last = deeds[-1] if deeds and _is_latest(at, window) else None
    if last and last.question and last.lookup.links:  # a question may follow its link
        offered = Lookup(last.lookup.links, leave=Leave.NEEDED, keeps=asks_to_keep(words))
        if offered.keeps or may_need(Need.EARLIER_PAGE, words):
            return offered
        if last.lookup.need == "sole" and "?" in words and not is_general(words):
            fallback = replace(offered, need="passing")
    if last and not (last.lookup.query and may_need(Need.FOLLOW, words)):
        last = None
    if not (last or may_need(Need.SEARCH, words)):
        return fallback
    if await toolbox.serves(ask, understanding.reading):
        return fallback
    scene = _following(last, _scene(ask, window), window)
    request, schema = searches.request(scene), searches.schema(scene)
    reply = await understanding.ask_reader(request, searches.REPLY_TOKENS, schema)
    return searches.read_search(reply, scene) or fallback


def _is_latest(at: datetime, window: Window) -> bool:
    return all(at >= each.at for each in window.exchanges[-1:])


def _homes(window: Window) -> list[str]:
    own = (fact for fact in (*window.anchors, *window.profile) if not fact.speaker)
    return [fact.text for fact in own if fact.about.topic is Topic.HOME][:_HOMES_SHOWN]


def _following(last: WebDeed | None, scene: SearchScene, window: Window) -> SearchScene:
    if not last:
        return scene
    lookup = last.lookup
    return replace(
        scene,
        last_query=lookup.query.removesuffix(lookup.town).strip(),
        is_last_query_allowed=last.status == "done",
        homes=_homes(window) if lookup.town else scene.homes,
    )


def _scene(ask: TurnRequest, window: Window) -> SearchScene:
    is_nearby = may_need(Need.NEARBY, ask.own_words)
    scene = SearchScene(
        without_links(ends(ask.own_words)),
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
