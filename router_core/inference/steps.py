"""Cuts a prompt into growing prefixes. Pure.

Ollama reads a prompt to its end even after the caller has gone. Background work therefore has it
read a little at a time, so that a person never waits for more than one step.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from router_core.types import ChatMessage

_REWINDABLE_CHARS = 2500


def prefixes(messages: Sequence[ChatMessage], start: int, step: int) -> Iterator[list[ChatMessage]]:
    """From `start` characters on, each is about `step` longer. The whole is not among them."""
    before, due = 0, start + step
    for at, message in enumerate(messages):
        # A template closes any message but a last one of the assistant's. The next step has to
        # take that back, which gemma3 can do only near the start of a prompt.
        is_open = message.role == "assistant"
        for word in re.finditer(r"\S+(?=\s+\S)", message.content):
            end = before + word.end()
            if end >= due and (is_open or end < _REWINDABLE_CHARS):
                yield [*messages[:at], replace(message, content=message.content[: word.end()])]
                due = end + step
        before += len(message.content)
        if before >= due and is_open and at < len(messages) - 1:
            yield list(messages[: at + 1])
            due = before + step
