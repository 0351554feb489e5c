"""The one-time link by which a bot with no admin gets its owner."""

import secrets
from datetime import datetime, timedelta
from enum import Enum, auto

LIFETIME = timedelta(minutes=15)


class Claim(Enum):
    WRONG = auto()
    EXPIRED = auto()
    ACCEPTED = auto()


class Pairing:
    def __init__(self, bot_name: str) -> None:
        self._bot_name = bot_name
        self._offer: tuple[str, datetime] | None = None

    def offer(self, now: datetime) -> None:
        """Print a new link. It is for whoever can see this terminal, so it is not logged."""
        code = secrets.token_urlsafe(24)
        self._offer = (code, now + LIFETIME)
        print(
            f"\nOpen this link within {LIFETIME.seconds // 60} minutes to become the bot's owner."
            f" It works once.\nhttps://t.me/{self._bot_name}?start={code}\n",
            flush=True,
        )

    def claim(self, code: str, now: datetime) -> Claim:
        if self._offer is None:
            return Claim.WRONG
        expected, deadline = self._offer
        if not secrets.compare_digest(code.encode(errors="replace"), expected.encode()):
            return Claim.WRONG
        if now > deadline:
            self.offer(now)
            return Claim.EXPIRED
        self._offer = None
        return Claim.ACCEPTED
