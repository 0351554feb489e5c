import re
import tomllib
from pathlib import Path

import pytest
import yaml

from bot.main import _parser
from bot.setup.releases import CURRENT
from router_core.settings import load_settings

ROOT = Path(__file__).parents[1]
DEPLOY = ROOT / "deploy"
UNITS = ("strelka.service", "system/strelka.service")


def services(name):
    return yaml.safe_load((DEPLOY / name).read_text())["services"]


def directives(name):
    return dict(re.findall(r"^(\w+)=(.*)$", (DEPLOY / name).read_text(), re.MULTILINE))


def test_only_the_alerts_port_is_published_beyond_loopback():
    files = {path.name: services(path.name) for path in DEPLOY.glob("compose*.yaml")}
    open_to_the_host = {
        (file, name): service.get("ports")
        for file, each in files.items()
        for name, service in each.items()
        if service.keys() & {"ports", "network_mode"}
    }
    assert open_to_the_host == {
        ("compose.http.yaml", "strelka"): ["127.0.0.1:8765:8765"],
        ("compose.alerts.yaml", "strelka"): ["8766:8766"],
    }


@pytest.mark.parametrize("name", ["strelka", "ollama", "searxng"])
def test_each_container_is_confined(name):
    service = services("compose.yaml")[name]
    assert (service["read_only"], service["init"], service["cap_drop"]) == (True, True, ["ALL"])


def test_compose_runs_set_ups_ollama_without_its_cloud_and_with_a_bounded_cache():
    ollama = services("compose.yaml")["ollama"]
    assert ollama["image"] == f"ollama/ollama:${{OLLAMA_VERSION:-{CURRENT}}}"
    assert services("compose.amd.yaml")["ollama"]["image"] == f"{ollama['image']}-rocm"
    limit = load_settings().llama_arg_cache_ram
    assert ollama["environment"]["LLAMA_ARG_CACHE_RAM"] == f"${{LLAMA_ARG_CACHE_RAM:-{limit}}}"
    assert ollama["environment"]["OLLAMA_NO_CLOUD"] == "1"


def test_the_search_server_is_optional_and_answers_in_json():
    searxng = services("compose.yaml")["searxng"]
    settings = yaml.safe_load((DEPLOY / searxng["volumes"][0].partition(":")[0]).read_text())
    assert searxng["profiles"] == ["search"] and "json" in settings["search"]["formats"]


def test_strelka_understands_the_variables_that_compose_gives_it(monkeypatch):
    for file in ("compose.yaml", "compose.http.yaml"):
        for name, value in services(file)["strelka"]["environment"].items():
            monkeypatch.setenv(name, value.replace("/data", str(Path.cwd() / "volume")))
    monkeypatch.setenv("STRELKA_HTTP_TOKEN", "a-token-that-is-long-enough-to-be-one")
    settings = load_settings()
    assert settings.ollama_host == "http://ollama:11434"
    assert (settings.http_host, settings.http_port) == ("0.0.0.0", 8765)
    assert settings.data_dir.name == "volume"


def test_the_image_is_not_root_and_checks_its_health_with_a_real_command():
    last_stage = (DEPLOY / "Dockerfile").read_text().rpartition("\nFROM ")[2]
    assert re.findall(r"^USER (.*)", last_stage, re.MULTILINE) == ["10001:10001"]
    [command] = re.findall(r'^HEALTHCHECK .* CMD \["strelka", "(\w+)"\]', last_stage, re.MULTILINE)
    assert _parser().parse_args([command]).action == "cli.alive:alive"


def test_the_build_context_holds_what_the_wheel_needs_and_no_more():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    wheel = project["tool"]["hatch"]["build"]["targets"]["wheel"]
    rules = re.findall(r"^[^#\n].*", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    assert rules[0] == "*"
    assert {rule[1:] for rule in rules if rule.startswith("!")} == {
        *("pyproject.toml", "LICENSE", project["project"]["readme"]),
        *wheel["packages"],
        *wheel["force-include"],
    }


@pytest.mark.parametrize("name", UNITS)
def test_a_unit_waits_for_the_drain_and_does_not_restart_on_a_wrong_setting(name):
    unit = directives(name)
    assert (unit["KillMode"], unit["TimeoutStopSec"]) == ("mixed", "15")
    assert (unit["Restart"], unit["RestartPreventExitStatus"]) == ("on-failure", "2")


def test_the_system_unit_is_unprivileged_and_still_sees_the_host():
    unit = directives("system/strelka.service")
    assert (unit["User"], unit["CapabilityBoundingSet"]) == ("strelka", "")
    assert unit["ProtectSystem"] == "strict"
    assert unit["Environment"] == f"STRELKA_DATA_DIR=%S/{unit['StateDirectory']}"
    assert not unit.keys() & {"PrivateDevices", "ProtectClock", "ProtectProc", "ProcSubset"}


@pytest.mark.parametrize("name", UNITS)
def test_the_sudo_drop_in_lifts_whatever_would_disarm_sudo(name):
    unit = directives(name) | directives("allow-sudo.conf")
    disarming = re.compile(
        r"NoNewPrivileges|LockPersonality|MemoryDeny|Restrict|SystemCall(Filter|Architectures)"
        r"|Protect(Clock|Hostname|Kernel)|PrivateDevices"
    )
    assert {value for key, value in unit.items() if disarming.match(key)} == {"no", ""}
