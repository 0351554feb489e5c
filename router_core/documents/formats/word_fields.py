"""What a field of a Word file shows besides its stored result. Pure."""

import re
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from router_core.documents.formats.lines import EQUATION, address_after, check_box, fraction
from router_core.documents.formats.package import attribute, is_on
from router_core.documents.formats.symbols import in_font


@dataclass
class Field:
    start: Element
    instruction: str = ""
    result: list[str] = field(default_factory=list)
    has_result: bool = False
    """Its instruction has ended, and what follows is shown."""

    def ending(self) -> str:
        """The text that goes where the field ends."""
        result = "".join(self.result)
        if (box := self.start.find("ffData/checkBox")) is not None:
            state = box.find("checked")
            return check_box(is_on(box.find("default") if state is None else state))
        if (choice := self.start.find("ffData/ddList")) is not None and not result.strip():
            entries = [each.get("val", "") for each in choice.findall("listEntry")]
            at = int(attribute(choice, "result") or attribute(choice, "default") or 0)
            return "".join(entries[at : at + 1])
        name, _, rest = self.instruction.strip().partition(" ")
        if name.upper() == "HYPERLINK":
            return address_after(result, "".join(re.findall(r'[^\s"]+', rest)[:1]))
        return "" if result.strip() else _drawn(name.upper(), rest.strip())


def _drawn(name: str, arguments: str) -> str:
    """The fields that Word draws from their instruction alone."""
    if name == "EQ":
        parts = re.fullmatch(r"(?i)\\f ?\(([^\\,;]+)[,;]([^\\,;]+)\)", arguments)
        return fraction(parts[1], parts[2]) if parts else EQUATION
    if name == "SYMBOL" and (sign := re.match(r'(\d{1,5})(?: +\\f +"([^"]+))?', arguments)):
        return in_font(chr(int(sign[1])), sign[2] or "")
    if name == "MACROBUTTON":
        return arguments.partition(" ")[2].strip()
    return "[number]" if name.startswith(("AUTONUM", "LISTNUM")) else ""
