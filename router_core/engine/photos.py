"""Prepares a message's photos for a model that sees or, if none does, attaches their text."""

import asyncio
from dataclasses import replace

from router_core.documents.paged import read_photos
from router_core.errors import NoText, NoVision
from router_core.images import MODEL_SIDE, as_jpeg
from router_core.inference.pool import ServerPool
from router_core.store import Store
from router_core.types import Session, TurnRequest, utc_now
from router_core.types.files import Refusal, Refused


async def with_photos_prepared(
    ask: TurnRequest, session: Session, pool: ServerPool, store: Store
) -> TurnRequest:
    """Raises `NoVision` if they can be neither seen nor read."""
    try:
        await pool.vision_roles()
    except NoVision:
        return await _as_a_document(ask, session, store)
    scaled = await asyncio.to_thread(lambda: [as_jpeg(i, MODEL_SIDE) or i for i in ask.images])
    return replace(ask, images=tuple(scaled))


async def _as_a_document(ask: TurnRequest, session: Session, store: Store) -> TurnRequest:
    """A document is quoted, so nothing in it passes for the person's own words."""
    try:
        reading = await asyncio.to_thread(read_photos, ask.images)
    except Refused as refusal:
        raise (NoVision if refusal.reason is Refusal.SCANNED else NoText)() from None
    now, chat = utc_now(), ask.chat
    await store.documents.attach(
        reading, chat.scope, now, session_id=session.id, author=chat.person
    )
    # A file that is newer than the last turn would be taken for the next question's too.
    return replace(ask, images=(), at=max(ask.at, now))
