"""An alert's message, and what a watch has to say."""

from collections.abc import Sequence
from datetime import datetime, timedelta, tzinfo
from typing import assert_never

from bot.locales import Texts
from router_core.types import Turn
from router_core.types.watching import Alert, AlertGroup, Check, NewAlert, Urgency, Watch, WatchSpec
from router_core.watch.formats import is_about_a_failing_disk
from router_core.watch.state import Began, Change, Changed, Ended

_GROUPS_SHOWN, _LINES_SHOWN = 12, 10
_NAME_CHARS, _LINE_CHARS, _TEXT_CHARS = 40, 200, 3000
_UNITS = {"days": 86400, "hours": 3600, "minutes": 60, "seconds": 1}


def title_and_text(alert: Alert, groups: Sequence[AlertGroup], say: Texts) -> tuple[str, str]:
    if not alert.is_summary:
        return alert.title, alert.text[:_TEXT_CHARS]
    title = say("alert.storm", count=sum(each.count for each in groups))
    return title, "\n".join(group_lines(groups, say))


def group_lines(groups: Sequence[AlertGroup], say: Texts) -> list[str]:
    lines = []
    for each in groups[:_GROUPS_SHOWN]:
        line = f"{'✅' if each.resolved == each.count else '•'} {each.title}"
        lines.append(f"{line} ×{each.count}" if each.count > 1 else line)
    more = sum(each.count for each in groups[_GROUPS_SHOWN:])
    return [*lines, say("alert.more", count=more)] if more else lines


def sign(alert: Alert) -> str:
    if alert.resolved_at:
        return "✅"
    return "🔔" if alert.urgency is Urgency.USUAL else "🚨"


def status_lines(alert: Alert, say: Texts, zone: tzinfo, now: datetime) -> list[str]:
    lines = []
    if alert.count > 1:
        lines.append(say("alert.repeated", count=alert.count, at=alert.last_at.astimezone(zone)))
    if alert.shown_at is None and now - alert.first_at > timedelta(minutes=2):
        lines.append(say("alert.held", at=alert.first_at.astimezone(zone)))
    if alert.resolved_at and alert.resolved_at > alert.first_at:
        lasted = duration((alert.resolved_at - alert.first_at).total_seconds(), say)
        lines.append(say("alert.resolved", at=alert.resolved_at.astimezone(zone), lasted=lasted))
    if alert.muted_until and alert.muted_until > now:
        lines.append(say("alert.muted", until=alert.muted_until.astimezone(zone)))
    return lines


def precedent_notes(turn: Turn, say: Texts) -> list[str]:
    """Code quotes the past fix, since a small model garbles its details."""
    used, lines = {each.message.id: each for each in turn.history_used}, []
    for passage in filter(None, map(used.get, turn.trace.precedent_ids)):
        who = passage.message.speaker[:_NAME_CHARS] or say(f"alert.{passage.message.author}")
        lines.append(f"{who}: {passage.text}")
    return [say("alert.precedent", day=turn.trace.precedent_day), *lines] if lines else []


def duration(seconds: float, say: Texts) -> str:
    """In its largest unit and the next."""
    parts, left = list[str](), max(round(seconds), 1)
    for unit, size in _UNITS.items():
        count, left = divmod(left, size)
        if count or parts:
            parts.append(say(f"watch.{unit}", count=count) if count else "")
    return " ".join(filter(None, parts[:2]))


def described(spec: WatchSpec, say: Texts) -> str:
    key = "watch.is_matching" if spec.pattern else f"watch.is_{spec.check}"
    if spec.gigabytes:
        key = "watch.is_disk_in_gigabytes"
    every, limit = duration(spec.seconds, say), spec.gigabytes or spec.limit
    return say(key, target=spec.target, every=every, limit=limit, pattern=spec.pattern)


def alert_for(watch: Watch, change: Change, now: datetime) -> NewAlert:
    say, spec = Texts(watch.language), watch.spec
    chat = watch.session_key if watch.session_key.startswith("telegram:") else ""
    prefix = f"watch {watch.scope} {spec.check} {spec.target} {spec.pattern}"

    def alert(key: str, title: str, text: str = "", *, is_resolved: bool = False) -> NewAlert:
        is_a_disk = spec.check is Check.COMMAND and is_about_a_failing_disk(f"{title}\n{text}")
        urgency = Urgency.FAILING_DISK if is_a_disk else Urgency.USUAL
        key, title = f"{prefix} {key}", title[: 2 * _LINE_CHARS]
        return NewAlert(key, title, text, urgency, is_resolved, watch.scope, chat, is_news=True)

    match change:
        case Began(trouble):
            return alert(trouble.name, f"{spec.target}: {say(trouble.reason, **trouble.values)}")
        case Ended(trouble, since):
            title = say(
                "watch.over" if trouble.name else "watch.well_again",
                target=spec.target,
                trouble=say(trouble.reason, **trouble.values),
                lasted=duration((now - since).total_seconds(), say),
            )
            return alert(trouble.name, title, is_resolved=True)
        case Changed(added):
            lines = [each[:_LINE_CHARS] for each in added[:_LINES_SHOWN]]
            text = "\n".join([*lines, "…"] if added[_LINES_SHOWN:] else lines)
            title = say("watch.changed", target=spec.target)
            return alert("changed", title, text or say("watch.lines_gone"))
        case _:
            assert_never(change)
