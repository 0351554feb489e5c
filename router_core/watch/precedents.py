"""Asks which past conversation is about the fault of an alert. Pure.

The search has it among the best five far more often than first: many share the machine's name.
"None of them" is not offered, since a small model then nearly always takes it.
"""

from collections.abc import Sequence

from router_core.inference.structured import Json, one_of, parsed, record, with_examples
from router_core.prompt.escaping import escape_quote
from router_core.text.words import ends
from router_core.types import ChatMessage

REPLY_TOKENS = 12
_OPENING_CHARS = 200
_INSTRUCTION = """\
I get an alert. Which of my past messages tells of the most similar fault, in any words or language?
Give its number in JSON."""
_EXAMPLES = (
    (
        "Alert: Mail queue too long on relay1\n1. How do I rename relay1?\n"
        "2. relay1 reboots by itself at night\n3. Письма со вчера не уходят, так и висят",
        {"same_fault": 3},
    ),
    (
        "Alert: Fan stopped on nas\n1. the box has gone silent, its cooler won't spin\n"
        "2. The nas shares ask for a password again",
        {"same_fault": 1},
    ),
)


def request(subject: str, openings: Sequence[str]) -> list[ChatMessage]:
    lines = [f"{n}. {ends(each, _OPENING_CHARS)}" for n, each in enumerate(openings, 1)]
    asked = "\n".join(" ".join(line.split()) for line in [f"Alert: {subject}", *lines])
    return [*with_examples(_INSTRUCTION, _EXAMPLES), ChatMessage("user", escape_quote(asked))]


def schema(count: int) -> Json:
    return record({"same_fault": one_of(*range(1, count + 1))})


def chosen(reply: str, count: int) -> int:
    """Its index. With no valid reply, the search's best."""
    fields = parsed(reply, schema(count))
    return int(fields["same_fault"]) - 1 if fields else 0
