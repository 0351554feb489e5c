"""Finds the past episode that an alert's explanation quotes."""

from collections.abc import Sequence
from dataclasses import dataclass

from router_core.engine.understanding import Understanding
from router_core.memory.history.episodes import Episode, whole
from router_core.types import Passage
from router_core.watch import precedents


@dataclass
class Precedent:
    subject: str
    episodes: Sequence[Episode]
    understanding: Understanding
    passages: tuple[Passage, ...] = ()

    async def choose(self) -> None:
        count, reply = len(self.episodes), ""
        if count > 1:
            request = precedents.request(self.subject, [each[0].text for each in self.episodes])
            schema = precedents.schema(count)
            reply = await self.understanding.ask_reader(request, precedents.REPLY_TOKENS, schema)
        self.passages = whole(self.episodes[precedents.chosen(reply, count)])
