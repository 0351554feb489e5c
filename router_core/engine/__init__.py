"""One turn, as named steps that yield events."""

from router_core.engine.turn import Engine

__all__ = ["Engine"]
