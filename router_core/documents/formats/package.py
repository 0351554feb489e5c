"""The parts of a zipped document, as XML without namespaces."""

import io
import posixpath
import zipfile
from collections.abc import Callable, Iterator
from functools import cache
from typing import IO, NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element, fromstring

from router_core.documents.formats.lines import Line
from router_core.types.files import Refusal, Refused

MAX_UNPACKED_BYTES = 256 * 2**20
_MAX_ELEMENTS = 5_000_000
"""More would not fit in memory, which takes far longer to find out."""


class Relation(NamedTuple):
    kind: str
    target: str
    """A part's name, or an address, which is only ever quoted."""


Reader = Callable[[bytes, "Package"], list[Line]]
"""Reads a file that is embedded in the package."""


class Package:
    def __init__(self, data: bytes, read_embedded: Reader | None = None) -> None:
        self._read_embedded = read_embedded
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        self._parts = {_key(part.filename): part for part in self._archive.infolist()}
        self._outermost, self._unpacked = self, 0

    def inner(self, data: bytes) -> "Package":
        """It shares this one's limit, and what is embedded in it is not read."""
        package = Package(data)
        package._outermost = self
        return package

    def embedded_lines(self, name: str) -> list[Line]:
        """No lines if it cannot be read, which is no reason to refuse the file around it."""
        if self._read_embedded is None or name not in self:
            return []
        try:
            return self._read_embedded(self.read(name), self)
        except Exception as error:  # each library fails in its own ways
            is_too_long = isinstance(error, Refused) and error.reason is Refusal.TOO_LONG
            if is_too_long or isinstance(error, MemoryError):
                raise
            return []

    def __contains__(self, name: str) -> bool:
        return _key(name) in self._parts

    def open(self, name: str) -> IO[bytes]:
        part = self._parts[_key(name)]
        if part.flag_bits & 1:
            raise Refused(Refusal.ENCRYPTED)
        # No editor uses another method, and zipfile would unpack bzip2 past the stated size.
        if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Refused(Refusal.UNKNOWN_TYPE)
        self._outermost._unpacked += part.file_size
        if self._outermost._unpacked > MAX_UNPACKED_BYTES:
            raise Refused(Refusal.TOO_LONG)
        return self._archive.open(part)

    def read(self, name: str) -> bytes:
        with self.open(name) as file:
            return file.read()

    def xml(self, name: str) -> Element:
        data = self.read(name)
        if data.count(b"</") > _MAX_ELEMENTS:
            raise Refused(Refusal.TOO_LONG)
        return plain(fromstring(data))

    def optional_xml(self, name: str) -> Element:
        """An empty element if there is no such part."""
        return self.xml(name) if name in self else Element("")


class Part:
    """A part of an Office Open XML file, which names other parts by the ids of its relations."""

    def __init__(self, package: Package, name: str) -> None:
        self.package, self.name = package, name
        folder, file = posixpath.split(name)
        self.relations = {
            each.get("Id", ""): Relation(each.get("Type", "").rpartition("/")[2], target)
            for each in package.optional_xml(posixpath.join(folder, "_rels", f"{file}.rels"))
            for given in [each.get("Target", "")]
            for target in [given if each.get("TargetMode") == "External" else beside(name, given)]
        }

    def xml(self) -> Element:
        return self.package.xml(self.name)

    def target(self, relation_id: str | None) -> str:
        return self.relations.get(relation_id or "", Relation("", "")).target

    def by_id(self, relation_id: str | None) -> "Part":
        return Part(self.package, self.target(relation_id))

    def related(self, kind: str) -> Iterator["Part"]:
        for relation in self.relations.values():
            if relation.kind == kind and relation.target in self.package:
                yield Part(self.package, relation.target)

    def related_xml(self, kind: str) -> Element:
        return next((part.xml() for part in self.related(kind)), Element(""))


def beside(name: str, link: str) -> str:
    """The name of the part that a link in the named part leads to."""
    path = posixpath.join("/", posixpath.dirname(name), link.replace("\\", "/"))
    return posixpath.normpath(path).lstrip("/")


def plain(root: Element) -> Element:
    """Drops the namespaces, and the second copy that is saved for older programs."""
    for element in root.iter():
        element.tag = local(element.tag)
        if pairs := element.items():
            element.attrib = {local(name): value for name, value in pairs}
        if element.tag == "AlternateContent":
            del element[1:]
    return root


@cache
def local(name: str) -> str:
    """A relation's attribute keeps the prefix "r:", since its element may have an id too."""
    namespace, _, rest = name.rpartition("}")
    return f"r:{rest}" if namespace.endswith("/relationships") and rest[0].islower() else rest


def attribute(element: Element, path: str, name: str = "val", default: str = "") -> str:
    found = element.find(path)
    return default if found is None else found.get(name, default)


def holding(child: Element) -> Element:
    (parent := Element("")).append(child)
    return parent


def is_on(element: Element | None) -> bool:
    return element is not None and element.get("val") not in ("0", "false", "off")


def _key(name: str) -> str:
    return unquote(name).replace("\\", "/").lstrip("/").lower()
