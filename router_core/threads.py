"""Keeps work on long texts off the event loop."""

import asyncio
from collections.abc import Callable
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_SHORT_CHARS = 2000


async def off_loop_if_long(
    chars: int, work: Callable[P, T], *arguments: P.args, **keywords: P.kwargs
) -> T:
    """`chars` is the size of the input. A short one takes less than the trip to a thread."""
    if chars <= _SHORT_CHARS:
        return work(*arguments, **keywords)
    return await asyncio.to_thread(work, *arguments, **keywords)
