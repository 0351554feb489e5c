"""Parses code blocks. Placeholders and fragments are filled in first, since they are no fault."""

import ast
import json
import re
import shutil
import subprocess
import tomllib
import warnings
from collections.abc import Callable
from textwrap import dedent, indent

import yaml

from router_core.verify.blocks import Block

_PLACEHOLDER = re.compile(r"(?<![<\\])<[^\W\d][\w./:@|,'-]*(?: [\w./:@|,'-]+){0,6}>")
_TEMPLATE_LINE = re.compile(r"^[ \t]*(?:\{\{.*\}\}|\{%.*%\})[ \t]*$", re.MULTILINE)
_TEMPLATE = re.compile(r"\$?\{\{(?:(?!\{\{).)*?\}\}|\$\{[\w:?-]+\}")
_ELLIPSIS_LINE = re.compile(r"^[ \t]*[(\[]?(?:\.\.\.|…)[^\n]*$", re.MULTILINE)
_PROMPT = re.compile(r"(?:\[?[\w.-]+@[\w.-]+[^$#\n]{0,60}[$#]|\$|%) (.*)")
_JSON_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_OUTPUT_OR_NEWER_PYTHON = re.compile(
    r"^(?:Traceback \(|\w+Error: |type \w.* =|[^\S\n]*(?:def|class) \w+\[)", re.MULTILINE
)
_QUOTE_IN_BRACES = re.compile(r"""\{[^{}'"]*+['"].{0,200}\}""")
_SHELL_ERROR = re.compile(r"^(?>.*?line (\d+): )(.*(?:syntax|unexpected|expected).*)", re.MULTILINE)


def syntax_error(block: Block) -> str | None:
    """Returns the parser's error, if the block is in a known language and does not parse."""
    check = _CHECKS.get(block.language)
    try:
        return check(block.code) if check else None
    except (RecursionError, MemoryError):
        return None


def _python(code: str) -> str | None:
    if _OUTPUT_OR_NEWER_PYTHON.search(code):
        return None
    if re.search("^>>>", code, re.MULTILINE):
        code = "\n".join(re.findall(r"^(?:>>>|\.\.\.) ?(.*)", code, re.MULTILINE))
    code = re.sub(r"^(?:[!%$]|pip3? install|python3? [\w-]).*", "", code, flags=re.MULTILINE)
    filled = _PLACEHOLDER.sub("x", code).replace("…", "...")
    filled = re.sub(r"^([ \t]*)\.\.\. \w.*", r"\1...", filled, flags=re.MULTILINE)
    # A comment that stands for a body, and "..." that stands for more arguments or items.
    filled = re.sub(r"^([ \t]*)(\S.*:[ \t]*\n+\1[ \t]+)#", r"\1\2pass #", filled, flags=re.M)
    filled = re.sub(r",\s*\.\.\.,?(?=\s*[)}])|(?<=\w\()\.\.\.(?=\))", "", filled)
    readings = (
        filled,
        f"{filled}\n{' ' * 40}pass",
        f"{filled}\ndef f(): pass",
        f"if x: pass\n{filled}",
        f"try: pass\n{filled}",
        f"if x:\n{indent(filled, ' ')}",
        f"{{\n{filled}\n}}",
    )
    try:
        _parse_python(code)
    except (SyntaxError, ValueError) as error:
        newer_f_string = "f-string" in str(error) and _QUOTE_IN_BRACES.search(code)
        if not (newer_f_string or any(_parses(_parse_python, each) for each in readings)):
            return str(error).replace("<unknown>, ", "")
    return None


def _parse_python(code: str) -> None:
    with warnings.catch_warnings(action="ignore"):
        ast.parse(code)


