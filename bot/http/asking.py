"""Puts a message to the commands and the engine."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing

from aiohttp import web

from bot.app import App, owner_chat
from bot.commands import Reply, asked_by, open_call, respond
from bot.http.refusals import of_failure
from bot.locales import Texts
from router_core.events import ApprovalNeeded, Failed, Finished, TurnEvent
from router_core.types import ChatContext, Turn, TurnRequest

APP = web.AppKey("app", App)


async def http_chat(app: App, session_id: str = "") -> ChatContext:
    return owner_chat("http", session_id, await app.owner_id())


async def hear(
    app: App, chat: ChatContext, text: str, *, is_admin: bool, may_command: bool = True
) -> Reply | TurnRequest:
    call = await open_call(app.use_cases, chat, Texts.for_text(text), is_admin=is_admin)
    if not may_command:
        return asked_by(call, TurnRequest(chat, text))
    # A client that hangs up must not leave a command half done.
    return await asyncio.shield(respond(text, call)) or Reply(call.say("chat.stopped"))


async def answer(
    app: App, ask: TurnRequest, watch: Callable[[TurnEvent], None] | None = None
) -> Turn:
    async with aclosing(app.engine.run_turn(ask)) as events:
        async for event in events:
            match event:
                case Finished(turn):
                    return turn
                case Failed():
                    raise of_failure(event)
                case ApprovalNeeded(token):  # no person is there to see the call
                    app.toolbox.approvals.answer(token, ask.chat, False)
                case _ if watch:
                    watch(event)
    raise AssertionError("A turn ends with Finished or Failed.")
