"""Extracts facts from the messages that are queued for it. Several share one model call."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

from router_core.inference.pool import BackgroundModel
from router_core.memory.extraction.gate import candidates
from router_core.memory.extraction.request import Stated, extraction_question, stated_in
from router_core.store import Store
from router_core.types import ArchivedMessage, NewFact, Origin, Scope, Source

log = logging.getLogger(__name__)

EXAMINED = "extraction:examined"
UNREADABLE = "extraction:unreadable"
MESSAGES_IN_A_CALL = 4


async def read_facts(texts: Sequence[str], model: BackgroundModel) -> list[list[Stated]] | None:
    """The facts in each text, or None if the reply does not parse. It changes nothing."""
    by_text = [candidates(text) for text in texts]
    if not (sentences := list(dict.fromkeys(each for found in by_text for each in found))):
        return [[] for _ in texts]
    if (
        reply := await replace(model, is_last_try=True).ask(extraction_question(sentences))
    ) is None:
        return None
    stated = stated_in(reply, sentences)
    return [[stated[each] for each in found if each in stated] for found in by_text]


@dataclass(frozen=True)
class Extractor:
    store: Store
    default_mode: str
    """The mode of automatic memory for those who have not chosen one."""

    async def read(
        self, messages: Sequence[ArchivedMessage], model: BackgroundModel
    ) -> list[list[NewFact]]:
        """The facts in each of one person's messages."""
        is_off = await self.mode(messages[0].scope) == "off"
        found = await read_facts([] if is_off else [each.text for each in messages], model)
        if found is None:
            log.warning("A reply to a request for facts did not parse; /health counts these.")
            await self.store.state.increment(UNREADABLE)
        if not found:
            return [[] for _ in messages]
        pairs = zip(messages, found, strict=True)
        return [[_new_fact(each, message) for each in stated] for message, stated in pairs]

    async def take(self, message: ArchivedMessage) -> bool:
        """Takes it off the queue. False if it has been edited or forgotten since it was read."""
        if is_current := await self.store.archive.mark_examined(message):
            await self.store.state.increment(EXAMINED)
        return is_current

    async def mode(self, scope: Scope) -> str:
        return (await self.store.preferences.of(scope)).auto_memory or self.default_mode


def _new_fact(stated: Stated, message: ArchivedMessage) -> NewFact:
    return NewFact(
        stated.text,
        message.scope,
        created_at=message.at,
        origin=Origin(Source.EXTRACTED, stated.confidence, stated.quote),
        author=message.person,
        speaker=message.speaker,
    )
