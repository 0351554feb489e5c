"""The `[tools.mcp.NAME]` tables of `strelka.toml`."""

import re
from typing import Self
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, SecretStr, field_validator, model_validator


class McpTable(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    command: tuple[str, ...] | None = None
    url: str | None = None
    allow: tuple[str, ...]
    read_only: tuple[str, ...] = ()
    """Only the owner marks a tool read-only: a server's own `readOnlyHint` is never trusted."""
    env: dict[str, SecretStr] = {}
    token: SecretStr | None = None
    words: tuple[str, ...] = ()
    in_groups: bool | None = None
    """None follows `tools.in_groups`."""
    seconds: float = Field(default=30, gt=0, le=3600)

    @field_validator("command", "allow", "read_only", "words", mode="before")
    @classmethod
    def _check_list(cls, value: object) -> object:
        if isinstance(value, str):
            raise ValueError('write a list, such as ["first", "second"]')
        return value

    @field_validator("command")
    @classmethod
    def _check_command(cls, command: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if command is not None and not (command and command[0].strip()):
            raise ValueError("the list starts with the program to run")
        return command

    @field_validator("url")
    @classmethod
    def _check_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        try:
            parts = urlsplit(url)
            is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_valid = False
        if not is_valid or re.search(r"\s", url):
            raise ValueError("write an address such as http://127.0.0.1:8000/mcp")
        if "@" in parts.netloc:
            raise ValueError("the address cannot hold a name or a password; use token")
        return url

    @field_validator("allow")
    @classmethod
    def _check_allow(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if not names or any(not name.strip() or "*" in name for name in names):
            raise ValueError("name each of the server's tools that may be used")
        return tuple(dict.fromkeys(names))

    @field_validator("env")
    @classmethod
    def _check_env(cls, env: dict[str, SecretStr]) -> dict[str, SecretStr]:
        if not all(name.isascii() and name.isidentifier() for name in env):
            raise ValueError("a variable's name has only Latin letters, digits and _")
        return env

    @field_validator("token")
    @classmethod
    def _check_token(cls, token: SecretStr | None) -> SecretStr | None:
        if token is not None and not re.fullmatch(r"[!-~]+", token.get_secret_value()):
            raise ValueError("a token has no spaces and only Latin letters, digits and signs")
        return token

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if (self.command is None) == (self.url is None):
            raise ValueError("give exactly one of command and url")
        if self.url and self.env:
            raise ValueError("env is for a command; a server at a url takes token")
        if self.command and self.token:
            raise ValueError("token is for a url; pass a command its secrets in env")
        if unlisted := [name for name in self.read_only if name not in self.allow]:
            raise ValueError(f"{unlisted[0]} is in read_only but not in allow; add or remove it")
        return self
