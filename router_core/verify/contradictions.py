"""Checks an answer against the facts that were recalled for it."""

from collections.abc import Sequence

from router_core.text.statements.answers import first_contradicted
from router_core.types import Fact


def contradicted(answer: str, question: str, facts: Sequence[Fact]) -> Fact | None:
    text = first_contradicted(answer, question, [fact.text for fact in facts])
    return next((fact for fact in facts if fact.text == text), None)
