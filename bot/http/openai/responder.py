"""Answers a person's message that came by OpenAI's protocol: as a command, or with a turn."""

import asyncio
from dataclasses import dataclass, replace

from aiohttp import web

from bot.commands import Reply, parse_command
from bot.http.auth import APP, Caller
from bot.http.chat import interpret, receipt_for, run_turn
from bot.http.errors import error_of_turn
from bot.http.openai.commands import reply_content
from bot.http.openai.conversations import CONVERSATIONS, Conversation
from bot.http.openai.schemas import Completion, Usage
from bot.http.openai.transcript import Transcript, read_images
from bot.http.openai.writers import Writer
from bot.http.schemas import TurnObject
from bot.locales import Texts
from bot.reports.turns import cautions, notes, reply_object, turn_object
from router_core.actions.deeds import Deed, FactDeed
from router_core.errors import StreamBroken
from router_core.events import Delta, Failed
from router_core.types import ClientOptions, Ending, Role, Turn, TurnRequest
from router_core.usecases.conversations import needed_again

CHAT_HEADER = "X-OpenWebUI-Chat-Id"
_SEAM_CHARS = 8
_CUT_OFF = (Ending.OUT_OF_TOKENS, Ending.CUT_SHORT, Ending.STOPPED)


@dataclass(frozen=True)
class Responder:
    request: web.Request
    caller: Caller
    transcript: Transcript
    role: Role | None
    options: ClientOptions
    writer: Writer

    async def run(self) -> Completion:
        app, conversations = self.request.app[APP], self.request.app[CONVERSATIONS]
        history = await conversations.read(
            self.transcript, self.caller.chat, with_words=self._may_command("")
        )
        urls, text = history.question.image_urls, history.question.text
        command = parse_command(text)
        is_retry = bool(command and command.name == "retry")
        if history.is_begun_kept_out or (history.begun and command and not is_retry):
            return self.writer.completion("")  # there is nothing that a model may write on from
        if done := await conversations.already_done(history, self._chat_id):
            return await self._repeat_receipt(*done)
        images = await asyncio.to_thread(read_images, urls) if urls else ()
        may_command = not images and self._may_command(text) and (is_retry or not history.begun)
        async with conversations.claim(history, self.caller.chat, self._chat_id) as conversation:
            outcome = await interpret(
                app,
                conversation.chat,
                text or self._implied_question(has_images=bool(images)),
                is_admin=self.caller.is_admin,
                may_command=may_command,
            )
            if isinstance(outcome, Reply):
                return await self._reply(conversation, outcome)
            return await self._answer(conversation, replace(outcome, images=images))

    @property
    def _chat_id(self) -> str:
        return self.request.headers.get(CHAT_HEADER, "")

    def _implied_question(self, *, has_images: bool) -> str:
        sample = "".join(each.text[:200] for each in self.transcript.material.sources)
        return Texts.for_text(sample)("sent.what_is_it" if has_images else "guest.about_files")

    def _may_command(self, text: str) -> bool:
        """Under a program's instructions, "remind me…" may be a text to translate or classify."""
        return self.options.schema is None and (not self.options.system or text.startswith("/"))

    async def _answer(self, conversation: Conversation, ask: TurnRequest) -> Completion:
        conversations = self.request.app[CONVERSATIONS]
        ask = replace(ask, client_options=self.options, material=self.transcript.material)
        if conversation.is_retry:  # what it asked for was done the first time
            ask = replace(ask, again=True, own_words="")
            last = await self.request.app[APP].store.turns.last(conversation.chat)
            if last and last.trace.web and not ask.lookup:  # the message may be a mere "yes"
                ask = replace(ask, text=last.question, lookup=needed_again(last))
        if self.transcript.begun:
            ask = await conversations.to_continue(conversation, ask)
            self.writer.watch(Delta(self._seam(ask)))
        async with conversations.prepared(conversation, self.role):
            turn, receipt = await run_turn(self.request.app[APP], ask, self.writer.watch)
            if turn:
                parts = self._content(turn, ask), await self._in_words(conversation, receipt)
                content = self.writer.conclude("\n\n".join(filter(None, parts)))
                if any(isinstance(deed, FactDeed) for deed in receipt.deeds):
                    # Forgetting cannot find a fact in a receipt, which is not archived.
                    await conversations.note_reply(conversation, content)
                else:
                    await conversations.note_turn(conversation, turn.id, content)
                return self._completion(conversation, turn, receipt, content)
        return await self._reply(conversation, receipt)

    async def _repeat_receipt(self, conversation: Conversation, deeds: list[Deed]) -> Completion:
        app, is_admin = self.request.app[APP], self.caller.is_admin
        receipt = await receipt_for(app, conversation.chat, deeds, is_last=True, is_admin=is_admin)
        return await self._reply(conversation, receipt)

    async def _reply(self, conversation: Conversation, reply: Reply) -> Completion:
        conversations = self.request.app[CONVERSATIONS]
        conversations.note_order(conversation, self._chat_id, reply.deeds)
        content = self.writer.conclude(await self._in_words(conversation, reply))
        await conversations.note_reply(conversation, content)
        about = reply_object(reply.text, conversation.chat.session_id, reply.deeds)
        return self.writer.completion(content, TurnObject.model_validate(about))

    async def _in_words(self, conversation: Conversation, reply: Reply) -> str:
        text, folder = conversation.history.question.text, self.request.app[APP].settings.data_dir
        return await reply_content(reply, text, self.caller, folder)

    def _seam(self, ask: TurnRequest) -> str:
        """The rest of an answer must not run into a note that follows it in the client's copy."""
        return "" if self.transcript.begun.endswith(ask.begun[-_SEAM_CHARS:]) else "\n\n"

    def _content(self, turn: Turn, ask: TurnRequest) -> str:
        """The protocol has no way to say "partial", so half an answer is an error."""
        trace, say = turn.trace, Texts.for_text(turn.answer)
        if trace.ending is Ending.BROKEN:
            raise error_of_turn(Failed(StreamBroken(trace.model), trace.tools))
        if self.options.schema is not None:
            return turn.answer
        warnings = [*cautions(trace, say), *self._not_sent(say)]
        new = [each for each in warnings if each not in self.transcript.begun]
        return "\n\n".join([self._seam(ask) + turn.answer.removeprefix(ask.begun), *new])

    def _not_sent(self, say: Texts) -> list[str]:
        names = self.transcript.material.unseen
        return [say("guest.not_sent", names=", ".join(names))] if names else []

    def _completion(
        self, conversation: Conversation, turn: Turn, receipt: Reply, content: str
    ) -> Completion:
        trace, english = turn.trace, Texts()
        about = turn_object(turn, conversation.chat.session_id, receipt.text, receipt.deeds)
        remarks = [*notes(turn, english), *self._not_sent(english)]
        if left_out := conversation.history.left_out:
            remarks.append(f"Forgotten or erased exchanges left out of the history: {left_out}.")
        usage = Usage(
            prompt_tokens=trace.prompt_tokens,
            completion_tokens=trace.answer_tokens,
            total_tokens=trace.prompt_tokens + trace.answer_tokens,
        )
        turn_fields = TurnObject.model_validate(about | {"notes": remarks})
        is_finished = trace.ending not in _CUT_OFF
        return self.writer.completion(content, turn_fields, usage, is_finished=is_finished)
