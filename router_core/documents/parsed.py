"""What every kind of file needs on its way to passages: cleaning, limits and search terms."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import TypeVar

from router_core.documents.spans import find_spans
from router_core.documents.terms import indexed
from router_core.errors import Rejected
from router_core.isolation.parent import isolated
from router_core.text.decoding import tidy
from router_core.text.file_names import title_of
from router_core.text.words import storable
from router_core.types.files import MAX_CHARS, MAX_SECONDS, Chunk, ParsedFile, Refusal, Refused

MAX_PASSAGES = 50_000
MAX_MEGABYTES = 1024
CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\xad\ufeff]")
_HYPHENATED = re.compile(r"(?<=[^\W\d])-\n(?=[^\W\d])")
_Result = TypeVar("_Result")


def clean(text: str) -> str:
    return CONTROLS.sub("", tidy(storable(text)))


def within_limits(reader: Callable[[], _Result]) -> _Result:
    """Calls a reader in a process of its own."""
    with as_refusals():
        return isolated(reader, seconds=MAX_SECONDS, megabytes=MAX_MEGABYTES)


@contextmanager
def as_refusals() -> Iterator[None]:
    """Turns each way in which a reader fails into a refusal."""
    try:
        yield
    except (Refused, Rejected, ImportError):
        raise
    except (TimeoutError, MemoryError):
        raise Refused(Refusal.TOO_LONG) from None
    except Exception:  # on a malformed file, libraries crash or raise errors of every kind
        raise Refused(Refusal.DAMAGED) from None


def parsed_file(
    name: str, found: Iterable[Chunk], lines: int, aliases: str = "", pages: int | None = None
) -> ParsedFile:
    chunks = list(islice(found, MAX_PASSAGES + 1))
    if not chunks:
        raise Refused(Refusal.EMPTY)
    if len(chunks) > MAX_PASSAGES or sum(len(chunk.text) for chunk in chunks) > MAX_CHARS:
        raise Refused(Refusal.TOO_LONG)
    subject = f"{title_of(name)} {aliases}"
    index = [
        (indexed(_searchable(chunk.text)), indexed(f"{subject} {chunk.heading}"))
        for chunk in chunks
    ]
    return ParsedFile(name, chunks, index, find_spans(name, chunks, lines, pages), lines, pages)


def _searchable(text: str) -> str:
    """A hyphen at the end of a line may or may not belong to the word, so it is read both ways."""
    return text + " " + _HYPHENATED.sub("", text) if "-\n" in text else text
