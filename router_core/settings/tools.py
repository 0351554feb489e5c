"""The `[tools]` table of `strelka.toml`."""

from pydantic import BaseModel, ConfigDict, Field, field_validator

from router_core.settings.commands import CommandTable
from router_core.settings.mcp import McpTable

BUILT_IN_TOOLS = (
    "search_facts",
    "search_history",
    "search_documents",
    "calculate",
    "subnet",
    "current_time",
    "date_math",
    "set_reminder",
    "list_reminders",
    "cancel_reminder",
    "host_disks",
    "host_memory",
    "host_load",
    "host_gpu",
)


class ToolSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    enable: bool = True
    host: bool = False
    in_groups: bool = False
    """For the host's tools, and for any command or server that does not say."""
    max_calls: int = Field(default=6, ge=1, le=50)
    turn_seconds: float = Field(default=180, gt=0, le=3600)
    result_chars: int = Field(default=4000, ge=200, le=100_000)
    approval_seconds: float = Field(default=120, gt=0, le=3600)
    commands: dict[str, CommandTable] = {}
    mcp: dict[str, McpTable] = {}

    @field_validator("commands", "mcp")
    @classmethod
    def _check_names(cls, tables: dict[str, object]) -> dict[str, object]:
        for name in tables:
            if not (name.isascii() and name.replace("-", "_").isidentifier() and len(name) <= 40):
                raise ValueError(
                    f"{name} cannot be a name: use up to 40 Latin letters, digits or _"
                )
            if name in BUILT_IN_TOOLS:
                raise ValueError(f"{name} is a built-in tool; choose another name")
        return tables
