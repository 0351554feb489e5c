"""Names the characters that PDFium cannot: those of symbol fonts, and glyphs with unusual names."""

import ctypes
import io
import re
from collections import defaultdict
from functools import cached_property, lru_cache
from html.entities import html5
from typing import Any
from unicodedata import normalize

import pypdfium2
from pypdfium2 import raw

from router_core.documents.formats.symbols import in_font

UNKNOWN = "\ufffd"
_SIGN = "\ufffc"  # a dingbat that is not known, and may be a bullet
_BULLET = re.compile(rf"(?m)(?:^|(?<=\| )|(?<=[.:;] )){_SIGN}(?= ?[^|\s]|$)")
_SIGN_FONT = re.compile(r"(?i)(?:\w{6}\+)?(symbol|webdings|wingdings)[ -]?([23])?(?:MT|[-,].*|\b)")
_DINGBATS = re.compile(r"(?i)dings|dingbat|awesome|icon|marlett")
_MT_EXTRA = dict(zip("lhDKLMNOIUo", "ℓℏƛ…⋯⋮⋰⋱∩∪∘", strict=True))
_TEX_LIGATURES = dict(zip("\x0b\x0c\x0d\x0e\x0f\x1b\x1c\x1d\x1e\x1f", "ﬀﬁﬂﬃﬄ" * 2, strict=True))
_TEX_FONT = re.compile(r"(?:\w{6}\+)?CM([A-Z]+)\d")
_MAC_KEYS = "↵⇥⇤⌅⇧⌃⌥⌦✏⇣⌘✓◆⌫⇠⇡⇢⌧"  # what macOS makes of TeX's codes below 32 when it saves a file
# TeX's names that neither Adobe's list nor HTML has, once their size is taken off.
_TEX_NAMES = dict(
    each.split(":")
    for each in re.findall(
        r"\S+",
        """parenleft:( parenright:) bracketleft:[ bracketright:] braceleft:{ braceright:} slash:/
        angbracketleft:⟨ angbracketright:⟩ floorleft:⌊ floorright:⌋ ceilingleft:⌈ ceilingright:⌉
        summation:∑ product:∏ integral:∫ contintegral:∮ union:∪ intersection:∩ radical:√
        bardbl:‖ vextendsingle:| vextenddouble:‖ epsilon1:ε rho1:ϱ pi1:ϖ lscript:ℓ
        negationslash:\u0338 lessmuch:≪ greatermuch:≫ similarequal:≃ equivasymptotic:≍ owner:∋
        lessorequalslant:≤ greaterorequalslant:≥ lessorsimilar:≲ greaterorsimilar:≳
        precedesequal:⪯ followsequal:⪰ follows:≻ latticetop:⊤ turnstileleft:⊢ circledot:⊙
        triangle:△ diamondmath:⋄ squaresolid:■ planckover2pi1:ℏ hatwide:^ tildewide:~""",
    )
)
# The codes of TeX's fonts that PDFium cannot name, for a file that gives them no names of its own.
_TEX_CODES: dict[str, dict[int, str]] = {
    "CMSY": dict(zip(b"\x1c\x1d'0367>`bcdehik", "≪≫≃′∋\u0338↦⊤⊢⌊⌋⌈⌉⟨⟩‖", strict=True)),
    "CMMI": dict(zip(b"\x0f%`", "εϱℓ", strict=True)),
    "CMEX": dict(enumerate("()[]⌊⌋⌈⌉{}⟨⟩|‖/\\()()[]⌊⌋⌈⌉{}⟨⟩/\\()[]⌊⌋⌈⌉{}⟨⟩"))
    | dict(zip(b"HIPQRSTXYZ[\\hinopqrs", "∮∮∑∏∫∪∩∑∏∫∪∩[]{}√√√√", strict=True)),
}
_SIZE = re.compile(r"\..*|(?:[bB]igg?|text|display|(?<=wide)r|(?<=wide)st)$")
_OBJECT = re.compile(r"\n(\d+) 0 obj\r\n([<\[][^\r]*)")
_FONT = re.compile(r"/BaseFont/(?:[A-Z]{6}\+)?([^/]+)/Encoding(?: (\d+) 0 R|<<([^>]*))")
_DIFFERENCES = re.compile(r"/Differences(?: (\d+) 0 R|(\[[^\]]*))")
_BUILT_IN = re.compile(rb"dup (\d{1,3}) ?/(\S+) put")


