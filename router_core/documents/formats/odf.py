"""The text of an OpenDocument text or presentation, and of a cell of its spreadsheets."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from router_core.documents.formats.equations import mathml
from router_core.documents.formats.flow import Flow
from router_core.documents.formats.grid import Cell, span, table_lines
from router_core.documents.formats.lines import (
    BULLET,
    EMBEDDED,
    Line,
    address_after,
    check_box,
    note,
    one_line,
    picture,
    shifted,
    slide_heading,
)
from router_core.documents.formats.odf_styles import Counts, Styles, is_struck, next_label, shift_of
from router_core.documents.formats.package import Package, beside
from router_core.documents.formats.symbols import in_font

_SKIPPED = re.compile(
    r"tracked-changes|forms|.*-decls|.*-source|.*script|binary-data|title|desc|number|annotation-end"
    r"|enhanced-geometry|event-listeners"
)
_SIGNS = {"tab": "\t", "line-break": "\n"}
_MAX_REPEATS = 100
Properties = dict[str, str]


def odf_lines(package: Package) -> list[Line]:
    reader, root = TextReader(package), package.xml("content.xml")
    margins = [reader.margin(kind, root) for kind in ("header", "footer")]
    reader.styles.add(root.findall("automatic-styles"))  # their names repeat those of the margins
    reader.controls = {each.get("id"): each for each in root.findall(".//form//*[@id]")}
    if slides := root.findall("body/presentation/page"):
        return [line for at, each in enumerate(slides, 1) for line in reader.slide(each, at)]
    body = [line for each in root.findall("body") for line in reader.lines(each)]
    return [*margins[0], *body, *reader.notes, *margins[1]]


class TextReader:
    def __init__(self, package: Package) -> None:
        self._package, self._common = package, package.optional_xml("styles.xml")
        self.styles, self.notes = Styles(), list[Line]()
        self.styles.add([self._common])
        self.controls = dict[str | None, Element]()
        self._counts = dict[str | Element | None, Counts]()
        """By a list's id, and for the latest list of a style, by that style."""
        self._comments = 0

    def lines(self, node: Element) -> list[Line]:
        self._children(node, flow := Flow(), {})
        return flow.ended()

    def margin(self, kind: str, content: Element) -> list[Line]:
        found = (each for page in self._used_pages(content) for each in page if kind in each.tag)
        shown = (tuple(self.lines(each)) for each in found if each.get("display") != "false")
        return [line for lines in dict.fromkeys(shown) for line in note(f"[{kind}]", lines)]

    def _used_pages(self, content: Element) -> list[Element]:
        """A file keeps page styles that nothing uses. The first is the default one."""
        pages = list(self._common.iter("master-page"))
        styles = (each for root in (content, self._common) for each in root.iter("style"))
        names = {"Standard", *(each.get("master-page-name", "") for each in styles)}
        names.update(each.get("next-style-name", "") for each in pages)
        return [each for at, each in enumerate(pages) if not at or each.get("name") in names]

    def slide(self, page: Element, number: int) -> list[Line]:
        title, body, self.notes = list[Line](), list[Line](), []
        for shape in page:
            self._element(shape, flow := Flow(), {})
            lines = note("[notes]", flow.ended()) if shape.tag == "notes" else flow.ended()
            if shape.get("class") != "page-number":
                (title if shape.get("class") == "title" else body).extend(lines)
        heading = slide_heading(number, one_line(line.text for line in title))
        return [heading, *(Line(line.text) for line in body), *self.notes]

    def _children(self, node: Element, flow: Flow, properties: Properties) -> None:
        flow.add_words(_shown(node.text, properties))
        for child in node:
            if not _SKIPPED.fullmatch(child.tag) and child.get("display") != "none":
                self._element(child, flow, properties)
            flow.add_words(_shown(child.tail, properties))

    def _element(self, node: Element, flow: Flow, properties: Properties) -> None:
        match node.tag:
            case "p" | "h":
                self._paragraph(node, flow)
            case "span":
                own = self.styles.text_properties(node.get("style-name", ""))
                self._children(node, flow, properties | own)
            case "a":
                start = flow.position()
                self._children(node, flow, properties)
                flow.rewrite(start, lambda text: text + address_after(text, node.get("href", "")))
            case "list":
                self._list(node, flow, None, None, 1)
            case "table":
                flow.extend(table_lines(list(self._rows(node))))
            case "frame":
                self._frame(node, flow)
            case "note" | "annotation":
                flow.add(self._note(node))
            case "control":
                flow.add(_control(self.controls.get(node.get("control"), node)))
            case "fieldmark":
                flow.add(_word_field(node))
            case "custom-shape" | "rect" | "ellipse" | "g" | "line" | "connector" | "caption":
                flow.add_beside(self.lines(node))
            case "s":
                flow.add(" ")
            case "tab" | "line-break":
                flow.add(_SIGNS[node.tag])
            case "ruby-text":
                flow.add(f"({''.join(node.itertext())})")
            case _ if node.get("is-hidden") != "true":
                self._children(node, flow, properties)

    def _paragraph(self, node: Element, flow: Flow, *, is_in_list: bool = False) -> None:
        style = node.get("style-name", "")
        level = int(node.get("outline-level", 1)) if node.tag == "h" else 0
        flow.end()
        is_numbered = node.get("is-list-header") != "true" and self.styles.own_list(style) != ""
        if level and is_numbered and not is_in_list:
            counts = self._counts.setdefault(self.styles.outline, {})
            label = next_label(self.styles.outline, counts, level, node.get("start-value"))
            flow.start_item("" if label == BULLET else label)
        self._children(node, flow, self.styles.text_properties(style))
        flow.end(level)

    def _list(
        self, node: Element, flow: Flow, style: Element | None, counts: Counts | None, depth: int
    ) -> None:
        first = next((each for each in node.iter() if each.tag in ("p", "h")), node)
        name = node.get("style-name") or self.styles.own_list(first.get("style-name", "")) or ""
        if style is None and (style := self.styles.list_style(name)) is None and first.tag == "h":
            style = self.styles.outline
        if counts is None:
            goes_on = node.get("continue-numbering") == "true" or style is self.styles.outline
            counts = self._counts.get(node.get("continue-list") or (style if goes_on else ""), {})
            self._counts[style] = self._counts[node.get("id")] = counts
        for item in node:
            if item.tag == "list-item" and len(item) and item[0].tag != "list":
                flow.start_item(next_label(style, counts, depth, item.get("start-value")))
            for child in item:
                if child.tag == "list":
                    self._list(child, flow, style, counts, depth + 1)
                elif child.tag in ("p", "h"):
                    self._paragraph(child, flow, is_in_list=True)
            flow.start_item("")

    def _rows(self, node: Element) -> Iterator[list[Cell]]:
        for row in node:
            if row.tag != "table-row":
                yield from self._rows(row)  # a group of rows
                continue
            cells = list[Cell]()
            for each in row.findall("table-cell"):
                spans = (span(each.get(f"number-{kind}-spanned")) for kind in ("columns", "rows"))
                cells += [Cell(self.lines(each), *spans)] * _repeats(each, "columns")
            yield from [cells] * _repeats(row, "rows")

    def _frame(self, frame: Element, flow: Flow) -> None:
        """Its first child is the content, and any other is a picture of it."""
        for child in frame[:1]:
            name = beside("", f"{child.get('href', '')}/content.xml")
            content = self._package.optional_xml(name) if child.tag == "object" else child
            if (formula := next(content.iter("math"), None)) is not None:
                flow.add(mathml(formula))
            elif child.tag == "image":
                flow.add(picture(frame.findtext("desc") or frame.findtext("title") or ""))
            elif (chart := content.find("body/chart")) is not None:
                flow.add_beside(self._chart(chart))
            elif child.tag in ("text-box", "table"):
                self._element(child, box := Flow(), {})
                flow.add_beside(box.ended())
            else:
                flow.add(EMBEDDED)

    def _chart(self, chart: Element) -> list[Line]:
        titles = one_line("".join(each.itertext()) for each in chart.iter("title"))
        rows = (row for table in chart.iter("table") for row in self._rows(table))
        return [Line(f"[chart] {titles}".strip()), *table_lines(list(rows))]

    def _note(self, node: Element) -> str:
        if node.tag == "note":
            mark, body = f"[^{node.findtext('note-citation', '')}]", node.findall("note-body")
        else:
            self._comments += 1
            mark, body = f"[comment {self._comments}]", [*node.findall("p"), *node.findall("list")]
        self.notes += note(f"{mark}:", [line for each in body for line in self.lines(each)])
        return mark


