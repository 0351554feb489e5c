import asyncio
import ssl

import pytest
from aiohttp import web
from pydantic import SecretStr

from bot.locales import Texts
from bot.reports.alerts import alert_for
from bot.reports.health import Finding, Level
from bot.setup.proxmox_check import proxmox_findings
from router_core.errors import Rejected, ToolFailed
from router_core.settings import Settings
from router_core.settings.proxmox import fingerprint, proxmox_address, proxmox_api_token
from router_core.settings.tools import ToolSettings
from router_core.tools.choice import choose_tools
from router_core.tools.host import host_tools
from router_core.tools.proxmox import proxmox_tools
from router_core.types import OWNER
from router_core.types.watching import Check, Watch, WatchSpec
from router_core.watch.proxmox import client, cluster, presented_fingerprint, troubles
from router_core.watch.state import Observation
from tests.doubles.proxmox import SECRET, TOKEN, FakeProxmox
from tests.watch.test_watches import AT, played


@pytest.fixture
async def pve():
    cluster._boot_flags.clear()
    async with FakeProxmox() as server:
        server.node("pve")
        server.guest(100, "nas", onboot=1)
        server.guest(101, "dns", kind="lxc")
        server.storage("local", 40)
        yield server


def settings_for(pve, **changes):
    given = {"proxmox_url": pve.url, "proxmox_token": TOKEN, "proxmox_fingerprint": pve.fingerprint}
    return Settings(**given).model_copy(update=changes)


async def told(pve):
    found = await troubles(settings_for(pve))
    assert all(Texts("ru")(each.reason, **each.values) for each in found)
    return {each.name: Texts()(each.reason, **each.values) for each in found}


async def refusal(settings):
    with pytest.raises(Rejected) as caught:
        await troubles(settings)
    reason, values = caught.value.reason, caught.value.values
    assert all(SECRET not in Texts(code)(reason, **values) for code in ("en", "ru"))
    return caught.value


async def report(pve, name, **changes):
    tool = next(each for each in proxmox_tools(settings_for(pve, **changes)) if each.name == name)
    return (await tool.run({}, None)).splitlines()


@pytest.mark.parametrize(
    ("read", "pasted", "expected"),
    [
        (proxmox_address, " PVE.lan ", "https://pve.lan:8006"),
        (proxmox_address, "https://10.0.0.2:8006/#v1:0:=qemu%2F100:4::", "https://10.0.0.2:8006"),
        (proxmox_address, "https://pve.example/#v1:0:18", "https://pve.example:443"),
        (proxmox_address, '"https://pve/api2/json/"', "https://pve:8006"),
        (proxmox_address, "fd00::2", "https://[fd00::2]:8006"),
        (proxmox_api_token, f"Authorization: PVEAPIToken={TOKEN}\n", TOKEN),
        (proxmox_api_token, f"'strelka@pve\\!watch  {SECRET.upper()}'", TOKEN),
        (proxmox_api_token, f"a@b.org@sso!t1={SECRET}", f"a@b.org@sso!t1={SECRET}"),
        (fingerprint, "sha256 Fingerprint=" + "fa:" * 31 + "fa", "FA:" * 31 + "FA"),
        (fingerprint, "0a" * 32, "0A:" * 31 + "0A"),
    ],
)
def test_settings_are_read_as_pasted(read, pasted, expected):
    assert read(pasted) == read(expected) == expected


@pytest.mark.parametrize(
    ("read", "pasted", "cause"),
    [
        (proxmox_address, "http://pve:8006", "only over https"),
        (proxmox_address, f"https://root:{SECRET}@pve", "no user"),
        (proxmox_address, "pve:80o6", "expected an address"),
        (proxmox_address, "my pve", "expected an address"),
        (proxmox_api_token, SECRET, "only the secret"),
        (proxmox_api_token, "strelka@pve!watch", "only the token's ID"),
        (proxmox_api_token, TOKEN[:-1], "cut or mistyped"),
        (proxmox_api_token, f"strelka@pve={SECRET}", "USER@REALM!ID"),
        (fingerprint, "AB:" * 19 + "AB", "SHA-1"),
        (fingerprint, TOKEN, "SHA-256"),
    ],
)
def test_a_bad_setting_is_explained_without_being_quoted(read, pasted, cause):
    with pytest.raises(ValueError, match=cause) as caught:
        read(pasted)
    assert SECRET[:8] not in str(caught.value)


async def test_another_certificate_never_gets_the_token(pve):
    pinned = settings_for(pve)
    assert await troubles(pinned) == []
    pve.requests.clear()
    pve.renew_certificate()
    changed = await refusal(pinned)
    untrusted = await refusal(settings_for(pve, proxmox_fingerprint=None))
    assert (changed.reason, untrusted.reason) == ("proxmox.changed", "proxmox.untrusted")
    assert changed.values == untrusted.values == {"fingerprint": pve.fingerprint}
    assert await presented_fingerprint(pinned) == pve.fingerprint
    assert pve.requests == []


