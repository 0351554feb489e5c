"""What a prompt quotes from a document."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Citation:
    """Where a passage is: by page in a PDF, by heading where there is one, or else by line."""

    document_id: int
    name: str
    page: int | None = None
    heading: str = ""
    line: int | None = None


@dataclass(frozen=True)
class DocumentPassage:
    citation: Citation
    text: str
    position: int
    """Its number in its document, from 0."""
    out_of: int
    """How many passages the document has."""
