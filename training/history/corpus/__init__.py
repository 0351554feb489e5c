"""Invented conversations, to train the ranking on. All of it is model-written and model-labelled.

`== date` starts a sitting, and a message is `number speaker: text`. After `== questions`, a line
is `numbers | question`, with the messages that answer it.
"""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from router_core.importers.history import author_of
from router_core.types import ImportedMessage


@dataclass(frozen=True)
class Conversation:
    messages: list[ImportedMessage]
    questions: list[tuple[str, set[str]]]


def load_conversations() -> list[Conversation]:
    return [_conversation(file) for file in sorted(Path(__file__).parent.glob("*.txt"))]


def _conversation(file: Path) -> Conversation:
    talk, _, questions = file.read_text(encoding="utf-8").partition("== questions\n")
    conversation, day = Conversation([], []), ""
    for line in filter(None, talk.split("\n")):
        if line.startswith("== "):
            day = line[3:]
            continue
        label, _, text = line.partition(": ")
        ref, _, speaker = label.partition(" ")
        at = datetime.fromisoformat(f"{day}T12:00Z")
        conversation.messages.append(ImportedMessage(day, ref, *author_of(speaker), text, at))
    for line in filter(None, questions.split("\n")):
        refs, _, question = line.partition(" | ")
        conversation.questions.append((question, set(refs.replace(" ", "").split(","))))
    return conversation
