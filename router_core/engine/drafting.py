"""Single calls to a model within a turn: a draft of the answer, or a question about one."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field, replace

from router_core.engine.prompts import PromptBuilder
from router_core.engine.running import ModelSlot
from router_core.errors import EmptyAnswer, MalformedCall, ModelError, ToolsRefused
from router_core.events import Delta, TurnEvent, Wait, Waiting, Withdrawn
from router_core.inference.answer_filter import AnswerFilter
from router_core.inference.backend import Done, Stream, TextChunk, Thought
from router_core.inference.models import short_name
from router_core.inference.structured import Json
from router_core.inference.thinking import after_unopened_thought
from router_core.prompt.layout import Prompt
from router_core.routing.escalation import AnswerMonitor
from router_core.routing.model_options import with_sampling_options
from router_core.settings import RoleConfig
from router_core.text.fences import without_images
from router_core.tools.arguments import UNREADABLE, calls_in_text
from router_core.types import ChatMessage, Detour, Ending, Signal, TokenOdds, ToolCall
from router_core.verify.loops import asks_to_repeat, stuck_on

log = logging.getLogger(__name__)

_CHECK_SECONDS = 90
_TAG_CHARS = 16
_ANSWER_NOW = "Those were your notes. Now write the answer itself, in the language of my question."
_NO_TOOLS = "There are no tools to call here. Answer my question in plain words, in its language."


@dataclass
class Draft:
    """One model's attempt at the answer."""

    role: RoleConfig
    prompt: Prompt
    then: Sequence[ChatMessage] = ()
    detour: Detour | None = None
    text: str = ""
    raw: str = ""
    """The text as the model wrote it, with any control tokens and calls."""
    filter: AnswerFilter = field(default_factory=AnswerFilter)
    thoughts: list[str] = field(default_factory=list)
    earlier_thoughts: int = 0
    odds: list[TokenOdds] = field(default_factory=list)
    ending: Ending = Ending.STOPPED
    done: Done | None = None
    error: ModelError | None = None
    weakness: Signal | None = None

    def start_again(self, prompt: Prompt) -> None:
        self.prompt, self.text, self.odds = prompt, "", []
        self.raw, self.filter = "", AnswerFilter()
        self.earlier_thoughts, self.thoughts = self.earlier_thoughts + len(self.thoughts), []
        self.done, self.weakness, self.ending = None, None, Ending.STOPPED

    @property
    def is_only_a_call(self) -> bool:
        """Also true of a text that a malformed call broke off."""
        calls = self.done.calls if self.done else ()
        return UNREADABLE in calls or bool((calls or self.filter.calls) and not self.text.strip())

    @property
    def ends_with_call(self) -> bool:
        """Any text before it, such as "Let me check", then leads nowhere."""
        return bool(self.done and self.done.calls) or self.filter.ends_with_call

    def followed_by(self, request: str) -> Sequence[ChatMessage]:
        """The draft and a request about it, to append to the prompt that is already cached."""
        return ChatMessage("assistant", self.text), ChatMessage("user", request)


