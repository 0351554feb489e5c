"""Keeps previews within Telegram's quotas: a chat's drafts, and the calls of all chats together."""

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


class PreviewQuota:
    """In a crowd, previews would use up the calls that answers need, and earn a 429."""

    def __init__(self, per_second: int) -> None:
        self._per_second = per_second
        self._sent = deque[float](maxlen=per_second)

    def admits(self, now: float, *, has_text: bool) -> bool:
        """Counts a call if there is room. Half of the room is kept for the text of answers."""
        allowed = self._per_second if has_text else self._per_second // 2
        if len(self._sent) >= allowed and now - self._sent[-allowed] < 1:
            return False
        self._sent.append(now)
        return True
