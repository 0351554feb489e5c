"""A book's chapters in reading order."""

from router_core.documents.formats.html import html_lines
from router_core.documents.formats.lines import PICTURE, Line
from router_core.documents.formats.package import Package, attribute, beside
from router_core.types.files import Refusal, Refused


def epub_lines(package: Package) -> list[Line]:
    name = attribute(package.xml("META-INF/container.xml"), ".//rootfile", "full-path")
    book = package.xml(name)
    items = {
        each.get("id"): (beside(name, each.get("href", "")), each.get("media-type", ""))
        for each in book.iter("item")
    }
    chapters = [items[key] for each in book.iter("itemref") if (key := each.get("idref")) in items]
    # A book that is free to read may still scramble its fonts.
    locked = package.optional_xml("META-INF/encryption.xml").iter("CipherReference")
    if any("htm" in each.get("URI", "").rpartition(".")[2] for each in locked):
        raise Refused(Refusal.ENCRYPTED)
    styles = [part for part, kind in items.values() if kind == "text/css" and part in package]
    style_sheet = b"".join(map(package.read, styles)).decode(errors="replace")
    about = (each.text for tag in ("title", "creator") for each in book.iter(tag))
    lines = [Line(" ".join(text.split())) for text in about if text and text.strip()]
    for part, kind in chapters:
        is_picture = kind.startswith("image/") and "svg" not in kind
        lines += [Line(PICTURE)] if is_picture else html_lines(package.read(part), style_sheet)
    return lines
