"""Keeps names and quoted text from passing for a prompt's markup. Pure."""

import re

_NAME_CHARS = 200
_LOOKALIKES = str.maketrans("<>[]", "‹›()")
# A model's server reads these as control tokens wherever in a message they stand.
_TEMPLATE_TOKEN = re.compile(
    r"<(?=[|｜][^\s<>]{1,40}>|\w{1,40}\|>|(?:start|end)_of_\w{1,20}>|[be]os>)"
    r"|\[(?=/?(?:INST|SYSTEM_PROMPT|AVAILABLE_TOOLS|TOOL_[A-Z]{1,10})\])"
)
_TAG = re.compile(
    r"<(?=\s*+/?\s*+(?:memory|profile|earlier|relevant_history|documents|think\b|tools\b"
    r"|tool_(?:call|response))|\|)",
    re.IGNORECASE,
)
_QUOTED_LINE = re.compile(r"^>.*", re.MULTILINE)


def escape_name(name: str) -> str:
    """A file's or a person's name, or a heading: on one line, and with no bracket of ours."""
    line = " ".join(name.split()).translate(_LOOKALIKES)
    return line if len(line) <= _NAME_CHARS else f"{line[: _NAME_CHARS - 1]}…"


def escape_quote(text: str) -> str:
    """Quoted text can neither open or close a block, nor hold a chat template's token."""
    return _TAG.sub("‹", _without_tokens(text))


def escape_message(text: str) -> str:
    """Its quotations are escaped in full. The rest keeps its tags, which pasted XML needs."""
    return _QUOTED_LINE.sub(lambda line: escape_quote(line[0]), _without_tokens(text))


def _without_tokens(text: str) -> str:
    return _TEMPLATE_TOKEN.sub(lambda bracket: bracket[0].translate(_LOOKALIKES), text)
