"""A page's article, without its menus. It runs in a limited process, and opens nothing."""

import hashlib
import re
from dataclasses import dataclass, replace

from router_core.documents.formats.html import decoded, shown_lines
from router_core.documents.formats.lines import GAP, Line
from router_core.documents.reading import from_lines, plain_name, revision
from router_core.errors import Rejected
from router_core.types.files import ParsedFile, Refusal, Refused
from router_core.web.walls import wall_in

_TITLE_CHARS = 80
_DATES = {"extensive_search": False, "original_date": True}
"""An extensive search finds some date on any page, such as that of its copyright."""
_MENUS = "//*[self::nav or self::footer][not(.//article or .//main or .//h1)]"
"""Of a short page, trafilatura would keep them."""
_SAMPLE = b"<html><head><title>Tea</title></head><body><p>It is served at five.</p></body></html>"


@dataclass(frozen=True)
class Article:
    title: str
    date: str
    file: ParsedFile


def read_article(body: bytes, charset: str | None, host: str, address: str = "") -> Article:
    """With `address`, the text starts with that and its date. Raises `Rejected` for a wall."""
    import trafilatura  # slow to import, and only this process needs it
    from trafilatura.htmlprocessing import build_html_output

    html = decoded(body, charset)
    found = trafilatura.bare_extraction(
        html,
        with_metadata=True,
        include_comments=False,
        include_formatting=True,
        prune_xpath=_MENUS,
        date_extraction_params=dict(_DATES),
    )
    page = found if isinstance(found, trafilatura.settings.Document) else None
    lines = shown_lines(build_html_output(page)) if page else []
    text = "\n".join(line.text for line in lines)
    if wall := wall_in(html, text, is_dated=bool(page and page.date)):
        raise Rejected(wall)
    if not (page and text.strip()):
        raise Refused(Refusal.EMPTY)
    title, date = short_title(page.title or host), page.date or ""
    heading = [] if lines[0].level == 1 else [Line(page.title or host, 1)]
    origin = [Line(f"{address} {date}".strip()), GAP] if address else []
    name = f"{title.replace('/', ' ')} - {host}.html"
    file = from_lines(name, [*origin, *heading, *lines])
    # A page's markup changes with every load, and its text does not.
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest() + revision(name)
    return Article(title, date, replace(file, digest=digest))


def short_title(title: str) -> str:
    title = re.sub(r"[\u202a-\u202e\u2066-\u2069]", "", plain_name(title))
    return title if len(title) <= _TITLE_CHARS else f"{title[: _TITLE_CHARS - 1]}…"


def warm_up() -> None:
    read_article(_SAMPLE, None, "example.org")
