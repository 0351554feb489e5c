"""Rewrites a rich message as a text message in Markdown, before aiogram reads it.

aiogram refuses an update with a type that it does not know, and its time grows exponentially
with the nesting of styles. So this reads the JSON, and takes any shape.
"""

import json
import re
from itertools import count
from typing import Any

_SCRIPTS = {"superscript": "^", "subscript": "_"}
_ADDRESSES = ("url", "email_address", "phone_number")
_TEXTS = ("summary", "text", "alternative_text", "expression", "button")
_CONTAINERS = ("blocks", "items", "cells", "buttons", "caption")
_FILES = {
    "photo": "🖼",
    "video": "🎬",
    "animation": "🎬",
    "audio": "🎵",
    "voice_note": "🎤",
    "document": "📎",
}
_MAX_COLUMNS = 20  # Telegram's own limit
_REPEATED_CHARS = 60


def load_json(source: str) -> Any:
    return json.loads(source, object_hook=_as_text)


def as_quotation(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in text.splitlines())


def _as_text(fields: dict[str, Any]) -> dict[str, Any]:
    """An empty `rich_message` stays, to tell what the text was."""
    match fields:
        case {"rich_message": {"blocks": [_, *_] as blocks}}:
            rest = {"blocks": [], "has_files": _has_files(blocks)}
            return fields | {"text": _block(blocks), "rich_message": rest}
    return fields


def _has_files(node: object) -> bool:
    if isinstance(node, dict):
        return str(node.get("type")) in _FILES or _has_files([*node.values()])
    return isinstance(node, list) and any(map(_has_files, node))


def _block(node: object) -> str:
    if isinstance(node, list):
        return "\n\n".join(filter(None, map(_block, node)))
    return _typed_block(node) if isinstance(node, dict) else _inline(node)


def _typed_block(node: dict[str, Any]) -> str:
    match node:
        case {"type": "heading", "size": int(size)}:
            return f"{'#' * min(max(size, 1), 6)} {_inline(node)}"
        case {"type": "pre", "text": text}:
            code = _inline(text, styled=False)
            fence = _backticks(code, at_least=3)
            return f"{fence}{node.get('language') or ''}\n{code}\n{fence}"
        case {"type": "mathematical_expression", "expression": expression}:
            return f"$$\n{expression}\n$$"
        case {"type": "divider"}:
            return "---"
        case {"type": "list", "items": [*items]}:
            return "\n".join(map(_item, items))
        case {"type": "table", "cells": [*rows]}:
            return _block([node.get("caption"), _table(rows)])
        case {"type": "blockquote" | "expandable_blockquote" | "pullquote"}:
            return as_quotation(_contents(node))
        case {"type": "map", "location": {"latitude": latitude, "longitude": longitude}}:
            return f"📍 {latitude}, {longitude} {_contents(node)}".strip()
        case {"type": str(kind)} if kind in _FILES:
            name = file.get("file_name") if isinstance(file := node.get(kind), dict) else None
            return " ".join(map(str, filter(None, [_FILES[kind], name, _contents(node)])))
    return _contents(node)


def _contents(node: dict[str, Any]) -> str:
    """Whatever text a block has, be its type known or not."""
    credit = _inline(node.get("credit"))
    parts = [_inline(node), *(_block(node.get(key)) for key in _CONTAINERS)]
    return _block([*parts, credit and f"— {credit}"])


def _item(node: object) -> str:
    fields = node if isinstance(node, dict) else {}
    label = str(fields.get("label", ""))
    mark = f"{label.rstrip('.)')}." if any(map(str.isalnum, label)) else "-"
    indent = " " * (len(mark) + 1)
    if fields.get("has_checkbox"):
        mark += " [x]" if fields.get("is_checked") else " [ ]"
    # A quotation is known by the ">" at the very start of its lines.
    first, *rest = re.sub(r"^(?=>)", "\n", _block(node)).split("\n")
    indented = (line if line[:1] in ("", ">") else indent + line for line in rest)
    return "\n".join([f"{mark} {first}".rstrip(), *indented])


def _table(rows: list[Any]) -> str:
    """Markdown has no merged cells, so each of their places repeats the text."""
    grid: list[dict[int, str]] = [{} for _ in rows]
    for top, row in enumerate(rows):
        for cell in row if isinstance(row, list) else [row]:
            left = next(column for column in count() if column not in grid[top])
            text = " ".join(_inline(cell).split()).replace("|", r"\|")
            short = text if len(text) <= _REPEATED_CHARS else f"{text[:_REPEATED_CHARS]}…"
            columns = range(left, left + min(_span(cell, "colspan"), _MAX_COLUMNS))
            for covered in grid[top : top + _span(cell, "rowspan")]:
                covered.update(dict.fromkeys(columns, short))
            grid[top][left] = text
    width = max((max(row) + 1 for row in grid if row), default=0)
    lines = [[row.get(column, "") for column in range(width)] for row in grid]
    lines.insert(1, ["---"] * width)
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if width else ""


def _span(cell: object, key: str) -> int:
    span = cell.get(key) if isinstance(cell, dict) else None
    return max(span, 1) if isinstance(span, int) else 1


def _inline(node: object, *, styled: bool = True) -> str:
    if isinstance(node, list):
        return "".join(_inline(each, styled=styled) for each in node)
    if not isinstance(node, dict):
        return node if isinstance(node, str) else ""
    kind = str(node.get("type"))
    text = _inline([node.get(key) for key in _TEXTS], styled=styled and kind != "code")
    if not (styled and (words := text.strip())):
        return text
    return text.replace(words, _styled(words, kind, node), 1)


def _styled(words: str, kind: str, node: dict[str, Any]) -> str:
    """Mere emphasis is dropped, as in any message: "at **9**" would no longer be a time."""
    if kind == "strikethrough":
        return f"~~{words}~~"
    if mark := _SCRIPTS.get(kind):
        return f"{mark}{words}" if len(words) == 1 else f"{mark}({words})"
    if kind == "code":
        mark = _backticks(words, at_least=1)
        return f"{mark} {words} {mark}" if "`" in words else f"`{words}`"
    if kind == "mathematical_expression" and "expression" in node:
        return f"${words}$"
    if kind == "reference_link":
        return f"[^{words}]"
    address = next(filter(None, map(node.get, _ADDRESSES)), words)
    return words if address == words else f"[{words}]({address})"


def _backticks(code: str, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", code))])
