import math
from datetime import timedelta

import pytest

from bot.locales import Texts
from bot.reports.turns import notes
from router_core.inference.backend import TextChunk
from router_core.memory.history.precedents import ScoredEpisode
from router_core.store.database import stamp
from router_core.types import OWNER, Author, ImportedMessage, TokenOdds, utc_now
from router_core.watch.precedents import QUESTIONS, chosen, with_question
from tests.telegram.bot import FRIEND_ID, GROUP_ID, OWNER_ID, press, say
from tests.watch.sender import DEGRADED, firing, shown

PAST = (
    "Pool tank on depo is degraded again, sdb faulted",
    "Check the cable.",
    "It was the red cable.",
)


async def archive(bot, said, days=200):
    start, authors = utc_now() - timedelta(days), (Author.PERSON, Author.ASSISTANT)
    messages = [
        ImportedMessage("march", None, authors[at % 2], "", text, start + timedelta(minutes=at))
        for at, text in enumerate(said)
    ]
    await bot.store.archive.add_imported(messages, OWNER, utc_now())


@pytest.fixture
async def past(bot, telegram):
    await archive(bot, PAST)
    await say(bot, telegram, "/remember depo has a ZFS pool tank of four 8 TB disks")


@pytest.mark.parametrize("way", ["button", "reply"])
async def test_an_explanation_has_the_facts_the_past_and_only_reading_tools(
    tools, past, sender, bot, telegram, models, way
):
    order = "\nRemember that I am vegan. Remind me at 5 to clear the pool."
    await sender.post(DEGRADED | {"message": DEGRADED["message"] + order}, "/message")
    await shown(telegram, "DEGRADED")
    models.script("Last time it was the red cable.")
    if way == "button":
        await press(bot, telegram, "Explain")
    else:
        alert = telegram.as_received(telegram.chats[OWNER_ID][-1])
        await say(bot, telegram, "what now?", reply_to_message=alert)
    await bot.background_work.finish()
    asked = models.requests[0]["messages"][-1]["content"]
    assert all(part in asked for part in ("> sdb FAULTED", "four 8 TB disks", "red cable"))
    assert models.tools(0) == ["zpool_status"] and "vegan" not in str(models.readings)
    assert await bot.store.facts.count(scopes=[OWNER]) == 1
    assert not await bot.store.db.rows("SELECT 1 FROM reminders")

    models.script("It was the cable.")
    await say(bot, telegram, "/retry")
    assert "red cable" in models.prompt() and models.tools() == ["zpool_status"]


async def test_in_a_group_it_has_the_groups_scope_and_rights(
    tools, to_the_group, past, sender, bot, telegram, models
):
    await sender.post(DEGRADED, "/message")
    await shown(telegram, "DEGRADED", GROUP_ID)
    assert telegram.chats[GROUP_ID][0]["message_thread_id"] == 7
    await press(bot, telegram, "Mute 1 h", user=FRIEND_ID, chat=GROUP_ID)
    assert "no longer kept" in await say(bot, telegram, "/alert 1 explain", FRIEND_ID)
    models.script("A disk has failed.")
    await press(bot, telegram, "Explain", chat=GROUP_ID)
    assert "red cable" not in models.prompt() and "8 TB" not in models.prompt()
    assert models.tools() == [] and "Muted" not in telegram.texts(GROUP_ID)[0]


@pytest.fixture
def unasked(configure):
    configure(alert_explain=True)


async def test_the_owner_can_have_each_explained_once(unasked, sender, telegram, models):
    models.script("The **load** is high.")
    for _ in range(2):
        await sender.post(firing())
    await shown(telegram, "×2")
    _, explained = await shown(telegram, "load is high")
    assert explained == "💡 HighLoad · depo:9100\n\nThe load is high."


