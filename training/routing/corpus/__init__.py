"""The training corpus. All of it is model-written and model-labelled.

`<role>.<language>.txt` has one message a line, under `== headings`. `dialogues.<language>.txt`
has one turn a line, as `ROLE act | text`, with an empty line between dialogues. In both, `⏎`
stands for a line break.

`supplement/` has more of the kinds that the router finds hard: look-ups, errands and long small
talk. It is no sample of messages at large, so words' rarity, recall and dialogue acts omit it.
"""

from dataclasses import dataclass
from pathlib import Path

from router_core.routing.classifier import DialogueAct
from router_core.types import BUILT_IN_ROLES, Role

_FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Example:
    text: str
    role: Role
    act: DialogueAct = DialogueAct.NEW
    is_supplement: bool = False


def load_corpus(*, supplemented: bool = False) -> list[list[Example]]:
    """Conversations. A lone message is a conversation of one turn."""
    conversations = [
        [Example(line.replace("⏎", "\n"), role, is_supplement=part != file)]
        for role in BUILT_IN_ROLES
        for file in sorted(_FOLDER.glob(f"{role.lower()}.*.txt"))
        for part in (file, _FOLDER / "supplement" / file.name)[: 2 if supplemented else 1]
        for line in part.read_text(encoding="utf-8").split("\n")
        if line.strip() and not line.startswith("== ")
    ]
    for file in sorted(_FOLDER.glob("dialogues.*.txt")):
        for block in file.read_text(encoding="utf-8").strip().split("\n\n"):
            conversations.append([_turn(line) for line in block.strip().split("\n")])
    return conversations


def _turn(line: str) -> Example:
    label, _, text = line.partition(" | ")
    role, act = label.split()
    return Example(text.replace("⏎", "\n"), Role(role), DialogueAct[act.upper()])
