"""JSON on one line, for whatever reads it line by line."""

import json
import re

from router_core.text.words import storable

# Valid inside a JSON string, these are line ends to many readers.
_LINE_ENDS = re.compile("[\x85\u2028\u2029]")


def json_line(value: object) -> str:
    line = storable(json.dumps(value, ensure_ascii=False))
    return _LINE_ENDS.sub(lambda end: f"\\u{ord(end[0]):04x}", line)
