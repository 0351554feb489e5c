"""An equation on one line, from Office's markup or from MathML. Pure."""

import re
from collections.abc import Callable, Iterable
from xml.etree.ElementTree import Element

from router_core.documents.formats.lines import finished, fraction, grouped, lowered, raised
from router_core.documents.formats.package import attribute, is_on

_INVISIBLE = dict.fromkeys(range(0x2061, 0x2065)) | {0x2061: " ", 0x2064: " "}
_OVERLINE, _UNDERLINE, _HAT = "\u0305", "\u0332", "\u0302"


def office_math(node: Element) -> str:
    def part(name: str) -> str:
        return "".join(map(office_math, node.findall(name)))

    def setting(name: str, default: str = "") -> str:
        return attribute(node, f"{node.tag}Pr/{name}", default=default)

    match node.tag:
        case "t":
            return (node.text or "").translate(_INVISIBLE)
        case "del" | "moveFrom":
            return ""
        case "r" if any(is_on(node.find(f"rPr/{each}")) for each in ("strike", "dstrike")):
            return ""
        case "f" if setting("type") == "noBar":
            return f"{part('num')}; {part('den')}"
        case "f":
            return fraction(part("num"), part("den"))
        case "sSup" | "sSub" | "sSubSup":
            return _scripts(part("e"), part("sub"), part("sup"))
        case "sPre":
            return f" {lowered(part('sub'))}{raised(part('sup'))} {part('e')}"
        case "limLow":
            return f"{part('e')}{lowered(part('lim'))} "
        case "limUpp":
            return f"{part('e')}{raised(part('lim'))} "
        case "rad":
            return _root(part("e"), part("deg"))
        case "nary":
            return f"{_scripts(setting('chr', '∫'), part('sub'), part('sup'))} {part('e')}"
        case "d":
            inner = setting("sepChr", "|").join(map(office_math, node.findall("e")))
            return f"{setting('begChr', '(')}{inner}{setting('endChr', ')')}"
        case "func":
            argument = grouped(part("e"))
            return f" {part('fName').strip()}{argument if argument[:1] == '(' else f'({argument})'}"
        case "acc":
            return grouped(part("e")) + setting("chr", _HAT)
        case "bar":
            return grouped(part("e")) + (_OVERLINE if setting("pos") == "top" else _UNDERLINE)
        case "m":
            return _matrix(node.findall("mr"), office_math)
        case "eqArr":
            return "; ".join(office_math(row).replace("&", "") for row in node.findall("e"))
        case "oMathPara":
            return "\n".join(filter(None, map(office_math, node)))
    return "".join(map(office_math, node))


def mathml(node: Element) -> str:
    if node.tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    if node.tag in ("mtable", "matrix"):
        return _matrix(node, mathml)
    parts = [mathml(child) for child in node]
    match node.tag, parts:
        case "mspace", _:
            return " "
        case "mtext", []:
            return node.text or ""
        case "mi", [] if len(name := (node.text or "").strip()) > 1:
            return f" {name} "  # a function's name
        case _, []:
            return (node.text or "").strip().translate(_INVISIBLE)
        case "mfrac", [above, below] if re.fullmatch(r"0\D*", node.get("linethickness", "")):
            return f"{above}; {below}"
        case "mfrac", [above, below]:
            return fraction(above, below)
        case "mover", [base, mark] if node.get("accent") == "true":
            return grouped(base) + mark
        case "msup" | "mover", [base, power]:
            return _scripts(base, "", power)
        case "msub" | "munder", [base, index]:
            return _scripts(base, index, "")
        case "msubsup" | "munderover", [base, index, power]:
            return _scripts(base, index, power)
        case "mmultiscripts", [base, *rest]:
            marks = (raised(text) if at % 2 else lowered(text) for at, text in enumerate(rest))
            return base + "".join(marks)
        case "msqrt", _:
            return _root("".join(parts), "")
        case "mroot", [base, degree]:
            return _root(base, degree)
        case "mfenced", _:
            inner = node.get("separators", ",")[:1].join(parts)
            return f"{node.get('open', '(')}{inner}{node.get('close', ')')}"
    return "".join(parts)


def _scripts(base: str, index: str, power: str) -> str:
    base = finished(base).strip()
    is_whole = re.fullmatch(r"[\w.,\u0300-\u036f]*|[(\[{|].*[)\]}|]", base)
    return (base if is_whole else grouped(base)) + lowered(index) + raised(power)


def _root(base: str, degree: str) -> str:
    if degree.strip() in ("", "2"):
        return f"√({finished(base).strip()})"
    return f"({finished(base).strip()}){raised(fraction('1', degree))}"


def _matrix(rows: Iterable[Element], written: Callable[[Element], str]) -> str:
    return "; ".join(", ".join(filter(None, map(written, row))) for row in rows)
