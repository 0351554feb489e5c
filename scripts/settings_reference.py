"""`.env.example` and the tables of settings, from the fields of `Settings` and their docstrings."""

import ast
import inspect
import textwrap
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from router_core.settings.model import Settings, variable_name
from scripts.markdown import table

_SECTIONS = {
    "telegram_bot_token": ("Telegram", "configuration.md"),
    "ollama_host": ("Models", "install.md"),
    "parallel": ("Speed and context", "configuration.md"),
    "roles": ("Answers", "using.md"),
    "web": ("Links and search", "web.md"),
    "rag_mode": ("Memory", "using.md"),
    "data_dir": ("Data", "operations.md"),
    "http_port": ("HTTP API", "http-api.md"),
    "alert_token": ("Alerts and Proxmox", "watching.md"),
    "timezone": ("Time and logs", None),
}
"""A title and the page that says more, by the field that opens the section."""
_TABLES = {
    "servers": ("[servers.NAME]", "configuration.md#other-model-servers"),
    "roles": ("[roles.NAME]", "configuration.md#your-own-roles"),
    "tools": ("[tools]", "tools.md"),
}
_UNCOMMENTED = ("telegram_bot_token", "admin_ids", "allowed_ids")
_BOUNDS = {"gt": "above", "ge": "from", "le": "up to"}


@dataclass(frozen=True)
class Setting:
    field: str
    default: str
    values: str
    description: str


@dataclass(frozen=True)
class Section:
    title: str
    page: str | None
    settings: list[Setting]


def env_example() -> str:
    blocks = [
        "# Copy this to .env and uncomment what you want to change. "
        "`strelka` needs none of it to start.\n"
        '# Values shown after "=" are the defaults. '
        "`make docs` writes this from router_core/settings/model.py."
    ]
    for section in _sections():
        more = f" (docs/{section.page})" if section.page else ""
        blocks.append(f"# --- {section.title} ---{more}")
        for setting in section.settings:
            lines = textwrap.wrap(setting.description, 98, break_on_hyphens=False)
            comment = "".join(f"# {line}\n" for line in lines)
            mark = "" if setting.field in _UNCOMMENTED else "# "
            blocks.append(f"{comment}{mark}{variable_name(setting.field)}={setting.default}")
    return "\n\n".join(blocks) + "\n"


def settings_tables() -> str:
    blocks = []
    for section in _sections():
        rows = [
            (
                f"`{variable_name(each.field)}`",
                each.default and f"`{each.default}`",
                each.values,
                each.description,
            )
            for each in section.settings
        ]
        blocks += [f"### {section.title}", table(("Name", "Default", "Values", "Meaning"), rows)]
    described = _descriptions()
    tables = [(f"[`{name}`]({page})", described[field]) for field, (name, page) in _TABLES.items()]
    rag = "[`[rag]`](configuration.md#where-settings-go)"
    tables.append((rag, "Another way to give `STRELKA_RAG_MODE`."))
    blocks += ["### Tables of strelka.toml", table(("Table", "Holds"), tables)]
    return "\n\n".join(blocks)


def _sections() -> list[Section]:
    sections: list[Section] = []
    described = _descriptions()
    for name, field in Settings.model_fields.items():
        if name not in described:
            raise SystemExit(f"Settings.{name} needs a docstring, on the line below it.")
        if name in _SECTIONS:
            sections.append(Section(*_SECTIONS[name], []))
        if name not in _TABLES:
            setting = Setting(name, _default(field), _values(field), described[name])
            sections[-1].settings.append(setting)
    return sections


def _descriptions() -> dict[str, str]:
    """Pydantic can collect these, but would then parse the source at every start of Strelka."""
    [model] = ast.parse(inspect.getsource(Settings)).body
    assert isinstance(model, ast.ClassDef)
    found = {}
    for pair in pairwise(model.body):
        match pair:
            case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                found[name] = " ".join(text.split())
    return found


def _default(field: FieldInfo) -> str:
    # A factory's value depends on the machine, so the description states it.
    if field.default_factory or field.default in (None, ()):
        return ""
    return str(field.default).lower() if field.annotation is bool else str(field.default)


def _values(field: FieldInfo) -> str:
    if field.annotation is bool:
        return "`true`, `false`"
    if get_origin(field.annotation) is Literal:
        return ", ".join(f"`{choice}`" for choice in get_args(field.annotation))
    return " ".join(
        f"{words} {getattr(rule, bound)}"
        for rule in field.metadata
        for bound, words in _BOUNDS.items()
        if hasattr(rule, bound)
    )
