"""Past messages from JSON Lines, an `episodes.jsonl`, or Telegram Desktop's `result.json`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from router_core.errors import InputError
from router_core.importers.records import Record, json_records, read_time
from router_core.memory.words import storable
from router_core.textfiles import read_text
from router_core.types import Author, ImportedMessage

_SHAPES = 'expected a message with "text", an episode with "turns", or a Telegram chat'


def read_history(path: Path) -> list[ImportedMessage]:
    """Those with no text, such as photos and service messages, are left out."""
    text = read_text(path)
    if re.match(r"\s*<", text):
        raise InputError(f"{path} is HTML. In Telegram Desktop, export the chat as JSON.")
    found = (each for record in json_records(path, text) for each in _messages(record))
    if not (messages := [message for message in found if message.text]):
        raise InputError(f"{path} holds no messages with text.")
    return messages


def author_of(speaker: str) -> tuple[Author, str]:
    """The kind of author, and their name if they have one."""
    if speaker.lower() in ("assistant", "bot", "ассистент", "бот"):
        return Author.ASSISTANT, ""
    return Author.PERSON, "" if speaker.lower() in ("user", "пользователь") else speaker


def _messages(record: Record) -> Iterator[ImportedMessage]:
    fields = record.fields()
    if "chats" in fields:
        for key in ("chats", "left_chats"):
            chats = Record(record.where, fields.get(key, {})).fields().get("list", [])
            for chat in _items(record, chats, "chat"):
                yield from _telegram_chat(chat)
    elif "messages" in fields:
        yield from _telegram_chat(record)
    elif "turns" in fields:
        yield from _episode(record)
    elif "text" in fields:
        yield ImportedMessage(
            _text(record, fields.get("session_id")),
            _text(record, fields.get("ref")) or None,
            *author_of(_text(record, fields.get("speaker"))),
            _text(record, fields["text"]),
            read_time(record, fields, "time"),
        )
    else:
        raise record.error(_SHAPES)


def _episode(record: Record) -> Iterator[ImportedMessage]:
    fields = record.fields()
    session, at = _text(record, fields.get("session_id")), read_time(record, fields, "timestamp")
    for turn in _items(record, fields["turns"], "turn"):
        if not {"user", "assistant"} & turn.fields().keys():
            raise turn.error('expected "user" and "assistant"')
        for speaker in ("user", "assistant"):
            text = _text(turn, turn.fields().get(speaker))
            yield ImportedMessage(session, None, *author_of(speaker), text, at)


def _telegram_chat(chat: Record) -> Iterator[ImportedMessage]:
    about = chat.fields()
    chat_id = _text(chat, about.get("id") or about.get("name"))
    for message in _items(chat, about.get("messages", []), "message"):
        fields = message.fields()
        if "text" not in fields and "type" not in fields:
            raise message.error(_SHAPES)
        if fields.get("type", "message") != "message":
            continue
        text = fields.get("text", "")
        if isinstance(text, list):  # plain pieces and formatted ones
            text = "".join(str(p.get("text", "") if isinstance(p, dict) else p) for p in text)
        yield ImportedMessage(
            f"telegram:{chat_id}",
            f"{chat_id}:{_text(message, fields.get('id'))}",
            Author.PERSON,
            _text(message, fields.get("from") or fields.get("from_id")),
            _text(message, text),
            # `date` is in the zone of whichever computer made the export.
            read_time(message, fields, "date_unixtime") or read_time(message, fields, "date"),
        )


def _items(record: Record, value: Any, name: str) -> Iterator[Record]:
    if not isinstance(value, list):
        raise record.error(f"expected a list of {name}s")
    return (Record(f"{record.where}, {name} {n}", item) for n, item in enumerate(value, 1))


def _text(record: Record, value: Any) -> str:
    if isinstance(value, list | dict):
        raise record.error("expected a text, not a list or an object")
    return "" if value is None else storable(str(value)).replace("\0", "").strip()
