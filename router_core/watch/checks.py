"""Makes one check of a watch. Its target is an admin's own, so it may be private."""

import asyncio
import shutil
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import assert_never

import httpx

from router_core.documents.parsed import as_refusals
from router_core.errors import Rejected, ToolFailed
from router_core.settings.web import AllowedHost
from router_core.types.files import Refused
from router_core.types.watching import Check, Trouble, Watch, WatchSpec
from router_core.waiting import wait_for
from router_core.watch import probes, proxmox
from router_core.watch.entries import lines_in, tidied
from router_core.watch.state import Observation
from router_core.web.client import WebClient
from router_core.web.download import download, is_untrusted
from router_core.web.guard import checked_url, host_of, is_plainly_private, port_of

_DOWNLOAD_SECONDS = 30
_GRACE = 1.1
"""A job does not take the same time on each run."""


@dataclass(frozen=True)
class Checker:
    _web: WebClient
    _run_command: Callable[[str], Awaitable[str]]
    _measuring: dict[str, asyncio.Future[tuple[int, int, str]]] = field(default_factory=dict)
    """By path. A dead network share blocks its thread, and must not take one for each check."""

    async def observe(self, watch: Watch, now: datetime) -> Observation:
        try:
            return await self._observe(watch.spec, now - watch.reported_at, now)
        except Rejected as rejected:
            trouble = Trouble(rejected.reason, rejected.values)
        except TimeoutError:
            trouble = Trouble("watch.timeout")
        except (Refused, ToolFailed):
            trouble = Trouble("watch.unreadable")
        except (OSError, httpx.HTTPError, UnicodeError) as error:
            trouble = Trouble("web.certificate" if is_untrusted(error) else "watch.unreachable")
        return Observation([trouble])

    async def _observe(self, spec: WatchSpec, silence: timedelta, now: datetime) -> Observation:
        match spec.check:
            case Check.ANSWERS:
                await wait_for(probes.require_an_answer(spec.target), probes.SECONDS)
            case Check.CERTIFICATE:
                end = await wait_for(probes.certificate_end(spec.target), probes.SECONDS)
                if (days := (end - now).days) < (spec.limit or 0):
                    raise Rejected("watch.days_left", days=days)
            case Check.DISK:
                return await self._disk(spec)
            case Check.COMMAND:
                lines = (await self._run_command(spec.target)).splitlines()
                if not spec.pattern:
                    return Observation(lines=tidied(lines))
                if found := [each for each in lines if spec.pattern.casefold() in each.casefold()]:
                    raise Rejected("watch.matches", line=found[0].strip())
            case Check.CHANGES:
                return Observation(lines=await self._lines_at(spec.target))
            case Check.JOB:
                if silence.total_seconds() > spec.seconds * _GRACE:
                    raise Rejected("watch.silent")
            case Check.PROXMOX:
                return Observation(await proxmox.troubles(self._web.settings))
            case _:
                assert_never(spec.check)
        return Observation()

    async def _disk(self, spec: WatchSpec) -> Observation:
        path, measuring = spec.target, self._measuring
        if path not in measuring or measuring[path].done():
            measuring[path] = asyncio.ensure_future(asyncio.to_thread(_measure, path))
        used, free, mount = await wait_for(asyncio.shield(measuring[path]), probes.SECONDS)
        percent, gigabytes = 100 * free // max(used + free, 1), free / 2**30
        is_full = percent < (spec.limit or 0) or gigabytes < (spec.gigabytes or 0)
        values = {"percent": percent, "gigabytes": round(gigabytes, 1)}
        return Observation([Trouble("watch.little_room", values)] if is_full else (), mount=mount)

    async def _lines_at(self, target: str) -> list[str]:
        """Only the target itself may be private, and not what it redirects to."""
        url, settings = checked_url(target), self._web.settings
        changes: dict[str, object] = {}
        if is_plainly_private(url, ()):
            changes["web_proxy"] = None
        changes["web_allow"] = (*settings.web_allow, AllowedHost(host_of(url), port_of(url)))
        got = await download(target, settings.model_copy(update=changes), _DOWNLOAD_SECONDS)
        with as_refusals():
            return await self._web.parser.call(
                partial(lines_in, got.body, got.charset, got.is_page)
            )


def _measure(path: str) -> tuple[int, int, str]:
    """The used and the free bytes of the disk that has the path, and where that is mounted."""
    real = Path(path).resolve()
    _, used, free = shutil.disk_usage(real)
    return used, free, str(next(each for each in (real, *real.parents) if each.is_mount()))
