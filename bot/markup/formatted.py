"""Text with styled spans that always obey Telegram's nesting rules."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Literal

Style = Literal["bold", "italic", "strikethrough", "code", "pre", "text_link", "blockquote"]


@dataclass(frozen=True, slots=True)
class Span:
    """A style over `text[start:end]`, counted in code points."""

    style: Style
    start: int
    end: int
    url: str | None = None
    language: str | None = None


@dataclass(frozen=True, slots=True)
class Formatted:
    """Spans are ordered by start, outer before inner."""

    text: str = ""
    spans: tuple[Span, ...] = ()

    def __add__(self, other: "Formatted") -> "Formatted":
        return concatenate((self, other))

    def __bool__(self) -> bool:
        return bool(self.text.strip())


def plain(text: str) -> Formatted:
    return Formatted(sendable(text))


def italic(text: str) -> Formatted:
    return styled(plain(text), "italic")


def sendable(text: str) -> str:
    """Replace NUL and lone surrogates, which no request can carry, with U+FFFD."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace("\0", "�")


def utf16_offsets(text: str) -> list[int]:
    """The offset of every character, and of the end."""
    return list(accumulate((2 if char > "\uffff" else 1 for char in text), initial=0))


def concatenate(parts: Iterable[Formatted]) -> Formatted:
    texts: list[str] = []
    spans: list[Span] = []
    length = 0
    for part in parts:
        texts.append(part.text)
        spans += (replace(s, start=s.start + length, end=s.end + length) for s in part.spans)
        length += len(part.text)
    return Formatted("".join(texts), tuple(spans))


def excerpt(text: str, spans: Iterable[Span], start: int, end: int) -> Formatted:
    part = text[start:end]
    clipped = (
        replace(span, start=max(span.start, start) - start, end=min(span.end, end) - start)
        for span in spans
        if span.start < end and span.end > start
    )
    return Formatted(part, tuple(span for span in clipped if part[span.start : span.end].strip()))


def styled(
    content: Formatted, style: Style, *, url: str | None = None, language: str | None = None
) -> Formatted:
    """Apply a style to all of `content`.

    Only a quote may contain code, so a link replaces the code style and emphasis goes around it.
    """
    replaced = (style, "code") if style == "text_link" else (style,)
    inner = [span for span in content.spans if span.style not in replaced]
    code = [span for span in inner if span.style in ("code", "pre") and style != "blockquote"]
    starts = [0, *(span.end for span in code)]
    ends = [*(span.start for span in code), len(content.text)]
    outer = [
        Span(style, start, end, url, language)
        for start, end in zip(starts, ends, strict=True)
        if content.text[start:end].strip()
    ]
    return Formatted(content.text, tuple(sorted(outer + inner, key=lambda s: (s.start, -s.end))))
