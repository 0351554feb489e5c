"""Builds a turn's prompt for a given model, and learns how that model counts tokens."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from router_core.prompt.layout import Budget, Prompt, fit_prompt
from router_core.prompt.tokens import TokenScale
from router_core.settings import RoleConfig, Settings
from router_core.store.state import StateStore
from router_core.types import Ask, ChatMessage, Exchange, Fact


@dataclass(frozen=True)
class Prompter:
    ask: Ask
    window: Sequence[Exchange]
    recalled: Sequence[Fact]
    settings: Settings
    state: StateStore

    async def prompt(self, role: RoleConfig, then: Sequence[ChatMessage] = ()) -> Prompt:
        """`then` continues the conversation after the question, to correct or review an answer."""
        scale = await self._scale(role)
        budget = Budget(self.settings.prompt_tokens, self.settings.context_tokens, scale)
        return fit_prompt(
            self.ask, self.window, self.recalled, budget, self.settings.timezone, role.prompt, then
        )

    async def learn(self, role: RoleConfig, prompt: Prompt, actual_tokens: int) -> None:
        scale = (await self._scale(role)).corrected(prompt.messages, actual_tokens)
        await self.state.put(f"token_scale:{role.model}", asdict(scale))

    async def _scale(self, role: RoleConfig) -> TokenScale:
        return TokenScale(**await self.state.get(f"token_scale:{role.model}") or {})
