"""Tells text from the nonsense that comes of a font with a missing or wrong table of characters."""

import re
from collections import Counter, defaultdict

_NOT_TEXT = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd\U000f0000-\U0010ffff]")
_ACCENTED = re.compile("[\xa1-\u024f]")
_LATIN_WORD = re.compile(r"(?<!\S)[A-Za-z]{4,14}(?![^\s,.])")
_VOWEL = re.compile("(?i)[aeiouy]")
_FIRST_CODES = "!\"#$%&'()*+"
_COMMONEST = ("etaoinsrh", "оеаинтсрв")  # two thirds of the letters of a text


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
