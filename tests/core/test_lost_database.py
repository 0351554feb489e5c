"""A database that has gone is not replaced in silence, and its backups outlive any other's."""

import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from bot.cli import backups as cli
from router_core.errors import InputError
from router_core.store import open_store
from router_core.store.backups import Backups, Kind
from router_core.types import OWNER, NewFact, utc_now
from tests.core.databases import contents, crash_after, note_in, of_format, sql, with_note
from tests.helpers import strelka

DAY = timedelta(days=1)
RELEASED_FORMAT = 8
LOSSES = pytest.mark.parametrize(
    "lose", [Path.unlink, lambda path: path.write_bytes(b"")], ids=["deleted", "truncated"]
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data" / "strelka.db"


def released(path, began="2026-01-01"):
    """As the version before identities left it."""
    of_format(path, RELEASED_FORMAT)
    path.with_suffix(".lock").touch()
    session = "INSERT INTO sessions (key, scope, created_at, last_active_at) VALUES (?, ?, ?, ?)"
    sql(path, session, "terminal:default", OWNER, began, began)
    return path


def released_backup(path, day):
    folder = path.with_name("backups")
    folder.mkdir(exist_ok=True)
    return shutil.copy(path, folder / f"scheduled-2026-01-{day:02}T000000Z.db")


async def identity(path):
    async with open_store(path) as store:
        return await store.state.get("database_id")


async def rotate(path):
    """Two scheduled backups, long after every precaution's 30 days, of which one is kept."""
    for days in (100, 101):
        newest = await Backups(path).scheduled(DAY, 1, utc_now() + days * DAY)
    return newest


@LOSSES
@pytest.mark.parametrize("sign", ["its own", "an older version's", "a backup", "a log"])
async def test_any_sign_of_a_database_stops_a_new_one(path, lose, sign):
    if sign == "its own":
        await with_note(path, "kept")
    elif sign == "an older version's":
        released(path)
    elif sign == "a backup":
        released_backup(of_format(path, RELEASED_FORMAT), 1)
    else:
        sql(of_format(path, RELEASED_FORMAT), "PRAGMA journal_mode = WAL")
        crash_after(path, "DELETE FROM state")
    lose(path)
    before = contents(path.parent)

    for _ in range(2):
        with pytest.raises(InputError, match=r"strelka restore.*strelka start-afresh"):
            await with_note(path, "new")
    assert contents(path.parent) == before


async def test_a_first_start_that_failed_is_no_sign(path, monkeypatch):
    async def fail(_):
        raise ZeroDivisionError

    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("router_core.store.opening.migrate", fail)
        await with_note(path, "new")
    assert note_in(await with_note(path, "new")) == "new"


@LOSSES
async def test_commands_refuse_and_the_doctor_explains_until_a_restore(path, lose, models):
    released_backup(released(path), 1)
    newest = released_backup(path, 2)
    lose(path)

    for command in (["chat"], ["memory", "export"]):
        refused = await strelka(*command)
        assert refused.status == 2 and f"strelka restore {newest}" in refused.err
    doctor = await strelka("doctor")
    assert doctor.status == 1 and doctor.out.count(str(newest)) == 1
    assert models.url in doctor.out, "the other checks still run"

    assert (await strelka("restore", newest)).status == 0
    assert (await strelka("memory", "export")).status == 0
    assert note_in(path) == "old"


@LOSSES
async def test_starting_afresh_loses_nothing_then_or_later(path, lose):
    former = await identity(path)
    await Backups(path).scheduled(DAY, 7, utc_now())
    await cli.restore(await Backups(path).manual(None, utc_now()))
    crash_after(path, "INSERT INTO state VALUES ('note', '1')")
    lose(path)
    before = set(contents(path.with_name("backups")).values())
    before.add(path.with_suffix(".db-wal").read_bytes())

    assert (await strelka("start-afresh")).status == 0
    assert await identity(path) not in (None, former)
    assert await Backups(path).scheduled(DAY, 1, utc_now()), "another's backup puts off none"
    await rotate(path)
    assert before <= set(contents(path.with_name("backups")).values())
    assert len(Backups(path).made(Kind.SCHEDULED)) == 2


async def test_starting_afresh_leaves_a_database_alone(path):
    await with_note(path, "kept")
    refused = await strelka("start-afresh")
    assert (refused.status, note_in(path)) == (2, "kept")


@pytest.mark.parametrize("successor_was_used", [False, True])
async def test_an_upgrade_adopts_its_own_backups_and_not_a_lost_databases(path, successor_was_used):
    of_the_lost = released_backup(released(path), 1)
    path.unlink()
    if successor_was_used:
        released(path, began="2026-01-02")
    else:
        of_format(path, RELEASED_FORMAT)
    own = released_backup(path, 2)
    untouched = own.read_bytes()

    assert await identity(path) and own.read_bytes() == untouched
    newest = await rotate(path)
    assert set(Backups(path).made(*Kind)) == {of_the_lost, newest}


async def test_a_backup_from_before_identities_comes_back_as_the_same_database(path, tmp_path):
    elsewhere = shutil.copy(released(path), tmp_path / "usb.db")
    stranger = released(tmp_path / "other" / "strelka.db", began="2025-05-05")
    upgraded = await identity(path)
    path.unlink()

    await cli.restore(elsewhere)
    assert await identity(path) == upgraded
    await cli.restore(stranger)
    assert await identity(path) not in (None, upgraded)


async def test_a_database_restored_from_elsewhere_ages_out_nothing_here(path, tmp_path):
    await with_note(path, "here")
    here = await Backups(path).scheduled(DAY, 1, datetime(2026, 1, 1, tzinfo=UTC))
    async with open_store(tmp_path / "other" / "strelka.db") as other:
        await other.facts.add([NewFact("The NAS is called depo", OWNER)], utc_now())

    await cli.restore(other.db.path)
    await rotate(path)
    assert note_in(here) == "here" and len(Backups(path).made(Kind.BEFORE_RESTORE)) == 1
