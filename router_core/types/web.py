"""What a message needs from the web, and what came of that."""

from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Any, Literal

WebMode = Literal["off", "ask", "on"]


class Leave(StrEnum):
    """The person's consent to one lookup."""

    BY_SETTING = auto()
    """They have not been asked, and need not be if the mode is `on`."""
    NEEDED = auto()
    """They are asked in any mode, since the words or the address may not be their own."""
    GIVEN = auto()
    REFUSED = auto()
    IMPOSSIBLE = auto()
    """The address is from one of our own answers."""


@dataclass(frozen=True)
class Lookup:
    """Either links to read or a query to search for."""

    links: tuple[str, ...] = ()
    query: str = ""
    town: str = ""
    """The end of the query, if that is from the profile."""
    leave: Leave = Leave.BY_SETTING
    need: Literal["passing", "usual", "sole"] = "usual"
    """`passing`: the answer does not wait for leave. `sole`: the message asks for nothing else."""
    keeps: bool = False
    """The pages go into the knowledge base, and there is no question."""

    @property
    def targets(self) -> tuple[str, ...]:
        return (self.query,) if self.query else self.links


@dataclass(frozen=True)
class Miss:
    """A link that was not read, or a query that brought nothing."""

    target: str
    reason: str
    """The key of the text that says why."""
    values: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class WebSource:
    """A page that a search found. An answer cites it by its position, from 1."""

    url: str
    title: str
    date: str = ""
    """ISO 8601, if the page or the search engine gives one."""
    is_snippet: bool = False
    """The page was not read, and only the search engine's summary is quoted."""


@dataclass(frozen=True)
class WebUse:
    lookup: Lookup
    """What another answer to the same message would need. Links that were read are not in it."""
    sources: tuple[WebSource, ...] = ()
    misses: tuple[Miss, ...] = ()
