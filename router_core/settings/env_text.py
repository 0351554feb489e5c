"""Reads a `.env` file as people write it by hand."""

import io
import re
from collections.abc import Iterator
from pathlib import Path

from dotenv.parser import parse_stream

from router_core.errors import InputError

# dotenv takes quadratic time over a run of blanks, and no value needs one this long.
_MANY_BLANKS = re.compile(r"[^\S\n]{100,}")
_INI_COMMENT = re.compile(r"^[ \t]*+;", re.MULTILINE)
# In double quotes, the \t of "C:\temp" would be read as a tab.
_WINDOWS_PATH = re.compile(r"""=[ \t]*+"[A-Za-z]:\\(?!\\)[^"\n]*+"(?=[ \t]*+(?:[#;\n]|\Z))""")
_AFTER_QUOTES = re.compile(r"""^([\w \t]++=[ \t]*+(?:"[^"\n]*+"|'[^'\n]*+'))[ \t]*+;$""", re.M)
_SECOND_SETTING = re.compile(r";\s*+(?:STRELKA|TELEGRAM|OLLAMA)_\w++\s*+=", re.IGNORECASE)


def read_env(path: Path, text: str) -> Iterator[tuple[str, str, int]]:
    """Each name, its value and its line."""
    text = _MANY_BLANKS.sub(" ", text)
    text = _WINDOWS_PATH.sub(lambda found: found[0].replace("\\", "\\\\"), text)
    text = _AFTER_QUOTES.sub(r"\1", _INI_COMMENT.sub("#", text))
    for binding in parse_stream(io.StringIO(text)):
        written = binding.original.string
        line = binding.original.line + written[: len(written) - len(written.lstrip())].count("\n")
        if binding.error or (binding.key is not None and binding.value is None):
            raise InputError(f"{path}, line {line}: expected NAME=value, or a # comment.")
        if binding.key is None or binding.value is None:
            continue
        is_ours = binding.key.upper().startswith(("STRELKA_", "TELEGRAM_", "OLLAMA_"))
        if is_ours and _SECOND_SETTING.search(binding.value):
            raise InputError(f"{path}, line {line}: put each setting on a line of its own.")
        # Only a token of the owner's own making can end in a semicolon.
        may_end_so = binding.key.upper() in ("STRELKA_HTTP_TOKEN", "STRELKA_GUEST_TOKEN")
        yield binding.key, binding.value if may_end_so else binding.value.removesuffix(";"), line
