"""Who the owner is. When that changes, the scope `owner` is emptied into the former one's own."""

from router_core.store.database import Database, Transaction
from router_core.store.ledger import OwnerChanged, Unpaired, recorded
from router_core.store.state import PAIRED_OWNER, StateStore, drop_awaited, get_state, put_state
from router_core.types import OWNER, Scope, user_scope

_HOLDER = "owner_scope_holder"
_HANDS_OVER = "owner_hands_over"
_COLUMNS = {
    "scope": (
        "sessions messages message_vectors facts fact_versions proposals searches folders"
        " documents reminders list_items preferences tool_calls watches alerts"
    ),
    "person": "messages turns reminders tool_calls chat_messages watches",
    "author": "facts documents list_items",
}
_USAGE_SUMS = ("turns", "prompt_tokens", "answer_tokens", "latency_ms", "escalations")


class Ownership:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._state = StateStore(db)

    async def owner_id(self, configured_id: int | None) -> int | None:
        """Whoever paired, or else the configured one. A new one gets no earlier owner's data."""
        owner_id: int | None = await self._state.get(PAIRED_OWNER) or configured_id
        if owner_id and owner_id != await self._state.get(_HOLDER):
            await self._change(OwnerChanged(owner_id, by_pairing=False))
        return owner_id

    async def pair(self, user_id: int) -> None:
        await self._change(OwnerChanged(user_id, by_pairing=True))

    async def unpair(self, configured_id: int | None, *, hands_over: bool) -> int | None:
        """Returns who was paired."""
        paired: int | None = await self._state.get(PAIRED_OWNER)
        async with recorded(self._db, act := Unpaired(configured_id, hands_over)) as tx:
            await unpair(tx, act)
        return paired

    async def _change(self, act: OwnerChanged) -> None:
        async with recorded(self._db, act) as tx:
            await change_owner(tx, act)


async def change_owner(tx: Transaction, act: OwnerChanged) -> None:
    if act.by_pairing:
        await put_state(tx, PAIRED_OWNER, act.owner_id)
    await _pass_scope_to(tx, act.owner_id)
    await put_state(tx, _HANDS_OVER, False)


async def unpair(tx: Transaction, act: Unpaired) -> None:
    await put_state(tx, PAIRED_OWNER, None)
    await put_state(tx, _HANDS_OVER, act.hands_over)
    if not act.hands_over:
        await _pass_scope_to(tx, act.owner_id)


async def _pass_scope_to(tx: Transaction, new_id: int | None) -> None:
    if (holder := await get_state(tx, _HOLDER)) == new_id:
        return
    hands_over = await get_state(tx, _HANDS_OVER)
    for table in ("reminders", "watches") if holder else ():
        # What was set outside Telegram is delivered to whoever is the owner.
        await tx.execute(
            f"UPDATE {table} SET session_key = ?"
            " WHERE scope = ? AND (session_key GLOB 'telegram:*') = ?",
            (f"telegram:{new_id if hands_over else holder}", OWNER, bool(hands_over)),
        )
    if holder and not hands_over:
        await _move(tx, OWNER, user_scope(holder))
    if new_id:
        await _move(tx, user_scope(new_id), OWNER)
    await put_state(tx, _HOLDER, new_id)


async def _move(tx: Transaction, old: Scope, new: Scope) -> None:
    """Moves all rows between scopes. A duplicate in the new scope is replaced."""
    # Their records name the old scope throughout.
    await tx.execute("DELETE FROM deeds WHERE ?1 IN (scope, person)", (old,))
    for column, tables in _COLUMNS.items():
        for table in tables.split():
            await tx.execute(
                f"UPDATE OR REPLACE {table} SET {column} = ?2 WHERE {column} = ?1", (old, new)
            )
    for table, column in (("fact_versions", "was"), ("proposals", "new")):
        for field in ("$.scope", "$.author"):
            await tx.execute(
                f"UPDATE {table} SET {column} = json_set({column}, ?3, ?2)"
                f" WHERE json_extract({column}, ?3) = ?1",
                (old, new, field),
            )
    await tx.execute(
        "UPDATE OR REPLACE corrections SET person = ?2 || substr(person, length(?1) + 1)"
        " WHERE person = ?1 OR person GLOB ?1 || '@*'",
        (old, new),
    )
    sums = ", ".join(f"{name} = {name} + excluded.{name}" for name in _USAGE_SUMS)
    await tx.execute(
        f"INSERT INTO usage SELECT day, ?2, role, model, verdict, {', '.join(_USAGE_SUMS)}"
        f" FROM usage WHERE person = ?1 ON CONFLICT DO UPDATE SET {sums}",
        (old, new),
    )
    await tx.execute("DELETE FROM usage WHERE person = ?", (old,))
    await drop_awaited(tx, [old])
