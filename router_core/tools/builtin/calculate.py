"""The `calculate` tool."""

import asyncio

from router_core.calculator import MAX_CHARS, calculate
from router_core.tools.tool import Arguments, Tool, parameters, text_parameter
from router_core.types import ToolSchema, TurnRequest


async def _run(arguments: Arguments, ask: TurnRequest) -> str:
    return await asyncio.to_thread(calculate, arguments["expression"])


CALCULATE = Tool(
    ToolSchema(
        "calculate",
        "Exact calculator: arithmetic, percentages, powers, roots and unit conversion.",
        parameters(
            expression=text_parameter(
                'e.g. "15% of 2400" or "2 TB / 100 Mbit/s to hours"', MAX_CHARS
            )
        ),
    ),
    _run,
    read_only=True,
)
