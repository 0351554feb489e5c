"""Turns drafts that may be withdrawn into text that only ever grows. Pure."""

from dataclasses import dataclass, field

HELD_CHARS = 160
HELD_SECONDS = 1.0
"""Most weak answers show in their first words, so those wait: nothing sent can be taken back."""
_RULE = "\n\n---\n\n"


@dataclass
class DraftBuffer:
    sent: str = ""
    _shown: str = ""
    """What has been sent of the present draft."""
    _held: list[str] = field(default_factory=list)
    _held_since: float = 0

    def add(self, text: str, now: float) -> list[str]:
        if not self._held:
            self._held_since = now
        self._held.append(text)
        return self.due(now)

    def due(self, now: float) -> list[str]:
        is_long = sum(map(len, self._held)) >= HELD_CHARS
        return self._release() if self._shown or is_long or self._is_late(now) else []

    def withdraw(self, reason: str = "") -> list[str]:
        """A draft that the client has begun to show is closed with a rule, and the reason."""
        was_shown, self._shown, self._held = self._shown, "", []
        return self._send([_RULE + (reason and f"{reason}\n\n")] if was_shown else [])

    def finish(self, answer: str) -> list[str]:
        is_the_draft = answer.startswith(self._shown + "".join(self._held))
        pieces = self._release() if is_the_draft else self.withdraw()
        rest = answer[len(self._shown) :]
        return pieces + self._send([rest] if rest else [])

    def _is_late(self, now: float) -> bool:
        return now - self._held_since >= HELD_SECONDS

    def _release(self) -> list[str]:
        pieces, self._held = self._held, []
        self._shown += "".join(pieces)
        return self._send(pieces)

    def _send(self, pieces: list[str]) -> list[str]:
        self.sent += "".join(pieces)
        return pieces
