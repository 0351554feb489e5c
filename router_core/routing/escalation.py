"""Checks an answer as it streams, for the first sign that a stronger model should take over."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from router_core.routing.giving_up import OPENING_CHARS, admits_a_limit, giving_up
from router_core.routing.language import asks_to_reword, expected_language, is_wrong_language
from router_core.routing.questions import seeks_a_fact
from router_core.text.words import STOP_WORDS, ends, normalise
from router_core.types import Signal, TokenOdds
from router_core.verify.loops import asks_to_repeat, stuck_on

CONFIDENCE_HISTORY = 200
_MAX_TOKENS = 32
_MIN_TOKENS = 4
_SENTENCE_END = re.compile(r"[.!\n]")
_MESSAGE_CHARS = 20_000  # a client's system message may name a language anywhere


def confidence(tokens: Sequence[TokenOdds], question: str, *, finished: bool) -> float | None:
    """The mean log-probability of the first sentence's new words. None until it is written.

    Function words and words of the question show how freely a model phrases, not what it knows.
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
    counted = added or tokens[:end]
    return sum(token.log_probability for token in counted) / len(counted)


def is_unusually_low(value: float, history: Sequence[float], share: float) -> bool:
    """Whether it is among the lowest `share` of this model's recent values, itself included.

    So nothing is among the lowest 5% until there are twenty.
    """
    return sum(earlier <= value for earlier in history) + 1 <= share * (len(history) + 1)


@dataclass
class AnswerMonitor:
    messages: Sequence[str]
    """The person's latest messages, with the one being answered last."""
    facts_recalled: bool
    usual_confidence: Sequence[float]
    unsure_share: float
    confidence: float | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        """The messages are read here, once, since `weakness` runs for every token."""
        self.messages = [ends(message, _MESSAGE_CHARS) for message in self.messages]
        self._language = expected_language(self.messages)
        self._is_rewording = asks_to_reword(self.messages)
        self._may_repeat = asks_to_repeat(self.messages[-1])

    @property
    def needs_logprobs(self) -> bool:
        return self.unsure_share > 0 and seeks_a_fact(self.messages[-1])

    def weakness(self, text: str, odds: Sequence[TokenOdds], *, finished: bool) -> Signal | None:
        """The reason to escalate the answer so far, if there is one."""
        if finished or len(text) < 2 * OPENING_CHARS:
            signal = giving_up(text, finished=finished, facts_recalled=self.facts_recalled)
            # In a translation or a rewrite, "I don't know" is the person's own text.
            if signal is Signal.EMPTY or (signal and not self._is_rewording):
                return signal
            if is_wrong_language(text, self._language, finished=finished):
                return Signal.WRONG_LANGUAGE
        if not self._may_repeat and stuck_on(text):
            return Signal.LOOP
        if self.confidence is None and not admits_a_limit(text):
            self.confidence = value = confidence(odds, self.messages[-1], finished=finished)
            history = self.usual_confidence
            if value is not None and is_unusually_low(value, history, self.unsure_share):
                return Signal.UNSURE
        return None
