"""Has actions carried out, and words what came of them. No model writes a receipt."""

from collections.abc import Sequence
from dataclasses import replace
from typing import assert_never

from bot.commands import facts, forgetting, lists, preferences, reminders, watches, web
from bot.commands.call import Call, Reply, number_in
from bot.locales import Texts
from router_core.actions.deeds import (
    Deed,
    FactDeed,
    FailedUndo,
    ListDeed,
    ReminderDeed,
    SettingDeed,
    WatchDeed,
    Way,
    WebDeed,
    can_be_undone,
)
from router_core.actions.union import Action, Undo


async def act(call: Call, *actions: Action) -> Reply:
    way: Way = "rule" if call.is_spoken else "command"
    return await receipts(await call.use_cases.execute(call, actions, way, call.say.language), call)


async def undo(call: Call) -> Undo:
    """`/undo [DEED]`. Alone, it takes back the last thing done."""
    return Undo((number_in(call.argument) or 0) if call.argument else None)


async def receipts(deeds: Sequence[Deed], call: Call, *, is_last: bool = True) -> Reply:
    """One reply for them all, in the language in which they were asked for."""
    call = replace(call, say=Texts(deeds[0].language))
    replies = [await _receipt(deed, call, is_last) for deed in deeds]
    if not is_last:
        await call.use_cases.dialogs.withdraw_yes(call)
    if replies[0].manner == "toast" and deeds[0].way == "command":
        return replace(replies[0], deeds=deeds[:1])
    undoable = [deed for deed in deeds if can_be_undone(deed)]
    key = "undo.numbered" if undoable[1:] else "fact.undo"
    undos = tuple(
        call.button(key, f"/undo {deed.id}", number=number)
        for number, deed in enumerate(undoable, 1)
    )
    rows = [row for reply in replies for row in reply.buttons]
    text = "\n\n".join(reply.text for reply in replies if reply.text)
    return Reply(text, (*rows, undos) if undos else tuple(rows), deeds=deeds)


async def _receipt(deed: Deed, call: Call, is_last: bool) -> Reply:
    match deed:
        case ReminderDeed():
            return await reminders.receipt(deed, call)
        case ListDeed():
            return await lists.receipt(deed, call)
        case SettingDeed():
            return await preferences.receipt(deed, call)
        case WatchDeed():
            return await watches.receipt(deed, call)
        case WebDeed():
            return await web.receipt(deed, call, is_last=is_last)
        case FailedUndo():
            return call.problem(deed)
        case FactDeed() if deed.problem:
            return call.problem(deed)
        case FactDeed(kind="fact.forget"):
            return await forgetting.receipt(deed, call)
        case FactDeed():
            return await facts.receipt(deed, call)
        case _:
            assert_never(deed)
