"""The lines of a page, or the entries of a feed. It runs in a limited process."""

import re
from xml.etree import ElementTree

from selectolax.lexbor import LexborHTMLParser

from router_core.documents.formats.html import decoded, shown_lines
from router_core.documents.parsed import clean

MAX_LINES = 2000
_FEED = re.compile(rb"<(?:rss|feed|rdf:RDF)[\s>]")
_CLOCK = re.compile(r"\b\d\d?:\d\d:\d\d\b")


def lines_in(body: bytes, charset: str | None, is_page: bool) -> list[str]:
    """Without times to the second, which are seldom more than when it was loaded."""
    if _FEED.search(body[:2000]):
        lines = _entries(body)
    elif is_page:
        tree = LexborHTMLParser(decoded(body, charset))
        tree.strip_tags(["nav", "footer", "aside", "input"])
        lines = [each.text for each in shown_lines(tree.html or "")]
    else:
        lines = decoded(body, charset).splitlines()
    return tidied(lines)


def tidied(lines: list[str]) -> list[str]:
    return [*filter(None, (_CLOCK.sub("…", clean(each)).strip() for each in lines))][:MAX_LINES]


def _entries(body: bytes) -> list[str]:
    root, lines = ElementTree.fromstring(body.lstrip()), []
    for entry in (*root.iterfind(".//{*}item"), *root.iterfind(".//{*}entry")):
        links = (each.get("href") or each.text or "" for each in entry.iterfind("{*}link"))
        lines.append(" ".join(f"{entry.findtext('{*}title', '')} {next(links, '')}".split()))
    return lines
