"""All that is stored about one person, and erasing it."""

import json
from collections.abc import Sequence

from router_core.store.database import Database
from router_core.types import Scope

_OWN = "(SELECT value FROM json_each(?1))"
_BY_SCOPE, _BY_PERSON = f"scope IN {_OWN}", f"person IN {_OWN}"
# In an order in which they can be deleted. What is derived from these rows goes with them.
TABLES = {
    "messages": f"{_BY_SCOPE} OR {_BY_PERSON}",
    "passages": f"document_id IN (SELECT id FROM documents WHERE {_BY_SCOPE})",
    "documents": _BY_SCOPE,
    "folders": _BY_SCOPE,
    "sessions": _BY_SCOPE,
    "fact_versions": _BY_SCOPE,
    "proposals": _BY_SCOPE,
    "facts": _BY_SCOPE,
    "reminders": f"{_BY_SCOPE} OR {_BY_PERSON}",
    "preferences": _BY_SCOPE,
    "searches": _BY_SCOPE,
    "corrections": f"substr(person, 1, instr(person || '@', '@') - 1) IN {_OWN}",
    "usage": _BY_PERSON,
    # What an admin had done to the host stays in the audit log.
    "tool_calls": f"{_BY_PERSON} AND NOT reaches_outside",
}


class Belongings:
    """`scopes` are the person's own, which are also their names as a person."""

    def __init__(self, db: Database) -> None:
        self._db = db

    async def erase(self, *, scopes: Sequence[Scope]) -> bool:
        """Gives whether the bytes are gone from the files yet."""
        own = (json.dumps(scopes),)
        async with self._db.transaction() as tx:
            # A group's summaries may retell what the person said there.
            await tx.execute(
                "DELETE FROM messages WHERE author = 'summary'"
                f" AND session_id IN (SELECT session_id FROM messages WHERE {_BY_PERSON})",
                own,
            )
            # Or a trace of each would stay, and keep them from importing their files again.
            await tx.execute(f"UPDATE messages SET import_key = NULL WHERE {_BY_SCOPE}", own)
            for table, where in TABLES.items():
                await tx.execute(f"DELETE FROM {table} WHERE {where}", own)
            await tx.execute(
                "DELETE FROM state WHERE EXISTS"
                " (SELECT 1 FROM json_each(?1) WHERE state.key GLOB 'awaiting:*:' || atom)",
                own,
            )
            for index in ("message_words", "passage_words"):
                await tx.execute(f"INSERT INTO {index} ({index}) VALUES ('optimize')")
        return await self._db.empty_log()
