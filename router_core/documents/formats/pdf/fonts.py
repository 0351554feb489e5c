"""Tells text from the nonsense that comes of a font with a missing or wrong table of characters."""

import re
from collections import Counter, defaultdict

_NOT_TEXT = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd\U000f0000-\U0010ffff]")
_ACCENTED = re.compile("[\xa1-\u024f]")
_LATIN_WORD = re.compile(r"(?<!\S)[A-Za-z]{4,14}(?![^\s,.])")
_VOWEL = re.compile("(?i)[aeiouy]")
_FIRST_CODES = "!\"#$%&'()*+"
_COMMONEST = ("etaoinsrh", "оеаинтсрв")  # two thirds of the letters of a text
_DINGBATS = re.compile(r"(?i)dings|dingbat|awesome|icon|marlett")
# By their codes in Adobe's Symbol encoding, which Word keeps as private-use characters.
_SYMBOL = dict(
    zip(
        "abcdefghijklmnopqrstuvwxyzDFGLPQSWXY-\xa3\xa5\xac\xae\xb3\xb4\xb7\xb8\xb9\xbb\xd6\xd7\xe5\xf2",
        "αβχδεφγηιϕκλμνοπθρστυϖωξψζΔΦΓΛΠΘΣΩΞΨ−≤∞←→≥×•÷≠≈√⋅∑∫",
        strict=True,
    )
) | {each: each for each in "!#%&()+,./0123456789:;<=>?[]{|}°±"}
_TEX_SYMBOL = dict(
    zip("\x00\x01\x02\x06\x0f\x14\x15\x18\x19!0126fghijkp", "−·×±•≤≥∼≈→′∞∈/{}⟨⟩|‖√", strict=True)
)
_TEX_MATH = re.compile(r"CMB?SY|CMEX|MS[AB]M|Math(?:Symbols|Extension)")
_TEX_LIGATURES = dict(zip("\x0b\x0c\x0d\x0e\x0f\x1b\x1c\x1d\x1e\x1f", "ﬀﬁﬂﬃﬄ" * 2, strict=True))
_WINGDINGS = dict(zip("\xfb\xfc\xfd\xfe\xa8oqx\xe0\xe8", "✗✓☒☑☐☐☐☒→→", strict=True))


def symbol(text: str, font_name: str, is_mapped: bool) -> tuple[str, bool]:
    """The character that a symbol font draws for a code, and whether that is known."""
    code = chr(ord(text) & 0xFF)
    if "wingdings" in font_name.lower():
        return _WINGDINGS.get(code, "•"), True
    if _DINGBATS.search(font_name) or text == "\uf0b7":
        return "•", True
    if "symbol" in font_name.lower() and text > "\uf020" and code in _SYMBOL:
        return _SYMBOL[code], True
    if not is_mapped and _TEX_MATH.search(font_name):
        return _TEX_SYMBOL.get(text, "\ufffd") if re.search("SY|Sy", font_name) else "\ufffd", True
    if not font_name and text in _TEX_LIGATURES:  # TeX's bitmap fonts have no names
        return _TEX_LIGATURES[text], True
    if "\x90" < text < "\x98":  # quotation marks and dashes, by their codes in Windows
        return text.encode("latin-1").decode("cp1252"), True
    return text, is_mapped


def marked(text: str) -> str:
    """With a visible mark for each code that is no character, so that its neighbours stay apart."""
    return _NOT_TEXT.sub("\ufffd", text)


def is_nonsense(text: str, *, is_mapped: bool = True) -> bool:
    """`text` is what one font writes. If it is not mapped, it must prove to be text."""
    chars = "".join(text.split())
    if len(_NOT_TEXT.findall(chars)) > 0.3 * len(chars):
        return True
    if not is_mapped and not _is_plainly_latin(chars):
        return True
    return (
        _is_in_another_code_page(chars)
        or _is_numbered_by_first_use(chars)
        or _is_shifted(chars)
        or _lacks_vowels(text)
    )


def _is_plainly_latin(chars: str) -> bool:
    letters = re.findall("[A-Za-z]", chars)
    plain = len(letters) + len(re.findall(r"[0-9.,]", chars))
    has_vowels = len(letters) < 12 or len(_VOWEL.findall(chars)) > 0.27 * len(letters)
    return plain > 0.75 * len(chars) and has_vowels


def _is_in_another_code_page(chars: str) -> bool:
    """Cyrillic read as Latin-1 is all accented letters, which no language is."""
    accented = _ACCENTED.findall(chars)
    is_varied = len({each for each in accented if each.isalpha()}) >= 4
    return is_varied and len(accented) > 0.6 * sum(map(str.isalpha, chars))


def _is_numbered_by_first_use(chars: str) -> bool:
    """Such a font's codes start at `!`, so the commonest letters become punctuation."""
    counts = [chars.count(each) for each in _FIRST_CODES]
    return all(counts[:7]) and sum(counts) > 0.3 * len(chars)


def _is_shifted(chars: str) -> bool:
    """Whether adding one number to every code makes it far more like English or Russian."""
    counts = Counter(map(ord, chars))
    total, letters = len(chars), sum(map(str.isalpha, chars))
    if letters < max(30, total / 2) or len(counts) < 12:
        return False
    as_it_is = sum(map(chars.lower().count, "".join(_COMMONEST)))
    shifted = defaultdict[tuple[str, int], list[int]](list)
    for alphabet in _COMMONEST:
        for code in (code for code, count in counts.items() if count > total / 70):
            for letter in alphabet:
                shifted[alphabet, code - ord(letter)].append(counts[code])
    # Other scripts, and lists of codes, have common letters too, but not in that pattern.
    is_latin_or_cyrillic = sum(
        n for code, n in counts.items() if code < 0x370 or 0x400 <= code < 0x460
    )
    # A text that repeats a few letters can be shifted onto some of them, but not onto most.
    best = max((sum(found) for found in shifted.values() if len(found) > 6), default=0)
    return is_latin_or_cyrillic > 0.9 * total and best > max(0.55 * total, 1.6 * as_it_is)


def _lacks_vowels(text: str) -> bool:
    words = {word for word in _LATIN_WORD.findall(text) if not word.isupper()}
    letters = "".join(words)
    is_most = len(words) >= 15 and len(letters) > 0.25 * len(text)
    return is_most and len(_VOWEL.findall(letters)) < 0.17 * len(letters)
