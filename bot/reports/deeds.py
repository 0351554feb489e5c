"""Deeds as the turn object's `actions`, and as lines of `/why`."""

from collections.abc import Iterator, Sequence
from typing import assert_never

from bot.locales import Texts
from router_core.actions.deeds import (
    Deed,
    FactDeed,
    FailedUndo,
    ListDeed,
    ReminderDeed,
    SettingDeed,
    WatchDeed,
    WebDeed,
)


def action_objects(deeds: Sequence[Deed]) -> list[dict[str, object]]:
    return [
        {"kind": _kind(deed), "status": deed.status, **fields}
        for deed in deeds
        for fields in _fields(deed)
    ]


def _kind(deed: Deed) -> str:
    if isinstance(deed, ReminderDeed) and deed.kind == "reminder.set":
        is_task = deed.is_task or any(each.kind != "reminder" for each in deed.reminders)
        return "task.set" if is_task else deed.kind
    return deed.kind


def _fields(deed: Deed) -> Iterator[dict[str, object]]:
    """Cancelling several reminders is an action for each."""
    match deed:
        case ReminderDeed(kind="reminder.list") | FailedUndo():
            yield {}
        case ReminderDeed(status="done"):
            for each in deed.reminders or deed.earlier:
                due = each.due.astimezone(each.zone).isoformat(timespec="seconds")
                yield {"text": each.text, "due": due}
        case ReminderDeed():
            texts = [each.text for each in deed.reminders or deed.earlier]
            yield {"text": deed.subject or (texts[0] if len(texts) == 1 else ""), "due": None}
        case ListDeed():
            yield {"list": deed.name, "items": [*(deed.items or deed.skipped)]}
        case FactDeed():
            saved = [deed.outcome.fact.text] if deed.outcome and deed.outcome.fact else []
            yield {"facts": saved or [*deed.texts]}
        case SettingDeed():
            yield {"name": deed.name, "value": deed.value}
        case WatchDeed():
            yield {} if deed.kind == "watch.list" else {"target": deed.target}
        case WebDeed():
            name = "query" if deed.lookup.query else "url"
            for target in deed.lookup.targets:
                yield {name: target}
        case _:
            assert_never(deed)


def deed_line(deed: Deed, say: Texts) -> str:
    kind = say(f"deed.{deed.kind.replace('.', '_')}")
    return say("why.deed", kind=kind, status=say(f"deed.{deed.status}"), way=say(f"way.{deed.way}"))
