"""The only SQL. Rows leave as dataclasses, and what is private is read by scope."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from router_core.store.alerts import AlertStore
from router_core.store.archive import Archive
from router_core.store.archive_index import ArchiveIndex
from router_core.store.audit import Audit
from router_core.store.backups import Backups
from router_core.store.corrections import CorrectionStore
from router_core.store.database import Database
from router_core.store.deeds import DeedStore
from router_core.store.documents import DocumentStore
from router_core.store.erasure import Erasure
from router_core.store.facts import FactStore
from router_core.store.images import ImageStore
from router_core.store.inbox import Inbox
from router_core.store.ledger import reconcile
from router_core.store.lists import ListStore
from router_core.store.members import MemberStore
from router_core.store.mentions import MentionStore
from router_core.store.opening import open_database
from router_core.store.ownership import Ownership
from router_core.store.preferences import PreferenceStore
from router_core.store.proposals import ProposalStore
from router_core.store.ramba import RambaStore
from router_core.store.reminders import ReminderStore
from router_core.store.retention import Retention
from router_core.store.searches import SearchStore
from router_core.store.sessions import SessionStore
from router_core.store.state import StateStore
from router_core.store.transcripts import TranscriptStore
from router_core.store.turns import TurnStore
from router_core.store.usage import UsageStore
from router_core.store.user_data import Export, UserData
from router_core.store.versions import VersionStore
from router_core.store.watches import WatchStore
from router_core.store.windows import WindowStore


class Store:
    def __init__(self, db: Database) -> None:
        self.db = db
        self.alerts = AlertStore(db)
        self.archive = Archive(db)
        self.archive_index = ArchiveIndex(db)
        self.audit = Audit(db)
        self.backups = Backups(db.path)
        self.user_data = UserData(db)
        self.mentions = MentionStore(db)
        self.corrections = CorrectionStore(db)
        self.deeds = DeedStore(db)
        self.documents = DocumentStore(db)
        self.erasure = Erasure(db)
        self.export = Export(db)
        self.facts = FactStore(db)
        self.images = ImageStore(db)
        self.inbox = Inbox(db)
        self.lists = ListStore(db)
        self.members = MemberStore(db)
        self.ownership = Ownership(db)
        self.preferences = PreferenceStore(db)
        self.proposals = ProposalStore(db)
        self.ramba = RambaStore(db)
        self.reminders = ReminderStore(db)
        self.retention = Retention(db)
        self.searches = SearchStore(db)
        self.sessions = SessionStore(db)
        self.state = StateStore(db)
        self.transcripts = TranscriptStore(db)
        self.turns = TurnStore(db)
        self.usage = UsageStore(db)
        self.versions = VersionStore(db)
        self.watches = WatchStore(db)
        self.windows = WindowStore(db)


@asynccontextmanager
async def open_store(path: Path) -> AsyncIterator[Store]:
    async with open_database(path) as db:
        await reconcile(db)
        yield Store(db)
