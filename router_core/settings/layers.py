"""What one source of settings says, and on which lines."""

import logging
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from router_core.errors import InputError
from router_core.settings import spelling
from router_core.settings.env_text import read_env
from router_core.settings.model import Settings, is_given, variable_name
from router_core.settings.toml_text import Key, plain_key, read_toml
from router_core.text.decoding import read_text
from router_core.types import BUILT_IN_ROLES

log = logging.getLogger(__name__)

_FIELDS = {variable_name(name): name for name in Settings.model_fields}
_warned: set[tuple[str, str]] = set()


@dataclass
class Layer:
    source: str
    values: dict[str, Any] = field(default_factory=dict)
    lines: dict[Key, int] = field(default_factory=dict)

    def where(self, *location: object, problem: str = "") -> str:
        """The line of the key in it that the problem mentions, or its own, or its table's."""
        key = tuple(map(plain_key, location))
        mentioned = [(*key, word) for word in re.findall(r"\w+", plain_key(problem))]
        around = [key[:length] for length in range(len(key), 0, -1)]
        line = next((self.lines[each] for each in mentioned + around if each in self.lines), None)
        return f"{self.source}, line {line}" if line else self.source


def environment_layer() -> Layer:
    layer = Layer("the environment")
    for name, value in os.environ.items():
        _take_variable(layer, name, value, None)
    return layer


def env_layer(path: Path) -> Layer:
    layer = Layer(str(path))
    for name, value, line in read_env(path, _text_of(path)):
        _take_variable(layer, name, value, line)
    return layer


def toml_layer(path: Path) -> Layer:
    table, lines = read_toml(path, _text_of(path))
    layer = Layer(str(path), lines={(_bare(key[0]), *key[1:]): at for key, at in lines.items()})
    kinds, given = spelling.fields_of(Settings), dict[str, Any]()
    try:
        for name, value in table.items():
            if not isinstance(value, dict):
                given.pop(_bare(name), None)  # the later one counts, as in `.env`
            spelling.merge(given, _bare(name), value, ())
        if "rag" in given:
            given["rag_mode"] = _rag_mode(given.pop("rag"), layer)
        for name, value in given.items():
            if name not in kinds:
                meant = spelling.closest(name, [*kinds, "rag"]) or spelling.meant_field(name)
                written = next(each for each in table if _bare(each) == name)
                _warn(written, layer.where(name), meant)
            elif is_given(name, value):
                layer.values[name] = spelling.in_our_case(value, kinds[name], (name,))
    except spelling.GivenTwice as twice:
        where = layer.where(*twice.key)
        raise InputError(f"{'.'.join(twice.key)} in {where} is given twice. Keep one.") from None
    _lift_models(layer)
    return layer


def _text_of(path: Path) -> str:
    try:
        return read_text(path) if path.is_file() else ""
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def _bare(name: str) -> str:
    return plain_key(name).removeprefix("strelka_")


def _take_variable(layer: Layer, name: str, value: str, line: int | None) -> None:
    if known := _FIELDS.get(name.upper()):
        layer.values.pop(known, None)
        if is_given(known, value):
            layer.values[known] = value
        if line:
            layer.lines[known,] = line
        return
    meant = spelling.meant_field(name, in_environment=line is None)
    is_slip = spelling.has_prefix(name) or (meant and variable_name(meant) not in os.environ)
    if is_slip and (meant or name.upper().startswith("STRELKA_")):
        where = f"{layer.source}, line {line}" if line else layer.source
        _warn(name, where, meant and variable_name(meant))


def _warn(name: str, where: str, meant: str | None) -> None:
    if (name, where) not in _warned:
        _warned.add((name, where))
        hint = f" Did you mean {meant}?" if meant else ""
        log.warning("%s in %s is not a setting, and is ignored.%s", name, where, hint)


def _lift_models(layer: Layer) -> None:
    """A built-in role's model is its usual setting, so that the environment can override it."""
    roles = layer.values.get("roles")
    for name, role in roles.items() if isinstance(roles, dict) else ():
        if name.upper() in BUILT_IN_ROLES and isinstance(role, dict) and "model" in role:
            layer.values[setting := f"model_{name.lower()}"] = role["model"]
            if line := layer.lines.get(("roles", name.lower(), "model")):
                layer.lines[setting,] = line


def _rag_mode(table: object, layer: Layer) -> object:
    given = {key.lower(): value for key, value in table.items()} if isinstance(table, dict) else {}
    example = 'For example: enable = true and mode = "llm".'

    def error(problem: str, *key: str) -> InputError:
        return InputError(f"[rag] in {layer.where('rag', *key)}{problem}")

    if missing := [key for key in ("enable", "mode") if key not in given]:
        raise error(f" is missing {' and '.join(missing)}. {example}")
    if unknown := given.keys() - {"enable", "mode"}:
        raise error(f" has no setting {min(unknown)}. Remove it.", min(unknown))
    if not isinstance(given["enable"], bool):
        raise error(": enable must be true or false, without quotes.", "enable")
    if str(given["mode"]).strip().lower() not in ("command", "llm", "off"):
        raise error(': mode must be "command", "llm" or "off".', "mode")
    return given["mode"] if given["enable"] else "off"
