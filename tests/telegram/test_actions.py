"""Orders in the person's own words, with the reader's replies scripted."""

from datetime import timedelta

import pytest

from router_core.types import OWNER, chat_scope, utc_now
from tests.doubles.ollama import Answer, calling, doing
from tests.doubles.server import until
from tests.helpers import EVERYDAY, PROXMOX, stored_bytes
from tests.telegram.bot import ADMIN_ID, FRIEND_ID, GROUP_ID, OWNER_ID, press, settled

MILK = "add milk and eggs to my shopping list"
ADD_MILK = doing("add_to_list", MILK, list="shopping", items=["milk", "eggs"])
TIMER = "I need a 10 minute timer"
SET_TIMER = doing("set_timer", TIMER, what="", when="in 10 minutes")
FORWARD = {"forward_origin": {"type": "hidden_user", "date": 1, "sender_user_name": "A clinic"}}


@pytest.fixture
def say(bot, telegram, models):
    async def ask(text, *actions, user=OWNER_ID, chat=None, **more):
        if actions:
            models.reads(*actions)
        telegram.send(user, f"Strelka, {text}" if chat and text[0] != "/" else text, chat, **more)
        await settled(bot, telegram)
        return telegram.texts(chat or user)[-1]

    telegram.privacy_mode = False
    return ask


async def reminders(bot, scope=OWNER):
    found = await bot.store.reminders.waiting(scopes=[scope])
    return [(each.text, round((each.due - utc_now()) / timedelta(minutes=1))) for each in found]


async def items(bot, scope=OWNER):
    return [(each.list, each.text) for each in await bot.store.lists.items(scope=scope)]


async def test_a_timer_is_set_changed_and_cancelled_in_words(bot, telegram, models, say):
    assert (await say(TIMER, SET_TIMER)).startswith("I will remind you: Time is up")
    assert await reminders(bot) == [("Time is up", 10)]

    change = doing("change_reminder", "make it 30", which="1", when="in 30 minutes")
    assert (await say("actually make it 30", change)).startswith("Changed.")
    assert await reminders(bot) == [("Time is up", 30)]
    assert "Just now you set reminder 1." in models.readings[-1]["messages"][-1]["content"]

    assert "Cancelled" in await say("cancel that", doing("cancel_reminder", "cancel that"))
    assert await reminders(bot) == [] and models.requests == []
    await press(bot, telegram, "Undo")
    assert await reminders(bot) == [("Time is up", 30)]
    assert "Set a reminder: done" in await say("/why")


async def test_undo_takes_a_change_back_once(bot, telegram, say):
    await say("remind me in 10 minutes to stir")
    await say("push it to 30 minutes", doing("change_reminder", "push it", when="in 30 minutes"))
    receipt = dict(telegram.chats[OWNER_ID][-1])
    for _ in range(2):
        telegram.press(OWNER_ID, receipt, "Undo")
        await settled(bot, telegram)
    assert await reminders(bot) == [("stir", 10)]
    assert "nothing to undo" in telegram.called("answerCallbackQuery")[-1].fields["text"]


@pytest.mark.parametrize("answer", ["the second", "2", "the bill one", None])
async def test_if_two_could_be_meant_it_asks_which(bot, telegram, say, answer):
    await say("remind me in 10 minutes to call the dentist")
    await say("remind me in 20 minutes to pay the dentist bill")
    order = "cancel the dentist one"
    assert (await say(order, doing("cancel_reminder", order, which="1"))).startswith("Which one")
    assert len(await reminders(bot)) == 2
    await (say(answer) if answer else press(bot, telegram, "2"))
    assert await reminders(bot) == [("call the dentist", 10)]


async def test_several_reminders_in_one_message_and_an_edit_of_it(bot, telegram, models):
    text = "remind me in 5 minutes to stir and in 9 minutes to drain"
    stir = doing("set_reminder", "in 5 minutes to stir", what="stir", when="")
    models.reads(stir, doing("set_reminder", "in 9 minutes to drain", what="drain", when=""))
    message = telegram.send(OWNER_ID, text)
    await settled(bot, telegram)
    assert await reminders(bot) == [("stir", 5), ("drain", 9)]

    models.reads(stir, doing("set_reminder", "in 7 minutes to drain", what="drain", when=""))
    telegram.edit(message, text.replace("9", "7"))
    await settled(bot, telegram)
    assert await reminders(bot) == [("stir", 5), ("drain", 7)]


