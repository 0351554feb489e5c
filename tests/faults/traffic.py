"""Numbered messages from several chats, and the answers that the model's double writes."""

import random
import re
from dataclasses import dataclass

from tests.doubles.telegram import ME, later
from tests.faults.processes import FRIENDS, GROUP, OWNER

TICKET = re.compile(r"ticket (\d+)")
_KINDS = {"question": 12, "long": 2, "fact": 2, "reminder": 2, "tool": 2}
_TEXTS = {
    "question": "What became of ticket {n}?",
    "long": "What is the whole story of ticket {n}?",
    "fact": "/remember {words} item{n}x",
    "reminder": "remind me in 2 hours to check item{n}x",
    "tool": "run append_line for ticket {n}",
}
_WORDS_A_PART = 330  # over half of a message, so that each paragraph is sent on its own


@dataclass
class Letter:
    number: int
    kind: str
    chat: int
    user: int
    sent_at: float = 0

    @property
    def text(self):
        return _TEXTS[self.kind].format(n=self.number, words=words(self.number, 4))

    @property
    def is_for_the_model(self):
        return self.kind not in ("fact", "reminder")

    @property
    def parts(self):
        return 2 + self.number % 2 if self.kind == "long" else 1

    def answer(self):
        size = _WORDS_A_PART if self.kind == "long" else 6
        return "\n\n".join(
            f"Answer {self.number} part {part} is {words(f'{self.number} {part}', size)} over."
            for part in range(self.parts)
        )

    def send(self, telegram):
        is_plain = self.chat > 0 or self.text.startswith("/")
        mention = f"@{ME['username']}"
        date = later(self.number)
        if is_plain:
            telegram.send(self.user, self.text, self.chat, date=date)
        else:
            entities = [{"type": "mention", "offset": 0, "length": len(mention)}]
            text = f"{mention} {self.text}"
            telegram.send(self.user, text, self.chat, date=date, entities=entities)


def words(seed, count):
    chance = random.Random(seed)
    return " ".join("".join(chance.choices("bdklmnprstaeiou", k=7)) for _ in range(count))


def letters(chance, count):
    made = []
    for number, kind in enumerate(chance.choices(list(_KINDS), _KINDS.values(), k=count)):
        chat = OWNER if kind == "tool" else chance.choice((OWNER, *FRIENDS, GROUP))
        made.append(Letter(number, kind, chat, chat if chat > 0 else chance.choice(FRIENDS)))
    return made


def write_tool(folder):
    """Gives the file that it appends to. It claims to be read-only, so that no button is needed."""
    script, lines = folder / "append", folder / "appended.txt"
    script.write_text(f'#!/bin/sh\necho "$1" >> "{lines}"\n')
    script.chmod(0o700)
    lines.touch()
    (folder / "strelka.toml").write_text(f"""
        [tools.commands.append_line]
        description = "Append a line to the journal"
        run = ["{script}", "{{number}}"]
        parameters.number = {{ type = "integer" }}
        read_only = true
    """)
    return lines
