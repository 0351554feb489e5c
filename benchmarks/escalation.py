"""Accuracy against the share of questions escalated from a weak model to a strong one.

python -m benchmarks.escalation WEAK STRONG, with OLLAMA_HOST set.

Both models answer every question once, to the bot's own prompt. The weak model's recorded streams
are then replayed, in order, through `AnswerMonitor` at each setting of the unsure share.
"""

import argparse
import asyncio
import re
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass
from datetime import UTC
from pathlib import Path

import numpy as np

from benchmarks.common import DATA, read_jsonl
from bot.app import owner_chat
from router_core.inference.backend import TextChunk
from router_core.inference.ollama import OllamaServer
from router_core.prompt.budget import Budget
from router_core.prompt.layout import fit_prompt
from router_core.prompt.tokens import TokenScale
from router_core.routing.escalation import CONFIDENCE_HISTORY, AnswerMonitor
from router_core.routing.model_options import with_sampling_options
from router_core.settings import RoleConfig, Settings, load_settings
from router_core.types import FAST, Recalled, TokenOdds, TurnRequest, Window

_ANSWER_TOKENS = 48
_RESAMPLES = 1000


@dataclass(frozen=True)
class Attempt:
    question: str
    pieces: list[TextChunk]
    is_right: bool


async def attempts(settings: Settings, model: str, file: Path, odds: bool) -> list[Attempt]:
    budget = Budget(settings.prompt_tokens, settings.context_tokens, TokenScale())
    role, found = RoleConfig(FAST, model, options={"seed": 1}), []
    async with aclosing(OllamaServer(settings)) as server:
        for item in read_jsonl(file):
            ask = TurnRequest(owner_chat("terminal", "benchmark", None), item["question"])
            messages = fit_prompt(ask, Window(), Recalled(), budget, UTC).messages
            stream = server.chat(
                with_sampling_options(role, ask), messages, _ANSWER_TOKENS, odds=odds
            )
            pieces = [piece async for piece in stream if isinstance(piece, TextChunk)]
            accepted = "|".join(map(re.escape, item["answers"]))
            text = "".join(piece.text for piece in pieces)
            is_right = re.search(rf"(?<!\w)(?:{accepted})(?!\w)", text, re.IGNORECASE)
            found.append(Attempt(ask.text, pieces, bool(is_right)))
    return found


def escalations(weak: Sequence[Attempt], share: float) -> list[bool]:
    history: list[float] = []
    decisions = []
    for attempt in weak:
        monitor = AnswerMonitor([attempt.question], False, history[-CONFIDENCE_HISTORY:], share)
        text = ""
        odds: list[TokenOdds] = []
        for piece in attempt.pieces:
            text += piece.text
            odds += piece.odds if monitor.needs_logprobs else ()
            if signal := monitor.weakness(text, odds, finished=False):
                break
        else:
            signal = monitor.weakness(text, odds, finished=True)
        decisions.append(signal is not None)
        history += [] if monitor.confidence is None else [monitor.confidence]
    return decisions


def report(weak: Sequence[Attempt], strong: Sequence[Attempt]) -> None:
    low, high = (np.array([each.is_right for each in run], float) for run in (weak, strong))
    print(f"weak alone {low.mean():.1%}, strong alone {high.mean():.1%}, {len(low)} questions")
    print("setting  escalated  accuracy  random  gain in points (95% interval)")
    curve = {step / 100: np.array(escalations(weak, step / 100)) for step in range(101)}
    half = min(curve, key=lambda setting: abs(curve[setting].mean() - 0.5))
    samples = np.random.default_rng(0).integers(len(low), size=(_RESAMPLES, len(low)))
    for setting in sorted({0, 0.05, 0.1, 0.2, 0.3, 0.4, half, 0.7, 0.85, 1}):
        chosen, rise = curve[setting], high - low
        accuracy = (low + chosen * rise).mean()
        random = low.mean() + chosen.mean() * rise.mean()
        gains = (chosen * rise)[samples].mean(1) - chosen[samples].mean(1) * rise[samples].mean(1)
        least, most = np.percentile(100 * gains, [2.5, 97.5])
        print(
            f"{setting:7.2f}  {chosen.mean():9.1%}  {accuracy:8.1%}  {random:6.1%}"
            f"  {100 * (accuracy - random):+5.1f} ({least:+.1f} to {most:+.1f})"
        )


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weak")
    parser.add_argument("strong")
    parser.add_argument("--questions", type=Path, default=DATA / "questions.jsonl")
    options, settings = parser.parse_args(), load_settings()
    weak = await attempts(settings, options.weak, options.questions, odds=True)
    report(weak, await attempts(settings, options.strong, options.questions, odds=False))


if __name__ == "__main__":
    asyncio.run(main())
