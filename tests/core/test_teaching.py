import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from bot.app import open_app
from router_core.errors import InputError
from router_core.routing import adaptation
from router_core.routing.adaptation import fit_to_embedder
from router_core.routing.classifier import HeadSample, shipped_classifier
from router_core.routing.decision import PastTurn
from router_core.routing.router import Router
from router_core.settings import RoleConfig, load_settings
from router_core.types import FAST, INFRA, SMART, Correction, Reason, Role
from tests.helpers import EVERYDAY, GUEST, HOME, PROOF, PROXMOX, turn_of

CODE = Role("CODE")
ROLES = """
[roles.infra]
model = "mine"
words = ["кладовка", "old box"]

[roles.CODE]
model = "coder"
prompt = "You write idiomatic Rust."
options = { temperature = 0.1, num_predict = 500 }
words = ["C++"]
examples = ["Why does the borrow checker reject this closure?"]
"""
GARDEN = "Когда обрезать яблони и груши?"
UNKNOWN = "Qwzx vbnm?"


@pytest.fixture
async def taught(models):
    Path("strelka.toml").write_text(ROLES)
    models.models |= {"coder": 1, "mine": 1}
    async with open_app(load_settings()) as app:
        yield app


@pytest.mark.parametrize(
    ("text", "role", "reason"),
    [
        ("Какое варенье стоит в кладовке?", INFRA, Reason.OWNERS_WORD),
        ("is the Old Box warm", INFRA, Reason.OWNERS_WORD),
        ("Explain templates in c++", CODE, Reason.OWNERS_WORD),
        ("the borrow checker rejects my loop", CODE, Reason.OWNERS_EXAMPLE),
        ("Is vitamin C good for an old cat in a box?", FAST, Reason.HIGHEST_SCORE),
    ],
)
async def test_the_owners_words_and_examples(taught, text, role, reason):
    route = taught.router.route(text)
    assert (route.role, route.reason) == (role, reason)
    assert route.scores.keys() == {FAST, INFRA, SMART, CODE}
    assert sum(route.scores.values()) == pytest.approx(1)


@pytest.fixture
def documented():
    """A router with the roles of docs/configuration.md."""
    examples = (
        "write a function that merges two sorted lists",
        "почему этот цикл не завершается",
        "add tests for this class",
        "перепиши это на Rust",
    )
    roles = load_settings().role_configs | {
        INFRA: RoleConfig(INFRA, "any", words=("depo", "tank")),
        CODE: RoleConfig(CODE, "coder", words=("python", "refactor"), examples=examples),
    }
    return Router(shipped_classifier(), roles)


@pytest.mark.parametrize(
    ("text", "role"),
    [
        ("перепиши это вежливее", FAST),
        ("перепиши это на английский", FAST),
        ("add salt for this soup", FAST),
        ("write a haiku that merges two seasons", FAST),
        ("перепиши на rust этот код", CODE),
        ("add tests for the parser", CODE),
        ("merge two sorted lists", CODE),
    ],
)
def test_an_example_draws_its_rephrasings_and_not_its_words(documented, text, role):
    assert documented.route(text).role == role


@pytest.mark.parametrize(
    ("text", "role"),
    [
        ("apt update fails", INFRA),
        ("nginx reverse proxy config", INFRA),
        ("502 from nginx after upgrade", FAST),
        ("best cheese in France", FAST),
        ("what is a capital letter", FAST),
        ("France's capital?", SMART),
    ],
)
def test_so_does_a_correction(documented, text, role):
    taught = [Correction("nginx 502 after update", FAST, None), Correction(EVERYDAY, SMART, None)]
    assert documented.route(text, corrections=taught).role == role


@pytest.mark.parametrize(
    ("text", "role", "reason"),
    [
        ("а на depo?", INFRA, Reason.OWNERS_WORD),
        ("а теперь на python", CODE, Reason.OWNERS_WORD),
        ("спасибо, depo работает", FAST, Reason.ACKNOWLEDGEMENT),
        ("thanks, python helped", FAST, Reason.ACKNOWLEDGEMENT),
    ],
)
def test_an_owners_word_outranks_a_follow_up_but_not_thanks(documented, text, role, reason):
    route = documented.route(text, [PastTurn(EVERYDAY, FAST)])
    assert (route.role, route.reason) == (role, reason)


def test_a_few_examples_stand_for_their_kind():
    examples = (
        "Write a Python function that merges two sorted lists",
        "Why does my JavaScript promise return undefined?",
        "Implement an LRU cache class in Java",
        "Refactor this Go code to remove the nested loops",
        "My C function segfaults when it frees the array",
        "Write unit tests for a function that parses dates",
    )
    roles = load_settings().role_configs | {CODE: RoleConfig(CODE, "coder", examples=examples)}
    router = Router(shipped_classifier(), roles)

    assert router.route("Implement a Kotlin function to reverse a string").role == CODE
    assert [router.route(text).role for text in (PROOF, PROXMOX, EVERYDAY)] == [SMART, INFRA, FAST]


