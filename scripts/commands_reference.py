"""The tables of commands: the chat's from its menu, the command line's from its parser."""

import argparse
from collections.abc import Iterator

from bot.commands import COMMANDS
from bot.locales import Texts
from bot.main import _parser
from scripts.markdown import table


def chat_commands() -> str:
    say = Texts("en")
    rows = [
        (
            f"`/{name}`",
            say(f"menu.{name}"),
            "admins" if command.admins_only else "everybody",
            "yes" if command.is_offered(to_admin=True, in_group=True) else "no",
        )
        for name, command in COMMANDS.items()
        if command.listed
    ]
    return table(("Command", "Does", "For", "In groups"), rows)


def command_line() -> str:
    return table(("Command", "Does", "Arguments"), _rows(_parser()))


def _rows(parser: argparse.ArgumentParser) -> Iterator[tuple[str, str, str]]:
    """argparse has no public way to list a parser's arguments."""
    arguments, children = list[argparse.Action](), list[argparse.ArgumentParser]()
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            children += action.choices.values()
        elif not isinstance(action, argparse._HelpAction | argparse._VersionAction):
            arguments.append(action)
    if parser.get_default("action"):
        usage = " ".join([parser.prog, *_usage(parser, arguments)])
        explained = "<br>".join(_explained(each) for each in arguments if each.help)
        yield f"`{usage}`", parser.description or "", explained
    for child in children:
        yield from _rows(child)


def _usage(parser: argparse.ArgumentParser, arguments: list[argparse.Action]) -> Iterator[str]:
    groups = [group._group_actions for group in parser._mutually_exclusive_groups]
    for argument in arguments:
        choices = next((group for group in groups if argument in group), [argument])
        if argument is choices[0]:
            spelt = "|".join(map(_spelt, choices))
            yield spelt if argument.required else f"[{spelt}]"


def _spelt(argument: argparse.Action) -> str:
    value = [] if argument.nargs == 0 else [str(argument.metavar or argument.dest.upper())]
    return " ".join([*argument.option_strings[-1:], *value])


def _explained(argument: argparse.Action) -> str:
    has_default = argument.nargs != 0 and argument.default not in (None, argparse.SUPPRESS)
    default = f"; `{argument.default}` by default" if has_default else ""
    return f"`{_spelt(argument)}`: {argument.help}{default}"
