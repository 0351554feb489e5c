"""Attaches a file that was sent, or a page that was read, to a conversation."""

from datetime import datetime

from router_core.store.documents import DocumentStore
from router_core.types import Caller, Session
from router_core.types.files import Attached, ParsedFile


async def attach(
    documents: DocumentStore,
    file: ParsedFile,
    caller: Caller,
    session: Session,
    at: datetime,
    *,
    keeps: bool,
) -> Attached:
    scope, may_change = caller.chat.scope, caller.may_change
    document, replaced = await documents.attach(
        file, scope, at, session_id=session.id, author=caller.chat.person, may_change=may_change
    )
    if keeps and may_change(document.author):
        document = await documents.keep(document, scopes=[scope], may_change=may_change) or document
    return Attached(file, document, replaced)
