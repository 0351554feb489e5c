"""How sure a model was of its answer, judged against how sure it usually is."""

import re
from collections.abc import Sequence

from router_core.text.words import STOP_WORDS, normalise
from router_core.types import TokenOdds

HISTORY = 200
_MAX_TOKENS = 32
_MIN_TOKENS = 4
_SENTENCE_END = re.compile(r"[.!\n]")


def confidence(tokens: Sequence[TokenOdds], question: str, *, finished: bool) -> float | None:
    """The mean log-probability of what the first sentence adds to the question; None until then.

    Function words and echoes of the question say how freely a model phrases, not what it knows.
    """
    ends = (
        at + 1
        for at, token in enumerate(tokens[:_MAX_TOKENS])
        if at + 1 >= _MIN_TOKENS and _SENTENCE_END.search(token.text)
    )
    end = next(ends, _MAX_TOKENS)
    if not tokens or (len(tokens) < end and not finished):
        return None
    asked = normalise(question)
    added = [
        token
        for token in tokens[:end]
        if (piece := normalise(token.text).strip()).isalnum()
        and piece not in STOP_WORDS
        and piece not in asked
    ]
    telling = added or tokens[:end]
    return sum(token.log_probability for token in telling) / len(telling)


def is_unusually_low(value: float, history: Sequence[float], share: float) -> bool:
    """Whether it is among the lowest `share` of this model's recent values, itself included.

    So nothing is among the lowest 5% until there are twenty.
    """
    return sum(earlier <= value for earlier in history) + 1 <= share * (len(history) + 1)
