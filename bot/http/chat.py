"""`POST /chat`, and how any route puts a message to the commands and the engine."""

import asyncio
import uuid
from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import replace

from aiohttp import web

from bot.app import App
from bot.commands import Reply, asked_by, open_call, receipts, respond
from bot.http.auth import APP, http_chat
from bot.http.bodies import reply_with_files
from bot.http.errors import error_of_turn
from bot.http.schemas import ChatRequest, Choice, TurnObject
from bot.locales import Texts
from bot.reports.turns import announce, reply_object, turn_object
from router_core.actions.deeds import Deed
from router_core.events import Acted, ApprovalNeeded, Failed, Finished, TurnEvent
from router_core.types import ChatContext, Turn, TurnRequest


async def chat(request: web.Request, body: ChatRequest) -> TurnObject | web.StreamResponse:
    app, session_id = request.app[APP], body.session_id or uuid.uuid4().hex
    outcome = await interpret(app, await http_chat(app, session_id), body.message, is_admin=True)
    turn = None
    if isinstance(outcome, TurnRequest):
        turn, outcome = await run_turn(app, outcome)
    buttons = [
        Choice(label=each.label, message=each.command) for row in outcome.buttons for each in row
    ]
    if turn:
        about = turn_object(turn, session_id, outcome.text, outcome.deeds)
        return TurnObject.model_validate(about | ({"buttons": buttons} if buttons else {}))
    about = reply_object(outcome.text, session_id, outcome.deeds)
    reply = TurnObject.model_validate(about | {"buttons": buttons})
    if outcome.files:
        return await reply_with_files(request, reply, outcome.files, app.settings.data_dir)
    return reply.model_copy(update={"files": []})


async def interpret(
    app: App, chat: ChatContext, text: str, *, is_admin: bool, may_command: bool = True
) -> Reply | TurnRequest:
    call = await open_call(app.use_cases, chat, Texts.for_text(text), is_admin=is_admin)
    if not may_command:
        return asked_by(call, TurnRequest(chat, text))
    # A client that hangs up must not leave a command half done.
    return await asyncio.shield(respond(text, call)) or Reply(call.say("chat.stopped"))


async def run_turn(
    app: App, ask: TurnRequest, watch: Callable[[TurnEvent], None] | None = None
) -> tuple[Turn | None, Reply]:
    """The answer, unless the message only asked for actions, and the receipt for any."""
    deeds: list[Deed] = []
    turn = None
    async with aclosing(app.engine.run_turn(ask)) as events:
        async for event in events:
            match event:
                case Acted():
                    deeds += event.deeds
                case Finished():
                    turn = event.turn
                case Failed() if not deeds:
                    raise error_of_turn(event)
                case Failed():  # an error would make a client send the message again
                    receipt = await receipt_for(
                        app, ask.chat, deeds, is_last=True, is_admin=ask.is_admin
                    )
                    problem = announce(event, Texts.for_text(ask.text))
                    return None, replace(receipt, text=f"{receipt.text}\n\n{problem}")
                case ApprovalNeeded(token):  # no person is there to see the call
                    app.toolbox.approvals.answer(token, ask.chat, False)
                case _ if watch:
                    watch(event)
    if not deeds:
        return turn, Reply("")
    return turn, await receipt_for(app, ask.chat, deeds, is_last=not turn, is_admin=ask.is_admin)


async def receipt_for(
    app: App, chat: ChatContext, deeds: Sequence[Deed], *, is_last: bool, is_admin: bool
) -> Reply:
    call = await open_call(app.use_cases, chat, Texts(), is_admin=is_admin)
    return await receipts(deeds, call, is_last=is_last)
