"""The OpenAI-compatible path, against conda-forge's llama-server and the demo model's file."""

import asyncio
import os
import re
import shutil
import subprocess
from pathlib import Path

import httpx
import pytest

from bot.app import open_app
from bot.reports.health import DEMO_MODEL
from bot.setup.process import free_url
from router_core.events import Delta
from router_core.memory.extraction.request import extraction_question
from router_core.settings import load_settings
from router_core.types import FAST, ChatMessage
from tests.helpers import EVERYDAY, events_of, turn_of
from tests.real.conftest import CACHE

pytestmark = pytest.mark.real


def llama_server():
    prefix = CACHE.with_name("llama.cpp")
    if not (prefix / "bin/llama-server").exists() and shutil.which("micromamba"):
        install = ["micromamba", "create", "-qyp", prefix, "-c", "conda-forge", "llama.cpp=*=cpu*"]
        subprocess.run(install, check=False)
    found = shutil.which("llama-server", path=f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}")
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no llama-server, and no micromamba")
    return found


async def model_file(ollama):
    """Asks Ollama, whose layout on disk differs between versions."""
    return re.search(r"^FROM (/.+)$", (await ollama.models.show(DEMO_MODEL)).modelfile, re.M)[1]


async def wait_until_ready(url, process):
    async with httpx.AsyncClient(trust_env=False) as client, asyncio.timeout(60):
        while process.returncode is None:
            await asyncio.sleep(0.1)
            try:
                if (await client.get(f"{url}/health")).is_success:
                    return
            except httpx.TransportError:
                pass
    pytest.fail("llama-server did not start")


async def test_a_role_streams_from_llama_server_and_falls_back_when_it_dies(real_ollama):
    url = free_url()
    weights = await model_file(real_ollama)
    arguments = ("-m", weights, "--host", "127.0.0.1", "--port", url.rpartition(":")[2])
    process = await asyncio.create_subprocess_exec(
        *(llama_server(), *arguments, "-c", "2048", "-t", "1", "--api-key", "test-key"),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    Path("strelka.toml").write_text(
        f'[servers.llama]\nurl = "{url}"\napi = "openai"\napi_key = "test-key"\n'
        '[roles.FAST]\nserver = "llama"\nfallback_server = "main"\noptions = { temperature = 0 }\n'
    )
    try:
        await wait_until_ready(url, process)
        async with open_app(load_settings()) as app:
            events = await events_of(app, EVERYDAY)
            turn, server_state = events[-1].turn, app.pool.queues["llama"].server_state
            assert "Paris" in turn.answer and turn.trace.detour is None
            assert sum(isinstance(event, Delta) for event in events) > 1
            assert (
                turn.trace.prompt_tokens > 50
                and server_state.stats.speed(DEMO_MODEL).write_per_second
            )
            assert await app.store.state.get(f"confidence:{DEMO_MODEL}")
            asked = [ChatMessage("user", "I live in Oslo")]
            reply = await server_state.reply(
                app.pool.roles[FAST], asked, 40, extraction_question(["x"]).schema
            )
            assert '{"1":{"is"' in "".join(reply.split())  # its grammar allows a code fence

            process.kill()
            await process.wait()
            assert (await turn_of(app, "Say hello.")).trace.detour.failure in (
                "unreachable",
                "broken",
            )
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
