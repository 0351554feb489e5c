"""The corpus of the intent model. All of it is model-written and model-labelled.

A file has one message a line, under `== intent`, with `⏎` for a line break. Messages that could be
read either way stand under `== unclear`.
"""

from pathlib import Path

from training.fitting import sections


def load_intents() -> dict[str, str]:
    """Each message's intent."""
    files = sorted(Path(__file__).parent.glob("*.txt"))
    return {text: intent for file in files for text, intent in sections(file).items()}
