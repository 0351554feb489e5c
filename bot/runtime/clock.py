"""Notices when the system clock leaps ahead, by comparing it with the time that has elapsed."""

import time

_DAY_SECONDS = 24 * 3600


class Clock:
    def __init__(self) -> None:
        self._offset = time.time() - time.monotonic()
        self._leapt_at = -float("inf")

    def is_doubtful(self) -> bool:
        """True for a day after a leap of over a day, when nothing is deleted for its age."""
        now = time.monotonic()
        offset = time.time() - now
        if offset - self._offset > _DAY_SECONDS:
            self._leapt_at = now
        self._offset = offset
        return now - self._leapt_at < _DAY_SECONDS
