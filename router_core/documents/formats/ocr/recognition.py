"""Has Tesseract read a picture, and keeps what it is sure enough of."""

import io
import subprocess
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from PIL import Image, ImageOps

from router_core.documents.formats.ocr import pictures
from router_core.documents.formats.ocr.tesseract import LANGUAGES
from router_core.documents.formats.pdf.layout import page_text
from router_core.documents.formats.pdf.pages import page_picture
from router_core.documents.formats.pdf.words import Word

_SURE, _LIKELY, _DOUBTFUL = 80, 60, 30  # Tesseract's confidence, in percent
_FEWEST_CHARS, _LETTERS_OF_A_SIGN = 5, 100
_AS_A_PAGE, _AS_LOOSE_WORDS = 3, 11  # its page segmentation modes


@dataclass(frozen=True)
class _Guess:
    text: str
    left: int
    top: int
    width: int
    height: int
    confidence: float

    @property
    def letters(self) -> int:
        return sum(map(str.isalnum, self.text))


_Lines = Sequence[Sequence[_Guess]]


def read_pdf_page(program: str, data: bytes, index: int, *, with_text: bool) -> str:
    picture = page_picture(data, index, with_text=with_text, side=pictures.LONGEST_SIDE)
    return _read(program, picture)


def read_picture(program: str, data: bytes, index: int) -> str:
    return _read(program, pictures.picture_of(data, index))


def _read(program: str, picture: Image.Image) -> str:
    """Empty if nothing in it is legible."""
    best, most_letters = list[list[_Guess]](), 0
    if not pictures.is_mostly_ink(level := pictures.prepared(picture)):
        level = pictures.without_lines(level)
        for degrees in (0, 180, 90, 270):
            lines = _recognised(program, level.rotate(degrees, expand=True), _AS_A_PAGE)
            best, most_letters = (
                max(best, lines, key=_sure_letters),
                max(most_letters, _letters(lines)),
            )
            if _is_legible(best, 0.6):
                break
    # A sign or a label. Of a blurred page this would find the heading, and miss the rest.
    if most_letters < _LETTERS_OF_A_SIGN and not _is_legible(best, 0.6):
        lines = _recognised(program, ImageOps.contain(picture, (800, 800)), _AS_LOOSE_WORDS)
        best = max(best, lines, key=_sure_letters)
    return page_text(_words(best)) if _is_legible(best, 0.4) else ""


def _recognised(program: str, picture: Image.Image, mode: int) -> list[list[_Guess]]:
    picture.save(saved := io.BytesIO(), "PPM")
    command = [program, "stdin", "stdout", "-l", "+".join(LANGUAGES), "--dpi", "300"]
    command += ["--psm", str(mode), "-c", "tessedit_create_tsv=1"]
    table = subprocess.run(command, input=saved.getvalue(), capture_output=True, check=True).stdout
    lines = defaultdict[tuple[str, ...], list[_Guess]](list)
    for row in table.decode(errors="replace").split("\n")[1:]:
        if len(cells := row.split("\t")) == 12 and (text := cells[11].strip(" |_")):
            left, top, width, height = map(int, cells[6:10])
            # It reads turned text too, but then the places of the words say nothing of their order.
            confidence = 0 if len(text) > 3 and height > width else float(cells[10])
            lines[tuple(cells[2:5])].append(_Guess(text, left, top, width, height, confidence))
    return list(lines.values())


def _letters(lines: _Lines) -> int:
    return sum(guess.letters for line in lines for guess in line)


def _sure_letters(lines: _Lines) -> int:
    """Specks are read as single letters, often with confidence."""
    return sum(g.letters for line in lines for g in line if g.confidence >= _SURE and g.letters > 1)


def _is_legible(lines: _Lines, share: float) -> bool:
    has_a_word = any(g.confidence >= _SURE and g.letters > 3 for line in lines for g in line)
    return has_a_word and _sure_letters(lines) >= max(_FEWEST_CHARS, share * _letters(lines))


def _words(lines: _Lines) -> list[Word]:
    """A line of noise is left out, and a doubtful word in a good line becomes a mark."""
    words: list[Word] = []
    for line in lines:
        if not any(each.confidence >= _LIKELY and each.letters for each in line):
            continue
        baseline = median(each.top + each.height for each in line)
        size = 1.4 * median(each.height for each in line)
        for each in line:
            if each.confidence >= _DOUBTFUL or each.letters:
                text = each.text if each.confidence >= _DOUBTFUL else "\ufffd"
                # In points, as the words of a PDF are.
                place = (v * 72 / 300 for v in (each.left, each.left + each.width, baseline, size))
                left, right, y, height = place
                words.append(Word(text, left, right, y, height, len(words)))
    return words
