"""Carries out actions, for commands, buttons, rules, the reader and tools alike."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import assert_never

from router_core.actions.deeds import (
    Deed,
    FactDeed,
    FailedUndo,
    ListDeed,
    ReminderDeed,
    SettingDeed,
    WatchDeed,
    Way,
)
from router_core.actions.journal import Entry, Journal
from router_core.actions.union import (
    Action,
    ChangeSetting,
    FactAction,
    ForgetFact,
    ListAction,
    ReminderAction,
    SaveFact,
    SetReminder,
    ShowFacts,
    Undo,
    WatchAction,
)
from router_core.errors import Rejected
from router_core.store import Store
from router_core.types import GLOBAL, Caller
from router_core.usecases.facts import Facts
from router_core.usecases.forgetting import ForgetRequests
from router_core.usecases.lists import Lists
from router_core.usecases.preferences import ChatPreferences
from router_core.usecases.reminders import Reminders
from router_core.usecases.watches import Watches

_FACTS_NAMED = 10
_Undoable = ReminderDeed | ListDeed | FactDeed | SettingDeed | WatchDeed
_Step = (
    ReminderAction | ListAction | FactAction | WatchAction | ChangeSetting | _Undoable | FailedUndo
)


@dataclass(frozen=True)
class Executor:
    _store: Store
    _journal: Journal
    _reminders: Reminders
    _lists: Lists
    _facts: Facts
    _forgetting: ForgetRequests
    _preferences: ChatPreferences
    _watches: Watches

    async def __call__(
        self,
        caller: Caller,
        actions: Sequence[Action],
        way: Way,
        language: str,
        question: str = "",
    ) -> list[Deed]:
        """`question` is what else the message asks, which a replay must still answer.

        The changes and their record are one transaction, so a crash leaves all or none. Facts
        come before it, since they wait for the embedder; saving one twice changes nothing.
        """
        steps = [await self._resolved(caller, action) for action in actions]
        of_facts = {
            at: await self._on_facts(caller, step)
            for at, step in enumerate(steps)
            if isinstance(step, FactAction | FactDeed)
        }
        # The first reminder of an edited message replaces all that it had set.
        sets = (each for each in steps if isinstance(each, SetReminder) and way != "tool")
        first = next(sets, None)
        deeds = []
        async with self._store.db.transaction():
            for at, (action, step) in enumerate(zip(actions, steps, strict=True)):
                deed: Deed
                if isinstance(step, FactAction | FactDeed):
                    deed = of_facts[at]
                elif isinstance(step, ReminderAction):
                    deed = await self._reminders.carry_out(
                        caller, step, language, replaces=step is first, is_alone=not steps[1:]
                    )
                elif isinstance(step, WatchAction):
                    deed = await self._watches.carry_out(caller, step, language)
                else:
                    deed = await self._on_the_rest(caller, step)
                undoes = isinstance(action, Undo)
                if undoes and deed.status == "done" and isinstance(step, _Undoable):
                    await self._journal.mark_undone(step)
                deed = replace(deed, way=way, language=language, undoes=undoes)
                deeds.append(await self._journal.record(caller, deed))
            if question:
                await self._store.inbox.leave_question(caller.inbox_id, question)
        if of_facts:  # only now: the record says where to tell of a conflict
            self._facts.note_change()
        return deeds

    async def _resolved(self, caller: Caller, action: Action) -> _Step:
        """An `Undo` becomes the deed to take back, and a watch gets its address."""
        if isinstance(action, WatchAction):
            return await self._watches.with_address(caller, action)
        if not isinstance(action, Undo):
            return action
        entry: Entry | None
        if action.deed_id is None:
            entry = await self._journal.last_to_undo(caller)
        else:
            entry = await self._journal.get(action.deed_id, caller.chat)
        if not (entry and entry.is_undoable and isinstance(entry.deed, _Undoable)):
            return FailedUndo(status="failed", problem="undo.gone")
        if not (isinstance(entry.deed, ListDeed) or caller.may_change(entry.person)):
            return FailedUndo(status="failed", problem="undo.not_yours")
        return entry.deed

    async def _on_the_rest(
        self,
        caller: Caller,
        step: ListAction
        | ChangeSetting
        | ReminderDeed
        | ListDeed
        | SettingDeed
        | WatchDeed
        | FailedUndo,
    ) -> Deed:
        match step:
            case ChangeSetting():
                return await self._preferences.change(caller, step.name, step.value)
            case SettingDeed():
                return await self._preferences.change(caller, step.name, step.earlier)
            case ReminderDeed():
                return await self._reminders.undo(caller, step)
            case ListDeed():
                return await self._lists.undo(caller, step)
            case WatchDeed():
                return await self._watches.undo(caller, step)
            case FailedUndo():
                return step
        return await self._lists.carry_out(caller, step)

    async def _on_facts(self, caller: Caller, step: FactAction | FactDeed) -> FactDeed:
        try:
            match step:
                case SaveFact():
                    text = await self._last_said(caller) if step.points else step.text
                    outcome = await self._facts.remember(caller, text)
                    texts = (outcome.fact.text,) if outcome.fact else ()
                    return FactDeed(kind="fact.save", outcome=outcome, texts=texts)
                case ForgetFact():
                    return await self._forget(caller, step)
                case ShowFacts():
                    first = await self._facts.by_topic(caller, _FACTS_NAMED)
                    return FactDeed(kind="fact.show", texts=tuple(each.text for each in first))
                case FactDeed():
                    assert step.outcome and step.outcome.fact
                    fact = await self._facts.undo_save(caller, step.outcome.fact.id)
                    return FactDeed(kind="fact.forget", texts=(fact.text,))
                case _:
                    assert_never(step)
        except Rejected as rejected:
            return FactDeed(
                kind="fact.save" if isinstance(step, SaveFact) else "fact.forget",
                status="failed",
                problem=rejected.reason,
                values=rejected.values,
            )

    async def _last_said(self, caller: Caller) -> str:
        latest = await self._journal.latest(caller.chat)
        receipts = [each for each in latest if each.deed.kind != "web.search"]
        return await self._facts.last_said(caller, since=receipts[-1].at if receipts else None)

    async def _forget(self, caller: Caller, action: ForgetFact) -> FactDeed:
        if action.id is not None:
            fact = await self._forgetting.fact(caller, action.id)
            receipt = await self._forgetting.forget_fact(caller, fact)
            is_shared = fact.scope == GLOBAL
            return FactDeed(
                kind="fact.forget", texts=(fact.text,), receipt=receipt, was_shared=is_shared
            )
        found = await self._forgetting.find(caller, action.query)
        texts = (*(each.text for each in found.facts), *(each.text for each in found.statements))
        return FactDeed(
            kind="fact.forget",
            status="asked" if texts else "failed",
            texts=texts[:_FACTS_NAMED],
            query=action.query,
            found=found,
        )
