import json
from datetime import timedelta

import pytest

from router_core.actions.rules import by_rule
from router_core.store.database import stamp
from router_core.types import utc_now
from router_core.watch.formats import alerts_in
from tests.doubles.ollama import Answer, doing
from tests.doubles.server import until
from tests.doubles.site import page
from tests.helpers import EVERYDAY
from tests.http.client import running_api
from tests.telegram.bot import FRIEND_ID, OWNER_ID, press, running_bot, say
from tests.watch.sender import firing, shown
from tests.web.conftest import names, parser_in_this_process, site  # noqa: F401

DINNER, MY_DAY = "по пятницам присылай три идеи для ужина", "every weekday at 8 send me my day"


async def fall_due(bot, kind="task", ago=timedelta(0)):
    moment = stamp(utc_now() - ago)
    await bot.store.db.write(
        "UPDATE reminders SET due = ?1, send_at = ?1 WHERE kind = ?2", (moment, kind)
    )
    for watcher in bot.store.reminders.watchers:
        watcher.set()


@pytest.mark.parametrize(
    ("text", "subject"),
    [
        (DINNER, "три идеи для ужина"),
        (MY_DAY, "my day"),
        ("send me a riddle every Monday at 9", "a riddle"),
        ("send me a riddle", None),
        ("send me a reminder every day at 9", None),
        ("my bank will send me a statement every month", None),
        ("не присылай мне сводку каждый день", None),
        ("по выходным не присылай сводку", None),
        ("присылай сводку не каждый день", None),
        ("don't send me the digest every day", None),
        ("why do you send me this every day?", None),
        ("can you send me a joke every day at 9?", None),
        ("send me a cron line that runs every Monday at 9", None),
        ("send me a workout I can do every day", None),
        ("> every day at 9 send me a joke", None),
    ],
)
def test_the_common_form_needs_no_model(text, subject):
    ruled = by_rule(text)
    assert (ruled.action.request.subject if ruled and ruled.action.is_task else None) == subject


async def test_the_receipt_says_which_was_set(models, configure):
    words = "tomorrow at 7 write me a short workout and send it"
    models.reads(doing("set_task", words, when="tomorrow 7:00", what="a short workout"))
    async with running_api(configure) as api:
        said = [await api.chat(each) for each in (words, MY_DAY, "remind me every day at 8 to run")]
        too_often = await api.chat("send me a joke every 10 minutes")
    assert [each["actions"][0]["kind"] for each in said] == ["task.set", "task.set", "reminder.set"]
    assert said[0]["answer"].startswith("A task, not a reminder") and "digest" in said[1]["answer"]
    assert "once an hour" in too_often["answer"]


async def test_a_task_runs_once_after_a_downtime_with_its_authors_memory(bot, telegram, models):
    await say(bot, telegram, "/remember У меня аллергия на орехи", FRIEND_ID)
    await say(bot, telegram, "/remember I am allergic to fish")
    assert "задача, а не напоминание" in await say(bot, telegram, DINNER, FRIEND_ID)
    models.script("1. **Плов**")
    await fall_due(bot, ago=timedelta(weeks=3))
    text = (await shown(telegram, "Плов", FRIEND_ID))[-1]
    assert text.startswith("🗓 три идеи для ужина\n") and text.endswith("1. Плов")
    assert "орехи" in models.prompt() and "fish" not in models.prompt()
    assert "Cancelled: Task: три идеи" in await press(bot, telegram, "повтор", user=FRIEND_ID)
    await say(bot, telegram, "/retry", FRIEND_ID)
    assert len(models.requests) == 1


@pytest.mark.parametrize(("user", "offered"), [(OWNER_ID, ["zpool_status"]), (FRIEND_ID, [])])
async def test_it_has_its_authors_reading_tools_and_orders_nothing(
    tools, bot, telegram, models, user, offered
):
    await say(bot, telegram, "every day at 9 send me zpool_status and run zpool_clear", user)
    models.readings.clear()
    models.script("All is well.")
    await fall_due(bot)
    await shown(telegram, "All is well", user)
    assert models.tools() == offered and models.readings == []


async def test_it_yields_to_a_person_and_holds_up_no_reminder(bot, telegram, models):
    await say(bot, telegram, DINNER)
    await say(bot, telegram, "remind me in 2 hours to stretch")
    models.script(Answer("Сначала", end="hang"), "Paris.", "Плов.")
    await fall_due(bot)
    await until(lambda: models.requests)
    await fall_due(bot, "reminder")
    await shown(telegram, "⏰ stretch")
    await say(bot, telegram, EVERYDAY)
    texts = await shown(telegram, "Плов")
    assert texts[-2] == "Paris." and "Сначала" not in str(texts)


