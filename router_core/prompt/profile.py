"""The facts about the person that ride in every prompt's stable start. Pure."""

from collections.abc import Sequence
from datetime import tzinfo
from itertools import groupby

from router_core.prompt.budget import Budget
from router_core.prompt.sections import list_item, term_of
from router_core.types import Fact

_OPENING = "<profile>\nThe user has told you this about themselves:\n"
_CLOSING = (
    "</profile>\nIn every suggestion, respect the user's health, diet, dislikes and limits "
    "in <profile>. Do not mention what does not bear on the question.\n"
)
_LARGEST_SHARE = 0.25


def fit_profile(facts: Sequence[Fact], budget: Budget, zone: tzinfo) -> tuple[Fact, ...]:
    """Those that fit its budget. Earlier ones are preferred, but no long one crowds out many."""
    count, largest = budget.scale.steady.count, _LARGEST_SHARE * budget.profile_tokens
    left, months, fitting = budget.profile_tokens - count(_OPENING + _CLOSING), set[str](), []
    for fact in facts:
        if count(fact.text) > left:  # most end here, before their lines are built
            continue
        month = _month(fact, zone)
        cost = count(_line(fact, zone) + ("" if month in months else month))
        if cost <= min(left, largest):
            left -= cost
            months.add(month)
            fitting.append(fact)
    return tuple(fitting)


def profile_block(facts: Sequence[Fact], zone: tzinfo) -> str:
    """Oldest first, under their months: a date on each line would cost a third of the room."""
    in_order = sorted(facts, key=lambda fact: (fact.stated_at, fact.id))
    lines = "".join(
        month + "".join(_line(fact, zone) for fact in its)
        for month, its in groupby(in_order, lambda fact: _month(fact, zone))
    )
    return lines and _OPENING + lines + _CLOSING


def _month(fact: Fact, zone: tzinfo) -> str:
    stated = fact.stated_at.astimezone(zone)
    return f"{stated.year}-{stated.month:02}:\n"


def _line(fact: Fact, zone: tzinfo) -> str:
    return list_item(fact.text + term_of(fact, zone, ": "))
