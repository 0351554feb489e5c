"""Keeps the bot from saying the same thing again too soon."""

from collections.abc import Hashable

from cachetools import TTLCache


class Cooldown:
    def __init__(self, seconds: float) -> None:
        self._recent: TTLCache[Hashable, bool] = TTLCache(10_000, seconds)

    def is_due(self, key: Hashable) -> bool:
        """Returns True at most once a period for each key."""
        if key in self._recent:
            return False
        self._recent[key] = True
        return True
