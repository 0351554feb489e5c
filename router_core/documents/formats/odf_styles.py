"""What an OpenDocument file's styles make of its text, and the labels of its lists. Pure."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element

from router_core.documents.formats.counters import counter
from router_core.documents.formats.lines import BULLET, bullet

Counts = dict[int, int]
"""The last number at each level of a list."""


class Styles:
    def __init__(self) -> None:
        self._styles, self._lists = dict[str, Element](), dict[str, Element]()
        self.outline = Element("")
        """The list style of headings."""

    def add(self, roots: Iterable[Element]) -> None:
        for each in (element for root in roots for element in root.iter()):
            if each.tag == "style":
                self._styles[each.get("name", "")] = each
            elif each.tag == "list-style":
                self._lists[each.get("name", "")] = each
            elif each.tag == "outline-style":
                self.outline = each

    def text_properties(self, name: str) -> dict[str, str]:
        found = (each for style in self._chain(name) for each in style.findall("text-properties"))
        return {key: value for each in reversed(list(found)) for key, value in each.items()}

    def list_style(self, name: str) -> Element | None:
        return self._lists.get(name)

    def own_list(self, paragraph_style: str) -> str | None:
        """The name of a paragraph's list style. An empty one turns its numbering off."""
        names = (style.get("list-style-name") for style in self._chain(paragraph_style))
        return next((name for name in names if name is not None), None)

    def _chain(self, name: str) -> list[Element]:
        chain = list[Element]()
        while name in self._styles and self._styles[name] not in chain:
            chain.append(self._styles[name])
            name = chain[-1].get("parent-style-name", "")
        return chain


def next_label(style: Element | None, counts: Counts, depth: int, restart: str | None) -> str:
    levels = {int(each.get("level", 1)): each for each in (() if style is None else style)}
    starts = {at: int(each.get("start-value", 1)) for at, each in levels.items()}
    counts[depth] = int(restart or (counts[depth] + 1 if depth in counts else starts.get(depth, 1)))
    for at in [at for at in counts if at > depth]:
        del counts[at]
    if (level := levels.get(depth)) is None:
        return BULLET
    if level.tag.endswith(("bullet", "image")):
        return bullet(level.get("bullet-char", ""))
    numbers = (
        counter(counts.setdefault(at, starts[at]), first.partition(",")[0])
        for at in range(depth - int(level.get("display-levels", 1)) + 1, depth + 1)
        if at in levels and (first := levels[at].get("num-format"))
    )
    number = ".".join(numbers) if level.get("num-format") else ""
    return f"{level.get('num-prefix', '')}{number}{level.get('num-suffix', '')}".strip()


def shift_of(properties: dict[str, str]) -> str:
    position = properties.get("text-position", "0").split()[0]
    if position in ("super", "sub"):
        return position
    height = float(position.rstrip("%"))
    return "super" if height > 10 else "sub" if height < -5 else ""


def is_struck(properties: dict[str, str]) -> bool:
    return properties.get("text-line-through-style", "none") != "none"
