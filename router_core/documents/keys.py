"""Takes private keys out of a file's text, so that none is stored or quoted. Pure."""

import re
from collections.abc import Sequence

_MARK = "…"
_SEPARATOR = "\0"  # which cleaned text never has
_BASE64 = "[A-Za-z0-9+/=]"
_KEY_LINES = rf"({_BASE64}{{32,}}+(?:[\s\0]++{_BASE64}{{16,}}+)*+)"
# Comments may stand before a key's lines, and quotation marks or escaped breaks between them.
_GAP = r"(?s:(?!-----END).){0,300}?"
_ARMOURED = rf"({_GAP}{_BASE64}{{32,}}+(?:{_GAP}{_BASE64}{{16,}}+)*+)"
# Each with the key's own characters, so that a note on how keys look stays as it is.
_KEYS = [
    re.compile(pattern)
    for pattern in (
        r"BEGIN (?:[A-Z0-9 ]{0,30}PRIVATE KEY|OpenVPN Static key)" + _ARMOURED,
        r"Private-Lines: \d++[\s\0]++" + _KEY_LINES,  # PuTTY
        r"PrivateKey *+= *+([A-Za-z0-9+/]{43}=)",  # WireGuard
        r"AGE-SECRET-KEY-1([A-Z0-9]{58})",
        rf"client-key-data: *+({_BASE64}{{32,}})",  # Kubernetes
    )
]
_KEY_RUN = re.compile(f"{_BASE64}{{16,}}")


def without_keys(parts: Sequence[str]) -> tuple[list[str], bool]:
    """The pages or paragraphs, with their lines in place, and whether they had a key."""
    text = whole = _SEPARATOR.join(parts)
    for key in _KEYS:
        text = key.sub(_masked, text)
    return (list(parts), False) if text == whole else (text.split(_SEPARATOR), True)


def _masked(found: re.Match[str]) -> str:
    return found[0].removesuffix(found[1]) + _KEY_RUN.sub(_MARK, found[1])
