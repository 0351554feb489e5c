"""`POST /chat`: one message, and the turn object."""

import uuid

from aiohttp import web
from pydantic import Field, field_validator

from bot.commands import Reply
from bot.http.asking import APP, answer, hear, http_chat
from bot.http.bodies import Body, Message, json_reply, read_body, trimmed
from bot.http.files import reply_with_files
from bot.reports.turns import reply_object, turn_object


class ChatRequest(Body):
    message: Message = Field(description="A question, or a command such as `/new`.")
    session_id: str | None = Field(
        None,
        max_length=200,
        coerce_numbers_to_str=True,
        description="The conversation to continue or to begin. Without it, a new one is begun.",
    )

    @field_validator("message")
    @classmethod
    def _has_words(cls, message: str) -> str:
        if not message.strip():
            raise ValueError("it is empty")
        return trimmed(message)

    @field_validator("session_id")
    @classmethod
    def _is_printable(cls, name: str | None) -> str | None:
        if name and not name.isprintable():
            raise ValueError("it must be of printable characters")
        return name


async def chat(request: web.Request) -> web.StreamResponse:
    app, body = request.app[APP], await read_body(request, ChatRequest)
    session_id = body.session_id or uuid.uuid4().hex
    outcome = await hear(app, await http_chat(app, session_id), body.message, is_admin=True)
    if isinstance(outcome, Reply):
        fields = reply_object(outcome.text, session_id) | {"buttons": _buttons(outcome)}
        if outcome.files:
            return await reply_with_files(request, fields, outcome.files)
        return json_reply(fields | {"files": []})
    return json_reply(turn_object(await answer(app, outcome), session_id))


def _buttons(reply: Reply) -> list[dict[str, str]]:
    return [{"label": each.label, "message": each.command} for row in reply.buttons for each in row]
