"""Past messages from JSON Lines, an `episodes.jsonl`, or Telegram Desktop's `result.json`."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

from router_core.errors import InputError
from router_core.importers.json_stream import JsonStream
from router_core.importers.records import Record, clean, field_name, read_time
from router_core.text.decoding import MAX_FILE_BYTES, read_chunks, read_text
from router_core.text.words import normalise
from router_core.types import Author, ImportedMessage

MAX_EXPORT_BYTES = 8 * 2**30
_BATCH = 10_000
_SHAPES = 'expected a message with "text", an episode with "turns", or a Telegram chat'


def read_history(path: Path) -> list[ImportedMessage]:
    """Those with no text, such as photos and service messages, are left out."""
    return list(_with_text(path, [read_text(path)], only_telegram=False))


def history_batches(path: Path) -> Iterable[list[ImportedMessage]]:
    """The whole file is checked first. A Telegram export too large to hold is then read again.

    Only Telegram numbers its messages, so that equal ones in two batches are still told apart.
    """
    size = 0
    with suppress(OSError):  # reading it says why
        size = path.stat().st_size
    if size <= MAX_FILE_BYTES:
        return [read_history(path)]
    if size > MAX_EXPORT_BYTES:
        raise InputError(
            f"{path} is larger than {MAX_EXPORT_BYTES >> 30} GB. Export fewer chats at a time."
        )
    for _ in _with_text(path, read_chunks(path), only_telegram=True):
        pass
    messages = _with_text(path, read_chunks(path), only_telegram=True)
    return iter(lambda: list(islice(messages, _BATCH)), [])


def author_of(speaker: str) -> tuple[Author, str]:
    """The kind of author, and their name if they have one."""
    if speaker.lower() in ("assistant", "bot", "ассистент", "бот"):
        return Author.ASSISTANT, ""
    return Author.PERSON, "" if speaker.lower() in ("user", "пользователь") else speaker


def _with_text(path: Path, chunks: Iterable[str], only_telegram: bool) -> Iterator[ImportedMessage]:
    first = next(chunks := iter(chunks), "")
    if re.match(r"\s*+<", first):
        raise InputError(f"{path} is HTML. In Telegram Desktop, export the chat as JSON.")
    stream, is_empty = JsonStream(path, chain([first], chunks)), True
    for where in stream.roots():
        for message in _walk(stream, where, only_telegram):
            if message.text:
                is_empty = False
                yield message
    if is_empty:
        raise InputError(f"{path} holds no messages with text.")


def _walk(stream: JsonStream, where: str, only_telegram: bool) -> Iterator[ImportedMessage]:
    """Telegram's lists are read an item at a time, and anything else whole."""
    fields, is_telegram = dict[str, Any](), False
    for name in _names(stream, where):
        if name in ("chats", "left_chats"):
            is_telegram = True
            yield from _chats(stream)
        else:
            is_telegram |= name == "messages"
            yield from _chat_field(stream, Record(where, fields), name)
    if "messages" in fields:
        yield from _held_messages(Record(where, fields))
    elif only_telegram and not is_telegram:
        raise Record(where, fields).error(
            f"only a Telegram export may be larger than {MAX_FILE_BYTES >> 20} MB; split the file"
        )
    elif not is_telegram:
        yield from _messages(Record(where, fields))


def _chats(stream: JsonStream) -> Iterator[ImportedMessage]:
    for name in _names(stream, stream.where()):
        if name != "list":
            stream.value()
            continue
        if stream.event != "start_array":
            raise InputError(f"{stream.where()}: expected a list of chats.")
        for where in stream.items("chat"):
            chat = Record(where, {})
            for field in _names(stream, where):
                yield from _chat_field(stream, chat, field)
            yield from _held_messages(chat)


def _names(stream: JsonStream, where: str) -> Iterator[str]:
    if stream.event != "start_map":
        Record(where, stream.value()).fields()  # says what is wrong with it
    return map(field_name, stream.names())


def _chat_field(stream: JsonStream, chat: Record, name: str) -> Iterator[ImportedMessage]:
    """Messages need the chat's id, which Telegram writes first. Otherwise they are held."""
    if name == "messages" and chat.value.get("id") and stream.event == "start_array":
        messages = (Record(where, stream.value()) for where in stream.items("message"))
        yield from _telegram_messages(chat, messages)
    else:
        chat.value[name] = stream.value()


def _held_messages(chat: Record) -> Iterator[ImportedMessage]:
    return _telegram_messages(chat, _items(chat, chat.value.get("messages", []), "message"))


def _messages(record: Record) -> Iterator[ImportedMessage]:
    fields = record.fields()
    if "turns" in fields:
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


def _telegram_messages(chat: Record, messages: Iterable[Record]) -> Iterator[ImportedMessage]:
    chat_id = _id(chat, chat.value.get("id") or chat.value.get("name"))
    for message in messages:
        fields = message.fields()
        if "text" not in fields and "type" not in fields:
            raise message.error(_SHAPES)
        if normalise(str(fields.get("type", "message"))).strip(" .") != "message":
            continue
        text = fields.get("text", "")
        if isinstance(text, list):  # plain pieces and formatted ones
            text = "".join(str(p.get("text", "") if isinstance(p, dict) else p) for p in text)
        yield ImportedMessage(
            f"telegram:{chat_id}",
            f"{chat_id}:{_id(message, fields.get('id'))}",
            Author.PERSON,
            _telegram_speaker(message, fields),
            _text(message, text),
            # `date` is in the zone of whichever computer made the export.
            read_time(message, fields, "date_unixtime") or read_time(message, fields, "date"),
        )


def _telegram_speaker(message: Record, fields: dict[str, Any]) -> str:
    sender = _text(message, fields.get("from") or fields.get("from_id"))
    if "forwarded_from" not in fields:
        return sender
    return f"{_text(message, fields['forwarded_from']) or 'Somebody'} (forwarded by {sender})"


def _items(record: Record, value: Any, name: str) -> Iterator[Record]:
    if not isinstance(value, list):
        raise record.error(f"expected a list of {name}s")
    return (Record(f"{record.where}, {name} {n}", item) for n, item in enumerate(value, 1))


def _id(record: Record, value: Any) -> str:
    return _text(record, int(value) if isinstance(value, float) and value.is_integer() else value)


def _text(record: Record, value: Any) -> str:
    if isinstance(value, list | dict):
        raise record.error("expected a text, not a list or an object")
    return "" if value is None else clean(str(value)).strip()
