import asyncio
import os
import shlex
import shutil
import tracemalloc
from pathlib import Path

import psutil
import pytest
from pydantic import ValidationError

from router_core.errors import BadArguments, InputError, ToolFailed
from router_core.settings.sources import load_settings
from router_core.settings.tools import ToolSettings
from router_core.tools.child import run_child
from router_core.tools.commands import command_tools
from router_core.types import TurnRequest
from tests.helpers import HOME

ASK = TurnRequest(HOME, "check")
EXAMPLE = Path(__file__).parents[2] / "deploy" / "tools.example.toml"
ANYTHING = {"pattern": "(?s).*"}


def tool_of(run, x=None, **more):
    """`run` is split as a shell would, only to keep the tables below readable."""
    table = {"description": "A test", "run": shlex.split(run), **more}
    if x is not None:
        table["parameters"] = {"x": x}
    return command_tools(ToolSettings(commands={"probe": table}))[0]


async def line_of(tool, **arguments):
    return shlex.split(await tool.describe(arguments, ASK))


async def test_the_examples_give_these_command_lines():
    shutil.copy(EXAMPLE, "strelka.toml")
    tools = {tool.name: tool for tool in command_tools(load_settings().tools)}
    calls = [
        ("zpool_status", {}, "zpool status"),
        ("zpool_status", {"pool": ""}, "zpool status"),
        ("zpool_status", {"pool": "tank"}, "zpool status tank"),
        ("zpool_list", {}, "zpool list -o name,size,allocated,free,capacity,health"),
        ("docker_ps", {}, "docker ps --all --format '{{.Names}}: {{.Status}}; ports: {{.Ports}}'"),
        ("service_status", {"unit": "getty@tty1"}, "systemctl status --lines=0 -- getty@tty1"),
        ("service_log", {"unit": "nginx"}, "journalctl --unit=nginx --lines=30 --no-hostname"),
        (
            "service_log",
            {"unit": "ssh", "lines": 5, "priority": "err"},
            "journalctl --unit=ssh --lines=5 --priority=err --no-hostname",
        ),
        ("pct_list", {}, "sudo -n pct list"),
        ("listening_ports", {}, "ss -ltnp"),
        ("restart_service", {"unit": "nginx"}, "sudo -n systemctl restart nginx"),
    ]

    for name, arguments, line in calls:
        assert await tools[name].describe(arguments, ASK) == line
    assert [name for name, tool in tools.items() if not tool.read_only] == ["restart_service"]
    assert all(tool.reaches_outside and not tool.in_groups for tool in tools.values())
    assert {"перезапусти", "systemctl", "jellyfin"} <= set(tools["restart_service"].words)
    log = tools["service_log"].schema.parameters
    assert log["required"] == ["unit"]
    lines = {"type": "integer", "minimum": 1, "maximum": 200, "default": 30}
    assert log["properties"]["lines"] == lines


def test_a_command_inherits_in_groups_unless_it_says():
    table = {"description": "A test", "run": ["uptime"]}
    settings = ToolSettings(
        in_groups=True, commands={"a": table, "b": table | {"in_groups": False}}
    )

    assert [tool.in_groups for tool in command_tools(settings)] == [True, False]


def test_a_string_for_run_is_refused_with_the_remedy_and_not_repeated():
    Path("strelka.toml").write_text('[tools.commands.a]\ndescription = "A"\nrun = "get s3cret"')

    with pytest.raises(InputError, match=r"tools.commands.a.run in .*there is no shell") as caught:
        load_settings()
    assert "s3cret" not in str(caught.value)


