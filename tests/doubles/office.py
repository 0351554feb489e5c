"""Builds office files from their XML, and reads them in this process."""

from router_core.documents.formats.structured import structured_lines
from tests.doubles.files import zipped

_RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_PREFIXES = "w m mc v o a c p text table office style draw xlink presentation form"
NAMESPACES = f'xmlns="urn:main" xmlns:r="{_RELATIONS}" ' + " ".join(
    f'xmlns:{prefix}="urn:{prefix}"' for prefix in _PREFIXES.split()
)


def lines_of(name, data):
    """A heading has a "#" for each level."""
    lines = structured_lines(name, data)
    return [f"{'#' * level} {text}" if level else text for text, level in lines]


def xml(tag, content, attributes=""):
    return f"<{tag} {NAMESPACES} {attributes}>{content}</{tag}>"


def relations(*links):
    """Each link is an id, a kind and a target."""
    found = "".join(
        f'<Relationship Id="{key}" Type="{_RELATIONS}/{kind}" Target="{target}"'
        + (' TargetMode="External"/>' if ":" in target else "/>")
        for key, kind, target in links
    )
    return xml("Relationships", found)


def office_file(main, parts):
    return zipped({"_rels/.rels": relations(("1", "officeDocument", main)), **parts})


def word_file(body, links=(), **parts):
    """Each keyword is the kind of a part, its name and the id of its relation."""
    links = [*links, *((kind, kind, f"{kind}.xml") for kind in parts)]
    files = {f"word/{kind}.xml": xml(f"w:{kind}", content) for kind, content in parts.items()}
    files["word/document.xml"] = xml("w:document", f"<w:body>{body}</w:body>")
    files["word/_rels/document.xml.rels"] = relations(*links)
    return office_file("word/document.xml", files)


def workbook(sheets, *, formats=(), strings="", settings="", parts=()):
    """`sheets` has each sheet's XML by its name. Style n has the nth of `formats`, from 1."""
    codes = {164 + at: code for at, code in enumerate(formats) if isinstance(code, str)}
    own = "".join(f"<numFmt numFmtId='{n}' formatCode='{code}'/>" for n, code in codes.items())
    ids = [0, *(164 + at if 164 + at in codes else n for at, n in enumerate(formats))]
    styles = "".join(f'<xf numFmtId="{number}"/>' for number in ids)
    names = "".join(f'<sheet name="{name}" r:id="s{at}"/>' for at, name in enumerate(sheets))
    links = [(f"s{at}", "worksheet", f"s{at}.xml") for at in range(len(sheets))]
    links += [(kind, kind, f"{kind}.xml") for kind in ("styles", "sharedStrings")]
    files = {
        "xl/workbook.xml": xml("workbook", f"{settings}<sheets>{names}</sheets>"),
        "xl/_rels/workbook.xml.rels": relations(*links),
        "xl/styles.xml": xml("styleSheet", f"<numFmts>{own}</numFmts><cellXfs>{styles}</cellXfs>"),
        "xl/sharedStrings.xml": xml("sst", strings),
        **{f"xl/s{at}.xml": xml("worksheet", each) for at, each in enumerate(sheets.values())},
    }
    return office_file("xl/workbook.xml", files | dict(parts))


def sheet(*rows):
    """A cell is a number, a text, None, or its own XML."""
    return f"<sheetData>{''.join(f'<row>{_cells(row)}</row>' for row in rows)}</sheetData>"


def open_document(kind, body, styles="", parts=()):
    content = (
        f"<office:automatic-styles>{styles}</office:automatic-styles>"
        f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
    )
    mimetype = f"application/vnd.oasis.opendocument.{kind}"
    files = {"mimetype": mimetype, "content.xml": xml("office:document-content", content)}
    return zipped(files | dict(parts))


def _cells(row):
    return "".join(map(_cell, row))


def _cell(value):
    if not isinstance(value, str):
        return "<c/>" if value is None else f"<c><v>{value}</v></c>"
    return value if value.startswith("<c") else f'<c t="inlineStr"><is><t>{value}</t></is></c>'