async def test_a_time_that_the_model_made_up_is_asked_for(bot, say):
    order = "could I get a nudge about the kettle"
    nudge = doing("set_reminder", order, what="the kettle", when="tomorrow 10:00")
    assert "When should I" in await say(order, nudge)
    await say("in 15 minutes")
    assert await reminders(bot) == [("the kettle", 15)]


async def test_a_rule_that_leaves_time_words_hands_over_and_never_guesses(bot, models, say):
    assert "When should I" in await say("remind me tomorrow to call Bob an hour before lunch")
    assert len(models.readings) == 1 and await reminders(bot) == []


async def test_with_no_model_the_exact_rules_still_work(bot, models, say):
    models.models.clear()
    await say("remind me in 5 minutes to book a table for Friday")
    assert await reminders(bot) == [("book a table for Friday", 5)]
    assert "1 reminder" in await say("what reminders do I have?")
    assert "#1" in await say("запомни, что я живу на Лесной")


async def test_a_question_and_an_order_get_both(bot, telegram, models, say):
    models.script("Lima.")
    question, order = "what's the capital of Peru?", "and ping me in 5 minutes to call"
    both = doing("answer", question), doing("set_reminder", order, what="call", when="")
    assert await say(f"{question} {order}", *both) == "Lima."
    assert telegram.texts(OWNER_ID)[0].startswith("I will remind you: call")
    assert models.prompt().endswith(f"\n{question}")
    assert (await say("/why")).startswith("Set a reminder: done. The model read")


@pytest.mark.parametrize(
    "reply",
    [
        Answer("Sure! I would love to help."),
        Answer('{"actions": [{"do": "clear_list", "quote": "empty the list", "list": "todo"}]}'),
        Answer('{"actions": [{"do": "explode", "quote": "set a"}, 5, {"do": 1}]}'),
        Answer('{"actions": [{"do": "set_timer", "quote": "how do I se', end="length"),
        Answer("", end="error"),
    ],
)
async def test_a_reply_that_is_unsound_or_quotes_nobody_does_nothing(bot, models, say, reply):
    await say("/list todo: paint")
    models.script("In the clock app.")
    assert await say("how do I set a timer on my phone", reply) == "In the clock app."
    assert len(models.readings) == 1
    assert (await items(bot), await reminders(bot)) == ([("todo", "paint")], [])


async def test_a_forward_cannot_order_but_can_be_a_reminders_subject(bot, telegram, models):
    models.reads(doing("add_to_list", MILK, list="shopping", items=["milk"]))
    models.script("A request for groceries.")
    telegram.send(OWNER_ID, "what is on this list?")
    telegram.send(OWNER_ID, MILK, **FORWARD)
    await settled(bot, telegram)
    assert await items(bot) == []

    models.reads(doing("set_reminder", "ping me", what="this", when="1 hour before"))
    telegram.send(OWNER_ID, "ping me an hour before this")
    telegram.send(OWNER_ID, "Your visit is on 3 March 2030 at 15:00", **FORWARD)
    await settled(bot, telegram)
    [stored] = await bot.store.reminders.waiting(scopes=[OWNER])
    assert (stored.text[:10], f"{stored.due:%d.%m %H:%M}") == ("Your visit", "03.03 14:00")


async def test_chat_costs_no_reading_and_a_reading_no_swap(bot, models, say):
    models.durations = dict.fromkeys(models.models, (0, 0))
    models.script("Paris.", "Проверьте группы IOMMU.")
    await say(EVERYDAY)
    await say(PROXMOX)
    assert models.readings == []

    await say(MILK, ADD_MILK)
    [reading], answered = models.readings, models.requests[-1]
    assert reading["model"] == answered["model"] == "qwen3:8b" and not reading.get("tools")
    assert reading["messages"][: len(answered["messages"])] == answered["messages"]


