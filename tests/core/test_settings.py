import re
from pathlib import Path

import pytest

from router_core.errors import InputError
from router_core.settings import Settings, load_settings, save_setup
from router_core.settings.host import ollama_url
from router_core.settings.model import variable_name

EXAMPLE = Path(__file__).parents[2] / ".env.example"


@pytest.mark.parametrize(
    ("value", "url"),
    [
        ("box", "http://box:11434"),
        (' "box:8000" ', "http://box:8000"),
        (":8000", "http://127.0.0.1:8000"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        ("::1", "http://[::1]:11434"),
        ("[::]:8000", "http://[::1]:8000"),
        ("http://box", "http://box:80"),
        ("https://box/ollama/", "https://box:443/ollama"),
    ],
)
def test_ollama_host_in_every_form(value, url):
    assert ollama_url(value) == url


@pytest.mark.parametrize("value", ["1,2", "1 2", "[1, 2]", " 1; 2 "])
def test_id_lists(configure, value):
    configure(admin_ids=value)
    assert load_settings().admin_ids == (1, 2)


def test_order_of_precedence(tmp_path, configure):
    save_setup(tmp_path / "data", dict.fromkeys(("model_fast", "model_embed"), "setup"))
    Path("strelka.toml").write_text('model_fast="toml"\nmodel_infra="toml"\nmodel_smart="toml"')
    Path(".env").write_text("STRELKA_MODEL_INFRA=dotenv\nSTRELKA_MODEL_SMART=dotenv")
    configure(model_smart="environment", model_infra="")

    settings = load_settings()

    assert [role.model for role in settings.role_configs.values()] == [
        "toml",
        "dotenv",
        "environment",
    ]
    assert settings.model_embed == "setup"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1251"])
def test_env_as_windows_saves_it(encoding, caplog):
    lines = ["# мои настройки", 'TELEGRAM_BOT_TOKEN = "1:abc" ', "strelka_admin_ids=5, 6", "TZ=UTC"]
    lines += ["STRELKA_ALLOWED_IDS=", "STRELKA_MODEL_EMBED="]
    Path(".env").write_bytes("\r\n".join(lines).encode(encoding))

    settings = load_settings()

    assert settings.telegram_bot_token.get_secret_value() == "1:abc"
    assert (settings.admin_ids, settings.allowed_ids, settings.model_embed) == ((5, 6), (), "")
    assert not caplog.records


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("STRELKA_ADMIN_IDS=@me", r"STRELKA_ADMIN_IDS in .*\.env, line 1: expected numeric"),
        ("STRELKA_ADMIN_IDS=-5", "STRELKA_ALLOWED_IDS"),
        ("OLLAMA_HOST=box:port", "OLLAMA_HOST in .*port must be a number"),
        ("STRELKA_TIMEZONE=Mars", "IANA"),
        ("STRELKA_PROMPT_TOKENS=9000", "raise STRELKA_CONTEXT_TOKENS to at least 9512"),
        ("TELEGRAM_BOT_TOKEN=very-secret", "BotFather"),
        ("\nSTRELKA_MODEL_FAST=a; STRELKA_PARALLEL=2", "line 2: put each setting on a line"),
        ("\n\nvery-secret", "line 3: expected NAME=value"),
    ],
)
def test_a_wrong_value_names_its_line_and_shows_no_secret(line, message):
    Path(".env").write_text(line)
    with pytest.raises(InputError, match=message) as caught:
        load_settings()
    assert "very-secret" not in str(caught.value)


def test_a_misspelt_setting_gets_a_suggestion(configure, caplog):
    configure(admin_id="1")
    load_settings()
    assert "Did you mean STRELKA_ADMIN_IDS?" in caplog.text


def test_the_example_lists_every_setting_and_changes_none():
    listed = set(re.findall(r"^#? ?([A-Z_]+)=", EXAMPLE.read_text(), re.MULTILINE))
    assert listed == {variable_name(field) for field in Settings.model_fields} - {
        "STRELKA_ROLES",
        "STRELKA_SERVERS",
        "STRELKA_TOOLS",
    }

    defaults = load_settings()
    Path(".env").write_text(EXAMPLE.read_text())
    assert load_settings() == defaults


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1251"])
def test_toml_as_windows_saves_it(encoding):
    text = 'Admin_IDs = [1, 2]\n[roles.fast]\nprompt = "Отвечай кратко"'
    Path("strelka.toml").write_text(text, encoding, newline="\r\n")
    settings = load_settings()
    assert (settings.admin_ids, settings.roles["FAST"].prompt) == ((1, 2), "Отвечай кратко")


