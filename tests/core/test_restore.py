import asyncio
import shutil
import sys
from dataclasses import replace
from datetime import timedelta
from zoneinfo import ZoneInfo

import pytest

from bot.cli import backups as cli
from router_core.errors import InputError, StoreError
from router_core.store import copying, open_store
from router_core.store.backups import Backups
from router_core.store.reminders import Reminder
from router_core.store.restoring import restore
from router_core.types import OWNER, utc_now
from tests.core.databases import contents, crash_after, damage, note_in, of_format, sql, with_note

IN_THE_LOG = "REPLACE INTO state VALUES ('note', '\"in the log\"')"


@pytest.fixture
async def live(tmp_path):
    return await with_note(tmp_path / "data" / "strelka.db", "live")


@pytest.fixture
def file(live, tmp_path):
    (tmp_path / "usb").mkdir()
    copy = shutil.copy(live, tmp_path / "usb" / "copy.db")
    sql(copy, "REPLACE INTO state VALUES ('note', '\"saved\"')")
    return copy


def cut(path, count):
    path.write_bytes(path.read_bytes()[:-count])


def make_foreign(path):
    path.unlink()
    sql(path, "CREATE TABLE sessions (session_id TEXT)")


async def test_a_restore_keeps_what_it_replaces_with_its_log(live, file, capsys):
    crash_after(live, IN_THE_LOG)
    assert await cli.restore(file) == 0

    [kept] = Backups(live).folder.iterdir()
    assert f"kept as {kept}" in capsys.readouterr().out
    assert (note_in(live), note_in(kept)) == ("saved", "in the log")
    assert live.stat().st_mode & 0o777 == 0o600


async def test_a_copy_is_restored_with_its_log_and_is_not_changed(live, file):
    crash_after(file, IN_THE_LOG)
    before = contents(file.parent)
    await cli.restore(file)
    assert (note_in(live), contents(file.parent)) == ("in the log", before)


async def test_every_unfit_file_is_refused_and_nothing_changes(live, file):
    sound, before = file.read_bytes(), contents(live.parent)
    for cause, spoil in [
        ("no such file", lambda: file.unlink()),
        ("is empty", lambda: file.write_bytes(b"")),
        ("not an SQLite", lambda: file.write_text("notes\n" * 100)),
        ("malformed", lambda: cut(file, 8192)),
        ("cut short", lambda: cut(file, 1)),
        ("damaged|malformed", lambda: damage(file)),
        ("newer Strelka.*Upgrade", lambda: sql(file, "PRAGMA user_version = 999")),
        ("not Strelka's.*import-ramba", lambda: make_foreign(file)),
        ("database itself", lambda: (file.unlink(), file.symlink_to(live))),
    ]:
        file.write_bytes(sound)
        spoil()
        with pytest.raises(InputError, match=cause):
            await cli.restore(file)
        assert contents(live.parent) == before


@pytest.mark.parametrize(
    "spoil",
    [
        lambda live: (damage(live), crash_after(live, IN_THE_LOG)),
        lambda live: crash_after(live, "PRAGMA user_version = 999"),
        lambda live: live.write_text("notes\n" * 100),
        lambda live: (crash_after(live, IN_THE_LOG), live.write_bytes(b"")),
        lambda live: (crash_after(live, IN_THE_LOG), live.unlink()),
    ],
    ids=["damaged", "newer", "no database", "empty", "only a log"],
)
async def test_an_unusable_database_is_kept_byte_for_byte(live, file, spoil):
    spoil(live)
    before = {live.name: b""} | contents(live.parent)
    kept = (await restore(file, Backups(live), utc_now())).replaced

    assert note_in(live) == "saved"
    assert contents(kept.parent) == {k.replace(live.name, kept.name): v for k, v in before.items()}


async def test_an_older_backup_is_restored_onto_a_new_machine(tmp_path):
    await cli.restore(of_format(tmp_path / "first.db", 1))
    async with open_store(tmp_path / "data" / "strelka.db") as store:
        assert await store.state.get("note") == "old"


async def test_a_database_in_use_is_not_replaced(live, file):
    async with open_store(live):
        with pytest.raises(StoreError, match="Stop the bot"):
            await cli.restore(file)

    shell = "import sqlite3; db = sqlite3.connect(input()); db.execute('SELECT * FROM facts')"
    other = await asyncio.create_subprocess_exec(
        *(sys.executable, "-S", "-uc", f"{shell}; print(); input()"),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
    )
    try:
        other.stdin.write(f"{live}\n".encode())
        await other.stdout.readline()
        with pytest.raises(StoreError, match="in use"):
            await cli.restore(file)
    finally:
        await other.communicate(b"\n")
    assert note_in(live) == "live"


async def test_at_each_step_the_folder_holds_the_old_database_or_the_new(live, file, monkeypatch):
    crash_after(live, IN_THE_LOG)
    moments = []

    def as_if_killed(_):
        moments.append(shutil.copytree(live.parent, file.parent / str(len(moments))))

    monkeypatch.setattr(copying, "sync", as_if_killed)
    await cli.restore(file)
    *earlier, last = (note_in(folder / live.name) for folder in moments)
    assert (set(earlier), last) == ({"in the log"}, "saved")


async def test_what_was_handled_since_the_backup_is_not_done_again(live):
    backups, now = Backups(live), utc_now()
    due = now - timedelta(hours=1)
    sent = Reminder(OWNER, OWNER, "telegram:1", "", "en", ZoneInfo("UTC"), "sent", due)
    async with open_store(live) as store:
        [handled] = await store.inbox.add([(1, '{"update_id": 1}')])
        sent = await store.reminders.add(sent)
        await store.reminders.add(replace(sent, text="missed"))
        file = await backups.manual(None, now)
        await store.reminders.delivered(sent, now)
        await store.inbox.done(handled)
        lost = await store.reminders.add(replace(sent, text="lost"))

    assert (await restore(file, backups, now)).overdue_reminders == 1
    async with open_store(live) as store:
        assert await store.inbox.reopen() == []
        assert [each.text for each in await store.reminders.waiting(scopes=[OWNER])] == ["missed"]
        assert (await store.reminders.add(replace(sent, text="new"))).id == lost.id + 1
