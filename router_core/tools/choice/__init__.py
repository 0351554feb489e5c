"""Which few tool schemas a message gets, decided without a model call."""

from router_core.tools.choice.decision import choose_tools, may_want_external_tool

__all__ = ["choose_tools", "may_want_external_tool"]