async def test_a_new_role_has_its_model_prompt_and_options_and_keeps_its_follow_ups(taught, models):
    models.script("Like so.", "Because.", "Yes.")
    await turn_of(taught, "Explain templates in C++")
    await turn_of(taught, "why?")
    await turn_of(taught, "is the old box warm", GUEST)

    assert models.models_asked == ["coder", "coder", "mine"]
    assert models.requests[0]["messages"][0]["content"].endswith("You write idiomatic Rust.")
    assert models.requests[0]["options"] == {
        "temperature": 0.1,
        "num_predict": 500,
        "num_ctx": 8192,
    }


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("[roles.CODE]\nwords = ['a']", "CODE needs a model"),
        ("[roles.auto]\nmodel = 'a'", "cannot name a role"),
        (
            "[roles.FAST]\nword = ['a']",
            r"roles\.FAST\.word in .*strelka\.toml, line 2: a role has only",
        ),
        ("[roles.FAST]\noptions = {temprature = 1}", "try temperature"),
        ("[roles.FAST]\noptions = {temperature = 'low'}", "must be of type float"),
        ("[roles.FAST]\noptions = {num_ctx = 1}", "STRELKA_CONTEXT_TOKENS"),
        ("[roles.FAST]\n[roles.fast]", "letter case"),
    ],
)
def test_a_mistake_in_a_role_is_explained(table, message):
    Path("strelka.toml").write_text(table)
    with pytest.raises(InputError, match=message):
        load_settings()


async def test_a_correction_teaches_that_person_only_until_it_is_reset(app, models):
    async def role_in_a_new_session(text, chat):
        models.script("Ок.")
        fresh = replace(chat, session_id=str(len(models.requests)))
        return (await turn_of(app, text, fresh)).trace.role

    models.script("Весной.", "Ранней весной.")
    assert (await turn_of(app, GARDEN)).trace.role == FAST
    assert (await turn_of(app, GARDEN, role=SMART, again=True)).trace.role == SMART

    assert await role_in_a_new_session("как обрезать старую яблоню", HOME) == SMART
    assert await role_in_a_new_session(EVERYDAY, HOME) == FAST
    assert await role_in_a_new_session(GARDEN, GUEST) == FAST
    assert await app.store.corrections.clear(HOME.person) == 1
    assert await role_in_a_new_session(GARDEN, HOME) == FAST


@pytest.fixture
async def embedding(models, configure, monkeypatch):
    """An app with a short sample, and an embedder that knows its labels and one unknown message."""
    configure(model_embed="embed")
    monkeypatch.setattr(adaptation, "_SAVE_EVERY", 16)
    async with open_app(load_settings()) as app:
        whole = app.router.classifier.sample
        sample = HeadSample(whole.texts[:200], whole.labels[:200], whole.logits[:200])
        app.router.classifier = replace(app.router.classifier, sample=sample)
        labels = dict(zip(sample.texts, sample.labels, strict=True)) | {UNKNOWN: 2}
        models.models["embed"], models.embedded, models.signal = 1, [], 3

        def embed(text):
            models.embedded.append(text)
            noise = np.random.default_rng(zlib.crc32(text.encode())).normal(size=8)
            return (noise / 3 + models.signal * np.eye(8)[labels.get(text, 0)]).tolist()

        models.embed = embed
        yield app


async def fit(app, when_idle=None):
    app.router.head = None
    return await fit_to_embedder(app.router, app.embedder, app.settings.cache_dir, when_idle)


async def test_routing_works_at_once_and_uses_the_embedder_when_it_is_fitted(embedding, models):
    models.script("Ok.", "Ok.")
    assert (await turn_of(embedding, UNKNOWN)).trace.role != SMART
    assert await fit(embedding)
    assert (await turn_of(embedding, UNKNOWN, GUEST)).trace.role == SMART


async def test_an_embedder_that_knows_nothing_gets_no_say(embedding, models):
    models.signal = 0
    await fit(embedding)
    for text in embedding.router.classifier.sample.texts[:30]:
        with_vector = embedding.router.route(text, vector=await embedding.embedder.query(text))
        assert with_vector.role == embedding.router.route(text).role


async def test_fitting_resumes_is_cached_and_notices_a_replaced_model(embedding, models):
    async def interrupt(call):
        if len(models.embedded) > 100:
            raise InterruptedError
        return await call()

    async def texts_embedded():
        models.embedded.clear()
        assert await fit(embedding)
        return len(models.embedded)

    with pytest.raises(InterruptedError):
        await fit(embedding, interrupt)
    assert 90 < await texts_embedded() < 120
    assert await texts_embedded() == 1
    models.signal = -3
    assert await texts_embedded() == 200
    [cache] = embedding.settings.cache_dir.iterdir()
    cache.write_bytes(b"damaged")
    assert await texts_embedded() == 200
