"""The folder of backups. Their names are the only record of why and when each was made."""

import asyncio
import json
import os
import re
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from functools import partial
from pathlib import Path
from threading import Event

from router_core.errors import InputError
from router_core.store import copying
from router_core.store.failures import UnusableDatabase, explained
from router_core.store.identity import could_precede, new_identity, share_a_record, stored_identity
from router_core.store.locks import using
from router_core.store.schema import beside

_TIME = "%Y-%m-%dT%H%M%SZ"
_NAME = re.compile(r"([a-z-]+)-(\d{4}-\d\d-\d\dT\d{6}Z)\.db")
_KEPT_BEFORE_MIGRATIONS = 3
_PRECAUTIONS_LAST = timedelta(days=30)
_CLOCK_SLACK = timedelta(minutes=5)


class Kind(StrEnum):
    SCHEDULED = "scheduled"
    MANUAL = "manual"
    BEFORE_MIGRATION = "before-migration"
    BEFORE_RESTORE = "before-restore"
    UNUSABLE = "unusable"
    """What a restore replaced and could not read, byte for byte."""


_RESTORABLE = set(Kind) - {Kind.UNUSABLE}


def is_due(made: Collection[datetime], period: timedelta, now: datetime) -> bool:
    """Whether a backup is due. One dated in the future does not postpone the next."""
    return not any(now - period < at <= now + _CLOCK_SLACK for at in made)


def surplus(made: dict[Path, datetime], kept: int, now: datetime) -> list[Path]:
    """The backups to delete, which are the oldest, counting those dated in the future as old."""
    return sorted(made, key=lambda file: (made[file] <= now + _CLOCK_SLACK, made[file]))[:-kept]


def _delete(files: set[Path]) -> None:
    for each in files:
        with explained(each):
            each.unlink(missing_ok=True)


class Backups:
    def __init__(self, database: Path, folder: Path | None = None) -> None:
        self.database = database
        self.folder = folder or database.with_name("backups")
        self._adopted_file = database.with_name("adopted-backups.json")
        self._damage: UnusableDatabase | None = None

    def made(self, *kinds: Kind) -> dict[Path, datetime]:
        found = {}
        for file in self.folder.glob("*.db"):
            if (name := _NAME.fullmatch(file.name)) and name[1] in kinds:
                with suppress(ValueError):
                    found[file] = datetime.strptime(name[2], _TIME).replace(tzinfo=UTC)
        return found

    def latest(self) -> Path | None:
        made = self.made(*_RESTORABLE)
        return max(made, key=made.__getitem__, default=None)

    def identity_of(self, file: Path) -> str | None:
        return stored_identity(file) or self._adopted().get(file.name)

    def identify(self, file: Path) -> str:
        """The identity that a database has, or is to be given.

        One from before identities takes that of a backup of itself, or else a new one. Its
        backups from that time are listed under the identity, and are not changed.
        """
        if identity := stored_identity(file):
            return identity
        known = {each: self.identity_of(each) for each in self.made(*_RESTORABLE)}
        related = (name for each, name in known.items() if name and share_a_record(each, file))
        identity = next(related, None) or new_identity()
        own = {
            each.name: identity
            for each, name in known.items()
            if not name and (share_a_record(each, file) or could_precede(each, file))
        }
        if own:
            with explained(self._adopted_file), copying.draft_in(self.database.parent) as draft:
                draft.write_text(json.dumps(self._adopted() | own, indent=1))
                copying.make_durable(draft, self.database.parent)
                draft.replace(self._adopted_file)
        return identity

    async def manual(self, target: Path | None, now: datetime) -> Path:
        if not self.database.exists():
            raise InputError(f"There is no database at {self.database}. Check STRELKA_DATA_DIR.")
        if target and os.path.lexists(target):
            raise InputError(f"{target} exists already. Give the name of a new file.")
        if target and not target.parent.is_dir():
            raise InputError(f"There is no folder {target.parent}. Create it, or choose another.")
        if target and target.resolve() in (beside(self.database, s) for s in copying.SIDE_FILES):
            raise InputError(f"SQLite uses the name {target} itself. Choose another.")
        async with using(self.database):
            return await copying.in_thread(partial(self.make, Kind.MANUAL, now, target=target))

    async def before_migration(self, now: datetime) -> Path:
        return await copying.in_thread(partial(self.make, Kind.BEFORE_MIGRATION, now))

    def thin_out_migrations(self, newest: Path, now: datetime) -> None:
        own = self._made_of(newest, Kind.BEFORE_MIGRATION)
        _delete(set(surplus(own, _KEPT_BEFORE_MIGRATIONS, now)) - {newest})

    async def scheduled(self, period: timedelta, kept: int, now: datetime) -> Path | None:
        """Makes a backup if one is due, and only then deletes old ones."""
        own = await asyncio.to_thread(
            self._made_of, self.database, Kind.SCHEDULED, since=now - period
        )
        if not is_due(own.values(), period, now):
            return None
        if self._damage:  # copying it again every few minutes would only wear the disk
            raise self._damage.with_traceback(None)
        try:
            return await copying.in_thread(partial(self._make_in_turn, kept, now))
        except UnusableDatabase as error:
            self._damage = error
            raise

    def remove_leftovers(self) -> None:
        for folder in (self.folder, self.database.resolve().parent):
            copying.remove_leftovers(folder)

    def make(self, kind: Kind, now: datetime, stop: Event, *, target: Path | None = None) -> Path:
        """Writes a backup. It blocks, so call it in a thread."""
        folder = target.parent if target else self.folder
        copy = copying.copy_bytes if kind is Kind.UNUSABLE else copying.copy_pages
        with explained(self.database, writing_to=folder):
            if not folder.is_dir():
                folder.mkdir(mode=0o700, exist_ok=True)
                copying.hand_over(folder, folder.parent)
                copying.sync(folder.parent)
            with copying.draft_in(folder) as draft:
                copy(self.database, draft, stop)
                copying.halt_if(stop)
                target = target or self._free_name(kind, now)
                for suffix in (*copying.JOURNALS, ""):
                    if beside(draft, suffix).exists():
                        copying.publish(beside(draft, suffix), beside(target, suffix))
        return target

    def _make_in_turn(self, kept: int, now: datetime, stop: Event) -> Path:
        file = self.make(Kind.SCHEDULED, now, stop)
        old = surplus(self._made_of(file, Kind.SCHEDULED), kept, now)
        precautions = self._made_of(file, Kind.BEFORE_MIGRATION, Kind.BEFORE_RESTORE)
        old += [each for each, at in precautions.items() if now - at > _PRECAUTIONS_LAST]
        _delete(set(old) - {file})
        return file

    def _made_of(
        self, database: Path, *kinds: Kind, since: datetime | None = None
    ) -> dict[Path, datetime]:
        """The backups that are known to have this database's identity."""
        if not (identity := self.identity_of(database)):
            return {}
        made = {each: at for each, at in self.made(*kinds).items() if not since or at > since}
        return {each: at for each, at in made.items() if self.identity_of(each) == identity}

    def _adopted(self) -> dict[str, str]:
        """The identity of each backup that holds none, by its name."""
        try:
            return dict(json.loads(self._adopted_file.read_bytes()))
        except (FileNotFoundError, ValueError):  # then those backups are simply kept
            return {}

    def _free_name(self, kind: Kind, now: datetime) -> Path:
        while (file := self.folder / f"{kind}-{now.astimezone(UTC):{_TIME}}.db").exists():
            now += timedelta(seconds=1)
        return file
