"""The messages of Telegram Desktop's export."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from router_core.importers.records import Record, id_of, read_time, text_of, word_of
from router_core.text.table_rows import row_line
from router_core.types import Author, ImportedMessage

_HEX_ESCAPE = re.compile(r"\\\\|\\x([01][0-9A-Fa-f])")
_BARE_PATH = re.compile(r'^([ \t]*+"document_id": )[^\s"{\[][^"{}\n]*?(?=,?$)', re.MULTILINE)
_BUTTON_BYTES = re.compile(r'^([ \t]*+"data": )"(?:[^"\\\n]|\\.)*+"', re.MULTILINE)
_AROUND = {"strikethrough": "~~{}~~", "superscript": "^({})", "subscript": "_({})"}
_BLOCK_FIELDS = ("title", "text", "formula", "block", "blocks", "items", "rows", "caption")


def mended(json: str) -> str:
    """Some versions write `\\x01`, an emoji's path without quotes, and a button's raw bytes."""
    if "\\x" in json:
        json = _HEX_ESCAPE.sub(lambda found: f"\\u00{found[1]}" if found[1] else found[0], json)
    json = _BARE_PATH.sub(r'\1""', json) if '"document_id"' in json else json
    return _BUTTON_BYTES.sub(r'\1""', json) if '"data"' in json else json


def telegram_messages(chat: Record, messages: Iterable[Record]) -> Iterator[ImportedMessage]:
    chat_id = id_of(chat, chat.value.get("id") or chat.value.get("name"))
    bot_id = f"user{chat_id}" if word_of(chat.value.get("type")) == "bot_chat" else None
    for message in messages:
        fields = message.fields()
        if "text" not in fields and "type" not in fields:
            raise message.error('expected a Telegram message, with "type" and "text"')
        if word_of(fields.get("type", "message")) != "message":
            continue
        is_bot = bot_id and fields.get("from_id") == bot_id
        yield ImportedMessage(
            f"telegram:{chat_id}",
            f"{chat_id}:{id_of(message, fields.get('id'))}",
            Author.ASSISTANT if is_bot else Author.PERSON,
            _speaker(message, fields),
            _content(message, fields),
            # `date` is in the zone of whichever computer made the export.
            read_time(message, fields, "date_unixtime") or read_time(message, fields, "date"),
            _bare_text(message, fields.get("text")),
        )


def _speaker(message: Record, fields: dict[str, Any]) -> str:
    sender = text_of(message, fields.get("from") or fields.get("from_id"))
    if "forwarded_from" not in fields:
        return sender
    return f"{text_of(message, fields['forwarded_from']) or 'Somebody'} (forwarded by {sender})"


def _bare_text(message: Record, text: Any) -> str:
    """Stored keys are made from it, so it must stay as it is when `_content` changes."""
    pieces = text if isinstance(text, list) else [text or ""]
    bare = (each.get("text", "") if isinstance(each, dict) else each for each in pieces)
    return text_of(message, "".join(map(str, bare)))


def _content(message: Record, fields: dict[str, Any]) -> str:
    try:
        lines = [_inline(message, fields.get("text")), _block(message, fields.get("rich_message"))]
        lines += _shared(message, fields)
    except RecursionError:
        raise message.error("its text is nested too deeply") from None
    return text_of(message, "\n".join(filter(None, lines)))


def _inline(message: Record, value: Any) -> str:
    """A string, a formatted piece, or a list of either."""
    if isinstance(value, list):
        return "".join(_inline(message, piece) for piece in value)
    if not isinstance(value, dict):
        return "" if value is None else str(value)
    piece = message.within(value)
    text = _inline(message, piece.get("text", piece.get("source")))
    if (address := piece.get("href")) and address != text.strip():
        return f"{text} ({address})"
    return _AROUND.get(word_of(piece.get("type")), "{}").format(text)


def _block(message: Record, value: Any) -> str:
    """A block of a rich message, or a list of them."""
    if isinstance(value, list):
        return "\n".join(filter(None, (_block(message, each) for each in value)))
    if not isinstance(value, dict):
        return _inline(message, value)
    block = message.within(value)
    if "cells" in block:
        return row_line(_inline(message, cell) for cell in _listed(block["cells"]))
    if word_of(block.get("type")) == "thinking":
        return ""
    parts = (
        (_inline if name in ("title", "text", "caption") else _block)(message, block.get(name))
        for name in _BLOCK_FIELDS
    )
    return "\n".join(filter(None, parts))


def _shared(message: Record, fields: dict[str, Any]) -> Iterator[str]:
    """A poll, a checklist, a contact or a place, which have no text of their own."""
    for name, title in (("poll", "question"), ("todo_list", "title")):
        if listing := message.within(fields.get(name)):
            yield _inline(message, listing.get(title))
            yield from (f"- {_inline(message, each)}" for each in _listed(listing.get("answers")))
    if contact := message.within(fields.get("contact_information")):
        yield " ".join(filter(None, (text_of(message, each) for each in contact.values())))
    point = message.within(fields.get("location_information"))
    place = (fields.get("place_name"), fields.get("address"), *point.values())
    yield ", ".join(text_of(message, each) for each in place if each is not None)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
