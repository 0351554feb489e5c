from datetime import UTC, datetime, time

import pytest

from router_core.errors import InputError
from router_core.settings import load_settings
from router_core.types.watching import Urgency
from router_core.watch.formats import alerts_in
from router_core.watch.storms import is_quiet
from tests.watch.sender import firing, kuma


@pytest.mark.parametrize(
    ("body", "title", "text"),
    [
        (firing(), "HighLoad · depo:9100", "The load is 14.\ninstance=depo:9100"),
        (kuma(0), "Wiki", "[Wiki] connect ECONNREFUSED\nhttp://wiki.lan"),
        ({"heartbeat": None, "monitor": None, "msg": "Kuma Testing"}, "Kuma Testing", ""),
        ({"title": "vzdump", "message": "```\nTASK OK\n```", "priority": 1}, "vzdump", "TASK OK"),
        ({"message": {"code": 7}}, '{"code": 7}', ""),
        ("Door open\r\nsince 9\x1b[0m", "Door open", "since 9"),
    ],
)
def test_each_sender_gives_a_title_and_a_text(body, title, text):
    [alert] = alerts_in(body)
    assert (alert.title, alert.text) == (title, text)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (firing(), firing(status="resolved")),
        (kuma(0), kuma(1)),
        ("Jan  1 03:00:01 sync failed", "Jan  2 04:10:09 sync failed"),
    ],
)
def test_a_repeat_and_an_end_have_the_first_ones_key(first, second):
    assert alerts_in(first)[0].key == alerts_in(second)[0].key


def test_another_guests_failure_is_no_repeat():
    assert (
        alerts_in("Backup of VM 101 failed")[0].key != alerts_in("Backup of VM 102 failed")[0].key
    )


@pytest.mark.parametrize(
    ("body", "urgency"),
    [
        ({"title": "SMART error (CurrentPendingSector)", "message": "/dev/sdb", "priority": 3}, 2),
        ({"title": "ZFS device fault for pool tank on pve", "message": "x", "priority": 3}, 2),
        (firing("NodeRAIDDegraded"), 2),
        (firing(severity="critical"), 1),
        ({"message": "vzdump failed", "priority": "9"}, 1),
        ({"message": "The smart plug is offline", "priority": 5}, 0),
        ({"message": "Backup finished: disk scsi0 uses the default cache", "priority": 1}, 0),
        ({"message": "vzdump failed", "priority": 9.0}, 1),
        ("Disk /dev/sdb has failed", 2),
        ("Bad sectors found on disk 2", 2),
        ("Storage Pool 1 has crashed", 2),
        ("Сбой диска sdb", 2),
        ("Жёсткий диск sdb неисправен", 2),
        (firing("SmartStatusFailed"), 2),
        ("Device Kitchen lamp is unavailable", 0),
        ("DB connection pool unavailable", 0),
        ("SmartThings hub updated", 0),
    ],
)
def test_urgency(body, urgency):
    assert alerts_in(body)[0].urgency == Urgency(urgency)


@pytest.mark.parametrize("more", [{"labels": {"host": "depo"}}, {"alerts": [{"id": 1}]}])
def test_a_message_is_kept_whatever_comes_with_it(more):
    assert alerts_in({"message": "Backup failed", **more})[0].title == "Backup failed"


def test_a_megabyte_of_log_is_cut_to_its_errors():
    lines = [f"INFO: {n}% (1.2 GiB of 32 GiB) in 3s, read: 410 MiB/s" for n in range(21_000)]
    lines[9000] = "ERROR: Backup of VM 104 failed - no space left on device"
    [alert] = alerts_in({"title": "vzdump", "message": "\n".join(lines)})
    assert lines[9000] in alert.text and len(alert.text) < 3000


@pytest.mark.parametrize(
    "body", ["", " \n", {}, {"message": ""}, [1], 7, {"alerts": [{"labels": {}}] * 2001}]
)
def test_what_is_no_alert_is_refused(body):
    with pytest.raises(InputError):
        alerts_in(body)


@pytest.mark.parametrize("typed", ["23:00-07:30", "23 – 7.30"])
def test_quiet_hours_may_span_midnight(configure, typed):
    configure(quiet_hours=typed)
    hours = load_settings().quiet_hours
    assert hours == (time(23), time(7, 30))
    at = [datetime(2026, 1, 1, hour, 30, tzinfo=UTC) for hour in (22, 23, 3, 7)]
    assert [is_quiet(hours, each) for each in at] == [False, True, True, False]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"quiet_hours": "11pm-7am"}, "24-hour"),
        ({"alert_chat": "@family"}, "numeric id"),
        ({"alert_token": ""}, "needs STRELKA_ALERT_TOKEN"),
        ({"alert_token": "same", "http_token": "same"}, "same as another token"),
    ],
)
def test_a_wrong_setting_is_named(configure, settings, cause):
    configure(**settings)
    with pytest.raises(InputError, match=cause):
        load_settings()