async def test_a_trusted_certificate_needs_no_pin_and_overrides_none(pve, monkeypatch):
    trusting = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    pve.authority.configure_trust(trusting)
    monkeypatch.setattr(client, "tls_context", lambda: trusting)
    assert await troubles(settings_for(pve, proxmox_fingerprint=None)) == []
    wrong = settings_for(pve, proxmox_fingerprint=fingerprint("00" * 32))
    assert (await refusal(wrong)).reason == "proxmox.changed"


async def test_each_failure_names_its_cause(pve):
    wrong = settings_for(pve, proxmox_token=SecretStr(f"other@pve!watch={SECRET}"))
    assert (await refusal(wrong)).reason == "proxmox.wrong_token"
    assert (await refusal(settings_for(pve, proxmox_token=None))).reason == "proxmox.not_set"
    for rights in ({}, {"VM.Audit": 1}, dict.fromkeys(pve.rights, 0)):
        pve.rights = rights
        assert (await refusal(settings_for(pve))).reason == "proxmox.no_rights"
    with pytest.raises(ToolFailed, match="PVEAuditor"):
        await report(pve, "proxmox_guests")
    await pve.stop()
    assert (await refusal(settings_for(pve))).reason == "proxmox.unreachable"
    await pve.start()


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ({"status": 302, "headers": {"Location": "/elsewhere"}}, "not_proxmox"),
        ({"text": "<html>"}, "not_proxmox"),
        ({"text": '{"data": {}}' + " " * 2000}, "not_proxmox"),
        ({"status": 596}, "status"),
        (None, "unreachable"),
    ],
)
async def test_a_strange_answer_ends_the_check(pve, monkeypatch, answer, reason):
    async def instead(_):
        return web.Response(**answer) if answer else await asyncio.Future()

    pve.instead = instead
    monkeypatch.setattr(client, "MAX_BYTES", 1000)
    monkeypatch.setattr(client, "SECONDS", 25 if answer else 0.1)
    assert (await refusal(settings_for(pve))).reason == f"proxmox.{reason}"
    assert len(pve.requests) <= 1


async def test_nodes_guests_and_storage_are_watched(pve):
    pve.node("second")
    pve.node("dead", "offline")
    pve.guest(100, "nas", "stopped", onboot=1)
    pve.guest(101, "dns", "stopped", kind="lxc")
    pve.guest(102, "win", "io-error")
    pve.guest(103, "busy", "stopped", onboot=1, lock="backup")
    pve.guest(104, "base", "stopped", onboot=1, template=1)
    pve.guest(105, "lost", "unknown", node="dead", onboot=1)
    pve.storage("edge", 90)
    pve.storage("usb")
    for node, percent in (("pve", 95), ("second", 95), ("dead", None)):
        pve.storage("nfs", percent, node, shared=1)
    assert await told(pve) == {
        "node/dead": "Proxmox node dead is offline.",
        "guest/100": "VM 100 (nas) on pve is stopped, though it is set to start at boot.",
        "guest/102": "VM 102 (win) on pve is in error: io-error.",
        "space/nfs": "Storage nfs on pve is 95% full.",
        "storage/pve/usb": "Storage usb on pve is inactive.",
    }


@pytest.mark.parametrize("node", ["pve", "dead"])
async def test_shared_storage_that_cannot_be_measured_is_not_taken_to_have_room(pve, node):
    pve.node("dead", "offline")
    pve.storage("nfs", None, node, shared=1)
    assert any("space/nfs" in each.hides for each in await troubles(settings_for(pve)))


async def test_a_failed_task_is_a_trouble_for_a_day_or_until_it_succeeds(pve):
    pve.task("qmstart", 100, "no such volume", hours_ago=3)
    pve.task("aptupdate", status="exit code 100", hours_ago=25)
    pve.task("vncproxy", 100, "connection timed out")
    pve.task("vzstart", 101, "WARNINGS: 1")
    text = "The task qmstart VM 100 (nas) failed on pve: no such volume"
    assert await told(pve) == {"task/pve/qmstart/100": text}
    pve.task("qmstart", 100)
    assert await told(pve) == {}


async def test_a_failed_backup_is_told_for_its_guest_until_a_later_one_succeeds(pve):
    pve.backup({100: None, 101: "no space left", 999: "a guest since removed"}, hours_ago=20)
    pve.backup({100: None}, hours_ago=5)
    text = "The latest backup of CT 101 (dns) failed: no space left"
    assert await told(pve) == {"backup/101": text}
    pve.backup({100: None, 101: None}, hours_ago=4)
    assert await told(pve) == {}
    pve.task("vzdump", "", "interrupted", 3, log=["INFO: Starting Backup of VM 100 (qemu)"])
    pve.task("vzdump", "", "could not activate storage 'pbs'", 2)
    assert set(await told(pve)) == {"backup/100", "task/pve/vzdump/"}
    assert "could not activate" in (await report(pve, "proxmox_backups"))[0]


