"""A model's Markdown as styled lines.

It is read as for Telegram, because rich's own Markdown drops `List<int>` and the stars of `2*3*4`.
"""

from functools import lru_cache

from rich.syntax import Syntax
from rich.text import Text

from bot.cli.screen import harmless
from bot.markup import from_markdown, open_fence

_STYLES = {
    "bold": "bold",
    "italic": "italic",
    "strikethrough": "strike",
    "code": "cyan",
    "text_link": "underline",
    "blockquote": "italic dim",
}


def ending(markdown: str, lines: int, chars: int) -> str:
    """At most the last `lines` lines and `chars` characters. A code block cut into is reopened."""
    end = "\n".join(markdown[-chars:].split("\n")[-lines:])
    return open_fence(markdown[: len(markdown) - len(end)]) + end


def styled_lines(markdown: str) -> list[Text]:
    """Lines of code have `no_wrap` set: a break put into one would be copied with it."""
    formatted = from_markdown(harmless(markdown))
    source, code_lines = formatted.text, set[int]()
    text = Text(source)
    for span in formatted.spans:
        text.stylize(_STYLES.get(span.style, ""), span.start, span.end)
        if span.style == "pre":
            code, first = source[span.start : span.end], source.count("\n", 0, span.start)
            code_lines.update(range(first, first + code.count("\n") + 1))
            for start, end, style in _highlighted(code, span.language or "text").spans:
                text.stylize(style, span.start + start, min(span.start + end, span.end))
    # An address is written out, so that a label cannot hide where it leads.
    for span in reversed(formatted.spans):
        if span.url and span.url != source[span.start : span.end]:
            text = Text.assemble(text[: span.end], f" ({span.url})", text[span.end :])
    lines = list(text.split(allow_blank=True))
    for number, line in enumerate(lines):
        line.no_wrap = number in code_lines
    return lines


@lru_cache(maxsize=16)
def _highlighted(code: str, language: str) -> Text:
    # Tabs would become spaces and shift the styles.
    return Syntax("", language, theme="ansi_dark").highlight(code.replace("\t", " "))
