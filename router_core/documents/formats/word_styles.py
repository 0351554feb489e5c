"""What a Word file's styles make of a run or a paragraph, and the labels of its numbered lists."""

import re
from collections import defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from router_core.documents.formats.counters import counter
from router_core.documents.formats.lines import bullet
from router_core.documents.formats.package import attribute, is_on
from router_core.documents.formats.symbols import in_font

_LEVELS = 9
_FIRST = {
    "lowerLetter": "a",
    "upperLetter": "A",
    "lowerRoman": "i",
    "upperRoman": "I",
    "russianLower": "а",
    "russianUpper": "А",
    "decimalZero": "01",
}


def shown_number(number: int, number_format: str) -> str:
    if number_format in ("none", "bullet"):
        return ""
    return counter(number, _FIRST.get(number_format, "1"))


class Styles:
    def __init__(self, root: Element) -> None:
        self._styles = {each.get("styleId", ""): each for each in root.findall("style")}
        self._run_properties = dict[str, dict[str, Element]]()

    def chain(self, style_id: str) -> Iterator[Element]:
        """The style, and then those that it is based on."""
        seen = set[str]()
        while style_id in self._styles and style_id not in seen:
            seen.add(style_id)
            yield self._styles[style_id]
            style_id = attribute(self._styles[style_id], "basedOn")

    def of_run(self, run: Element, paragraph_style: str) -> dict[str, Element]:
        own = {each.tag: each for properties in run.findall("rPr") for each in properties}
        style = own["rStyle"].get("val", "") if "rStyle" in own else ""
        return self._inherited(paragraph_style) | self._inherited(style) | own

    def of_paragraph(self, properties: Element, path: str) -> str:
        """The paragraph's own value, or else that of its nearest style."""
        styles = self.chain(attribute(properties, "pStyle"))
        values = (attribute(style, f"pPr/{path}") for style in styles)
        return attribute(properties, path) or next(filter(None, values), "")

    def heading_level(self, properties: Element) -> int:
        if outline := self.of_paragraph(properties, "outlineLvl"):
            return (int(outline) + 1) % 10  # 9 is ordinary text
        # Word translates a style's id, and not its name: "Heading1" is "1" in a Russian one.
        style_id = attribute(properties, "pStyle")
        names = [style_id, *(attribute(style, "name") for style in self.chain(style_id))]
        return next((int(n[-1]) for n in names[:2] if re.fullmatch(r"(?i)heading ?[1-9]", n)), 0)

    def _inherited(self, style_id: str) -> dict[str, Element]:
        if style_id not in self._run_properties:
            styles = reversed(list(self.chain(style_id)))
            found = {each.tag: each for style in styles for each in style.findall("rPr/*")}
            self._run_properties[style_id] = found
        return self._run_properties[style_id]


class Numbering:
    """Counts the paragraphs as they are read. Lists with one definition share their counts."""

    def __init__(self, root: Element, styles: Styles) -> None:
        self._styles = styles
        self._lists = {each.get("numId"): each for each in root.findall("num")}
        self._definitions = {
            each.get("abstractNumId"): each for each in root.findall("abstractNum")
        }
        self._counts = defaultdict[Element, dict[int, int]](dict)
        self._started = set[tuple[Element, int]]()

    def next_label(self, properties: Element) -> str:
        numbered = self._lists.get(self._styles.of_paragraph(properties, "numPr/numId"))
        if numbered is None or (definition := self._definition(numbered)) is None:
            return ""
        found = [*definition.findall("lvl"), *numbered.findall("lvlOverride/lvl")]
        levels = {int(each.get("ilvl", 0)): each for each in found}
        if (at := self._depth(properties, levels)) not in levels:
            return ""
        counts = self._counts[definition]
        self._count(counts, numbered, levels, at)
        return _label(levels, counts, at)

    def _definition(self, numbered: Element) -> Element | None:
        definition = self._definitions.get(attribute(numbered, "abstractNumId"))
        link = "" if definition is None else attribute(definition, "numStyleLink")
        linked = (d for d in self._definitions.values() if attribute(d, "styleLink") == link)
        return next(linked, definition) if link else definition

    def _depth(self, properties: Element, levels: dict[int, Element]) -> int:
        if own := attribute(properties, "numPr/ilvl"):
            return int(own)
        by_style = {attribute(level, "pStyle"): at for at, level in levels.items()}
        for style in self._styles.chain(attribute(properties, "pStyle")):
            if (style_id := style.get("styleId", "")) in by_style:
                return by_style[style_id]
            if inherited := attribute(style, "pPr/numPr/ilvl"):
                return int(inherited)
        return 0

    def _count(
        self, counts: dict[int, int], numbered: Element, levels: dict[int, Element], at: int
    ) -> None:
        for depth in filter(levels.__contains__, range(at + 1)):
            restart = attribute(numbered, f"lvlOverride[@ilvl='{depth}']/startOverride")
            is_restarted = restart and depth == at and (numbered, at) not in self._started
            if is_restarted or depth not in counts:
                counts[depth] = int(restart or attribute(levels[depth], "start", default="0"))
                self._started.add((numbered, depth))
            elif depth == at:
                counts[depth] += 1
        for depth in filter(levels.__contains__, range(at + 1, _LEVELS)):
            if at < int(attribute(levels[depth], "lvlRestart") or depth):
                counts.pop(depth, None)


def _label(levels: dict[int, Element], counts: dict[int, int], at: int) -> str:
    def number(found: re.Match[str]) -> str:
        if (depth := int(found[1]) - 1) not in counts or depth not in levels:
            return ""
        number_format = attribute(levels[depth], ".//numFmt")
        is_arabic = is_on(levels[at].find("isLgl")) and number_format != "decimalZero"
        return shown_number(counts[depth], "" if is_arabic else number_format)

    text = attribute(levels[at], "lvlText")
    if attribute(levels[at], "numFmt") == "bullet":
        sign = in_font(text, attribute(levels[at], "rPr/rFonts", "ascii"))
        return bullet(sign) if text.strip() else ""
    return re.sub(r"%(\d)", number, text).strip()
