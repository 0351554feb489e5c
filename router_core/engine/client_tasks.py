"""A client's own task, such as a title: one request to the loaded model, and nothing stored."""

from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace
from functools import partial

from router_core.engine.formats import in_format
from router_core.events import Delta, TurnEvent, Withdrawn
from router_core.inference.answer_filter import AnswerFilter
from router_core.inference.backend import Done, TextChunk
from router_core.inference.pool import BackgroundModel
from router_core.prompt.budget import Budget
from router_core.prompt.escaping import escape_message
from router_core.prompt.layout import format_request
from router_core.prompt.tokens import shorten
from router_core.types import ChatMessage, ClientOptions
from router_core.verify.loops import stuck_on


@dataclass(frozen=True)
class ClientTask:
    text: str
    options: ClientOptions
    emit: Callable[[TurnEvent], None]

    async def run(self, model: BackgroundModel, budget: Budget) -> tuple[str, bool]:
        """Returns the reply, and whether the model finished it."""
        write = partial(self._write, model, budget)
        if (schema := self.options.schema) is None:
            return await write(())
        return await in_format(schema, model.role.model, write), True

    async def _write(
        self, model: BackgroundModel, budget: Budget, then: Sequence[ChatMessage]
    ) -> tuple[str, bool]:
        self.emit(Withdrawn())  # a person's message interrupts a task, which then starts again
        messages = self._messages(budget, then)
        options = {**model.role.options, "temperature": 0, **self.options.options}
        role = replace(model.role, options=options, think=False)
        room = budget.context_tokens - budget.scale.count_messages(messages)
        await model.server_state.prefill_in_steps(role, messages)
        stream = model.server_state.chat(
            role, messages, min(room, 2 * budget.answer_reserve), schema=self.options.schema
        )
        reply, is_finished, visible = "", False, AnswerFilter()
        async with aclosing(stream):
            async for part in stream:
                if isinstance(part, Done):
                    is_finished = not part.out_of_tokens
                elif isinstance(part, TextChunk) and (text := visible.feed(part.text)):
                    self.emit(Delta(text))
                    if stuck_on(reply := reply + text):
                        break
        return reply + visible.flush(), is_finished

    def _messages(self, budget: Budget, then: Sequence[ChatMessage]) -> list[ChatMessage]:
        scale = budget.scale
        system = shorten(escape_message(self.options.system), budget.ceiling // 2, scale)
        closing = format_request(self.options, budget)
        room = budget.ceiling - scale.count(system + closing)
        asked = ChatMessage("user", shorten(escape_message(self.text), room, scale) + closing)
        share = budget.answer_reserve // 4
        later = [replace(each, content=shorten(each.content, share, scale)) for each in then]
        return [ChatMessage("system", system), asked, *later] if system else [asked, *later]
