"""The everyday tools, which everybody has. None of them saves or changes a fact."""

from router_core.actions.deeds import Execute
from router_core.inference.embedder import Embedder
from router_core.retriever import Retriever
from router_core.tools.builtin.calculate import CALCULATE
from router_core.tools.builtin.clock import current_time_tool
from router_core.tools.builtin.date_math import date_math_tool
from router_core.tools.builtin.reminders import reminder_tools
from router_core.tools.builtin.searches import search_tools
from router_core.tools.builtin.subnet import SUBNET
from router_core.tools.tool import Tool


def built_in_tools(retriever: Retriever, embedder: Embedder, execute: Execute) -> list[Tool]:
    zone = retriever.settings.timezone
    return [
        *search_tools(retriever, embedder),
        CALCULATE,
        SUBNET,
        current_time_tool(zone),
        date_math_tool(zone),
        *reminder_tools(retriever.store.reminders, zone, execute),
    ]
