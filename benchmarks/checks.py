"""How many of a model's real mistakes in word problems the verifier catches, and what it costs.

python -m benchmarks.checks [FILE], with FAST's model, which then has every role.

FILE is a list of problems with their answers: `data/word-problems.jsonl` by default, or
`SVAMP.json` from github.com/arkilpatel/SVAMP (Patel, Bhattamishra and Goyal, 2021; MIT). Of SVAMP
it takes every fourth problem that needs two operations.

Each problem is a turn of the whole engine in a new chat, without tools or thinking. A pattern
finds an answer's result: --dump shows what it judged.
"""

import argparse
import asyncio
import json
import re
import statistics
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.common import DATA, read_jsonl, scratch_app, share
from bot.app import App, owner_chat
from router_core.events import Correcting, Delta, Finished
from router_core.settings import load_settings
from router_core.settings.roles import RoleTable
from router_core.settings.tools import ToolSettings
from router_core.text.numbers import plain_number
from router_core.text.words import sentences
from router_core.types import BUILT_IN_ROLES, FAST, Fault, TurnRequest, Verdict

_SENT_AT = datetime(2026, 3, 4, 12, tzinfo=UTC)  # it is in the prompt, so a run can be repeated
_NUMBER = re.compile(r"(?:\d{1,3}(?:[ ,]\d{3})+(?!\d)|\d+)(?:[.,]\d+)?")


@dataclass(frozen=True)
class Problem:
    question: str
    answer: float

    def is_solved_by(self, text: str) -> bool:
        """Its result is the last number of its last sentence with one, preferably a new number."""
        text = re.sub(r"\\[,;! ]|[{}]", "", text)
        last = next((each for each in reversed(sentences(text)) if _NUMBER.search(each)), "")
        stated, given = _NUMBER.findall(re.split("[=≈]", last)[-1]), _NUMBER.findall(self.question)
        results = [each for each in stated if each not in given] or stated
        return any(self._is(plain_number(each, mark)) for each in results[-1:] for mark in ".,")

    def _is(self, number: str) -> bool:
        """It may be rounded, by up to half a per cent."""
        last_digit = 10.0 ** -len(number.partition(".")[2])
        return abs(float(number) - self.answer) <= min(last_digit / 2, self.answer / 200)


@dataclass(frozen=True)
class Outcome:
    problem: Problem
    first: str
    final: str
    was_right: bool
    is_right: bool
    verdict: Verdict
    faults: tuple[Fault, ...]
    wait: float
    """Seconds from the first answer's last word to the end of the turn."""


def read_problems(path: Path) -> list[Problem]:
    items = read_jsonl(path)
    if "equation" not in items[0]:
        return [Problem(each["question"], each["answer"]) for each in items]
    return [
        Problem(f"{each['body'].rstrip('.')}. {each['question']}", each["answer"])
        for each in items
        if len(re.findall(" [-+*/] ", each["equation"])) > 1
    ][::4]


async def attempt(app: App, number: int, problem: Problem) -> Outcome | None:
    ask = TurnRequest(owner_chat("terminal", str(number), None), problem.question, _SENT_AT)
    first, is_first, written_at = "", True, 0.0
    async with aclosing(app.engine.run_turn(ask)) as events:
        async for event in events:
            is_first &= not isinstance(event, Correcting)
            if isinstance(event, Delta) and is_first:
                first, written_at = first + event.text, time.monotonic()
    if not isinstance(event, Finished):
        return None
    final, trace = event.turn.answer, event.turn.trace
    return Outcome(
        problem,
        first,
        final,
        was_right=problem.is_solved_by(first),
        is_right=problem.is_solved_by(final),
        verdict=trace.verdict,
        faults=trace.faults,
        wait=time.monotonic() - written_at,
    )


async def run(problems: Sequence[Problem]) -> list[Outcome | None]:
    settings = load_settings()
    fast = settings.roles.get(FAST, RoleTable())
    async with scratch_app(
        roles=dict.fromkeys(BUILT_IN_ROLES, fast.model_copy(update={"think": False})),
        model_infra=settings.model_fast,
        model_smart=settings.model_fast,
        tools=ToolSettings(enable=False),
        timezone=UTC,
        model_embed="",
        rag_mode="off",
        auto_memory="off",
    ) as app:
        server = settings.servers.get(fast.server)
        slots = asyncio.Semaphore(server.parallel if server else 1)

        async def in_a_slot(number: int, problem: Problem) -> Outcome | None:
            async with slots:
                return await attempt(app, number, problem)

        return await asyncio.gather(*map(in_a_slot, range(len(problems)), problems))


def report(outcomes: Sequence[Outcome]) -> None:
    wrong = [each for each in outcomes if not each.was_right]
    right = [each for each in outcomes if each.was_right]
    corrected = [each for each in outcomes if each.verdict is Verdict.CORRECTED]
    for name, values in {
        "right before the check": [each.was_right for each in outcomes],
        "right after it": [each.is_right for each in outcomes],
        "wrong answers caught": [bool(each.faults) for each in wrong],
        "wrong answers put right": [each.is_right for each in wrong],
        "right answers accused": [bool(each.faults) for each in right],
        "right answers spoilt": [not each.is_right for each in right],
        "right among `corrected`": [each.is_right for each in corrected],
    }.items():
        print(f"{name:24} {share(values)}")
    print("verdicts:", dict(Counter(str(each.verdict) for each in outcomes)))
    print("faults:", dict(Counter(str(fault.kind) for each in outcomes for fault in each.faults)))
    for name, has_faults in (("no fault", False), ("a fault", True)):
        if waits := [each.wait for each in outcomes if bool(each.faults) is has_faults]:
            print(f"median added wait with {name}: {statistics.median(waits):.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, nargs="?", default=DATA / "word-problems.jsonl")
    parser.add_argument("--first", type=int, metavar="N", help="only the first N problems")
    parser.add_argument("--dump", type=Path, help="write each answer and its verdict here")
    options = parser.parse_args()
    problems = read_problems(options.file)[: options.first]
    outcomes = [each for each in asyncio.run(run(problems)) if each]
    print(f"{len(outcomes)} of {len(problems)} problems were answered")
    report(outcomes)
    if options.dump:
        lines = (json.dumps(asdict(each), ensure_ascii=False) + "\n" for each in outcomes)
        options.dump.write_text("".join(lines), "utf-8")


if __name__ == "__main__":
    main()
