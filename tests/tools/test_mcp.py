import asyncio
import json
import logging
import re
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from pydantic import ValidationError

from router_core.errors import BadArguments, ToolFailed
from router_core.settings.mcp import McpTable
from router_core.settings.tools import ToolSettings
from router_core.tools.mcp import McpServers, McpServerState, server
from router_core.tools.mcp.schemas import UnusableSchema, slim_schema
from tests.doubles.server import LoopbackServer, until

ROOT = Path(__file__).parents[2]
# -P keeps the doubles beside it from hiding libraries of the same name.
STDIO = [sys.executable, "-P", str(ROOT / "tests/doubles/mcp_server.py")]
SECRET = "hunter2-hunter2"


class Bystander(LoopbackServer):
    requests = 0

    async def handle(self, request):
        from aiohttp import web

        self.requests += 1
        return web.Response(text="<html>")


@pytest.fixture
async def http():
    from tests.doubles.mcp_server import HttpMcp

    double = HttpMcp()
    await double.start()
    yield double
    await double.stop()


@pytest.fixture
async def connect(http, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setattr(server, "FIRST_PAUSE_SECONDS", 100)
    monkeypatch.setattr(server, "RECONNECT_SECONDS", 20)
    made = []

    async def connect(seconds=20, **tables):
        made.append(servers := McpServers(ToolSettings(mcp=tables)))
        servers.start()
        await servers.started(seconds)
        return servers

    yield connect
    for servers in made:
        await servers.aclose()


def tool(servers, name):
    return next(each for each in servers.tools if each.name == name)


async def call(servers, name, **arguments):
    return await tool(servers, name).run(arguments, None)


def logged(caplog):
    return [r.getMessage() for r in caplog.records if r.name.startswith("router_core.tools.mcp")]


async def cancel(task):
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ({}, "exactly one"),
        ({"command": ["x"], "url": "http://nas"}, "exactly one"),
        ({"command": f"x --key {SECRET}"}, "write a list"),
        ({"command": []}, "the program"),
        ({"url": "nas:80"}, "such as http"),
        ({"url": f"http://nas:{SECRET}"}, "such as http"),
        ({"url": f"http://me:{SECRET}@nas"}, "use token"),
        ({"url": "http://nas", "allow": []}, "name each"),
        ({"url": "http://nas", "allow": ["*"]}, "name each"),
        ({"url": "http://nas", "read_only": ["b"]}, "b is in read_only but not in allow"),
        ({"url": "http://nas", "token": f"{SECRET}\n"}, "no spaces"),
        ({"url": "http://nas", "env": {"A": SECRET}}, "env is for a command"),
        ({"command": ["x"], "token": SECRET}, "token is for a url"),
        ({"command": ["x"], "env": {"A=B": SECRET}}, "variable's name"),
        ({"command": ["x"], "tokn": SECRET}, "Extra inputs"),
    ],
)
def test_a_wrong_table_is_explained_without_its_secrets(table, complaint):
    with pytest.raises(ValidationError, match=complaint) as raised:
        McpTable(**{"allow": ["a"]} | table)
    assert SECRET not in str(raised.value)


def test_names_are_safe_and_unique_and_the_owner_sets_the_rules():
    allow = ["disks", "a.b", "a/b", "диск", "x" * 80, "x" * 81]
    tables = {
        "host": {"command": ["x"], "allow": allow, "in_groups": False},
        "host_a": {"command": ["x"], "allow": ["b"], "words": ["пул"], "seconds": 7},
    }
    tools = McpServers(ToolSettings(mcp=tables, in_groups=True)).tools

    names = [each.name for each in tools]
    assert len(set(names)) == 7 and "host_disks" not in names and names[1] == "host_a_b"
    assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) for name in names)
    assert [each.in_groups for each in tools] == [False] * 6 + [True]
    assert (tools[-1].words, tools[-1].seconds) == (("пул", "host_a"), 7)


def test_slimming_keeps_what_a_schema_means():
    point = {"type": "object", "default": {"title": "kept"}}
    schema = {"$defs": {"P": point | {"title": "P"}}, "properties": {"at": {"$ref": "#/$defs/P"}}}
    assert slim_schema(schema) == schema | {"type": "object", "$defs": {"P": point}}


@pytest.mark.parametrize(
    "part",
    [
        {"type": "text"},
        {"pattern": "a{99999999999999999999}"},
        {"$ref": "other.json"},
        {"$ref": "#/$defs/gone"},
    ],
)
def test_a_schema_that_would_break_a_validator_is_refused(part):
    with pytest.raises(UnusableSchema):
        slim_schema({"properties": {"a": part}})


