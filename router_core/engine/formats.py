"""Holds an answer to the JSON Schema that a client asks for, which a model may ignore."""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any

from router_core.engine.drafting import Draft, Drafter
from router_core.errors import EmptyAnswer, ModelError, WrongFormat
from router_core.isolation.parent import isolated
from router_core.types import ChatMessage, Ending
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


async def write_in_format(
    drafter: Drafter, draft: Draft, schema: dict[str, Any], think: bool
) -> None:
    """However this ends, the draft has JSON of the schema, or no text."""

    async def write(then: Sequence[ChatMessage]) -> tuple[str, bool]:
        if then:
            draft.start_again(await drafter.prompts.prompt(draft.role, (*draft.then, *then)))
        await drafter.write(draft, think=think and not then)
        if draft.error and not isinstance(draft.error, EmptyAnswer):
            raise draft.error
        return draft.text, draft.ending is Ending.COMPLETE

    text = ""
    try:
        text = await in_format(schema, draft.role.model, write)
        draft.error, draft.ending = None, Ending.COMPLETE
    except ModelError as error:
        draft.error, draft.ending = error, Ending.BROKEN
    finally:
        draft.text = text


def _mismatch(answer: str, schema: dict[str, Any]) -> str | None:
    """Patterns and references can take exponential time, and a thread cannot be stopped."""
    check = partial(mismatch, answer, schema)
    if not _CAN_RUN_AWAY.search(json.dumps(schema)):
        return check()
    try:
        return isolated(check, seconds=_SECONDS, megabytes=_MEGABYTES)
    except (TimeoutError, MemoryError, ChildProcessError):
        return "checking it against this schema takes too long"
