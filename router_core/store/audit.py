"""The log of every call to a tool."""

from dataclasses import astuple, dataclass
from datetime import datetime

from router_core.store.database import Repository, stamp
from router_core.types import CallOutcome, ToolUse, TurnRequest, utc_now

_USE = "name, arguments, outcome, detail, milliseconds, changes_things"


@dataclass(frozen=True)
class AuditEntry:
    id: int
    at: datetime
    person: str
    session_key: str
    use: ToolUse


class Audit(Repository):
    async def add(self, ask: TurnRequest, use: ToolUse, *, reaches_outside: bool) -> int:
        who = (ask.chat.person, ask.chat.scope, ask.chat.session_key)
        inbox_id = next(iter(ask.inbox_ids), None)
        [(number,)] = await self._db.write(
            "INSERT INTO tool_calls"
            f" (created_at, person, scope, session_key, inbox_id, reaches_outside, {_USE})"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
            (stamp(utc_now()), *who, inbox_id, reaches_outside, *astuple(use)),
        )
        return int(number)

    async def update(self, number: int, use: ToolUse) -> None:
        await self._db.write(
            "UPDATE tool_calls SET outcome = ?, detail = ?, milliseconds = ? WHERE id = ?",
            (use.outcome, use.detail, use.milliseconds, number),
        )

    async def started_for(self, inbox_id: int) -> list[ToolUse]:
        """The calls made for an update that may have had an effect."""
        rows = await self._db.rows(
            f"SELECT {_USE} FROM tool_calls WHERE inbox_id = ?"
            " AND (reaches_outside OR changes_things)"
            " AND outcome IN ('done', 'failed', 'timed_out', 'interrupted') ORDER BY id",
            (inbox_id,),
        )
        return [_use(*row) for row in rows]

    async def latest(self, limit: int, *, only_outside: bool) -> list[AuditEntry]:
        """The latest entries, oldest first."""
        rows = await self._db.rows(
            f"SELECT id, created_at, person, session_key, {_USE} FROM tool_calls"
            " WHERE reaches_outside >= ? ORDER BY id DESC LIMIT ?",
            (only_outside, limit),
        )
        return [
            AuditEntry(number, datetime.fromisoformat(at), person, key, _use(*use))
            for number, at, person, key, *use in reversed(rows)
        ]


def _use(name: str, arguments: str, outcome: str, detail: str, ms: int, changes: int) -> ToolUse:
    return ToolUse(name, arguments, CallOutcome(outcome), detail, ms, bool(changes))
