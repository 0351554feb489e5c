"""Finds the session that a client's messages continue, so that its summaries and cache serve."""

import asyncio
import logging
import uuid
from collections import OrderedDict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace

from aiohttp import web

from bot.app import App
from bot.http.openai.past import Past, copies_in, past_of
from bot.http.openai.transcript import Transcript, read_images
from bot.http.refusals import Refusal
from router_core.errors import StoreError
from router_core.store.client_copies import Copy
from router_core.store.transcripts import KeyedMessage
from router_core.types import ChatContext, Role, Session, utc_now

log = logging.getLogger(__name__)

_OURS = "v1/"
_REPLIES_HELD = 256


@dataclass(frozen=True)
class Conversation:
    chat: ChatContext
    past: Past
    is_retry: bool = False


class Conversations:
    def __init__(self, app: App) -> None:
        self._app = app
        self._store = app.store.transcripts
        self._in_use: set[str] = set()
        self._after_replies = OrderedDict[bytes, str]()

    async def note_stored(self) -> None:
        """At the start, for the conversations that an earlier release or a crash left unnoted."""
        for front_end in ("http", "guest"):
            await self._store.copies.note_stored(f"{front_end}:{_OURS}*")

    async def read(self, transcript: Transcript, home: ChatContext, *, with_words: bool) -> Past:
        copies = await asyncio.to_thread(copies_in, transcript)
        statuses = await self._store.copies.statuses(copies, scope=home.scope)
        return await asyncio.to_thread(
            past_of,
            transcript,
            statuses,
            home.scope,
            self._app.pool.roles,
            with_words=with_words,
        )

    @asynccontextmanager
    async def claim(self, past: Past, home: ChatContext) -> AsyncIterator[Conversation]:
        """Two requests with the same past are two branches, so only one gets its session."""
        retried = continued = None
        if last := past.last_answer:  # alone, the same question is a script's next run
            continued = self._after_replies.pop(last, None) or await self._find(last, home)
            retried = None if continued else await self._find(past.question.key, home)
        known = continued or retried or await self._find_by_its_end(past, home)
        name = known if known and known not in self._in_use else _OURS + uuid.uuid4().hex
        self._in_use.add(name)
        try:
            yield Conversation(replace(home, session_id=name), past, is_retry=name == retried)
        finally:
            self._in_use.discard(name)

    @asynccontextmanager
    async def prepared(self, conversation: Conversation, role: Role | None) -> AsyncIterator[None]:
        """Around a turn. The request's `role` holds for that turn, and `/model`'s after it."""
        sessions, session = self._app.store.sessions, await self._session_for(conversation)
        # A client that drops its oldest messages drops its `/model` too.
        standing = conversation.past.pinned or session.pinned_role
        standing = None if standing == "AUTO" else standing
        if (role or standing) != session.pinned_role:
            await sessions.pin(session, role or standing)
        try:
            yield
        except BaseException as error:
            was_stopped = isinstance(error, Refusal) and error.code == "model_stopped"
            await asyncio.shield(self._note_failure(conversation, was_stopped=was_stopped))
            raise
        finally:
            if role and role != standing:
                await asyncio.shield(sessions.pin(session, standing))

    async def note_turn(self, conversation: Conversation, turn_id: int, sent: str) -> None:
        past, scope = conversation.past, conversation.chat.scope
        answer = KeyedMessage(past.key_after(sent), sent)
        await self._store.name_turn(turn_id, past.question, answer, scope=scope)

    async def note_reply(self, conversation: Conversation, sent: str) -> None:
        """A command stores no turn, and the next message may answer its question."""
        past, chat = conversation.past, conversation.chat
        self._after_replies[past.key_after(sent)] = chat.session_id
        if len(self._after_replies) > _REPLIES_HELD:
            self._after_replies.popitem(last=False)
        try:
            await self._store.copies.keep_out(Copy(past.question.text, sent), scope=chat.scope)
        except StoreError as error:  # the command is done, and its reply may explain the trouble
            log.warning("A command's reply was not noted. %s", error)

    async def _session_for(self, conversation: Conversation) -> Session:
        """One that has had no turn is given the client's history."""
        store, chat, now = self._app.store, conversation.chat, utc_now()
        session = await store.sessions.find(chat) or await store.sessions.open(chat, now)
        if (recent := conversation.past.exchanges) and not await store.turns.last(chat):
            roles = self._app.router.route_dialogue([asked.text for asked, _ in recent], {})
            exchanges = [(*pair, its) for pair, its in zip(recent, roles, strict=True)]
            images: tuple[bytes, ...] = ()
            if urls := recent[-1][0].image_urls:
                with suppress(Refusal):  # it was refused when it was sent, or sent elsewhere
                    images = await asyncio.to_thread(read_images, urls)
            await self._store.begin_with(session, chat, exchanges, images, now)
        return session

    async def _note_failure(self, conversation: Conversation, *, was_stopped: bool) -> None:
        """The client keeps a question that got no answer."""
        store, chat, text = self._app.store, conversation.chat, conversation.past.question.text
        await self._store.copies.note_stored(chat.session_key)
        if was_stopped:
            # `/stop` leaves the question in the archive, and `/erase_me` does not.
            last = await store.archive.last_question(await store.sessions.find(chat))
            if not last or last.text != text:
                await self._store.copies.keep_out(Copy(text, ""), scope=chat.scope)

    async def _find(self, key: bytes, home: ChatContext) -> str | None:
        return _session_id(await self._store.session_ending_with(key, scope=home.scope))

    async def _find_by_its_end(self, past: Past, home: ChatContext) -> str | None:
        """Many clients drop their oldest messages, which changes every key, as an erasure does."""
        if len(past.archived) < 2:  # one greeting is like another
            return None
        prefix = f"{home.front_end}:{_OURS}"
        return _session_id(await self._store.session_like(past.archived, prefix, scope=home.scope))


def _session_id(key: str | None) -> str | None:
    return key and key.partition(":")[2]


CONVERSATIONS = web.AppKey("conversations", Conversations)
