"""The text of a Word file as it now stands: no deleted, struck-out or hidden text."""

from collections.abc import Iterator
from itertools import pairwise
from xml.etree.ElementTree import Element

from router_core.documents.formats.drawings import embedded, graphic_lines
from router_core.documents.formats.equations import office_math
from router_core.documents.formats.grid import Cell, span, table_lines
from router_core.documents.formats.html import html_lines
from router_core.documents.formats.lines import (
    EMBEDDED,
    PICTURE,
    Line,
    address_after,
    note,
    paragraph,
    picture,
    shifted,
    unshifted,
)
from router_core.documents.formats.package import Part, attribute, holding, is_on
from router_core.documents.formats.symbols import in_font
from router_core.documents.formats.word_fields import Field
from router_core.documents.formats.word_styles import Numbering, Styles, shown_number

_SIGNS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_SKIPPED = frozenset(("del", "moveFrom", "pPr", "rPr", "sdtPr", "sdtEndPr"))
_NOTES = ("footnote", "endnote", "comment")
_SHIFT_HALF_POINTS, _SHIFT_CHARS = 6, 4


def word_lines(main: Part) -> list[Line]:
    return _Document(main).lines()


class _Document:
    def __init__(self, main: Part) -> None:
        self._main = self._part = main
        self._root, self._settings = main.xml(), main.related_xml("settings")
        self._styles = Styles(main.related_xml("styles"))
        self._numbering = Numbering(main.related_xml("numbering"), self._styles)
        self._marks = {kind: dict[str, str]() for kind in _NOTES}
        """For each kind of note, the marks by id."""
        self._fields = list[Field]()

    def lines(self) -> list[Line]:
        body = self._blocks(self._root)
        notes = [line for kind in _NOTES for line in self._notes(kind)]
        return [*self._margin("header"), *body, *notes, *self._margin("footer")]

    def _notes(self, kind: str) -> Iterator[Line]:
        for part in self._main.related(f"{kind}s"):
            self._part, notes = part, {each.get("id"): each for each in part.xml()}
            for number, mark in list(self._marks[kind].items()):
                if number in notes:
                    yield from note(f"{mark}:", self._blocks(notes[number]))

    def _margin(self, kind: str) -> list[Line]:
        """The headers or the footers that some page shows, each once."""
        found = dict[tuple[Line, ...], None]()
        for relation_id in dict.fromkeys(self._shown_references(kind)):
            self._part = self._main.by_id(relation_id)
            found[tuple(self._blocks(self._part.package.optional_xml(self._part.name)))] = None
        return [line for lines in found for line in note(f"[{kind}]", lines)]

    def _shown_references(self, kind: str) -> Iterator[str]:
        """A section keeps those of the one before it, and has its own switch for a first page."""
        references, has_even = dict[str, str](), is_on(self._settings.find("evenAndOddHeaders"))
        earlier = set(self._root.findall(".//sectPrChange/sectPr"))
        for section in (each for each in self._root.iter("sectPr") if each not in earlier):
            for each in section.findall(f"{kind}Reference"):
                references[each.get("type", "default")] = each.get("r:id", "")
            is_shown = {"first": is_on(section.find("titlePg")), "even": has_even}
            yield from (key for pages, key in references.items() if is_shown.get(pages, True))

    def _blocks(self, parent: Element) -> list[Line]:
        lines, text, boxes = list[Line](), "", list[Line]()
        for block in _within(parent, "p", "tbl", "altChunk", "oMathPara", "oMath"):
            if block.tag == "p":
                properties = next(iter(block.findall("pPr")), Element(""))
                own = self._inline(block, attribute(properties, "pStyle"), boxes)
                is_drop_cap = attribute(properties, "framePr", "dropCap") in ("drop", "margin")
                text += unshifted(own) if is_drop_cap else own
                for field in self._fields:  # one that was never closed must not hide the rest
                    field.has_result = True
                if is_drop_cap or self._runs_on(properties, text):
                    continue
                level = self._styles.heading_level(properties)
                lines += paragraph(text, level, self._numbering.next_label(properties)) + boxes
            else:
                lines += paragraph(text) + boxes + self._other_block(block)
            text, boxes = "", []
        return lines + paragraph(text) + boxes

    def _runs_on(self, properties: Element, text: str) -> bool:
        """Whether its end was deleted, or it shows nothing and takes no number."""
        mark = self._styles.of_run(properties, attribute(properties, "pStyle"))
        is_unseen = is_on(mark.get("vanish")) or properties.find("sectPr") is not None
        return "del" in mark or "moveFrom" in mark or (is_unseen and not text)

    def _other_block(self, block: Element) -> list[Line]:
        if block.tag == "tbl":
            widths = [span(each.get("w")) for each in block.findall("tblGrid/gridCol")]
            return table_lines(self._rows(block), widths)
        if block.tag != "altChunk":
            return paragraph(office_math(block))
        name, package = self._part.target(block.get("r:id")), self._part.package
        if name in package and name.lower().endswith((".htm", ".html", ".xhtml", ".mht")):
            return html_lines(package.read(name))
        return package.embedded_lines(name) or [Line(EMBEDDED)]

    def _rows(self, table: Element) -> list[list[Cell]]:
        rows = list[list[Cell]]()
        above = dict[range, tuple[list[Cell], int]]()  # by its columns: a cell's row and its index
        for row in _within(table, "tr"):
            if row.find("trPr/del") is not None:
                continue
            column = int(attribute(row, "trPr/gridBefore") or 0)
            cells = [Cell(across=column)] if column else []
            here = dict[range, tuple[list[Cell], int]]()
            for node in _within(row, "tc"):
                cell = Cell(self._blocks(node), span(attribute(node, "tcPr/gridSpan")))
                columns, merge = range(column, column + cell.across), node.find("tcPr/vMerge")
                is_continued = merge is not None and merge.get("val") != "restart"
                if is_continued and not cell.lines and columns in above:
                    top, at = here[columns] = above[columns]
                    top[at] = top[at]._replace(down=top[at].down + 1)
                else:
                    here[columns] = cells, len(cells)
                    cells.append(cell)
                column = columns.stop
            rows.append(cells)
            above = here
        return rows

    def _inline(self, node: Element, style: str, boxes: list[Line]) -> str:
        """The text of the node's children. What is drawn beside it is added to `boxes`."""
        parts = []
        for before, child in pairwise([node, *node]):
            if child.tag == "r":
                parts.append(self._run(child, style, boxes))
            elif child.tag in ("oMath", "oMathPara"):
                parts.append(("\n" if before.tag == child.tag else "") + office_math(child))
            elif child.tag in ("p", "tbl"):
                boxes += self._blocks(holding(child))
            elif child.tag not in _SKIPPED:
                parts.append(text := self._inline(child, style, boxes))
                if child.tag == "hyperlink":
                    parts.append(address_after(text, self._part.target(child.get("r:id"))))
                elif child.tag == "fldSimple":
                    parts.append(Field(child, child.get("instr", ""), [text]).ending())
        return "".join(parts)

    def _run(self, run: Element, style: str, boxes: list[Line]) -> str:
        properties = self._styles.of_run(run, style)
        is_gone = any(is_on(properties.get(each)) for each in ("strike", "dstrike", "vanish"))
        font = properties["rFonts"].get("ascii", "") if "rFonts" in properties else ""
        parts = []
        for child in run:
            if child.tag in ("fldChar", "instrText"):
                text = self._field(child)
            else:
                text = self._content(child, font, style, [] if is_gone else boxes)
            if self._fields and not self._fields[-1].has_result:
                self._fields[-1].instruction += text
            elif not is_gone:
                parts.append(text)
                if self._fields:
                    self._fields[-1].result.append(text)
        return _shifted("".join(parts), properties)

    def _field(self, node: Element) -> str:
        match node.get("fldCharType"), self._fields:
            case "begin", _:
                self._fields.append(Field(node))
            case "separate", [*_, field]:
                field.has_result = True
            case "end", [_, *_]:
                return self._fields.pop().ending()
            case None, [*_, field]:
                field.instruction += node.text or ""
        return ""

    def _content(self, node: Element, font: str, style: str, boxes: list[Line]) -> str:
        match node.tag:
            case "t":
                return in_font((node.text or "").replace("\n", " "), font)
            case "sym" | "symEx":
                return in_font(chr(int(node.get("char", "20"), 16)), node.get("font", ""))
            case "footnoteReference" | "endnoteReference" | "commentReference":
                return self._mark(node.tag.removesuffix("Reference"), node)
            case "ruby":
                reading, base = (
                    "".join(self._inline(each, style, boxes) for each in node.findall(tag))
                    for tag in ("rt", "rubyBase")
                )
                return f"{base}({reading})"
            case "drawing" | "pict" | "object":
                return self._drawing(node, boxes)
            case "AlternateContent" | "Choice" | "Fallback":
                return "".join(self._content(child, font, style, boxes) for child in node)
        return _SIGNS.get(node.tag, "")

    def _mark(self, kind: str, reference: Element) -> str:
        marks = self._marks[kind]
        number = len(marks) + int(attribute(self._settings, f"{kind}Pr/numStart") or 1)
        # Endnotes are always in Roman numerals, so that no mark stands for two notes.
        shown = shown_number(number, "lowerRoman" if kind == "endnote" else "")
        mark = f"[comment {shown}]" if kind == "comment" else f"[^{shown}]"
        return marks.setdefault(reference.get("id", ""), mark)

    def _drawing(self, node: Element, boxes: list[Line]) -> str:
        if (ole := node.find(".//OLEObject")) is not None and node.tag == "object":
            if len(lines := embedded(ole, self._part)) == 1:  # only its name, which stays in place
                return lines[0].text
            boxes += lines
            return ""
        if node.find("control") is not None:
            return "[form control]"
        text = ""
        kinds = ("txbxContent", "chart", "relIds", "textpath", "blip", "imagedata", "txBody")
        for each in _within(node, *kinds):
            if each.tag == "txbxContent":
                outer, self._fields = self._fields, []
                boxes += self._blocks(each)
                self._fields = outer
            elif each.tag == "textpath":  # WordArt, or a watermark
                boxes += paragraph(each.get("string", ""))
            elif each.tag in ("blip", "imagedata"):
                is_shown = each.tag == "blip" or each.get("r:id")
                text = picture(attribute(node, "*/docPr", "descr")) if is_shown else text
            else:
                boxes += graphic_lines(each, self._part)
        return text or (PICTURE if node.find(".//contentPart") is not None else "")


def _within(parent: Element, *tags: str) -> Iterator[Element]:
    """The outermost elements with those tags, whatever content controls are around them."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in _SKIPPED:
            yield from _within(child, *tags)


def _shifted(text: str, properties: dict[str, Element]) -> str:
    shift = properties["vertAlign"].get("val", "") if "vertAlign" in properties else ""
    height = properties["position"].get("val", "") if "position" in properties else ""
    # A power may be raised by hand, but so may a whole line.
    if not shift and len(text) <= _SHIFT_CHARS and height.lstrip("-").isdecimal():
        is_far = abs(int(height)) >= _SHIFT_HALF_POINTS
        shift = ("subscript" if height[0] == "-" else "superscript") if is_far else ""
    return text if "\n" in text or text.startswith("[") else shifted(text, shift)
