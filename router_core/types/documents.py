"""What a prompt quotes from a document."""

from dataclasses import dataclass
from typing import Literal

Unit = Literal["rows", "pages", "lines"]


@dataclass(frozen=True)
class Citation:
    """Where a passage is: by page in a PDF, by heading where there is one, or else by line."""

    document_id: int
    name: str
    page: int | None = None
    heading: str = ""
    line: int | None = None


@dataclass(frozen=True)
class DocumentSize:
    document_id: int
    name: str
    unit: Unit
    total: int


@dataclass(frozen=True, slots=True)
class Span:
    """The rows, pages or lines that a passage covers, from 1. Empty if `last` < `first`."""

    first: int
    last: int
    starts_inside: bool = False
    """The start of the first is in the passage before."""
    ends_inside: bool = False


@dataclass(frozen=True)
class DocumentPassage:
    citation: Citation
    text: str
    position: int
    """Its number in its document, from 0."""
    document: DocumentSize
    span: Span
    header: str = ""
    """The header of the table that it starts in, if an earlier passage has it."""

    @property
    def is_result(self) -> bool:
        """It is no part of the file, but what a query has computed from it."""
        return self.position < 0


@dataclass(frozen=True)
class Excerpt:
    """How much a model saw of a document that it did not see whole."""

    name: str
    unit: Unit
    total: int
    whole: int
    partly: int
    """How many more it saw a part of."""
    ranges: tuple[tuple[int, int], ...]
    """The first and the last of each stretch."""
