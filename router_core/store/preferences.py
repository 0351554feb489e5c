"""Each person's and each group's own settings."""

from pydantic import TypeAdapter

from router_core.store.database import Repository
from router_core.types import Preferences, Scope

_JSON = TypeAdapter(Preferences)


class PreferenceStore(Repository):
    async def of(self, scope: Scope) -> Preferences:
        rows = await self._db.look_up("SELECT chosen FROM preferences WHERE scope = ?", (scope,))
        return _JSON.validate_json(rows[0][0]) if rows else Preferences()

    async def put(self, scope: Scope, preferences: Preferences) -> None:
        chosen = _JSON.dump_json(preferences, exclude_defaults=True).decode()
        await self._db.write("REPLACE INTO preferences VALUES (?, ?)", (scope, chosen))
