"""The `[servers.NAME]` tables of `strelka.toml`: model servers beside the one at OLLAMA_HOST."""

import re
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, SecretStr, field_validator, model_validator

from router_core.settings.host import ollama_url

MAIN_SERVER = "main"


class ServerConfig(BaseModel):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    url: str
    api: Literal["ollama", "openai"] = "ollama"
    parallel: int = Field(default=1, ge=1, le=1024)
    api_key: SecretStr | None = None

    @field_validator("api", mode="before")
    @classmethod
    def _lower_case(cls, value: object) -> str:
        return str(value).strip().lower()

    @field_validator("api_key")
    @classmethod
    def _check_key(cls, value: SecretStr | None) -> SecretStr | None:
        if value and not re.fullmatch(r"[!-~]+", value.get_secret_value()):
            raise ValueError("a key has no spaces and only Latin letters, digits and signs")
        return value

    @model_validator(mode="after")
    def _normalise_url(self) -> Self:
        if self.api == "openai" and "://" not in self.url:
            raise ValueError("url must start with http:// or https://")
        self.url = ollama_url(self.url)
        if self.api == "ollama" and self.url.endswith("/v1"):
            raise ValueError('an address that ends in /v1 needs api = "openai"')
        if self.api == "openai" and self.url.count("/") == 2:
            self.url += "/v1"
        return self
