"""Limits how often each person may do something in a minute."""

from collections import defaultdict, deque
from datetime import datetime, timedelta

_MINUTE = timedelta(minutes=1)


class RateLimit:
    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._sent = defaultdict[str, deque[datetime]](lambda: deque(maxlen=per_minute))
        self._warned: set[str] = set()

    def admits(self, person: str, sent_at: datetime) -> bool:
        """Counts by the time of sending, so that a backlog after downtime is not a flood."""
        sent = self._sent[person]
        if sent and len(sent) == self._per_minute and abs(sent_at - sent[0]) < _MINUTE:
            return False
        sent.append(sent_at)
        self._warned.discard(person)
        return True

    def should_warn(self, person: str) -> bool:
        first = person not in self._warned
        self._warned.add(person)
        return first