def _shown(text: str | None, properties: Properties) -> str:
    if not text or is_struck(properties) or properties.get("display") == "none":
        return ""
    font = properties.get("font-name", "").removesuffix("1")
    return shifted(in_font(re.sub("[ \t\r\n]+", " ", text), font), shift_of(properties))


def _repeats(node: Element, kind: str) -> int:
    return min(span(node.get(f"number-{kind}-repeated")), _MAX_REPEATS)


def _word_field(node: Element) -> str:
    """A check box or a drop-down list of a form that was made in Word."""
    values = {each.get("name"): each.get("value", "") for each in node}
    if node.get("type", "").endswith("CHECKBOX"):
        return check_box(values.get("Checkbox_Checked") == "true")
    entries = [each.get("value", "") for each in node if each.get("name") == "Dropdown_ListEntry"]
    return "".join(entries[int(values.get("Dropdown_Selected", 0)) :][:1])


def _control(node: Element) -> str:
    if node.tag in ("checkbox", "radio"):
        is_checked = (
            node.get("current-state") == "checked" or node.get("current-selected") == "true"
        )
        return f"{check_box(is_checked)} {node.get('label', '')}"
    chosen = (each.get("label", "") for each in node.findall("option[@current-selected='true']"))
    value = node.get("current-value") or node.get("label") or ", ".join(chosen)
    return "" if node.tag == "password" else value
