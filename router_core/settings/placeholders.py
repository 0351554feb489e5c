"""The `{name}` in a command's argument. Go's `{{end}}` and an escaped `\\{name}` are only text."""

import re
from collections.abc import Iterator, Mapping

NAME = r"[A-Za-z_][A-Za-z0-9_]*"
_GO_ACTION = r"\{\{(?:(?!\{\{).)*?\}\}"
_BRACES = re.compile(rf"{_GO_ACTION}|\\(?P<escaped>\{{{NAME}\}})|\{{(?P<name>{NAME})\}}")


def placeholders(argument: str) -> Iterator[tuple[str, str]]:
    """Each name, with the text before it."""
    for match in _BRACES.finditer(argument):
        if match["name"]:
            yield match["name"], argument[: match.start()]


def names_in(*arguments: str) -> list[str]:
    return [name for argument in arguments for name, _ in placeholders(argument)]


def fill(argument: str, values: Mapping[str, str]) -> str:
    """In one pass, so braces in a value mean nothing."""
    return _BRACES.sub(
        lambda match: values[match["name"]] if match["name"] else match["escaped"] or match[0],
        argument,
    )
