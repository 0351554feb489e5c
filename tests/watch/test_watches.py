import asyncio
import ssl
from datetime import timedelta
from types import SimpleNamespace

import pytest
import trustme

from bot.jobs.watches import keep_watch
from bot.reports.alerts import alert_for
from router_core.actions.reader.quoting import Said
from router_core.actions.reader.watches import watch_actions
from router_core.types import OWNER, utc_now
from router_core.types.watching import Check, Trouble, Watch, WatchSpec, WatchState
from router_core.waiting import in_background
from router_core.watch import probes
from router_core.watch.addresses import address_of
from router_core.watch.checks import Checker
from router_core.watch.entries import lines_in
from router_core.watch.intake import take_alerts
from router_core.watch.state import Began, Changed, Ended, Observation, Progress, advance
from tests.doubles.ollama import doing
from tests.doubles.server import until
from tests.doubles.site import Site, page, redirect, served
from tests.telegram.bot import FRIEND_ID, press, running_bot, say
from tests.watch.sender import shown

AT = utc_now()
DOWN, WELL = Observation([Trouble("watch.timeout")]), Observation()


@pytest.fixture
async def site():
    async with Site() as server:
        yield server


def played(check, *observations):
    progress, told = Progress(WatchState()), []
    for minute, found in enumerate(observations):
        progress, changes = advance(progress, check, found, AT + timedelta(minutes=minute))
        told += [(minute, each) for each in changes]
    return told


def test_it_speaks_after_three_failures_in_a_row_and_once_at_the_end():
    assert played(Check.ANSWERS, DOWN, DOWN, WELL, DOWN, DOWN, DOWN, DOWN, WELL, WELL) == [
        (5, Began(DOWN.troubles[0])),
        (7, Ended(DOWN.troubles[0], AT + timedelta(minutes=3))),
    ]


def test_an_unreachable_target_ends_none_of_its_troubles():
    full = Observation([Trouble("full", name="storage")])
    told = played(Check.PROXMOX, full, full, full, DOWN, full)
    assert told == [(2, Began(full.troubles[0]))]


def test_a_page_that_was_empty_for_a_while_has_nothing_new():
    seen = (["a", "b", "c"], [], ["a"], ["a", "b", "c", "d"])
    assert played(Check.CHANGES, *(Observation(lines=s) for s in seen)) == [(3, Changed(["d"]))]


def test_the_disk_beneath_an_unmounted_share_does_not_pass_for_it():
    share, root, gone = Observation(mount="/mnt/nas"), Observation(mount="/"), "watch.unmounted"
    told = played(Check.DISK, root, share, root, root, root, share)
    assert [(minute, each.trouble.reason) for minute, each in told] == [(4, gone), (5, gone)]


def test_only_what_is_new_is_told():
    seen = (["a"], ["a"], None, ["b", "a"], ["b"])
    observations = [Observation(lines=each) if each else DOWN for each in seen]
    assert played(Check.CHANGES, *observations) == [(3, Changed(["b"]))]
    assert played(Check.COMMAND, *observations) == [(3, Changed(["b"])), (4, Changed([]))]


@pytest.mark.parametrize(
    ("body", "is_page", "lines"),
    [
        (
            "<rss><channel><item><title>2.0</title><link>/a</link></item></channel></rss>",
            False,
            ["2.0 /a"],
        ),
        (
            '<feed xmlns="urn:a"><entry><title>2.0</title><link href="/a"/></entry></feed>',
            False,
            ["2.0 /a"],
        ),
        (page("News", "<p>Loaded at 10:11:12</p>"), True, ["News", "Loaded at …"]),
    ],
)
def test_the_lines_of_a_feed_or_a_page(body, is_page, lines):
    assert lines_in(body.encode(), None, is_page) == lines


async def test_a_bare_address_is_checked_at_once_with_no_model(
    watching, bot, telegram, models, site
):
    link = site.add("up", "fine")
    receipt = await say(bot, telegram, f"/watch {link}")
    assert receipt.startswith(f"I am watching: {link} answers; checked every 1 min\n")
    await until(lambda: len(site.requests) > 3)
    site.add("up", served(b"", status=502))
    await shown(telegram, "error 502")
    site.add("up", "fine")
    await shown(telegram, "is well again, after")
    _, down, _ = await shown(telegram, "Resolved at")
    assert down.startswith(f"✅ {link}") and models.requests == [] and not models.loaded


async def test_a_watch_and_what_it_has_told_outlive_a_restart(telegram, models, site, monkeypatch):
    monkeypatch.setattr("bot.jobs.watches.SECOND", 0.002)
    async with running_bot(telegram) as bot, in_background(keep_watch(bot)):
        await say(bot, telegram, f"/watch {site.url}/up every 5 seconds")
        await shown(telegram, "error 404")
        while await bot.store.alerts.due(least=0):
            pass
    async with running_bot(telegram) as bot, in_background(keep_watch(bot)):
        site.requests.clear()
        await until(lambda: len(site.requests) > 4)
        site.add("up", "fine")
        assert len(await shown(telegram, "well again")) == 3


