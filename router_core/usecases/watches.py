"""Sets, pauses, removes and lists an admin's watches."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from router_core.actions.deeds import WatchDeed
from router_core.actions.rules import best_matches
from router_core.actions.union import ChangeWatch, SetWatch, ShowWatches, WatchAction
from router_core.errors import Rejected
from router_core.memory.facts import FactMemory
from router_core.settings import Settings
from router_core.store.watches import WatchStore
from router_core.text.words import storable, terms, words
from router_core.types import Caller, utc_now
from router_core.types.watching import Check, Watch, WatchSpec
from router_core.watch.addresses import address_of, addresses_in, as_target, is_at

MAX_WATCHES = 500
DEFAULT_SECONDS, MIN_SECONDS, MAX_SECONDS = 60, 5, 366 * 86400
_JOB_SECONDS = 86400
_LIMITS = {Check.CERTIFICATE: 14, Check.DISK: 10}
_TARGET_CHARS = 500
_OF_ADDRESSES = (Check.ANSWERS, Check.CERTIFICATE, Check.CHANGES)


@dataclass(frozen=True)
class Watches:
    _settings: Settings
    _store: WatchStore
    _memory: FactMemory

    async def listed(self, caller: Caller) -> list[Watch]:
        return await self._store.listed(scopes=caller.chat.own_scopes)

    async def with_address(self, caller: Caller, action: WatchAction) -> WatchAction:
        """For "the NAS", that of the best fact which has one. It may wait for the embedder."""
        if isinstance(action, SetWatch) and action.is_a_name:
            address = await self._address_of(caller, action.target)
            return replace(action, target=address, is_a_name=False)
        if (
            isinstance(action, ChangeWatch)
            and action.named
            and not addresses_in(action.named)
            and not await self._meant(caller, action)
        ):
            return replace(action, named=await self._address_of(caller, action.named))
        return action

    async def carry_out(self, caller: Caller, action: WatchAction, language: str) -> WatchDeed:
        deed = WatchDeed(kind="watch.list")
        try:
            if isinstance(action, SetWatch):
                deed = WatchDeed(kind="watch.set", target=action.target)
            elif isinstance(action, ChangeWatch):
                deed = WatchDeed(kind=action.kind)
            caller.require_admin()
            if caller.chat.is_group:
                raise Rejected("chat.private_only")
            match action:
                case SetWatch() if action.check in _OF_ADDRESSES and not action.target:
                    return replace(deed, status="asked", pending=action)
                case SetWatch():
                    return await self._set(caller, self._spec(action), language)
                case ChangeWatch():
                    return await self._change(caller, action)
                case ShowWatches():
                    return replace(deed, page=action.page)
        except Rejected as rejected:
            return replace(deed, status="failed", problem=rejected.reason, values=rejected.values)

    async def undo(self, caller: Caller, deed: WatchDeed) -> WatchDeed:
        assert deed.watch
        if deed.kind == "watch.remove":
            return await self._set(caller, deed.watch.spec, deed.watch.language)
        opposite = ChangeWatch("watch.remove", deed.watch.id)
        if deed.kind != "watch.set":
            is_paused = deed.kind == "watch.pause"
            opposite = replace(opposite, kind="watch.resume" if is_paused else "watch.pause")
        undone = await self.carry_out(caller, opposite, deed.language)
        if deed.earlier and undone.status == "done":
            return await self._set(caller, deed.earlier.spec, deed.earlier.language)
        return undone

    async def _address_of(self, caller: Caller, name: str) -> str:
        facts = await self._memory.search(name, scopes=caller.chat.readable)
        return address_of(name, (each.text for each in facts))

    def _spec(self, action: SetWatch) -> WatchSpec:
        check, target = action.check, storable(action.target).strip()
        seconds = action.seconds
        if seconds is None:
            seconds = _JOB_SECONDS if check is Check.JOB else DEFAULT_SECONDS
        if not MIN_SECONDS <= seconds <= MAX_SECONDS:
            raise Rejected("watch.interval", seconds=MIN_SECONDS)
        if len(target) > _TARGET_CHARS or not target.isprintable():
            raise Rejected("watch.bad_target")
        match check:
            case Check.DISK:
                if not Path(target := target or "/").is_absolute():
                    raise Rejected("watch.other_disk")
                if action.gigabytes:
                    return WatchSpec(check, target, seconds, gigabytes=action.gigabytes)
            case Check.COMMAND:
                target = self._command_named(target)
            case Check.JOB:
                if not (self._settings.alert_token or self._settings.http_token):
                    raise Rejected("watch.no_token")
                if not (target := "-".join(re.findall(r"[\w.-]+", target.casefold()))):
                    raise Rejected("watch.bad_target")
            case Check.PROXMOX:
                if not (self._settings.proxmox_url and self._settings.proxmox_token):
                    raise Rejected("watch.no_proxmox")
                target = "Proxmox"
            case _:
                is_a_page, needs_tls = check is Check.CHANGES, check is Check.CERTIFICATE
                target = as_target(target, action.port, is_a_page=is_a_page, needs_tls=needs_tls)
        limit = (action.limit or _LIMITS[check]) if check in _LIMITS else None
        return WatchSpec(check, target, seconds, limit, storable(action.pattern)[:_TARGET_CHARS])

    def _command_named(self, said: str) -> str:
        names = watchable_commands(self._settings)
        matches = best_matches(said, [" ".join(words(each)) for each in names])
        if said not in names and len(matches) != 1:
            raise Rejected("watch.no_command", names=", ".join(names) or "—")
        return said if said in names else names[matches[0]]

    async def _set(self, caller: Caller, spec: WatchSpec, language: str) -> WatchDeed:
        """A second one of the same thing takes the first one's place."""
        chat, every = caller.chat, await self.listed(caller)
        what = (spec.check, spec.target, spec.pattern)
        same = (w for w in every if (w.spec.check, w.spec.target, w.spec.pattern) == what)
        new = Watch(spec, chat.scope, chat.person, chat.session_key, language, utc_now())
        if earlier := next(same, None):
            await self._store.remove(earlier)
            since = earlier.reported_at if earlier.state.down_since else new.reported_at
            new = replace(new, state=replace(earlier.state, mount=""), reported_at=since)
        elif len(every) >= MAX_WATCHES:
            problem, values = "watch.too_many", {"limit": MAX_WATCHES}
            return WatchDeed(kind="watch.set", status="failed", problem=problem, values=values)
        watch = await self._store.add(new)
        return WatchDeed(kind="watch.set", target=spec.target, watch=watch, earlier=earlier)

    async def _change(self, caller: Caller, action: ChangeWatch) -> WatchDeed:
        meant = await self._meant(caller, action)
        if action.id is None and len(meant) != 1:
            return WatchDeed(kind=action.kind, status="asked")  # the list has a button for each
        if not meant:
            raise Rejected("watch.gone")
        [watch] = meant
        if action.kind == "watch.remove":
            await self._store.remove(watch)
        else:
            watch = await self._store.pause(watch, action.kind == "watch.pause", utc_now())
        return WatchDeed(kind=action.kind, target=watch.spec.target, watch=watch)

    async def _meant(self, caller: Caller, action: ChangeWatch) -> list[Watch]:
        every = await self.listed(caller)
        if action.id is not None:
            return [each for each in every if each.id == action.id]
        if exact := [each for each in every if each.spec.target == action.named]:
            return exact
        if addresses := addresses_in(action.named):
            of_addresses = (each for each in every if each.spec.check in _OF_ADDRESSES)
            return [each for each in of_addresses if is_at(addresses[0], each.spec.target)]
        wanted = set(terms(action.named))
        known = (terms(f"{each.spec.check} {each.spec.target}") for each in every)
        return [w for w, has in zip(every, known, strict=True) if wanted and wanted <= set(has)]


def watchable_commands(settings: Settings) -> list[str]:
    """Those that only read, and need no arguments."""
    return [
        name
        for name, table in settings.tools.commands.items()
        if settings.tools.enable and table.read_only
        if not any(each.required for each in table.parameters.values())
    ]
