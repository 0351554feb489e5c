"""Takes back what a message saved or set, when an edit of it asks for something else."""

import re
from dataclasses import dataclass, replace

from rapidfuzz.distance import OSA

from router_core.actions.deeds import Deed, Execute
from router_core.actions.journal import Journal
from router_core.actions.union import Undo
from router_core.errors import Rejected
from router_core.memory.forgetting import Forgetting
from router_core.store import Store
from router_core.store.reminders import Reminder
from router_core.types import Caller, Change, Fact
from router_core.usecases.facts import Facts

_REMIND = (
    "remind reminder timer alarm wake "
    "напомни напомнить напоминай напоминание таймер засеки будильник разбуди"
)
_REMEMBER = "remember запомни"
_SEARCHED_CHARS, _OPENING_WORDS = 200, 6
_SHORTEST_MISSPELT = 5  # "time" and "make" are no typos of "timer" and "wake"


@dataclass(frozen=True)
class Effects:
    """What a message has saved or set."""

    fact: Fact | None = None
    reminders: tuple[Reminder, ...] = ()
    others: tuple[Deed, ...] = ()
    """Its other deeds that can still be undone."""
    was_read: bool = False
    """The reader understood it, and so can tell what an edit of it asks for."""

    def __bool__(self) -> bool:
        return bool(self.fact or self.reminders or self.others)


@dataclass(frozen=True)
class Edits:
    _store: Store
    _facts: Facts
    _forgetting: Forgetting
    _journal: Journal
    _execute: Execute

    async def effects(self, caller: Caller) -> Effects:
        reminders = await self._store.reminders.asked_in(caller.chat, caller.source)
        waiting = tuple(each for each in reminders if not each.is_done)
        entries = await self._journal.of_message(caller)
        others = tuple(
            entry.deed
            for entry in entries
            if entry.is_undoable
            if entry.deed.kind not in ("fact.save", "reminder.set") and entry.deed.way != "command"
        )
        was_read = any(entry.deed.way == "reader" for entry in entries)
        return Effects(await self._facts.saved_by_message(caller), waiting, others, was_read)

    async def undo_others(self, caller: Caller, effects: Effects, language: str) -> list[Deed]:
        """With no inbox id, or a replay would take these deeds for those of the edited text."""
        undos = [Undo(deed.id) for deed in reversed(effects.others)]
        unmarked = replace(caller, inbox_id=None)
        return await self._execute(unmarked, undos, "rule", language) if undos else []

    async def reject_typo(self, caller: Caller, text: str) -> None:
        """For an edit that gives no command: a model would promise the change, and make none."""
        misspelt = _still_asked_for(await self.effects(caller), text)
        if misspelt.reminders:
            raise Rejected("remind.edit_not_understood")
        if misspelt.fact:
            raise Rejected("chat.edit_not_understood")

    async def take_back(
        self, caller: Caller, effects: Effects, text: str, command: str | None
    ) -> tuple[Effects, Effects]:
        """Returns what was removed, and what stays because the edit seems to have a typo.

        `command` is the one that the edited text gives. It replaces its own kind of effect itself.
        """
        fact = None if command == "remember" else effects.fact
        reminders = tuple(
            each
            for each in effects.reminders
            if command != "remind" and (command or each.answer_source != caller.source)
        )
        kept = (
            Effects()
            if command
            else _still_asked_for(replace(effects, fact=fact, reminders=reminders), text)
        )
        removed = Effects(None if kept.fact else fact, () if kept.reminders else reminders)
        if removed.fact:
            await self._forgetting.outdate(removed.fact, text, Change.EDIT)
            await self._store.inbox.note_fact(caller.source, caller.chat.person, None)
            await self._forgetting.unsave(removed.fact)
        for reminder in removed.reminders:
            await self._store.reminders.remove(reminder)
        return removed, kept


def _still_asked_for(effects: Effects, text: str) -> Effects:
    if effects.was_read:
        return Effects()
    return Effects(
        effects.fact if _has_one_of(_REMEMBER, text) else None,
        effects.reminders if _has_one_of(_REMIND, text) else (),
    )


def _has_one_of(verbs: str, text: str) -> bool:
    """Whether the text opens with one of them, with at most one typo, and is no question."""
    return not text.rstrip().endswith("?") and any(
        OSA.distance(word, verb) <= (1 if len(word) >= _SHORTEST_MISSPELT else 0)
        for word in re.findall(r"\w+", text[:_SEARCHED_CHARS].lower())[:_OPENING_WORDS]
        for verb in verbs.split()
    )
