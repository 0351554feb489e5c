from dataclasses import replace
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from router_core.memory.sorting.terms import term_in
from router_core.prompt.profile import profile_block
from router_core.prompt.tokens import TokenScale
from router_core.types import (
    GLOBAL,
    OWNER,
    About,
    ChatContext,
    ChatMessage,
    NewFact,
    Preferences,
    SortedBy,
    Topic,
    chat_scope,
    utc_now,
)
from tests.doubles.ollama import Answer
from tests.helpers import EVERYDAY, GUEST, HOME, hidden_copies, turn_of

PEANUTS = "I'm allergic to peanuts"
CLUB = ChatContext("telegram", "-5", OWNER, chat_scope(-5), (chat_scope(-5), GLOBAL))


async def save(app, text, scope=OWNER, **fields):
    return (await app.fact_editor.remember(NewFact(text, scope, **fields))).fact


async def stored(app, fact):
    return await app.store.facts.get(fact.id, scopes=[fact.scope])


async def fill_the_profile(app):
    about = About(Topic.LIKES, SortedBy.MODEL)
    for number in range(70):
        text = f"I never watch season {number} of anything twice"
        await app.memory.remember(NewFact(text, OWNER, about=about))


def system(models):
    return models.requests[-1]["messages"][0]["content"]


async def test_a_fact_about_the_person_is_in_every_prompt_and_a_thing_is_not(app, models):
    await save(app, PEANUTS)
    await save(app, "The NAS is at 10.0.0.7")
    models.script("An apple.", "Paris.", "At 10.0.0.7.")
    turn = await turn_of(app, "suggest a snack")
    first = system(models)
    await turn_of(app, EVERYDAY)

    assert PEANUTS in first and system(models) == first and "NAS" not in models.prompt()
    assert turn.memory_used == ()
    await turn_of(app, "What is the address of the NAS?")
    assert f"10.0.0.7 ({utc_now():%Y-%m-%d})" in models.requests[-1]["messages"][-1]["content"]


@pytest.mark.parametrize("chat", [GUEST, CLUB])
async def test_the_profile_enters_no_other_chat_even_when_shared(app, models, chat):
    await save(app, PEANUTS)
    await save(app, "I am a vegan", GLOBAL)
    await save(app, "I hate coriander", CLUB.scope)
    models.script("Paris.")
    await turn_of(app, EVERYDAY, chat)
    assert "<profile>" not in models.prompt() and "peanuts" not in models.prompt()


async def test_a_request_for_advice_gets_the_profiles_best_line_beside_it(app, models):
    models.sorts = {"peanuts": {"about": "health", "subjects": "food, snacks"}}
    for text in (PEANUTS, "I love jazz"):
        await save(app, text)
    await app.background_work.finish()
    models.script("An apple.")
    await turn_of(app, "suggest a snack")
    asked = models.requests[-1]["messages"][-1]["content"]
    assert PEANUTS in asked and "jazz" not in asked


async def test_a_greeting_with_no_profile_is_short(app, models):
    models.script("Hello!")
    assert (await turn_of(app, "Hi")).trace.prompt_tokens < 500


async def test_a_forgotten_fact_leaves_the_profile_at_once(app, models):
    await app.forgetting.forget(await save(app, PEANUTS))
    models.script("Paris.")
    await turn_of(app, EVERYDAY)
    assert "peanuts" not in models.prompt()


async def test_health_and_the_name_go_in_first_within_a_fifth_of_the_ceiling(app, models):
    for text in (PEANUTS, "My name is Vera", "I work as a nurse"):
        await save(app, text)
    await fill_the_profile(app)

    view = await app.use_cases.conversations.next_prompt(await app.terminal_caller())
    block = profile_block(view.prompt.system.profile, UTC)
    assert PEANUTS in block and "Vera" in block and "nurse" not in block
    assert 600 < TokenScale().count(block) <= 800 and view.profile_left_out > 10

    models.script("A nurse.")
    await turn_of(app, "Where do I work?")
    assert "nurse" in models.requests[-1]["messages"][-1]["content"]


async def test_its_subjects_find_what_the_profile_has_no_room_for(app, models):
    models.sorts = {"heights": {"about": "likes", "subjects": "Hotels, <travel>, hotels"}}
    fact = await save(app, "I cannot stand heights, glass lifts or any balcony at all")
    await app.background_work.finish()
    await fill_the_profile(app)

    models.script("Paris.", "The Ritz.")
    await turn_of(app, EVERYDAY)
    assert "heights" not in models.prompt()
    turn = await turn_of(app, "Recommend a hotel in Lisbon")
    assert [each.id for each in turn.memory_used] == [fact.id] and "heights" in models.prompt()
    assert turn.memory_used[0].about.subjects == "hotels, travel"


def test_a_scale_that_wavers_does_not_move_the_profiles_edge():
    scale, prompt, seen = TokenScale(), [ChatMessage("user", "word " * 1000)], set()
    for actual in (1200, 1180, 1230, 1170, 1215, 1190):
        scale = scale.corrected(prompt, actual)
        assert scale.steady.ascii >= scale.ascii
        seen.add(scale.steady.ascii)
    assert len(seen) == 1


