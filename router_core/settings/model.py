"""Every setting, with its default and its check. `make docs` publishes the fields' docstrings."""

import re
from datetime import time
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

import platformdirs
import tzlocal
from pydantic import Field, SecretStr, ValidationInfo, field_validator, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from router_core.settings.host import ollama_url
from router_core.settings.proxmox import fingerprint, proxmox_address, proxmox_api_token
from router_core.settings.roles import RoleConfig, RoleTable, check_roles
from router_core.settings.servers import MAIN_SERVER, ServerConfig
from router_core.settings.tools import ToolSettings
from router_core.settings.watching import quiet_hours
from router_core.settings.web import AllowedHost, allowed_host, search_server
from router_core.text.zones import iana_names
from router_core.types import FAST, INFRA, SMART, Role, WebMode

DEFAULT_MODELS = {FAST: "gemma3:4b", INFRA: "qwen3:8b", SMART: "qwen3.5:9b"}
DEFAULT_EMBEDDER = "embeddinggemma"
TOKEN_SHAPE = re.compile(r"\d+:[\w-]+", re.ASCII)
_UNPREFIXED = ("telegram_bot_token", "ollama_host", "llama_arg_cache_ram")
_ROOM_FOR_MESSAGE_AND_ANSWER = 512

Ids = Annotated[tuple[int, ...], NoDecode]


def variable_name(field: str) -> str:
    return field.upper() if field in _UNPREFIXED else f"STRELKA_{field.upper()}"


