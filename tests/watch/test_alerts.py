import io
import json
import logging
from datetime import timedelta

import aiohttp
import pytest

from router_core.types import utc_now
from router_core.types.watching import Urgency
from router_core.watch.formats import alerts_in
from tests.doubles.server import until
from tests.helpers import stored_bytes
from tests.http.client import running_api
from tests.telegram.bot import OWNER_ID, press, running_bot, say
from tests.watch.sender import DEGRADED, TOKEN, firing, shown


async def test_an_alert_is_stored_sent_folded_and_resolved_with_no_model(
    sender, bot, telegram, models
):
    assert await sender.post(firing()) == {"accepted": 1}
    assert await bot.store.db.rows("SELECT 1 FROM alerts")
    assert await shown(telegram, "HighLoad") == [
        "🔔 HighLoad · depo:9100\nThe load is 14.\ninstance=depo:9100"
    ]
    for _ in range(2):
        await sender.post(firing())
    await shown(telegram, "×3")
    await sender.post(firing(status="resolved"))
    [text] = await shown(telegram, "Resolved at")
    assert text.startswith("✅") and models.requests == models.readings == []

    await sender.post(firing())
    await until(lambda: len(telegram.texts(OWNER_ID)) == 2)


async def test_the_token_comes_in_any_usual_way_and_is_never_logged(sender, telegram, caplog):
    caplog.set_level(logging.DEBUG, "bot")
    basic = {"Authorization": aiohttp.BasicAuth("grafana", TOKEN).encode()}
    multipart = aiohttp.FormData({"message": "third"}, default_to_multipart=True)
    await sender.post({"message": "first"}, "/message", headers={"X-Gotify-Key": TOKEN})
    reply = await sender.post(
        None, f"/message?token={TOKEN}", headers={}, data={"message": "second"}
    )
    await sender.post(None, "/message", data=multipart)
    await sender.post("<b>fourth</b> *as it is*", headers=basic)
    await sender.post("wrong", f"/alerts?token={TOKEN}x", 401, headers={})
    await sender.post("", f"/alerts?token={TOKEN}", 400, headers={})
    await sender.post("a" * (4 * 2**20 + 1), status=413)
    assert (reply["id"], reply["title"]) == (2, "second")
    texts = await shown(telegram, "fourth")
    assert texts == ["🔔 first", "🔔 second", "🔔 third", "🔔 <b>fourth</b> *as it is*"]
    assert TOKEN not in caplog.text


async def test_the_alerts_port_serves_nothing_else(sender):
    await sender.post({"message": "hi"}, "/chat", 404)


async def test_on_the_http_port_the_token_opens_only_its_two_routes(models, configure):
    ours = {"Authorization": f"Bearer {TOKEN}"}
    async with running_api(configure) as api:
        assert await api.post("/alerts", firing(), headers=ours) == {"accepted": 1}
        await api.post("/message", DEGRADED, headers=ours)
        await api.get("/memory", status=401, headers=ours)
        await api.post(f"/chat?token={TOKEN}", {"message": "hi"}, status=401, headers={})
        assert "DEGRADED" in (await api.chat("/alerts"))["answer"]


async def test_a_storm_is_one_summary_and_hides_no_failing_disk(sender, telegram):
    many = [firing("Down", instance=f"vm{n % 20}", job=str(n))["alerts"][0] for n in range(300)]
    await sender.post({"alerts": many[:200]})
    await shown(telegram, "at once: 200")
    await sender.post({"alerts": many[200:]})
    await sender.post(DEGRADED, "/message")
    await shown(telegram, "at once: 300")
    summary, disk = await shown(telegram, "DEGRADED")
    assert "• Down · vm0 ×15" in summary and "…and 120 more" in summary and disk.startswith("🚨")


async def test_an_urgent_alert_is_heard_in_a_storm(sender, telegram):
    await sender.post({"alerts": [firing(job=str(n))["alerts"][0] for n in range(9)]})
    await shown(telegram, "at once: 9")
    await sender.post(firing("UPSOnBattery", severity="critical"))
    await until(lambda: len(telegram.texts(OWNER_ID)) == 2)
    assert "UPSOnBattery" in telegram.texts(OWNER_ID)[1]


async def test_a_muted_alert_stays_silent_until_the_time_is_up(sender, bot, telegram):
    await sender.post(firing())
    await shown(telegram, "HighLoad")
    assert "Muted until" in await press(bot, telegram, "Mute 1 h")
    for status in ("resolved", "firing"):
        await sender.post(firing(status=status))
    assert len(await shown(telegram, "×2")) == 1
    await bot.store.db.write("UPDATE alerts SET muted_until = first_at")
    await sender.post(firing())
    await until(lambda: len(telegram.texts(OWNER_ID)) == 2)


@pytest.fixture
def night(configure):
    start, end = (utc_now() + timedelta(hours=each) for each in (-1, 1))
    configure(quiet_hours=f"{start:%H:%M}-{end:%H:%M}")


async def test_quiet_hours_hold_back_all_but_the_urgent(night, telegram, models, configure):
    async with running_bot(telegram) as bot:
        await bot.use_cases.alerts.receive([*alerts_in(firing()), *alerts_in(DEGRADED)])
        [disk] = await shown(telegram, "DEGRADED")
        while await bot.store.alerts.due(least=Urgency.URGENT):
            pass
    configure(quiet_hours="")
    async with running_bot(telegram):
        assert (await shown(telegram, "HighLoad"))[:-1] == [disk]


async def test_the_owner_gets_what_the_chosen_chat_refuses(to_the_group, sender, telegram):
    telegram.fail("sendMessage", 403, "Forbidden: bot was kicked from the supergroup chat")
    await sender.post(firing())
    assert await shown(telegram, "HighLoad")


async def test_alerts_and_watches_are_exported_and_erased(sender, bot, telegram):
    await sender.post(firing())
    await shown(telegram, "HighLoad")
    await say(bot, telegram, "/watch disk /srv/quince")
    exported = await bot.use_cases.user_data.export(await bot.terminal_caller())
    exported.write_json(stream := io.BytesIO())
    data = json.loads(stream.getvalue())
    assert (data["alerts"][0]["count"], data["watches"][0]["spec"]["target"]) == (1, "/srv/quince")
    await say(bot, telegram, "/erase_me")
    await press(bot, telegram, "Erase everything")
    assert b"HighLoad" not in stored_bytes(bot) and b"quince" not in stored_bytes(bot)