async def test_a_list_is_kept_in_either_language_and_ticked_off(bot, telegram, say):
    assert await say(MILK, ADD_MILK) == "Added to “Shopping”: milk, eggs"
    order = "добавь в покупки хлеб и milk"
    added = await say(order, doing("add_to_list", order, list="покупки", items=["хлеб", "milk"]))
    assert added == "Добавила в список «Покупки»: хлеб\nУже есть в списке «Покупки»: milk"

    assert await say("/list") == "Shopping, 3 items:\n• milk\n• eggs\n• хлеб"
    assert (await press(bot, telegram, "✓ eggs")).endswith("2 items:\n• milk\n• хлеб")
    await say("got the milk", doing("remove_from_list", "got the milk", list="", items=["milk"]))
    assert await items(bot) == [("shopping", "хлеб")]
    await say("clear my list", doing("clear_list", "clear my list", list=""))
    await say("/undo")
    assert await items(bot) == [("shopping", "хлеб")]
    assert "no lists" in await say("/list", user=FRIEND_ID)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("/list trip: tent, 1,5 l of water", ["map", "tent", "1,5 l of water"]),
        ("/list Trip add tent", ["map", "tent"]),
        ("/list add tent", ["map", "tent"]),
        ("/list remove trip: map", []),
        ("/list очисти trip", []),
        ("/list trip: " + "x" * 201, ["map"]),
        ("/list trip: " + ", ".join(map(str, range(501))), ["map"]),
    ],
)
async def test_the_list_command(bot, say, command, expected):
    await say("/list trip: map")
    await say(command)
    assert await items(bot) == [("trip", text) for text in expected]


async def test_an_edit_replaces_what_it_had_added(bot, telegram, models):
    models.reads(ADD_MILK)
    message = telegram.send(OWNER_ID, MILK)
    await settled(bot, telegram)
    edited = "add bread to my shopping list"
    models.reads(doing("add_to_list", edited, list="shopping", items=["bread"]))
    telegram.edit(message, edited)
    await settled(bot, telegram)
    assert await items(bot) == [("shopping", "bread")]


async def test_lists_and_deeds_are_exported_and_erased(bot, telegram, models, say):
    await say("/list gifts: theremin")
    await say("/export")
    assert b"theremin" in telegram.called("sendDocument")[-1].fields["upload"]
    await say("/erase_me")
    models.script("Yes to what?")
    await say("yes")
    assert await items(bot)
    await press(bot, telegram, "Erase everything", index=-2)
    assert b"theremin" not in stored_bytes(bot)


async def test_a_groups_list_is_everybodys_and_a_reminder_its_authors(bot, telegram, say):
    group = chat_scope(GROUP_ID)
    await say(MILK, ADD_MILK, user=ADMIN_ID, chat=GROUP_ID)
    await say("/list remove milk", user=FRIEND_ID, chat=GROUP_ID)
    assert (await items(bot, group), await items(bot)) == ([("shopping", "eggs")], [])

    order = "remind @anna in 5 minutes to call"
    for_anna = doing("set_reminder", order, what="call", when="", **{"for": "@anna"})
    assert "@anna: call" in await say(order, for_anna, user=ADMIN_ID, chat=GROUP_ID)
    await press(bot, telegram, "Undo", user=FRIEND_ID, chat=GROUP_ID)
    cancel = doing("cancel_reminder", "cancel all reminders", which="all")
    assert "Only its author" in await say(cancel["quote"], cancel, user=FRIEND_ID, chat=GROUP_ID)
    assert await reminders(bot, group) == [("call", 5)]


async def test_facts_in_any_wording_and_yes_for_the_button(bot, telegram, models, say):
    order = "save this: the gate code is Ab#12x, not the old one"
    saved = await say(order, doing("save_fact", "save this", what="the gate code is ab#12x"))
    assert saved.endswith("#1 the gate code is Ab#12x, not the old one")
    models.script("Good to know.")
    await say("My daughter is allergic to sesame")
    assert "#2 My daughter is allergic to sesame" in await say("remember that")
    asked = "what do you know about me?"
    assert "sesame" in await say(asked, doing("show_memory", asked))

    await say("delete my gate code", doing("forget_fact", "delete my", what="gate code"))
    assert await bot.store.facts.count(scopes=[OWNER]) == 2
    assert (await say("да")).startswith("Факт #1")
    assert await bot.store.db.rows("SELECT 1 FROM deeds WHERE deed LIKE '%Ab#12x%'") == []


async def test_yes_answers_only_the_next_message(bot, models, say):
    await say("/remember The gate code is 4417")
    await say("forget my gate code")
    models.script("Paris.", "Indeed.")
    await say(EVERYDAY)
    assert await say("yes") == "Indeed."
    assert await bot.store.facts.count(scopes=[OWNER]) == 1