class Settings(BaseSettings):
    """Takes only keyword arguments: `load_settings` reads the environment and the files."""

    model_config = SettingsConfigDict(
        env_prefix="STRELKA_",
        frozen=True,
        hide_input_in_errors=True,
        str_strip_whitespace=True,
    )

    telegram_bot_token: SecretStr | None = Field(None, validation_alias="telegram_bot_token")
    """The token from @BotFather. With none, `strelka` asks for it, or opens the terminal chat."""
    telegram_api_url: str | None = None
    """A self-hosted Bot API server, for example `http://127.0.0.1:8081`."""
    telegram_proxy: SecretStr | None = None
    """A proxy for Telegram only, such as `socks5://127.0.0.1:1080` or `http://127.0.0.1:3128`."""
    admin_ids: Ids = ()
    """Admins' Telegram ids: `1,2` or `1 2` or `[1, 2]`. The first is the owner, unless somebody has
    paired. With none, the bot prints a one-time link, and whoever opens it becomes the owner."""
    allowed_ids: Ids = ()
    """Further people, and groups (negative ids). The bot tells a stranger their id."""
    rate_limit: int = Field(30, ge=0)
    """Messages per person per minute; 0 means no limit."""

    ollama_host: str = Field("127.0.0.1:11434", validation_alias="ollama_host")
    """Ollama's address, in any form that Ollama accepts. Once this is set, Strelka never starts or
    installs an Ollama of its own."""
    llama_arg_cache_ram: int = Field(2048, ge=-1, validation_alias="llama_arg_cache_ram")
    """The MiB of RAM in which an Ollama that Strelka starts may keep earlier prompts, for each
    loaded model; 0 means none, and -1 no limit. Ollama's own limit is 8192."""
    model_fast: str = DEFAULT_MODELS[FAST]
    """The FAST role's model. Left unset, set-up picks one that fits the machine."""
    model_infra: str = DEFAULT_MODELS[INFRA]
    """The INFRA role's model, picked likewise."""
    model_smart: str = DEFAULT_MODELS[SMART]
    """The SMART role's model, picked likewise."""
    model_embed: str = DEFAULT_EMBEDDER
    """The embedding model, which runs on the CPU. Set it to nothing to work on words alone."""
    whisper_model: str = "small"
    """The speech model, for the `voice` extra: a faster-whisper name, a Hugging Face repository or
    a folder."""
    keep_alive_minutes: int = Field(24 * 60, ge=-1)
    """How long an idle model stays loaded; -1 means until another needs its place."""
    model_timeout_seconds: float = Field(300, gt=0)
    """How long a model may take over its first token, loading included."""
    stall_seconds: float = Field(60, gt=0)
    """How long it may take over each later one."""
    parallel: int = Field(1, ge=1, le=1024)
    """How many requests Ollama serves at once: its `OLLAMA_NUM_PARALLEL`."""
    queue_limit: int = Field(1024, ge=1)
    """How many messages may wait for one server before the next is refused."""
    substitute: bool = True
    """Whether a stronger model that is loaded may answer, when that is quicker than a swap."""
    thinking_tokens: int = Field(1024, ge=1)
    """How long a model may think before it is told to answer."""
    servers: Annotated[dict[str, ServerConfig], NoDecode] = {}
    """Further model servers: another Ollama, or an OpenAI-compatible engine."""
    prompt_tokens: int = Field(4000, ge=400)
    """The ceiling for a prompt, not counting the new message."""
    context_tokens: int = Field(8192, ge=1024)
    """Ollama's `num_ctx`: the prompt, the new message and the answer all fit in it."""

    roles: Annotated[dict[Role, RoleTable], NoDecode] = {}
    """Roles of your own, and changes to the built-in ones."""
    unsure_share: float = Field(0.05, ge=0, le=1)
    """The share of factual questions, those that the model is least sure of, that SMART takes over.
    Each costs a model swap; 0 turns this signal off."""
    verifier: Literal["review", "checks", "off"] = "review"
    """`review`: cheap checks on every answer, and one short model call for a word problem that was
    answered with no working. `checks`: the cheap ones only. Or `off`."""

    tools: Annotated[ToolSettings, NoDecode] = ToolSettings()
    """The tools' limits, the host's tools, your commands and MCP servers."""

    web: WebMode = "ask"
    """Links and search. `ask`: nothing is fetched without `/web`, a button or a yes. `on`: whenever
    a message needs it. Or `off`. Each person can be stricter, in `/settings`."""
    web_allow: Annotated[tuple[AllowedHost, ...], NoDecode] = ()
    """Private hosts and networks that anybody's links may reach, such as
    `wiki.lan,10.0.0.5:8080,10.1.0.0/16`."""
    web_proxy: SecretStr | None = None
    """An `http://` or `socks5://` proxy for pages and for the `search` extra."""
    web_rate_limit: int = Field(20, ge=0)
    """Links and searches per person per minute; 0 means no limit."""
    search_url: SecretStr | None = None
    """Your SearXNG, for example `http://127.0.0.1:8888`. With none, search needs the `search`
    extra."""

    rag_mode: Literal["off", "command", "llm"] = "command"
    """When past conversations are searched. `command`: on `/search_history`, and when a message
    asks about the past. `llm`: on every turn. `off`: never. The flags `--rag-command` and
    `--rag-llm` override it."""
    auto_memory: Literal["off", "suggest", "auto"] = "suggest"
    """What happens to a fact that you mention in passing. `suggest`: a button saves it. `auto`: a
    confident one is saved, with an undo button. Or `off`."""
    pause_seconds: float = Field(10, ge=0, le=86400)
    """How long the bot must have been idle before it works on facts, on vectors, or on a summary
    that a quick reply put off."""

    data_dir: Path = Field(default_factory=lambda: platformdirs.user_data_path("strelka"))
    """Holds `strelka.db`, set-up's choices and a private Ollama. By default
    `~/.local/share/strelka` on Linux and `~/Library/Application Support/strelka` on macOS."""
    session_idle_days: float = Field(30, gt=0, le=36500)
    """A conversation idle for this long starts afresh. Its messages stay in the searchable
    archive."""
    retention_days: float = Field(0, ge=0, le=36500)
    """Messages older than this many days are deleted; facts stay. 0 keeps them for ever."""
    backup_hours: float = Field(24, ge=0, le=8760)
    """How often the running bot backs its database up into `backups/`; 0 means never."""
    backups_kept: int = Field(7, ge=1, le=1000)
    """How many of those backups are kept."""
    alert_after_seconds: float = Field(90, ge=0, le=86400)
    """How long something must stay broken before the admins are told."""

    http_port: int | None = Field(None, ge=1, le=65535)
    """The port that turns the API on, for example 8765."""
    http_host: str = "127.0.0.1"
    """The address to listen on. The API speaks plain HTTP, so put a TLS proxy before any other."""
    http_token: SecretStr | None = None
    """The bearer token for your own scripts. It opens every route, as the owner."""
    guest_token: SecretStr | None = None
    """The bearer token for a client that several people share, such as Open WebUI. It opens `/v1`,
    with no admin's rights, and gives each user that the client names a memory of their own."""
    guest_owner: str | None = Field(None, coerce_numbers_to_str=True)
    """The id of that client's user who is the owner, and so has the owner's memory. Sending
    `/start` there shows it."""

    alert_token: SecretStr | None = None
    """The token for monitoring programs. It opens `POST /alerts` and `POST /message`, and nothing
    else."""
    alert_port: int | None = Field(None, ge=1, le=65535)
    """A port that serves only those two routes, for example 8766. The HTTP port serves them too."""
    alert_host: str = "0.0.0.0"
    """The address on which that port listens."""
    alert_chat: str | None = Field(None, coerce_numbers_to_str=True)
    """The Telegram chat that gets alerts, such as `-1001234567890`, or with a topic
    `-1001234567890:42`. By default the owner's."""
    alert_explain: bool = False
    """Whether each alert is explained unasked, once the GPU is idle."""
    quiet_hours: Annotated[tuple[time, time] | None, NoDecode] = None
    """When alerts that are not urgent are held back, such as `23:00-07:30`."""
    proxmox_url: str | None = None
    """Proxmox VE's address, such as `https://pve.lan:8006`."""
    proxmox_token: SecretStr | None = None
    """An API token with the role PVEAuditor, as `USER@REALM!ID=SECRET`."""
    proxmox_fingerprint: str | None = None
    """The SHA-256 fingerprint of its certificate, if that is self-signed. `strelka doctor` shows
    it."""

    timezone: ZoneInfo = Field(default_factory=tzlocal.get_localzone)
    """An IANA name, for example `Europe/Moscow`. By default the machine's."""
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"
    """`DEBUG`, `INFO`, `WARNING` or `ERROR`. No level logs tokens or message texts."""

    @classmethod
    def settings_customise_sources(cls, *_: Any, **sources: Any) -> tuple[Any, ...]:
        return (sources["init_settings"],)

    @cached_property
    def role_configs(self) -> dict[Role, RoleConfig]:
        models = {FAST: self.model_fast, INFRA: self.model_infra, SMART: self.model_smart}
        tables = dict.fromkeys(models, RoleTable()) | self.roles
        return {
            role: table.config(role, models.get(role) or table.model or "")
            for role, table in tables.items()
        }

    @property
    def server_configs(self) -> dict[str, ServerConfig]:
        main = ServerConfig.model_construct(url=self.ollama_host, parallel=self.parallel)
        return {MAIN_SERVER: main, **self.servers}

    @property
    def cache_dir(self) -> Path:
        return self.data_dir / "cache"

    @property
    def backups_dir(self) -> Path:
        return self.data_dir / "backups"

    @property
    def database_path(self) -> Path:
        return self.data_dir / "strelka.db"

    @field_validator("telegram_bot_token", mode="before")
    @classmethod
    def _check_token(cls, value: object) -> str | None:
        if value is None:
            return None
        token = str(value).strip().strip("\"'")
        if not TOKEN_SHAPE.fullmatch(token):
            raise ValueError("a token is digits, a colon and letters; copy it from @BotFather")
        return token

    @field_validator("telegram_api_url")
    @classmethod
    def _check_api_url(cls, value: str | None) -> str | None:
        if value and not re.match(r"https?://[^/\s]", value):
            raise ValueError("expected an address that starts with http:// or https://")
        return value and value.rstrip("/")

    @field_validator("telegram_proxy", "web_proxy")
    @classmethod
    def _check_proxy(cls, value: SecretStr | None) -> SecretStr | None:
        if value:
            found = re.fullmatch(r"(?:http|socks5)://[^\s#]+:(\d{1,5})/?", value.get_secret_value())
            if not (found and 0 < int(found[1]) < 65536):
                raise ValueError("expected http://host:port or socks5://host:port, with # as %23")
        return value

    @field_validator("web_allow", mode="plain")
    @classmethod
    def _read_allowed_hosts(cls, value: object) -> tuple[AllowedHost, ...]:
        listed = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
        entries = re.findall(r"[^\s,;\"']+", re.sub(r"^\[([^\]]*)\]$", r"\1", listed.strip()))
        return tuple(map(allowed_host, entries))

    @field_validator("search_url", mode="before")
    @classmethod
    def _check_search_url(cls, value: object) -> str | None:
        return search_server(str(value).strip()) if value else None

    @field_validator("alert_chat")
    @classmethod
    def _check_alert_chat(cls, value: str | None) -> str | None:
        if value and not re.fullmatch(r"-?\d{1,18}(?:[:/]\d{1,18})?", value, re.ASCII):
            raise ValueError("expected a chat's numeric id, or CHAT:TOPIC")
        return value and value.replace("/", ":")

    @field_validator("proxmox_url", "proxmox_token", "proxmox_fingerprint", mode="before")
    @classmethod
    def _read_proxmox(cls, value: object, info: ValidationInfo) -> str | None:
        readers = {"proxmox_url": proxmox_address, "proxmox_token": proxmox_api_token}
        return readers.get(info.field_name or "", fingerprint)(str(value)) if value else None

    @field_validator("quiet_hours", mode="before")
    @classmethod
    def _read_quiet_hours(cls, value: object) -> tuple[time, time] | None:
        return quiet_hours(str(value)) if value else None

    @field_validator("web", mode="before")
    @classmethod
    def _read_web_mode(cls, value: object) -> str:
        mode = str(value).strip().lower()
        return {"true": "on", "false": "off"}.get(mode, mode)

    @field_validator("admin_ids", "allowed_ids", mode="before")
    @classmethod
    def _split_ids(cls, value: object) -> object:
        if isinstance(value, list | tuple):
            return value
        parts = re.findall(r"[^\s,;\[\]\"']+", str(value))
        if not all(re.fullmatch(r"-?\d+", part) for part in parts):
            raise ValueError("expected numeric Telegram ids, such as 1,2; the bot tells you yours")
        return parts

    @field_validator("admin_ids")
    @classmethod
    def _check_admins(cls, value: tuple[int, ...]) -> tuple[int, ...]:
        if any(admin <= 0 for admin in value):
            raise ValueError("admins are people; a group's id belongs in STRELKA_ALLOWED_IDS")
        return value

    @field_validator("ollama_host")
    @classmethod
    def _normalise_host(cls, value: str) -> str:
        return ollama_url(value)

    @field_validator("data_dir")
    @classmethod
    def _expand_home(cls, value: Path) -> Path:
        return value.expanduser().absolute()

    @field_validator("timezone", mode="before")
    @classmethod
    def _find_zone(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        if not (zone := iana_names().get(value.strip().lower())):
            raise ValueError("expected an IANA time zone, such as Europe/Moscow")
        return zone

    @field_validator("roles")
    @classmethod
    def _check_roles(cls, value: dict[str, RoleTable]) -> dict[Role, RoleTable]:
        return check_roles(value)

    @field_validator("verifier", "rag_mode", "auto_memory", mode="before")
    @classmethod
    def _lower_case(cls, value: object) -> str:
        return str(value).strip().lower()

    @field_validator("log_level", mode="before")
    @classmethod
    def _upper_case(cls, value: object) -> str:
        return str(value).strip().upper()

    @model_validator(mode="after")
    def _check_servers(self) -> Self:
        if MAIN_SERVER in self.servers:
            raise ValueError(
                f"servers.{MAIN_SERVER} is the one at OLLAMA_HOST; choose another name"
            )
        for role, table in self.roles.items():
            for name in (table.server, table.fallback_server):
                if name and name not in self.server_configs:
                    raise ValueError(
                        f"roles.{role} names a server {name} that has no [servers.NAME] table; "
                        f"the servers are {', '.join(self.server_configs)}"
                    )
        return self

    @model_validator(mode="after")
    def _check_http(self) -> Self:
        tokens = [
            text
            for token in (self.http_token, self.guest_token)
            if token and (text := token.get_secret_value().strip())
        ]
        alert_token = self.alert_token.get_secret_value().strip() if self.alert_token else ""
        if self.alert_port and not alert_token:
            raise ValueError(
                "STRELKA_ALERT_PORT needs STRELKA_ALERT_TOKEN: "
                "set it to a long random text, such as `openssl rand -hex 24` prints"
            )
        if self.alert_port and self.alert_port == self.http_port:
            raise ValueError("STRELKA_ALERT_PORT is the same as STRELKA_HTTP_PORT: choose another")
        if alert_token in tokens:
            raise ValueError(
                "STRELKA_ALERT_TOKEN is the same as another token, so every sender of alerts "
                "could chat: make another with `openssl rand -hex 24`"
            )
        if self.http_port and not (tokens or alert_token):
            raise ValueError(
                "STRELKA_HTTP_PORT needs STRELKA_HTTP_TOKEN or STRELKA_GUEST_TOKEN: "
                "set one to a long random text, such as `openssl rand -hex 24` prints"
            )
        if len(set(tokens)) < len(tokens):
            raise ValueError(
                "STRELKA_GUEST_TOKEN is the same as STRELKA_HTTP_TOKEN, so every guest would act "
                "as the owner: make another with `openssl rand -hex 24`"
            )
        return self

    @model_validator(mode="after")
    def _check_budget(self) -> Self:
        needed = self.prompt_tokens + _ROOM_FOR_MESSAGE_AND_ANSWER
        # The default ceiling gives way to a small context; only a stated one can conflict.
        if "prompt_tokens" in self.model_fields_set and needed > self.context_tokens:
            raise ValueError(
                "STRELKA_PROMPT_TOKENS leaves no room for a message and its answer: "
                f"lower it, or raise STRELKA_CONTEXT_TOKENS to at least {needed}"
            )
        return self
