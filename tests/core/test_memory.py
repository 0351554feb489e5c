import pytest

from bot.app import open_app
from router_core.inference.embedder import LazyVector
from router_core.retrieval import calibration
from router_core.settings import load_settings
from router_core.text.tags import fact_from_note
from router_core.types import GLOBAL, OWNER, NewFact
from tests.helpers import DEPO_FACT, GUEST, HOME, turn_of

FACTS = [
    DEPO_FACT,
    "Тёща живёт в Костроме",
    "The NAS is at 10.0.0.7",
    "My dentist is on Elm Street",
]


async def recalled(app, message):
    vector = LazyVector(app.embedder, message)
    return [fact.text for fact in await app.memory.recall(message, vector, scopes=HOME.readable)]


@pytest.mark.parametrize(
    ("note", "text", "tags"),
    [
        ("NAS в прихожей #Дом #nas", "NAS в прихожей #Дом #nas", ("дом", "nas")),
        ("#home, The #router is new", "#home, The #router is new", ("home", "router")),
        ("I write C# in room #12, painted #ff8800", "I write C# in room #12, painted #ff8800", ()),
        ("See example.com/#intro", "See example.com/#intro", ()),
        ("#only #tags", "", ("only", "tags")),
    ],
)
def test_hash_words_are_tags(note, text, tags):
    assert fact_from_note(note, OWNER) == NewFact(text, OWNER, tags)


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Какая видеокарта установлена на сервере depo?", FACTS[:1]),
        ("Что за GPU стоит на depo?", FACTS[:1]),
        ("где стоит GTX1080", FACTS[:1]),
        ("Где теща?", FACTS[1:2]),
        ("what is 10.0.0.7?", FACTS[2:3]),
        ("Where is my dentist?", FACTS[3:]),
        ("Какая столица Франции?", []),
        ("Как настроить почтовый сервер?", []),
        ("Recommend a street food", []),
        ('что? "a-b" c++ NOT * \0', []),
        ("", []),
    ],
)
async def test_recall_finds_what_is_relevant_and_nothing_else(app, message, expected):
    for text in FACTS:
        await app.memory.remember(NewFact(text, OWNER))
    assert await recalled(app, message) == expected


async def test_a_tag_finds_its_fact(app):
    await app.memory.remember(fact_from_note("Two spoons per cup #coffee", OWNER))
    assert await recalled(app, "coffee?") == ["Two spoons per cup #coffee"]


async def test_at_most_five_are_used_and_the_important_come_first(app, models):
    for n in range(8):
        await app.memory.remember(NewFact(f"Backup job {n} runs nightly", OWNER, importance=n / 10))
    models.script("Nightly.")

    turn = await turn_of(app, "When do the backup jobs run?")

    assert [fact.id for fact in turn.memory_used] == [8, 7, 6, 5, 4]
    assert models.prompt().count("runs nightly") == 5
    stored = await app.store.facts.newest(scopes=[OWNER])
    assert [fact.use_count for fact in stored] == [1] * 5 + [0] * 3
    assert [fact.last_used_at is not None for fact in stored] == [True] * 5 + [False] * 3


async def test_a_fact_stays_in_its_scope(app, models):
    await app.memory.remember(NewFact("The NAS is at 10.0.0.7", OWNER))
    await app.memory.remember(NewFact("The NAS holds the photos", GLOBAL))
    models.script("It holds the photos.")

    turn = await turn_of(app, "Where is the NAS?", GUEST)

    assert [fact.text for fact in turn.memory_used] == ["The NAS holds the photos"]
    assert "10.0.0.7" not in models.prompt()
    assert await app.store.facts.get(1, scopes=GUEST.readable) is None


@pytest.mark.parametrize(
    ("message", "fact"),
    [
        ("на каком порту проксмокс", "Proxmox listens on port 8006"),
        ("где крутится джеллифин", "Jellyfin runs on the mini PC"),
        ("gde lezhit zagranpasport", "Загранпаспорт лежит в верхнем ящике"),
        ("когда у нас отпсук", "Отпуск начинается 3 июля"),
        ("where is homeassistant", "Home Assistant runs on a Pi"),
        ("чей адрес .7.43", "У принтера адрес 192.168.7.43"),
        ("какой у меня бесперебойник", "The UPS is an Eaton 5P"),
        ("which vpn do i use", "I connect to home through WireGuard"),
    ],
)
async def test_words_alone_cope_with_other_spellings_and_words(app, message, fact):
    for text in (*FACTS, fact):
        await app.memory.remember(NewFact(text, OWNER))
    assert await recalled(app, message) == [fact]


@pytest.mark.parametrize(
    ("first", "follow_up", "expected"),
    [
        ("Какая видеокарта в depo?", "а какой у него адрес?", "Адрес depo — 10.0.0.5"),
        ("What is vega for?", "and what is its address?", "The address of vega is 10.0.0.6"),
    ],
)
async def test_a_follow_up_takes_its_subject_from_the_conversation(
    app, models, first, follow_up, expected
):
    addresses = [
        "Адрес depo — 10.0.0.5",
        "The address of vega is 10.0.0.6",
        "Адрес luna — 10.0.0.9",
    ]
    for text in (DEPO_FACT, "vega is the backup box", *addresses):
        await app.memory.remember(NewFact(text, OWNER))
    models.script("…ok", "…ok")
    await turn_of(app, first)

    used = [fact.text for fact in (await turn_of(app, follow_up)).memory_used]

    assert [text for text in used if text in addresses] == [expected]


async def test_facts_that_another_process_adds_are_recalled(app):
    assert await recalled(app, "Where is the NAS?") == []
    async with open_app(load_settings()) as other:
        await other.memory.remember(NewFact(FACTS[2], OWNER))
    assert await recalled(app, "Where is the NAS?") == [FACTS[2]]


async def test_saving_a_fact_again_only_adds_its_tags(app):
    await app.memory.remember(NewFact("The key is Abc", OWNER, ("a",)))
    again, is_new = await app.memory.remember(NewFact("the key  is Abc.", OWNER, ("b",)))
    _, other_is_new = await app.memory.remember(NewFact("The key is abc", OWNER))

    assert (again.id, again.tags, is_new, other_is_new) == (1, ("a", "b"), False, True)


@pytest.mark.parametrize("shared", [0, 3], ids=["wide cosines", "narrow cosines"])
async def test_meaning_finds_a_fact_whatever_the_embedders_scale(models, configure, shared):
    meanings = [*calibration._PROBES, ("Who fixes my teeth?", FACTS[3]), ("Hello",), (FACTS[2],)]
    models.models["embed"] = 1
    models.embed = lambda text: [shared, *(float(text in group) for group in meanings)]
    configure(model_embed="embed")
    async with open_app(load_settings()) as app:
        for text in FACTS[2:]:
            await app.memory.remember(NewFact(text, OWNER))
        assert await recalled(app, "Who fixes my teeth?") == [FACTS[3]]
        assert await recalled(app, "Hello") == []


async def test_a_missing_embedder_leaves_words_and_one_warning(models, configure, caplog):
    configure(model_embed="absent")
    async with open_app(load_settings()) as app:
        await app.memory.remember(NewFact(FACTS[2], OWNER))
        assert await recalled(app, "Where is the NAS?") == [FACTS[2]]
    assert caplog.text.count("words alone") == 1