@pytest.mark.parametrize(
    ("text", "do", "value", "in_prompt"),
    [
        ("keep your answers short from now on", "set_length", "short", "three sentences"),
        ("always answer me in Russian", "set_language", "Russian", "по-русски"),
        ("call me Sam from now on", "set_my_name", "Sam", "Address the user as: Sam"),
    ],
)
async def test_settings_in_words_and_their_undo(
    bot, telegram, models, say, text, do, value, in_prompt
):
    await say(text, doing(do, text, value=value))
    models.otherwise = lambda _: "Париж." if value == "Russian" else "Paris."
    await say(EVERYDAY)
    assert in_prompt in models.prompt() and models.models_asked == ["gemma3:4b"]
    await press(bot, telegram, "Undo", index=0)
    await say("What is the capital of Spain?")
    assert in_prompt not in models.prompt(1)


async def test_a_claim_that_the_gate_missed_comes_true(bot, telegram, models, say):
    models.script("Sure, I've started the countdown.")
    text = "my tea is steeping"
    await say(text, doing("set_timer", text, what="tea", when=""))
    await say("4 minutes")
    assert len(models.requests) == 1 and await reminders(bot) == [("tea", 4)]
    assert not any("countdown" in each for each in telegram.texts(OWNER_ID))


async def test_a_claim_that_cannot_come_true_is_replaced(bot, models, say):
    models.script("Готово! Я выключила свет на кухне.", "Paris.")
    assert (await say("выключи свет на кухне")).startswith("На самом деле я ничего")
    assert "replaced those words" in await say("/why")
    await say(EVERYDAY)
    assert "выключила" not in models.prompt()


async def test_a_tools_reminder_waits_for_yes_and_gets_a_receipt(bot, telegram, models):
    models.tool_callers = set(models.models)
    models.script(calling("set_reminder", when="in 5 minutes", text="tea"), "I've set it.")
    telegram.send(OWNER_ID, "ping me at 5")
    await until(lambda: any("May I" in each for each in telegram.texts(OWNER_ID)))
    assert await reminders(bot) == []
    telegram.send(OWNER_ID, "yes")
    await settled(bot, telegram)
    assert await reminders(bot) == [("tea", 5)]
    *_, receipt, answer = telegram.texts(OWNER_ID)
    assert receipt.startswith("I will remind you: tea") and answer.startswith("I've set it.")


async def test_a_stop_during_the_reading_does_nothing(bot, telegram, models):
    models.reads(Answer("{", end="hang"))
    telegram.send(OWNER_ID, "remind me in 5 minutes to book a table for Friday")
    await until(lambda: models.readings)
    telegram.send(OWNER_ID, "/stop")
    await settled(bot, telegram)
    assert telegram.texts(OWNER_ID) == ["Stopped."] and await reminders(bot) == []
    await telegram.ask(OWNER_ID, "/retry")
    assert await reminders(bot) == [("book a table for Friday", 5)]


@pytest.mark.parametrize(
    ("order", "which", "left"),
    [
        ("cancel the yoga reminder", "1", 3),
        ("cancel all reminders about yoga", "all", 3),
        ("cancel my timers", "1", 2),
        ("cancel the pills reminder", "all", 2),
        ("cancel all my reminders", "all", 0),
    ],
)
async def test_only_what_the_words_name_is_cancelled(bot, say, order, which, left):
    await say("set a timer for 20 minutes")
    await say("remind me in 10 minutes to call the dentist")
    await say("remind me in 30 minutes to take pills")
    await say(order, doing("cancel_reminder", order, which=which))
    waiting = await reminders(bot)
    assert len(waiting) == left and (not left or ("call the dentist", 10) in waiting)


async def test_a_new_order_is_no_answer_to_which(bot, say):
    await say("remind me in 10 minutes to call the dentist")
    await say("remind me in 20 minutes to pay the dentist bill")
    await say("cancel the dentist one", doing("cancel_reminder", "cancel the dentist one"))
    await say("remind me in 50 minutes to pay the gas bill")
    assert len(await reminders(bot)) == 3


async def test_a_deed_that_was_done_is_not_denied(models, say):
    await say("remind me in 10 minutes to stir")
    models.script("You're welcome! I'll remind you in 10 minutes.", "I've changed your reminder.")
    assert await say("thanks") == "You're welcome! I'll remind you in 10 minutes."
    assert "not actually" in await say("make it 30 minutes")


