"""The corpus of the intent model. All of it is model-written and model-labelled.

A file has one message a line, under `== intent`, with `⏎` for a line break. Messages that could be
read either way stand under `== unclear`.
"""

from pathlib import Path

from router_core.tools.choice.intent import NONE


def load_intents() -> dict[str, str]:
    """Each message's intent."""
    intents, intent = {}, NONE
    for file in sorted(Path(__file__).parent.glob("*.txt")):
        for line in file.read_text(encoding="utf-8").splitlines():
            if line.startswith("== "):
                intent = line[3:]
            else:
                intents[line.replace("⏎", "\n")] = intent
    return intents
