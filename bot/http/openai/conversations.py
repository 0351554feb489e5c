"""Finds the session that a client's messages continue, so that its summaries and cache serve."""

import asyncio
import hashlib
import logging
import uuid
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace

from aiohttp import web
from cachetools import LRUCache, TTLCache

from bot.app import App
from bot.http.errors import ApiError
from bot.http.openai.history import ClientHistory, copies_in, history_of
from bot.http.openai.transcript import Transcript, read_images
from router_core.actions.deeds import Deed
from router_core.errors import StoreError
from router_core.routing.decision import PastTurn
from router_core.store.client_copies import Copy
from router_core.store.transcripts import KeyedMessage
from router_core.types import ChatContext, Role, Session, TurnRequest, utc_now

log = logging.getLogger(__name__)

_PREFIX = "v1/"
_REPLIES_HELD = 256
_REGENERATED_WITHIN_SECONDS = 600


@dataclass(frozen=True)
class Conversation:
    chat: ChatContext
    history: ClientHistory
    is_retry: bool = False


class Conversations:
    def __init__(self, app: App) -> None:
        self._app = app
        self._store = app.store.transcripts
        self._in_use: set[str] = set()
        self._after_replies = LRUCache[bytes, str](_REPLIES_HELD)
        self._orders: TTLCache[tuple[str, bytes], tuple[ChatContext, list[int]]] = TTLCache(
            _REPLIES_HELD, _REGENERATED_WITHIN_SECONDS
        )

    async def note_stored(self) -> None:
        """Records the digests of conversations that an earlier release or a crash left out."""
        for front_end in ("http", "guest"):
            await self._store.copies.note_stored(f"{front_end}:{_PREFIX}*")

    async def read(
        self, transcript: Transcript, caller_chat: ChatContext, *, with_words: bool
    ) -> ClientHistory:
        copies = await asyncio.to_thread(copies_in, transcript)
        statuses = await self._store.copies.statuses(copies, scope=caller_chat.scope)
        return await asyncio.to_thread(
            history_of,
            transcript,
            statuses,
            caller_chat.scope,
            self._app.pool.roles,
            with_words=with_words,
        )

    @asynccontextmanager
    async def claim(
        self, history: ClientHistory, caller_chat: ChatContext, chat_id: str
    ) -> AsyncIterator[Conversation]:
        """Two requests with the same history are two branches, so only one gets its session."""
        prefix, retried, continued = _prefix_for(chat_id), None, None
        if history.begun:
            retried = await self._find(history.key_after(history.begun), caller_chat)
        if not retried and (last := history.last_answer):
            continued = self._after_replies.pop(last, None) or await self._find(last, caller_chat)
            retried = None if continued else await self._find(history.question.key, caller_chat)
        elif not retried and chat_id:  # in no chat, the same question is a script's next run
            asked_in = await self._find(history.question.key, caller_chat)
            retried = asked_in if asked_in and asked_in.startswith(prefix) else None
        known = continued or retried or await self._find_by_its_end(history, caller_chat)
        name = known if known and known not in self._in_use else prefix + uuid.uuid4().hex
        self._in_use.add(name)
        try:
            yield Conversation(
                replace(caller_chat, session_id=name), history, is_retry=name == retried
            )
        finally:
            self._in_use.discard(name)

    @asynccontextmanager
    async def prepared(self, conversation: Conversation, role: Role | None) -> AsyncIterator[None]:
        """Wraps a turn. The request's `role` holds for that turn, and `/model`'s after it."""
        sessions, session = self._app.store.sessions, await self._session_for(conversation)
        # A client that drops its oldest messages drops its `/model` too.
        standing = conversation.history.pinned or session.pinned_role
        standing = None if standing == "AUTO" else standing
        if (role or standing) != session.pinned_role:
            await sessions.pin(session, role or standing)
        try:
            yield
        except BaseException as error:
            was_stopped = isinstance(error, ApiError) and error.code == "model_stopped"
            await asyncio.shield(self._note_failure(conversation, was_stopped=was_stopped))
            raise
        finally:
            if role and role != standing:
                await asyncio.shield(sessions.pin(session, standing))

    async def to_continue(self, conversation: Conversation, ask: TurnRequest) -> TurnRequest:
        """The answer's own model writes on, from its own text: a copy may have notes around it."""
        history, chat = conversation.history, conversation.chat
        ask = replace(ask, begun=history.begun, continues=True)
        if not (ask.again and (last := await self._app.store.turns.last(chat))):
            return ask
        is_unedited = await self._find(history.key_after(history.begun), chat) == chat.session_id
        if is_unedited and history.begun.strip() != last.answer.strip():
            ask = replace(ask, begun=last.answer)
        return replace(ask, role=last.trace.role)

    async def note_turn(self, conversation: Conversation, turn_id: int, sent: str) -> None:
        history, scope = conversation.history, conversation.chat.scope
        answer = KeyedMessage(history.key_after(history.begun + sent), history.begun + sent)
        await self._store.name_turn(turn_id, history.question, answer, scope=scope)

    async def note_reply(self, conversation: Conversation, sent: str) -> None:
        """A command stores no turn, and the next message may answer its question."""
        history, chat = conversation.history, conversation.chat
        self._after_replies[history.key_after(sent)] = chat.session_id
        try:
            await self._store.copies.keep_out(Copy(history.question.text, sent), scope=chat.scope)
        except StoreError as error:  # the command is done, and its reply may explain the trouble
            log.warning("A command's reply was not noted. %s", error)

    def note_order(self, conversation: Conversation, chat_id: str, deeds: Sequence[Deed]) -> None:
        if chat_id and deeds:  # in no chat, the same order is a script's next run
            done = conversation.chat, [deed.id for deed in deeds]
            self._orders[chat_id, conversation.history.question.key] = done

    async def already_done(
        self, history: ClientHistory, chat_id: str
    ) -> tuple[Conversation, list[Deed]] | None:
        """The deeds of an order whose receipt is being regenerated, if they still stand."""
        if not (done := self._orders.get((chat_id, history.question.key))):
            return None
        chat, ids = done
        entries = await self._app.use_cases.journal.latest(chat)
        deeds = [entry.deed for entry in entries if entry.is_undoable]
        return (Conversation(chat, history), deeds) if [d.id for d in deeds] == ids else None

    async def _session_for(self, conversation: Conversation) -> Session:
        """Opens the session. One that has had no turn is given the client's history."""
        store, chat, now = self._app.store, conversation.chat, utc_now()
        session = await store.sessions.find(chat) or await store.sessions.open(chat, now)
        if (recent := conversation.history.exchanges) and not await store.turns.last(chat):
            past: list[PastTurn] = []
            # One at a time: a thread that keeps calling NumPy can keep the GIL from the event loop.
            for asked, _ in recent:
                route = await asyncio.to_thread(self._app.router.route, asked.text, past)
                past.append(PastTurn(asked.text, route.role))
            exchanges = [(*pair, turn.role) for pair, turn in zip(recent, past, strict=True)]
            images: tuple[bytes, ...] = ()
            if urls := recent[-1][0].image_urls:
                with suppress(ApiError):  # it was refused when it was sent, or sent elsewhere
                    images = await asyncio.to_thread(read_images, urls)
            await self._store.begin_with(session, chat, exchanges, images, now)
        return session

    async def _note_failure(self, conversation: Conversation, *, was_stopped: bool) -> None:
        """The client keeps a question that got no answer."""
        store, chat, text = self._app.store, conversation.chat, conversation.history.question.text
        await self._store.copies.note_stored(chat.session_key)
        if was_stopped:
            # `/stop` leaves the question in the archive, and `/erase_me` does not.
            last = await store.archive.last_question(await store.sessions.find(chat))
            if not last or last.text != text:
                await self._store.copies.keep_out(Copy(text, ""), scope=chat.scope)

    async def _find(self, key: bytes, caller_chat: ChatContext) -> str | None:
        return _session_id(await self._store.session_ending_with(key, scope=caller_chat.scope))

    async def _find_by_its_end(
        self, history: ClientHistory, caller_chat: ChatContext
    ) -> str | None:
        """Many clients drop their oldest messages, which changes every key, as an erasure does."""
        if len(history.archived) < 2:  # one greeting is like another
            return None
        prefix = f"{caller_chat.front_end}:{_PREFIX}"
        return _session_id(
            await self._store.session_like(history.archived, prefix, scope=caller_chat.scope)
        )


def _prefix_for(chat_id: str) -> str:
    """The start of the name of every session that begins in this chat of the client's."""
    digest = hashlib.blake2b(chat_id.encode(errors="replace"), digest_size=6).hexdigest()
    return f"{_PREFIX}{digest}-" if chat_id else _PREFIX


def _session_id(key: str | None) -> str | None:
    return key and key.partition(":")[2]


CONVERSATIONS = web.AppKey("conversations", Conversations)
