"""Finds a model that is stuck repeating itself."""

import re

_TAIL = 2400
_MAX_PERIOD = 600


def looping_unit(text: str) -> str | None:
    """What the end of the text repeats, if it does so more than any writer would."""
    tail = text.rstrip()[-_TAIL:][::-1]
    period = 0
    while 0 < (period := tail.find(tail[:12], period + 1)) <= _MAX_PERIOD:
        unit = tail[:period]
        # Rules, padding and rows of zeros are long runs of one thing, and are meant.
        wordy = re.search(r"[^\W\d_]{2}", unit)
        span = max(4 * period, 120) if wordy else max(12 * period, 600)
        if len(tail) >= span and tail[period:span] == tail[: span - period]:
            return unit[::-1].strip()
    return None
