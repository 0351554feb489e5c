from contextlib import aclosing
from pathlib import Path
from types import SimpleNamespace

import pytest

from bot.runtime.instance import sole_instance
from bot.setup import cache_check
from bot.setup.cache_check import cache_findings
from router_core.inference import cache_probe
from router_core.inference.openai import OpenAIServer
from router_core.settings import load_settings
from tests.doubles.ollama import DEFAULTS, GB
from tests.doubles.openai import KEY, FakeEngine


def keeping(share):
    """A cache that serves this share of a second turn."""
    return lambda body, tokens: int(tokens * share) if len(body["messages"]) > 4 else 0


@pytest.fixture
def ollama(models):
    models.durations = dict.fromkeys(DEFAULTS, (1, 0.02))
    models.cached = keeping(0.97)
    return models


async def lines():
    return [str(finding) for finding in await cache_findings(load_settings())]


async def test_each_model_is_asked_once_as_the_bot_would_ask(ollama, configure, capsys):
    configure(model_smart="Gemma3:4b", context_tokens=6000, keep_alive_minutes=7)
    first, second = await lines()

    assert first.startswith("✓ The cache of gemma3:4b (FAST, SMART) holds: the next turn read 5")
    assert second.startswith("✓ The cache of qwen3:8b (INFRA) holds") and "time" not in second
    assert {
        (each["options"]["num_ctx"], each["think"], each["keep_alive"])
        for each in ollama.cache_checks
    } == {(6000, False, "7m")}
    *_, asked, extended = (each["messages"] for each in ollama.cache_checks)
    assert extended[:-1] == [*asked, {"role": "assistant", "content": "It holds boxes."}]
    assert len(asked[1]["content"].split()) > 1024, "longer than gemma3's window"
    assert "Measuring the cache of qwen3:8b" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("share", "version", "expected"),
    [
        (0.97, "0.24.0", ("✓", "holds: the next turn read about 5", "judging by time")),
        (0.34, "0.24.0", ("!", "does not hold", "Upgrade Ollama")),
        (0, "0.33.0", ("!", "does not hold", "no other program")),
    ],
)
async def test_without_a_count_it_goes_by_time(ollama, share, version, expected):
    ollama.cached, ollama.reports_cached, ollama.version = keeping(share), False, version
    line = (await lines())[-1]
    assert all(part in line for part in expected), line


async def test_a_running_bots_model_is_not_unloaded(ollama):
    ollama.loaded = {"qwen3:8b": GB}
    async with sole_instance(load_settings().data_dir):
        fast, infra, smart = await lines()
    assert {each["model"] for each in ollama.cache_checks} == {"qwen3:8b"}
    assert "holds" in infra and "Stop the bot" in fast and "Stop the bot" in smart


@pytest.mark.parametrize(("slower", "expected"), [(40, "A longer chat"), (400, "too slowly")])
async def test_a_slow_model_gets_a_shorter_prompt_or_none(ollama, slower, expected):
    ollama.read_per_second /= slower
    assert expected in (await lines())[0]
    assert max(len(str(each["messages"])) for each in ollama.cache_checks) < 2500


async def test_a_failure_is_a_warning_and_the_rest_are_still_measured(ollama):
    ollama.too_large.add("gemma3:4b")
    del ollama.models["qwen3:8b"]
    failed, measured = await lines()
    assert failed.startswith("!") and "does not fit in memory" in failed and "holds" in measured


async def test_a_cloud_model_is_sent_nothing(ollama, configure):
    ollama.models["big:cloud"] = ollama.models["qwen3:8b"]
    configure(model_smart="big:cloud")
    assert "runs in Ollama's cloud" in (await lines())[-1]
    assert "big:cloud" not in {each["model"] for each in ollama.cache_checks}


async def test_the_way_to_a_distant_server_is_not_taken_for_reading(monkeypatch):
    # The clock at the start and the first word of each: two turns, then an empty prompt.
    clock = iter([0, 0.9, 0, 0.45, 0, 0.4])
    monkeypatch.setattr(cache_probe, "time", SimpleNamespace(perf_counter=lambda: next(clock)))
    async with FakeEngine() as engine:
        Path("strelka.toml").write_text(
            f'[servers.big]\nurl = "{engine.url}"\napi = "openai"\napi_key = "{KEY}"\n'
            '[roles.SMART]\nserver = "big"\nmodel = "Org/Big"\n'
        )
        settings = load_settings()
        async with aclosing(OpenAIServer(settings.server_configs["big"])) as server:
            turns = await cache_probe.two_turns(server, settings.role_configs["SMART"], 1500)
    assert turns.holds and turns.first.seconds == pytest.approx(0.5)


async def test_the_time_is_limited(ollama, monkeypatch):
    monkeypatch.setattr(cache_check, "LIMIT_SECONDS", 0)
    assert (await lines())[
        0
    ] == "! The cache of gemma3:4b (FAST) was not measured: it took over 0 s."


@pytest.mark.parametrize(
    ("details", "timings", "expected"),
    [
        ({"cached_tokens": 1450}, None, "holds: the next turn read 50 of 1,500"),
        (None, {"cache_n": 1440}, "holds: the next turn read 60 of 1,500"),
        ({"cached_tokens": 0}, None, "Turn on its server's prefix caching"),
        (None, {"prompt_ms": 40}, "cannot be timed"),
    ],
)
async def test_an_openai_servers_own_count_is_used(ollama, details, timings, expected):
    async with FakeEngine() as engine:
        usage = {"prompt_tokens": 1500, "prompt_tokens_details": details}
        engine.last_chunk = {"usage": usage, "timings": timings}
        Path("strelka.toml").write_text(
            f'[servers.big]\nurl = "{engine.url}"\napi = "openai"\napi_key = "{KEY}"\n'
            '[roles.SMART]\nserver = "big"\nmodel = "Org/Big"\n'
        )
        assert expected in (await lines())[-1]
