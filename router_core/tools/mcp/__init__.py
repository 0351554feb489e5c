"""Tools from MCP servers. The SDK, an extra, is imported only when a server is started."""

from router_core.tools.mcp.server import McpServerState
from router_core.tools.mcp.servers import McpServers

__all__ = ["McpServerState", "McpServers"]