def test_a_token_in_env_stays_as_written_and_other_values_lose_a_last_semicolon():
    Path(".env").write_text("STRELKA_HTTP_TOKEN=a${HOME}b;\nSTRELKA_MODEL_FAST=a;")
    settings = load_settings()
    assert (settings.http_token.get_secret_value(), settings.model_fast) == ("a${HOME}b;", "a")


def test_an_endless_run_of_blanks_in_env_is_one_blank():
    Path(".env").write_text(f"STRELKA_WHISPER_MODEL=my{' ' * 5000}model")
    assert load_settings().whisper_model == "my model"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("My settings\nparallel = 2", "line 1: not valid TOML .* Start a title"),
        ("\nmodel_fast = 'a'\nparallel = 0", "line 3: .*greater than"),
        ('\ndata_dir = ".\\data"', "line 2: not valid TOML .*single quotes"),
        ('[roles.FAST]\nprompt = """\nthink = 1\n"""\nthink = 7', "line 5: "),
        ("[roles.FAST.options]\nseed = 1\ntop_q = 1", "line 3: there is no option top_q"),
        ("[roles.FAST]\n\nserver = 'box'", "names a server box .*line 3"),
        ("[roles.FAST]\nmodel = 5", "line 2: Input should be a valid string"),
        ("[tools]\nmax_cals = 2", "line 2: .*Did you mean max_calls?"),
        ("[tools]\nadmin_ids = [2]", "line 2: .*above the first"),
        ("[tools]\nhost = TRUE", "line 2: not valid TOML .*true and false"),
        ("[tools]\nHost = true", "line 2: .*Did you mean host?"),
        ("# parallel\nparallel = 1\nPARALLEL = 2", "line 2 is given twice"),
        ("a = " + "[" * 5000, "line 1: nested more than 64"),
        ("a." * 5000 + "a = 1", "line 1: nested more than 64"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_in_toml_names_its_line_and_cause(text, message):
    Path("strelka.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_settings()


@pytest.mark.parametrize(
    ("source", "name", "meant"),
    [
        ("environment", "STRELAK_ADMIN_IDS", "STRELKA_ADMIN_IDS"),
        ("environment", "ADMIN_IDS", "STRELKA_ADMIN_IDS"),
        ("environment", "STRELKA_OLLAMA_HOST", "OLLAMA_HOST"),
        ("environment", "LOG_LEVEL", None),
        ("environment", "OLLAMA_MODELS", None),
        (".env", "strlka-rag-mod", "STRELKA_RAG_MODE"),
        (".env", "ADMIN_ID", "STRELKA_ADMIN_IDS"),
        (".env", "TELEGRAM_TOKEN", "TELEGRAM_BOT_TOKEN"),
        (".env", "HTTP_PROXY", None),
        ("strelka.toml", "strelak_admin_ids", "admin_ids"),
        ("strelka.toml", "Role", "roles"),
    ],
)
def test_a_typo_in_a_name_or_its_prefix_gets_a_suggestion(monkeypatch, caplog, source, name, meant):
    if source == "environment":
        monkeypatch.setenv(name, "1")
    else:
        Path(source).write_text(f"\n{name}=1")
    load_settings()
    assert re.findall(rf"{name} in .*Did you mean (\w+)", caplog.text) == ([meant] if meant else [])
    assert ("line 2" in caplog.text) == bool(meant and source != "environment")


def test_an_env_file_is_read_as_people_type_it(tmp_path):
    lines = ["; a note", 'STRELKA_MODEL_FAST="a:b";', r'STRELKA_WHISPER_MODEL="C:\temp\new"']
    (tmp_path / ".env").write_text("\n".join([*lines, 'OTHER="a; OLLAMA_X=1"']))
    settings = load_settings()
    assert (settings.model_fast, settings.whisper_model) == ("a:b", r"C:\temp\new")
