"""Makes a real bot quick to restart, and shortens its waits. It changes nothing else."""

import importlib
from functools import partial

from bot.locales import catalogue
from bot.telegram import outbox, polling, server_wait, service
from router_core.actions.gate import chances
from router_core.memory.recall.relevance import shipped_networks
from router_core.reminders.phrases import asks_for_a_reminder
from router_core.routing.classifier import shipped_classifier
from router_core.text.thesaurus import examples_of, synonyms
from router_core.tools.choice.intent import intent_chances

# The fork server imports this module, and so reads these once for all its forks.
(
    catalogue("en"),
    shipped_classifier(),
    shipped_networks(),
    examples_of("disk"),
    synonyms("disk"),
    chances("hello"),
)
asks_for_a_reminder("remind me in 2 hours to rest"), intent_chances("How full is the disk?")
for library in ("httpcore", "anyio._backends._asyncio", "jsonschema"):
    importlib.import_module(library)


def shorten_waits(draft=0.02):
    service.Pace = partial(outbox.Pace, draft=draft, private=0.01, group=0.02, status=0.05)
    outbox._OUTAGE_WAITS, outbox._ANY_CHAT_GAP = (0.02, 0.05), 0.001
    polling._MAX_PAUSE_SECONDS = polling._DRAIN_SECONDS = 0.05
    service._RETRY_SECONDS = server_wait._RETRY_SECONDS = 0.05