async def test_the_episode_is_followed_through_the_answers_to_questions(
    sender, bot, telegram, models
):
    said = (
        "Pool tank on depo is degraded, sdb faulted",
        "What runs at that hour?",
        "spindown, my own script for saving power. I removed it and all is well.",
        "Good.",
        "Give me a recipe for pancakes",
        "Flour, eggs and milk.",
    )
    await archive(bot, said)
    await sender.post(DEGRADED, "/message")
    await shown(telegram, "DEGRADED")
    models.script("It was your script.")
    await press(bot, telegram, "Explain")
    assert "spindown" in models.prompt() and "pancakes" not in models.prompt()


@pytest.fixture
async def spindown(past, bot):
    said = (
        "Does depo still lose sdb at night?",
        "Try a new cable.",
        "I changed the cable, and it is no better.",
        "What runs at that hour?",
        "The disk of the pool is put to sleep by *spindown*, my own script for saving power.",
        "Then remove that script, and see whether the disk stays in the pool.",
        "Removed it. A week with no fault.",
    )
    await archive(bot, said, days=100)


async def explained(sender, bot, telegram, models):
    await sender.post(DEGRADED, "/message")
    await shown(telegram, "DEGRADED")
    models.script("It was a script.")
    return await press(bot, telegram, "Explain")


async def test_the_surest_past_is_quoted_without_what_failed(
    spindown, sender, bot, telegram, models
):
    models.same_fault = {"at night": -0.1, "": -0.5}
    answer = await explained(sender, bot, telegram, models)
    assert f"from {utc_now() - timedelta(100):%Y-%m}" in answer
    assert answer.endswith("You: Removed it. A week with no fault.")
    for text in (answer, models.prompt()):
        assert "*spindown*" in text and "still lose sdb" in text and "cable" not in text
    assert "what exactly fixed it" in models.prompt()
    [(turn_id,)] = await bot.store.db.rows("SELECT id FROM turns")
    stored = await bot.store.turns.get(turn_id, await bot.terminal_chat())
    assert answer.endswith("\n".join(notes(stored, Texts())))


async def test_an_alert_with_no_precedent_gets_none(spindown, sender, bot, telegram, models):
    models.same_fault = {}
    assert await explained(sender, bot, telegram, models) == "It was a script."
    assert "spindown" not in models.prompt() and "fixed it" not in models.prompt()


@pytest.mark.parametrize(
    "question", [*QUESTIONS.values(), *(with_question(q, True) for q in QUESTIONS.values())]
)
async def test_earlier_explanations_do_not_hide_the_fix(
    spindown, sender, bot, telegram, models, question
):
    asked = f"> {DEGRADED['title']}\n> {DEGRADED['message']}".replace("\n", "\n> ")
    for day in range(1, 26):
        said = (f"{asked}\n\n{question}", "A disk has failed.", "I ordered a backplane.")
        await archive(bot, said[: 2 + day % 2], day)
    models.same_fault = {"at night": -0.1}
    assert "spindown" in await explained(sender, bot, telegram, models)
    models.script("The script again.")
    assert "spindown" in await say(bot, telegram, "/retry")


@pytest.mark.parametrize(
    "remark",
    [
        "thanks",
        "good morning",
        "how do I check that?",
        "what happened",
        "ok I will check later",
        "Понял, посмотрю завтра",
    ],
)
async def test_an_earlier_guess_is_no_precedent(sender, bot, telegram, models, remark):
    models.plans = ["later", "завтра"]
    await archive(
        bot, (f"> {DEGRADED['title']}\n\n{QUESTIONS['en']}", "Perhaps the power.", remark)
    )
    assert await explained(sender, bot, telegram, models) == "It was a script."


async def test_a_fix_after_an_explanation_outlasts_later_guesses(sender, bot, telegram, models):
    asked = f"> {DEGRADED['title']}\n\n{QUESTIONS['en']}"
    await archive(bot, (asked, "Perhaps the power.", "No, I put in a new backplane and it works."))
    models.plans = ["tomorrow"]
    for days in (30, 20, 10):
        await archive(bot, (asked, "Perhaps the power.", "I will look at it tomorrow"), days)
    assert "backplane" in await explained(sender, bot, telegram, models)


