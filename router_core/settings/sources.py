"""Merges the sources of settings in their order, and says where a wrong value came from."""

import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from zoneinfo import ZoneInfoNotFoundError

from pydantic import ValidationError

from router_core.errors import InputError
from router_core.settings.files import Source, read_env, read_environment, read_toml
from router_core.settings.model import Settings, variable_name
from router_core.settings.spelling import closest, field_name, fields_under

SETUP_FILE = "setup.env"
_TABLES = {"roles": "a role", "servers": "a server", "tools": "this table"}


def load_settings(*, with_setup: bool = True) -> Settings:
    """The environment wins, then `.env`, `strelka.toml`, and what the first run saved."""
    sources = [*_read_folder(Path.cwd()), read_environment()]
    data_dir = _validate(sources).data_dir
    saved = [read_env(data_dir / SETUP_FILE)] if with_setup else []
    return _validate([*saved, *_read_folder(data_dir), *sources])


def save_setup(data_dir: Path, values: Mapping[str, str | None]) -> Path:
    """Saves the first run's choices by field name, and returns the file. None removes a choice."""
    path = data_dir / SETUP_FILE
    saved = read_env(path).values | dict(values)
    lines = [f"{variable_name(key)}={value}\n" for key, value in saved.items() if value is not None]
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    # A temporary file is created with mode 0600, so the token is never readable by others.
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=data_dir, delete=False) as file:
        file.write("# Saved by Strelka's set-up. Your own settings override these.\n")
        file.writelines(lines)
    Path(file.name).replace(path)
    return path


def _read_folder(folder: Path) -> list[Source]:
    return [read_toml(folder / "strelka.toml"), read_env(folder / ".env")]


def _validate(sources: Sequence[Source]) -> Settings:
    """A later source replaces a whole table, where pydantic-settings would merge the two."""
    values = {field: value for source in sources for field, value in source.values.items()}
    try:
        return Settings(**values)
    except ValidationError as error:
        problems = [_describe(each["loc"], each["msg"], sources) for each in error.errors()]
        # The cause holds the rejected values, which may be secrets.
        raise InputError("\n".join(problems)) from None
    except ZoneInfoNotFoundError as error:
        raise InputError("This machine's time zone is unknown. Set STRELKA_TIMEZONE.") from error
    except RuntimeError as error:  # from `expanduser`
        problem = "there is no such home folder; write the full path"
        raise InputError(_describe(("data_dir",), problem, sources)) from error


def _describe(location: tuple[int | str, ...], message: str, sources: Sequence[Source]) -> str:
    message = message.removeprefix("Value error, ")
    if not location:  # a check of several settings starts with the name of the one to change
        name, _, rest = message.partition(" ")
        key = name.lower().removeprefix("strelka_").split(".")
        where = _where(key, rest, sources)
        return f"{message}. It is set in {where}." if where else f"{message}."
    key = list(map(str, location))
    name = ".".join(key) if key[0] in _TABLES else variable_name(key[0])
    where = _where(key, message, sources) or "the defaults"
    if message == "Extra inputs are not permitted":
        message = _unknown_key(key)
    return f"{name} in {where}: {message}{'' if message.endswith('?') else '.'}"


def _where(key: list[str], problem: str, sources: Sequence[Source]) -> str | None:
    """Returns the location of the key, or of the one under it that the problem mentions."""
    for source in reversed(sources):
        if key[0] in source.values:
            mentioned = [
                word for word in re.findall(r"\w+", problem) if source.line_of([*key, word])
            ]
            return source.where(*key, *mentioned[:1])
    return None


def _unknown_key(key: list[str]) -> str:
    if field_name(key[-1]) in Settings.model_fields:
        return "as a setting of its own, it belongs above the first [table]"
    fields = fields_under(key[:-1])
    problem = f"{_TABLES[key[0]]} has only {', '.join(fields)}"
    return f"{problem}. Did you mean {meant}?" if (meant := closest(key[-1], fields)) else problem
