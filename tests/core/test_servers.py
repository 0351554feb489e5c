import asyncio
from pathlib import Path

import pytest

from bot.app import open_app
from bot.locales import Texts
from bot.reports.health import model_findings
from router_core.settings import load_settings
from router_core.types import SMART, Detour
from tests.doubles.ollama import Answer, FakeOllama
from tests.doubles.openai import KEY, FakeEngine
from tests.doubles.server import until
from tests.helpers import EVERYDAY, GUEST, PROOF, turn_of


def put_smart_on(url, api="openai", model="Org/Big", key=KEY):
    Path("strelka.toml").write_text(
        f'[servers.big]\nurl = "{url}"\napi = "{api}"\napi_key = "{key}"\n'
        f'[roles.SMART]\nserver = "big"\nmodel = "{model}"\noptions = {{ top_p = 0.5 }}\n'
        'fallback_server = "main"\nfallback_model = "qwen3.5:9b"\n'
    )


@pytest.fixture
async def engine(models):
    async with FakeEngine() as server:
        put_smart_on(server.url)
        yield server


async def test_a_role_streams_from_an_openai_engine(engine, models):
    async with open_app(load_settings()) as app:
        turn = await turn_of(app, PROOF)
        health = "\n".join(map(str, await model_findings(app.use_cases, Texts())))

    assert (turn.answer, turn.trace.model, turn.trace.prompt_tokens) == (
        "It follows.",
        "Org/Big",
        90,
    )
    assert turn.trace.thinking_tokens == 1 and engine.requests[0]["top_p"] == 0.5
    assert "✓ SMART: Org/Big" in health and "✓ SMART's fallback: qwen3.5:9b" in health


async def test_a_stream_that_just_ends_is_not_taken_for_whole(engine):
    engine.finishes = False
    async with open_app(load_settings()) as app:
        assert (await turn_of(app, PROOF)).trace.ending == "broken"


@pytest.mark.parametrize("failure", ["unreachable", "missing", "failed"])
async def test_the_fallback_answers_and_says_why(models, failure, caplog):
    models.script("It follows here.")
    async with FakeEngine() as gone:
        pass
    async with FakeEngine() as engine:
        wrong = {"missing": {"model": "Org/Other"}, "failed": {"key": "sk-wrong"}}
        put_smart_on(gone.url if failure == "unreachable" else engine.url, **wrong.get(failure, {}))
        async with open_app(load_settings()) as app:
            turn = await turn_of(app, PROOF)

    wanted = "Org/Other" if failure == "missing" else "Org/Big"
    assert (turn.trace.model, turn.trace.detour) == ("qwen3.5:9b", Detour(wanted, SMART, failure))
    assert "sk-" not in caplog.text


async def test_each_server_has_its_own_queue(models):
    async with FakeOllama() as second:
        put_smart_on(second.url, api="ollama", model="qwen3.5:9b")
        second.script(held := Answer("It follows.", end="hang"))
        models.script("Paris.")
        async with open_app(load_settings()) as app:
            slow = asyncio.create_task(turn_of(app, PROOF))
            await until(lambda: second.requests)
            assert (await turn_of(app, EVERYDAY, GUEST)).answer == "Paris."
            held.release.set()
            assert (await slow).trace.detour is None


async def test_images_go_to_an_engine_that_is_declared_to_see(engine):
    with Path("strelka.toml").open("a") as file:
        file.write("vision = true\n")
    async with open_app(load_settings()) as app:
        turn = await turn_of(app, EVERYDAY, images=(b"jpeg",))
    image, text = engine.requests[0]["messages"][-1]["content"]
    assert image["image_url"]["url"] == "data:image/jpeg;base64,anBlZw=="
    assert text["text"].endswith(EVERYDAY) and turn.trace.role == SMART
