"""Sorts facts: by a guess at once, and by a model when one is free."""

import asyncio
from dataclasses import dataclass, replace
from datetime import datetime
from zoneinfo import ZoneInfo

from router_core.inference.pool import BackgroundModel
from router_core.memory.facts import FactMemory
from router_core.memory.sorting.guess import guess_topic
from router_core.memory.sorting.request import about_in, sorting_question
from router_core.memory.sorting.terms import term_in
from router_core.store import Store
from router_core.types import About, Fact, NewFact, Scope, SortedBy, Topic, utc_now

_BATCH = 500


@dataclass(frozen=True)
class Sorter:
    _store: Store
    _memory: FactMemory
    _default_zone: ZoneInfo

    async def guessed(self, new: NewFact) -> NewFact:
        said_at = new.created_at or utc_now()
        return replace(new, about=_guess(new.text, said_at, await self._zone(new.scope)))

    async def guess_missing(self) -> None:
        """For facts that were imported, or stored by an earlier release."""
        while facts := await self._store.facts.to_sort(SortedBy.NOBODY, _BATCH):
            zones = {scope: await self._zone(scope) for scope in {each.scope for each in facts}}
            await self._store.facts.save_about(await asyncio.to_thread(_guesses, facts, zones))

    async def next_to_sort(self) -> Fact | None:
        return next(iter(await self._store.facts.to_sort(SortedBy.GUESS, 1)), None)

    async def sort(self, fact: Fact, model: BackgroundModel) -> None:
        """If the reply does not parse, the guess stands."""
        term = term_in(fact.text, fact.stated_at, await self._zone(fact.scope))
        reply = await model.ask(sorting_question(fact.text, term))
        about = about_in(reply, term) if reply else replace(fact.about, sorted_by=SortedBy.MODEL)
        await self._store.facts.save_about({fact: about})
        if about.subjects:
            await self._memory.embed([replace(fact, about=about)])

    async def _zone(self, scope: Scope) -> ZoneInfo:
        return (await self._store.preferences.of(scope)).zone or self._default_zone


def _guesses(facts: list[Fact], zones: dict[Scope, ZoneInfo]) -> dict[Fact, About]:
    return {each: _guess(each.text, each.stated_at, zones[each.scope]) for each in facts}


def _guess(text: str, said_at: datetime, zone: ZoneInfo) -> About:
    """A warranty is worth knowing after its date, and health is too much to stake on a guess."""
    topic = guess_topic(text)
    term = None if topic in (Topic.THING, Topic.HEALTH) else term_in(text, said_at, zone)
    return About(topic, SortedBy.GUESS, until=term.until if term and term.is_plain else None)
