"""A file's title and kind, and names that tell files of the same name apart."""

import re
from collections.abc import Collection
from itertools import count
from pathlib import PurePosixPath

from router_core.text.words import words

_WORKBOOKS = (".xlsx", ".xlsm", ".xltx", ".xls", ".ods")
_TEXTS = (".docx", ".docm", ".dotx", ".odt", ".epub")
_WEB_PAGES = (".html", ".htm", ".xhtml")
_SLIDES = (".pptx", ".pptm", ".ppsx", ".odp")


def is_workbook(name: str) -> bool:
    return name.lower().endswith(_WORKBOOKS)


def is_web_page(name: str) -> bool:
    return name.lower().endswith(_WEB_PAGES)


def is_structured(name: str) -> bool:
    """Whether it is stored as a line for each paragraph, and a `row_line` for each table row."""
    return name.lower().endswith(_WORKBOOKS + _TEXTS + _SLIDES + _WEB_PAGES)


def title_of(name: str) -> str:
    return " ".join(words(PurePosixPath(name).stem))


def numbered(name: str, taken: Collection[str]) -> str:
    """Returns the first free name of the form "notes-2.md"."""
    suffix = PurePosixPath(name).suffix
    names = (f"{name.removesuffix(suffix)}-{number}{suffix}" for number in count(2))
    return next(each for each in names if each not in taken)


def is_numbered(name: str, original: str) -> bool:
    suffix = PurePosixPath(original).suffix
    pattern = rf"{re.escape(original.removesuffix(suffix))}-\d+{re.escape(suffix)}"
    return re.fullmatch(pattern, name) is not None


def with_folders(name: str, path: str, taken: Collection[str]) -> str:
    """Prefixes the name with as few of its parent folders as make it unique."""
    for folder in reversed(PurePosixPath(path).parent.parts[1:]):
        if name not in taken:
            break
        name = f"{' '.join(folder.split())}/{name}"
    return numbered(name, taken) if name in taken else name


def is_picture(name: str) -> bool:
    """Whether it names a picture of a kind in which OCR can read text."""
    return name.lower().endswith(
        (".jpg", ".jpeg", ".png", ".gif", ".webp", ".bmp", ".tif", ".tiff")
    )
