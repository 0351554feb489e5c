"""Chooses the few tools to offer for a message, without calling a model."""

from router_core.tools.choice.decision import (
    MAX_TOOLS,
    choose_tools,
    may_want_external_tool,
    possible_tools,
)

__all__ = ["MAX_TOOLS", "choose_tools", "may_want_external_tool", "possible_tools"]
