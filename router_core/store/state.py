"""Small named values, as JSON."""

import json
from collections.abc import Sequence
from typing import Any

from router_core.store.database import Repository, Transaction, json_list

PAIRED_OWNER = "paired_owner"


class StateStore(Repository):
    async def get(self, key: str) -> Any:
        rows = await self._db.look_up("SELECT value FROM state WHERE key = ?", (key,))
        return json.loads(rows[0]["value"]) if rows else None

    async def put(self, key: str, value: object) -> None:
        await self._db.write("REPLACE INTO state VALUES (?, ?)", (key, json.dumps(value)))

    async def take(self, key: str) -> Any:
        """Returns the value and deletes it."""
        if (value := await self.get(key)) is not None:
            await self._db.write("DELETE FROM state WHERE key = ?", (key,))
        return value

    async def increment(self, key: str) -> None:
        await self._db.write(
            "INSERT INTO state VALUES (?, 1) ON CONFLICT DO UPDATE SET value = value + 1", (key,)
        )


async def get_state(tx: Transaction, key: str) -> Any:
    rows = await tx.execute_fetchall("SELECT value FROM state WHERE key = ?", (key,))
    return next((json.loads(value) for (value,) in rows), None)


async def put_state(tx: Transaction, key: str, value: object) -> None:
    await tx.execute("REPLACE INTO state VALUES (?, ?)", (key, json.dumps(value)))


async def drop_awaited(tx: Transaction, people: Sequence[str]) -> None:
    """Ends the dialogs that wait for these people, and not for a guest who took such a name."""
    await tx.execute(
        "DELETE FROM state WHERE EXISTS"
        " (SELECT 1 FROM json_each(?) WHERE state.key GLOB 'awaiting:*:' || atom"
        " AND state.key NOT GLOB '*:guest:' || atom)",
        (json_list(people),),
    )
