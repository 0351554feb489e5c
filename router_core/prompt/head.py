"""The system message, which stays the same from one fold to the next."""

from dataclasses import dataclass

from router_core.prompt.budget import Budget
from router_core.prompt.sections import PERSONA, memory_block, summary_block, within
from router_core.prompt.tokens import shorten
from router_core.types import ChatMessage, Fact, Summary, Window


@dataclass(frozen=True)
class SystemPrompt:
    persona: str
    anchors: tuple[Fact, ...]
    summaries: tuple[Summary, ...]

    @property
    def message(self) -> ChatMessage:
        blocks = memory_block(self.anchors) + summary_block(self.summaries)
        return ChatMessage("system", f"{self.persona}\n\n{blocks}".strip())


def fit_head(window: Window, instructions: str, budget: Budget) -> SystemPrompt:
    scale = budget.scale
    persona = shorten(f"{PERSONA}\n\n{instructions}".strip(), budget.persona_tokens, scale)
    anchors = within(window.anchors, memory_block, budget.anchor_tokens, scale)
    # The meta-coordinate, then the coordinates from the latest back.
    wanted = sorted(window.summaries, key=lambda each: each.is_meta)[::-1]
    shown = within(wanted, summary_block, budget.summaries_tokens, scale)
    return SystemPrompt(persona, anchors, tuple(each for each in window.summaries if each in shown))
