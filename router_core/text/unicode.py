"""Unicode normalisation in linear time."""

import re
import unicodedata
from typing import Literal

# Python sorts a run of combining marks in quadratic time, and no language has a run this long.
_MANY_MARKS = re.compile(r"((?:[^\0-\u02ff\w\s]|[\uff9e\uff9f]){64})")
_SHORT = 1000


def composed(text: str, form: Literal["NFC", "NFKC"] = "NFC") -> str:
    if len(text) < _SHORT:
        return unicodedata.normalize(form, text)
    if unicodedata.is_normalized(form, text):
        return text
    return "".join(unicodedata.normalize(form, part) for part in _MANY_MARKS.split(text))
