import asyncio
import json
import re
from datetime import UTC

import pytest

from bot.app import open_app
from bot.reports.health import DEMO_MODEL
from router_core.inference.backend import Done
from router_core.prompt.budget import Budget
from router_core.prompt.layout import fit_prompt
from router_core.prompt.tokens import TokenScale
from router_core.settings import RoleConfig, load_settings
from router_core.types import FAST, Exchange, Recalled, TurnRequest, Window, utc_now
from tests.doubles.telegram import TOKEN
from tests.helpers import EVERYDAY, HOME, PROXMOX, events_of, strelka_process
from tests.http.client import running_api

pytestmark = pytest.mark.real


async def test_the_process_pairs_and_answers_through_telegram(real_ollama, telegram, monkeypatch):
    monkeypatch.setenv("TELEGRAM_BOT_TOKEN", TOKEN)
    async with strelka_process("run") as process:
        printed = await asyncio.wait_for(process.stdout.readuntil(b"\n\n"), 90)
        code = re.search(r"start=(\S+)", printed.decode())[1]
        assert "owner" in await telegram.ask(5, f"/start {code}")

        assert "Paris" in await telegram.ask(5, EVERYDAY)
        assert telegram.called("sendMessageDraft")
        assert f"FAST ({DEMO_MODEL})" in await telegram.ask(5, "/why")

        process.terminate()
        _, log = await asyncio.wait_for(process.communicate(), 30)

    assert process.returncode == 0
    for private in (TOKEN, code, "France", "Traceback"):
        assert private not in log.decode()


async def test_one_correction_holds_a_russian_prompt_to_its_ceiling(real_ollama):
    window = [Exchange(n, utc_now(), FAST, PROXMOX, "Проверьте группы IOMMU.") for n in range(40)]
    scale, counts = TokenScale(), []
    for _ in range(2):
        prompt = fit_prompt(
            TurnRequest(HOME, "Да"), Window(window), Recalled(), Budget(600, 8192, scale), UTC
        )
        pieces = [
            each
            async for each in real_ollama.chat(RoleConfig(FAST, DEMO_MODEL), prompt.messages, 1)
        ]
        assert isinstance(pieces[-1], Done) and pieces[-1].out_of_tokens
        counts.append(pieces[-1].prompt_tokens)
        scale = scale.corrected(prompt.messages, counts[-1])

    assert counts[-1] <= 600
    assert scale.count_messages(prompt.messages) == pytest.approx(counts[-1], rel=0.2)


async def test_a_missing_model_is_recognised(real_ollama, configure):
    configure(model_fast="absent", model_infra="absent", model_smart="absent")
    async with open_app(load_settings()) as app:
        assert (await events_of(app, EVERYDAY))[-1].error.kind == "missing"


async def test_the_official_client_streams_and_gets_json(real_ollama, configure):
    async with running_api(configure) as api:
        assert "Paris" in await api.said(EVERYDAY, stream=True, temperature=0)
        shape = {
            "type": "object",
            "properties": {"city": {"enum": ["Paris"]}},
            "required": ["city"],
        }
        wanted = {"type": "json_schema", "json_schema": {"name": "capital", "schema": shape}}
        assert json.loads(await api.said(EVERYDAY, response_format=wanted)) == {"city": "Paris"}
