"""The number of a list's item as it is shown. Pure."""

from string import ascii_lowercase

_RUSSIAN = "абвгдежзиклмнопрстуфхцчшщыэюя"
_ROMAN = {
    **{"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40},
    **{"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1},
}
_LARGEST = 3999


def counter(number: int, first: str) -> str:
    """`first` is how the list would show 1: "1", "01", "a", "I" or the Russian "а"."""
    kind = first.lower()
    if kind not in ("a", "а", "i") or not 0 < number <= _LARGEST:
        return str(number).zfill(len(first) if first.isdigit() else 0)
    if kind == "i":
        text = _roman(number)
    else:
        letters = ascii_lowercase if kind == "a" else _RUSSIAN
        rounds, at = divmod(number - 1, len(letters))
        text = letters[at] * (rounds + 1)
    return text.upper() if first.isupper() else text


def _roman(number: int) -> str:
    text = ""
    for letters, value in _ROMAN.items():
        count, number = divmod(number, value)
        text += letters * count
    return text
