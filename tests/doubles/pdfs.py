"""Builds PDF pages from drawing operators, and pictures of text. `y` counts from the page's top."""

import io
import zlib

from PIL import Image, ImageDraw, ImageFont

HEIGHT = 842
ADVANCE = 0.5
"""The width of every character, as a share of the font's size."""


def text(x, y, words, size=10, *, font="F", mode=0, matrix="1 0 0 1"):
    """Font F says which characters it draws. Font N does not."""
    codes = words.encode("utf-16-be").hex()
    return f"BT {mode} Tr /{font} {size} Tf {matrix} {x} {HEIGHT - y} Tm <{codes}> Tj ET"


def lines(x, y, rows, **options):
    return " ".join(text(x, y + 13 * at, row, **options) for at, row in enumerate(rows))


def line(x0, y0, x1, y1):
    return f"0.5 w {x0} {HEIGHT - y0} m {x1} {HEIGHT - y1} l S"


def square(x, y, side):
    return f"{x} {HEIGHT - y - side} {side} {side} re S"


def picture(image=None, height=HEIGHT):
    """It covers the page from its foot to this height."""
    image = (image or Image.new("L", (2, 2), 230)).convert("L")
    head = f"/W {image.width} /H {image.height} /BPC 8 /CS /G /F [/AHx /Fl]"
    return f"q 595 0 0 {height} 0 0 cm BI {head} ID {zlib.compress(image.tobytes()).hex()}> EI Q"


def annotation(kind, x0, y0, x1, y1, entries=""):
    return f"<< /Subtype /{kind} /Rect [{x0} {HEIGHT - y1} {x1} {HEIGHT - y0}] {entries} >>"


def page(*drawn, annotations=(), rotate=0):
    return " ".join(drawn), annotations, rotate


def document(*pages, more=()):
    """`more` are further objects, numbered from 6. Font X is the first of them."""
    ranges = "".join(f"<{high:02x}00> <{high:02x}ff> <{high:02x}00>\n" for high in _BLOCKS)
    font = (
        "<< /Type /Font /Subtype /Type0 /BaseFont /Sans /Encoding /Identity-H {} /DescendantFonts"
        " [<< /Type /Font /Subtype /CIDFontType2 /BaseFont /Sans /DW 500 >>] >>"
    )
    objects = [
        "<< /Type /Catalog /Pages 2 0 R /AcroForm << /Fields [] >> >>",
        "",
        font.format("/ToUnicode 5 0 R"),
        font.format(""),
        _stream(f"begincmap\n{len(_BLOCKS)} beginbfrange\n{ranges}endbfrange\nendcmap"),
        *more,
    ]
    kids = []
    for content, annotations, rotate in pages:
        start = len(objects) + 1
        objects += [_stream(content), *annotations]
        listed = " ".join(f"{number} 0 R" for number in range(start + 1, len(objects) + 1))
        objects.append(
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 {HEIGHT}] /Rotate {rotate} /Annots"
            f" [{listed}] /Resources << /Font << /F 3 0 R /N 4 0 R /X 6 0 R >> >>"
            f" /Contents {start} 0 R >>"
        )
        kids.append(f"{len(objects)} 0 R")
    objects[1] = f"<< /Type /Pages /Kids [{' '.join(kids)}] /Count {len(kids)} >>"
    body, table = "%PDF-1.7\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    trailer = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF"
    return (body + table + trailer).encode()


def sheet(*rows, font=None):
    """A picture of a printed page. The default font has no Russian."""
    image = Image.new("L", (1240, 1754), 245)
    face = ImageFont.truetype(font, 30) if font else ImageFont.load_default(30)
    ImageDraw.Draw(image).multiline_text((110, 300), "\n".join(rows), 20, face, spacing=18)
    return image


def saved(image, kind="JPEG", **options):
    image.save(data := io.BytesIO(), kind, **options)
    return data.getvalue()


_BLOCKS = (0x00, 0x01, 0x03, 0x04, 0x05, 0x20, 0x22, 0xE0)


def _stream(content):
    return f"<< /Length {len(content)} >>\nstream\n{content}\nendstream"
