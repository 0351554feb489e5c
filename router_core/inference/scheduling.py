"""Chooses which waiting request a model server takes next. Pure."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

MAX_PASSES = 3
_T = TypeVar("_T", bound="Ticket")


@dataclass(eq=False)
class Ticket:
    number: int
    """Tickets are numbered in order of arrival."""
    person: str
    horizon: int | None = None
    """The highest number that was waiting when this ticket was first passed over."""
    passed_by: set[str] = field(default_factory=set)
    passes: int = 0


def choose_next(
    waiting: Sequence[_T], is_ready: Callable[[_T], bool], served: Mapping[str, int]
) -> _T:
    """`is_ready` says that a ticket needs no swap; `served`, when each person last had a turn."""
    if overdue := [ticket for ticket in waiting if ticket.passes >= MAX_PASSES]:
        # These too are grouped by model, but only those that fell due with the first.
        first = min(overdue, key=lambda ticket: ticket.number)
        due = (ticket for ticket in overdue if ticket.number <= (first.horizon or 0))
        return min(due, key=lambda ticket: (not is_ready(ticket), ticket.number), default=first)
    ready = [ticket for ticket in waiting if is_ready(ticket)]
    return min(ready or waiting, key=lambda ticket: (served.get(ticket.person, -1), ticket.number))


def note_passing(chosen: Ticket, waiting: Collection[Ticket]) -> None:
    """Counts a pass against each earlier ticket.

    Each person who was waiting at a ticket's first pass may pass it once uncounted, or a long queue
    could never be grouped by model. After `MAX_PASSES` counted passes, the ticket is overdue.
    """
    last = max(ticket.number for ticket in (chosen, *waiting))
    for ticket in waiting:
        if ticket.number < chosen.number:
            ticket.horizon = last if ticket.horizon is None else ticket.horizon
            if chosen.number > ticket.horizon or chosen.person in ticket.passed_by:
                ticket.passes += 1
            ticket.passed_by.add(chosen.person)