async def test_the_model_overrules_the_guess_and_the_person_overrules_both(app, models):
    models.sorts = {"": {"about": "thing", "subjects": ""}}
    guessed, chosen = await save(app, PEANUTS), await save(app, "I love jazz")
    assert (guessed.about.topic, guessed.about.sorted_by) == (Topic.HEALTH, SortedBy.GUESS)
    caller = await app.terminal_caller()
    await app.use_cases.facts.set_topic(caller, chosen.id, Topic.WORK)
    await app.background_work.finish()
    await app.use_cases.facts.rewrite(caller, chosen.id, "I love jazz and soul")
    await app.background_work.finish()

    assert (await stored(app, guessed)).about == About(Topic.THING, SortedBy.MODEL)
    assert (await stored(app, chosen)).about == About(Topic.WORK, SortedBy.PERSON)


async def test_facts_of_an_earlier_release_are_sorted_in_the_background(app, models):
    [(fact, _)] = await app.store.facts.add([NewFact(PEANUTS, OWNER)], utc_now())
    await app.background_work.finish()
    await app.background_work.finish()
    assert (await stored(app, fact)).about.topic is Topic.HEALTH and len(models.sortings) == 1


async def test_a_fact_with_a_term_lapses_and_holds_again_when_it_is_repeated(app, models):
    away = "I'm on holiday until Friday"
    fact = await save(app, away, created_at=utc_now() - timedelta(days=9))
    models.script("It seems not.", "Until Friday.", "Paris.")
    await turn_of(app, "Am I on holiday?")
    assert away not in models.prompt()
    await turn_of(app, "When was I on holiday?")
    assert f"true until {fact.about.until:%Y-%m-%d}" in models.prompt()

    await save(app, away)
    await turn_of(app, EVERYDAY, replace(HOME, session_id="later"))
    assert away in system(models)


async def test_a_date_that_is_no_term_does_not_lapse(app, models):
    models.sorts = {"visa": {"about": "identity", "subjects": "travel", "ends": False}}
    fact = await save(app, "My visa is valid until 3 March")
    await app.background_work.finish()
    assert "Term: until 3 March" in models.sortings[0]
    assert (await stored(app, fact)).about.until is None


@pytest.mark.parametrize(
    ("text", "day", "is_plain"),
    [
        ("I'm on holiday until Friday", "2027-01-01", True),
        ("I'm away till tomorrow", "2026-12-31", True),
        ("Я в отпуске до пятницы", "2027-01-01", True),
        ("в командировке по 10 января включительно", "2027-01-10", True),
        ("на больничном до конца недели", "2027-01-03", True),
        ("no sugar until March", "2027-03-01", True),
        ("уехал на две недели", "2027-01-13", False),
        ("Работаю с понедельника по пятницу", "2027-01-01", False),
        ("плачу за свет до 10 числа", "2027-01-10", False),
        ("I work until 6", None, None),
        ("плаваю по пятницам", None, None),
    ],
)
def test_a_term_ends_with_its_day_in_the_persons_zone(text, day, is_plain):
    zone = ZoneInfo("Asia/Omsk")
    term = term_in(text, datetime(2026, 12, 29, 21, tzinfo=UTC), zone)  # Wednesday there
    found = term and (f"{term.until.astimezone(zone):%Y-%m-%d %H:%M}", term.is_plain)
    assert found == (day and (f"{day} 23:59", is_plain))


@pytest.mark.parametrize(
    ("fact", "answer"),
    [
        (PEANUTS, "An apple is safe with your peanut allergy."),
        ("У меня диабет", "При вашем диабете подойдёт огурец."),
    ],
)
async def test_an_answer_written_from_the_profile_is_forgotten_with_it(app, models, fact, answer):
    saved = await save(app, fact)
    models.otherwise = lambda _: answer
    await turn_of(app, "что перекусить?" if "диабет" in fact else "suggest a snack")
    await app.forgetting.forget(saved)
    models.otherwise = lambda _: "Paris."
    await turn_of(app, EVERYDAY)
    assert answer not in models.prompt() and len(await hidden_copies(app, saved)) == 1


@pytest.mark.parametrize(
    "text",
    [
        "I take insulin until Friday",
        "I work Monday through Friday",
        "Я до сегодня не знал, что люблю джаз",
        "Я работаю до 9.05",
    ],
)
async def test_a_doubtful_term_waits_for_the_model(app, text):
    assert (await save(app, text)).about.until is None


async def test_a_fact_with_a_programs_zero_date_is_sorted_and_shown(app, models):
    await app.store.preferences.put(OWNER, Preferences(zone=(zone := ZoneInfo("America/Lima"))))
    zero = datetime.min.replace(tzinfo=UTC)
    await app.store.facts.add([NewFact("I love jazz", OWNER, created_at=zero)], utc_now())
    await app.background_work.finish()
    models.script("Paris.")
    await turn_of(app, EVERYDAY, preferences=Preferences(zone=zone))
    assert "I love jazz" in system(models)


async def test_a_fact_on_which_the_model_fails_holds_up_no_other(app, models):
    models.sorts = {"opera": Answer(end="error"), "jazz": {"about": "likes", "subjects": "music"}}
    jazz, _ = await save(app, "I love jazz"), await save(app, "I hate opera")
    for _ in range(2):
        await app.background_work.finish()
    assert (await stored(app, jazz)).about.subjects == "music"
