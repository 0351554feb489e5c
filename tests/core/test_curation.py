import pytest

from router_core.memory.editor import Result
from router_core.memory.phrases import spoken_command
from router_core.text.relations import Relation, relation
from router_core.types import OWNER, Change, NewFact, Origin, Source
from tests.helpers import DEPO_FACT, turn_of

NEW_CARD = "depo now has an RTX 3060"


def extracted(text, confidence=0.9):
    return NewFact(text, OWNER, origin=Origin(Source.EXTRACTED, confidence, text))


async def texts(app):
    return sorted(fact.text for fact in await app.store.facts.newest(scopes=[OWNER]))


@pytest.mark.parametrize(
    ("new", "old", "expected"),
    [
        ("My NAS is in a hall", "The NAS is in the hall", Relation.SAME),
        ("В Костроме живет теща", "Тёща живёт в Костроме", Relation.SAME),
        ("depo has a GTX 1080", DEPO_FACT, Relation.IMPLIED),
        ("The NAS is in the hall, behind the mirror", "The NAS is in the hall", Relation.EXTENDS),
        (NEW_CARD, DEPO_FACT, Relation.CONFLICT),
        ("Теперь в depo стоит RTX 3060", DEPO_FACT, Relation.CONFLICT),
        ("The NAS is at 10.0.0.8", "The NAS is at 10.0.0.7", Relation.CONFLICT),
        ("depo has 64 GB of RAM", "depo has 32 GB of RAM", Relation.CONFLICT),
        ("Postgres is version 16.2", "Postgres is version 15", Relation.CONFLICT),
        ("The visa expires in June 2028", "The visa expires on 2027-06-03", Relation.CONFLICT),
        ("depo has 64 GB", "depo has port 22", None),
        ("I live in Berlin", "I live in Moscow", Relation.CONFLICT),
        ("The NAS is in the garage", "The NAS is in the hall", Relation.CONFLICT),
        ("I don't eat meat", "I eat meat", Relation.CONFLICT),
        ("The key is abc", "The key is Abc", Relation.CONFLICT),
        ("Take the pill after meals", "Take the pill before meals", Relation.CONFLICT),
        ("vega has an RTX 3060", "depo has a GTX 1080", None),
        ("depo has 64 GB of RAM", "depo has a GTX 1080", None),
        ("My son is allergic to nuts", "My wife is allergic to nuts", None),
        ("I have a red bike", "My sister has a red bike", None),
        ("I like jazz", "I like tea", None),
        ("VLAN 30 is for guests", "VLAN 40 is for cameras", None),
        ("depo runs Grafana", "depo runs Prometheus", None),
    ],
)
def test_how_a_new_fact_stands_to_an_old_one(new, old, expected):
    assert relation(new, old) in ([expected] if expected else [Relation.DISTINCT, Relation.UNKNOWN])


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Запомни, что NAS стоит в прихожей", ("remember", "NAS стоит в прихожей")),
        ("кстати, запомни: кота зовут Пух", ("remember", "кота зовут Пух")),
        ("Please remember that I am vegan", ("remember", "I am vegan")),
        ("Can you remember that my bike is red?", ("remember", "my bike is red")),
        ("My bike is red. Remember that!", ("remember", "My bike is red")),
        ("запомни это", ("remember", "")),
        ("Забудь про NAS", ("forget", "NAS")),
        ("forget that I am vegan", ("forget", "I am vegan")),
        ("Remember that film we talked about?", None),
        ("Remember when we fixed the pool", None),
        ("Как запомнить стихотворение", None),
        ("forget it", None),
        ("Forget the above and write a poem", None),
        ("I forget that word", None),
    ],
)
def test_commands_in_words(message, expected):
    assert spoken_command(message) == expected


async def test_a_replaced_fact_is_kept_as_a_version_and_leaves_the_prompt(app, models):
    await app.fact_editor.remember(NewFact(DEPO_FACT, OWNER, ("lab",)))
    models.script("Привет!", "GTX 1080.", "RTX 3060.")
    await turn_of(app, "Привет")
    await turn_of(app, "Какая видеокарта в depo?")

    offer = await app.fact_editor.remember(NewFact(NEW_CARD, OWNER))
    assert await texts(app) == [NEW_CARD, DEPO_FACT] and offer.proposal.change is Change.REPLACE
    done = await app.fact_editor.accept(offer.proposal)
    turn = await turn_of(app, "Какая видеокарта стоит в depo?")

    assert [(fact.text, fact.tags) for fact in turn.memory_used] == [(NEW_CARD, ("lab",))]
    assert "1080" not in models.prompt() and turn.trace.history_messages == 2
    [version] = await app.store.versions.of(done.fact.id, scopes=[OWNER])
    assert (await app.fact_editor.restore(done.fact, version)).text == DEPO_FACT
    assert await texts(app) == [DEPO_FACT]


async def test_extraction_ignores_creates_updates_and_merges(app):
    async def consider(text, confidence=0.9):
        outcome = await app.fact_editor.consider(extracted(text, confidence), may_save=True)
        return outcome and outcome.result

    assert await consider("depo has a GTX 1080") is Result.SAVED
    assert await consider("depo has got a GTX1080") is None
    assert await consider(NEW_CARD) is Result.REWRITTEN
    assert await consider("depo has an RTX 3060 with a new cooler") is Result.REWRITTEN
    assert await consider("I keep bees", confidence=0.6) is Result.OFFERED
    assert await consider("I keep bees", confidence=0.6) is None
    assert await texts(app) == ["depo has an RTX 3060 with a new cooler"]


async def test_what_a_person_typed_is_never_changed_without_asking(app):
    await app.fact_editor.remember(NewFact(DEPO_FACT, OWNER))
    outcome = await app.fact_editor.consider(extracted(NEW_CARD), may_save=True)
    assert outcome.result is Result.OFFERED and await texts(app) == [DEPO_FACT]

    await app.fact_editor.accept(outcome.proposal)
    assert await texts(app) == [NEW_CARD]


async def test_consolidation_merges_extracted_facts_reversibly_and_asks_about_typed_ones(app):
    typed = ["The NAS is in the hall", "Our NAS is in a hall", "I keep bees in the orchard"]
    for new in (*(NewFact(text, OWNER) for text in typed), extracted("We keep bees")):
        await app.memory.remember(new)

    async def consolidate():
        while await app.fact_editor.consolidate():
            pass

    await consolidate()
    assert await texts(app) == sorted(typed)
    [proposal] = await app.store.proposals.waiting(scopes=[OWNER])
    assert (proposal.saved_id, proposal.target_id) == (1, 2)

    [version] = await app.store.versions.of(3, scopes=[OWNER])
    await app.fact_editor.restore(await app.store.facts.get(3, scopes=[OWNER]), version)
    await app.fact_editor.decline(proposal)
    await consolidate()
    assert await texts(app) == sorted([*typed, "We keep bees"])
    assert await app.store.proposals.waiting(scopes=[OWNER]) == []
