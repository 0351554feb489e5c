"""Attaches a file to a conversation, and lists, reuses, keeps and removes documents."""

import asyncio
from dataclasses import dataclass
from typing import Literal

from router_core.documents.attaching import attach
from router_core.documents.reading import read
from router_core.errors import Rejected
from router_core.store import Store
from router_core.types import Caller, utc_now
from router_core.types.files import Attached, Document, Folder

IfTaken = Literal["replace", "both"]


@dataclass(frozen=True)
class Documents:
    _store: Store

    async def attach(self, caller: Caller, name: str, data: bytes, *, keeps: bool) -> Attached:
        """Raises `Refused` for a file that cannot be read."""
        reading = await asyncio.to_thread(read, name, data)
        session = await self._store.sessions.open(caller.chat, now := utc_now())
        return await attach(self._store.documents, reading, caller, session, now, keeps=keeps)

    async def listed(self, caller: Caller) -> list[Folder | Document]:
        return await self._store.documents.listed(scopes=caller.writable)

    async def open_session_id(self, caller: Caller) -> int | None:
        session = await self._store.sessions.find(caller.chat)
        return session.id if session else None

    async def attach_again(self, caller: Caller, document: Document) -> tuple[Document, bool]:
        """Returns it as stored, and whether it replaced an attachment."""
        require_sender(caller, document)
        now, scope = utc_now(), caller.chat.scope
        session = await self._store.sessions.open(caller.chat, now)
        attached = await self._store.documents.attach_again(
            document, scope, now, session_id=session.id, may_change=caller.may_change
        )
        if not attached:
            raise Rejected("docs.gone")
        return attached

    async def keep(self, caller: Caller, document: Document, if_taken: IfTaken | None) -> Document:
        """Returns it as it is now: not kept, if its name is taken and `if_taken` is None."""
        require_sender(caller, document)
        kept = await self._store.documents.keep(
            document, scopes=caller.writable, may_change=caller.may_change, if_taken=if_taken
        )
        if not kept:
            raise Rejected("docs.gone")
        return kept

    async def remove(self, caller: Caller, item: Folder | Document) -> bool:
        """Returns whether its bytes are gone yet from the database's files."""
        require_sender(caller, item)
        return await self._store.documents.remove(item, scopes=caller.writable)


def require_sender(caller: Caller, item: Folder | Document) -> None:
    caller.require_author(item.author if isinstance(item, Document) else None, "docs.not_yours")
