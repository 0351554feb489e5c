"""Estimates token counts, since Ollama has no tokenizer call."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass

from router_core.types import ChatMessage, ToolSchema

MESSAGE_OVERHEAD = 6
"""The chat template's own tokens around one message."""
IMAGE_TOKENS = 1000
"""A guess on the high side: gemma3 takes 256, and qwen3.5 more for a larger picture."""
_TOOLS_PREAMBLE = 150  # what a template says about how to call them
_GAP = "\n[…]\n"
_MARGIN = 1.05
_SAMPLES, _SAMPLE_CHARS = 200, 500  # a longer text is judged by evenly spread samples
_LIMITS = (0.7, 4.0)
_LATIN_PIECE = re.compile(r"[A-Z]?[a-z]{1,6}|[A-Z]{1,2}|[!-~]|\n|[ \t]{2,8}")
_CYRILLIC = re.compile("[Ѐ-ӿ]")
_GUESSES_KEPT = 2000

_guesses: dict[int, tuple[float, float]] = {}


@dataclass(frozen=True)
class TokenScale:
    """One model's correction factors for the estimate, in ASCII and in other scripts."""

    ascii: float = 1.0
    other: float = 1.0
    steady_ascii: float = 1.0
    steady_other: float = 1.0

    @property
    def steady(self) -> "TokenScale":
        """No lower than this one, and seldom changed. A cached prefix is fitted with it."""
        return TokenScale(max(self.ascii, self.steady_ascii), max(self.other, self.steady_other))

    def count(self, text: str) -> int:
        in_ascii, in_other = _first_guess(text)
        return int(_MARGIN * (self.ascii * in_ascii + self.other * in_other)) + 1

    def count_messages(self, messages: Iterable[ChatMessage]) -> int:
        return sum(
            self.count(message.content)
            + MESSAGE_OVERHEAD
            + IMAGE_TOKENS * len(message.images)
            + sum(
                self.count(call.name + call.arguments) + MESSAGE_OVERHEAD for call in message.calls
            )
            for message in messages
        )

    def count_schemas(self, tools: Iterable[ToolSchema]) -> int:
        counts = [self.count(json.dumps(each.as_sent, ensure_ascii=False)) for each in tools]
        return sum(counts) + _TOOLS_PREAMBLE if counts else 0

    def corrected(self, messages: Iterable[ChatMessage], actual: int) -> "TokenScale":
        """The scale adjusted to the server's count: at once if it was low, slowly if high."""
        guesses = [_first_guess(message.content) for message in messages]
        in_ascii, in_other = map(sum, zip(*guesses, strict=True))
        expected = self.ascii * in_ascii + self.other * in_other + MESSAGE_OVERHEAD * len(guesses)
        if actual < expected / 3:  # not a count of this prompt: a server may leave out its cache
            return self
        # Tokenizers agree on ASCII far more than on other scripts, so those take the blame first.
        blame_ascii, blame_other = in_ascii, 10 * in_other
        step = (actual - expected) / (blame_ascii * in_ascii + blame_other * in_other + 1)
        step *= 1.0 if step > 0 else 0.3
        for_ascii = _clamp(self.ascii + step * blame_ascii)
        for_other = _clamp(self.other + step * blame_other)
        return TokenScale(
            for_ascii,
            for_other,
            _steadied(for_ascii, self.steady_ascii),
            _steadied(for_other, self.steady_other),
        )


def shorten(text: str, tokens: int, scale: TokenScale) -> str:
    """The text if it fits, or else its start and its end."""
    short, keep = text, len(text)
    while keep and (used := scale.count(short)) > tokens:
        keep = max(0, min(keep - 1, int(0.97 * keep * tokens / used)))
        short = text[: keep // 2] + _GAP + text[len(text) - keep // 2 :]
    return short


def _first_guess(text: str) -> tuple[float, float]:
    """Cached by the text's hash, since an `lru_cache` would keep whole pastes in memory."""
    if (guess := _guesses.get(hash(text))) is None:
        if len(_guesses) >= _GUESSES_KEPT:
            _guesses.clear()
        guess = _guesses[hash(text)] = _guess(text)
    return guess


def _guess(text: str) -> tuple[float, float]:
    if len(text) > _SAMPLES * _SAMPLE_CHARS:
        starts = (len(text) * number // _SAMPLES for number in range(_SAMPLES))
        sample = "".join(text[start : start + _SAMPLE_CHARS] for start in starts)
        in_ascii, in_other = _guess(sample)
        return in_ascii * len(text) / len(sample), in_other * len(text) / len(sample)
    cyrillic = len(_CYRILLIC.findall(text))
    other_bytes = len(text.encode(errors="replace")) - len(text.encode("ascii", "ignore"))
    return len(_LATIN_PIECE.findall(text)), 0.4 * cyrillic + 0.6 * (other_bytes - 2 * cyrillic)


def _steadied(scale: float, steady: float) -> float:
    return steady if 0.8 * steady <= scale <= steady else 1.07 * scale


def _clamp(scale: float) -> float:
    return min(max(scale, _LIMITS[0]), _LIMITS[1])
