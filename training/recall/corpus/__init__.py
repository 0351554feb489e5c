"""Invented households, to train recall on. All of it is model-written and model-labelled.

A file has facts, as `F1 | text #tags`, an empty line, and messages, as `kind F1,F2 | text` with
the facts that answer them or `kind - | text` where nothing should be recalled.
"""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Message:
    text: str
    kind: str
    answers: frozenset[int]


@dataclass(frozen=True)
class Household:
    facts: dict[int, str]
    messages: list[Message]


def load_households() -> list[Household]:
    return [_household(file) for file in sorted(Path(__file__).parent.glob("*.txt"))]


def _household(file: Path) -> Household:
    household = Household({}, [])
    for line in filter(None, file.read_text(encoding="utf-8").split("\n")):
        label, _, text = line.partition(" | ")
        kind, _, answers = label.partition(" ")
        if answers:
            ids = frozenset(int(each[1:]) for each in answers.split(",") if each != "-")
            household.messages.append(Message(text, kind, ids))
        else:
            household.facts[int(kind[1:])] = text
    return household
