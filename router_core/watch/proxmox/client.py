"""GET requests to Proxmox's API, bounded in size and time."""

import asyncio
import zlib
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from typing import Generic, TypeVar
from urllib.parse import quote

import httpx
from pydantic import BaseModel, ValidationError

from router_core.errors import Rejected
from router_core.settings import Settings
from router_core.watch.proxmox.certificate import (
    CONNECT_SECONDS,
    pinned_context,
    presented_fingerprint,
)
from router_core.web.download import bounded_body, is_untrusted, tls_context

SECONDS = 25
MAX_BYTES = 16 * 2**20
_RIGHTS = ("Sys.Audit", "VM.Audit", "Datastore.Audit")
_REFUSALS = {401: "proxmox.wrong_token", 403: "proxmox.no_rights"}
T = TypeVar("T")


class _Answer(BaseModel, Generic[T]):
    data: T


@dataclass(frozen=True)
class Api:
    address: str
    _settings: Settings
    _transport: httpx.AsyncHTTPTransport

    async def get(self, shape: type[T], *path: object, **query: str | int) -> T:
        """A bare transport keeps no cookies, follows no redirect, and reads no proxy variable."""
        token = self._settings.proxmox_token
        request = httpx.Request(
            "GET",
            "/".join([f"{self.address}/api2/json", *(quote(str(step), safe="") for step in path)]),
            params=query,
            headers={"Authorization": f"PVEAPIToken={token.get_secret_value() if token else ''}"},
            extensions={"timeout": {"connect": CONNECT_SECONDS}},
        )
        async with aclosing(await self._transport.handle_async_request(request)) as response:
            if (status := response.status_code) != httpx.codes.OK:
                other = "proxmox.status" if response.is_server_error else "proxmox.not_proxmox"
                raise Rejected(_REFUSALS.get(status, other), address=self.address, status=status)
            try:
                body = await bounded_body(response, MAX_BYTES)
                answer = _Answer[shape]  # type: ignore[valid-type]
                data: T = (await asyncio.to_thread(answer.model_validate_json, body)).data
            except (Rejected, ValidationError, zlib.error):
                raise Rejected("proxmox.not_proxmox", address=self.address) from None
            return data


@asynccontextmanager
async def connected(settings: Settings) -> AsyncIterator[Api]:
    """Raises `Rejected`. The time limit is for the whole block."""
    address, pin = settings.proxmox_url, settings.proxmox_fingerprint
    if not (address and settings.proxmox_token):
        raise Rejected("proxmox.not_set")
    try:
        async with (
            asyncio.timeout(SECONDS),
            httpx.AsyncHTTPTransport(verify=pinned_context(pin) if pin else tls_context()) as http,
        ):
            api = Api(address, settings, http)
            await _check_rights(api)
            yield api
    except (httpx.HTTPError, OSError) as error:
        if is_untrusted(error):
            presented = await presented_fingerprint(settings)
            raise Rejected("proxmox.untrusted", fingerprint=presented) from None
        raise Rejected("proxmox.unreachable", address=address) from None


async def _check_rights(api: Api) -> None:
    """Proxmox leaves out what a token may not see, so one with no role would find all well."""
    rights = await api.get(dict[str, dict[str, bool | None]], "access", "permissions", path="/")
    if not all(rights.get("/", {}).get(right) for right in _RIGHTS):  # true where it propagates
        raise Rejected("proxmox.no_rights")
