from datetime import timedelta

import pytest

from router_core.memory.editor import Result
from router_core.types import GLOBAL, OWNER, Change, NewFact, Origin, Preferences, Source, utc_now
from tests.helpers import DEPO_FACT, GUEST, extraction_reply, turn_of

NEW_CARD = "depo now has an RTX 3060"
MOVED = "We moved to Kazan"


async def texts(app):
    return sorted(fact.text for fact in await app.store.facts.newest(scopes=[OWNER]))


async def save(app, *notes, **fields):
    for text in notes:
        await app.fact_editor.remember(NewFact(text, OWNER, **fields))
        await app.background_work.finish()
    return await app.store.proposals.waiting(scopes=[OWNER])


async def mention(app, models, message, fact=None):
    """Returns what the person is told."""
    told = []

    async def listen(_, outcomes):
        told.extend(outcomes)

    app.background_work.learning.listener = listen
    models.script("Noted.", extraction_reply((fact or message, message)))
    await turn_of(app, message)
    await app.background_work.finish()
    return told


async def test_a_replaced_fact_is_kept_as_a_version_and_leaves_the_prompt(app, models):
    models.relations = {("1080", "3060"): "replaces"}
    await save(app, DEPO_FACT, tags=("lab",))
    models.script("Привет!", "GTX 1080.", "RTX 3060.")
    await turn_of(app, "Привет")
    await turn_of(app, "Какая видеокарта в depo?")

    [offer] = await save(app, NEW_CARD)
    assert await texts(app) == [NEW_CARD, DEPO_FACT] and offer.change is Change.REPLACE
    done = await app.fact_editor.accept(offer)
    turn = await turn_of(app, "Какая видеокарта стоит в depo?")

    assert [(fact.text, fact.tags) for fact in turn.memory_used] == [(NEW_CARD, ("lab",))]
    assert "1080" not in models.prompt() and turn.trace.history_messages == 2
    [version] = await app.store.versions.of(done.fact.id, scopes=[OWNER])
    assert (await app.fact_editor.restore(done.fact, version)).text == DEPO_FACT
    assert await save(app) == [] and await texts(app) == [DEPO_FACT]


async def test_a_correction_with_no_shared_word_is_compared_and_the_past_is_kept(app, models):
    models.relations = {("Tula", "Kazan"): "replaces"}
    await save(app, "I live in Tula", "The NAS is at 10.0.0.7")
    [told] = await mention(app, models, "no, we moved to Kazan", MOVED)
    assert models.comparisons == [
        f"A: I live in Tula\nB: {MOVED} (no, we moved to Kazan)\nCan both be true?"
    ]
    await app.fact_editor.accept(told.proposal)

    models.script("In Kazan.", "In Tula.", "You are welcome.")
    await turn_of(app, "Where do I live?")
    assert "Kazan" in models.prompt() and "Tula" not in models.prompt()
    turn = await turn_of(app, "Where did I live before?")
    assert f"Earlier, until {utc_now():%Y-%m-%d}: I live in Tula" in models.prompt()
    assert turn.answer == "In Tula."
    await turn_of(app, "Thanks")
    asked = models.requests[-2]["messages"]
    assert models.requests[-1]["messages"][: len(asked)] == asked

    models.script("Tell me.", "Tell me.")
    await turn_of(app, "Where did I live before?", GUEST)
    assert "Tula" not in models.prompt()
    await app.forgetting.forget(turn.memory_used[0])
    await turn_of(app, "And where did I live before?")
    assert "Tula" not in models.prompt()


async def test_in_auto_mode_extraction_ignores_creates_updates_and_extends(app, models):
    await app.store.preferences.put(OWNER, Preferences(auto_memory="auto"))
    models.relations = {
        ("a nurse", "nursing"): "same",
        ("a nurse", "a driver"): "replaces",
        ("a driver", "bus driver"): "extends",
    }
    said = ("I work as a nurse", "My job is nursing", "I work as a driver", "I am a bus driver")
    told = [await mention(app, models, text) for text in said]

    results = [[each.result for each in outcomes] for outcomes in told]
    assert results == [[Result.SAVED], [], [Result.REWRITTEN], [Result.REWRITTEN]]
    assert told[2][0].version_id and await texts(app) == ["I am a bus driver"]
    replaced = await app.store.versions.replaced(scopes=[OWNER], limit=9)
    assert [each.was.text for each in replaced] == ["I work as a nurse"]


async def test_what_a_person_typed_is_never_changed_without_asking(app, models):
    await app.store.preferences.put(OWNER, Preferences(auto_memory="auto"))
    models.relations = {("nurse", "driver"): "replaces"}
    await save(app, "I work as a nurse")
    [told] = await mention(app, models, "I work as a driver")
    assert told.result is Result.OFFERED and await texts(app) == ["I work as a nurse"]

    await app.fact_editor.keep_both(told.proposal)
    assert await save(app) == []
    assert await texts(app) == ["I work as a driver", "I work as a nurse"]


async def test_a_suggestion_is_made_once(app, models):
    assert len(await mention(app, models, "I keep bees")) == 1
    assert await mention(app, models, "I keep bees.") == []


async def test_a_duplicate_is_merged_on_request_and_stays_parted_after_undo(app, models):
    models.relations = {("in the hall", "in a hall"): "same"}
    [offer] = await save(app, "The NAS is in the hall", "Our NAS is in a hall")
    done = await app.fact_editor.accept(offer)
    assert await texts(app) == ["The NAS is in the hall"]

    version = await app.store.versions.get(done.version_id, scopes=[OWNER])
    await app.fact_editor.restore(done.fact, version)
    assert await save(app) == [] and len(await texts(app)) == 2


async def test_an_older_fact_never_replaces_a_newer_one(app, models):
    models.relations = {("live", "live"): "replaces"}
    await save(app, "I live in Kazan")
    assert await save(app, "I live in Tula", created_at=utc_now() - timedelta(days=900)) == []


async def test_imported_facts_cost_a_comparison_only_when_they_nearly_repeat(app, models):
    notes = ("I like jazz", "I like long walks", "The NAS is in the hall", "Our NAS is in a hall")
    await save(app, *notes, origin=Origin(Source.IMPORTED))
    assert [each.count("NAS") for each in models.comparisons] == [2]


@pytest.mark.parametrize(
    ("relation", "new", "is_offered"),
    [
        ("same", "The NAS sits at 10.0.0.7", True),
        ("same", "The NAS sits at 10.0.0.8", False),
        ("same", "The NAS sits at 10.0.0.7/24", False),
        ("extends", "The NAS is at 10.0.0.7, port 22", True),
        ("extends", "The NAS is in the hall", False),
    ],
)
async def test_no_merge_loses_a_number_or_a_sign(app, models, relation, new, is_offered):
    models.relations = {("is at 10.0.0.7", new): relation}
    assert bool(await save(app, "The NAS is at 10.0.0.7", new)) is is_offered


async def test_a_version_from_when_a_fact_was_shared_is_private_again_with_it(app, models):
    caller, facts = await app.terminal_caller(), app.use_cases.facts
    fact = (await app.fact_editor.remember(NewFact("I live in Tula", GLOBAL))).fact
    await app.fact_editor.rewrite(fact, NewFact(MOVED, GLOBAL), Change.REPLACE)
    await facts.unshare(caller, fact.id)
    models.script("Tell me.")
    await turn_of(app, "Where did I live before?", GUEST)
    assert "Tula" not in models.prompt()
