"""A web page as the text that a browser would show. No script runs, and nothing is fetched."""

import email
import re
from collections.abc import Iterator
from typing import cast
from xml.etree.ElementTree import Element

from selectolax.lexbor import LexborHTMLParser, LexborNode

from router_core.documents.formats.counters import counter
from router_core.documents.formats.equations import mathml
from router_core.documents.formats.flow import Flow
from router_core.documents.formats.grid import Cell, span, table_lines
from router_core.documents.formats.lines import (
    BULLET,
    Line,
    address_after,
    check_box,
    picture,
    shifted,
)
from router_core.text.decoding import decode

_UNSEEN = re.compile("head|script|style|template|del|s|strike|rp|datalist|iframe|desc|title")
_BLOCK = re.compile(
    "p|div|h[1-6]|[oud]l|li|d[td]|blockquote|section|article|aside|nav|main|header|footer|address"
    "|figure|figcaption|caption|form|fieldset|legend|details|summary|center|hr|menu|text"
)
_EFFECT = re.compile(r"(?i)vertical-align\s*:\s*(sup|sub)|text-decoration[^;]{0,40}(line-through)")
_STRUCK = "line-through"
_HIDDEN = re.compile(r"(?i)display\s*:\s*none|visibility\s*:\s*hidden")
_CLASS = re.compile(r"\s*(\w*\.[\w-]+)\s*")
# XHTML may close any element in its first tag, which HTML reads as leaving it open.
_SELF_CLOSED = re.compile(r"<(?!br\b)([a-z][\w:]*+)([^<>]*)/>")
_SPACES = re.compile(r"[ \t\r\n\f\x01-\x08]+")


def html_lines(data: bytes, style_sheet: str = "") -> list[Line]:
    return shown_lines(decoded(data), style_sheet)


def shown_lines(html: str, style_sheet: str = "") -> list[Line]:
    tree = LexborHTMLParser(_SELF_CLOSED.sub(r"<\1\2></\1>", html))
    page = _Page(style_sheet + "".join(each.text() for each in tree.css("style")))
    lines = page.lines(tree.body) if tree.body else []
    title = " ".join("".join(each.text() for each in tree.css("head > title")).split())
    is_told = not lines or not title or any(line.level == 1 for line in lines)
    return lines if is_told or title == lines[0].text else [Line(title), *lines]


def decoded(data: bytes, charset: str | None = None) -> str:
    """A page that was saved again as UTF-8 often still declares its first encoding."""
    if data.lstrip().startswith(b"MIME-Version:"):  # Office's "single file web page"
        parts = email.message_from_bytes(data.lstrip()).walk()
        pages = (each for each in parts if each.get_content_type() == "text/html")
        return "".join(decoded(cast(bytes, each.get_payload(decode=True))) for each in pages)
    declared = re.search(rb"""(?i)(?:charset|encoding)=["']?([\w-]+)""", data[:4096])
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        name = (charset or (declared[1].decode() if declared else "utf")).lower()
    try:
        if not name.startswith(("utf", "iso-8859-1", "us-ascii")) or name == "iso-8859-15":
            return data.decode(name, "replace")
    except LookupError:
        pass
    return decode(data, errors="replace")


