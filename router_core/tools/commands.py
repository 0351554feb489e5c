"""The owner's own commands, as tools."""

import re
import shlex
from pathlib import PurePosixPath
from typing import Any

from router_core.errors import BadArguments
from router_core.settings.command_parameters import ParameterTable
from router_core.settings.commands import CommandTable
from router_core.settings.tools import ToolSettings
from router_core.tools.child import run_child
from router_core.tools.tool import Arguments, Tool, parameters
from router_core.types import ToolSchema, TurnRequest


def command_tools(settings: ToolSettings) -> list[Tool]:
    return [_tool(name, table, settings) for name, table in settings.commands.items()]


def _tool(name: str, table: CommandTable, settings: ToolSettings) -> Tool:
    def argument_list(arguments: Arguments) -> list[str]:
        try:
            return table.argument_list(arguments)
        except ValueError as error:
            raise BadArguments(f"{name} was not run: {error}.") from None

    async def describe(arguments: Arguments, request: TurnRequest) -> str:
        return shlex.join(argument_list(arguments))

    async def run(arguments: Arguments, request: TurnRequest) -> str:
        output = await run_child(
            argument_list(arguments),
            env=table.env,
            ok_codes=table.ok_codes,
            max_chars=settings.result_chars,
        )
        return output.report

    schema = parameters() | {
        "properties": {key: _schema(each) for key, each in table.parameters.items()},
        "required": [key for key, each in table.parameters.items() if each.required],
    }
    return Tool(
        ToolSchema(name, table.description, schema),
        run,
        read_only=table.read_only,
        reaches_outside=True,
        in_groups=settings.in_groups if table.in_groups is None else table.in_groups,
        describe=describe,
        words=_words(table),
        seconds=table.seconds,
    )


def _schema(parameter: ParameterTable) -> dict[str, Any]:
    """The JSON Schema, without the pattern, which costs tokens and breaks some servers."""
    schema = {
        "type": parameter.type,
        "description": parameter.description or None,
        "enum": list(parameter.choices) or None,
        "minimum": parameter.min if parameter.type == "integer" else None,
        "maximum": parameter.max,
        "default": parameter.default,
    }
    return {key: value for key, value in schema.items() if value is not None}


def _words(table: CommandTable) -> tuple[str, ...]:
    fixed = (PurePosixPath(table.run[0]).name, *table.run[1:])
    plain = [word for word in fixed if re.fullmatch(r"[^\W\d][\w.@-]+", word)]
    choices = [choice for each in table.parameters.values() for choice in each.choices]
    return tuple(dict.fromkeys((*table.words, *plain, *choices)))
