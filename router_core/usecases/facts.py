"""Saves, lists and edits facts, and settles the suggestions about them."""

import re
from dataclasses import dataclass, replace
from datetime import datetime

from router_core.engine.background import BackgroundWork
from router_core.engine.prompts import budget_for
from router_core.errors import Rejected
from router_core.inference.pool import ServerPool
from router_core.memory.editor import FactEditor, Outcome, Result
from router_core.memory.forgetting import Forgetting
from router_core.memory.sorting.sorter import Sorter
from router_core.prompt.sections import memory_block
from router_core.routing.questions import only_asks
from router_core.settings import Settings
from router_core.store import Store
from router_core.text.tags import MAX_FACT_CHARS, fact_from_note
from router_core.types import (
    GLOBAL,
    Caller,
    Change,
    Fact,
    NewFact,
    Proposal,
    SortedBy,
    Source,
    Topic,
    Version,
    utc_now,
)

_MAX_TAGS = 20
_MAX_TAG_CHARS = 50


@dataclass(frozen=True)
class Facts:
    _settings: Settings
    _store: Store
    _pool: ServerPool
    _sorter: Sorter
    _editor: FactEditor
    _forgetting: Forgetting
    _background_work: BackgroundWork

    async def remember(self, caller: Caller, note: str) -> Outcome:
        """An edited message rewrites the fact that it had saved."""
        new = replace(_from_note(note, caller), author=caller.chat.person, message=caller.source)
        if caller.chat.is_group:
            new = replace(new, speaker=caller.speaker)
        if not new.text:
            raise Rejected("memory.remember_usage")
        if caller.is_edit:
            if saved := await self.saved_by_message(caller):
                return await self._follow_edit(caller, saved, new)
            if earlier_id := await self._store.inbox.fact_of(caller.source):
                earlier = await self._store.facts.get(earlier_id, scopes=caller.chat.readable)
                # Only a message that repeated a fact which still stands may save another.
                if not earlier or earlier.message == caller.source:
                    raise Rejected("chat.edit_of_a_lost_fact", id=earlier_id)
        outcome = await self._editor.remember(new)
        if outcome.fact:
            await self._store.inbox.note_fact(caller.source, caller.chat.person, outcome.fact.id)
        return outcome

    def note_change(self) -> None:
        """Has a model compare and sort what is new, once it is free."""
        self._background_work.wake()

    async def last_said(self, caller: Caller, since: datetime | None) -> str:
        """What "remember that" means: the text replied to, the last statement, or its answer."""
        if caller.quoted or not (session := await self._store.sessions.find(caller.chat)):
            return caller.quoted
        for last in (await self._store.windows.exchanges(session))[-1:]:
            if since and last.at < since:  # something else has been done in between
                break
            is_statement = not (only_asks(last.question) or last.question.startswith(">"))
            return last.question if is_statement else last.answer
        return ""

    async def undo_save(self, caller: Caller, fact_id: int) -> Fact:
        fact = await self.get(caller, fact_id, to_change=True)
        if await self.versions(caller, fact_id):
            raise Rejected("undo.gone")
        await self._forgetting.unsave(fact)
        return fact

    async def saved_by_message(self, caller: Caller) -> Fact | None:
        """The fact that the caller's message saved, if they may still change it."""
        if not caller.source:
            return None
        fact = await self._store.facts.saved_by(caller.source, scopes=caller.writable)
        is_own = fact and (fact.author == caller.chat.person or caller.may_change(fact.author))
        return fact if is_own else None

    async def count(self, caller: Caller) -> int:
        return await self._store.facts.count(scopes=caller.chat.readable)

    async def newest(self, caller: Caller, limit: int = -1, offset: int = 0) -> list[Fact]:
        scopes = caller.chat.readable
        return await self._store.facts.newest(scopes=scopes, limit=limit, offset=offset)

    async def by_topic(self, caller: Caller, limit: int, offset: int = 0) -> list[Fact]:
        """The profile first. A group has none."""
        if caller.chat.is_group:
            return await self.newest(caller, limit, offset)
        scopes = caller.chat.readable
        return await self._store.facts.by_topic(scopes=scopes, limit=limit, offset=offset)

    async def count_personal(self, caller: Caller) -> int:
        scopes = () if caller.chat.is_group else caller.chat.own_scopes
        return await self._store.facts.count_personal(scopes=scopes)

    async def get(self, caller: Caller, fact_id: int, *, to_change: bool = False) -> Fact:
        scopes = caller.writable if to_change else caller.chat.readable
        if not (fact := await self._store.facts.get(fact_id, scopes=scopes)):
            raise Rejected("fact.missing", id=fact_id)
        if to_change:
            caller.require_author(fact.author, "memory.not_yours")
        return fact

    async def versions(self, caller: Caller, fact_id: int) -> list[Version]:
        return await self._store.versions.of(fact_id, scopes=caller.chat.readable)

    async def rewrite(self, caller: Caller, fact_id: int, note: str) -> Fact | None:
        """Returns None, and changes nothing, if the note has no text."""
        fact = await self.get(caller, fact_id, to_change=True)
        new = replace(_from_note(note, caller), scope=fact.scope)
        if not new.text:
            return None
        await self._check_rewrite(caller, fact, new)
        outcome = await self._editor.rewrite(fact, new, Change.EDIT)
        self.note_change()
        return outcome.fact

    async def set_tags(self, caller: Caller, fact_id: int, words: str) -> None:
        fact = await self.get(caller, fact_id, to_change=True)
        tags = tuple(re.findall(r"\w[\w-]*", words.lower()))
        if len(tags) > _MAX_TAGS or any(len(tag) > _MAX_TAG_CHARS for tag in tags):
            raise Rejected("fact.too_many_tags", limit=_MAX_TAGS)
        await self._store.facts.save_details(replace(fact, tags=tags), utc_now())

    async def set_importance(self, caller: Caller, fact_id: int, importance: float) -> None:
        fact = await self.get(caller, fact_id, to_change=True)
        await self._store.facts.save_details(replace(fact, importance=importance), utc_now())

    async def set_topic(self, caller: Caller, fact_id: int, topic: Topic) -> None:
        fact = await self.get(caller, fact_id, to_change=True)
        about = replace(fact.about, topic=topic, sorted_by=SortedBy.PERSON)
        await self._store.facts.save_about({fact: about})

    async def lift_term(self, caller: Caller, fact_id: int) -> None:
        fact = await self.get(caller, fact_id, to_change=True)
        about = replace(fact.about, until=None, sorted_by=SortedBy.PERSON)
        await self._store.facts.save_about({fact: about})

    async def set_pinned(self, caller: Caller, fact_id: int, pinned: bool) -> None:
        fact = replace(await self.get(caller, fact_id, to_change=True), pinned=pinned)
        await self._check_pins(caller, fact)
        await self._store.facts.save_details(fact, utc_now())

    async def share(self, caller: Caller, fact_id: int) -> None:
        caller.require_admin()
        fact = await self.get(caller, fact_id, to_change=True)
        if not await self._store.facts.move(fact, GLOBAL, utc_now()):
            raise Rejected("fact.already_there")

    async def unshare(self, caller: Caller, fact_id: int) -> None:
        fact = await self.get(caller, fact_id, to_change=True)
        if fact.scope != GLOBAL:
            return
        if caller.chat.is_group:
            raise Rejected("chat.private_only")
        if not await self._store.facts.move(fact, caller.chat.scope, utc_now()):
            raise Rejected("fact.already_there")
        await self._forgetting.unshare(fact, caller.chat)

    async def undo_automatic_save(self, caller: Caller, fact_id: int) -> bool:
        """Returns False, and changes nothing, for a fact that was typed or has been edited."""
        fact = await self.get(caller, fact_id, to_change=True)
        if fact.origin.source is not Source.EXTRACTED or await self.versions(caller, fact_id):
            return False
        await self._forgetting.unsave(fact)
        return True

    async def restore(self, caller: Caller, fact_id: int, version_id: int) -> Fact:
        fact = await self.get(caller, fact_id, to_change=True)
        version = await self._store.versions.get(version_id, scopes=caller.writable)
        if version is None or version.fact_id != fact.id:
            raise Rejected("suggestion.gone")
        return await self._editor.restore(fact, version)

    async def proposals(self, caller: Caller) -> list[Proposal]:
        """Those that wait for an answer, the latest first."""
        return await self._store.proposals.waiting(scopes=caller.writable)

    async def facts_in(self, proposal: Proposal) -> tuple[Fact | None, Fact | None]:
        """The older fact that it would change, and the newer one if that is saved already."""
        facts, scopes = self._store.facts, [proposal.new.scope]
        target = await facts.get(proposal.target_id or 0, scopes=scopes)
        return target, await facts.get(proposal.saved_id or 0, scopes=scopes)

    async def settle(self, caller: Caller, proposal: Proposal, *, accepts: bool) -> Outcome | None:
        """Accepting changes the older fact, so that is for its author. Either one may decline."""
        target, _ = await self.facts_in(proposal)
        if not (target and caller.may_change(target.author)):
            author = target.author if target and accepts else proposal.new.author
            caller.require_author(author, "memory.not_yours")
        if not accepts:
            await self._editor.decline(proposal)
            return None
        outcome = await self._editor.accept(proposal)
        self.note_change()
        return outcome

    async def keep_both(self, caller: Caller, proposal: Proposal) -> Outcome:
        """Saves the new fact, and leaves the older one."""
        caller.require_author(proposal.new.author, "memory.not_yours")
        return await self._editor.keep_both(proposal)

    async def _follow_edit(self, caller: Caller, fact: Fact, new: NewFact) -> Outcome:
        if new.text == fact.text:
            return Outcome(Result.KNOWN, fact)
        await self._check_rewrite(caller, fact, new)
        return await self._editor.rewrite(fact, new, Change.EDIT)

    async def _check_rewrite(self, caller: Caller, fact: Fact, new: NewFact) -> None:
        await self._check_pins(caller, replace(fact, text=new.text))
        # A fact with the same text would be merged into this one, and so change its author.
        other = await self._store.versions.twin_of(fact, await self._sorter.guessed(new))
        if other and not caller.may_change(other.author):
            raise Rejected("chat.edit_repeats_a_fact", fact=other)

    async def _check_pins(self, caller: Caller, changed: Fact) -> None:
        """Pinned facts are in every prompt, so together they must fit every role's budget."""
        if not changed.pinned:
            return
        pinned = await self._store.facts.pinned(scopes=caller.chat.readable)
        others = (each for each in pinned if each.id != changed.id)
        block = memory_block([changed, *others], caller.zone)
        for role in self._pool.roles.values():
            budget = await budget_for(role, self._settings, self._store.state)
            if budget.scale.count(block) > budget.anchor_tokens:
                raise Rejected("fact.too_many_pins")


def _from_note(note: str, caller: Caller) -> NewFact:
    new = fact_from_note(note, caller.chat.scope)
    if len(new.text) > MAX_FACT_CHARS:
        raise Rejected("memory.too_long", limit=MAX_FACT_CHARS)
    return new