class GlyphNames:
    """What the fonts of a file call their codes. PDFium has no call that tells."""

    def __init__(self, document: pypdfium2.PdfDocument) -> None:
        self._document, self._built_in = document, dict[tuple[str, int], dict[int, str]]()

    def character(self, code: int, text_object: Any, font_name: str) -> str:
        """Empty if the name says nothing, or if two fonts of one name disagree."""
        family = font_name.split("+")[-1]
        if names := self._differences.get((family, code)):
            return _named(min(names)) if len(names) == 1 else ""
        if own := self._own_encoding(text_object, font_name):
            return _named(own.get(code, ""))
        return _TEX_CODES.get(family[:4], {}).get(code, "")

    @cached_property
    def _differences(self) -> dict[tuple[str, int], set[str]]:
        # In a saved copy each object is unpacked, on one line, with its keys sorted.
        self._document.save(saved := io.BytesIO(), flags=raw.FPDF_REMOVE_SECURITY)
        objects = dict(_OBJECT.findall(saved.getvalue().decode("latin-1")))
        names = defaultdict[tuple[str, int], set[str]](set)
        for font, number, encoding in _FONT.findall("\n".join(objects.values())):
            for array, listed in _DIFFERENCES.findall(objects.get(number, encoding)):
                for first, run in re.findall(r"(\d{1,3})(/\S+)", objects.get(array, listed)):
                    for code, name in enumerate(run.rstrip("]").split("/")[1:], int(first)):
                        names[font, code].add(name)
        return names

    def _own_encoding(self, text_object: Any, font_name: str) -> dict[int, str]:
        """A Type 1 font lists it as text."""
        font = raw.FPDFTextObj_GetFont(text_object)
        if raw.FPDFFont_GetIsEmbedded(font) != 1:  # PDFium would give that of a substitute
            return {}
        raw.FPDFFont_GetFontData(font, None, 0, size := ctypes.c_size_t())
        if (key := (font_name, size.value)) not in self._built_in:
            raw.FPDFFont_GetFontData(font, data := (ctypes.c_uint8 * size.value)(), len(data), size)
            self._built_in[key] = {int(c): n.decode("latin-1") for c, n in _BUILT_IN.findall(data)}
        return self._built_in[key]


@lru_cache(4096)
def symbol(text: str, font_name: str, is_mapped: bool) -> str:
    """The character that a font draws for a code, if the font's name tells."""
    code, family = chr(ord(text) & 0xFF), _sign_font(font_name)
    is_private = "\uf020" < text <= "\uf0ff"
    if family == "symbol" or (is_private and "symbol" in font_name.lower()):
        # Its other codes may be true characters, as ° and × are.
        is_code = is_private or (text.isascii() and text.isalpha() and is_mapped)
        return in_font(code, "symbol").replace("[symbol]", UNKNOWN) if is_code else ""
    if family and (is_private or text <= "\xff" or not is_mapped):
        return in_font(max(code, "!"), family).replace("[symbol]", _SIGN)
    if text == "\uf0b7" or (_DINGBATS.search(font_name) and (is_private or not is_mapped)):
        return "•"
    if re.search(r"MT-?Extra", font_name) and (is_private or text.isascii()):
        return _MT_EXTRA.get(code, UNKNOWN)
    if not (font_name or is_mapped) and text in _TEX_LIGATURES:  # TeX's bitmap fonts have no names
        return _TEX_LIGATURES[text]
    if text in _MAC_KEYS and (tex := _TEX_FONT.match(font_name)):
        is_text_font = not tex[1].startswith(("MI", "SY", "BSY", "EX", "TT"))
        return "ff" if text == "↵" and is_text_font else UNKNOWN
    if "\x90" < text < "\x98":  # quotation marks and dashes, by their codes in Windows
        return text.encode("latin-1").decode("cp1252")
    return ""


def finished(text: str) -> str:
    """An unknown dingbat is a bullet only before a text, and TeX's slash negates the next sign."""
    text = re.sub("\u0338 ?([=∈⊂⊆≡∼≤≥<>|∃])", lambda m: normalize("NFC", m[1] + "\u0338"), text)
    return _BULLET.sub("•", text).replace(_SIGN, UNKNOWN)


def _sign_font(font_name: str) -> str:
    """The family of a font that draws signs in the place of letters, or nothing."""
    found = _SIGN_FONT.fullmatch(font_name)
    return " ".join(filter(None, found.groups())).lower() if found else ""


def _named(name: str) -> str:
    name = _SIZE.sub("", name)
    if re.fullmatch(r"[A-Za-z](?:_[A-Za-z])*", name):
        return name.replace("_", "")
    return _TEX_NAMES.get(name) or html5.get(f"{name};", "")
