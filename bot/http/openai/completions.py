"""`POST /v1/chat/completions`, and `/v1/models`: to a client, `auto` and each role are models."""

import asyncio
import json
from dataclasses import replace
from functools import partial
from typing import Literal

from aiohttp import web

from bot.app import App
from bot.http.auth import APP, Caller, caller_of, check_rate
from bot.http.chat import interpret, run_turn
from bot.http.errors import ApiError, error_of_turn
from bot.http.openai.commands import reply_content
from bot.http.openai.conversations import CONVERSATIONS
from bot.http.openai.schemas import Completion, CompletionRequest, Model, Models, Usage
from bot.http.openai.transcript import Transcript, read_images, read_transcript
from bot.http.openai.writers import StreamWriter, Writer
from bot.http.schemas import TurnObject
from bot.locales import Texts
from bot.reports.turns import cautions, notes, reply_object, turn_object
from router_core.actions.deeds import FactDeed
from router_core.errors import StreamBroken
from router_core.events import Failed
from router_core.types import ClientOptions, Ending, Role, Turn, TurnRequest

AUTO = "auto"
_CUT_OFF = (Ending.OUT_OF_TOKENS, Ending.CUT_SHORT, Ending.STOPPED)


async def list_models(request: web.Request) -> Models:
    return Models(
        object="list", data=[_model(name) for name in (AUTO, *request.app[APP].pool.roles)]
    )


async def get_model(request: web.Request) -> Model:
    return _model(_role_named(request.app[APP], request.match_info["id"]) or AUTO)


def _model(name: str) -> Model:
    return Model(id=name, object="model", created=0, owned_by="strelka")


def _role_named(app: App, model: str) -> Role | None:
    """Returns None for `auto`, which leaves the choice to the router."""
    if (role := Role(model.upper())) in app.pool.roles:
        return role
    if model.lower() != AUTO:
        names = ", ".join([AUTO, *app.pool.roles])
        raise ApiError(404, "model_not_found", f"There is no such model. Ask for one of {names}.")
    return None


async def complete(
    request: web.Request, body: CompletionRequest
) -> Completion | web.StreamResponse:
    app, caller = request.app[APP], await caller_of(request, body.user)
    role, options = _role_named(app, body.model), body.client_options
    transcript = await asyncio.to_thread(
        read_transcript, body.messages, with_commands=options.schema is None
    )
    check_rate(request, caller, is_client_task=transcript.is_client_task)

    async def work(writer: Writer) -> Completion:
        if transcript.is_client_task:
            answer = await app.background_work.run_client_task(transcript.question.text)
            return writer.completion(writer.conclude(answer))
        return await _converse(request, caller, transcript, role, options, writer)

    if not body.stream:
        return await work(Writer(role or AUTO))
    writer = StreamWriter(
        role or AUTO,
        say=Texts.for_text(transcript.question.text),
        with_usage=bool(body.stream_options and body.stream_options.include_usage),
        with_drafts=options.schema is None,  # two drafts would not be JSON
    )
    return await writer.send(request, work(writer))


async def _converse(
    request: web.Request,
    caller: Caller,
    transcript: Transcript,
    role: Role | None,
    options: ClientOptions,
    writer: Writer,
) -> Completion:
    app, conversations = request.app[APP], request.app[CONVERSATIONS]
    history = await conversations.read(
        transcript, caller.chat, with_words=_may_command("", options)
    )
    urls, text = history.question.image_urls, history.question.text
    images = await asyncio.to_thread(read_images, urls) if urls else ()
    async with conversations.claim(history, caller.chat) as conversation:
        chat = conversation.chat
        may_command = not images and _may_command(text, options)
        text = text or Texts()("sent.what_is_it")
        outcome = await interpret(
            app, chat, text, is_admin=caller.is_admin, may_command=may_command
        )
        in_words = partial(reply_content, text=text, caller=caller, data_dir=app.settings.data_dir)
        turn = None
        if isinstance(outcome, TurnRequest):
            again = outcome.again or conversation.is_retry
            ask = replace(outcome, images=images, client_options=options, again=again)
            if conversation.is_retry:  # what it asked for was done the first time
                ask = replace(ask, own_words="")
            async with conversations.prepared(conversation, role):
                turn, outcome = await run_turn(app, ask, writer.watch)
                if turn:
                    parts = _content(turn, options), await in_words(outcome)
                    content = writer.conclude("\n\n".join(filter(None, parts)))
                    if any(isinstance(deed, FactDeed) for deed in outcome.deeds):
                        # Forgetting cannot find a fact in a receipt, which is not archived.
                        await conversations.note_reply(conversation, content)
                    else:
                        await conversations.note_turn(conversation, turn.id, content)
        if not turn:
            content = writer.conclude(await in_words(outcome))
            await conversations.note_reply(conversation, content)
            about = reply_object(outcome.text, chat.session_id, outcome.deeds)
            return writer.completion(content, TurnObject.model_validate(about))
    trace, about = turn.trace, turn_object(turn, chat.session_id, outcome.text, outcome.deeds)
    if history.left_out:
        note = f"Forgotten or erased exchanges left out of the history: {history.left_out}."
        about["notes"] = [*notes(trace, Texts()), note]
    usage = Usage(
        prompt_tokens=trace.prompt_tokens,
        completion_tokens=trace.answer_tokens,
        total_tokens=trace.prompt_tokens + trace.answer_tokens,
    )
    reason: Literal["stop", "length"] = "length" if trace.ending in _CUT_OFF else "stop"
    return writer.completion(content, TurnObject.model_validate(about), usage, reason)


def _may_command(text: str, options: ClientOptions) -> bool:
    """Under a program's instructions, "remind me…" may be a text to translate or to classify."""
    return options.schema is None and (not options.system or text.startswith("/"))


def _content(turn: Turn, options: ClientOptions) -> str:
    """The protocol has no way to say "partial", so half an answer is an error."""
    trace = turn.trace
    if trace.ending is Ending.BROKEN:
        raise error_of_turn(Failed(StreamBroken(trace.model), trace.tools))
    if options.schema is None:
        return "\n\n".join([turn.answer, *cautions(trace, Texts.for_text(turn.answer))])
    if trace.ending is Ending.COMPLETE:
        try:
            json.loads(turn.answer)
        except (ValueError, RecursionError):
            problem = f"{trace.model} ignored response_format. Upgrade Ollama, or pin another role."
            raise ApiError(502, "not_json", problem) from None
    return turn.answer