async def test_buttons_pause_resume_and_remove_it(watching, bot, telegram, site):
    await say(bot, telegram, f"/watch {site.add('up', 'fine')}")
    await say(bot, telegram, "/watch")
    assert "#1 ⏸" in await press(bot, telegram, "Pause #1")
    assert await bot.store.watches.active_ids(people=[OWNER]) == set()
    assert "#1 🟢" in await press(bot, telegram, "Resume #1")
    assert "There are no watches" in await press(bot, telegram, "Remove #1")
    assert "I am watching" in await press(bot, telegram, "Undo")


@pytest.mark.parametrize(
    ("argument", "reply"),
    [
        ("nas.lan:22 every 30s", "nas.lan:22 answers; checked every 30 s"),
        ("cert nas.lan 21 каждые 6 часов", "at least 21 days left; checked every 6 h"),
        ("disk /srv 85%", "/srv is at least 15% free"),
        ("job Nightly-Backup every 2 days", "/alerts?job=nightly-backup"),
        ("nas.lan every 4 seconds", "from 5 seconds"),
        ("ftp://nas.lan", "only http"),
        ("http://me:secret@nas.lan", "no password"),
        ("disk srv", "a full path"),
        ("command reboot", "read-only commands"),
        ("proxmox", "STRELKA_PROXMOX_URL"),
        ("nas:22", "nas:22 answers"),
        ("example.org,", "example.org answers"),
        ("nas.lan:8080/health", "http://nas.lan:8080/health"),
        ("changes 10.0.0.7:81", "http://10.0.0.7:81"),
        ("cert nas.lan/admin", "https://nas.lan/admin"),
        ("example.org/up", "https://example.org/up"),
        ("disk /srv 50 GB", "at least 50 GB free"),
        ("job backup раз в неделю", "every 7 d"),
        ("список", "/watch cert HOST"),
        ("my nas please", "/watch cert HOST"),
    ],
)
async def test_the_forms_of_the_command(bot, telegram, argument, reply):
    assert reply in await say(bot, telegram, f"/watch {argument}")


async def test_it_is_set_and_removed_in_words_with_the_address_from_memory(bot, telegram, models):
    await say(bot, telegram, "/remember The NAS is at 10.0.0.7")
    for words, do, reply in (
        ("tell me if the NAS stops answering", "set_watch", "I am watching: 10.0.0.7 answers"),
        ("stop watching the NAS", "remove_watch", "No longer watched: 10.0.0.7"),
    ):
        models.reads(doing(do, words, value="is_up", what="the NAS"))
        assert reply in await say(bot, telegram, words)

    words = "сообщи, если принтер перестанет отвечать"
    models.reads(doing("set_watch", words, value="is_up", what="принтер"))
    assert "По какому адресу?" in await say(bot, telegram, words)
    assert "10.0.0.9" in await say(bot, telegram, "10.0.0.9")


@pytest.mark.parametrize(
    ("words", "value", "what", "expected"),
    [
        ("if backup has not reported for 2 hours", "job_reports", "backup", {"seconds": 7200}),
        ("если бэкап не отчитается за три дня", "job_reports", "бэкап", {"seconds": 259200}),
        ("if the weekly backup is silent", "job_reports", "backup", {"seconds": 604800}),
        ("if backup does not report every other day", "job_reports", "backup", {"seconds": 0}),
        ("if backup is silent", "job_reports", "backup", {"seconds": None}),
        ("if the disk on the NAS gets full", "disk_space", "the disk", {"target": "NAS"}),
        ("если на диске кончится место", "disk_space", "диске", {"target": "/"}),
        ("if /mnt/4tb gets full", "disk_space", "/mnt/4tb", {"gigabytes": None}),
        ("if the 4 TB /srv is 90% full", "disk_space", "/srv", {"gigabytes": None, "limit": 10}),
        ("if /srv has less than 1.5 TB", "disk_space", "/srv", {"gigabytes": 1536}),
        ("if http://nas.lan/up stops answering", "disk_space", "", {"check": Check.ANSWERS}),
        ("if 10.0.0.7:81/up, my app, fails", "is_up", "", {"target": "10.0.0.7:81/up"}),
    ],
)
def test_the_details_in_words(words, value, what, expected):
    said = Said(do="set_watch", quote=words, value=value, what=what)
    [action] = watch_actions(said, SimpleNamespace(words=words))
    assert vars(action).items() >= expected.items()


