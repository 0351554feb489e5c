"""Reads all that is stored about one person."""

import json
from collections.abc import Sequence
from typing import Any

from router_core.store.belongings import TABLES
from router_core.store.database import Database
from router_core.types import Scope

_JSON_COLUMNS = ("tags", "was", "new", "chosen")


class Export:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def tables(self, *, scopes: Sequence[Scope]) -> dict[str, list[dict[str, Any]]]:
        """By table. Vectors and images are left out."""
        own = (json.dumps(scopes),)
        queries = [(f"SELECT * FROM {table} WHERE {where}", own) for table, where in TABLES.items()]
        return {
            table: [
                {
                    name: json.loads(value) if name in _JSON_COLUMNS else value
                    for name, value in dict(row).items()
                    if not isinstance(value, bytes)
                }
                for row in rows
            ]
            for table, rows in zip(TABLES, await self._db.rows_of_each(*queries), strict=True)
        }
