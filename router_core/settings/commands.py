"""The `[tools.commands.NAME]` tables of `strelka.toml`."""

import re
from collections.abc import Mapping
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, StrictInt, field_validator, model_validator

from router_core.settings.command_parameters import (
    NAME,
    ParameterTable,
    fill,
    names_in,
    placeholders,
)
from router_core.settings.launchers import check_launchers
from router_core.settings.roles import Text

_OPTION_MARKS = ("-", "+")


class CommandTable(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    description: Text = Field(max_length=500)
    run: tuple[str, ...]
    read_only: bool = False
    in_groups: bool | None = None
    """With None, `tools.in_groups` decides."""
    words: tuple[Text, ...] = ()
    seconds: float = Field(default=30, gt=0, le=3600)
    ok_codes: tuple[Annotated[StrictInt, Field(ge=0, le=255)], ...] = (0,)
    env: dict[str, str] = Field(default={}, repr=False)
    parameters: dict[str, ParameterTable] = {}

    def argument_list(self, given: Mapping[str, object]) -> list[str]:
        """Returns the program and its arguments. A `ValueError` says how to correct a value."""
        if given.keys() - self.parameters.keys():
            raise ValueError(
                f"it takes only these parameters: {', '.join(self.parameters) or 'none'}"
            )
        values = {}
        for name, parameter in self.parameters.items():
            # Small models often send an empty value for what they mean to leave out.
            value = parameter.default if given.get(name) in (None, "") else given[name]
            if value is not None:
                values[name] = self._as_text(name, value)
            elif parameter.required:
                raise ValueError(f"{name} is required")
        return [fill(each, values) for each in self.run if values.keys() >= set(names_in(each))]

    def _as_text(self, name: str, value: object) -> str:
        try:
            text = self.parameters[name].as_text(value)
        except ValueError as error:
            raise ValueError(f"{name} {error}") from None
        if text.startswith(_OPTION_MARKS) and self._starts_a_word(name):
            raise ValueError(f"{name} must not start with - or +, which would make it an option")
        return text

    def _starts_a_word(self, name: str) -> bool:
        # After a space or a quote too, because the remote shell of ssh splits an argument again.
        found = (each for argument in self.run for each in placeholders(argument))
        return any(each == name and before[-1:] in " \t'\"" for each, before in found)

    @field_validator("run", mode="before")
    @classmethod
    def _check_is_list(cls, run: object) -> object:
        if isinstance(run, str) or not run:
            raise ValueError(
                'there is no shell, so list the program and each argument: ["zpool", "status"]'
            )
        return run

    @field_validator("run")
    @classmethod
    def _check_program(cls, run: tuple[str, ...]) -> tuple[str, ...]:
        if any("\0" in argument for argument in run):
            raise ValueError("an argument cannot hold a NUL character")
        if not run[0].startswith("/") and not re.fullmatch(r"[^\s/]+", run[0]):
            raise ValueError(
                "the first string must be only a program's name or its full path, from /;"
                " give each argument a string of its own"
            )
        return run

    @field_validator("ok_codes")
    @classmethod
    def _check_codes(cls, codes: tuple[int, ...]) -> tuple[int, ...]:
        if not codes:
            raise ValueError("list the exit codes that mean success, as in [0, 3]")
        return codes

    @field_validator("env")
    @classmethod
    def _check_env(cls, env: dict[str, str]) -> dict[str, str]:
        if not all(re.fullmatch(NAME, name) and "\0" not in env[name] for name in env):
            raise ValueError("name a variable with Latin letters, digits or _, and give it no NUL")
        return env

    @model_validator(mode="after")
    def _check_parameters(self) -> Self:
        used = names_in(*self.run)
        for name in used:
            if name not in self.parameters:
                raise ValueError(
                    f"run has {{{name}}}, but there is no parameters.{name}; declare it,"
                    f" or write '\\{{{name}}}' in single quotes to pass the braces on"
                )
        for name, parameter in self.parameters.items():
            if not re.fullmatch(NAME, name):
                raise ValueError(f"{name} cannot name a parameter: use Latin letters, digits or _")
            if name not in used:
                raise ValueError(f"the parameter {name} is not used; put {{{name}}} in run")
            lowest = parameter.min if parameter.type == "integer" else None
            for value in (*parameter.choices, parameter.default, lowest):
                if value is not None:
                    self._as_text(name, value)
        check_launchers(self.run, self.parameters)
        for index, argument in enumerate(self.run):
            for name, before in placeholders(argument):
                self._check_not_an_option(name, before)
                if self.parameters[name].may_be_omitted:
                    self._check_can_be_omitted(name, index)
        return self

    def _check_not_an_option(self, name: str, before: str) -> None:
        word = re.split(r"[\s'\"]", before)[-1]
        in_value = re.match(r"[-+][\w.-]+=", before) or re.match(r"[-+][\w.-]+=", word)
        if in_value or not word.startswith(_OPTION_MARKS):
            return
        # `-n{lines}` is sound, but free text after `-n` could be read as more flags.
        if not (re.fullmatch(r"-[A-Za-z]", word) and self.parameters[name].has_fixed_values):
            raise ValueError(
                f'{{{name}}} would be part of an option\'s name; write "--option={{{name}}}",'
                f' or "-o", "{{{name}}}"'
            )

    def _check_can_be_omitted(self, name: str, index: int) -> None:
        if set(names_in(self.run[index])) != {name}:
            raise ValueError(
                f"the optional {{{name}}} shares an argument with another parameter,"
                " which would be lost with it; give it a default"
            )
        follows_option = re.fullmatch(r"--?\w[\w-]*", self.run[index - 1])
        if follows_option and self.run[index + 1 :] and not self.run[index].startswith("-"):
            raise ValueError(
                f"without the optional {{{name}}}, the option before it could take the next"
                f' argument; write "--option={{{name}}}", put it last, or give it a default'
            )
