"""Lays Markdown blocks out as one text."""

import re

from bot.markup.blocks import Block, parse_blocks
from bot.markup.formatted import Formatted, concatenate, excerpt, sendable, styled
from bot.markup.inline import render_inline
from bot.markup.tables import render_table

BULLET = "•"
RULE = "──────────"

_LANGUAGE = re.compile(r"[A-Za-z][A-Za-z0-9_+#-]{0,31}(?!\S)")


def from_markdown(source: str) -> Formatted:
    """Render any text, finished or not. What is not clearly markup stays as written."""
    return _render_blocks(parse_blocks(sendable(source)), indent="", in_quote=False)


def _render_blocks(nodes: list[Block], indent: str, in_quote: bool) -> Formatted:
    parts: list[Formatted] = []
    for index, node in enumerate(nodes):
        above = nodes[index - 1] if index else None
        if above and _is_underline(above, node):
            block = Formatted(indent + node.markup)
        elif node.type.endswith("_list"):
            block = _render_list(node, nodes[max(index - 1, 0) : index + 2], indent, in_quote)
        else:
            block = _render_block(node, indent, in_quote)
        if block:
            parts += (_gap(above, node) if parts else Formatted(), block)
    return concatenate(parts)


def _render_block(node: Block, indent: str, in_quote: bool) -> Formatted:
    match node.type:
        case "paragraph":
            lines = node.content.split("\n")
            return render_inline("\n".join(indent + line.rstrip(" ") for line in lines), indent)
        case "heading":
            return Formatted(indent) + styled(render_inline(node.content), "bold")
        case "table":
            return render_table(node.content)
        case "hr":
            return Formatted(indent + RULE)
        case "blockquote" if in_quote:  # Telegram's quotes do not nest.
            return _render_blocks(node.children, indent + "> ", in_quote)
        case "blockquote":
            return styled(_render_blocks(node.children, indent="", in_quote=True), "blockquote")
        case _:
            return _render_code(node.content, node.info.strip())


def _render_code(code: str, info: str) -> Formatted:
    language = match[0] if (match := _LANGUAGE.match(info)) else None
    block = styled(Formatted(code.lstrip("\n").rstrip()), "pre", language=language)
    if not block:
        return Formatted(info)
    return Formatted(info + "\n") + block if info and info != language else block


def _render_list(node: Block, nearby: list[Block], indent: str, in_quote: bool) -> Formatted:
    # Side by side, `+` and `-` are a diff, or pros and cons.
    is_signed = {"+", "-"} <= {block.markup for block in nearby}
    parts: list[Formatted] = []
    above = None
    for item in node.children:
        marker = item.info + item.markup if item.info or is_signed else BULLET
        parts += (_gap(above, item), _render_item(item, marker, indent, in_quote))
        above = item
    return concatenate(parts)


def _render_item(item: Block, marker: str, indent: str, in_quote: bool) -> Formatted:
    inner_indent = indent + " " * (len(marker) + 1)
    body = _render_blocks(item.children, inner_indent, in_quote)
    if not body:
        return Formatted(indent + marker)
    starts_with_code = body.spans and (body.spans[0].style, body.spans[0].start) == ("pre", 0)
    if starts_with_code or not body.text.startswith(inner_indent):
        return Formatted(f"{indent}{marker}\n") + body
    unindented = excerpt(body.text, body.spans, len(inner_indent), len(body.text))
    return Formatted(f"{indent}{marker} ") + unindented


def _is_underline(above: Block, node: Block) -> bool:
    is_dashes = node.type == "hr" and node.markup.startswith("-")
    return is_dashes and above.type == "paragraph" and _touch(above, node)


def _gap(above: Block | None, node: Block) -> Formatted:
    if above is None:
        return Formatted()
    return Formatted("\n" if _touch(above, node) else "\n\n")


def _touch(above: Block, node: Block) -> bool:
    while above.children:  # A list's own lines include the blank ones after it.
        above = above.children[-1]
    return above.end_line == node.first_line
