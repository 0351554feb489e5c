"""The lines that every reader returns, and the notation for raised text and fractions. Pure.

What a shift or a fraction needs depends on its neighbours, so it stands between two control
characters until `finished` has the whole paragraph. So does a link's address.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple


class Line(NamedTuple):
    text: str
    level: int = 0
    """From 1 if it is a heading."""


GAP = Line("")
BULLET = "•"
PICTURE, EQUATION, EMBEDDED = "[picture]", "[equation]", "[embedded object]"
_MARKED = re.compile("([\x01\x03\x05])([^\x01-\x06]*)[\x02\x04\x06]")
_TERM = re.compile(r"\d+(?:[.,]\d+)?|[^\W\d_]+|\S")
_ORDINAL = re.compile(r"st|nd|rd|th|[èe]re?|ème|[ыоаь]?[йяе]|го|м")
_NEEDS_NO_SIGN = re.compile(r"[®™©℠°º*†‡′″'.,]+|TM|\[[^\[\]]*\]")
_LEADS_OUT = re.compile(r"(?i)(?:https?|ftp|mailto|tel):/*")
_ADDRESS = re.compile(r"\x07(\d{1,9}) ([^\x07\x08]*)\x08")  # the text's length, and the address
_LOCATION = re.compile(
    r"(?i)(?:\w+: )*(?:(?:\w+://|www\.|cid:|data:\w+/)\S+|(?:file:|[a-z]:[\\/]|\\\\|~?/\w).*)"
    r"|.*\.(?:png|jpe?g|gif|bmp|tiff?|[ew]mf|svg|webp|heic)"
)
_DESCRIPTION_CHARS = 300


def raised(text: str) -> str:
    return f"\x01{finished(text)}\x02" if text else ""


def lowered(text: str) -> str:
    return f"\x03{finished(text)}\x04" if text else ""


def shifted(text: str, shift: str) -> str:
    """`shift` starts with "sup" or "sub", or else the text stays on the line."""
    if shift.startswith("sup"):
        return raised(text)
    return lowered(text) if shift.startswith("sub") else text


def unshifted(text: str) -> str:
    return re.sub("[\x01-\x04]", "", text)


def fraction(above: str, below: str) -> str:
    return f"\x05{grouped(above)}/{grouped(below)}\x06"


def grouped(text: str) -> str:
    """In brackets, unless it is one number or one letter, or has them already."""
    text = finished(text).strip()
    is_whole = re.fullmatch(r"\d+(?:[.,]\d+)?|.?|\([^()]*\)", text)
    return text if is_whole else f"({text})"


def finished(text: str) -> str:
    """Writes 10^6, x^(n+1), H_2O, 2 1/3 and (1/3)x."""
    if "\x07" in text:
        text = "".join(_with_addresses(text))
    return _MARKED.sub(_written, text.replace("\x02\x01", "").replace("\x04\x03", ""))


def _with_addresses(text: str) -> Iterator[str]:
    """A link is often saved in adjacent pieces, and its address follows only the last."""
    *found, rest = _ADDRESS.split(text)
    links, shown = list(zip(found[::3], map(int, found[1::3]), found[2::3], strict=True)), ""
    for (piece, length, address), (after, own, following) in pairwise([*links, ("", 0, "")]):
        shown += piece[-length:]
        yield piece
        if following != address or after[:-own].strip():
            yield f" ({address})" if adds_to(shown, address) else ""
            shown = ""
    yield rest


def _written(found: re.Match[str]) -> str:
    kind, whole, text = found[1], found[2], found[2].strip()
    before = found.string[max(found.start() - 1, 0) : found.start()]
    after = found.string[found.end() : found.end() + 1]
    if kind == "\x05":
        if before.isdigit() and text.replace("/", "").isdigit() and not after.isalnum():
            return f" {text}"
        has_neighbour = re.search(r"[\w()/√!\x01-\x06]", before.strip("(") + after.strip(")"))
        return f"({text})" if has_neighbour else text
    if not text or _NEEDS_NO_SIGN.fullmatch(text):
        return whole
    if kind == "\x01" and before.isdigit() and _ORDINAL.fullmatch(text):
        return whole
    end = whole[len(whole.rstrip()) :]
    runs_on = not end and (after.isdigit() or (after.isalpha() and not text[-1].isdigit()))
    if runs_on or not _TERM.fullmatch(text[1:] if text[0] in "+-−–" and text[1:] else text):
        text = text if re.fullmatch(r"\([^()]*\)", text) else f"({text})"
    return f"{'^' if kind == chr(1) else '_'}{text}{end}"


def paragraph(text: str, level: int = 0, label: str = "") -> list[Line]:
    """A line for each of its lines. `label` is its number or bullet."""
    texts = [each.strip() for each in finished(text).splitlines() if each.strip()]
    if label and (texts or label != BULLET):  # a cell may hold nothing but its row's number
        texts[:1] = [" ".join([label, *texts[:1]])]
    return [Line(" ".join(texts), level)] if level and texts else [Line(each) for each in texts]


def one_line(texts: Iterable[str]) -> str:
    """Two numbers on separate lines must not become one with a space in it."""
    parts = list[str]()
    for text in filter(None, map(str.strip, texts)):
        if parts:
            parts.append("; " if parts[-1][-1].isdigit() and text[0].isdigit() else " ")
        parts.append(text)
    return "".join(parts)


def note(label: str, lines: Iterable[Line]) -> list[Line]:
    """A footnote, a comment or a header: its label goes before its first line."""
    texts = [line.text for line in lines]
    if texts and not texts[0].startswith("| "):
        return [Line(f"{label} {texts[0]}"), *map(Line, texts[1:])]
    return [Line(label), *map(Line, texts)] if texts else []


def address_after(text: str, address: str) -> str:
    """What follows a link's text in a paragraph that is not yet finished."""
    return f"\x07{len(text)} {address}\x08" if text.strip() and _LEADS_OUT.match(address) else ""


def adds_to(text: str, address: str) -> bool:
    """Not for a link inside the file, or one that shows its own address."""
    start = _LEADS_OUT.match(address)
    return start is not None and address[start.end() :].rstrip("/") not in text


def picture(description: str) -> str:
    """Programs fill the description with where the picture came from, which says nothing."""
    description = " ".join(description.split())
    if not description or _LOCATION.fullmatch(description):
        return PICTURE
    return f"[picture: {description[:_DESCRIPTION_CHARS]}]"


def bullet(sign: str) -> str:
    """Only a check box says more than that an item starts."""
    return sign if sign in ("☐", "☑", "☒") else BULLET


def check_box(is_checked: bool) -> str:
    return "☒" if is_checked else "☐"


def slide_heading(number: int, title: str, *, is_hidden: bool = False) -> Line:
    name = f"Slide {number} (hidden)" if is_hidden else f"Slide {number}"
    return Line(f"{name}: {title}" if title else name, 1)
