"""Finds what a message needs from the web: its links, or a search that the reader asks for."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from router_core.actions.journal import Journal
from router_core.actions.reader import searches
from router_core.actions.rules import asks_to_keep, own_words_in
from router_core.engine.understanding import Understanding
from router_core.tools.toolbox import Toolbox
from router_core.types import Leave, Lookup, Topic, TurnRequest, Window
from router_core.web.gate import Need, may_need
from router_core.web.leave import lookup_of_links
from router_core.web.links import without_links

_STILL_THE_SUBJECT = timedelta(minutes=30)
_FOLLOW_UP_CHARS = 120


async def find_lookup(
    ask: TurnRequest, understanding: Understanding, toolbox: Toolbox
) -> Lookup | None:
    """`ask` holds what is left of the message after its actions."""
    if ask.lookup or not (caller := ask.caller) or ask.material.sources:
        return ask.lookup
    words, window = ask.own_words, understanding.window
    by_links = lookup_of_links(words, ask.passed_on)
    if by_links and asks_to_keep(without_links(words)):
        return replace(by_links, need="sole", keeps=True)
    if by_links and by_links.need != "passing":
        return by_links
    if not words or ask.images:
        return by_links
    last = await Journal(understanding.store.deeds).last_lookup(caller)
    may_follow = len(words) <= _FOLLOW_UP_CHARS and not by_links
    deed = last[0] if last and may_follow and _is_latest(last[1], window) else None
    if deed and deed.question and deed.lookup.links and may_need(Need.EARLIER_PAGE, words):
        return Lookup(deed.lookup.links, leave=Leave.NEEDED)  # the question has followed its link
    last_query = deed.lookup.query if deed and may_need(Need.FOLLOW, words) else ""
    if not (last_query or may_need(Need.SEARCH, words)):
        return by_links
    if await toolbox.serves(ask, understanding.reading):
        return by_links
    scene = _scene(ask, window, last_query)
    request, schema = searches.request(scene), searches.schema(scene)
    reply = await understanding.ask_reader(request, searches.REPLY_TOKENS, schema)
    return searches.read_search(reply, scene) or by_links


def _is_latest(at: datetime, window: Window) -> bool:
    return all(at >= each.at for each in window.exchanges[-1:])


def _scene(ask: TurnRequest, window: Window, last_query: str) -> searches.SearchScene:
    standing = (*window.anchors, *window.profile)
    homes = [fact.text for fact in standing if fact.about.topic is Topic.HOME and not fact.speaker]
    scene = searches.SearchScene(
        without_links(ask.own_words),
        last_query,
        quoted=without_links(ask.caller.quoted[:2000]) if ask.caller else "",
        homes=homes[:3] if homes and may_need(Need.NEARBY, ask.own_words) else (),
    )
    if not window.exchanges or ask.at - (last := window.exchanges[-1]).at > _STILL_THE_SUBJECT:
        return scene
    recalled: Sequence[str] = [f.text for each in window.exchanges for f in each.quoted.facts]
    is_own = last.speaker == ask.speaker
    return replace(
        scene,
        last_question=without_links(own_words_in(last.question)[:2000]) if is_own else "",
        last_answer=without_links(last.answer[:2000]),
        is_answer_private=bool(last.document_ids or last.tools_offered or last.quoted.passages),
        remembered=[*(fact.with_tags for fact in standing), *recalled],
    )
