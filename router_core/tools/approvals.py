"""Calls that wait for their asker's consent. They are kept in memory, so a restart ends them."""

import asyncio
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from router_core.types import ChatContext


class ApprovalResult(Enum):
    TAKEN = auto()
    NOT_THE_ASKER = auto()
    GONE = auto()


@dataclass(frozen=True)
class _Request:
    chat: ChatContext
    action: str
    consent: "asyncio.Future[bool]"
    takes_words: bool
    """A typed "yes" is as good as its button."""


class Approvals:
    """Only the front end gets a token, so a model can neither read nor write one."""

    def __init__(self) -> None:
        self._waiting: dict[str, _Request] = {}

    async def ask(
        self,
        chat: ChatContext,
        action: str,
        seconds: float,
        announce: Callable[[str], None],
        *,
        takes_words: bool,
    ) -> bool | None:
        """Waits for the answer; None if the time runs out. `announce` is given the token."""
        token, consent = secrets.token_hex(12), asyncio.Future[bool]()
        self._waiting[token] = _Request(chat, action, consent, takes_words)
        try:
            announce(token)
            await asyncio.wait([consent], timeout=seconds)
        finally:
            self._waiting.pop(token, None)
        return consent.result() if consent.done() else None

    def answer(self, token: str, chat: ChatContext, consents: bool) -> tuple[ApprovalResult, str]:
        """The result, and the call's description if the answer was taken."""
        request = self._waiting.get(token)
        if request is None or request.chat.session_key != chat.session_key:
            return ApprovalResult.GONE, ""
        if request.chat.person != chat.person:
            return ApprovalResult.NOT_THE_ASKER, ""
        self._waiting.pop(token).consent.set_result(consents)
        return ApprovalResult.TAKEN, request.action

    def token_for_words(self, chat: ChatContext) -> str | None:
        """That of the call which this person may answer with "yes" or "no"."""
        for token, each in self._waiting.items():
            is_theirs = (each.chat.session_key, each.chat.person) == (chat.session_key, chat.person)
            if is_theirs and each.takes_words:
                return token
        return None

    def is_pending_in(self, chat: ChatContext) -> bool:
        return any(each.chat.session_key == chat.session_key for each in self._waiting.values())
