import pytest

from bot.reports.health import DEMO_MODEL
from bot.setup import voice
from bot.setup.first_run import Depth, set_up
from bot.setup.plan import SMALL_MODEL, pulled_lineup
from bot.telegram.client import bot_name
from router_core.errors import ServerUnreachable, SetupError
from router_core.settings import load_settings, save_setup
from tests.doubles.ollama import DEFAULTS, GB
from tests.doubles.server import FileServer
from tests.doubles.telegram import TOKEN

SKIP_TOKEN = ""


@pytest.fixture(autouse=True)
def bare_machine(models, program, monkeypatch):
    models.models = {}
    models.library = DEFAULTS | {SMALL_MODEL: 1.4 * GB, "embeddinggemma": 0.6 * GB}
    monkeypatch.delenv("STRELKA_MODEL_EMBED")
    monkeypatch.setattr(voice, "has_extra", lambda: False)
    for probe, nothing in (("_amd", []), ("_apple", []), ("_nvidia_without_driver", None)):
        monkeypatch.setattr(f"bot.runtime.gpu.{probe}", lambda nothing=nothing: nothing)


@pytest.fixture
def gpu(program):
    program("nvidia-smi", "echo 'NVIDIA GeForce GTX 1080, 8192'")


async def lineup(console, depth=Depth.BOT):
    async with set_up(depth, console, bot_name) as settings:
        assert console.answers == []
        return [role.model for role in settings.role_configs.values()]


async def test_an_8_gb_gpu_gets_the_three_defaults_after_asking(models, gpu, console):
    models.models = {"gemma3:4b": 3.3 * GB}
    terminal = console(True, True, SKIP_TOKEN)

    assert await lineup(terminal) == list(DEFAULTS)
    assert models.pulled == ["qwen3:8b", "qwen3.5:9b", "embeddinggemma"]
    assert "qwen3:8b, qwen3.5:9b (about 11.8 GB)" in terminal.said
    assert await lineup(console(SKIP_TOKEN)) == list(DEFAULTS)


async def test_an_embedder_that_has_gone_is_not_turned_off_in_silence(models, gpu, console):
    models.models = DEFAULTS | {"embeddinggemma": GB}
    await lineup(console())
    del models.models["embeddinggemma"]

    await lineup(console())
    assert load_settings().model_embed == "embeddinggemma"


async def test_with_no_terminal_it_takes_the_smallest_choice(models, gpu, console):
    assert await lineup(console()) == [SMALL_MODEL] * 3
    assert models.pulled == [SMALL_MODEL]


async def test_a_cpu_gets_one_small_model(models, console):
    assert await lineup(console(True, False, SKIP_TOKEN)) == [SMALL_MODEL] * 3
    assert models.pulled == [SMALL_MODEL]


async def test_declining_everything_downloads_nothing(models, gpu, console):
    with pytest.raises(SetupError, match="needs a model"):
        await lineup(console(False, False))
    assert models.pulled == []


async def test_what_is_already_pulled_is_used(models, console):
    models.models = {"mine": 2 * GB, "huge": 40 * GB, "embed-big": 3 * GB, "x:cloud": 3 * GB}
    assert await lineup(console()) == ["mine"] * 3
    assert models.pulled == []


def test_a_cpu_gets_one_small_model_even_where_the_large_ones_are_pulled():
    assert set(pulled_lineup(DEFAULTS, 0, own_server=False).values()) == {"gemma3:4b"}
    assert set(pulled_lineup(DEFAULTS | {SMALL_MODEL: GB}, 0, True).values()) == {SMALL_MODEL}


async def test_setting_up_again_keeps_a_saved_server_that_is_down(models, console, monkeypatch):
    save_setup(load_settings().data_dir, {"ollama_host": models.url})
    monkeypatch.delenv("OLLAMA_HOST")
    await models.stop()
    with pytest.raises(ServerUnreachable):
        await lineup(console(), Depth.AGAIN)
    assert load_settings().ollama_host == models.url


async def test_the_owners_own_choice_is_kept_and_pulled(models, console, configure):
    configure(model_smart="qwen3:8b")
    assert await lineup(console()) == [SMALL_MODEL, SMALL_MODEL, "qwen3:8b"]
    assert models.pulled == [SMALL_MODEL, "qwen3:8b"]


async def test_without_the_library_it_imports_a_demo_and_later_replaces_it(
    models, console, monkeypatch
):
    library, models.library = models.library, None
    names = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
    files = {f"HuggingFaceTB/SmolLM2-135M-Instruct/resolve/main/{name}": b"x" for name in names}
    async with FileServer(files) as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        for _ in range(2):
            assert await lineup(quiet := console()) == [DEMO_MODEL] * 3
            assert "is a demo model" in quiet.said and "strelka setup" in quiet.said
    [created] = models.created
    assert created["files"].keys() == set(names)

    assert await lineup(console(False, SKIP_TOKEN)) == [DEMO_MODEL] * 3
    assert load_settings().model_embed == ""

    models.library = library
    assert await lineup(console()) == [SMALL_MODEL] * 3


@pytest.mark.parametrize("on_gpu", [0, GB])
async def test_a_gpu_that_ollama_does_not_use_is_pointed_out(models, gpu, console, on_gpu):
    models.models = dict(DEFAULTS)
    models.loaded = {"gemma3:4b": on_gpu} if on_gpu else {}
    await lineup(quiet := console())
    assert ("GTX 1080), but Ollama runs gemma3:4b on the CPU" in quiet.said) == (not on_gpu)


async def test_a_configured_server_that_is_down_is_reported_not_replaced(
    models, console, program, tmp_path
):
    program("ollama", f": > {tmp_path}/started")
    await models.stop()
    with pytest.raises(ServerUnreachable, match=models.url):
        await lineup(console())
    assert not (tmp_path / "started").exists() and not (tmp_path / "data/ollama").exists()


async def test_the_token_is_checked_and_saved_for_the_owner_only(
    models, telegram, console, tmp_path
):
    models.models = DEFAULTS | {"embeddinggemma": GB}
    terminal = console("nonsense", "42:wrong", TOKEN)

    await lineup(terminal)

    assert "not a token" in terminal.said and "rejects" in terminal.said
    assert "@strelka_test_bot" in terminal.said and TOKEN not in terminal.said
    assert load_settings().telegram_bot_token.get_secret_value() == TOKEN
    assert (tmp_path / "data/setup.env").stat().st_mode & 0o777 == 0o600
