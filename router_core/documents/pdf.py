"""The text of a PDF, page by page."""

import io
import logging
import time

from router_core.documents.values import MAX_CHARS, Refusal, Refused

MAX_PAGES = 2000
_SECONDS = 60

# Its warnings quote the file.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)


def pdf_pages(data: bytes) -> list[str]:
    from pypdf import PdfReader, errors  # slow to import, and most runs never need it

    deadline, pages, chars = time.monotonic() + _SECONDS, list[str](), 0

    def check_limits(*_: object) -> None:
        if time.monotonic() > deadline or chars > MAX_CHARS:
            raise Refused(Refusal.TOO_LONG)

    try:
        reader = PdfReader(io.BytesIO(data))
        if len(reader.pages) > MAX_PAGES:
            raise Refused(Refusal.TOO_LONG)
        for page in reader.pages:
            pages.append(page.extract_text(visitor_operand_before=check_limits))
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
