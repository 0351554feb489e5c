"""The only SQL. Rows leave as dataclasses, and what is private is read by scope."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from router_core.store.archive import Archive
from router_core.store.corrections import CorrectionStore
from router_core.store.database import Database, connect
from router_core.store.facts import FactStore
from router_core.store.inbox import Inbox
from router_core.store.migrate import migrate
from router_core.store.sessions import SessionStore
from router_core.store.state import StateStore
from router_core.store.turns import TurnStore
from router_core.store.usage import UsageStore


class Store:
    def __init__(self, db: Database) -> None:
        self.db = db
        self.archive = Archive(db)
        self.corrections = CorrectionStore(db)
        self.facts = FactStore(db)
        self.inbox = Inbox(db)
        self.sessions = SessionStore(db)
        self.state = StateStore(db)
        self.turns = TurnStore(db)
        self.usage = UsageStore(db)


@asynccontextmanager
async def open_store(path: Path) -> AsyncIterator[Store]:
    async with connect(path) as db:
        await migrate(db)
        yield Store(db)
