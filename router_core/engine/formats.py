"""Holds an answer to the JSON Schema that a client asks for, which a model may ignore."""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any

from router_core.errors import WrongFormat
from router_core.isolation.parent import isolated
from router_core.types import ChatMessage
from router_core.verify.formats import mismatch, without_fence

Write = Callable[[Sequence[ChatMessage]], Awaitable[tuple[str, bool]]]
"""Takes messages to append to the prompt. Gives a reply, and whether the model finished it."""

_CAN_RUN_AWAY = re.compile(r'"pattern|[rR]ef"')
_SECONDS, _MEGABYTES = 10, 500


async def in_format(schema: dict[str, Any], model: str, write: Write) -> str:
    """Returns JSON of the schema, from the first reply or the second, or raises `WrongFormat`."""
    then: Sequence[ChatMessage] = ()
    for _ in range(2):
        reply, is_finished = await write(then)
        answer = without_fence(reply)
        # An object that was cut off does not parse, but a number would.
        if not (is_finished or answer.endswith(("}", "]"))):
            problem: str | None = "it was cut off"
        else:
            problem = await asyncio.to_thread(_mismatch, answer, schema)
        if problem is None:
            return answer
        request = f"That reply is unusable: {problem}. Write it again, briefly, as JSON only."
        then = ChatMessage("assistant", reply or "…"), ChatMessage("user", request)
    raise WrongFormat(model, problem or "")


def _mismatch(answer: str, schema: dict[str, Any]) -> str | None:
    """Patterns and references can take exponential time, and a thread cannot be stopped."""
    check = partial(mismatch, answer, schema)
    if not _CAN_RUN_AWAY.search(json.dumps(schema)):
        return check()
    try:
        return isolated(check, seconds=_SECONDS, megabytes=_MEGABYTES)
    except (TimeoutError, MemoryError, ChildProcessError):
        return "checking it against this schema takes too long"
