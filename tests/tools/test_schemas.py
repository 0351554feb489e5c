import json
from contextlib import aclosing

import pytest

from router_core.inference.ollama import OllamaServer
from router_core.settings import load_settings
from router_core.tools.mcp.schemas import slim_schema
from router_core.types import FAST, ChatMessage, ToolSchema

UNIT = {"type": "string", "enum": ["km", "mi"]}
STOP = {
    "type": "object",
    "properties": {"city": {"type": "string"}, "unit": UNIT},
    "required": ["city"],
}
DEFINITIONS = {
    "Unit": UNIT,
    "Stop": STOP | {"properties": STOP["properties"] | {"unit": {"$ref": "#/$defs/Unit"}}},
}
A_STOP = {"$ref": "#/$defs/Stop"}


@pytest.fixture
def sent(models):
    async def send(schema):
        settings = load_settings()
        role = settings.role_configs[FAST]
        models.tool_callers.add(role.model)
        models.script("Done.")
        tools = [ToolSchema("plan", "Plan a trip.", slim_schema(schema))]
        async with aclosing(OllamaServer(settings)) as server:
            async for _ in server.chat(role, [ChatMessage("user", "Go")], 9, tools=tools):
                pass
        return models.requests[-1]["tools"][0]["function"]

    return send


@pytest.mark.parametrize(
    ("declared", "expected"),
    [
        (STOP, STOP),
        ({"type": "array", "items": STOP}, {"type": "array", "items": STOP}),
        (A_STOP | {"description": "The first"}, STOP | {"description": "The first"}),
        ({"type": "array", "items": A_STOP}, {"type": "array", "items": STOP}),
        ({"anyOf": [A_STOP, {"type": "null"}]}, {"anyOf": [STOP, {"type": "null"}]}),
        ({"oneOf": [{"const": 1}, UNIT]}, {"anyOf": [{"enum": [1]}, UNIT]}),
        (
            {"allOf": [A_STOP, {"properties": {"any": True}, "required": ["any"]}]},
            STOP | {"properties": STOP["properties"] | {"any": {}}, "required": ["city", "any"]},
        ),
        (
            {"type": "integer", "description": "Дни", "minimum": 1, "default": 3},
            {"type": "integer", "description": "Дни (minimum: 1, default: 3)"},
        ),
        (
            {"type": "object", "additionalProperties": {"$ref": "#/$defs/Unit"}},
            {"type": "object", "description": f"(additionalProperties: {json.dumps(UNIT)})"},
        ),
    ],
)
async def test_a_parameter_reaches_ollama_in_keywords_that_it_keeps(sent, declared, expected):
    tool = await sent({"$defs": DEFINITIONS, "properties": {"to": declared}})
    assert tool["parameters"] == {"type": "object", "properties": {"to": expected}}


async def test_what_is_said_of_the_whole_is_kept(sent):
    either = [{"required": ["city"]}, {"required": ["unit"]}]
    tool = await sent({"$defs": DEFINITIONS, "anyOf": either} | A_STOP)
    assert tool["parameters"] == STOP
    assert tool["description"] == f"Plan a trip. (anyOf: {json.dumps(either)})"


async def test_a_recursive_definition_is_inlined_once_and_then_named(sent):
    node = {"type": "object", "properties": {"next": {"$ref": "#/$defs/Node"}}}
    tool = await sent({"$defs": {"Node": node}, "properties": {"first": {"$ref": "#/$defs/Node"}}})
    inner = tool["parameters"]["properties"]["first"]["properties"]["next"]
    assert inner == {"description": '($ref: "#/$defs/Node")'}
    assert tool["parameters"]["$defs"] == {"Node": node}


async def test_inlining_is_bounded(sent):
    doubling = {f"d{n}": {"anyOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(30)}
    schema = {"$defs": doubling | {"d30": UNIT}, "properties": {"a": {"$ref": "#/$defs/d0"}}}
    assert len(json.dumps(await sent(schema))) < 8000
