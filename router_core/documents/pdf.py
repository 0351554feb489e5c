"""The text of a PDF, page by page."""

import io
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from router_core.types.files import MAX_CHARS, MAX_SECONDS, Refusal, Refused

if TYPE_CHECKING:
    from pypdf import PageObject

MAX_PAGES = 2000
MAX_STREAM_BYTES = 16 * 2**20
MAX_UNPACKED_BYTES = 256 * 2**20
_STAMP_CHARS, _SCAN_SHARE = 100, 0.7
_MAX_NODES = 3 * MAX_PAGES  # the pages, and the branches of their tree
_STREAM_LIMITS = dict.fromkeys(
    (
        f"{kind}_maximum_output_length"
        for kind in ("zlib", "lzw", "run_length", "brotli", "array_based_stream")
    ),
    MAX_STREAM_BYTES,
)

# Its warnings quote the file.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)


def pdf_pages(data: bytes) -> list[str]:
    from pypdf import PdfReader, apply_configuration, errors  # slow, and seldom needed

    deadline, pages, chars = time.monotonic() + MAX_SECONDS, list[str](), 0

    def check_limits() -> None:
        if time.monotonic() > deadline or chars > MAX_CHARS:
            raise Refused(Refusal.TOO_LONG)

    try:
        with apply_configuration(None, page_tree_maximum_entries=_MAX_NODES, **_STREAM_LIMITS):
            reader, unpacked = PdfReader(io.BytesIO(data)), 0
            if len(reader.pages) > MAX_PAGES:
                raise Refused(Refusal.TOO_LONG)
            # Unpacking is far quicker than reading, so all of it is measured first.
            for page in reader.pages:
                if (unpacked := unpacked + _unpacked_size(page)) > MAX_UNPACKED_BYTES:
                    raise Refused(Refusal.TOO_LONG)
                check_limits()
            for page in reader.pages:
                pages.append("\n".join([_text(page, check_limits), *_filled_fields(page)]))
                chars += len(pages[-1])
                check_limits()
    except Refused:
        raise
    except (errors.FileNotDecryptedError, errors.DependencyError):
        raise Refused(Refusal.ENCRYPTED) from None
    except errors.LimitReachedError:
        raise Refused(Refusal.TOO_LONG) from None
    except Exception:  # on a malformed file, pypdf raises built-in errors of every kind
        raise Refused(Refusal.DAMAGED) from None
    return pages


def _text(page: "PageObject", check_limits: Callable[[], None]) -> str:
    """Empty for a scan, even one on which the scanner has stamped a line."""
    pictures = [0.0]

    def visit(operator: bytes, _operands: object, matrix: Sequence[float], _text: object) -> None:
        check_limits()
        if operator in (b"Do", b"INLINE IMAGE"):
            pictures.append(abs(matrix[0] * matrix[3] - matrix[1] * matrix[2]))

    text = page.extract_text(visitor_operand_before=visit)
    if len(text) < _STAMP_CHARS and max(pictures):
        is_covered = max(pictures) > _SCAN_SHARE * page.mediabox.width * page.mediabox.height
        return "" if is_covered else text
    return text


def _filled_fields(page: "PageObject") -> Iterator[str]:
    for reference in page.annotations or ():
        widget = reference.get_object()
        if isinstance(widget, dict) and widget.get("/Subtype") == "/Widget":
            field = widget if "/T" in widget or "/Parent" not in widget else widget["/Parent"]
            value = field["/V"] if "/V" in field else None  # noqa: SIM401 (`get` keeps references)
            if isinstance(value, str) and value not in ("", "/Off"):
                yield f"{field.get('/TU') or field.get('/T', '')}: {value}"


def _unpacked_size(page: "PageObject") -> int:
    try:
        contents = page.get_contents()
    except (AttributeError, KeyError):  # `extract_text` takes such a page for an empty one
        return 0
    return 0 if contents is None else len(contents.get_data())