@pytest.mark.parametrize(
    ("name", "fact", "address"),
    [
        ("the home printer", "The home router is at 10.0.0.1", ""),
        ("the NAS", "The NAS is set up in compose.yml", ""),
        ("the NAS", "The NAS runs backup.sh at nas.lan.", "nas.lan"),
        ("printer", "The router is at 10.0.0.1 and the printer at 10.0.0.9", "10.0.0.9"),
        ("мой блог", "Адрес блога: пример.рф", "пример.рф"),
    ],
)
def test_an_address_is_taken_only_from_a_fact_about_that_name(name, fact, address):
    assert address_of(name, [fact]) == address


async def test_each_address_gets_a_watch_and_only_the_named_one_goes(bot, telegram, models):
    words = "tell me if https://shop.example.com or nas.lan:22 stops answering"
    models.reads(doing("set_watch", words, value="is_up", what="nas.lan"))
    await say(bot, telegram, words)
    await say(bot, telegram, "/watch job db-backup")
    for other in ("https://github.com", "example.com", "nas.lan:80", "job photo backup"):
        assert "Which one?" in await say(bot, telegram, f"/watch remove {other}")
    for named in ("shop.example.com", "nas.lan", "backup"):
        assert "No longer watched" in await say(bot, telegram, f"/watch remove {named}")


async def test_a_watch_always_speaks_anew_unless_it_is_muted(app):
    watch = Watch(WatchSpec(Check.CHANGES, "nas.lan", 60), OWNER, OWNER, "", "en", AT)
    [trouble], alerts = DOWN.troubles, app.store.alerts
    changes = (Changed(["a"]), Changed(["b"]), Began(trouble), Began(trouble), Ended(trouble, AT))
    for _ in range(2):
        await take_alerts(app.store, [alert_for(watch, each, AT) for each in changes], AT)
        told = await alerts.due(least=0)
        assert len(told) == 5
        for each in (told[1], told[3]):
            await alerts.mute(each, AT + timedelta(days=1))


async def test_a_deleted_topics_alert_goes_to_its_chat(watching, bot, telegram, site):
    link = site.add("up", "fine")
    await say(bot, telegram, f"/watch {link}", message_thread_id=7, is_topic_message=True)
    for _ in range(2):  # the outbox tries twice
        telegram.fail("sendMessage", 400, "Bad Request: message thread not found")
    site.add("up", served(b"", status=502))
    await shown(telegram, "error 502")
    assert not telegram.called("sendMessage")[-1].fields.get("message_thread_id")


async def test_a_job_has_some_grace_and_then_stays_overdue(watching, bot, telegram):
    assert await troubles(bot, Check.JOB, "backup", now=AT + timedelta(seconds=65)) == []
    await say(bot, telegram, "/watch job backup")
    await bot.store.watches.report("backup", long_ago := AT - timedelta(hours=27))
    await shown(telegram, "has not reported")
    for argument in ("pause 1", "resume 1", "job backup"):
        await say(bot, telegram, f"/watch {argument}")
    [watch] = await bot.store.watches.listed(scopes=[OWNER])
    assert watch.reported_at - long_ago < timedelta(seconds=1)


async def test_only_an_admin_has_watches(bot, telegram, models):
    models.otherwise = lambda _: "I cannot."
    models.reads(doing("set_watch", "tell me if 10.0.0.7 stops answering", value="is_up"))
    for text in ("/watch 10.0.0.7", "tell me if 10.0.0.7 stops answering"):
        await say(bot, telegram, text, FRIEND_ID)
    assert not await bot.store.db.rows("SELECT 1 FROM watches")


async def test_a_job_that_stays_silent_is_told_of_until_it_reports(watching, sender, bot, telegram):
    await sender.post(path="/alerts?job=backup", status=404)
    await say(bot, telegram, "/watch job backup every hour")
    await bot.store.watches.report("backup", AT - timedelta(hours=2))
    await shown(telegram, "has not reported")
    assert await sender.post(path="/alerts?job=Backup") == {"accepted": 0}
    await shown(telegram, "well again")


@pytest.fixture
def status(tmp_path):
    (file := tmp_path / "status").write_text("state: ONLINE\n")
    table = f'description = "Pools"\nrun = ["cat", "{file}"]\nread_only = true\n'
    (tmp_path / "strelka.toml").write_text(f"[tools.commands.zpool_status]\n{table}")
    return file


async def test_a_commands_output_matches(status, watching, bot, telegram):
    await say(bot, telegram, "/watch command zpool_status degraded")
    status.write_text("state: DEGRADED\n".center(20_000, "\n"))
    assert (await shown(telegram, "DEGRADED"))[
        -1
    ] == "🚨 zpool_status: its output has: state: DEGRADED"