@dataclass(frozen=True)
class Drafter:
    slot: ModelSlot
    prompts: PromptBuilder
    emit: Callable[[TurnEvent], None]

    async def write(
        self, draft: Draft, monitor: AnswerMonitor | None = None, think: bool = False
    ) -> None:
        """Fills the draft in place, so that it keeps its text if this is cancelled."""
        try:
            think = think and (await self.slot.server_state.capabilities(draft.role.model)).thinks
            await self._round(draft, monitor, think)
            while calls := self._calls(draft):
                await self._call_tools(draft, calls)
                if draft.ending is not Ending.NO_RESULT:
                    await self._round(draft, monitor, think=False)
            if draft.is_only_a_call or (draft.ends_with_call and not self.prompts.ask.begun):
                await self._answer_without_tools(draft, monitor)
            if not (draft.text.strip() or draft.weakness):
                raise EmptyAnswer(draft.role.model)
        except ModelError as error:
            log.warning("%s", error)
            draft.error, draft.ending = error, Ending.BROKEN
        if draft.done and draft.done.prompt_tokens:
            await self.prompts.learn(draft.role, draft.prompt, draft.done.prompt_tokens)

    async def ask_about(self, draft: Draft, request: str, max_tokens: int, schema: Json) -> str:
        """The reply of the draft's own model, which has it cached. Empty if the call fails."""
        prompt = await self.prompts.prompt(draft.role, draft.followed_by(request))
        try:
            await self.slot.take(draft.role)
            async with asyncio.timeout(_CHECK_SECONDS):
                return await self.slot.server_state.reply(
                    draft.role, prompt.messages, min(max_tokens, prompt.answer_tokens), schema
                )
        except (ModelError, TimeoutError) as error:
            log.warning("An answer could not be checked. %s", error)
            return ""

    async def _round(self, draft: Draft, monitor: AnswerMonitor | None, think: bool) -> None:
        tools = self.prompts.tools
        try:
            if (
                tools.is_open
                and not (await self.slot.server_state.capabilities(draft.role.model)).calls_tools
            ):
                raise ToolsRefused  # a role's fallback
            await self._stream(draft, monitor, think)
        except ToolsRefused:
            tools.withdraw()
            draft.start_again(await self.prompts.prompt(draft.role, draft.then))
            await self._stream(draft, monitor, think)
        ran_out = draft.thoughts and draft.ending is not Ending.COMPLETE
        if (think or ran_out) and not (draft.text.strip() or self._calls(draft)):
            await self._answer_from_notes(draft, monitor)

    def _calls(self, draft: Draft) -> Sequence[ToolCall]:
        if not self.prompts.tools.is_in_use:
            return ()
        if draft.done is None:  # a call that went round in a loop is a malformed one
            is_cut = draft.ending is Ending.CUT_SHORT
            return calls_in_text(draft.text, draft.filter.calls) if is_cut else ()
        # Ollama swallows a call that does not parse, or that names no tool it was given.
        is_swallowed = not (draft.raw or draft.thoughts) and (draft.done.answer_tokens or 0) > 2
        if is_swallowed and not draft.done.calls:
            return (UNREADABLE,)
        return draft.done.calls or calls_in_text(draft.text, draft.filter.calls)

    async def _call_tools(self, draft: Draft, calls: Sequence[ToolCall]) -> None:
        tools, was_open = self.prompts.tools, self.prompts.tools.is_open
        said = draft.text if draft.done and draft.done.calls else ""
        if draft.text:
            self.emit(Withdrawn())
        draft.start_again(draft.prompt)
        await tools.run_calls(said, calls)
        if tools.is_open or (was_open and tools.has_a_result):
            await self.slot.take(draft.role)
            # The request to correct an answer came before these calls, and has been heard.
            draft.prompt, draft.then = await self.prompts.prompt(draft.role), ()
        else:
            draft.ending = Ending.NO_RESULT
            self._append(draft, TextChunk(tools.fallback_answer))

    async def _answer_without_tools(self, draft: Draft, monitor: AnswerMonitor | None) -> None:
        """Asks once more, after a call in a turn that has no tools."""
        if draft.text:
            self.emit(Withdrawn())
        then = (*draft.then, ChatMessage("assistant", "…"), ChatMessage("user", _NO_TOOLS))
        draft.start_again(await self.prompts.prompt(draft.role, then))
        await self._stream(draft, monitor, think=False)
        if draft.is_only_a_call:
            raise EmptyAnswer(draft.role.model)

    async def _answer_from_notes(self, draft: Draft, monitor: AnswerMonitor | None) -> None:
        """Asks for the answer after thinking has used up its tokens."""
        notes = ChatMessage("assistant", "".join(draft.thoughts).strip() or "…")
        then = (*draft.then, notes, ChatMessage("user", _ANSWER_NOW))
        draft.start_again(await self.prompts.prompt(draft.role, then))
        await self._stream(draft, monitor, think=False, may_be_cut=False)

    async def _stream(
        self, draft: Draft, monitor: AnswerMonitor | None, think: bool, may_be_cut: bool = True
    ) -> None:
        prompt, server_state, loads = draft.prompt, self.slot.server_state, self.slot.must_load()
        role = with_sampling_options(replace(draft.role, think=think), self.prompts.ask)
        # Half of the room is kept for the answer.
        budget = min(self.prompts.settings.thinking_tokens, prompt.answer_tokens // 2)
        odds = bool(monitor and monitor.needs_logprobs)
        may_repeat = asks_to_repeat(self.prompts.ask.text)
        stream = server_state.chat(
            role,
            prompt.messages,
            prompt.answer_tokens,
            loads=loads,
            odds=odds,
            schema=self.prompts.ask.client_options.schema,
            tools=self.prompts.tools.schemas,
        )
        async with aclosing(stream), aclosing(_filtered(stream, draft)) as parts:
            async for part in parts:
                if isinstance(part, Thought):
                    if not draft.thoughts:
                        self.emit(Waiting(Wait.THINKING, role.model))
                    draft.thoughts.append(part.text)
                    if may_be_cut and len(draft.thoughts) >= budget and not draft.text:
                        break
                elif isinstance(part, Done):
                    draft.done = part
                    server_state.stats.note_answer(
                        short_name(role.model), part, self.slot.take_swap()
                    )
                else:
                    self._append(draft, part)
                if monitor and not self._is_calling(draft):
                    finished = draft.done is not None
                    draft.weakness = monitor.weakness(draft.text, draft.odds, finished=finished)
                if draft.weakness or (not may_repeat and stuck_on(draft.raw)):
                    break
        if draft.done is None:
            if not draft.weakness:
                self._append(draft, TextChunk(draft.filter.flush()))
            draft.ending = Ending.CUT_SHORT
        else:
            draft.ending = Ending.OUT_OF_TOKENS if draft.done.out_of_tokens else Ending.COMPLETE

    def _is_calling(self, draft: Draft) -> bool:
        """Whether the text is a call to a tool, which must not be judged as an answer."""
        if draft.is_only_a_call or draft.ends_with_call:
            return True
        looks_like_it = draft.text.startswith(('{"', "[{", "```json"))
        return bool(self.prompts.tools.is_in_use and (looks_like_it or self._calls(draft)))

    def _append(self, draft: Draft, piece: TextChunk) -> None:
        text = piece.text
        # The whole answer is searched only when its end has the closing tag.
        may_close = after_unopened_thought(draft.text[-_TAG_CHARS:] + text) is not None
        if may_close and (answer := after_unopened_thought(draft.text + text)) is not None:
            draft.text, draft.odds, text = "", [], answer
            self.emit(Withdrawn())
        # A page or a file could dictate an image, whose address a client would load unasked.
        if self.prompts.recalled.documents or self.prompts.ask.material.sources:
            text = without_images(text, draft.text)
        if text := text if draft.text else text.lstrip():
            draft.text += text
            draft.odds += piece.odds
            self.emit(Delta(text))


async def _filtered(stream: Stream, draft: Draft) -> Stream:
    """The stream with only the answer in its text. It ends early at a turn that is made up."""
    done = Done(out_of_tokens=False, prompt_tokens=None, answer_tokens=None)
    try:
        async for part in stream:
            if isinstance(part, Done):
                done = part
            elif isinstance(part, Thought):
                yield part
            else:
                draft.raw += part.text
                yield replace(part, text=draft.filter.feed(part.text))
                if draft.filter.has_ended:
                    break
    except MalformedCall:
        done = replace(done, calls=(UNREADABLE,))
    yield TextChunk(draft.filter.flush())
    yield done
