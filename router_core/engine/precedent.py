"""Finds the past episode that an alert's explanation quotes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from router_core.engine.understanding import Understanding
from router_core.errors import ModelError
from router_core.memory.history.episodes import Episode, outline
from router_core.memory.history.precedents import ScoredEpisode, has_an_outcome
from router_core.types import Recalled, TurnRequest
from router_core.watch import precedents


@dataclass
class Precedent:
    subject: str
    episodes: Sequence[ScoredEpisode]
    understanding: Understanding
    _chosen: Episode = ()

    async def choose(self) -> None:
        """Asks the loaded model about each episode."""
        if not self.episodes:
            return
        with suppress(ModelError):
            async with self.understanding.reader() as (server, role):
                # Apart from the conversation, which some engines would reread for each.
                ask = partial(server.reply_with_odds, role, max_tokens=precedents.REPLY_TOKENS)
                told = [
                    each
                    for each in self.episodes
                    if not (request := precedents.outcome_request(each.messages))
                    or not precedents.is_no(await ask(request))
                ]
                replies = [await ask(precedents.request(self.subject, e.messages)) for e in told]
            if told and (at := precedents.chosen(told, replies)) is not None:
                self._chosen = told[at].messages

    def added_to(self, ask: TurnRequest, recalled: Recalled) -> tuple[TurnRequest, Recalled]:
        quoted = outline(self._chosen) if self._chosen else ()
        distinct = {each.message.id: each for each in (*quoted, *recalled.passages)}
        text = precedents.with_question(ask.text, has_an_outcome(self._chosen))
        return replace(ask, text=text), replace(recalled, passages=tuple(distinct.values()))
