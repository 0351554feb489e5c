"""Keeps facts in order: spots duplicates and conflicts, and asks before it changes a typed one."""

from dataclasses import dataclass, replace
from enum import StrEnum

from router_core.memory.facts import FactMemory
from router_core.memory.forgetting import Forgetting
from router_core.store import Store
from router_core.store.facts import fact_key
from router_core.store.versions import as_new
from router_core.text.relations import Relation, announces_a_change
from router_core.text.sameness import compare
from router_core.text.tags import tags_in
from router_core.types import Change, Fact, NewFact, Proposal, Scope, Source, Version, utc_now

CONFIDENT = 0.8
_BATCH = 20
_ADDS_NOTHING = (Relation.SAME, Relation.IMPLIED)
_BY_PRIORITY = (*_ADDS_NOTHING, Relation.CONFLICT, Relation.EXTENDS)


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
    def scope(self) -> Scope | None:
        subject = self.proposal.new if self.proposal else self.fact
        return subject.scope if subject else None


class FactEditor:
    def __init__(self, store: Store, memory: FactMemory, forgetting: Forgetting) -> None:
        self._store = store
        self._memory = memory
        self._forgetting = forgetting

    async def remember(self, new: NewFact) -> Outcome:
        """Saves a fact that a person gave, unless it is known, and proposes any merge."""
        relation, old = await self._nearest(new.text, new.scope)
        if old and relation is Relation.SAME and fact_key(old.text) != fact_key(new.text):
            known, _ = await self._memory.remember(replace(new, text=old.text))
            return Outcome(Result.KNOWN, known, await self._store.proposals.add(new))
        fact, is_new = await self._memory.remember(new)
        if not is_new:
            return Outcome(Result.KNOWN, fact)
        if old and relation is Relation.CONFLICT:
            return Outcome(Result.SAVED, fact, await self._propose(fact, old, Change.REPLACE))
        pair = await self._duplicate_pair(fact)
        return Outcome(Result.SAVED, fact, pair and await self._propose(*pair, Change.MERGE))

    async def consider(self, new: NewFact, *, may_save: bool) -> Outcome | None:
        """Saves an extracted fact, updates an old one or offers either. None if it is known."""
        relation, old = await self._nearest(new.text, new.scope)
        waiting = await self._store.proposals.waiting(scopes=[new.scope])
        if relation in _ADDS_NOTHING or any(
            compare(new.text, each.new.text) in _ADDS_NOTHING for each in waiting
        ):
            return None
        change = {Relation.CONFLICT: Change.REPLACE, Relation.EXTENDS: Change.MERGE}.get(relation)
        if may_save and new.origin.confidence >= CONFIDENT:
            if old is None:
                return Outcome(Result.SAVED, (await self._memory.remember(new))[0])
            is_clear = change is Change.MERGE or announces_a_change(new.origin.quote)
            if is_clear and old.origin.source is Source.EXTRACTED:
                return await self.rewrite(old, new, Change.REPLACE)
        proposal = await self._store.proposals.add(new, change, old.id if old else None)
        return Outcome(Result.OFFERED, proposal=proposal)

    async def accept(self, proposal: Proposal) -> Outcome:
        scopes = [proposal.new.scope]
        target = await self._store.facts.get(proposal.target_id or 0, scopes=scopes)
        saved = await self._store.facts.get(proposal.saved_id or 0, scopes=scopes)
        if target and saved and proposal.change:
            outcome = await self._absorb(saved, target, proposal.change)
        elif target:
            outcome = await self.rewrite(target, proposal.new, Change.REPLACE)
        else:
            fact, is_new = await self._memory.remember(proposal.new)
            outcome = Outcome(Result.SAVED if is_new else Result.KNOWN, fact)
        await self._store.proposals.remove(proposal)
        return outcome

    async def decline(self, proposal: Proposal) -> None:
        await self._store.proposals.remove(proposal)
        ids = list(filter(None, (proposal.target_id, proposal.saved_id)))
        facts = await self._store.facts.by_id(ids, scopes=[proposal.new.scope])
        await self._store.facts.mark_consolidated(facts)

    async def rewrite(self, fact: Fact, new: NewFact, change: Change) -> Outcome:
        await self._forgetting.outdate(fact, new.text, change)
        old = _without_tags_of_text(fact)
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

    async def consolidate(self) -> bool:
        """Compares a batch of new or changed facts with the rest. False if there was none."""
        store = self._store.facts
        batch = await store.to_consolidate(scopes=await store.scopes(), limit=_BATCH)
        for each in batch:
            fact = await store.get(each.id, scopes=[each.scope])
            if fact and (pair := await self._duplicate_pair(fact)):
                kept, gone = pair
                is_certain = compare(gone.text, kept.text) in _ADDS_NOTHING
                if is_certain and gone.origin.source is Source.EXTRACTED:
                    await self._absorb(kept, gone, Change.MERGE)
                else:
                    await self._propose(kept, gone, Change.MERGE)
        await store.mark_consolidated(batch)
        return bool(batch)

    async def _nearest(self, text: str, scope: Scope) -> tuple[Relation, Fact | None]:
        found = [(compare(text, f.text), f) for f in await self._memory.neighbours(text, scope)]
        ranked = (pair for wanted in _BY_PRIORITY for pair in found if pair[0] is wanted)
        return next(ranked, (Relation.UNKNOWN, None))

    async def _duplicate_pair(self, fact: Fact) -> tuple[Fact, Fact] | None:
        """This fact and a near-duplicate of it, with the one to keep first."""
        for other in await self._memory.neighbours(fact.text, fact.scope):
            relation = Relation.DISTINCT if other.id == fact.id else compare(fact.text, other.text)
            if relation is Relation.UNKNOWN and await self._memory.mean_the_same(fact, other):
                relation = Relation.SAME
            if relation is Relation.SAME:
                kept, gone = sorted((fact, other), key=lambda f: (_is_extracted(f), f.id))
                return kept, gone
            if relation in (Relation.IMPLIED, Relation.EXTENDS):
                return (other, fact) if relation is Relation.IMPLIED else (fact, other)
        return None

    async def _propose(self, kept: Fact, gone: Fact, change: Change) -> Proposal:
        for waiting in await self._store.proposals.waiting(scopes=[kept.scope]):
            if {waiting.target_id, waiting.saved_id} == {kept.id, gone.id}:
                return waiting
        return await self._store.proposals.add(as_new(kept), change, gone.id, kept.id)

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


def _is_extracted(fact: Fact) -> bool:
    return fact.origin.source is Source.EXTRACTED
