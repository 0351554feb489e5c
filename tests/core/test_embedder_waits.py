"""A turn waits for the embedder only if its words leave a doubt, and never for other work."""

import asyncio
import zlib
from dataclasses import replace

import numpy as np
import pytest

from bot.app import open_app
from bot.jobs.scheduled import adapt_router, running_jobs
from router_core.routing.adaptation import fit_to_embedder
from router_core.routing.classifier import HeadSample
from router_core.settings import load_settings
from router_core.types import FAST, OWNER, SMART, About, NewFact, SortedBy, Topic, utc_now
from tests.doubles.server import until
from tests.helpers import EVERYDAY, HOME, PROOF, PROXMOX, turn_of

FACTS = ["The NAS is at 10.0.0.7", "The spare key hangs in the shed"]
ALLERGY = NewFact("I am allergic to peanuts", OWNER, about=About(Topic.HEALTH, SortedBy.MODEL))


@pytest.fixture
async def app(models, configure):
    def embed(text):
        models.embedded.append(text)
        return np.random.default_rng(zlib.crc32(text.encode())).normal(size=8).tolist()

    models.models["embed"], models.embed, models.embedded = 1, embed, []
    models.otherwise = lambda _: "That is a fair question, and this is its answer."
    configure(model_embed="embed", auto_memory="off", verifier="off", pause_seconds=3600)
    async with open_app(load_settings()) as opened:
        whole = opened.router.classifier.sample
        sample = HeadSample(whole.texts[:60], whole.labels[:60], whole.logits[:60])
        opened.router.classifier = replace(opened.router.classifier, sample=sample)
        yield opened


@pytest.fixture
async def settled(app, models):
    await app.store.facts.add([*(NewFact(text, OWNER) for text in FACTS), ALLERGY], utc_now())
    await app.memory.embed_missing()
    await app.retriever.warm(HOME.readable)
    assert await fit_to_embedder(app.router, app.embedder, app.settings.cache_dir)
    models.embedded.clear()
    return app


@pytest.mark.parametrize("text", [EVERYDAY, PROOF, "Расскажи анекдот"])
async def test_a_plain_message_is_not_embedded(settled, models, text):
    await turn_of(settled, text)
    assert models.embedded == []


@pytest.mark.parametrize(
    "text",
    ["Where is my spare key?", "Suggest a snack for the road", "explain hashing", "Qwzx?"],
    ids=["about one's own things", "a request for advice", "of no clear role", "unknown words"],
)
async def test_a_doubt_costs_one_call(settled, models, text):
    await turn_of(settled, text)
    assert models.embedded == [text]


async def test_with_nothing_stored_there_is_nothing_to_compare(app, models):
    await turn_of(app, "Where is my spare key?")
    assert models.embedded == []


async def test_a_correction_is_compared_by_meaning_only_if_it_shares_a_word(settled, models):
    await turn_of(settled, EVERYDAY, role=SMART)
    models.embedded.clear()
    for number, text in enumerate(
        (PROOF, "Who wrote Hamlet?", near := "Who ruled France in 1700?")
    ):
        await turn_of(settled, text, replace(HOME, session_id=str(number)))
    assert models.embedded == [near]


async def test_a_pinned_role_needs_no_vector(settled, models):
    await settled.store.sessions.pin(await settled.store.sessions.open(HOME, utc_now()), SMART)
    await turn_of(settled, "explain hashing")
    assert models.embedded == []


async def test_a_follow_up_is_embedded_in_one_call_with_its_readings(settled, monkeypatch):
    await settled.store.sessions.pin(await settled.store.sessions.open(HOME, utc_now()), FAST)
    await turn_of(settled, "Where is my NAS?")
    calls, embed = [], settled.server.embed
    monkeypatch.setattr(settled.server, "embed", lambda *a: calls.append(a[1]) or embed(*a))
    await turn_of(settled, follow_up := "and what should I buy for it?")
    [texts] = calls
    assert follow_up in texts and len(texts) > 1


async def test_vectors_that_are_rebuilt_join_the_index_that_is_held(app):
    await app.store.facts.add([NewFact(f"Box {n} is full", OWNER) for n in range(99)], utc_now())
    index = await app.memory.fact_index(HOME.readable)
    while await app.memory.embed_next(8):
        assert await app.memory.fact_index(HOME.readable) is index
    assert index.has_vector.tolist() == [True] * 99


async def test_a_turn_cancels_the_fitting_which_then_waits_for_a_pause(app, models, monkeypatch):
    started, cancelled = [], []

    async def slow(texts):
        started.append(texts)
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.append(texts)

    monkeypatch.setattr(app.embedder, "queries", slow)
    fitting = asyncio.create_task(adapt_router(app))
    await until(lambda: started)
    for _ in range(3):
        await turn_of(app, PROXMOX)
    assert len(started) == len(cancelled) == 1
    fitting.cancel()
    await asyncio.wait([fitting])


async def test_facts_get_their_vectors_in_the_background(app, models):
    await app.store.facts.add([NewFact(text, OWNER) for text in FACTS], utc_now())
    async with running_jobs(app):
        await until(lambda: set(FACTS) <= set(models.embedded))
