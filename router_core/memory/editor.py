"""Keeps facts in order, and asks before it changes one that a person typed."""

from dataclasses import dataclass, replace
from enum import StrEnum

from router_core.inference.pool import BackgroundModel
from router_core.memory.comparison import Comparison, Relation, compare
from router_core.memory.facts import FactMemory
from router_core.memory.forgetting import Forgetting
from router_core.memory.sorting.sorter import Sorter
from router_core.store import Store
from router_core.store.facts import fact_key, is_about_its_author
from router_core.store.versions import as_new
from router_core.text.tags import tags_in
from router_core.types import (
    Change,
    Fact,
    NewFact,
    Proposal,
    SortedBy,
    Source,
    Version,
    utc_now,
)

_CONFIDENT = 0.6
_COMPARED = 3
_NEAR = 0.2
_NEAR_IN_AN_IMPORT = 1.0
"""A file's facts were all true together, so only near-duplicates are worth a call each."""


class Result(StrEnum):
    SAVED = "saved"
    KNOWN = "known"
    OFFERED = "offered"
    REWRITTEN = "rewritten"
    MERGED = "merged"


@dataclass(frozen=True)
class Outcome:
    result: Result
    fact: Fact | None = None
    proposal: Proposal | None = None
    version_id: int | None = None
    """Restoring it undoes the change."""

    @property
    def subject(self) -> NewFact | Fact:
        subject = self.proposal.new if self.proposal else self.fact
        assert subject
        return subject


