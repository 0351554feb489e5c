"""The facts held in memory follow the database, and are not read again for one more."""

import zlib
from dataclasses import replace

import numpy as np
import pytest

from bot.app import open_app
from router_core.retrieval.lexicon import query_terms
from router_core.settings import load_settings
from router_core.types import GLOBAL, OWNER, Change, NewFact, user_scope, utc_now

SCOPES = (OWNER, GLOBAL)
TERMS = query_terms("homeassistant backup jellyfin NAS ключи attic")


@pytest.fixture(params=["", "embed"])
async def app(models, configure, request):
    models.models["embed"] = 1
    models.embed = lambda text: [1, zlib.crc32(text.encode()) % 97, len(text)]
    configure(model_embed=request.param)
    async with open_app(load_settings()) as opened:
        yield opened


async def contents(app):
    fact_index = await app.memory.fact_index(SCOPES)
    arrays = (
        fact_index.weights,
        fact_index.is_russian,
        fact_index.has_vector,
        fact_index.vectors,
        fact_index.matches(TERMS),
    )
    return [list(fact_index.ids), *map(np.ndarray.tolist, arrays)]


async def read_afresh():
    async with open_app(load_settings()) as other:
        return await contents(other)


async def test_new_facts_join_those_that_are_held(app):
    fact_index = await app.memory.fact_index(SCOPES)
    for number, text in enumerate(["The NAS is vega", "Home Assistant", "Ключи", "A backup"] * 6):
        scope = (OWNER, GLOBAL, user_scope(7))[number % 3]
        [(fact, _)] = await app.store.facts.add([NewFact(f"{text} {number}", scope)], utc_now())
        if number % 2:
            await app.memory.fact_index(SCOPES)  # before it has a vector
        await app.memory.embed([fact])
        assert await app.memory.fact_index(SCOPES) is fact_index

    assert len(fact_index.ids) == 16
    assert await contents(app) == await read_afresh()


CHANGES = {
    "deleted": lambda app, fact: app.store.facts.delete(fact),
    "moved": lambda app, fact: app.store.facts.move(fact, user_scope(7), utc_now()),
    "edited": lambda app, fact: app.fact_editor.rewrite(
        fact, NewFact("Jellyfin", OWNER), Change.EDIT
    ),
    "tagged": lambda app, fact: app.store.facts.save_details(
        replace(fact, tags=("attic",)), utc_now()
    ),
    "imported": lambda app, _: app.store.facts.add(
        [NewFact(f"Backup {number}", OWNER) for number in range(100)], utc_now()
    ),
}


@pytest.mark.parametrize("change", CHANGES)
async def test_another_processs_change_is_seen_beside_a_new_fact(app, change):
    fact, _ = await app.memory.remember(NewFact("The NAS is vega", OWNER))
    before = await contents(app)
    async with open_app(load_settings()) as other:
        await CHANGES[change](other, fact)
        await other.memory.remember(NewFact("Ключи в ящике", OWNER))

    assert before != await contents(app) == await read_afresh()
