"""Who is served next on a model server. Pure."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

MAX_PASSES = 3


@dataclass(eq=False)
class Ticket:
    number: int
    """Lower came earlier."""
    person: str
    crowd: int | None = None
    """The last number that was waiting when this one was first passed over."""
    passed_by: set[str] = field(default_factory=set)
    passes: int = 0


def choose_next(
    waiting: Sequence[Ticket], is_ready: Callable[[Ticket], bool], served: Mapping[str, int]
) -> Ticket:
    """`is_ready` says that a ticket needs no swap; `served`, when each person last had a turn."""
    if overdue := [ticket for ticket in waiting if ticket.passes >= MAX_PASSES]:
        # These too are grouped by model, but only those that fell due with the first.
        first = min(overdue, key=lambda ticket: ticket.number)
        due = (ticket for ticket in overdue if ticket.number <= (first.crowd or 0))
        return min(due, key=lambda ticket: (not is_ready(ticket), ticket.number), default=first)
    ready = [ticket for ticket in waiting if is_ready(ticket)]
    return min(ready or waiting, key=lambda ticket: (served.get(ticket.person, -1), ticket.number))


def note_passing(chosen: Ticket, waiting: Collection[Ticket]) -> None:
    """Each of a crowd may go ahead once for free, or a crowd could never be grouped by model.

    So a ticket waits for at most one turn of each person in its crowd, and `MAX_PASSES` more.
    """
    last = max(ticket.number for ticket in (chosen, *waiting))
    for ticket in waiting:
        if ticket.number < chosen.number:
            ticket.crowd = last if ticket.crowd is None else ticket.crowd
            ticket.passes += chosen.number > ticket.crowd or chosen.person in ticket.passed_by
            ticket.passed_by.add(chosen.person)
