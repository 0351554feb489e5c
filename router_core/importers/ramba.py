"""Makes facts and conversations of the rows of a RAMBA v4.7 database."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from router_core.importers.history import author_of
from router_core.importers.ramba_values import Cells, structure
from router_core.importers.records import clean
from router_core.store.ramba import Conversation
from router_core.store.ramba_file import FACTS, NEEDED_COLUMNS, SESSIONS, RambaFile, open_ramba
from router_core.text.tags import MAX_FACT_CHARS
from router_core.types import (
    FAST,
    GLOBAL,
    OWNER,
    ImportedMessage,
    NewFact,
    Origin,
    Role,
    Scope,
    Source,
    utc_now,
)

_T = TypeVar("_T")

_KINDS = {FACTS: ("Fact", "id"), SESSIONS: ("Session", "session_id")}
_NOT_SPEAKERS = ("system", "developer", "tool", "function")
_SPEAKERS = {"human": "user", "ai": "assistant", "model": "assistant"}
_TIME_NAMES = ("timestamp", "created_at", "time", "ts")


class DamagedRow(Exception):
    """Says why, without quoting the row."""


@dataclass
class RambaReader:
    """Gives the readable rows, and reports those that were repaired or skipped."""

    _file: RambaFile
    _report: Callable[[str], None]
    skipped: int = 0

    def facts(self, scope: Scope) -> list[NewFact]:
        return list(self._read(FACTS, partial(read_fact, scope=scope)))

    def conversations(self, models: Mapping[Role, str]) -> Iterator[Conversation]:
        return self._read(SESSIONS, partial(read_conversation, models=models))

    def _read(self, table: str, read: Callable[[Cells], _T]) -> Iterator[_T]:
        kind, id_column = _KINDS[table]
        if table not in self._file.tables:
            columns = " and ".join(NEEDED_COLUMNS[table])
            self._report(
                f"There is no table {table} with {columns}, so no {kind.lower()}s are imported."
            )
        for number, row in enumerate(self._file.rows(table), 1):
            cells, key = Cells(row, utc_now()), row.get(id_column)
            row_id = key.decode(errors="replace") if isinstance(key, bytes) else key
            name = f"{kind} in row {number}" if row_id in (None, "") else f"{kind} {row_id!r}"
            try:
                value = read(cells)
            except DamagedRow as error:
                self.skipped += 1
                self._report(f"{name} is skipped: {error}.")
                continue
            for remark in cells.corrections:
                self._report(f"{name}: {remark}.")
            yield value


@contextmanager
def read_ramba(path: Path, report: Callable[[str], None]) -> Iterator[RambaReader]:
    with open_ramba(path) as file:
        yield RambaReader(file, report)


def read_fact(cells: Cells, scope: Scope) -> NewFact:
    if not (text := cells.text("fact").strip()):
        raise DamagedRow("it has no text")
    if len(text) > MAX_FACT_CHARS:
        raise DamagedRow(f"a fact may have {MAX_FACT_CHARS} characters; split this one")
    tags, its_scope = cells.tags("tags"), cells.text("scope").strip().lower()
    tags += [] if its_scope in ("", GLOBAL, OWNER) else [its_scope]
    created, updated = cells.time("created_at"), cells.time("updated_at")
    return NewFact(
        text,
        scope,
        tuple(dict.fromkeys(tags)),
        cells.share("importance", 0.5),
        created_at=created or updated,
        updated_at=updated,
        last_used_at=cells.time("last_used_at"),
        use_count=cells.count("use_count"),
        origin=Origin(Source.IMPORTED),
    )


def read_conversation(cells: Cells, models: Mapping[Role, str]) -> Conversation:
    """`models` has every role of ours. System prompts and tools' results are left out."""
    if not (name := cells.text("session_id")).strip():
        raise DamagedRow("it has no session_id")
    created, updated = cells.time("created_at"), cells.time("updated_at")
    messages: list[ImportedMessage] = []
    items, unreadable = _items(cells.text("messages_json").strip()), 0
    for item in items:
        try:
            said = list(_said(item))
        except DamagedRow:
            unreadable += 1
            continue
        own = Cells(item if isinstance(item, dict) else {}, cells.now)
        at = next(filter(None, map(own.time, _TIME_NAMES)), None)
        # A session's two dates are those of its first exchange and of its last.
        at = at or (created if len(messages) < 2 else updated) or updated or created
        for speaker, text in said:
            if text and speaker.lower() not in _NOT_SPEAKERS:
                author = author_of(_SPEAKERS.get(speaker.lower(), speaker))
                messages.append(ImportedMessage(name, None, *author, text, at))
    if unreadable and not messages:
        raise DamagedRow("nothing in messages_json has a role and a content")
    if unreadable:
        cells.corrections.append(
            f"{unreadable} of {len(items)} messages are unreadable, and left out"
        )
    model = cells.text("model").strip()
    return Conversation(name, _role(cells, model, models), model, messages)


def _role(cells: Cells, model: str, models: Mapping[Role, str]) -> Role:
    if (given := Role(cells.text("role").strip().upper())) in models:
        return given
    role = next((role for role, its in models.items() if its == model), FAST)
    if given:
        cells.corrections.append(f"its role is not one of ours, so it is {role}")
    return role


def _items(text: str) -> list[Any]:
    try:
        value = structure(text or "[]")
    except ValueError as error:
        raise DamagedRow(f"messages_json is not valid JSON: {error}") from None
    if isinstance(value, dict):
        value = value.get("messages", value.get("history", [value] if value else []))
    if not isinstance(value, list | tuple | None):
        raise DamagedRow("messages_json is not a list of messages")
    return list(value or ())


def _said(item: Any) -> Iterator[tuple[str, str]]:
    match item:
        case {"role": str(role), "content": content} | {"role": str(role), "text": content}:
            yield clean(role).strip(), _text(content)
        case {"role": str(role), "parts": content} | {"type": str(role), "content": content}:
            yield clean(role).strip(), _text(content)
        case {"role": str(), "tool_calls": _} | {"role": str(), "images": _}:
            pass
        case {"user": question, "assistant": answer}:
            yield from (("user", _text(question)), ("assistant", _text(answer)))
        case ["user" | "assistant" | "system" | "tool" as role, content]:
            yield role, _text(content)
        case _:
            raise DamagedRow


def _text(content: Any) -> str:
    parts = map(_part, content if isinstance(content, list) else [content])
    return clean("\n".join(filter(None, parts))).strip()


def _part(part: Any) -> str:
    match part:
        case str(text) | {"text": str(text)}:
            return text
        case int() | float():
            return str(part)
        case None | {"type": str()}:  # an image, or a call to a tool
            return ""
    raise DamagedRow
