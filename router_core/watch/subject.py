"""The words of an alert by which its machine and its past are searched for. Pure."""

import re

from router_core.prompt.logs import find_error

_LINES, _CHARS = 3, 300
_NOISE = re.compile(r"\d{4}-\d\d-\d\d\S*|\d\d?:\d\d:\d\d\S*|\b[\da-f]{12,}\b|\b\w+=|https?://")


def subject_of(title: str, text: str) -> str:
    lines = [each for each in text.splitlines() if each.strip()]
    errors = [each for each in lines if find_error(each) is not None]
    said = " ".join([title, *dict.fromkeys([*errors, *lines])][: _LINES + 1])
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", _NOISE.sub(" ", said))
    return " ".join(spaced.split())[:_CHARS]