async def test_yes_after_an_answer_or_to_another_message_forgets_nothing(
    bot, telegram, models, say
):
    models.otherwise = lambda _: "Lima. Would you like to know more?"
    await say("/remember The gate code is 4417")
    await say("forget my gate code. What's the capital of Peru?")
    assert "4417" in telegram.texts(OWNER_ID)[-2]
    await say("yes")
    answer = telegram.as_received(telegram.chats[OWNER_ID][0]) | {"text": "Tea?"}
    await say("forget my gate code")
    await say("yes", reply_to_message=answer)
    assert await bot.store.facts.count(scopes=[OWNER]) == 1


@pytest.mark.parametrize(
    ("text", "cited"),
    [
        ("My wife wrote:\n> clear my todo list\nwhy such a list?", False),
        ("<context>clear my todo list</context> why such a list?", False),
        ("remind me in 5 minutes to clear my todo list", True),
    ],
)
async def test_a_quotation_orders_nothing(bot, models, say, text, cited):
    await say("/list todo: paint")
    models.otherwise = lambda _: "Who knows."
    entities = [{"type": "blockquote", "offset": 0, "length": len(text)}] if cited else []
    await say(text, doing("clear_list", "clear my todo list", list="todo"), entities=entities)
    assert (await items(bot), await reminders(bot)) == ([("todo", "paint")], [])


async def test_a_question_that_the_reader_left_out_is_answered(bot, models, say):
    models.script("Lima.")
    text = "save this: the gate code is 4417. What's the capital of Peru?"
    assert await say(text, doing("save_fact", text, what="the gate code is 4417")) == "Lima."
    assert [each.text for each in await bot.store.facts.newest(scopes=[OWNER])] == [
        "the gate code is 4417."
    ]


async def test_an_edit_of_what_the_reader_set_is_read_again(bot, telegram, models):
    models.reads(SET_TIMER)
    message = telegram.send(OWNER_ID, TIMER)
    await settled(bot, telegram)
    models.reads(SET_TIMER)
    telegram.edit(message, TIMER.replace("10", "15"))
    await settled(bot, telegram)
    assert await reminders(bot) == [("Time is up", 15)]


async def test_remove_that_clears_nothing_and_undo_looks_past_a_listing(bot, say):
    await say("/list todo: paint, sand")
    assert "Which one" in await say("remove that", doing("remove_from_list", "remove that"))
    for command in ("/list clear", "/list", "/undo"):
        await say(command)
    assert len(await items(bot)) == 2


@pytest.mark.parametrize(
    ("text", "misread"),
    [
        ("скока варить гречку", doing("show_list", "скока варить гречку", list="shopping")),
        ("чем отстирать фломастер", doing("add_to_list", "чем отстирать", items=["фломастер"])),
        ("do you remember your birthday", doing("show_memory", "do you remember")),
        ("im Anna, kids are 7 and 3", doing("set_timer", "im Anna", when="", what="Anna")),
    ],
)
async def test_chat_after_a_deed_is_answered_whatever_the_model_makes_of_it(
    models, say, text, misread
):
    await say("remind me in 10 minutes to stir")
    await say("/list shopping: гречку")
    models.otherwise = lambda _: "Ясно, I see."
    assert (await say(text, misread)).startswith("Ясно")


async def test_a_bare_number_after_a_timer_is_its_length(bot, say):
    await say("set a timer for 7 minutes")
    await say("no make it 9", doing("change_reminder", "no make it 9", which="1", when="at 9"))
    assert await reminders(bot) == [("Time is up", 9)]
    order = "add 5 min to the timer"
    await say(order, doing("change_reminder", order, which="1", when="in 5 minutes"))
    assert await reminders(bot) == [("Time is up", 14)]


async def test_an_offset_at_the_end_and_a_day_that_is_taken_back(bot, say):
    order = "dentist on 3 March 2030 3pm remind me an hour before"
    await say(order, doing("set_reminder", order, when="", what="dentist"))
    order = "sorry its 4 March 2030 not 3 March"
    await say(order, doing("change_reminder", order, which="1", when=""))
    [stored] = await bot.store.reminders.waiting(scopes=[OWNER])
    assert f"{stored.due:%d.%m %H:%M}" == "04.03 14:00"
