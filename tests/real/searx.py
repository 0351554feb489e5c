"""A real searx, such as Debian's, whose only engine is on loopback."""

import asyncio
import json
import os
import subprocess
from contextlib import asynccontextmanager, suppress
from urllib.parse import urlsplit

import httpx

from bot.setup.process import free_url

PROGRAM = "searx-run"
_SHARED = "/usr/share/python3-searx"


def _settings(port, engine_url):
    engine = {
        "name": "local",
        "shortcut": "lo",
        "engine": "json_engine",
        "categories": "general",
        "enable_http": True,
        "search_url": f"{engine_url}?q={{query}}",
        **{f"{field}_query": field for field in ("results", "url", "title", "content")},
    }
    return {
        "general": {"debug": False, "instance_name": "local"},
        "brand": {},
        "search": {"ban_time_on_fail": 0, "max_ban_time_on_fail": 0},
        "server": {
            "port": port,
            "bind_address": "127.0.0.1",
            "secret_key": "loopback only",
            "base_url": False,
            "http_protocol_version": "1.0",
        },
        "ui": {
            "static_path": f"{_SHARED}/static",
            "templates_path": f"{_SHARED}/templates",
            "default_theme": "oscar",
        },
        "outgoing": {"request_timeout": 10},
        "engines": [engine],
        "enabled_plugins": [],
        "locales": {"en": "English"},
        "doi_resolvers": {"none": "http://127.0.0.1/"},
        "default_doi_resolver": "none",
    }


@asynccontextmanager
async def running_searx(folder, engine_url):
    """Gives its address. The engine answers `?q=` with JSON `results`."""
    url, file = free_url(), folder / "searx.yml"
    file.write_text(json.dumps(_settings(urlsplit(url).port, engine_url)))
    variables = {"PATH": os.environ["PATH"], "SEARX_SETTINGS_PATH": str(file)}
    with (folder / "searx.log").open("w") as log:
        process = subprocess.Popen([PROGRAM], env=variables, stdout=log, stderr=log)
    try:
        async with httpx.AsyncClient(trust_env=False) as client, asyncio.timeout(60):
            while not await _is_up(client, url):
                assert process.poll() is None, (folder / "searx.log").read_text()
                await asyncio.sleep(0.2)
        yield url
    finally:
        process.kill()
        process.wait()


async def _is_up(client, url):
    with suppress(httpx.TransportError):
        return await client.get(f"{url}/robots.txt")
    return None