class _Page:
    def __init__(self, style_sheet: str) -> None:
        self._effects = {
            found[1]: effect
            for rule in style_sheet.split("}")
            for selectors, _, declarations in [rule.partition("{")]
            if (effect := _effect(declarations))
            for selector in selectors.rpartition("*/")[2].split(",")
            if (found := _CLASS.fullmatch(selector))
        }
        """The shift or the strike of each plain selector of a class, such as "span.c1"."""

    def lines(self, node: LexborNode) -> list[Line]:
        self._children(node, flow := Flow())
        return flow.ended()

    def _children(self, node: LexborNode, flow: Flow, *, keeps_spaces: bool = False) -> None:
        labels = _labels(node) if node.tag in ("ol", "ul") else {}
        for child in node.iter(include_text=True):
            if child.is_text_node:
                text = child.text_content or ""
                flow.add(text) if keeps_spaces else flow.add_words(_SPACES.sub(" ", text))
            elif child.is_element_node and _is_shown(child):
                if child.mem_id in labels:
                    flow.start_item(labels[child.mem_id])
                self._element(child, flow, keeps_spaces)

    def _element(self, node: LexborNode, flow: Flow, keeps_spaces: bool) -> None:
        tag, attributes = node.tag or "", node.attributes
        if (effect := self._effect_on(node)) == _STRUCK:
            return
        if (text := _leaf(node)) is not None:
            flow.add(text)
        elif tag == "table":
            titles = (each for each in node.iter() if each.tag == "caption")
            captions = [line for each in titles for line in self.lines(each)]
            flow.extend([*captions, *table_lines(list(self._rows(node)))])
        elif tag == "pre":
            self._children(node, code := Flow(), keeps_spaces=True)
            flow.extend(code.ended(keeps_indents=True))
        elif _BLOCK.fullmatch(tag):
            flow.end()
            self._children(node, flow, keeps_spaces=keeps_spaces)
            flow.end(int(tag[1]) if tag[1:].isdigit() else 0)
        else:
            start = flow.position()
            self._children(node, flow, keeps_spaces=keeps_spaces)
            if tag == "rt":
                flow.rewrite(start, lambda text: f"({text})")
            elif effect:
                flow.rewrite(start, lambda text: shifted(text, effect))
            elif address := attributes.get("href"):
                flow.rewrite(start, lambda text: _link(text, address))
            elif tag in ("button", "label"):
                flow.add_words(" ")

    def _effect_on(self, node: LexborNode) -> str:
        if node.tag in ("sup", "sub"):
            return node.tag
        attributes = node.attributes
        names = (attributes.get("class") or "").split()
        by_class = (self._effects.get(f"{tag}.{name}") for name in names for tag in ("", node.tag))
        return _effect(attributes.get("style") or "") or next(filter(None, by_class), "")

    def _rows(self, table: LexborNode) -> Iterator[list[Cell]]:
        for section in sorted(table.iter(), key=lambda each: each.tag == "tfoot"):
            for row in section.iter():
                if row.tag == "tr" and _is_shown(row) and self._effect_on(row) != _STRUCK:
                    cells = (each for each in row.iter() if each.tag in ("td", "th"))
                    yield list(map(self._cell, filter(_is_shown, cells)))

    def _cell(self, node: LexborNode) -> Cell:
        lines = [] if self._effect_on(node) == _STRUCK else self.lines(node)
        attributes = node.attributes
        return Cell(lines, span(attributes.get("colspan")), span(attributes.get("rowspan")))


def _effect(declarations: str) -> str:
    found = _EFFECT.search(declarations)
    return (found[1] or found[2]).lower() if found else ""


def _is_shown(node: LexborNode) -> bool:
    attributes = node.attributes
    is_hidden = "hidden" in attributes or _HIDDEN.search(attributes.get("style") or "")
    # A rendered formula is there twice: as MathML, and as loose glyphs.
    is_copy = "katex-html" in (attributes.get("class") or "") or node.tag == "mjx-math"
    is_formula = "mathml" in (attributes.get("class") or "")
    return not (_UNSEEN.fullmatch(node.tag or "") or is_copy or (is_hidden and not is_formula))


def _link(text: str, address: str) -> str:
    if "#" in address and text.strip().isdigit() and "//" not in address:
        return f"[^{text.strip()}]"  # a footnote's mark
    return text + address_after(text, address)


def _leaf(node: LexborNode) -> str | None:
    """The text of an element whose children are not read as text."""
    attributes = node.attributes
    match node.tag, (attributes.get("type") or "").lower():
        case "br", _:
            return "\n"
        case "img", _:
            return picture(alt) if (alt := (attributes.get("alt") or "").strip()) else ""
        case "math" | "m:math" | "mml:math", _:
            return mathml(_as_xml(node))
        case "input", "checkbox" | "radio":
            return f"{check_box('checked' in attributes)} "
        case "input", kind:
            return "" if kind in ("hidden", "password") else f" {attributes.get('value') or ''} "
        case "select", _:
            chosen = node.css("option[selected]") or node.css("option")[:1]
            return f" {', '.join(each.text(strip=True) for each in chosen)} "
    return None


def _as_xml(node: LexborNode) -> Element:
    tag = (node.tag or "").rpartition(":")[2]
    element = Element(tag, {name: value or "" for name, value in node.attributes.items()})
    element.text = node.text(deep=False)
    element.extend(_as_xml(child) for child in node.iter() if child.is_element_node)
    return element


def _labels(node: LexborNode) -> dict[int, str]:
    items = [each for each in node.iter() if each.tag == "li"]
    if node.tag == "ul":
        return {each.mem_id: BULLET for each in items}
    attributes, labels = node.attributes, dict[int, str]()
    style = re.search(r"(lower|upper)-(alpha|latin|roman)", attributes.get("style") or "")
    first = attributes.get("type") or "1"
    if style:
        letter = "i" if style[2] == "roman" else "a"
        first = letter.upper() if style[1] == "upper" else letter
    step = -1 if "reversed" in attributes else 1
    number = _integer(attributes.get("start"), 1 if step > 0 else len(items))
    for item in items:
        number = _integer(item.attributes.get("value"), number)
        labels[item.mem_id] = f"{counter(number, first)}."
        number += step
    return labels


def _integer(text: str | None, default: int) -> int:
    return int(text) if text and re.fullmatch(r"-?\d{1,9}", text) else default
