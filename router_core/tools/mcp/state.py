"""How a server is doing, and what the log says when that changes."""

import logging
from dataclasses import dataclass

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class McpServerState:
    name: str
    is_up: bool
    problem: str | None
    """Why it is down or, if it is up, why a tool was refused; with the remedy."""
    missing: tuple[str, ...]
    """Allowed, but absent from its last listing."""


def log_change(before: McpServerState, now: McpServerState, *, is_first: bool) -> None:
    if not now.is_up:
        if before.is_up or is_first:
            log.warning("The MCP server %s is down. %s", now.name, now.problem)
        return
    if not before.is_up:
        log.info("The MCP server %s is %s.", now.name, "up" if is_first else "back")
    if now.problem and now.problem != before.problem:
        log.warning("The MCP server %s: %s", now.name, now.problem)
    if now.missing and now.missing != before.missing:
        log.warning("The MCP server %s has no %s; check allow.", now.name, ", ".join(now.missing))
