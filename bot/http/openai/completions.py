"""`POST /v1/chat/completions`."""

import asyncio
import json
from dataclasses import replace

from aiohttp import web

from bot.app import App
from bot.commands import Reply
from bot.http.asking import APP, answer, hear
from bot.http.bodies import read_body
from bot.http.callers import Caller, caller_of, check_rate
from bot.http.openai.conversations import CONVERSATIONS, Conversations
from bot.http.openai.models import AUTO, role_named
from bot.http.openai.replies import refusal_of, reply_content
from bot.http.openai.request import CompletionRequest
from bot.http.openai.transcript import Transcript, read_images, read_transcript
from bot.http.openai.writers import Ended, Streamed, Whole
from bot.http.refusals import Refusal, of_failure
from bot.locales import Texts
from bot.reports.turns import cautions, notes, reply_object, turn_object
from router_core.errors import StreamBroken
from router_core.events import Failed
from router_core.types import ClientOptions, Ending, Role, Turn


async def complete(request: web.Request) -> web.StreamResponse:
    app, body = request.app[APP], await read_body(request, CompletionRequest)
    caller = await caller_of(request, body.user)
    role, client_options = role_named(app, body.model), body.client_options
    transcript = await asyncio.to_thread(
        read_transcript, body.messages, with_commands=client_options.schema is None
    )
    check_rate(request, caller, is_an_errand=transcript.is_an_errand)
    writer = Whole(role or AUTO)
    if body.stream:
        writer = Streamed(
            writer.model,
            say=Texts.for_text(transcript.question.text),
            with_usage=bool(body.stream_options and body.stream_options.include_usage),
            with_drafts=client_options.schema is None,  # two drafts would not be JSON
        )
    if transcript.is_an_errand:
        return await writer.send(request, _errand(app, transcript, writer))
    work = _converse(
        app, request.app[CONVERSATIONS], caller, transcript, role, client_options, writer
    )
    return await writer.send(request, work)


async def _errand(app: App, transcript: Transcript, writer: Whole) -> Ended:
    return Ended(
        writer.conclude(await app.background_work.run_client_task(transcript.question.text))
    )


async def _converse(
    app: App,
    conversations: Conversations,
    caller: Caller,
    transcript: Transcript,
    role: Role | None,
    client_options: ClientOptions,
    writer: Whole,
) -> Ended:
    past = await conversations.read(
        transcript, caller.home, with_words=_may_command("", client_options)
    )
    urls, text = past.question.image_urls, past.question.text
    images = await asyncio.to_thread(read_images, urls) if urls else ()
    async with conversations.claim(past, caller.home) as conversation:
        chat = conversation.chat
        may_command = not images and _may_command(text, client_options)
        text = text or Texts()("sent.what_is_it")
        refusal = refusal_of(text, caller) if may_command else None
        outcome = refusal or await hear(
            app, chat, text, is_admin=caller.is_admin, may_command=may_command
        )
        if isinstance(outcome, Reply):
            content = writer.conclude(await reply_content(outcome, text, caller))
            await conversations.note_reply(conversation, content)
            return Ended(content, turn=reply_object(outcome.text, chat.session_id))
        again = outcome.again or conversation.is_retry
        ask = replace(outcome, images=images, client_options=client_options, again=again)
        async with conversations.prepared(conversation, role):
            turn = await answer(app, ask, writer.watch)
            content = writer.conclude(_content(turn, client_options))
            await conversations.note_turn(conversation, turn.id, content)
    trace, about = turn.trace, turn_object(turn, chat.session_id)
    if past.left_out:
        note = f"Forgotten or erased exchanges left out of the history: {past.left_out}."
        about["notes"] = [*notes(trace, Texts()), note]
    is_cut = trace.ending in (Ending.OUT_OF_TOKENS, Ending.CUT_SHORT, Ending.STOPPED)
    reason = "length" if is_cut else "stop"
    return Ended(content, reason, trace.prompt_tokens, trace.answer_tokens, about)


def _may_command(text: str, client_options: ClientOptions) -> bool:
    """Under a program's instructions, "remind me…" may be a text to translate or to classify."""
    return client_options.schema is None and (not client_options.system or text.startswith("/"))


def _content(turn: Turn, client_options: ClientOptions) -> str:
    """The protocol has no way to say "partial", so half an answer is an error."""
    trace = turn.trace
    if trace.ending is Ending.BROKEN:
        raise of_failure(Failed(StreamBroken(trace.model), trace.tools))
    if client_options.schema is None:
        return "\n\n".join([turn.answer, *cautions(trace, Texts.for_text(turn.answer))])
    if trace.ending is Ending.COMPLETE:
        try:
            json.loads(turn.answer)
        except (ValueError, RecursionError):
            problem = f"{trace.model} ignored response_format. Upgrade Ollama, or pin another role."
            raise Refusal(502, "not_json", problem) from None
    return turn.answer
