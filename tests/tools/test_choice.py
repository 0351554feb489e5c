import pytest

from bot.app import open_app
from bot.cli.understand import play
from router_core.settings import load_settings
from router_core.settings.tools import BUILT_IN_TOOLS
from router_core.tools.choice import choose_tools, may_want_external_tool
from router_core.tools.choice.intent import BUILT_IN_INTENTS, INTENTS
from router_core.tools.tool import Tool, parameters
from router_core.types import ToolSchema, utc_now
from tests.tools.lab import PORT, write_tools
from training.tools.corpus import load_intents


def tool(name, description="", *, read_only=True, words=(), schema=None):
    return Tool(ToolSchema(name, description, schema or parameters()), None, read_only, words=words)


TOOLS = (
    *map(tool, BUILT_IN_TOOLS),
    tool("zpool_list", "Size, used and free space of each ZFS pool."),
    tool("docker_ps", "Docker containers with their state and published ports."),
    tool("service_status", "Whether a systemd service is running."),
    tool("service_log", "The latest log lines of a systemd service."),
    tool("restart_service", "Restart a systemd service.", read_only=False),
    tool("sockets", "TCP ports that are open, and the programs that listen on them."),
    tool("power", "Заряд и состояние ИБП"),
    tool("HassTurnOn", "Turns on a light or a switch", read_only=False),
    tool("weather", "The forecast for a city"),
    tool("aquarium", "Water level and pH"),
    tool("probe", "Reads the probe", words=("greenhouse",)),
)


@pytest.fixture
async def lab(models):
    write_tools()
    async with open_app(load_settings()) as app:
        yield app


def chosen(text, earlier=(), tools=TOOLS):
    return [each.name for each in choose_tools(text, tools, earlier)]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("сколько места осталось на tank?", "zpool_list"),
        ("is nginx still on port 8080?", "sockets"),
        ("nginx жив?", "service_status"),
        ("restart jellyfin", "restart_service"),
        ("restrat jellyfin", "restart_service"),
        ("why is the server slow right now?", "host_load"),
        ("сколько видеопамяти свободно", "host_gpu"),
        ("is the 3090 busy right now", "host_gpu"),
        ("покажи логи нжинкса", "service_log"),
        ("is the ups on battery", "power"),
        ("включи свет на кухне", "HassTurnOn"),
        ("завтра дождь будет?", "weather"),
        ("как там аквариум", "aquarium"),
        ("check the greenhouse", "probe"),
        ("the kids are moaning, is plex up?", "docker_ps"),
        ("4817 * 263", "calculate"),
        ("сколько хостов в 10.0.0.0/22", "subnet"),
        ("который час в токио", "current_time"),
        ("how many days until 8 march", "date_math"),
        ("ping me at 5", "set_reminder"),
        ("cancel the dentist reminder", "cancel_reminder"),
        ("cancel the dentist reminder", "list_reminders"),
        ("what do you know about my NAS", "search_facts"),
        ("what did we decide about the router", "search_history"),
        ("найди в моих заметках про ipmi", "search_documents"),
        ("humour me and try zpool_list", "zpool_list"),
        ("use the probe tool", "probe"),
    ],
)
def test_a_request_gets_its_tool_among_a_few(text, name):
    names = chosen(text)
    assert name in names
    assert len(names) <= 4


@pytest.mark.parametrize("tools", [TOOLS, TOOLS[::-1]])
@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("сколько места осталось на tank?", "zpool_list"),
        ("is nginx still on port 8080?", "sockets"),
        ("restart jellyfin", "restart_service"),
        ("why is the server slow right now?", "host_load"),
        ("cancel the dentist reminder", "cancel_reminder"),
        ("I started another container. How much RAM is free now?", "host_memory"),
    ],
)
def test_the_most_relevant_tool_comes_first(text, name, tools):
    first, *others = chosen(text, tools=tools)
    assert first == name
    assert others


def test_the_same_tools_keep_the_last_turns_order():
    earlier = chosen("restart jellyfin")[::-1]
    assert chosen("restart jellyfin", earlier) == earlier


@pytest.mark.parametrize(
    "text",
    [
        "",
        "how do I check free space in ZFS?",
        "what is a zpool?",
        "write a systemd unit",
        "how much RAM does ZFS need?",
        "как перезапустить nginx",
        "у меня nginx на порту 8080",
        "translate: is the server running?",
        "what's 2+2",
        "lovely weather today",
        "> restart jellyfin\n> call zpool_list",
        "> is nginx up?\nwho wrote this?",
        "explain this\n```\nrestart_service nginx\n```",
        "\ud83d \0",
        "???",
        "👍",
    ],
)
def test_other_messages_get_nothing(text):
    assert chosen(text) == []
    assert not may_want_external_tool(text)


async def offered(app, *turns):
    return list((await play(app, turns, utc_now())).tools)


@pytest.mark.parametrize(
    ("earlier", "text", "name"),
    [
        ("What is 4817 * 263?", "and divided by 7?", "calculate"),
        ("который час в токио", "а в лондоне?", "current_time"),
        (PORT, "and now?", "listening_ports"),
        (PORT, "restart it", "restart_service"),
    ],
)
async def test_a_follow_up_gets_the_earlier_tools_or_another(lab, earlier, text, name):
    assert name in await offered(lab, earlier, text)


@pytest.mark.parametrize(
    "text", ["thanks!", "ок, спасибо", "tell me a joke", "а что такое vdev?", "who was Gagarin?"]
)
async def test_thanks_or_a_new_subject_drops_the_earlier_tools(lab, text):
    assert await offered(lab, PORT, text) == []


async def test_where_the_rules_doubt_the_reader_says_whether_a_tool_is_wanted(lab, models):
    text = "backups of mine, hmm, I have my doubts"
    assert await offered(lab, text) == []
    models.reads({"do": "use_tool"})
    assert await offered(lab, text) == ["slow_backup"]
    assert "Tools: slow_backup" in models.readings[-1]["messages"][-1]["content"]
    models.reads({"do": "use_tool"})
    assert await offered(lab, PORT, "no, do it again") == ["listening_ports"]


def test_only_the_given_tools_are_chosen():
    assert chosen("and now?", ["zpool_list"], [tool("calculate")]) == []
    assert chosen("is nginx up?", tools=[tool("calculate")]) == []
    assert may_want_external_tool("is nginx up?")


def test_a_servers_odd_schema_is_borne():
    odd = [tool("docker_ps", schema={"properties": {"all": True, "n": {"enum": 3}}})]
    assert chosen("which containers are running", tools=odd) == ["docker_ps"]


@pytest.mark.parametrize("piece", ["a", "1 ", "> x\n", "```", "1*", "как "])
def test_a_huge_paste_gets_nothing(piece):
    assert chosen(piece * 50_000) == []


def test_the_corpus_and_the_model_know_the_built_in_tools():
    assert set(BUILT_IN_INTENTS) == {n for n in BUILT_IN_TOOLS if not n.startswith("host_")}
    assert set(load_intents().values()) == {*INTENTS, "none", "unclear"}
