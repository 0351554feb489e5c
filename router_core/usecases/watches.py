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
from router_core.text.words import storable, words
from router_core.types import Caller, utc_now
from router_core.types.watching import Check, Watch, WatchSpec
from router_core.watch.wording import address_in
from router_core.web.guard import checked_url, host_of

MAX_WATCHES = 500
DEFAULT_SECONDS, MIN_SECONDS, MAX_SECONDS = 60, 5, 366 * 86400
_JOB_SECONDS = 25 * 3600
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
            facts = await self._memory.search(action.target, scopes=caller.chat.readable)
            address = next(filter(None, (address_in(each.text) for each in facts)), "")
            return replace(action, target=address, is_a_name=False)
        if (
            isinstance(action, ChangeWatch)
            and action.named
            and not await self._meant(caller, action)
        ):
            facts = await self._memory.search(action.named, scopes=caller.chat.readable)
            return replace(action, named=" ".join(address_in(each.text) for each in facts[:1]))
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
                    raise Rejected("watch.bad_target")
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
                target = _address(target, action.port)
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
            new = replace(new, state=earlier.state)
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
        texts = [f"{each.spec.check} {each.spec.target}" for each in every]
        return [every[at] for at in best_matches(action.named, texts)]


def watchable_commands(settings: Settings) -> list[str]:
    """Those that only read, and need no arguments."""
    return [
        name
        for name, table in settings.tools.commands.items()
        if settings.tools.enable and table.read_only
        if not any(each.required for each in table.parameters.values())
    ]


def _address(target: str, port: int | None) -> str:
    url = checked_url(target)
    if " " in target or "@" in target.partition("://")[2].partition("/")[0]:
        raise Rejected("watch.bad_target")
    if port:
        return _address(f"{host_of(url)}:{port}", None)
    return f"https://{target}" if "://" not in target and "/" in target else target
