"""The actions that copy the database, put a copy back, or replace a lost one."""

from pathlib import Path

from router_core.settings import load_settings
from router_core.store import opening, restoring
from router_core.store.backups import Backups
from router_core.types import utc_now


async def backup(file: Path | None) -> int:
    print(await _backups().manual(file, utc_now()))
    return 0


async def restore(file: Path, exact: bool = False) -> int:
    backups = _backups()
    if not file.exists():  # it may be named as in the backups' folder
        kept = (folder / file for folder in (backups.folder, backups.folder.parent))
        file = next((each for each in kept if each.exists()), file)
    done = await restoring.restore(file, backups, utc_now(), exact=exact)
    print(f"Restored {backups.database} from {file}.")
    if done.replaced_problem:
        print(f"The file that it replaced could not be used: {done.replaced_problem}.")
        print(f"It is kept byte for byte as {done.replaced}.")
    elif done.replaced:
        print(f"The database that it replaced is kept as {done.replaced}.")
    if done.overdue_reminders:
        print(
            f"Overdue reminders, each to be sent once at the next start: {done.overdue_reminders}."
        )
    if done.replayed is None:
        if not exact:
            print(f"There is no ledger of this database in {backups.database.parent}.")
        print("Anything erased since the backup is back, as is anyone whose access was taken away.")
    elif done.replayed:
        print(
            f"Deletions and changes of access since the backup, made again: {done.replayed}. "
            "`strelka restore --exact` leaves them out."
        )
    return 0


async def start_afresh() -> int:
    backups = _backups()
    kept = await opening.start_afresh(backups.database)
    print(f"Made an empty database at {backups.database}.")
    if kept:
        print(f"What was left of the former one is kept as {kept}, with its log.")
    if backups.latest():
        print(f"The earlier backups stay in {backups.folder} until you delete them.")
    return 0


def _backups() -> Backups:
    settings = load_settings()
    return Backups(settings.database_path, settings.backups_dir)
