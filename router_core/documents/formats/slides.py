"""A PowerPoint file: a heading for each slide, then its text and tables, and its notes."""

from collections.abc import Iterator

from router_core.documents.formats.drawings import graphic_lines
from router_core.documents.formats.lines import Line, note, one_line, slide_heading
from router_core.documents.formats.package import Part, attribute

_ROLE = "nvSpPr/nvPr/ph"


def slides_lines(main: Part) -> list[Line]:
    slides = [main.by_id(each.get("r:id")) for each in main.xml().findall("sldIdLst/sldId")]
    lines = [line for number, slide in enumerate(slides, 1) for line in _slide(slide, number)]
    return [*lines, *note("[slide template]", dict.fromkeys(_template(slides)))]


def _template(slides: list[Part]) -> Iterator[Line]:
    """The text that layouts draw on their slides. That of a placeholder is only a prompt."""
    layouts = {each.name: each for slide in slides for each in slide.related("slideLayout")}
    masters = {each.name: each for part in layouts.values() for each in part.related("slideMaster")}
    for part in (layouts | masters).values():
        for shape in part.xml().iter("sp"):
            if shape.find(_ROLE) is None:
                yield from graphic_lines(shape, part)


def _slide(part: Part, number: int) -> Iterator[Line]:
    root, title, body = part.xml(), list[Line](), list[Line]()
    for shape in root.findall("cSld/spTree/*"):
        if (role := attribute(shape, _ROLE, "type")) != "sldNum":
            (title if role in ("title", "ctrTitle") else body).extend(graphic_lines(shape, part))
    is_hidden = root.get("show") in ("0", "false")
    yield slide_heading(number, one_line(line.text for line in title), is_hidden=is_hidden)
    yield from body
    for page in part.related("notesSlide"):
        for shape in page.xml().iter("sp"):
            if attribute(shape, _ROLE, "type", "body") == "body":
                yield from note("[notes]", graphic_lines(shape, page))
    for comment in part.related_xml("comments"):
        texts = (Line(each.text) for each in comment.findall("text") if each.text)
        yield from note("[comment]", [*texts, *graphic_lines(comment, part)])
