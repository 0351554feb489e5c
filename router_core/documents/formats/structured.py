"""Chooses the reader of a document that has paragraphs and tables, by what is in the file."""

import gc
import sys

from router_core.documents.formats.epub import epub_lines
from router_core.documents.formats.exported import exported_lines
from router_core.documents.formats.html import html_lines
from router_core.documents.formats.lines import EMBEDDED, GAP, PICTURE, Line
from router_core.documents.formats.odf import odf_lines
from router_core.documents.formats.ods import ods_lines
from router_core.documents.formats.package import Package, Part
from router_core.documents.formats.slides import slides_lines
from router_core.documents.formats.word import word_lines
from router_core.documents.formats.xls import xls_lines
from router_core.documents.formats.xlsx import xlsx_lines
from router_core.text.file_names import is_web_page, is_workbook
from router_core.types.files import MAX_CHARS, MAX_LINES, Refusal, Refused

_OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # new files with a password start so too
_MAX_DEPTH = 10_000  # each unclosed tag of an old page nests the rest


def in_own_process(name: str, data: bytes) -> list[Line]:
    gc.disable()  # walking a tree that only grows takes a third of the time
    sys.setrecursionlimit(_MAX_DEPTH)
    return structured_lines(name, data)


def structured_lines(name: str, data: bytes) -> list[Line]:
    lines = _read(name, data)
    if len(lines) > MAX_LINES or sum(len(line.text) for line in lines) > MAX_CHARS:
        raise Refused(Refusal.TOO_LONG)
    if all(line.text.replace(PICTURE, "").strip() in ("", EMBEDDED) for line in lines):
        raise Refused(Refusal.EMPTY)
    return lines[:-1] if lines[-1] == GAP else lines


def _read(name: str, data: bytes) -> list[Line]:
    if data.startswith(_OLD_OFFICE):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise Refused(Refusal.ENCRYPTED)
        return xls_lines(data)
    if data.startswith(b"PK"):
        return _unzipped(Package(data, _embedded))
    if is_web_page(name):
        return html_lines(data)
    if is_workbook(name):
        return exported_lines(data)
    raise Refused(Refusal.DAMAGED)


def _embedded(data: bytes, outer: Package) -> list[Line]:
    return xls_lines(data) if data.startswith(_OLD_OFFICE) else _unzipped(outer.inner(data))


def _unzipped(package: Package) -> list[Line]:
    if "META-INF/container.xml" in package:
        return epub_lines(package)
    if "content.xml" in package:
        if package.optional_xml("META-INF/manifest.xml").find(".//encryption-data") is not None:
            raise Refused(Refusal.ENCRYPTED)
        is_sheet = "mimetype" in package and b"spreadsheet" in package.read("mimetype")
        return ods_lines(package) if is_sheet else odf_lines(package)
    if "encrypted-package" in package:
        raise Refused(Refusal.ENCRYPTED)
    named = [part.name for part in Part(package, "").related("officeDocument")]
    for name in (*named, "word/document.xml"):
        for sign, reader in (
            ("workbook", xlsx_lines),
            ("presentation", slides_lines),
            ("word/", word_lines),
        ):
            if sign in name.lower() and name.endswith(".xml") and name in package:
                return reader(Part(package, name))
    raise Refused(Refusal.UNKNOWN_TYPE)
