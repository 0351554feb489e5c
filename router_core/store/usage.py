"""Usage statistics per day, person, role and model. They outlive the traces they come from."""

from dataclasses import dataclass
from datetime import date, datetime, tzinfo

from router_core.store.database import Repository
from router_core.store.turns import TRACE_JSON

_BATCH = 500


@dataclass(frozen=True)
class Usage:
    day: str
    person: str
    role: str
    model: str
    verdict: str
    turns: int
    prompt_tokens: int
    answer_tokens: int
    latency_ms: int
    escalations: int


class UsageStore(Repository):
    async def refresh(self, zone: tzinfo) -> None:
        """Add every turn that is not counted yet, however old it is."""
        while await self._count_batch(zone) == _BATCH:
            pass

    async def since(self, day: date) -> list[Usage]:
        rows = await self._db.rows(
            "SELECT * FROM usage WHERE day >= ? ORDER BY day", (day.isoformat(),)
        )
        return [Usage(**row) for row in rows]

    async def _count_batch(self, zone: tzinfo) -> int:
        async with self._db.transaction() as tx:
            turns = await tx.execute_fetchall(
                "UPDATE turns SET counted = 1"
                " WHERE id IN (SELECT id FROM turns WHERE NOT counted LIMIT ?)"
                " RETURNING created_at, person, trace",
                (_BATCH,),
            )
            values = [_usage_of(*turn, zone=zone) for turn in turns]
            await tx.executemany(
                "INSERT INTO usage VALUES (?, ?, ?, ?, ?, 1, ?, ?, ?, ?)"
                " ON CONFLICT DO UPDATE SET turns = turns + 1,"
                " prompt_tokens = prompt_tokens + excluded.prompt_tokens,"
                " answer_tokens = answer_tokens + excluded.answer_tokens,"
                " latency_ms = latency_ms + excluded.latency_ms,"
                " escalations = escalations + excluded.escalations",
                values,
            )
        return len(values)


def _usage_of(at: str, person: str, stored: str, *, zone: tzinfo) -> tuple[object, ...]:
    trace = TRACE_JSON.validate_json(stored)
    day = datetime.fromisoformat(at).astimezone(zone).date().isoformat()
    key = (day, person, trace.role, trace.model, trace.verdict.value)
    return (*key, trace.prompt_tokens, trace.answer_tokens, trace.latency_ms, trace.escalated)