@pytest.mark.parametrize(
    ("run", "x", "problem"),
    [
        ("ls {x}", None, "there is no parameters.x"),
        ("ls", {}, "is not used"),
        ("'zpool status'", None, "string of its own"),
        ("./check", None, "full path"),
        ("ls {x}", {"pattern": "("}, "not a regular expression"),
        ("ls {x}", {"choices": ["a"], "default": "b"}, "default must be one of"),
        ("ls {x}", {"max": 5}, "need type"),
        ("ls {x}", {"choices": ["-R"]}, "make it an option"),
        ("ls {x}", {"type": "integer", "min": -1}, "make it an option"),
        ("ls -{x}", {}, "option's name"),
        ("ls -l{x}", {}, "option's name"),
        ("ls --{x}=1", {"choices": ["a"]}, "option's name"),
        ("dig +{x}", {}, "option's name"),
        ("sync -u {x} --dry-run", {"optional": True}, "take the next argument"),
        ("{x}", {"choices": ["ls"]}, "choose the program"),
        ("/usr/bin/{x}", {}, "choose the program"),
        ("sudo {x}", {}, "choose the program"),
        ("run0 {x}", {}, "choose the program"),
        ("sudo -u root --unknown value {x}", {}, "choose the program"),
        ("sudo -i ls {x}", {}, "run as a command"),
        ("env A=1 nice -n 5 timeout 5 {x}", {}, "choose the program"),
        ("env LD_PRELOAD={x} ls", {}, "set up env"),
        ("env -S 'ls {x}'", {}, "run as a command"),
        ("timeout {x} ls a", {"optional": True}, "wrong argument"),
        ("sh -c 'ls {x}'", {}, "run as code"),
        ("sudo -n /bin/bash -o pipefail -ec 'ls {x}'", {}, "run as code"),
        ("python3.11 -c {x}", {}, "run as code"),
        ("python -m {x}", {}, "run as code"),
        ("sed -e p -e {x} file", {}, "run as code"),
        ("awk /{x}/ file", {}, "run as code"),
        ("su -c {x}", {}, "run as a command"),
        ("flock /lock -c 'ls {x}'", {}, "run as a command"),
        ("find / -exec {x} ;", {}, "choose the program"),
        ("tar xf a --to-command={x}", {}, "run by --to-command"),
        ("docker exec -u root web {x}", {}, "choose the program"),
        ("docker run --rm {x}", {}, "what docker runs"),
        ("pct exec 101 -- sh -c {x}", {}, "run as code"),
        ("systemctl {x} nginx", {}, "give it choices"),
        ("sqlite3 db 'select {x}'", {}, "give it choices"),
        ("ssh nas ls {x}", ANYTHING, "to a shell"),
        ("ssh nas ls {x}", {"choices": ["a b"]}, "to a shell"),
        ("ssh nas {x}", {}, "choose the program"),
        ("ssh -p 22 nas 'uptime; sudo {x}'", {}, "choose the program"),
        ("ssh nas 'ls -{x}'", {}, "option's name"),
        ("ssh -o {x} nas ls", {}, "set up ssh"),
    ],
)
def test_an_unsound_command_is_refused_at_load(run, x, problem):
    with pytest.raises(ValidationError, match=problem):
        tool_of(run, x)


@pytest.mark.parametrize(
    "run",
    [
        "sudo -n zpool status {x}",
        "sudo -n ls -s {x}",
        "sudo -n grep -i {x} file",
        "timeout 5 ping -c 1 {x}",
        "sh -c 'ls \"$1\"' sh {x}",
        "python3 /opt/check.py -c {x}",
        "docker exec -u root {x} df -h",
        "docker inspect --format '{{range .Mounts}}{{json .}}{{end}}' {x}",
        "find / -name {x} -exec ls {} +",
        "ssh -p 22 nas systemctl status {x}",
    ],
)
async def test_a_parameter_that_is_only_data_is_accepted(run):
    assert await line_of(tool_of(run, {}), x="web") == shlex.split(run.replace("{x}", "web"))


@pytest.mark.parametrize(
    "value",
    ["-rf", "+x", "@file", "", " -rf", "a\nb", "a\0", "a\x1b", "a\u202e", "../a", "a" * 201, 5, []],
)
async def test_no_pattern_lets_these_through(value):
    tool = tool_of("echo {x}", ANYTHING)

    for call in (tool.run, tool.describe):
        with pytest.raises(BadArguments, match=r"probe was not run: x (must|is required)"):
            await call({"x": value}, ASK)


