"""Keeps the drafts of each chat within Telegram's quota, over all its turns and topics."""

from collections import defaultdict, deque

_LIMITS = ((20, 5), (40, 30))
"""Drafts, and the seconds in which they may be sent."""
_KEPT_FOR_FIRST_TEXTS = 4
_MARGIN_SECONDS = 1  # Telegram counts a draft when it arrives


class DraftQuota:
    def __init__(self) -> None:
        self._sent = defaultdict[int, deque[float]](lambda: deque(maxlen=_LIMITS[-1][0]))

    def take(self, chat_id: int, now: float, *, is_first_text: bool) -> float:
        """Counts a draft and returns 0, or returns the seconds until there is room for one."""
        sent, wait = self._sent[chat_id], 0.0
        for limit, seconds in _LIMITS:
            allowed = limit if is_first_text else limit - _KEPT_FOR_FIRST_TEXTS
            if len(sent) >= allowed:
                wait = max(wait, sent[-allowed] + seconds + _MARGIN_SECONDS - now)
        if not wait:
            sent.append(now)
        return wait