def test_the_sdk_is_not_imported_without_a_server():
    code = (
        "import sys; from router_core.tools.mcp.servers import *\n"
        "asyncio.run(McpServers(ToolSettings()).started(1)); print('mcp' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "False\n"


async def test_a_missing_extra_is_a_problem_logged_once(connect, monkeypatch, caplog):
    monkeypatch.delitem(sys.modules, "router_core.tools.mcp.connection", raising=False)
    monkeypatch.setitem(sys.modules, "mcp", None)
    table = {"command": STDIO, "allow": ["echo"]}
    servers = await connect(a=table, b=table)

    assert all("pip install '.[mcp]'" in state.problem for state in servers.states())
    with pytest.raises(ToolFailed, match=r"b is down.*pip install"):
        await call(servers, "b_echo")
    assert len(logged(caplog)) == 1


async def test_only_allowed_tools_are_listed_from_every_page(connect, http):
    allow = ["echo", "babble", "huge", "absent"]
    servers = await connect(nas={"url": http.url, "allow": allow, "read_only": ["echo"]})

    echo, babble = servers.tools
    assert (echo.name, echo.read_only, echo.reaches_outside) == ("nas_echo", True, True)
    assert (babble.name, babble.read_only, babble.in_groups) == ("nas_babble", False, False)
    assert echo.schema.description.startswith("Does echo. At")
    assert len(echo.schema.description) == 400
    assert echo.schema.parameters == {
        "type": "object",
        "properties": {"title": {"type": "string"}},
        "required": ["title"],
    }
    [state] = servers.states()
    assert (state.is_up, state.missing, servers.is_starting) == (True, ("absent",), False)
    assert re.match(r"The schema of huge has \d+ characters", state.problem)


async def test_results_and_errors_become_text_with_no_token(connect, http, monkeypatch, caplog):
    http.token = SECRET
    allow = ["mixed", "structured", "empty", "fail", "reject", "ask_more"]
    async with Bystander() as proxy:
        for name in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(name, proxy.url)
        monkeypatch.setenv("no_proxy", "unused")
        servers = await connect(nas={"url": http.url, "allow": allow, "token": SECRET})

        assert await call(servers, "nas_mixed") == "one\ntwo\n[image (image/png) left out]"
        assert await call(servers, "nas_structured") == '{"пул": 7}'
        assert await call(servers, "nas_empty") == "The tool returned nothing."
        with pytest.raises(ToolFailed, match=r"reports an error: No pool <hidden>$"):
            await call(servers, "nas_fail", title=SECRET)
        with pytest.raises(ToolFailed, match=r"reports an error: Not <hidden>$"):
            await call(servers, "nas_reject", title=SECRET)
        with pytest.raises(ToolFailed, match="further input"):
            await call(servers, "nas_ask_more")
    assert (http.calls, proxy.requests) == (allow, 0)
    # That logger is the server's, which shares this process.
    assert not [r for r in caplog.records if SECRET in r.getMessage() and "sse_" not in r.name]


async def test_a_wrong_token_a_redirect_and_an_endless_list_are_named(connect, http, monkeypatch):
    async def problem():
        servers = await connect(nas={"url": http.url, "allow": ["echo"], "token": SECRET})
        return servers.states()[0].problem

    http.lists_for_ever = True
    monkeypatch.setattr("router_core.tools.mcp.connection.MAX_PAGES", 4)
    assert "past 4 pages" in await problem()
    http.token = "another"
    assert await problem() == "It refuses access (HTTP 401); check its token."
    async with Bystander() as elsewhere:
        http.redirect_to = elsewhere.url
        assert "redirects elsewhere" in await problem()
    assert elsewhere.requests == 0


async def test_broken_servers_cost_only_their_own_tools(connect, http, tmp_path):
    pid_file = tmp_path / "pid"
    async with Bystander() as website:
        tables = {
            "good": {"url": http.url},
            "website": {"url": website.url},
            "absent": {"command": [str(tmp_path / "absent")]},
            "exits": {"command": ["false"]},
            "floods": {"command": ["yes"]},
            "hangs": {
                "command": ["sh", "-c", f"trap '' TERM; echo $$ > {pid_file}; exec sleep 60"]
            },
        }
        tables["hangs"]["seconds"] = 0.02
        servers = await connect(0, **{n: t | {"allow": ["echo"]} for n, t in tables.items()})
        await until(lambda: sum("starting" in (s.problem or "") for s in servers.states()) == 1)

    assert servers.is_starting
    assert await call(servers, "good_echo", title="hello") == "hello"
    assert [state.problem and state.problem.split(";")[0] for state in servers.states()] == [
        None,
        "It does not answer as an MCP server does",
        "Its program cannot be started (No such file or directory)",
        "Its program has exited",
        "It does not answer as an MCP server does",
        "It is still starting",
    ]
    for name in ("absent", "hangs"):
        with pytest.raises(ToolFailed, match=f"The MCP server {name} is down"):
            await call(servers, f"{name}_echo")
    await servers.aclose()
    assert not psutil.pid_exists(int(pid_file.read_text()))
    assert not servers.is_starting


async def test_a_call_reconnects_and_is_checked_against_the_real_schema(connect, http, monkeypatch):
    http.hangs_at_listing = True
    monkeypatch.setattr(server, "START_SECONDS", 0.1)
    servers = await connect(nas={"url": http.url, "allow": ["echo", "absent"]})
    assert "did not answer in 0.1 s" in servers.states()[0].problem
    bare, absent = servers.tools

    http.hangs_at_listing = False
    monkeypatch.setattr(server, "START_SECONDS", 20)
    with pytest.raises(BadArguments, match='"required": \\["title"\\]'):
        await bare.run({}, None)
    with pytest.raises(ToolFailed, match="no usable tool absent"):
        await absent.run({}, None)
    assert await bare.run({"title": "hello"}, None) == "hello"
    assert http.calls == ["echo"]


@pytest.mark.parametrize("is_legacy", [False, True])
async def test_an_http_server_goes_and_returns(connect, http, is_legacy, monkeypatch, caplog):
    monkeypatch.setattr(server, "FIRST_PAUSE_SECONDS", 0.02)
    http.is_legacy = is_legacy
    servers = await connect(nas={"url": http.url, "allow": ["echo", "wait"]})
    listed = tool(servers, "nas_echo").schema

    waiting = asyncio.create_task(call(servers, "nas_wait"))
    await until(lambda: http.calls)
    await cancel(waiting)
    await until(lambda: http.cancelled)
    assert await call(servers, "nas_echo", title="usable") == "usable"

    waiting = asyncio.create_task(call(servers, "nas_wait"))
    await until(lambda: len(http.calls) == 3)
    await http.stop()
    with pytest.raises(ToolFailed, match="may or may not"):
        await waiting
    with pytest.raises(ToolFailed, match="nas is down"):
        await call(servers, "nas_echo", title="lost")
    assert tool(servers, "nas_echo").schema == listed

    await http.start()
    await until(lambda: servers.states() == [McpServerState("nas", True, None, ())])
    assert await call(servers, "nas_echo", title="back") == "back"
    assert http.calls == ["wait", "echo", "wait", "echo"]
    assert [line.split(".")[0].split()[-1] for line in logged(caplog)] == ["up", "down", "back"]


async def test_an_idle_server_is_seen_to_go(connect, http, monkeypatch):
    monkeypatch.setattr(server, "CHECK_EVERY_SECONDS", 0.02)
    servers = await connect(nas={"url": http.url, "allow": ["echo"]})
    await http.stop()
    await until(lambda: not servers.states()[0].is_up)
    assert "cannot be reached" in servers.states()[0].problem


async def test_a_child_babbles_freezes_and_dies(connect, monkeypatch, tmp_path, caplog, capfd):
    monkeypatch.setenv("TELEGRAM_BOT_TOKEN", "ours")
    allow = ["about", "babble", "freeze", "die"]
    env = {"POOL": "tank-of-water", "API_KEY": SECRET}
    servers = await connect(nas={"command": STDIO, "allow": allow, "env": env})

    first = json.loads(await call(servers, "nas_about"))
    assert (first["env"]["POOL"], first["env"]["API_KEY"]) == ("tank-of-water", "<hidden>")
    inherited = {"HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER", "LC_CTYPE"}
    assert first["env"].keys() - inherited == env.keys()
    assert first["offered"] == {}

    assert await call(servers, "nas_babble", title="private") == "private"
    assert "private" not in caplog.text + "".join(capfd.readouterr())

    monkeypatch.setattr(server, "CHECK_SECONDS", 0.1)
    monkeypatch.setattr("mcp.client.stdio.PROCESS_TERMINATION_TIMEOUT", 0.1)
    monkeypatch.setattr("mcp.client.stdio.FORCE_KILL_TIMEOUT", 0.1)
    frozen = asyncio.create_task(call(servers, "nas_freeze", title=str(tmp_path / "frozen")))
    await until((tmp_path / "frozen").exists)
    await cancel(frozen)
    second = json.loads(await call(servers, "nas_about"))
    assert second["calls"] == ["about"]
    assert not psutil.pid_exists(first["pid"])

    with pytest.raises(ToolFailed, match=r"may or may not.*has exited"):
        await call(servers, "nas_die")
    await until(lambda: not servers.states()[0].is_up)
