"""Reads the environment, a `.env` file or `strelka.toml` into values that can name their line."""

import io
import logging
import os
import re
import tomllib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from dotenv.parser import parse_stream
from pydantic_settings import EnvSettingsSource

from router_core.errors import InputError
from router_core.settings import spelling
from router_core.settings.model import Settings, variable_name
from router_core.text.decoding import read_text, unreadable
from router_core.types import BUILT_IN_ROLES

log = logging.getLogger(__name__)

MAX_DEPTH = 64
# tomllib recurses into brackets, and takes quadratic memory for a dotted key.
_TOO_DEEP = re.compile(
    rf"(?:[\[{{][\s\w=]*+){{{MAX_DEPTH + 1}}}|(?<![\w.-])(?:[\w-]++\.){{{MAX_DEPTH + 1}}}"
)
_INI_COMMENT = re.compile(r"^[ \t]*+;", re.MULTILINE)
# In double quotes, the \t of "C:\temp" would be read as a tab.
_WINDOWS_PATH = re.compile(r"""=[ \t]*+"[A-Za-z]:\\(?!\\)[^"\n]*+"(?=[ \t]*+(?:[#;\n]|\Z))""")
_AFTER_QUOTES = re.compile(r"""^([\w \t]++=[ \t]*+(?:"[^"\n]*+"|'[^'\n]*+'))[ \t]*+;$""", re.M)
_SECOND_SETTING = re.compile(r";\s*+(?:STRELKA|TELEGRAM|OLLAMA)_\w++\s*+=", re.IGNORECASE)
_REMEDIES = {
    "Unescaped|Invalid hex": " Put a text with backslashes in 'single quotes'.",
    "Invalid value": ' Put a text in "straight quotes"; write 0.5, true and false like this.',
    "Expected '='|Invalid statement": " Start a title or a comment with #.",
}


@dataclass(frozen=True)
class Source:
    name: str
    values: dict[str, Any]
    line_of: Callable[[Sequence[str]], int | None]

    def where(self, *key: str) -> str:
        """Returns the source's name, with the line of the key or of the table that holds it."""
        lines = (self.line_of(key[:length]) for length in range(len(key), 0, -1))
        line = next(filter(None, lines), None)
        return f"{self.name}, line {line}" if line else self.name


def read_environment() -> Source:
    return _variables("the environment", [(*each, None) for each in os.environ.items()])


def read_env(path: Path) -> Source:
    """`DotEnvSettingsSource` would skip a malformed line, and expand `${…}` inside a token."""
    # dotenv takes quadratic time over a run of blanks, and no value needs one this long.
    text, variables = re.sub(r"[^\S\n]{100,}", " ", _text_of(path)), []
    text = _WINDOWS_PATH.sub(lambda found: found[0].replace("\\", "\\\\"), text)
    text = _AFTER_QUOTES.sub(r"\1", _INI_COMMENT.sub("#", text))
    for name, value, (written, line), is_malformed in parse_stream(io.StringIO(text)):
        line += written.count("\n", 0, len(written) - len(written.lstrip()))
        if is_malformed or (name and value is None):
            raise InputError(f"{path}, line {line}: expected NAME=value, or a # comment.")
        if name and value is not None:
            is_ours = _SECOND_SETTING.match(f";{name}=")
            if is_ours and _SECOND_SETTING.search(value):
                raise InputError(f"{path}, line {line}: put each setting on a line of its own.")
            # Only a token of the owner's own making can end in a semicolon.
            if name.upper() not in ("STRELKA_HTTP_TOKEN", "STRELKA_GUEST_TOKEN"):
                value = value.removesuffix(";")
            variables.append((name, value, line))
    return _variables(str(path), variables)


def read_toml(path: Path) -> Source:
    """`TomlConfigSettingsSource` would read only UTF-8."""
    text = _text_of(path)
    source = Source(str(path), {}, partial(_toml_line, text))
    for name, value in _parse_toml(path, text).items():
        if (field := spelling.field_name(name)) in source.values:
            raise InputError(f"{name} in {source.where(name)} is given twice. Keep one.")
        if field != "rag" and field not in Settings.model_fields:
            meant = spelling.closest(field, [*Settings.model_fields, "rag"])
            _warn_unknown(name, source.where(name), meant or spelling.meant_field(name))
        elif _is_given(field, value):
            source.values[field] = value
    if "rag" in source.values:
        source.values["rag_mode"] = _rag_mode(source.values.pop("rag"), source)
    # A built-in role's model is its usual setting, so that the environment can override it.
    roles = source.values.get("roles")
    for name, role in roles.items() if isinstance(roles, dict) else ():
        if name.upper() in BUILT_IN_ROLES and isinstance(role, dict) and "model" in role:
            source.values[f"model_{name.lower()}"] = str(role["model"])
    return source


