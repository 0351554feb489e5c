"""Small named values, as JSON."""

import json
from typing import Any

from router_core.store.database import Database


class StateStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def get(self, key: str) -> Any:
        rows = await self._db.rows("SELECT value FROM state WHERE key = ?", (key,))
        return json.loads(rows[0]["value"]) if rows else None

    async def put(self, key: str, value: object) -> None:
        await self._db.write("REPLACE INTO state VALUES (?, ?)", (key, json.dumps(value)))
