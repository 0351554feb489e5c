"""The history in a client's copy of a conversation, less its commands and erasures. Pure."""

import hashlib
import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from bot.commands import command_name, parse_command
from bot.commands.call import number_in
from bot.http.openai.transcript import Message, Transcript
from router_core.store.client_copies import Copy, CopyStatus, shapes_of
from router_core.store.transcripts import KeyedMessage
from router_core.types import OWNER, Role, Scope

_EXCHANGES_TAKEN, _CHARS_TAKEN = 100, 200_000
_AWAITING = (["text"], ["tags"])  # after `/fact 3 text`, the next message is the fact

Exchange = tuple[KeyedMessage, KeyedMessage]


@dataclass(frozen=True)
class ClientHistory:
    question: KeyedMessage
    """The new question."""
    last_answer: bytes | None
    """The key of the message before it."""
    exchanges: Sequence[Exchange]
    """The latest exchanges since `/new`, without commands, which may quote a forgotten fact."""
    archived: Sequence[Exchange]
    """The same, with those that are forgotten but not erased: a session still has their turns."""
    left_out: int
    """How many exchanges were forgotten or erased."""
    pinned: Role | None
    """The role of the copy's last `/model`, which may be AUTO."""
    begun: str
    """The answer so far, if it is to be continued."""
    is_begun_kept_out: bool
    """That answer was forgotten or erased, or is a command's reply."""

    def key_after(self, answer: str) -> bytes:
        return _key(self.question.key, [answer.strip()])


def copies_in(transcript: Transcript) -> list[Copy]:
    """Returns what may have been forgotten: each exchange, and each unanswered question."""
    questions = [*(question for question, _ in transcript.earlier), transcript.question]
    return [
        *(Copy(question.text, answer.text) for question, answer in transcript.earlier),
        *([Copy(transcript.question.text, transcript.begun)] if transcript.begun else []),
        *(Copy(question.parts[0].text, "") for question in questions if len(question.parts) > 1),
    ]


def history_of(
    transcript: Transcript,
    statuses: Mapping[Copy, CopyStatus],
    scope: Scope,
    roles: Collection[Role],
    *,
    with_words: bool,
) -> ClientHistory:
    """`with_words` says whether "remember that…" was a command."""
    talk: list[tuple[Exchange, CopyStatus | None]] = []
    pinned, is_an_argument, last_answer = None, False, None
    key = b"" if scope == OWNER else scope.encode()  # two people may say the very same
    for asked, answered in transcript.earlier:
        copy = Copy(asked.text, answered.text)
        question = _keyed(key, _without_erased(asked, statuses))
        answer = _keyed(question.key, answered)
        status, last_answer = statuses.get(copy), answer.key
        # The keys that follow are stored, so the words of what is erased must not go into them.
        key = _key(key, shapes_of(copy, scope)) if status is CopyStatus.ERASED else answer.key
        if command := parse_command(question.text):
            choice = Role(command.argument.upper())
            is_erasure = command.name == "erase_me" and number_in(choice.partition(" ")[0])
            if command.name == "new" or is_erasure:
                talk, pinned = [], None
            elif command.name == "retry" and talk and not status:
                (first, _), its_status = talk[-1]
                talk[-1] = (replace(first, key=question.key), answer), its_status
            elif command.name == "model" and (choice in roles or choice == "AUTO"):
                pinned = choice
        elif not (is_an_argument or (with_words and command_name(question.text))):
            talk.append(((question, answer), status))
        is_an_argument = bool(
            command and command.name == "fact" and command.argument.split()[1:] in _AWAITING
        )
    kept = [exchange for exchange, status in talk if not status]
    return ClientHistory(
        question=_keyed(key, _without_erased(transcript.question, statuses)),
        last_answer=last_answer,
        exchanges=_latest(kept),
        archived=_latest(
            [exchange for exchange, status in talk if status is not CopyStatus.ERASED]
        ),
        left_out=len(talk) - len(kept),
        pinned=pinned,
        begun=transcript.begun,
        is_begun_kept_out=bool(transcript.begun)
        and Copy(transcript.question.text, transcript.begun) in statuses,
    )


def _without_erased(question: Message, statuses: Mapping[Copy, CopyStatus]) -> Message:
    """A question that got no answer is sent along with the next, unless it has been erased."""
    if len(question.parts) > 1 and Copy(question.parts[0].text, "") in statuses:
        return Message(question.parts[-1:])
    return question


def _latest(talk: Sequence[Exchange]) -> Sequence[Exchange]:
    start, chars = len(talk), 0
    while start > max(len(talk) - _EXCHANGES_TAKEN, 0) and chars < _CHARS_TAKEN:
        start -= 1
        chars += sum(len(said.text) for said in talk[start])
    return talk[start:]


def _keyed(before: bytes, message: Message) -> KeyedMessage:
    text, urls = message.text, message.image_urls
    return KeyedMessage(_key(before, [text.strip(), *urls]), text, urls)


def _key(before: bytes, said: Sequence[object]) -> bytes:
    return b"chat" + hashlib.blake2b(before + json.dumps(said).encode(), digest_size=16).digest()
