"""Past messages from JSON Lines, an `episodes.jsonl`, or another program's export."""

import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import Any

from router_core.errors import InputError
from router_core.importers.assistants import (
    chatgpt_messages,
    chatgpt_nodes,
    webui_chat,
    webui_messages,
)
from router_core.importers.exports import export_files, is_archive, reading_errors
from router_core.importers.json_stream import JsonStream
from router_core.importers.records import Record, field_names, read_time, text_of
from router_core.importers.telegram import mended, telegram_messages
from router_core.text.decoding import MAX_FILE_BYTES, read_chunks, read_text
from router_core.types import Author, ImportedMessage

_BATCH = 10_000
_SHAPES = (
    'expected a message with "text", an episode with "turns", '
    "or a chat from Telegram, ChatGPT or Open WebUI"
)


def read_history(path: Path) -> list[ImportedMessage]:
    """Those with no text, such as photos and service messages, are left out."""
    return [message for batch in history_batches(path) for message in batch]


def history_batches(path: Path) -> Iterable[list[ImportedMessage]]:
    """The whole file is checked first. An export too large to hold is then read again.

    Only exports number their messages, so that equal ones in two batches are still told apart.
    """
    with reading_errors(path):
        if not (path.is_file() or path.is_dir()):  # a pipe can be read only once
            return [_read_whole(path)]
        is_packed = path.is_dir() or is_archive(path)
        is_small = not is_packed and path.stat().st_size <= MAX_FILE_BYTES
    try:
        if is_small:
            return [list(_streamed(path, only_exports=False))]
    except InputError:  # it may be in a code page, or in a code fence
        return [_read_whole(path)]
    for _ in _streamed(path, only_exports=True):
        pass
    messages = _streamed(path, only_exports=True)
    return iter(lambda: list(islice(messages, _BATCH)), [])


def author_of(speaker: str) -> tuple[Author, str]:
    """The kind of author, and their name if they have one."""
    if speaker.lower() in ("assistant", "bot", "ассистент", "бот"):
        return Author.ASSISTANT, ""
    return Author.PERSON, "" if speaker.lower() in ("user", "пользователь") else speaker


def _read_whole(path: Path) -> list[ImportedMessage]:
    return list(_with_text(path, _parsed(path, [mended(read_text(path))], only_exports=False)))


def _streamed(path: Path, only_exports: bool) -> Iterator[ImportedMessage]:
    with reading_errors(path), closing(export_files(path)) as files:
        each_file = (_parsed(n, read_chunks(n, file, mended), only_exports) for n, file in files)
        yield from _with_text(path, chain.from_iterable(each_file))


def _with_text(path: Path, messages: Iterable[ImportedMessage]) -> Iterator[ImportedMessage]:
    messages = (each for each in messages if each.text)
    if (first := next(messages, None)) is None:
        raise InputError(f"{path} holds no messages with text.")
    return chain([first], messages)


def _parsed(path: Path, chunks: Iterable[str], only_exports: bool) -> Iterator[ImportedMessage]:
    first = next(chunks := iter(chunks), "")
    if re.match(r"\s*+<", first):
        raise InputError(
            f"{path} is HTML. In Telegram Desktop, export the chat as JSON; "
            "from ChatGPT, import the .zip or its conversations.json."
        )
    stream = JsonStream(path, chain([first], chunks))
    for where in stream.roots():
        yield from _walk(stream, where, only_exports)


def _walk(stream: JsonStream, where: str, only_exports: bool) -> Iterator[ImportedMessage]:
    """An export is read a message at a time, and anything else whole."""
    record, program = Record(where, dict[str, Any]()), ""
    for name in field_names(stream, where):
        is_object = stream.event == "start_map" and not {"text", "turns"} & record.value.keys()
        if name in ("chats", "left_chats"):
            program = "telegram"
            yield from _chats(stream)
        elif name == "mapping" and is_object:
            program, record.value[name] = "chatgpt", chatgpt_nodes(stream)
        elif name in ("chat", "history") and is_object:
            program, record.value[name] = "webui", webui_chat(stream)
        elif name == "messages" and "title" in record.value and "type" not in record.value:
            record.value[name] = stream.value()  # an early Open WebUI's, beside its history
        else:
            program = program or ("telegram" if name == "messages" else "")
            yield from _chat_field(stream, record, name)
    yield from _of_program(program, record, only_exports)


def _of_program(program: str, record: Record, only_exports: bool) -> Iterator[ImportedMessage]:
    is_a_message = bool({"text", "turns"} & record.value.keys())
    if program == "chatgpt" and not is_a_message:
        return chatgpt_messages(record)
    if program == "webui" and not is_a_message:
        return webui_messages(record)
    if program == "telegram" or "messages" in record.value:
        return _held_messages(record)
    if only_exports and is_a_message:
        raise record.error(
            f"only a program's export may be packed, or larger than {MAX_FILE_BYTES >> 20} MB; "
            "split the file"
        )
    return _messages(record)


def _chats(stream: JsonStream) -> Iterator[ImportedMessage]:
    for name in field_names(stream, stream.where()):
        if name != "list":
            stream.value()
            continue
        if stream.event != "start_array":
            raise InputError(f"{stream.where()}: expected a list of chats.")
        for where in stream.items("chat"):
            chat = Record(where, {})
            for field in field_names(stream, where):
                yield from _chat_field(stream, chat, field)
            yield from _held_messages(chat)


def _chat_field(stream: JsonStream, chat: Record, name: str) -> Iterator[ImportedMessage]:
    """Messages need the chat's id, which Telegram writes first. Otherwise they are held."""
    if name == "messages" and chat.value.get("id") and stream.event == "start_array":
        messages = (Record(where, stream.value()) for where in stream.items("message"))
        yield from telegram_messages(chat, messages)
    else:
        chat.value[name] = stream.value()


def _held_messages(chat: Record) -> Iterator[ImportedMessage]:
    return telegram_messages(chat, _items(chat, chat.value.get("messages", []), "message"))


def _messages(record: Record) -> Iterator[ImportedMessage]:
    fields = record.fields()
    if "turns" in fields:
        yield from _episode(record)
    elif "text" in fields:
        yield ImportedMessage(
            text_of(record, fields.get("session_id")),
            text_of(record, fields.get("ref")) or None,
            *author_of(text_of(record, fields.get("speaker"))),
            text_of(record, fields["text"]),
            read_time(record, fields, "time"),
        )
    else:
        raise record.error(_SHAPES)


def _episode(record: Record) -> Iterator[ImportedMessage]:
    fields = record.fields()
    session, at = text_of(record, fields.get("session_id")), read_time(record, fields, "timestamp")
    for turn in _items(record, fields["turns"], "turn"):
        if not {"user", "assistant"} & turn.fields().keys():
            raise turn.error('expected "user" and "assistant"')
        for speaker in ("user", "assistant"):
            text = text_of(turn, turn.fields().get(speaker))
            yield ImportedMessage(session, None, *author_of(speaker), text, at)


def _items(record: Record, value: Any, name: str) -> Iterator[Record]:
    if not isinstance(value, list):
        raise record.error(f"expected a list of {name}s")
    return (Record(f"{record.where}, {name} {n}", item) for n, item in enumerate(value, 1))
