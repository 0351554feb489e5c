"""How a prompt's tokens are shared out."""

from dataclasses import dataclass

from router_core.prompt.tokens import TokenScale


@dataclass(frozen=True)
class Budget:
    prompt_tokens: int
    """The ceiling for everything but the new message and a recent paste."""
    context_tokens: int
    scale: TokenScale

    @property
    def answer_reserve(self) -> int:
        return min(1024, self.context_tokens // 4)

    @property
    def ceiling(self) -> int:
        return min(self.prompt_tokens, self.context_tokens - 2 * self.answer_reserve)

    @property
    def persona_tokens(self) -> int:
        return min(400, self.ceiling // 3)

    @property
    def system_tokens(self) -> int:
        """For an API client's own system prompt."""
        return self.context_tokens // 3

    @property
    def anchor_tokens(self) -> int:
        return self.ceiling // 6

    @property
    def profile_tokens(self) -> int:
        return self.ceiling // 5

    @property
    def summary_tokens(self) -> int:
        return min(200, self.ceiling // 10)

    @property
    def summaries_tokens(self) -> int:
        return self.ceiling // 4

    @property
    def passage_tokens(self) -> int:
        return self.ceiling // 5

    @property
    def document_tokens(self) -> int:
        """What the context has beyond the ceiling, so that a document need not cause a fold."""
        beyond = self.context_tokens - self.ceiling - self.answer_reserve
        return max(beyond * 9 // 10, self.context_tokens // 4)

    @property
    def result_tokens(self) -> int:
        """Kept free for what tools return."""
        return self.context_tokens // 5

    @property
    def paste_tokens(self) -> int:
        """A longer message is a paste."""
        return max(500, self.ceiling // 4)
