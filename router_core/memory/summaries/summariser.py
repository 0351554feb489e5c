"""Writes the summaries that are due. If it is cancelled or fails, they stay due."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

from router_core.errors import ModelError
from router_core.inference.pool import BackgroundModel
from router_core.memory.summaries.text import SummarySource, finished_summary, summary_request
from router_core.prompt.budget import Budget
from router_core.store.windows import COORDINATES_PER_FOLD, WindowStore
from router_core.types import Exchange, Session, Summary, utc_now

_BLOCK_TURNS = 8


@dataclass(frozen=True)
class Summariser:
    windows: WindowStore
    model: BackgroundModel
    budget: Budget
    is_last_try: bool = False
    """If the model fails on it again, the summary is made of the person's own sentences."""

    async def catch_up(self, session: Session) -> None:
        # Blocks come first: one that is summarised again may be older than the coordinates.
        while block := first_block(await self.windows.to_summarise(session), self.budget):
            text = await self._write(await asyncio.to_thread(SummarySource.of_turns, block))
            await self.windows.add_coordinate(session, block, text)
        while parts := next_fold(await self.windows.summaries(session)):
            text = await self._write(SummarySource.of_summaries(parts))
            await self.windows.fold_summaries(session, parts, text, utc_now())

    async def _write(self, source: SummarySource) -> str:
        size, scale = self.budget.summary_tokens, self.budget.scale
        request = summary_request(source, size, self.budget.ceiling, scale)
        try:
            reply = await self.model.reply(request, size)
        except ModelError as error:
            if not (self.is_last_try and error.may_be_the_prompts_fault):
                raise
            reply = ""
        return finished_summary(reply, source, size, scale)


def next_fold(summaries: Sequence[Summary]) -> Sequence[Summary]:
    """The meta-coordinate and the four oldest coordinates outside it, once there are four."""
    meta = [each for each in summaries if each.is_meta]
    waiting = [each for each in summaries if not (each.is_meta or each.is_folded)]
    return meta + waiting[:COORDINATES_PER_FOLD] if len(waiting) >= COORDINATES_PER_FOLD else []


def first_block(turns: Sequence[Exchange], budget: Budget) -> Sequence[Exchange]:
    """Up to 16 messages, and fewer when they are long. Nine turns make five and four."""
    blocks = ceil(len(turns) / _BLOCK_TURNS)
    most, tokens = ceil(len(turns) / max(blocks, 1)), 0
    for count, turn in enumerate(turns[:most]):
        tokens += budget.scale.count(turn.question) + budget.scale.count(turn.answer)
        if count and tokens > budget.ceiling:
            return turns[:count]
    return turns[:most]
