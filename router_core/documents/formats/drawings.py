"""The text of shapes, tables, charts and SmartArt, which all Office programs write alike."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from router_core.documents.formats.cells import is_number, number_writer, stored
from router_core.documents.formats.counters import counter
from router_core.documents.formats.equations import office_math
from router_core.documents.formats.grid import Cell, span, table_lines
from router_core.documents.formats.lines import (
    BULLET,
    EMBEDDED,
    EQUATION,
    Line,
    address_after,
    lowered,
    one_line,
    paragraph,
    picture,
    raised,
)
from router_core.documents.formats.package import Part, attribute
from router_core.documents.formats.symbols import in_font

_FIRST = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}
_AROUND = {"ParenBoth": "({})", "ParenR": "{})", "Plain": "{}"}


def embedded(node: Element, part: Part) -> list[Line]:
    """The file that an OLE object holds, or else one line that names it."""
    if re.search("(?i)equation|math", node.get("ProgID") or node.get("progId", "")):
        return [Line(EQUATION)]
    if not (lines := part.package.embedded_lines(part.target(node.get("r:id")))):
        return [Line(EMBEDDED)]
    texts = ("[embedded file]", *(line.text for line in lines), "[end of embedded file]")
    return list(map(Line, texts))  # its headings are not those of the file around it


def graphic_lines(node: Element, part: Part) -> list[Line]:
    """The lines of everything in the node, in the order of the file."""
    match node.tag:
        case "txBody" | "rich" | "t":
            return list(_text_lines(node, part))
        case "tbl":
            return table_lines([list(_cells(row, part)) for row in node.findall("tr")])
        case "chart" if part.target(node.get("r:id")) in part.package:
            return _chart_lines(part.by_id(node.get("r:id")))
        case "relIds" if part.target(node.get("r:dm")) in part.package:  # SmartArt
            diagram = part.by_id(node.get("r:dm"))
            return graphic_lines(diagram.xml(), diagram)
        case "oleObj":
            return embedded(node, part)
        case "pic":
            return [Line(picture(attribute(node, "*/cNvPr", "descr")))]
    if attribute(node, "*/cNvPr", "hidden") in ("1", "true"):
        return []
    return [line for child in node for line in graphic_lines(child, part)]


def _text_lines(body: Element, part: Part) -> Iterator[Line]:
    counts = dict[int, tuple[dict[str, str], int]]()
    for each in body.findall("p"):
        if not (text := "".join(_run(child, part) for child in each)).strip():
            continue
        depth = int(attribute(each, "pPr", "lvl") or 0)
        counts = {at: count for at, count in counts.items() if at <= depth}
        own = [child for child in each.findall("pPr/*") if child.tag in ("buNone", "buChar")]
        scheme = each.find("pPr/buAutoNum")
        if scheme is None and not own:
            scheme = body.find(f"lstStyle/lvl{depth + 1}pPr/buAutoNum")
        earlier, number = counts.pop(depth, ({}, 0))
        label = BULLET if own and own[0].tag == "buChar" else ""
        if scheme is not None:
            number = number + 1 if earlier == scheme.attrib else int(scheme.get("startAt", 1))
            counts[depth] = (scheme.attrib, number)
            label = _label(scheme.get("type", ""), number)
        yield from paragraph(text, label=label)


def _label(scheme: str, number: int) -> str:
    around = next((form for name, form in _AROUND.items() if scheme.endswith(name)), "{}.")
    return around.format(counter(number, _FIRST.get(scheme[:7], "1")))


def _run(node: Element, part: Part) -> str:
    if node.tag == "br":
        return "\n"
    if node.tag not in ("r", "fld"):
        return office_math(node[0]) if node.tag in ("m", "AlternateContent") and len(node) else ""
    if attribute(node, "rPr", "strike", "noStrike") != "noStrike":
        return ""
    fonts = (attribute(node, f"rPr/{kind}", "typeface") for kind in ("latin", "sym"))
    text = in_font(node.findtext("t", ""), *fonts)
    if height := float(attribute(node, "rPr", "baseline").rstrip("%") or 0):
        return raised(text) if height > 0 else lowered(text)
    return text + address_after(text, part.target(attribute(node, "rPr/hlinkClick", "r:id")))


def _cells(row: Element, part: Part) -> Iterator[Cell]:
    for cell in row.findall("tc"):
        if not {cell.get("hMerge"), cell.get("vMerge")} & {"1", "true"}:
            spans = span(cell.get("gridSpan")), span(cell.get("rowSpan"))
            yield Cell(graphic_lines(cell, part), *spans)


def _chart_lines(part: Part) -> list[Line]:
    """Its titles, and its stored values with a column for each series."""
    root = part.xml()
    titles = [
        one_line([*(line.text for line in graphic_lines(title, part)), *_points(title).values()])
        for title in root.iter("title")
    ]
    tables = dict[tuple[tuple[int, str], ...], list[tuple[str, dict[int, str]]]]()
    for series in root.iter("ser"):
        names = _points(*series.findall("cat"), *series.findall("xVal"))
        values = _points(*series.findall("val"), *series.findall("yVal"))
        title = "".join(each.text or "" for each in series.findall("tx//v"))
        tables.setdefault(tuple(names.items()), []).append((title, values))
    # A sheet leaves a chart's rows out, so the series are named here too.
    if named := [title for columns in tables.values() for title, _ in columns if title]:
        titles.append(f"series: {', '.join(named)}")
    lines = paragraph("; ".join(filter(None, titles)), label="[chart]")
    for categories, columns in tables.items():
        names = dict(categories)
        rows = [["", *(title for title, _ in columns)]]
        for at in sorted({at for _, values in columns for at in values}):
            rows.append([names.get(at, ""), *(values.get(at, "") for _, values in columns)])
        lines += table_lines([[Cell([Line(text)]) for text in row] for row in rows])
    return lines


def _points(*nodes: Element) -> dict[int, str]:
    points = dict[int, str]()
    for node in nodes:
        code = node.findtext(".//formatCode")
        for point in node.iter("pt"):
            at, text = int(point.get("idx", 0)), point.findtext("v", "")
            if code is not None and is_number(text):
                text = number_writer(code)(stored(text))
            points[at] = f"{text} {points[at]}" if at in points else text
    return points
