"""The cheap checks, which every answer gets."""

from router_core.types import Fault, FaultKind
from router_core.verify.loops import looping_unit

_REQUESTS = {
    FaultKind.CUT_OFF: "It was cut off before the end, so be shorter.",
    FaultKind.LOOP: "It kept repeating itself.",
}


def find_faults(answer: str, *, out_of_tokens: bool) -> tuple[Fault, ...]:
    if unit := looping_unit(answer):
        return (Fault(FaultKind.LOOP, unit[:60]),)
    return (Fault(FaultKind.CUT_OFF),) if out_of_tokens else ()


def correction_request(faults: tuple[Fault, ...]) -> str:
    problems = " ".join(_REQUESTS[fault.kind].format(fault.detail) for fault in faults)
    return (
        f"A check found a fault in your answer. {problems} Write the whole answer again, "
        "corrected, in the language of my question, without mentioning this check."
    )
