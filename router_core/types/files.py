"""Parsed files, stored documents, and the reasons for refusing a file."""

from dataclasses import dataclass, field
from enum import StrEnum

from router_core.types.chats import Scope
from router_core.types.documents import DocumentSize, Span, Unit

MAX_CHARS = 20 * 2**20
MAX_LINES = 1_000_000
MAX_SECONDS = 60


class Refusal(StrEnum):
    SCANNED = "scanned"
    GARBLED = "garbled"
    """A font turns the text into nonsense."""
    ILLEGIBLE = "illegible"
    OCR_LIMIT = "ocr_limit"
    PICTURE = "picture"
    """In a watched folder, where pictures are not read."""
    DYNAMIC_FORM = "dynamic_form"
    ENCRYPTED = "encrypted"
    DAMAGED = "damaged"
    TOO_LARGE = "too_large"
    TOO_LONG = "too_long"
    """The file unpacks to too much text, or takes too long to read."""
    EMPTY = "empty"
    UNKNOWN_TYPE = "unknown_type"
    NO_ACCESS = "no_access"
    OUTSIDE = "outside"
    PRIVATE_KEY = "private_key"
    INTERRUPTED = "interrupted"
    """The document was erased while it was being stored."""


class Doubt(StrEnum):
    """Why a page that was read may be misread."""

    UNNAMED = "unnamed"
    """Its fonts do not say what some characters are."""
    DROPPED = "dropped"
    DIRECTION = "direction"
    OVERLAP = "overlap"
    LAYOUT = "layout"
    FORMULA = "formula"
    DIAGRAM = "diagram"
    PICTURE = "picture"


class Refused(Exception):
    def __init__(self, reason: Refusal) -> None:
        super().__init__(reason)
        self.reason = reason


@dataclass(frozen=True, slots=True)
class Page:
    text: str
    unread: Refusal | None = None
    """Why it could not be read. Its text is then at most a stamp."""
    by_ocr: bool = False
    doubts: tuple[Doubt, ...] = ()


@dataclass(frozen=True, slots=True)
class Chunk:
    """A passage before it is stored."""

    text: str
    page: int | None = None
    heading: str = ""
    line: int | None = None
    severity: int = 0
    """In a log, 1 for the first error of a kind and 2 for a fatal one."""
    last_line: int | None = None


@dataclass(frozen=True)
class ChunkSpans:
    unit: Unit
    total: int
    spans: list[Span]
    headers: list[str]
    """For each chunk, the header of its table if an earlier chunk has it."""


@dataclass(frozen=True)
class ParsedFile:
    name: str
    chunks: list[Chunk]
    index: list[tuple[str, str]]
    """For each chunk, the searchable terms of its text and of its subject."""
    spans: ChunkSpans
    lines: int
    pages: int | None = None
    unread_pages: dict[Refusal, list[int]] = field(default_factory=dict)
    ocr_pages: list[int] = field(default_factory=list)
    doubtful_pages: dict[Doubt, list[int]] = field(default_factory=dict)
    is_log: bool = False
    had_key: bool = False
    """A private key was taken out of its text."""
    digest: str = ""
    """The SHA-256 of the file's bytes, then the revision of its reader if it has one, as ":2"."""


@dataclass(frozen=True)
class Document:
    id: int
    name: str
    title: str
    kept: bool
    is_log: bool
    pages: int | None
    lines: int
    chars: int
    passage_count: int
    digest: str
    path: str
    """Empty unless it was added from the command line."""
    author: str | None
    session_id: int | None
    added_at: str
    unit: Unit | None
    """None, as is the count, until a document from an earlier release has its spans."""
    unit_count: int | None

    @property
    def size(self) -> DocumentSize:
        return DocumentSize(self.id, self.name, self.unit or "lines", self.unit_count or self.lines)


@dataclass(frozen=True)
class Attached:
    reading: ParsedFile
    document: Document
    replaced: bool
    """It has taken the place of an attachment of its name."""


@dataclass(frozen=True)
class Folder:
    id: int
    scope: Scope
    path: str
    files: int