def _json(code: str) -> str | None:
    def outside_strings(pattern: str, replacement: str, text: str) -> str:
        either = re.compile(f"({_JSON_STRING})|{pattern}")
        return either.sub(lambda match: match[1] or replacement, text)

    code = re.sub(r"\A(?:GET|PUT|POST|PATCH|DELETE|HTTP/)[^{\[]*", "", code)
    code = outside_strings(r"//.*|#.*|/\*[\s\S]*?(?:\*/|\Z)", "", code)
    variables = rf"{_PLACEHOLDER.pattern}|{_TEMPLATE.pattern}|\$\w+|\b[A-Z]+(?:_[A-Z]+)+\b"
    code = outside_strings(rf"{variables}|(?<=:)\s*(?:\.\.\.|…)", "0", code)
    code = outside_strings(
        r"(?:\.\.\.|…)\s*,|(?:,|(?<!\s))\s*+(?:\.\.\.|…)(?=\s*(?:[}\]]|$))", "", code
    )
    code = outside_strings(r"\.\.\.|…", "", code).strip().removesuffix(",")
    several = re.sub(r"(?<=[}\]])\s*\n(?=[{\[])", ",", code)
    try:
        json.loads(code)
    except ValueError as error:
        if not any(_parses(json.loads, each) for each in (f"{{{code}}}", f"[{several}]")):
            return str(error)
    return None


def _yaml(code: str) -> str | None:
    if re.search(r"\{\{-? *(?:if|range|with)\b|\{% *(?:if|for)\b", code):
        return None  # its branches are not meant to parse together
    try:
        # Events only: no tag is constructed, and an alias may point outside the fragment.
        list(yaml.parse(_filled(code), yaml.SafeLoader))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        return f"{error.problem} (line {line})"
    except yaml.YAMLError:
        pass
    return None


def _toml(code: str) -> str | None:
    code = re.sub(r"(?<=[=,\[])\s*(?:\.\.\.|…|[A-Z]+(?:_[A-Z]+)+\b)", " 0", _filled(code))
    try:
        tomllib.loads(code)
    except tomllib.TOMLDecodeError as error:
        return str(error)
    return None


def _filled(code: str) -> str:
    code = _ELLIPSIS_LINE.sub("", _TEMPLATE_LINE.sub("", code))
    return dedent(_PLACEHOLDER.sub("0", _TEMPLATE.sub("0", code)))


def _shell(code: str) -> str | None:
    if not (bash := shutil.which("bash")):
        return None
    code = _PLACEHOLDER.sub("x", _typed_commands(code))
    code = re.sub(r"\b(then|else|do)\n(\s*)#", r"\1\n\2: #", code)
    code = re.sub(r"(\{)\n(\s*)#", r"\1\n\2: #", code)
    if re.fullmatch(r".*(?:\bthen|\bdo|\bin|\{)\s*", code):
        return None  # one line out of a script
    # The bash of macOS predates these spellings.
    code = re.sub(r";;?&", ";;", code).replace("&>>", ">>").replace("|&", "|")
    try:
        # With -n bash reads and executes nothing; with no environment it loads no start-up file.
        parsed = subprocess.run(
            [bash, "--norc", "--noprofile", "-O", "extglob", "-n"],
            input=code.encode(errors="replace"),
            capture_output=True,
            env={},
            timeout=5,
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    error = _SHELL_ERROR.search(parsed.stderr.decode(errors="replace"))
    if parsed.returncode == 0 or not error:
        return None
    line = "".join(code.split("\n")[int(error[1]) - 1 : int(error[1])])
    # Output, SQL and configuration get labelled as shell too, and trip over their brackets.
    is_command = re.match(r"\s*(?:echo|printf|if|elif|for|while|find|\w+ ?=|\[)", line)
    if re.search(r"token `[()]'", error[2]) and "(" in line and not is_command:
        return None
    return f"{error[2]} (line {error[1]})"


def _typed_commands(code: str) -> str:
    """Returns only the commands of a transcript: what follows its prompts."""
    lines = code.split("\n")
    if not any(_PROMPT.match(line) for line in lines):
        return code
    typed: list[str] = []
    for line in lines:
        if prompted := _PROMPT.match(line):
            typed.append(prompted[1])
        elif typed and (typed[-1].endswith(("\\", "|", "&&")) or line.startswith("> ")):
            typed.append(line.removeprefix("> "))
    return "\n".join(typed)


def _parses(parse: Callable[[str], object], code: str) -> bool:
    try:
        parse(code)
    except (SyntaxError, ValueError):
        return False
    return True


_CHECKS: dict[str, Callable[[str], str | None]] = {
    **dict.fromkeys(("python", "python3", "py"), _python),
    **dict.fromkeys(("bash", "sh", "shell"), _shell),
    **dict.fromkeys(("yaml", "yml"), _yaml),
    "json": _json,
    "toml": _toml,
}
