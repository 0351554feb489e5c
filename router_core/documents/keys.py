"""Takes private keys out of a file's text, so that none is stored or quoted. Pure.

A search keeps the GIL until it ends, so each one here reads a bounded stretch of the text.
"""

import re
from collections.abc import Sequence

_SEPARATOR = "\0"  # which cleaned text never has
_STEP_CHARS = 100_000
_BASE64 = "[A-Za-z0-9+/=]"
_KEY_RUN = re.compile(f"{_BASE64}{{16,}}")
# Comments may stand before a key's lines, and quotation marks or escaped breaks between them.
_GAP = r"(?s:(?!-----END).){0,300}?"
# By the text that starts it: the pattern of what follows, and that of each further line.
# The first group has the key's own characters, so that a note on how keys look stays as it is.
_KEYS = {
    start: (re.compile(first), re.compile(further))
    for start, first, further in (
        (
            "BEGIN ",
            rf"(?:[A-Z0-9 ]{{0,30}}PRIVATE KEY|OpenVPN Static key)({_GAP}{_BASE64}{{32,}}+)",
            rf"({_GAP}{_BASE64}{{16,}}+)",
        ),
        (  # PuTTY
            "Private-Lines: ",
            rf"\d++[\s\0]++({_BASE64}{{32,}}+)",
            rf"[\s\0]*+({_BASE64}{{16,}}+)",
        ),
        ("PrivateKey", r" *+= *+([A-Za-z0-9+/]{43}=)", "(?!)"),  # WireGuard
        ("AGE-SECRET-KEY-1", r"([A-Z0-9]{58})", "(?!)"),
        ("client-key-data:", rf" *+({_BASE64}{{32,}})", f"({_BASE64}+)"),  # Kubernetes
    )
}


def without_keys(parts: Sequence[str]) -> tuple[list[str], bool]:
    """The pages or paragraphs, with their lines in place, and whether they had a key."""
    text = whole = _SEPARATOR.join(parts)
    for start, (first, further) in _KEYS.items():
        text = _masked(text, start, first, further)
    return (list(parts), False) if text == whole else (text.split(_SEPARATOR), True)


def _masked(text: str, start: str, first: re.Pattern[str], further: re.Pattern[str]) -> str:
    parts, copied, at = list[str](), 0, 0
    while (at := text.find(start, at)) >= 0:
        at += len(start)
        pattern = first
        while found := pattern.match(text, at, at + _STEP_CHARS):
            parts += text[copied : found.start(1)], _KEY_RUN.sub("…", found[1])
            copied = at = found.end()
            pattern = further
    return "".join([*parts, text[copied:]])
