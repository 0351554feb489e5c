"""Reads what monitoring programs post. Pure, and slow on a long log."""

import hashlib
import json
import re
from collections.abc import Mapping
from typing import Any

from router_core.documents.parsed import clean
from router_core.errors import InputError
from router_core.prompt.logs import condense
from router_core.prompt.tokens import TokenScale
from router_core.types.watching import NewAlert, Urgency

MAX_ALERTS = 2000
"""In one request."""
_TITLE_CHARS, _TEXT_TOKENS = 200, 600
_URGENT_PRIORITY = 8
_URGENT_SEVERITIES = ("critical", "page", "emergency", "fatal", "disaster")
_TEXT_FIELDS = ("message", "msg", "text", "content", "body")
_MACHINE_LABELS = ("instance", "host", "hostname", "node")
_KUMA_DOWN, _KUMA_UP = 0, 1
# What smartd, ZFS, mdadm and the kernel write, and what the usual rules for them are called.
_DISK_ERROR = re.compile(
    r"(?i:smartd|smartctl|s\.m\.a\.r\.t|(?:pending|bad).?sector|reallocat|uncorrectable|i/o error"
    r"|mdadm|media error|smart (?:status|health|error|critical)"
    r"|pool.{0,60}(?:degraded|crash))|\bSMART\b|\b(?:DEGRADED|FAULTED)\b"
)
_DISK = re.compile(
    r"(?i)\b(?:disk|drive|hdd|ssd|nvme|sd[a-z]\b|zfs|zpool|raid|array|диск|массив|пул)"
)
_FAULT = re.compile(
    r"(?i)\b(?:fail|fault|degrad|unavail|crash|dead|dying|wear|отказ|сбо[йяеи]|деград|неисправ|бит[ыо])"
)
_NEAR = 40
_MOMENT = re.compile(
    r"\d{4}-\d\d-\d\d|\d\d?:\d\d:\d\d(?:\.\d+)?|\b(?:[A-Z][a-z]{2} ){1,2} ?\d\d?\b(?= \d\d:)"
)

Fields = Mapping[str, Any]


def alerts_in(body: object) -> list[NewAlert]:
    """`body` is parsed JSON or a form, or else plain text. Raises `InputError`."""
    if isinstance(body, str):
        return [_alert(body)]
    items: list[Any] = body if isinstance(body, list) else [body]
    if not all(isinstance(each, dict) for each in items):
        raise InputError("Expected a JSON object with a `message`, or plain text.")
    listed = [one for each in items for one in _unwrapped(each)]
    if len(listed) > MAX_ALERTS:
        raise InputError(f"A request may hold {MAX_ALERTS:,} alerts. Send fewer at a time.")
    return [_read(each) for each in listed]


def is_about_a_failing_disk(text: str) -> bool:
    """By its words, since Proxmox gives mail from smartd a low priority."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|_", " ", text)
    around = (text[max(0, m.start() - _NEAR) : m.end() + _NEAR] for m in _DISK.finditer(text))
    return bool(_DISK_ERROR.search(text)) or any(map(_FAULT.search, around))


def _unwrapped(fields: Fields) -> list[Fields]:
    inner = fields.get("alerts")
    listed = [each for each in inner if isinstance(each, dict)] if isinstance(inner, list) else []
    return [each for each in listed if "labels" in each or _message(each)] or [fields]


def _message(fields: Fields) -> str:
    return next((_text(fields[name]) for name in _TEXT_FIELDS if fields.get(name)), "")


def _read(fields: Fields) -> NewAlert:
    if isinstance(fields.get("labels"), dict) and not _message(fields):
        return _of_alertmanager(fields)
    monitor, beat = fields.get("monitor"), fields.get("heartbeat")
    states = (_KUMA_DOWN, _KUMA_UP)
    if isinstance(monitor, dict) and isinstance(beat, dict) and beat.get("status") in states:
        return _of_uptime_kuma(fields, monitor, beat)
    priority = _text(fields.get("priority")).strip()[:9].partition(".")[0]
    return _alert(
        _message(fields),
        _text(fields.get("title")),
        is_urgent=_is_urgent(fields)
        or (priority.isdecimal() and int(priority) >= _URGENT_PRIORITY),
        is_resolved=fields.get("status") == "resolved",
    )


def _of_alertmanager(fields: Fields) -> NewAlert:
    """Grafana's have the same shape."""
    labels, notes = dict(fields["labels"]), fields.get("annotations")
    identity = _text(fields.get("fingerprint")) or json.dumps(labels, sort_keys=True)
    machine = next((labels[name] for name in _MACHINE_LABELS if labels.get(name)), "")
    title = " · ".join(filter(None, map(_text, (labels.pop("alertname", "Alert"), machine))))
    notes = notes if isinstance(notes, dict) else {}
    told = sorted((name for name in notes if not name.startswith("__")), key="summary".__ne__)
    details = ", ".join(f"{name}={_text(value)}" for name, value in labels.items())
    return _alert(
        "\n".join([*(_text(notes[name]) for name in told), details]),
        title,
        identity,
        is_urgent=_is_urgent(labels),
        is_resolved=fields.get("status") == "resolved",
    )


def _of_uptime_kuma(fields: Fields, monitor: Fields, beat: Fields) -> NewAlert:
    """Its monitor holds passwords and headers too, so only these fields are taken."""
    place = _text(monitor.get("hostname") or monitor.get("url")).removesuffix("https://")
    place = re.sub(r"^(\s*\w+://)\S*@", r"\1", place)
    return _alert(
        "\n".join([_text(fields.get("msg") or beat.get("msg")), place]),
        _text(monitor.get("name")),
        f"kuma {_text(monitor.get('id'))} {_text(monitor.get('name'))}",
        is_resolved=beat["status"] == _KUMA_UP,
    )


def _alert(
    text: str,
    title: str = "",
    identity: str = "",
    *,
    is_urgent: bool = False,
    is_resolved: bool = False,
) -> NewAlert:
    """With no `identity`, alerts are the same if they differ only in dates and times."""
    text, title = clean(text).strip(), " ".join(clean(title[:1000]).split())
    if fenced := re.fullmatch(r"(?s)```\w*\n(.*)```", text):  # as Proxmox sends it
        text = fenced[1].strip()
    if not title:
        first, _, rest = text.partition("\n")
        title, text = first.strip(), rest.strip() if len(first) <= _TITLE_CHARS else text
    if not title:
        raise InputError("The alert has no text. Send it as `message`, or as the whole body.")
    text, _ = condense(text, _TEXT_TOKENS, TokenScale())
    title = title if len(title) <= _TITLE_CHARS else f"{title[:_TITLE_CHARS]}…"
    identity = identity or _MOMENT.sub("", f"{title}\n{text}")
    urgency = Urgency.URGENT if is_urgent else Urgency.USUAL
    if is_about_a_failing_disk(f"{title}\n{text}"):
        urgency = Urgency.FAILING_DISK
    key = hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:32]
    return NewAlert(key, title, text, urgency, is_resolved)


def _is_urgent(fields: Fields) -> bool:
    return _text(fields.get("severity")).lower() in _URGENT_SEVERITIES


def _text(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)
