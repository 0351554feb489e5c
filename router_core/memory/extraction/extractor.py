"""Extracts facts from the messages that are queued for it, with one model call each."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from router_core.errors import ModelError
from router_core.inference.pool import BackgroundModel
from router_core.memory.editor import FactEditor, Outcome
from router_core.memory.extraction.request import (
    EXTRACTION_TOKENS,
    extraction_request,
    extraction_schema,
    read_extraction,
)
from router_core.memory.extraction.statements import statements
from router_core.store import Store
from router_core.types import ArchivedMessage, ChatMessage, NewFact, Scope

log = logging.getLogger(__name__)

EXAMINED = "extraction:examined"
UNREADABLE = "extraction:unreadable"


@dataclass(frozen=True)
class Extractor:
    store: Store
    fact_editor: FactEditor
    default_mode: str
    """The mode of automatic memory for those who have not chosen one."""

    async def read(
        self, text: str, scope: Scope, model: BackgroundModel, behind: Sequence[ChatMessage] = ()
    ) -> list[NewFact] | None:
        """None if the model's reply does not parse. It changes nothing, so it may be cancelled."""
        if await self._mode(scope) == "off" or not (stated := statements(text)):
            return []
        request = [*behind, *extraction_request(stated)]
        try:
            reply = await model.reply(request, EXTRACTION_TOKENS, extraction_schema(stated))
        except ModelError as error:
            if error.may_be_the_prompts_fault:  # it must not hold up the messages behind it
                return None
            raise
        return read_extraction(reply, stated, scope)

    async def keep(self, message: ArchivedMessage, facts: list[NewFact] | None) -> list[Outcome]:
        if not await self.store.archive.mark_examined(message):
            return []
        await self.store.state.increment(EXAMINED)
        if facts is None:
            log.warning(
                "A model's reply to a request for facts did not parse; /health counts these."
            )
            await self.store.state.increment(UNREADABLE)
        may_save = await self._mode(message.scope) == "auto"
        outcomes = [await self.fact_editor.consider(new, may_save=may_save) for new in facts or ()]
        return [outcome for outcome in outcomes if outcome]

    async def _mode(self, scope: Scope) -> str:
        return (await self.store.preferences.of(scope)).auto_memory or self.default_mode
