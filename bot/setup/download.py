"""Downloads one file, with a progress bar."""

import hashlib
import os
from contextlib import nullcontext
from pathlib import Path

import httpx

from bot.setup.console import Console
from router_core.errors import LibraryUnreachable

_WORTH_A_BAR = 5 * 2**20


class NotFound(LibraryUnreachable):
    """The site answers, and has no such file."""


def hub_url(repository: str, file: str) -> str:
    hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
    return f"{hub}/{repository}/resolve/main/{file}"


async def download(url: str, target: Path, console: Console) -> str:
    """Returns the file's SHA-256."""
    digest = hashlib.sha256()
    try:
        async with (
            httpx.AsyncClient(follow_redirects=True, timeout=httpx.Timeout(300, connect=10)) as web,
            web.stream("GET", url) as response,
        ):
            response.raise_for_status()
            size = int(response.headers.get("content-length", 0))
            bar = console.progress(target.name) if size > _WORTH_A_BAR else nullcontext()
            with target.open("wb") as file, bar as advance:
                async for chunk in response.aiter_bytes():
                    file.write(chunk)
                    digest.update(chunk)
                    if advance:
                        advance(response.num_bytes_downloaded, size)
    except httpx.HTTPStatusError as error:
        failure = NotFound if error.response.status_code == 404 else LibraryUnreachable
        raise failure(f"{url} answered {error.response.status_code}.") from error
    except httpx.HTTPError as error:
        raise LibraryUnreachable(f"{httpx.URL(url).host} cannot be reached.") from error
    return digest.hexdigest()
