import pytest

from bot.app import open_app
from bot.reports.health import DEMO_MODEL
from bot.setup import voice
from bot.setup.first_run import Depth, set_up
from bot.setup.plan import SMALL_MODEL, pulled_lineup
from bot.telegram.client import bot_name
from router_core.errors import ServerUnreachable, SetupError
from router_core.inference.versions import Version
from router_core.settings import load_settings, save_setup
from router_core.types import SMART
from tests.doubles.ollama import DEFAULTS, GB
from tests.doubles.server import FileServer
from tests.doubles.telegram import TOKEN

SKIP_TOKEN = ""
SAFETENSORS = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
FOR_OLD_OLLAMA = ["gemma3:4b", "qwen3:8b", "qwen3:8b"]


@pytest.fixture(autouse=True)
def bare_machine(models, nvidia, monkeypatch):
    models.models = {}
    models.library = DEFAULTS | {SMALL_MODEL: 1.4 * GB, "embeddinggemma": 0.6 * GB}
    monkeypatch.delenv("STRELKA_MODEL_EMBED")
    monkeypatch.setattr(voice, "has_extra", lambda: False)


@pytest.fixture
def gpu(nvidia):
    nvidia()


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


@pytest.mark.parametrize("version", ["0.24.0", "0.31.1"])
async def test_an_old_ollama_gets_models_that_work_on_it(models, gpu, console, version):
    models.version = version
    terminal = console(True, False, SKIP_TOKEN)

    assert await lineup(terminal) == FOR_OLD_OLLAMA
    assert models.pulled == ["gemma3:4b", "qwen3:8b"] and version in terminal.said


def test_on_an_old_ollama_qwen35_is_the_last_resort_and_must_fit():
    def chosen(sizes):
        return set((pulled_lineup(sizes, 8, False, Version(0, 24, 0)) or {}).values())

    assert chosen(DEFAULTS) == set(FOR_OLD_OLLAMA)
    assert chosen({"qwen3.5:4b": 3.4 * GB, "mine": 2 * GB}) == {"mine"}
    assert chosen({"qwen3.5:4b": 3.4 * GB}) == {"qwen3.5:4b"}
    assert chosen({"qwen3.5:9b": 6.6 * GB}) == set()


@pytest.mark.parametrize("was_set_up", [True, False])
async def test_models_in_use_change_only_after_a_yes(models, gpu, console, was_set_up):
    models.models = DEFAULTS | {"embeddinggemma": GB}
    if was_set_up:
        await lineup(console())
    else:  # `strelka run`, on the defaults
        async with open_app(load_settings()):
            pass
    models.version = "0.24.0"

    assert await lineup(console()) == list(DEFAULTS)
    assert await lineup(quiet := console(), Depth.AGAIN) == list(DEFAULTS)
    assert "runs qwen3.5:9b badly" in quiet.said
    assert await lineup(console(False, SKIP_TOKEN), Depth.AGAIN) == list(DEFAULTS)
    assert await lineup(quiet := console(SKIP_TOKEN)) == list(DEFAULTS)
    assert "qwen3.5" not in quiet.said

    assert await lineup(terminal := console(True, SKIP_TOKEN), Depth.AGAIN) == FOR_OLD_OLLAMA
    assert "Change SMART from qwen3.5:9b to qwen3:8b?" in terminal.said

    models.version = "0.40.18"
    assert await lineup(console(), Depth.AGAIN) == FOR_OLD_OLLAMA
    assert await lineup(console(True, SKIP_TOKEN), Depth.AGAIN) == list(DEFAULTS)


async def test_a_model_chosen_in_the_chat_outlives_the_one_it_replaced(models, gpu, console):
    models.models = DEFAULTS | {"mine": GB}
    await lineup(console())
    async with open_app(load_settings()) as app:
        await app.pool.assign(SMART, "mine")
    del models.models["qwen3.5:9b"]

    assert await lineup(console()) == ["gemma3:4b", "qwen3:8b", "mine"]


async def test_an_agreed_change_replaces_a_model_chosen_in_the_chat(models, gpu, console):
    models.models = DEFAULTS | {"mine": GB, "embeddinggemma": GB}
    await lineup(console())
    async with open_app(load_settings()) as app:
        await app.pool.assign(SMART, "mine")

    await lineup(terminal := console(True, SKIP_TOKEN), Depth.AGAIN)

    assert "Change SMART from mine to qwen3.5:9b" in terminal.said
    async with open_app(load_settings()) as app:
        assert app.pool.roles[SMART].model == "qwen3.5:9b"


async def test_a_model_that_needs_a_newer_ollama_is_explained_and_passed_over(models, gpu, console):
    models.too_new = {"qwen3.5:9b"}
    terminal = console(True, False, SKIP_TOKEN)

    assert await lineup(terminal) == FOR_OLD_OLLAMA
    assert "qwen3.5:9b needs a newer Ollama than 0.40.18" in terminal.said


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
    assert set(pulled_lineup(DEFAULTS, 0, False, None).values()) == {"gemma3:4b"}
    assert set(pulled_lineup(DEFAULTS | {SMALL_MODEL: GB}, 0, True, None).values()) == {SMALL_MODEL}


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


@pytest.mark.parametrize(
    ("version", "repository", "names"),
    [
        ("0.34.0", "135M-Instruct", SAFETENSORS),
        ("0.34.1", "360M-Instruct-GGUF", ["smollm2-360m-instruct-q8_0.gguf"]),
    ],
)
async def test_without_the_library_it_imports_a_demo_and_later_replaces_it(
    models, console, monkeypatch, version, repository, names
):
    library, models.library, models.version = models.library, None, version
    files = {f"HuggingFaceTB/SmolLM2-{repository}/resolve/main/{name}": b"x" for name in names}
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
