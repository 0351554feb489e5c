"""Refuses a parameter that a well-known program would run, as code or as another program.

It catches an owner's mistake. What an unknown program does with an argument cannot be known here.
"""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from router_core.settings.command_parameters import ParameterTable, names_in

_Parameters = Mapping[str, ParameterTable]


@dataclass(frozen=True)
class _Syntax:
    """The options and operands before a wrapped command. An unlisted option may take a value."""

    flags: str = ""
    with_value: str = ""
    operands: int = 0


_WRAPPERS = {
    **dict.fromkeys(("sudo", "doas"), _Syntax("AbEHknPS", "CDgu")),
    **dict.fromkeys(("timeout", "chroot", "taskset", "chrt", "flock", "gosu"), _Syntax(operands=1)),
    **dict.fromkeys(("nice", "ionice"), _Syntax(with_value="cn")),
    **dict.fromkeys(("nohup", "setsid", "stdbuf", "time", "exec", "command", "busybox"), _Syntax()),
    **dict.fromkeys(("nsenter", "unshare", "setpriv", "runuser", "pkexec", "run0"), _Syntax()),
    **dict.fromkeys(("systemd-run", "lxc-attach", "strace", "firejail", "npx", "uvx"), _Syntax()),
    "sshpass": _Syntax("e", "fp"),
    "env": _Syntax("i", "Cu"),
}
_SSH = _Syntax("46AaCknqTtvx", "BbcEFIiJlmoOpS", operands=1)
_CONTAINER_EXEC = _Syntax("diqtT", "cenuvw", operands=1)
_CONTAINER_TOOLS = {"docker", "docker-compose", "podman", "nerdctl", "kubectl", "lxc", "incus"}
_CONTAINER_TOOLS |= {"pct", "qm", "ip"}
_PROJECT_RUNNERS = {"uv", "pipx", "poetry", "npm"}
_SHELLS = {"sh", "bash", "dash", "ash", "zsh", "ksh"}
_INTERPRETERS = {
    **dict.fromkeys(_SHELLS, _Syntax("celux", "oO")),
    **dict.fromkeys(("python", "pypy"), _Syntax("BcEImOqsSu", "WX")),
    **dict.fromkeys(("awk", "gawk", "mawk"), _Syntax("f", "Fv")),
    **dict.fromkeys(("perl", "ruby", "node", "nodejs", "sed", "lua"), _Syntax("eEnpw")),
    **dict.fromkeys(("php", "fish", "csh", "tcsh", "tclsh", "expect", "Rscript"), _Syntax()),
}
_ALL_CODE = {"su", "sg", "eval", "watch", "script", "xargs", "parallel", "tmux", "screen", "pwsh"}
_QUERY_CLIENTS = {"psql", "mysql", "mariadb", "sqlite", "redis-cli", "mongosh"}
_WITH_SUBCOMMANDS = (
    _CONTAINER_TOOLS | _PROJECT_RUNNERS | {"systemctl", "zpool", "zfs", "git", "apt"}
)
_FIND_RUNS = {"-exec", "-execdir", "-ok", "-okdir"}
_CODE_OPTION = re.compile(r"(--[\w-]*(command|exec|eval|rsh|entrypoint)|\w+Command)(=|$)")
_OWN_SHELL = {
    "sudo": r"-[AbEHknPS]*[is].*|--shell|--login",
    "env": r"-[iv]*S.*|--split-string.*",
    "flock": r"-\w*c",
    "runuser": r"-\w*c",
}
_INTO_SCRIPT = "put the code in a script, and give the parameter to it as an argument"


def check_launchers(run: Sequence[str], parameters: _Parameters) -> None:
    if not names_in(*run):
        return
    _refuse(run[:1], "would choose the program; name it, with -- before it if it follows options")
    program = PurePosixPath(run[0]).name
    if program not in _WRAPPERS:
        program = program.rstrip("0123456789.")
    rest = run[1:]
    if program in _ALL_CODE or _starts_a_shell(program, rest):
        _refuse(rest, f"would be run as a command by {program}; {_INTO_SCRIPT}")
    for index, argument in enumerate(rest):
        if option := _CODE_OPTION.match(argument):
            value = argument if "=" in argument else "".join(rest[index + 1 : index + 2])
            _refuse([value], f"would be run by {option[1]}; {_INTO_SCRIPT}")
        if argument in _FIND_RUNS:
            check_launchers(rest[index + 1 :], parameters)
    verb = next((index for index, word in enumerate(rest) if word in ("exec", "run")), None)
    if program in _WITH_SUBCOMMANDS:
        subcommand = [word for word in rest if not word.startswith("-")][:1]
        _require_choices(subcommand, parameters, f"would choose what {program} does")
    if program in _QUERY_CLIENTS:
        _require_choices(rest, parameters, f"may be read as a query by {program}")
    elif program in _INTERPRETERS:
        _check_interpreter(program, rest)
    elif program == "ssh":
        for command in _wrapped(program, rest, _SSH, parameters):
            _check_remote(command, parameters)
    elif program in _WRAPPERS:
        for command in _wrapped(program, rest, _WRAPPERS[program], parameters):
            check_launchers(command, parameters)
    elif verb is not None and program in _CONTAINER_TOOLS | _PROJECT_RUNNERS:
        syntax = _CONTAINER_EXEC if program in _CONTAINER_TOOLS else _Syntax()
        if rest[verb] == "run":
            for command in _wrapped(program, rest[verb + 1 :], _Syntax(syntax.flags), parameters):
                _refuse(command[:1], f"would choose what {program} runs; name it")
        for command in _wrapped(program, rest[verb + 1 :], syntax, parameters):
            check_launchers(command, parameters)


