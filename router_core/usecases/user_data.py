"""Exports or erases all that is stored about a person."""

from collections.abc import Callable, Generator
from dataclasses import asdict, dataclass
from functools import partial
from typing import IO, Any

from pydantic import TypeAdapter

from router_core import __version__
from router_core.engine import Engine
from router_core.engine.background import BackgroundWork
from router_core.errors import Rejected
from router_core.memory.forgetting import Forgetting
from router_core.store import Store
from router_core.store.members import Member
from router_core.types import GLOBAL, ArchivedMessage, Caller, Scope, utc_now

_JSON = TypeAdapter[Any](Any)  # `json` is several times slower once it has to indent

Messages = Callable[[], Generator[ArchivedMessage]]


@dataclass(frozen=True)
class Export:
    """Both functions read the database as they go and block, so they are for a thread."""

    latest_conversation: Messages | None
    write_json: Callable[[IO[bytes]], None] | None
    """None in a group, which gets only its conversation."""


@dataclass(frozen=True)
class PersonalData:
    _store: Store
    _forgetting: Forgetting
    _engine: Engine
    _background_work: BackgroundWork

    async def export(self, caller: Caller) -> Export:
        if caller.is_plain_member:
            raise Rejected("export.admins_only")
        chat, member = caller.chat, None
        past = await self._store.sessions.past(chat)
        conversation = partial(self._messages, past[0].id, chat.scope) if past else None
        if chat.is_group:
            return Export(conversation, None)
        if chat.front_end == "telegram":
            member = await self._store.members.get(int(chat.session_id.partition(":")[0]))
        return Export(conversation, partial(self._write_json, _own_scopes(caller), member))

    async def has_group_things(self, caller: Caller) -> bool:
        return await self._store.user_data.has_group_things(scopes=_own_scopes(caller))

    async def erase(self, caller: Caller, *, with_group_things: bool) -> bool:
        """Returns whether the bytes are gone yet from the database's files."""
        if caller.chat.is_group:
            raise Rejected("chat.private_only")
        self._engine.discard_turns(scopes := _own_scopes(caller))
        is_gone = await self._forgetting.erase_person(scopes, with_group_things=with_group_things)
        self._background_work.wake()
        return is_gone

    def _messages(self, session_id: int, scope: Scope) -> Generator[ArchivedMessage]:
        with self._store.export.snapshot() as snapshot:
            yield from snapshot.conversation(session_id, scope=scope)

    def _write_json(self, scopes: list[Scope], member: Member | None, stream: IO[bytes]) -> None:
        now = utc_now().isoformat(timespec="seconds")
        stream.write(f'{{\n "strelka": "{__version__}",\n "exported_at": "{now}"'.encode())
        with self._store.export.snapshot() as snapshot:
            for table, rows in snapshot.tables(scopes=scopes):
                stream.write(f',\n "{table}": ['.encode())
                comma = b""
                for row in rows:
                    stream.write(comma + b"\n  " + _indented(row, b"  "))
                    comma = b","
                stream.write(b"\n ]" if comma else b"]")
        if member:
            stream.write(b',\n "member": ' + _indented(asdict(member), b" "))
        stream.write(b"\n}")


def _own_scopes(caller: Caller) -> list[Scope]:
    return [scope for scope in caller.chat.readable if scope != GLOBAL]


def _indented(value: object, margin: bytes) -> bytes:
    return _JSON.dump_json(value, indent=1).replace(b"\n", b"\n" + margin)