async def test_backups_that_stop_running_are_told(pve):
    for days in (25, 18, 11, 4):
        pve.backup({100: None}, hours_ago=24 * days)
    assert await told(pve) == {}
    pve.tasks.clear()
    for days in (7, 6, 5, 4):
        pve.backup({100: None}, hours_ago=24 * days)
    assert await told(pve) == {"backups/pve": "No backup has run on pve for 4 days."}


async def test_an_offline_nodes_troubles_end_only_once_it_is_back(pve):
    pve.storage("local", 95)
    pve.guest(100, "nas", "stopped", onboot=1)
    pve.task("qmstart", 100, "no such volume")
    before = Observation(await troubles(settings_for(pve)))
    pve.node("pve", "offline")
    offline = Observation(await troubles(settings_for(pve)))
    changes = played(Check.PROXMOX, *[before] * 3, *[offline] * 3, Observation())
    assert [minute for minute, _ in changes] == [2, 2, 2, 5, 6, 6, 6, 6]
    watch = Watch(WatchSpec(Check.PROXMOX, "Proxmox", 60), OWNER, OWNER, "", "en", AT)
    assert alert_for(watch, changes[5][1], AT).title.endswith("“Storage local on pve is 95% full.”")


async def test_a_repeated_check_reads_no_log_or_configuration_again(pve):
    pve.guest(100, "nas", "stopped", onboot=1)
    pve.backup({100: "timeout", 101: None})
    first = await told(pve)
    pve.requests.clear()
    assert await told(pve) == first and len(first) == 2
    assert [request.method for request in pve.requests] == ["GET"] * 4


async def test_the_tools_put_what_is_wrong_first(pve):
    pve.guest(102, "win", "stopped")
    pve.storage("usb")
    pve.backup({100: None, 101: "no space left"}, hours_ago=5)
    load = "CPU 25% of 4 cores, RAM 2 GiB used of 8 GiB, up 3 days"
    assert await report(pve, "proxmox_nodes") == [f"Node pve: online, {load}"]
    assert (await report(pve, "proxmox_guests"))[:3] == [
        "Running: 2 of 3.",
        "VM 102 (win) on pve: stopped",
        f"VM 100 (nas) on pve: running, {load}",
    ]
    assert await report(pve, "proxmox_storage") == [
        "usb (dir, on pve): INACTIVE",
        "local (dir, on pve): 60 GiB free, 40 GiB used (40% full), 100 GiB total",
    ]
    assert await report(pve, "proxmox_failures") == ["vzdump on pve failed 5 h ago: job errors"]
    assert (await report(pve, "proxmox_backups"))[1:] == [
        "CT 101 (dns): FAILED 5 h ago: no space left",
        "VM 102 (win): in no recent backup",
        "VM 100 (nas): backed up 5 h ago",
    ]
    pve.node("dead", "offline")
    for vmid in range(200, 300):
        pve.guest(vmid, "clone")
    lines = await report(pve, "proxmox_guests")
    assert "dead is OFFLINE" in lines[0] and lines[-1] == "64 more are not shown."


@pytest.mark.parametrize(
    ("question", "name"),
    [
        ("are all proxmox nodes online?", "nodes"),
        ("все ноды кластера в сети?", "nodes"),
        ("which VMs are running?", "guests"),
        ("какие виртуалки сейчас запущены?", "guests"),
        ("how much space is left on the proxmox storage?", "storage"),
        ("сколько места в хранилищах проксмокса?", "storage"),
        ("any failed tasks in proxmox?", "failures"),
        ("есть ошибки в задачах проксмокса?", "failures"),
        ("did last night's backup succeed?", "backups"),
        ("когда был последний бэкап?", "backups"),
    ],
)
def test_a_question_finds_its_tool(question, name):
    settings = Settings(proxmox_url="https://127.0.0.1:8006", proxmox_token=TOKEN)
    tools = proxmox_tools(settings)
    assert all(tool.read_only and tool.reaches_outside for tool in tools)
    chosen = choose_tools(question, [*host_tools(ToolSettings(host=True)), *tools])
    assert f"proxmox_{name}" in [tool.name for tool in chosen]


async def test_the_doctor_shows_the_fingerprint_until_it_is_pinned(pve):
    assert await proxmox_findings(Settings()) == proxmox_tools(Settings()) == []
    [finding] = await proxmox_findings(settings_for(pve, proxmox_fingerprint=None))
    assert finding.level is Level.BAD and pve.fingerprint in finding.text
    works = Finding(Level.GOOD, f"Proxmox answers at {pve.url}: 1 node, 2 guests.")
    assert await proxmox_findings(settings_for(pve)) == [works]
