"""Removes the `<think>` block that some models put at the start of the answer itself."""

from collections.abc import Iterator, Sequence

from router_core.inference.backend import TextChunk, Thought
from router_core.text.fences import unclosed_fence
from router_core.types import ChatMessage, TokenOdds

_OPEN, _CLOSE = "<think>", "</think>"


def after_unopened_thought(text: str) -> str | None:
    """What follows a lone `</think>` line: some chat templates write the opening tag themselves."""
    before, found, after = text.partition(f"\n{_CLOSE}\n")
    return after.lstrip() if found and _OPEN not in before and not unclosed_fence(before) else None


class ThinkingFilter:
    """Also drops white space before the first word. A tag later in the answer is plain text."""

    def __init__(self, messages: Sequence[ChatMessage] = ()) -> None:
        """After the assistant's own message the model writes on, and its first space counts."""
        self._held = ""
        self._answering = bool(messages) and messages[-1].role == "assistant"

    def parts(
        self, content: str, odds: tuple[TokenOdds, ...], is_last: bool | None
    ) -> Iterator[TextChunk | Thought]:
        if text := self._feed(content) + (self._flush() if is_last else ""):
            yield TextChunk(text, odds)
        elif content and self._held.startswith(_OPEN):
            yield Thought(content.replace(_OPEN, ""))

    def _feed(self, text: str) -> str:
        if self._answering:
            return text
        self._held = (self._held + text).lstrip().removeprefix(_CLOSE).lstrip()
        while self._held.startswith(_OPEN):
            if _CLOSE not in self._held:
                self._held = _OPEN + self._held[len(_OPEN) :][-len(_CLOSE) :]
                return ""
            self._held = self._held.partition(_CLOSE)[2].lstrip()
        if _OPEN.startswith(self._held) or _CLOSE.startswith(self._held):
            return ""
        self._answering = True
        return self._flush()

    def _flush(self) -> str:
        held, self._held = self._held, ""
        return "" if held.startswith(_OPEN) else held
