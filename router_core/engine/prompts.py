"""Builds a turn's prompt for a given model, and learns how that model counts tokens."""

import math
import sys
from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass, field, replace
from functools import partial

from router_core.inference.server_state import ServerState
from router_core.inference.structured import Json
from router_core.prompt.budget import Budget
from router_core.prompt.layout import Prompt, fit_prompt
from router_core.prompt.tokens import TokenScale
from router_core.settings import RoleConfig, Settings
from router_core.store.state import StateStore
from router_core.threads import off_loop_if_long
from router_core.tools.loop import ToolLoop
from router_core.types import ChatMessage, Material, Recalled, TurnRequest, Window

_NOTHING = Recalled()
_SAME_SCALE = 0.01  # well within the estimate's margin, and not worth a write to the disk


async def budget_for(role: RoleConfig, settings: Settings, state: StateStore) -> Budget:
    scale = TokenScale(**await state.get(f"token_scale:{role.model}") or {})
    return Budget(settings.prompt_tokens, settings.context_tokens, scale)


def longest_text(
    ask: TurnRequest,
    window: Window,
    recalled: Recalled = _NOTHING,
    then: Sequence[ChatMessage] = (),
) -> int:
    """What fitting a prompt costs: every line of a long text is searched for errors."""
    if recalled.documents or ask.material != Material() or any(each.documents for each in then):
        return sys.maxsize
    texts = (ask.text, ask.begun, ask.client_options.system, *(each.content for each in then))
    return max(map(len, (*texts, *(each.question for each in window.exchanges))))


async def prompt_so_far(
    ask: TurnRequest, window: Window, role: RoleConfig, budget: Budget, settings: Settings
) -> Prompt:
    """The chat's next prompt, with an empty question and nothing recalled."""
    empty = replace(ask, text="", images=())
    return await off_loop_if_long(
        longest_text(empty, window),
        fit_prompt,
        empty,
        window,
        Recalled(),
        budget,
        settings.timezone,
        role.prompt,
    )


@dataclass(frozen=True)
class Aside:
    """Requests about a message that are no part of the conversation."""

    ask: TurnRequest
    window: Window
    settings: Settings
    state: StateStore

    async def reply(
        self,
        server_state: ServerState,
        role: RoleConfig,
        request: Sequence[ChatMessage],
        max_tokens: int,
        schema: Json,
    ) -> str:
        """A request that stands alone finds its own instruction cached, if the server keeps both.

        Otherwise it extends the cached conversation, which it would push out.
        """
        if server_state.keeps_other_prompts:
            rewinds = (await server_state.capabilities(role.model)).rewinds
            if (examples := request[:-2]) and not rewinds:
                # Such a model resumes from where a prompt has ended, so one ends in the examples.
                await server_state.reply(role, examples, 1)
            return await server_state.reply(role, request, max_tokens, schema)
        budget = await budget_for(role, self.settings, self.state)
        prompt = await prompt_so_far(self.ask, self.window, role, budget, self.settings)
        prefix = prompt.messages[:-1]
        needed = prompt.tokens + budget.scale.count_messages(request) + max_tokens
        is_cached = server_state.cached_chars(role.model, prefix) > len(prefix[0].content)
        behind = prefix if is_cached and needed <= budget.context_tokens else ()
        return await server_state.reply(role, [*behind, *request], max_tokens, schema)


@dataclass(frozen=True)
class PromptBuilder:
    ask: TurnRequest
    window: Window
    recalled: Recalled
    settings: Settings
    state: StateStore
    tools: ToolLoop
    _plain: dict[str, Prompt] = field(default_factory=dict)

    async def prompt(self, role: RoleConfig, then: Sequence[ChatMessage] = ()) -> Prompt:
        """`then` continues the conversation after the question, to correct or check an answer."""
        key, then = f"{role.model}\n{role.prompt}", (*self.tools.steps, *then)
        is_plain = not (then or self.tools.is_in_use)
        if is_plain and key in self._plain:
            return self._plain[key]
        budget = await budget_for(role, self.settings, self.state)
        prompt = await off_loop_if_long(
            longest_text(self.ask, self.window, self.recalled, then),
            fit_prompt,
            self.ask,
            self.window,
            self.recalled,
            budget,
            self.settings.timezone,
            instructions=f"{self.tools.instructions}\n{role.prompt}".strip(),
            then=then,
            schema_tokens=budget.scale.count_schemas(self.tools.schemas),
        )
        for found in self.tools.found:
            prompt = replace(prompt, change=prompt.change.with_found(found))
        return self._plain.setdefault(key, prompt) if is_plain else prompt

    async def learn(self, role: RoleConfig, prompt: Prompt, actual_tokens: int) -> None:
        if self.ask.images or self.tools.is_in_use:
            return
        scale = (await budget_for(role, self.settings, self.state)).scale
        learnt = scale.corrected(prompt.messages, actual_tokens)
        if not all(
            map(partial(math.isclose, rel_tol=_SAME_SCALE), astuple(learnt), astuple(scale))
        ):
            await self.state.put(f"token_scale:{role.model}", asdict(learnt))
