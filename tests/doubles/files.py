"""Builds PDF and Word files in code."""

import io
import zipfile
from xml.sax.saxutils import escape

_WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
_STYLES_LINK = '<Relationships><Relationship Type="styles" Target="styles.xml"/></Relationships>'


def pdf(*page_texts, password=None):
    """A page with no text holds a picture, as a scanned one does."""
    letters = sorted(set("".join(page_texts)) - {"\n"})
    codes = {letter: f"{code:04x}" for code, letter in enumerate(letters, 1)}
    pairs = "\n".join(f"<{code}> <{ord(letter):04x}>" for letter, code in codes.items())
    kids = " ".join(f"{5 + 2 * at} 0 R" for at in range(len(page_texts)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(page_texts)} >>",
        "<< /Type /Font /Subtype /Type0 /BaseFont /Sans /Encoding /Identity-H /ToUnicode 4 0 R"
        " /DescendantFonts [<< /Type /Font /Subtype /CIDFontType2 /BaseFont /Sans /DW 500 >>] >>",
        _stream(f"begincmap\n{len(codes)} beginbfchar\n{pairs}\nendbfchar\nendcmap"),
    ]
    for text in page_texts:
        rows = " ".join(f"<{''.join(map(codes.get, row))}> Tj T*" for row in text.split("\n"))
        picture = "595 0 0 842 0 0 cm BI /W 2 /H 1 /BPC 8 /CS /G /F /AHx ID 8080> EI"
        objects += [
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842]"
            f" /Resources << /Font << /F 3 0 R >> >> /Contents {len(objects) + 2} 0 R >>",
            _stream(f"BT /F 10 Tf 14 TL 40 800 Td {rows} ET" if text else picture),
        ]
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    trailer = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF"
    data = (body + table + trailer).encode()
    if password is None:
        return data
    from pypdf import PdfWriter  # the benchmarks run without it

    writer, locked = PdfWriter(clone_from=io.BytesIO(data)), io.BytesIO()
    writer.encrypt(password, "owner")
    writer.write(locked)
    return locked.getvalue()


def scanned_pdf():
    return pdf("", "")


def docx(*blocks):
    """A text is a paragraph, or with "# " or "## " a heading. A list of rows is a table."""
    # A Russian Word calls its heading styles "1" and "2".
    styles = "".join(
        f'<w:style w:styleId="{level}"><w:name w:val="heading {level}"/></w:style>'
        for level in (1, 2, 3)
    )
    body = "".join(map(_block, blocks))
    return zipped(
        {
            "word/document.xml": f"<w:document {_WORD}><w:body>{body}</w:body></w:document>",
            "word/styles.xml": f"<w:styles {_WORD}>{styles}</w:styles>",
            "word/_rels/document.xml.rels": _STYLES_LINK,
        }
    )


def zipped(files, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def _stream(content):
    return f"<< /Length {len(content)} >>\nstream\n{content}\nendstream"


def _block(block):
    if not isinstance(block, str):
        rows = ("".join(f"<w:tc>{_block(cell)}</w:tc>" for cell in row) for row in block)
        return "<w:tbl>" + "".join(f"<w:tr>{row}</w:tr>" for row in rows) + "</w:tbl>"
    level = len(block) - len(block.lstrip("#"))
    style = f'<w:pPr><w:pStyle w:val="{level}"/></w:pPr>' if level else ""
    return f"<w:p>{style}<w:r><w:t>{escape(block[level:].strip())}</w:t></w:r></w:p>"