@pytest.mark.parametrize(
    ("x", "arguments", "problem"),
    [
        ({}, {"x": "a;b"}, "one name"),
        ({}, {"x": "a", "y": "b"}, "only these parameters: x"),
        ({"pattern": "[a-z]+"}, {"x": "abc1"}, "must match"),
        ({"choices": ["a", "b"]}, {"x": "c"}, "one of: a, b"),
        ({"type": "integer"}, {"x": -1}, "from 0 up"),
        ({"type": "integer"}, {"x": True}, "whole number"),
        ({"type": "integer", "max": 9}, {"x": 10}, "from 0 to 9"),
    ],
)
async def test_a_wrong_value_is_told_what_would_be_right(x, arguments, problem):
    with pytest.raises(BadArguments, match=problem):
        await tool_of("echo {x}", x).run(arguments, ASK)


async def test_values_arrive_as_written():
    tool = tool_of(
        r"printf %s| {x}{y} --at={y} '%\{code}'", parameters={"x": ANYTHING, "y": ANYTHING}
    )

    output = await tool.run({"x": "{y} $(id); *", "y": "-1h"}, ASK)

    assert output == "{y} $(id); *-1h|--at=-1h|%{code}|"


async def test_the_child_gets_no_secrets_no_input_and_not_our_folder(monkeypatch):
    monkeypatch.setenv("TELEGRAM_BOT_TOKEN", "s3cret")
    monkeypatch.setenv("ANYTHING_ELSE", "s3cret")

    output = await tool_of("sh -c 'cat; pwd; env'", env={"OWN": "1"}).run({}, ASK)

    assert "s3cret" not in output
    assert output.startswith("/\n")
    assert {"OWN=1", "LC_ALL=C.UTF-8"} <= set(output.splitlines())
    assert "/usr/sbin" in output


@pytest.mark.parametrize(
    ("script", "report"),
    [
        ("true", "The command finished with exit code 0 and printed nothing."),
        ("echo dead; echo hint >&2; exit 3", "dead\nstderr: hint\nExit code 3."),
        (r"printf '1%%\r\033[31mда\033[0m \377\000\r\n'", "да \ufffd"),
    ],
)
async def test_output_is_plain_text(script, report):
    assert await tool_of(f"sh -c {shlex.quote(script)}", ok_codes=[0, 3]).run({}, ASK) == report


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["no-such-program"], "no-such-program is not installed"),
        ([os.devnull], "no permission to run null"),
        (["sh", "-c", "seq 9999 >&2; exit 2"], r"^sh failed with exit code 2: .{290,300}9999\.$"),
        (["sh", "-c", "kill -9 $$"], "killed by signal 9"),
    ],
)
async def test_a_failure_names_its_cause(arguments, problem):
    with pytest.raises(ToolFailed, match=problem):
        await run_child(arguments)


async def test_a_flood_keeps_its_start_and_end_in_little_memory():
    tracemalloc.start()
    try:
        output = await run_child(["seq", "3000000"], max_chars=300)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()

    assert output.report.startswith("1\n2\n") and output.report.endswith("\n2999999\n3000000")
    assert "[the middle of 22888896 bytes is cut]" in output.report
    assert len(output.report) <= 300
    assert peak < 2_000_000


async def has_ended(pid):
    async with asyncio.timeout(10):
        try:
            while psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                await asyncio.sleep(0.005)
        except psutil.NoSuchProcess:
            pass
    return True


async def test_a_grandchild_that_holds_the_pipe_is_ended():
    output = await run_child(["sh", "-c", "sleep 60 & echo $!"])

    assert await has_ended(int(output.stdout))


async def test_cancelling_ends_a_family_that_ignores_sigterm(tmp_path):
    pids = tmp_path / "pids"
    script = 'trap "" TERM; sleep 60 & echo $$ $! > "$0"; wait'
    call = asyncio.create_task(run_child(["sh", "-c", script, str(pids)]))
    while not (pids.exists() and pids.read_text()):
        await asyncio.sleep(0.005)

    call.cancel()

    with pytest.raises(asyncio.CancelledError):
        await call
    assert [await has_ended(int(pid)) for pid in pids.read_text().split()] == [True, True]