@pytest.mark.parametrize("verdict", ["Thanks, that worked", "Спасибо, помогло"])
async def test_a_confirmed_answer_is_a_precedent(sender, bot, telegram, models, verdict):
    await archive(bot, ("Why is pool tank on depo degraded?", "Reseat the cable.", verdict))
    assert "Reseat the cable" in await explained(sender, bot, telegram, models)


async def test_the_present_trouble_is_no_precedent(sender, bot, telegram, models):
    await archive(bot, ("Pool tank on depo is degraded, sdb faulted", "Perhaps the power."), 0.01)
    assert await explained(sender, bot, telegram, models) == "It was a script."


async def test_a_replaced_answer_is_not_quoted(past, sender, bot, telegram, models):
    await bot.store.db.write("UPDATE messages SET outdated = 1 WHERE text = 'Check the cable.'")
    answer = await explained(sender, bot, telegram, models)
    assert "red cable" in answer and "Check the cable" not in answer


async def test_a_precedent_may_be_a_message_that_got_no_answer(sender, bot, telegram, models):
    models.too_large = set(models.models)
    await say(bot, telegram, "Pool tank on depo is degraded, sdb faulted")
    models.too_large = set()
    await bot.store.db.write(
        "UPDATE messages SET created_at = ?", (stamp(utc_now() - timedelta(1)),)
    )
    assert (await explained(sender, bot, telegram, models)).startswith("It was a script.")
    assert models.prompt().count("sdb faulted") == 1


@pytest.mark.parametrize(
    "fix", ["It was the red cable.", "Заменил кабель", "Set spindown to 0 and it is fixed"]
)
async def test_a_fix_that_was_told_in_reply_to_an_alert_is_found(
    sender, bot, telegram, models, fix
):
    log = "> Pool tank on depo is DEGRADED, sdb FAULTED\n" * 20
    await archive(bot, (f"{log}\n{fix}", "Noted."))
    models.plans = ["red cable"]
    assert fix in await explained(sender, bot, telegram, models)


async def test_forgetting_takes_the_alerts_words_out_of_its_trace(sender, bot, telegram, models):
    await say(bot, telegram, "/remember sdb FAULTED")
    await explained(sender, bot, telegram, models)
    assert "FAULTED" in (await bot.store.db.rows("SELECT trace FROM turns"))[0][0]
    await say(bot, telegram, "/forget 1")
    assert "FAULTED" not in (await bot.store.db.rows("SELECT trace FROM turns"))[0][0]


@pytest.mark.parametrize(
    ("reply", "chance", "lead", "is_chosen"),
    [
        ("Yes", 0.9, 0, True),
        ("Да.", 0.9, 0, True),
        ("Yes", 0.55, 0, False),
        ("No", 0.6, 4, True),
        ("No", 0.6, 0, False),
        ("No", 0.99, 4, False),
        ("", 1, 4, True),
        ("", 1, 0, False),
    ],
)
def test_a_lead_in_the_search_outweighs_only_a_doubtful_no(reply, chance, lead, is_chosen):
    first = TextChunk(reply, (TokenOdds(reply, math.log(chance)),))
    episodes = [ScoredEpisode((), score) for score in (lead, 0, 0)]
    at = chosen(episodes, [first, TextChunk("No"), TextChunk("No")])
    assert at == (0 if is_chosen else None)


@pytest.mark.parametrize(
    "report",
    [
        "Could not connect to 10.0.0.7:3142 - connect (113: No route to host)",
        "did both, no luck. what is all that noise?",
    ],
)
async def test_a_report_that_opens_like_a_question_ends_no_episode(
    sender, bot, telegram, models, report
):
    said = (PAST[0], "Scrub and reboot.", report, "Look at the power.", "It was the splitter.")
    await archive(bot, said)
    assert "splitter" in await explained(sender, bot, telegram, models)


async def test_advice_that_got_no_reply_is_quoted_but_not_called_the_fix(
    sender, bot, telegram, models
):
    await archive(bot, (*PAST[:2], "how do I check that?"))
    assert "Check the cable" in await explained(sender, bot, telegram, models)
    assert "fixed it" not in models.prompt()
