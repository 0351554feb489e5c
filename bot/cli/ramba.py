"""`strelka import-ramba`: a whole database of RAMBA's, less the rows that are damaged."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TypeVar

from bot.cli.data import app_with_embedder, embed_all
from router_core.importers.ramba import DamagedRow, read_conversation, read_fact
from router_core.importers.ramba_values import Cells
from router_core.store.ramba_file import FACTS, NEEDED_COLUMNS, SESSIONS, RambaFile, open_ramba
from router_core.types import GLOBAL, OWNER, utc_now

T = TypeVar("T")

_KINDS = {FACTS: ("Fact", "id"), SESSIONS: ("Session", "session_id")}
_PROGRESS_SESSIONS = 1000


async def import_ramba(file: Path, share: bool) -> int:
    counts, now = Counter[str](), utc_now()
    with open_ramba(file) as source:
        async with app_with_embedder() as app:
            store = app.store.ramba
            facts = _read(
                source, FACTS, partial(read_fact, scope=GLOBAL if share else OWNER), counts
            )
            counts.update(await store.add_facts(list(facts), now))

            models = {name: role.model for name, role in app.pool.roles.items()}
            sessions = _read(source, SESSIONS, partial(read_conversation, models=models), counts)
            for done, session in enumerate(sessions, 1):
                arrival = await store.add_conversation(session, now)
                known = len(session.messages) - arrival.added
                counts.update(sessions=bool(arrival.added), said=arrival.added, said_before=known)
                for front_end in arrival.taken:
                    _tell(
                        f"Session {session.name!r} has its own conversation here ({front_end}),"
                        " which stays as it is. RAMBA's messages are in the searchable history."
                    )
                if done % _PROGRESS_SESSIONS == 0:
                    _tell(f"Read {done} sessions. If you stop, run this again for the rest.")

            await app.memory.embed_missing()
            await embed_all(app.history.embed_missing, "messages")
    shared = f" Now shared: {counts['shared']}." if counts["shared"] else ""
    print(f"Facts added: {counts['added']}. Already known: {counts['known']}.{shared}")
    print(f"Messages added: {counts['said']}. Already known: {counts['said_before']}.")
    print(f"Sessions with new messages: {counts['sessions']}. Rows skipped: {counts['skipped']}.")
    return 0


def _read(
    source: RambaFile, table: str, read: Callable[[Cells], T], counts: Counter[str]
) -> Iterator[T]:
    """Yields the readable rows, and reports those that were repaired or skipped."""
    kind, id_column = _KINDS[table]
    if table not in source.tables:
        columns = " and ".join(NEEDED_COLUMNS[table])
        _tell(f"There is no table {table} with {columns}, so no {kind.lower()}s are imported.")
    for number, row in enumerate(source.rows(table), 1):
        cells, key = Cells(row, utc_now()), row.get(id_column)
        row_id = key.decode(errors="replace") if isinstance(key, bytes) else key
        name = f"{kind} in row {number}" if row_id in (None, "") else f"{kind} {row_id!r}"
        try:
            value = read(cells)
        except DamagedRow as error:
            counts["skipped"] += 1
            _tell(f"{name} is skipped: {error}.")
            continue
        for remark in cells.corrections:
            _tell(f"{name}: {remark}.")
        yield value


def _tell(text: str) -> None:
    print(text, file=sys.stderr)
