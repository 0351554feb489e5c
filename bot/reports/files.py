"""Why a file was not read, in words."""

from bot.locales import Texts
from router_core.documents.paged import MAX_OCR_PAGES
from router_core.documents.reading import MAX_DOCUMENT_BYTES
from router_core.types.files import Refusal


def explained(reason: Refusal, say: Texts) -> str:
    return say(f"unreadable.{reason}", limit=MAX_DOCUMENT_BYTES >> 20, pages=MAX_OCR_PAGES)
