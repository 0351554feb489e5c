"""The cheap checks, which every answer gets."""

import re
from collections.abc import Iterator, Sequence

from router_core.text.words import ends
from router_core.types import Fact, Fault, FaultKind
from router_core.verify.arithmetic import wrong_sum
from router_core.verify.blocks import Block, Parts, split_answer
from router_core.verify.contradictions import contradicted
from router_core.verify.endings import breaks_off
from router_core.verify.loops import repetition
from router_core.verify.syntax import syntax_error

_PROBLEMS = {
    FaultKind.CUT_OFF: "It stops before its end; be brief enough to finish.",
    FaultKind.LOOP: "It keeps repeating itself.",
    FaultKind.SYNTAX: "A code block does not parse: {}.",
    FaultKind.ARITHMETIC: "A calculation is wrong: {}.",
    FaultKind.CONTRADICTION: "It contradicts a fact in <memory>.",
    FaultKind.OUTDATED: "It repeats <memory>, which is out of date: follow the tool's result.",
}
_SHOWN_AS_WRONG = re.compile(
    r"\b(?:wrong|incorrect|invalid|broken|bad|неправильно|неверно|ошибочн\w+|было|before)\b"
    r"(?: (?:version|code|example|вариант|код))?\W*$|❌|SyntaxError",
    re.IGNORECASE | re.MULTILINE,
)
_QUESTION_CHARS = 40_000  # more than a model sees of a paste, at the default context
_PLAIN_LANGUAGES = ("", "text", "txt", "math", "latex")


def find_faults(
    answer: str, question: str, facts: Sequence[Fact] = (), *, out_of_tokens: bool = False
) -> tuple[Fault, ...]:
    if repetition(answer, question):
        return (Fault(FaultKind.LOOP),)
    parts = split_answer(answer)
    if out_of_tokens or breaks_off(answer, parts):
        return (Fault(FaultKind.CUT_OFF),)
    return tuple(_content_faults(answer, parts, question, facts))


def correction_request(faults: Sequence[Fault]) -> str:
    problems = " ".join(_PROBLEMS[fault.kind].format(fault.detail) for fault in faults)
    return (
        f"A check found a fault in your answer. {problems} Write the whole answer again, "
        "corrected, in the language of my question, without mentioning this check."
    )


def _content_faults(
    answer: str, parts: Parts, question: str, facts: Sequence[Fact]
) -> Iterator[Fault]:
    unspaced = "".join(question.split()) if parts.blocks else ""
    question = ends(question, _QUESTION_CHARS)
    for block in parts.blocks:
        if not _is_meant_to_be_wrong(block, unspaced) and (error := syntax_error(block)):
            yield Fault(FaultKind.SYNTAX, f"{block.language}, {error}")
            break
    workings = [block.code for block in parts.blocks if block.language in _PLAIN_LANGUAGES]
    if calculation := wrong_sum("\n".join([parts.prose, *workings]), question):
        yield Fault(FaultKind.ARITHMETIC, calculation)
    # By number only: a trace must not keep the text of a fact that is later forgotten.
    if fact := contradicted(answer, question, facts):
        yield Fault(FaultKind.CONTRADICTION, f"#{fact.id}")


def _is_meant_to_be_wrong(block: Block, unspaced_question: str) -> bool:
    """Whether it is the person's own code quoted back, or an example of what not to write."""
    quoted = "".join(block.code.split()) in unspaced_question
    comments = re.findall(r"(?:#|//).*", block.code)
    return quoted or bool(_SHOWN_AS_WRONG.search("\n".join([block.lead_in, *comments])))