def _text_of(path: Path) -> str:
    try:
        return read_text(path) if path.is_file() else ""
    except OSError as error:
        raise unreadable(path, error) from error


def _is_given(field: str, value: object) -> bool:
    """An empty value leaves a setting unset, except that it turns the embedder off."""
    return field == "model_embed" or not isinstance(value, str) or bool(value.strip())


def _variables(source: str, variables: Iterable[tuple[str, str, int | None]]) -> Source:
    known = {variable_name(field) for field in Settings.model_fields}
    given, lines = dict[str, str | None](), {}
    for name, value, line in variables:
        given[name.lower()], lines[name.upper()] = value, line
        if name.upper() in known:
            continue
        meant = spelling.meant_field(name, in_environment=line is None)
        variable = meant and variable_name(meant)
        if name.upper().startswith("STRELKA_") or (variable and variable not in os.environ):
            _warn_unknown(name, f"{source}, line {line}" if line else source, variable)
    reader = EnvSettingsSource(Settings)
    reader.env_vars = given
    values = {field: value for field, value in reader().items() if _is_given(field, value)}
    return Source(source, values, lambda key: lines.get(variable_name(key[0])))


@cache  # settings are read more than once in a run
def _warn_unknown(name: str, where: str, meant: str | None) -> None:
    hint = f" Did you mean {meant}?" if meant else ""
    log.warning("%s in %s is not a setting, and is ignored.%s", name, where, hint)


def _parse_toml(path: Path, text: str) -> dict[str, Any]:
    if deep := _TOO_DEEP.search(text):
        line = text.count("\n", 0, deep.end()) + 1
        raise InputError(f"{path}, line {line}: nested more than {MAX_DEPTH} levels deep.")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        problem, _, position = str(error).partition(" (at ")
        remedy = next((fix for cause, fix in _REMEDIES.items() if re.match(cause, problem)), "")
        found = re.match(r"line (\d+)", position)
        line = int(found[1]) if found else text.rstrip().count("\n") + 1
        raise InputError(f"{path}, line {line}: not valid TOML ({problem}).{remedy}") from None


def _toml_line(text: str, key: Sequence[str]) -> int | None:
    """tomllib keeps no positions: a key is on the last line naming it that nothing above sets."""
    if not _has(tomllib.loads(text), key):
        return None
    lines, found = text.split("\n"), None
    for at, line in enumerate(lines):
        if spelling.field_name(key[-1]) in spelling.field_name(line):
            with suppress(tomllib.TOMLDecodeError):  # the line is inside a value
                if _has(tomllib.loads("\n".join(lines[:at])), key):
                    break
                found = at + 1
    return found


def _has(table: object, key: Sequence[str]) -> bool:
    if not key or not isinstance(table, dict):
        return not key
    wanted = spelling.field_name(key[0])
    return any(spelling.field_name(name) == wanted and _has(table[name], key[1:]) for name in table)


def _rag_mode(table: object, source: Source) -> object:
    given = table if isinstance(table, dict) else {}

    def error(problem: str, *key: str) -> InputError:
        return InputError(f"[rag] in {source.where('rag', *key)}{problem}")

    if missing := " and ".join(key for key in ("enable", "mode") if key not in given):
        raise error(f' is missing {missing}. For example: enable = true and mode = "llm".')
    if unknown := given.keys() - {"enable", "mode"}:
        raise error(f" has no setting {min(unknown)}. Remove it.", min(unknown))
    if not isinstance(given["enable"], bool):
        raise error(": enable must be true or false, without quotes.", "enable")
    if str(given["mode"]).strip().lower() not in ("command", "llm", "off"):
        raise error(': mode must be "command", "llm" or "off".', "mode")
    return given["mode"] if given["enable"] else "off"