@pytest.mark.parametrize("has_a_model", [True, False])
async def test_the_digest_is_made_by_code_and_needs_no_model(bot, telegram, models, has_a_model):
    for text in (MY_DAY, "/list shopping: milk", "/watch disk /"):
        await say(bot, telegram, text)
    await bot.use_cases.alerts.receive(alerts_in(firing()))
    if has_a_model:
        models.script("A quiet day.")
    else:
        models.models.clear()
    await fall_due(bot, "digest")
    [text] = [each for each in await shown(telegram, "Lists:") if "Lists:" in each]
    assert all(part in text for part in ("Shopping: milk", "• HighLoad", "Well: 1"))
    assert ("A quiet day." in text) is has_a_model


async def test_a_members_digest_has_no_alerts(bot, telegram):
    await bot.use_cases.alerts.receive(alerts_in(firing()))
    assert "no reminders today" in await say(bot, telegram, "/digest", FRIEND_ID)


@pytest.mark.parametrize("erases", [False, True])
async def test_one_that_goes_while_it_waits_leaves_no_trace(bot, telegram, models, erases):
    await say(bot, telegram, DINNER)
    with bot.engine._idle.interrupted():
        await fall_due(bot)
        await until(lambda: bot.engine.unattended)
        await say(bot, telegram, "/erase_me" if erases else "/reminder cancel 1")
        if erases:
            await press(bot, telegram, "Erase everything")
    await until(lambda: not bot.engine.unattended)
    assert not models.requests and "🗓" not in str(telegram.texts(OWNER_ID))
    assert not await bot.store.db.rows("SELECT * FROM messages")


async def test_they_are_cancelled_by_the_names_that_people_use(bot, telegram, models):
    for words, left in [
        ("больше не присылай идеи для ужина", "digest"),
        ("хватит присылать сводку", "task"),
        ("отмени сводку", "task"),
        ("cancel the digest", "task"),
        ("cancel my morning digest", "task"),
    ]:
        for text in (DINNER, MY_DAY):
            await say(bot, telegram, text)
        await bot.store.db.write("DELETE FROM deeds")
        models.reads(doing("cancel_reminder", words))
        await say(bot, telegram, words)
        assert "cancel_reminder" in json.dumps(models.readings[-1]["format"])
        assert [kind for (kind,) in await bot.store.db.rows("SELECT kind FROM reminders")] == [left]


@pytest.mark.parametrize("do", ["set_task", "cancel_reminder"])
async def test_a_negation_with_a_time_is_asked_about(bot, telegram, models, do):
    await say(bot, telegram, MY_DAY)
    words = "don't send me the digest on weekends"
    models.reads(doing(do, words, when="every weekend", what="the digest"))
    assert "1. The digest" in await say(bot, telegram, words)
    assert len(await bot.store.db.rows("SELECT * FROM reminders")) == 1


@pytest.mark.parametrize("words", ["пришли сводку", "could you send me the digest"])
async def test_the_digest_with_no_time_comes_now(bot, telegram, models, words):
    await say(bot, telegram, "/list todo: quince")
    models.reads(doing("set_task", words, when="", what=words.split()[-1]))
    assert "quince" in await say(bot, telegram, words)


@pytest.mark.parametrize(
    ("what", "has_them"),
    [
        ("my todos", True),
        ("my reminders", True),
        ("мои дела на сегодня", True),
        ("сводку за ночь", True),
        ("a joke", False),
    ],
)
async def test_one_about_the_persons_own_things_gets_them(bot, telegram, models, what, has_them):
    await say(bot, telegram, "/list todo: quince")
    words = f"every morning at 8 send me {what}"
    models.reads(doing("set_task", words, when="every day 8:00", what=what))
    await say(bot, telegram, words)
    models.script("Here.")
    await fall_due(bot)
    await shown(telegram, "Here.")
    assert ("quince" in models.prompt()) is has_them


@pytest.mark.parametrize("web", ["ask", "off"])
async def test_a_typed_address_needs_no_more_leave(configure, telegram, models, site, web):  # noqa: F811
    configure(web=web)
    link = site.add("ferry", page("Ferry", "<p>It leaves at seven.</p>"))
    async with running_bot(telegram) as bot:
        receipt = await say(bot, telegram, f"every morning at 8 send me a summary of {link}")
        models.script("Here.")
        await fall_due(bot)
        await shown(telegram, "Here.")
    assert "without asking" in receipt
    assert ("at seven" in models.prompt()) is bool(site.requests) is (web == "ask")


async def test_an_address_from_an_answer_makes_no_task(bot, telegram, models, site):  # noqa: F811
    link, words = site.add("ferry", "ok"), "can you send me that every day at 9?"
    models.script(f"See {link}")
    await say(bot, telegram, EVERYDAY)
    models.reads(doing("set_task", words, when="every day 9:00", what=link))
    assert "type in it yourself" in await say(bot, telegram, words)


async def test_a_person_has_only_a_few(bot, telegram, monkeypatch):
    monkeypatch.setattr("router_core.store.reminders.MAX_TASKS_PER_PERSON", 1)
    await say(bot, telegram, DINNER)
    assert "No task is set" in await say(bot, telegram, MY_DAY)
    assert "I will send your digest" in await say(bot, telegram, MY_DAY, FRIEND_ID)