async def test_a_page_has_something_new(watching, bot, telegram, site):
    link = site.add("news", page("News", "<p>Old.</p>"))
    await say(bot, telegram, f"/watch changes {link}")
    await until(lambda: len(site.requests) > 1)
    site.add("news", page("News", "<p>Version 2 is out.</p><p>Old.</p>"))
    assert (await shown(telegram, "Version 2"))[-1] == f"🔔 {link} has changed\nVersion 2 is out."


async def troubles(app, check, target, limit=None, now=AT):
    watch = Watch(WatchSpec(check, target, 60, limit), OWNER, OWNER, "", "en", AT)
    return [each.reason for each in (await Checker(app.web, None).observe(watch, now)).troubles]


async def test_a_port_a_host_and_a_disk(app, site, tmp_path, monkeypatch):
    address = f"127.0.0.1:{site.port}"
    assert await troubles(app, Check.ANSWERS, address) == []
    await site.stop()
    assert await troubles(app, Check.ANSWERS, address) == ["watch.unreachable"]
    monkeypatch.setattr(probes, "_USUAL_PORTS", (site.port,))
    assert await troubles(app, Check.ANSWERS, "127.0.0.1") == []
    assert await troubles(app, Check.DISK, str(tmp_path), 0) == []
    assert await troubles(app, Check.DISK, str(tmp_path), 101) == ["watch.little_room"]
    assert await troubles(app, Check.DISK, str(tmp_path / "gone"), 1) == ["watch.unreachable"]


async def test_a_watched_page_cannot_lead_to_another_private_address(app, site):
    async with Site() as other:
        assert await troubles(app, Check.CHANGES, site.add("a", redirect(other.url))) == [
            "web.private"
        ]
    assert other.requests == []


async def test_a_home_servers_own_certificate_has_days_left(app):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("nas.lan", not_after=AT + timedelta(days=20)).configure_cert(context)
    async with await asyncio.start_server(
        lambda _, w: w.close(), "127.0.0.1", 0, ssl=context
    ) as server:
        address = f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
        assert await troubles(app, Check.CERTIFICATE, address, 14) == []
        assert await troubles(app, Check.CERTIFICATE, address, 30) == ["watch.days_left"]


async def test_an_order_removes_each_watch_that_it_names_and_no_other(bot, telegram, models):
    for host in ("a.lan", "b.lan", "c.lan"):
        await say(bot, telegram, f"/watch http://127.0.0.1:9/{host}")
    order = "stop watching http://127.0.0.1:9/a.lan and http://127.0.0.1:9/b.lan"
    models.reads(doing("remove_watch", order))
    assert (await say(bot, telegram, order)).count("No longer watched") == 2

    await say(bot, telegram, "/watch http://127.0.0.1:9/d.lan")
    order = "stop watching http://127.0.0.1:9/d.lan but keep http://127.0.0.1:9/c.lan"
    models.reads(doing("remove_watch", order))
    assert "c.lan" not in await say(bot, telegram, order)

    models.reads(doing("remove_watch", "stop watching the printer", what="the printer"))
    await say(bot, telegram, "stop watching the printer, only http://127.0.0.1:9/c.lan matters")
    assert "c.lan" in await say(bot, telegram, "/watch")

    models.reads(doing("remove_watch", "stop watching it", what="it"))
    said = "http://127.0.0.1:9/c.lan is gone for good, stop watching it"
    assert "No longer watched" in await say(bot, telegram, said)


@pytest.mark.parametrize(
    ("order", "what", "named"),
    [
        ("stop watching a.lan, b.lan is the one to keep", "a.lan", ["a.lan"]),
        ("stop watching a.lan and b.lan should stay", "", ["a.lan"]),
        ("stop watching a.lan and https://b.lan/x please", "", ["a.lan", "https://b.lan/x"]),
        ("убери a.lan и b.lan из наблюдения", "", ["a.lan", "b.lan"]),
        ("убери a.lan, b.lan оставь", "", ["a.lan"]),
        ("stop watching a.lan, b.lan tonight", "a.lan, b.lan", ["a.lan", "b.lan"]),
    ],
)
def test_an_address_that_opens_a_clause_is_not_in_the_order(order, what, named):
    said = Said(do="remove_watch", quote=order, what=what)
    assert [each.named for each in watch_actions(said, SimpleNamespace(words=order))] == named


@pytest.mark.parametrize("steps", range(1, 6))
async def test_a_check_that_is_cancelled_just_as_it_ends_stays_cancelled(app, monkeypatch, steps):
    monkeypatch.setattr(probes, "require_an_answer", lambda _: asyncio.sleep(0))
    checking = asyncio.create_task(troubles(app, Check.ANSWERS, "nas.lan"))
    for _ in range(steps):
        await asyncio.sleep(0)
    was_running = checking.cancel()
    await asyncio.wait([checking])
    assert checking.cancelled() == was_running
