"""Cuts a prompt into growing prefixes. Pure.

Ollama 0.24 reads a prompt to its end even after the caller has gone. Background work therefore has
it read a little at a time, so that a person never waits for more than one step.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from router_core.types import ChatMessage

_REWINDABLE_CHARS = 2500
_WORD_WITH_ANOTHER_AFTER = re.compile(r"\S(?=\s+\S)")


def next_prefix(
    messages: Sequence[ChatMessage], chars: int, *, rewinds: bool
) -> list[ChatMessage] | None:
    """The shortest proper prefix of at least `chars` that a longer prompt can extend."""
    before = 0
    for at, message in enumerate(messages):
        # A template closes any message but a last one of the assistant's. The next step has to
        # take that back, which gemma3 can do only near the start of a prompt.
        is_open = message.role == "assistant"
        for word in _WORD_WITH_ANOTHER_AFTER.finditer(message.content, max(0, chars - before - 1)):
            if is_open or rewinds or before + word.end() < _REWINDABLE_CHARS:
                return [*messages[:at], replace(message, content=message.content[: word.end()])]
        before += len(message.content)
        if before >= chars and is_open and at < len(messages) - 1:
            return list(messages[: at + 1])
    return None