class FactEditor:
    def __init__(
        self, store: Store, memory: FactMemory, forgetting: Forgetting, sorter: Sorter
    ) -> None:
        self._store = store
        self._memory = memory
        self._forgetting = forgetting
        self._sorter = sorter

    async def remember(self, new: NewFact) -> Outcome:
        """Needs no model: one compares the fact with the others later."""
        fact, is_new = await self._memory.remember(await self._sorter.guessed(new))
        is_theirs = not new.speaker or fact.author == new.author
        if not is_new and is_theirs and fact.about.has_lapsed(utc_now()):  # "until Friday" again
            return await self.rewrite(fact, new, Change.EDIT)
        return Outcome(Result.SAVED if is_new else Result.KNOWN, fact)

    async def older_neighbours(self, new: NewFact | Fact) -> list[Fact]:
        """The few facts that it may repeat or replace."""
        near = _NEAR_IN_AN_IMPORT if new.origin.source is Source.IMPORTED else _NEAR
        return [
            old
            for old, nearness in (await self._memory.neighbours(new)).items()
            if nearness >= near and not old.about.has_lapsed(utc_now())
            if _is_older(old, new) or (isinstance(new, NewFact) and _are_twins(old, new))
            if old.author == new.author or not any(map(is_about_its_author, (old, new)))
        ][:_COMPARED]

    async def compare(self, new: NewFact | Fact, model: BackgroundModel) -> Comparison | None:
        """None if it is new. It changes nothing, so it may be cancelled."""
        olds = await self.older_neighbours(new)
        if twin := next((old for old in olds if _are_twins(old, new)), None):
            return Comparison(Relation.SAME, twin)
        return await compare(new, olds, model)

    async def consider(
        self, new: NewFact, comparison: Comparison | None, *, may_save: bool
    ) -> Outcome | None:
        """Saves an extracted fact, updates an old one or offers either. None if it is known."""
        comparison = await self._if_current(comparison)
        waiting = await self._store.proposals.waiting(scopes=[new.scope])
        if (comparison and comparison.relation is Relation.SAME) or any(
            _are_twins(each.new, new) and each.new.author == new.author for each in waiting
        ):
            return None
        old = comparison.old if comparison else None
        replaces = comparison and comparison.relation is Relation.REPLACES
        change = (Change.REPLACE if replaces else Change.MERGE) if old else None
        is_ours = not old or (old.origin.source is Source.EXTRACTED and old.author == new.author)
        proposal = Proposal(0, new, change, old.id if old else None)
        if may_save and is_ours and new.origin.confidence >= _CONFIDENT:
            outcome = await self._apply(proposal)
            await self._store.facts.mark_compared([outcome.fact] if outcome.fact else [])
            return None if outcome.result is Result.KNOWN else outcome
        proposal = await self._store.proposals.add(new, change, proposal.target_id)
        return Outcome(Result.OFFERED, proposal=proposal)

    async def reconsider(self, fact: Fact, comparison: Comparison | None) -> Outcome | None:
        """Offers to replace or merge what a saved fact makes needless."""
        await self._store.facts.mark_compared([fact])
        if not ((comparison := await self._if_current(comparison)) and await self._stands(fact)):
            return None
        kept, gone = fact, comparison.old
        if comparison.relation is Relation.SAME:
            kept, gone = gone, kept
        for waiting in await self._store.proposals.waiting(scopes=[fact.scope]):
            if {waiting.target_id, waiting.saved_id} == {kept.id, gone.id}:
                return None
        change = Change.REPLACE if comparison.relation is Relation.REPLACES else Change.MERGE
        proposal = await self._store.proposals.add(as_new(kept), change, gone.id, kept.id)
        return Outcome(Result.OFFERED, proposal=proposal)

    async def accept(self, proposal: Proposal) -> Outcome:
        waiting = await self._store.proposals.waiting(scopes=[proposal.new.scope])
        if all(each.id != proposal.id for each in waiting):
            # One "yes" accepted several, and another has changed the fact that it was about.
            return await self.remember(proposal.new)
        outcome = await self._apply(proposal)
        await self._store.proposals.remove(proposal)
        return outcome

    async def keep_both(self, proposal: Proposal) -> Outcome:
        outcome = await self.accept(replace(proposal, change=None, target_id=None))
        await self._store.facts.mark_compared([outcome.fact] if outcome.fact else [])
        return outcome

    async def decline(self, proposal: Proposal) -> None:
        await self._store.proposals.remove(proposal)

    async def rewrite(self, fact: Fact, new: NewFact, change: Change) -> Outcome:
        await self._forgetting.outdate(fact, new.text, change)
        old, new = _without_tags_of_text(fact), await self._sorter.guessed(new)
        if fact.about.sorted_by is SortedBy.PERSON:
            new = replace(new, about=replace(fact.about, subjects="", until=new.about.until))
        fact, version_id = await self._store.versions.rewrite(old, new, change, utc_now())
        await self._memory.embed([fact])
        return Outcome(Result.REWRITTEN, fact, version_id=version_id)

    async def restore(self, fact: Fact, version: Version) -> Fact:
        await self._forgetting.outdate(fact, version.was.text, version.change)
        was = replace(version.was, tags=version.was.tags + tags_in(version.was.text))
        restored = await self._store.versions.restore(
            _without_tags_of_text(fact), replace(version, was=was), utc_now()
        )
        await self._memory.embed([restored])
        return restored

    async def _apply(self, proposal: Proposal) -> Outcome:
        scopes = [proposal.new.scope]
        target = await self._store.facts.get(proposal.target_id or 0, scopes=scopes)
        saved = await self._store.facts.get(proposal.saved_id or 0, scopes=scopes)
        if not (target and proposal.change):
            return await self.remember(proposal.new)
        if saved:
            return await self._absorb(saved, target, proposal.change)
        # A fact that only gains a detail has not stopped being true.
        change = Change.EDIT if proposal.change is Change.MERGE else Change.REPLACE
        return await self.rewrite(target, proposal.new, change)

    async def _if_current(self, comparison: Comparison | None) -> Comparison | None:
        return comparison if comparison and await self._stands(comparison.old) else None

    async def _stands(self, fact: Fact) -> bool:
        """Whether it still says what a model was shown."""
        stored = await self._store.facts.get(fact.id, scopes=[fact.scope])
        return stored is not None and stored.text == fact.text

    async def _absorb(self, kept: Fact, gone: Fact, change: Change) -> Outcome:
        await self._forgetting.outdate(gone, kept.text, change)
        if change is not Change.MERGE:
            gone = _without_tags_of_text(gone)
        version_id = await self._store.versions.absorb(kept, gone, change, utc_now())
        result = Result.MERGED if change is Change.MERGE else Result.REWRITTEN
        fact = await self._store.facts.get(kept.id, scopes=[kept.scope])
        return Outcome(result, fact, version_id=version_id)


def _without_tags_of_text(fact: Fact) -> Fact:
    """When a text is replaced, its old "#password" must not stay on as a tag."""
    written = tags_in(fact.text)
    return replace(fact, tags=tuple(tag for tag in fact.tags if tag not in written))


def _is_older(old: Fact, new: NewFact | Fact) -> bool:
    if isinstance(new, NewFact):
        return old.stated_at <= (new.created_at or utc_now())
    return (old.stated_at, old.id) < (new.stated_at, new.id)


def _are_twins(one: NewFact | Fact, other: NewFact | Fact) -> bool:
    return fact_key(one.text) == fact_key(other.text)
