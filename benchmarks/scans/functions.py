"""The functions that take a whole text, whose loops can be quadratic though no pattern is."""

from contextlib import suppress
from zoneinfo import ZoneInfo

from benchmarks.scans.growth import Scan
from bot.commands import command_name, parse_command
from bot.markup import from_markdown, split
from router_core.actions.claims import claims_in
from router_core.actions.gate import chances
from router_core.calculator import calculate
from router_core.errors import ToolFailed
from router_core.memory.extraction.gate import candidates
from router_core.memory.history.dates import named_time
from router_core.memory.history.excerpts import matches
from router_core.memory.history.query import asks_about_the_past, looks_back
from router_core.memory.sorting.guess import guess_topic
from router_core.memory.sorting.terms import term_in
from router_core.prompt.logs import condense
from router_core.prompt.tokens import TokenScale
from router_core.retrieval.lexicon import query_terms
from router_core.routing.escalation import AnswerMonitor
from router_core.routing.model_options import is_hard
from router_core.routing.questions import only_asks, seeks_a_fact
from router_core.text.features import features
from router_core.text.words import index_text, sentences
from router_core.tools.arguments import calls_in_text
from router_core.tools.choice.rules import bare_request, own_words
from router_core.tools.discrepancies import discrepancies
from router_core.types import OWNER, Fact, utc_now
from router_core.verify.checks import find_faults
from router_core.verify.loops import repetition
from router_core.verify.risks import destructive_commands

_NOW = utc_now()
_FACTS = [Fact(1, OWNER, "My NAS is at 10.0.0.7 and has 4 TB", (), 0.5, _NOW, _NOW, None, 0)]
_REPEAT = "Repeat the address of my NAS."  # so that no check stops at a loop


def _stream(answer: str, question: str) -> None:
    watch = AnswerMonitor([question], False, [], 0)
    for end in range(0, len(answer), 32):
        watch.weakness(answer[:end], [], finished=False)
    watch.weakness(answer, [], finished=True)


def _calculate(text: str) -> None:
    with suppress(ToolFailed):
        calculate(text)


FUNCTIONS: dict[str, Scan] = {
    **{
        each.__name__: each
        for each in (
            parse_command,
            command_name,
            chances,
            features,
            is_hard,
            seeks_a_fact,
            index_text,
            sentences,
            query_terms,
            candidates,
            guess_topic,
            looks_back,
            only_asks,
            asks_about_the_past,
            calls_in_text,
            destructive_commands,
        )
    },
    "named_time": lambda text: named_time(text, _NOW.date()),
    "matches": lambda text: matches(text, {"a", "1"}),
    "claims_in": lambda text: claims_in(text, text),
    "term_in": lambda text: term_in(text, _NOW, ZoneInfo("UTC")),
    "bare_request": lambda text: bare_request(own_words(text)),
    "condense": lambda text: condense(text, 100, TokenScale()),
    "calculate": _calculate,
    "repetition": lambda text: repetition(text, ""),
    "find_faults, by the answer": lambda text: find_faults(text, _REPEAT, _FACTS),
    "find_faults, by the question": lambda text: find_faults("It is 2 + 2 = 4.", text, _FACTS),
    "discrepancies, by the result": lambda text: discrepancies(_FACTS, [f"nas {{}}\n{text}"], ""),
    "discrepancies, by the answer": lambda text: discrepancies(_FACTS, ["nas {}\n10.0.0.8"], text),
    "a streamed answer": lambda text: _stream(text, _REPEAT),
    "a streamed answer, by the question too": lambda text: _stream(text, text),
    "Markdown": lambda text: split(from_markdown(text)),
}
