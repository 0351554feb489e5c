"""Lists, pulls and imports an Ollama's models."""

import asyncio
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from router_core.errors import LibraryUnreachable, ModelError, OllamaTooOld, SetupError
from router_core.inference.client import CONNECT_SECONDS, ollama, translating_errors
from router_core.inference.versions import Version

# Go names the failed request, as in `Get "https://…": cause`, whatever the cause was.
_NETWORK_FAILURE = re.compile(
    r'(Get|Head) "http|dial tcp|timeout|connection re|\bEOF\b|max retries|\b(403|451|50[234])\b'
)
_NEEDS_NEWER = re.compile(r"manifest: 412\b|requires a newer version")


class _VersionReply(BaseModel):
    version: str


@dataclass(frozen=True)
class LoadedModel:
    name: str
    size: int
    size_on_gpu: int


def short_name(model: str) -> str:
    """The form in which two spellings of one model's name are equal."""
    return model.lower().removesuffix(":latest")


def is_in_the_cloud(model: str) -> bool:
    """Whether the model would send every prompt off the machine."""
    return model.lower().endswith((":cloud", "-cloud"))


class ModelManager:
    def __init__(self, client: ollama.AsyncClient, url: str) -> None:
        self._client = client
        self._url = url

    async def is_up(self) -> bool:
        try:
            await self.installed()
        except ModelError:
            return False
        return True

    async def version(self) -> Version | None:
        """Returns None if the server does not say, as behind some proxies."""
        try:
            async with self._short_request():
                # The client has no method for this route.
                reply = await self._client._request(_VersionReply, "GET", "/api/version")
        except (ModelError, TypeError):
            return None
        return Version.parse(reply.version)

    async def installed(self) -> dict[str, int]:
        """Sizes in bytes, by short name."""
        async with self._short_request():
            models = (await self._client.list()).models
        return {short_name(each.model): int(each.size or 0) for each in models if each.model}

    async def loaded(self) -> list[LoadedModel]:
        async with self._short_request():
            models = (await self._client.ps()).models
        return [
            LoadedModel(short_name(each.model or ""), int(each.size or 0), int(each.size_vram or 0))
            for each in models
        ]

    async def show(self, model: str) -> ollama.ShowResponse:
        async with self._short_request(model):
            return await self._client.show(model)

    async def can_chat(self, model: str) -> bool:
        return "completion" in ((await self.show(model)).capabilities or ())

    async def pull(self, model: str) -> AsyncIterator[tuple[int, int]]:
        """Yields the bytes downloaded and the total, summed over the layers seen so far."""
        layers: dict[str, tuple[int, int]] = {}
        try:
            with translating_errors(self._url):
                async for step in await self._client.pull(model, stream=True):
                    if step.digest and step.total:
                        layers[step.digest] = (step.completed or 0, step.total)
                        done, total = zip(*layers.values(), strict=True)
                        yield sum(done), sum(total)
                    if step.status == "success":
                        return
        except ModelError as error:
            if error.kind != ModelError.kind:
                raise
            if _NEEDS_NEWER.search(error.detail):
                raise OllamaTooOld(
                    f"{model} needs a newer Ollama than {await self.version() or 'this one'}. "
                    "Upgrade Ollama (`strelka setup` does it for a private one), "
                    "or choose another model."
                ) from error
            if _NETWORK_FAILURE.search(error.detail):
                raise LibraryUnreachable(
                    f"Ollama's model library cannot be reached to pull {model}. "
                    "Check this machine's connection, then run `strelka setup`."
                ) from error
            raise SetupError(
                f"Cannot pull {model}: {error.detail}. Check its name and the free disk space."
            ) from error
        raise SetupError(f"The download of {model} broke off. Run `strelka setup` to resume it.")

    async def import_files(
        self, model: str, files: Sequence[Path], *, template: str, parameters: dict[str, Any]
    ) -> None:
        with translating_errors(self._url):
            blobs = {file.name: await self._client.create_blob(file) for file in files}
            await self._client.create(model, files=blobs, template=template, parameters=parameters)

    @asynccontextmanager
    async def _short_request(self, model: str = "") -> AsyncIterator[None]:
        with translating_errors(self._url, model):
            async with asyncio.timeout(CONNECT_SECONDS + 1):
                yield
