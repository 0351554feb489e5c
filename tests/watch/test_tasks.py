from datetime import timedelta

import pytest

from router_core.actions.rules import by_rule
from router_core.store.database import stamp
from router_core.types import utc_now
from router_core.watch.formats import alerts_in
from tests.doubles.ollama import Answer, doing
from tests.doubles.server import until
from tests.helpers import EVERYDAY
from tests.http.client import running_api
from tests.telegram.bot import FRIEND_ID, OWNER_ID, press, say
from tests.watch.sender import firing
from tests.watch.test_alerts import shown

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