def _starts_a_shell(program: str, arguments: Sequence[str]) -> bool:
    if program not in _OWN_SHELL:
        return False
    end = max(
        start for start, _ in _command_starts(arguments, _WRAPPERS[program], assignments=True)
    )
    return any(re.fullmatch(_OWN_SHELL[program], option) for option in arguments[:end])


def _command_starts(
    arguments: Sequence[str], syntax: _Syntax, *, assignments: bool
) -> Iterator[tuple[int, tuple[int, ...]]]:
    """Yields each index at which the wrapped command may start, with the operands' indexes."""
    states: set[tuple[int, tuple[int, ...]]] = {(0, ())}
    while states:
        index, operands = state = min(states)
        states.remove(state)
        if index >= len(arguments):
            yield len(arguments), operands
        elif (argument := arguments[index]).startswith(("-", "+")):
            states |= {(index + width, operands) for width in _widths(argument, syntax)}
        elif assignments and re.match(r"\w+=", argument):
            states.add((index + 1, operands))
        elif len(operands) < syntax.operands:
            states.add((index + 1, (*operands, index)))
        else:
            yield state


def _widths(option: str, syntax: _Syntax) -> tuple[int, ...]:
    letters = option[1:].lstrip(syntax.flags)
    if letters in ("", "-") or "=" in option or option == "--rm":
        return (1,)
    if letters[0] in syntax.with_value:
        return (2,) if len(letters) == 1 else (1,)
    return (1, 2)


def _wrapped(
    program: str, arguments: Sequence[str], syntax: _Syntax, parameters: _Parameters
) -> Iterator[Sequence[str]]:
    for start, operands in _command_starts(
        arguments, syntax, assignments=program in ("env", "sudo")
    ):
        own = [word for index, word in enumerate(arguments[:start]) if index not in operands]
        _refuse(own, f"would set up {program} itself; fix its options, and end them with --")
        for name in names_in(*arguments[:start]):
            if parameters[name].may_be_omitted:
                raise ValueError(f"without {{{name}}}, {program} would run the wrong argument")
        yield arguments[start:]


def _check_interpreter(program: str, arguments: Sequence[str]) -> None:
    problem = f"would be run as code by {program}; {_INTO_SCRIPT}"
    for start, _ in _command_starts(arguments, _INTERPRETERS[program], assignments=False):
        _refuse(arguments[: start + 1], problem)
        if program in _SHELLS or program in ("python", "pypy"):
            continue
        # The others take more code after the first piece, as in `sed -e A -e B`.
        for index in range(start + 1, len(arguments)):
            if arguments[index] == "--":
                break
            if arguments[index].startswith("-"):
                _refuse(arguments[index : index + 2], problem)


def _check_remote(command: Sequence[str], parameters: _Parameters) -> None:
    for name in names_in(*command):
        if not parameters[name].is_shell_safe:
            raise ValueError(
                f"ssh hands {{{name}}} to a shell; remove its pattern, or give it choices"
                " without spaces or special characters"
            )
    for part in re.split(r"[;&|()`\n]", " ".join(command)):
        try:
            words = shlex.split(part)
        except ValueError:
            _refuse(command, f"is in a remote command too intricate to check; {_INTO_SCRIPT}")
            return
        while words and re.fullmatch(r"\w+=.*|if|then|else|elif|do|while|until|[!{]", words[0]):
            _refuse([words.pop(0)], "would set a variable of the remote shell")
        check_launchers(words, parameters)


def _require_choices(arguments: Sequence[str], parameters: _Parameters, problem: str) -> None:
    for name in names_in(*arguments):
        if not parameters[name].has_fixed_values:
            raise ValueError(f"{{{name}}} {problem}; give it choices")


def _refuse(arguments: Sequence[str], problem: str) -> None:
    if names := names_in(*arguments):
        raise ValueError(f"{{{names[0]}}} {problem}")
