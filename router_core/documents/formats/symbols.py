"""The characters of fonts that put signs in the place of letters. Pure."""

import re

# From code 0x20 and from code 0xA0. The pieces of tall brackets are spaces.
_SYMBOL_LOW = (
    " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_"
    "‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"
)
_SYMBOL_HIGH = (
    "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…|—↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓"
    "◊〈®©™∑           〉∫⌠|⌡         "
)
_FONTS = {
    "symbol": dict(enumerate(_SYMBOL_LOW, 0x20)) | dict(enumerate(_SYMBOL_HIGH, 0xA0)),
    "wingdings": dict(
        zip(
            b" ()*JKLlnopqr\x9f\xa1\xa7\xa8\xab\xd8\xdf\xe0\xe1\xe2\xe7\xe8\xf0x\xfb\xfc\xfd\xfe",
            " ☎✆✉☺😐☹●■☐☐☐☐•○▪☐★➢←→↑↓←→⇨☒✗✓☒☑",
            strict=True,
        )
    ),
    "wingdings 2": dict(zip(b" OPQRST\xa3*\x97", " ✗✓☒☑☒☒☐☐•", strict=True)),
    "wingdings 3": {0x20: " "},
    "webdings": dict(zip(b" acr", " ✓☐✗", strict=True)),
}
_PRIVATE = re.compile("[\uf020-\uf0ff]")
_ANY_CODE = re.compile("[\x20-\xff\uf020-\uf0ff]")


def in_font(text: str, font: str, sign_font: str = "") -> str:
    """`sign_font` is the font of the private codes alone. An unknown sign is named as such."""
    signs = _FONTS.get(font.strip("'\" ").lower())
    pattern = _ANY_CODE if signs else _PRIVATE
    known = signs or _FONTS.get(sign_font.lower(), {})
    return pattern.sub(lambda found: known.get(ord(found[0]) & 0xFF, "[symbol]"), text)
