"""Separates a person's words from what Open WebUI wraps them in. Pure, and linear in time."""

import html
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from router_core.types import Material, SourceText

_CONTEXT = re.compile(r"<context>\s*+(?P<has_sources><source\b)?")
_END_OF_SOURCES = re.compile(r"</source>\s*+</context>")
_SOURCE = re.compile(r'<source( [^\n]*?"|)>')
_ATTRIBUTE = re.compile(r' (id|name)="([^"\n]*+)"')
_LISTED_NAME = re.compile(r'^<(?![^\n]*type="image)[^\n]*? name="([^"\n]*+)"', re.MULTILINE)
_FILES = re.compile(r"\s*+<attached_files>\n((?:<file [^\n]*+\n)++)</attached_files>")
_TASK_HEADING = re.compile(r"^### Task:", re.MULTILINE)
_INTERPRETER = re.compile(r"^#{1,4} [^\n]*+\n++[^\n]*`<code_interpreter ", re.MULTILINE)
_SUMMARY = "[CONVERSATION SUMMARY]\n"


@dataclass(frozen=True)
class Unwrapped:
    words: str
    material: Material
    has_files: bool = False
    """Files were attached to this very message, which may then have no words."""


def unwrap_message(text: str) -> Unwrapped:
    """The template stands before the words, and ends with its `<context>`."""
    material = Material()
    if found := _split_at_context(text):
        instructions, sources, rest = found
        if not (rest.strip() or any(source.number for source in sources)):
            return Unwrapped(text, material)  # a prompt that somebody wrote in this style
        material = Material(instructions.strip(), sources)
        text = _without_repeated_query(rest)
    if files := _FILES.match(text):
        text = text[files.end() :]
        if not material.sources:
            material = replace(material, unseen=_names(files[1]))
    if appended := _INTERPRETER.search(text):
        instructions = f"{material.instructions}\n\n{text[appended.start() :]}".strip()
        material, text = replace(material, instructions=instructions), text[: appended.start()]
    return Unwrapped(text, material, has_files=bool(files))


def unwrap_system(text: str) -> Unwrapped:
    """Its `words` are the system prompt that somebody wrote. All else is appended to that."""
    material = Material()
    if found := _split_at_context(text):
        before, sources, after = found
        start = max((each.start() for each in _TASK_HEADING.finditer(before)), default=len(before))
        material = Material(before[start:].strip(), sources)
        text = before[:start] + _without_repeated_query(after)
    text, memories = _take_block(text, "memory_context")
    text, knowledge = _take_block(text, "attached_knowledge")
    text, _, summary = text.partition(_SUMMARY)
    material = replace(material, memories=memories, summary=summary.strip())
    return Unwrapped(text.strip(), replace(material, unseen=_names(knowledge)))


def joined(materials: Iterable[Material]) -> Material:
    """Each part of a message repeats the template. What is quoted is not unseen."""
    every = list(materials)

    def once(texts: Iterable[str]) -> str:
        return "\n\n".join(filter(None, dict.fromkeys(texts)))

    sources = tuple(dict.fromkeys(source for each in every for source in each.sources))
    quoted = {source.name for source in sources}
    names = dict.fromkeys(name for each in every for name in each.unseen if name not in quoted)
    return Material(
        instructions=once(each.instructions for each in every),
        sources=sources,
        memories=once(each.memories for each in every),
        summary=once(each.summary for each in every),
        unseen=tuple(names),
    )


def _split_at_context(text: str) -> tuple[str, tuple[SourceText, ...], str] | None:
    """A file may hold any tag, so the material runs to the last one that can close it."""
    heading = _TASK_HEADING.search(text)
    for opening in _CONTEXT.finditer(text):
        before, start = opening.start(), opening.start() + len("<context>")
        if opening["has_sources"]:
            end = max((each.end() for each in _END_OF_SOURCES.finditer(text, start)), default=0)
        elif heading and heading.start() < before and text[before - 1] == "\n":
            end = text.rfind("</context>") + len("</context>")
        else:  # a person's own XML, or a mention of the tag
            continue
        # So is anything in a code block.
        if end <= start or text.count("```", 0, before) % 2:
            return None
        return text[:before], _sources(text[start : end - len("</context>")]), text[end:]
    return None


def _sources(context: str) -> tuple[SourceText, ...]:
    found = []
    for piece in filter(None, map(str.strip, context.split("</source>"))):
        opening = _SOURCE.match(piece)
        labels = dict(reversed(_ATTRIBUTE.findall(opening[1]))) if opening else {}
        if text := piece[opening.end() if opening else 0 :].strip():
            found.append(SourceText(text, labels.get("id", ""), labels.get("name", "")))
    return tuple(found)


def _without_repeated_query(text: str) -> str:
    """The template of earlier versions, which an upgrade keeps, ends with a copy of the words."""
    if not text.lstrip().startswith("<user_query>"):
        return text
    rest, query = _take_block(text, "user_query")
    return rest if rest.strip() else query


def _take_block(text: str, tag: str) -> tuple[str, str]:
    """Returns the text without the block, and the block's content."""
    before, _, rest = text.partition(f"<{tag}>")
    content, closing, after = rest.rpartition(f"</{tag}>")
    return (before + after, content.strip()) if closing else (text, "")


def _names(listing: str) -> tuple[str, ...]:
    return tuple(map(html.unescape, _LISTED_NAME.findall(listing)))
