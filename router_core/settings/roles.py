"""The `[roles.NAME]` tables of `strelka.toml`, which adjust a role or define a new one."""

import difflib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, field_validator

from router_core.settings.servers import MAIN_SERVER
from router_core.types import BUILT_IN_ROLES, SMART, Role

# Ollama ignores an option that it does not know, so a typo would pass unseen.
_OPTIONS = {
    **dict.fromkeys(("temperature", "top_p", "min_p", "typical_p", "repeat_penalty"), float),
    **dict.fromkeys(("presence_penalty", "frequency_penalty"), float),
    **dict.fromkeys(("top_k", "seed", "repeat_last_n", "num_predict", "num_keep"), int),
    **dict.fromkeys(("num_batch", "num_gpu", "main_gpu", "num_thread"), int),
    "use_mmap": bool,
    "stop": list,
}
_NAME = re.compile(r"[A-Z][A-Z0-9_]{1,19}")
RESERVED_NAMES = ("AUTO", "RESET")

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


@dataclass(frozen=True)
class RoleConfig:
    name: Role
    model: str
    prompt: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)
    think: bool = False
    words: tuple[str, ...] = ()
    examples: tuple[str, ...] = ()
    thinks_when_hard: bool = False
    server: str = MAIN_SERVER
    fallback_server: str | None = None
    fallback_model: str | None = None
    vision: bool | None = None
    """Whether its model sees images. With None, its server is asked."""
    tools: bool = True
    """Whether it may be given tools, if its model can call them."""

    @property
    def server_and_model(self) -> tuple[str, str]:
        """Roles that are equal in this share one loaded model."""
        return self.server, self.model


def with_fallback(role: RoleConfig) -> list[RoleConfig]:
    server, model = role.fallback_server or role.server, role.fallback_model or role.model
    fallback = replace(role, server=server, model=model)
    return [role] if fallback.server_and_model == role.server_and_model else [role, fallback]


class RoleTable(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    model: Text | None = None
    prompt: str = Field(default="", max_length=1200)
    options: dict[str, Any] = {}
    think: bool | Literal["auto"] | None = None
    server: Text = MAIN_SERVER
    fallback_server: Text | None = None
    fallback_model: Text | None = None
    vision: bool | None = None
    tools: bool = True
    words: tuple[Text, ...] = ()
    examples: tuple[Text, ...] = Field(default=(), max_length=500)

    @field_validator("options")
    @classmethod
    def _check_options(cls, options: dict[str, Any]) -> dict[str, Any]:
        for name, value in options.items():
            if name == "num_ctx":
                raise ValueError("num_ctx is the same for all roles; set STRELKA_CONTEXT_TOKENS")
            if name not in _OPTIONS:
                close = difflib.get_close_matches(name, _OPTIONS, n=1) or _OPTIONS
                raise ValueError(f"there is no option {name}; try {', '.join(close)}")
            kind = _OPTIONS[name]
            if not (type(value) is kind or (kind is float and type(value) is int)):
                raise ValueError(f"{name} must be of type {kind.__name__}")
            if name == "num_predict" and options[name] < 1:
                raise ValueError("num_predict must be at least 1; leave it out for no limit")
        return options

    def config(self, name: Role, model: str) -> RoleConfig:
        when_hard = self.think == "auto" or (self.think is None and name == SMART)
        rest = self.model_dump(exclude={"model", "think"})
        return RoleConfig(name, model, think=self.think is True, thinks_when_hard=when_hard, **rest)


def check_roles(tables: Mapping[str, RoleTable]) -> dict[Role, RoleTable]:
    roles = {Role(name.upper()): table for name, table in tables.items()}
    if len(roles) < len(tables):
        raise ValueError("two roles differ only in letter case")
    for name, table in roles.items():
        if not _NAME.fullmatch(name) or name in RESERVED_NAMES:
            reserved = " or ".join(RESERVED_NAMES)
            raise ValueError(
                f"{name} cannot name a role: use 2 to 20 Latin letters, not {reserved}"
            )
        if name not in BUILT_IN_ROLES and not table.model:
            raise ValueError(f'the new role {name} needs a model, as in model = "qwen3:8b"')
    return roles
