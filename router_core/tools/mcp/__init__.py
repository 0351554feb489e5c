"""Tools from MCP servers. The SDK, an extra, is imported only when a server is started."""

from router_core.tools.mcp.servers import McpServers
from router_core.tools.mcp.state import McpServerState

__all__ = ["McpServerState", "McpServers"]
