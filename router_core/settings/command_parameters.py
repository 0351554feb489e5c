"""A command's parameters: the values that each allows, and the `{name}` that stands for it."""

import re
from collections.abc import Iterator, Mapping
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StrictInt, model_validator

MAX_VALUE_CHARS = 200
_MAX_INTEGER = 2**63
_PLAIN_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.:@-]*")
_SHELL_SAFE = re.compile(r"[A-Za-z0-9_/.][A-Za-z0-9_/.:@,-]*")
NAME = r"[A-Za-z_][A-Za-z0-9_]*"
# Go's `{{end}}` and an escaped `\{name}` are only text.
_GO_ACTION = r"\{\{(?:(?!\{\{).)*?\}\}"
_BRACES = re.compile(rf"{_GO_ACTION}|\\(?P<escaped>\{{{NAME}\}})|\{{(?P<name>{NAME})\}}")


class ParameterTable(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    type: Literal["string", "integer"] = "string"
    description: str = Field(default="", max_length=300)
    choices: tuple[str, ...] = ()
    pattern: str | None = None
    min: StrictInt = 0
    max: StrictInt | None = None
    optional: bool = False
    default: object = None

    @property
    def required(self) -> bool:
        return not self.optional and self.default is None

    @property
    def may_be_omitted(self) -> bool:
        return self.optional and self.default is None

    @property
    def has_fixed_values(self) -> bool:
        """Whether the model can only pick a number or one of the owner's choices."""
        return self.type == "integer" or bool(self.choices)

    @property
    def is_shell_safe(self) -> bool:
        return self.pattern is None and all(map(_SHELL_SAFE.fullmatch, self.choices))

    def as_text(self, value: object) -> str:
        """Returns the checked value. A `ValueError` says what it must be, without quoting it."""
        return self._integer(value) if self.type == "integer" else self._string(value)

    def _integer(self, value: object) -> str:
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        most = _MAX_INTEGER if self.max is None else self.max
        if type(value) is not int or not self.min <= value <= most:
            end = "up" if self.max is None else f"to {self.max}"
            raise ValueError(f"must be a whole number from {self.min} {end}")
        return str(value)

    def _string(self, value: object) -> str:
        if self.choices and value not in self.choices:
            raise ValueError(f"must be one of: {', '.join(self.choices)}")
        if not isinstance(value, str) or not 0 < len(value) <= MAX_VALUE_CHARS:
            raise ValueError(f"must be a string of 1 to {MAX_VALUE_CHARS} characters")
        # This also keeps out the invisible marks that could disguise a line shown for approval.
        if not value.isprintable():
            raise ValueError("must be one line, without control characters")
        if value[0] in "@ ":
            raise ValueError("must not start with a space, or with @, which may name a file")
        if self.choices:
            return value
        if ".." in value.split("/"):
            raise ValueError("must not have .. as a part of a path")
        if self.pattern is None and not _PLAIN_NAME.fullmatch(value):
            raise ValueError(
                "must be one name of Latin letters, digits and _.:@- that starts with a letter,"
                " a digit or _"
            )
        if self.pattern is not None and not re.fullmatch(self.pattern, value):
            raise ValueError(f"must match {self.pattern}")
        return value

    @model_validator(mode="after")
    def _check(self) -> Self:
        given = self.model_fields_set
        if self.type == "integer" and given & {"choices", "pattern"}:
            raise ValueError('choices and pattern are for type = "string"; use min and max')
        if self.type == "string" and given & {"min", "max"}:
            raise ValueError('min and max need type = "integer"')
        if {"choices", "pattern"} <= given:
            raise ValueError("give choices or a pattern, not both")
        if "choices" in given and not self.choices:
            raise ValueError("choices is empty; list the values that are allowed")
        if self.max is not None and self.max < self.min:
            raise ValueError(f"max is less than min, which is {self.min}")
        try:
            re.compile(self.pattern or "")
        except re.error as error:
            raise ValueError(f"pattern is not a regular expression: {error.msg}") from None
        for choice in self.choices:
            self._check_configured("each choice", choice)
        if self.default is not None:
            self._check_configured("default", self.default)
        return self

    def _check_configured(self, what: str, value: object) -> None:
        try:
            self.as_text(value)
        except ValueError as error:
            raise ValueError(f"{what} {error}") from None


def placeholders(argument: str) -> Iterator[tuple[str, str]]:
    """Yields each parameter's name, with the text before it."""
    for match in _BRACES.finditer(argument):
        if match["name"]:
            yield match["name"], argument[: match.start()]


def names_in(*arguments: str) -> list[str]:
    return [name for argument in arguments for name, _ in placeholders(argument)]


def fill(argument: str, values: Mapping[str, str]) -> str:
    """Substitutes the values in one pass, so that braces in a value stay text."""
    return _BRACES.sub(
        lambda match: values[match["name"]] if match["name"] else match["escaped"] or match[0],
        argument,
    )
