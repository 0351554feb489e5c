"""Chats exported from ChatGPT and Open WebUI. Both keep a tree, of which one branch is shown."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from router_core.importers.json_stream import JsonStream
from router_core.importers.records import (
    Record,
    field_names,
    id_of,
    read_time,
    text_of,
    word_of,
)
from router_core.text.fences import unclosed_fence
from router_core.types import Author, ImportedMessage

_AUTHORS = {"user": Author.PERSON, "assistant": Author.ASSISTANT}
_HIDING_FLAGS = (
    "is_visually_hidden_from_conversation",
    "is_user_system_message",
    "is_thinking_preamble_message",
)
# ChatGPT marks citations, links and names with characters for private use.
_WIDGET = re.compile("\ue200([^\ue200\ue201]*+)\ue201|[\ue203-\ue206]|【[\\d:]++†[^【】]*+】")
_NOTES = re.compile(
    r'<details type="\w++".*?(?:</details>|\Z)|\A\s*+<think>.*?(?:</think>|\Z)', re.DOTALL
)


@dataclass(frozen=True, slots=True)
class Node:
    parent: str
    author: Author | None = None
    """None for a message that is left out."""
    text: str = ""
    at: datetime | None = None


def chatgpt_nodes(stream: JsonStream) -> dict[str, Node]:
    """Reads a conversation's `mapping`."""
    return {key: _chatgpt_node(record) for key, record in _members(stream)}


def chatgpt_messages(conversation: Record) -> Iterator[ImportedMessage]:
    fields = conversation.value
    name = id_of(conversation, fields.get("conversation_id") or fields.get("id"))
    current = id_of(conversation, fields.get("current_node"))
    started = _time(conversation, fields, "create_time")
    return _branch("chatgpt", name, fields["mapping"], current, started)


def webui_chat(stream: JsonStream) -> dict[str, Any]:
    """Reads a `chat` or its `history`, one message at a time: they may hold whole pictures."""
    fields: dict[str, Any] = {}
    for name in field_names(stream, stream.where()):
        if name == "history" and stream.event == "start_map":
            fields[name] = webui_chat(stream)
        elif name == "messages" and stream.event == "start_map":
            fields["tree"] = {key: _webui_node(record) for key, record in _members(stream)}
        elif name == "messages" and stream.event == "start_array":
            fields["list"], parent = {}, ""
            for number, where in enumerate(stream.items("message"), 1):
                record = Record(where, stream.value())
                key = id_of(record, record.fields().get("id") or number)
                fields["list"][key], parent = _webui_node(record, parent), key
        elif name in ("currentid", "current_id"):
            fields["current"] = stream.value()
        else:
            stream.value()
    return fields


def webui_messages(record: Record) -> Iterator[ImportedMessage]:
    chat = record.value.get("chat", record.value)
    history = chat.get("history", {})
    nodes = history.get("tree") or chat.get("list", {})
    name, current = id_of(record, record.value.get("id")), id_of(record, history.get("current"))
    return _branch("openwebui", name, nodes, current, _time(record, record.value, "created_at"))


def _branch(
    program: str, name: str, nodes: Mapping[str, Node], current: str, at: datetime | None
) -> Iterator[ImportedMessage]:
    """A message with no time of its own gets that of the one before it."""
    branch: dict[str, Node] = {}
    key = current if current in nodes else _latest_leaf(nodes)
    while key in nodes and key not in branch:
        branch[key] = nodes[key]
        key = nodes[key].parent
    conversation = f"{program}:{name or next(reversed(branch), '')}"
    for key, node in reversed(branch.items()):
        if node.author:
            at = node.at or at
            yield ImportedMessage(conversation, f"{program}:{key}", node.author, "", node.text, at)


def _latest_leaf(nodes: Mapping[str, Node]) -> str:
    parents = {node.parent for node in nodes.values()}
    times = {key: node.at for key, node in reversed([*nodes.items()]) if key not in parents}
    return max(times, key=lambda key: at.timestamp() if (at := times[key]) else 0, default="")


def _members(stream: JsonStream) -> Iterator[tuple[str, Record]]:
    if stream.event != "start_map":
        Record(stream.where(), stream.value()).fields()  # says what is wrong with it
    for key in stream.names():
        record = Record(stream.where(), stream.value())
        yield id_of(record, key), record


def _chatgpt_node(record: Record) -> Node:
    node = record.fields()
    parent, message = id_of(record, node.get("parent")), record.within(node.get("message"))
    content, metadata = (record.within(message.get(name)) for name in ("content", "metadata"))
    author = _AUTHORS.get(word_of(record.within(message.get("author")).get("role")))
    is_shown = (
        word_of(content.get("content_type") or "text") in ("text", "multimodal_text")
        and word_of(message.get("recipient") or "all") == "all"
        and word_of(message.get("channel")) != "analysis"
        and not any(word_of(metadata.get(flag)) == "true" for flag in _HIDING_FLAGS)
    )
    if not (author and is_shown):
        return Node(parent)
    text = _parts_text(record, content.get("parts"))
    if author is Author.ASSISTANT:
        text = _WIDGET.sub(_widget_text, text).strip()
    return Node(parent, author, text, _time(record, message, "create_time"))


def _widget_text(widget: re.Match[str]) -> str:
    """A name or a link is a part of its sentence. Citations and pictures are not."""
    kind, *arguments = (widget[1] or "").split("\ue202")
    if kind in ("url", "link_title") and arguments:
        return " ".join([arguments[0], *(f"({each})" for each in arguments[1:] if "://" in each)])
    if kind.endswith("entity"):
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            return str(json.loads(arguments[0])[1])
    return ""


def _webui_node(record: Record, listed_after: str = "") -> Node:
    message = record.fields()
    parent = listed_after or id_of(record, message.get("parentid", message.get("parent_id")))
    if not (author := _AUTHORS.get(word_of(message.get("role")))):
        return Node(parent)
    text = _parts_text(record, message.get("content"))
    if author is Author.ASSISTANT:
        text = _without_notes(text) or _output_text(record, message.get("output"))
    return Node(parent, author, text, _time(record, message, "timestamp"))


def _without_notes(answer: str) -> str:
    """Open WebUI keeps reasoning and tool calls in the answer, as typed <details>."""
    parts, start = [], 0
    for notes in _NOTES.finditer(answer):
        if not unclosed_fence(before := answer[start : notes.start()]):
            parts.append(before)
            start = notes.end()
    return "\n\n".join(filter(None, map(str.strip, [*parts, answer[start:]])))


def _output_text(record: Record, output: Any) -> str:
    """Newer versions keep an answer as a list of items, of which some are its words."""
    items = map(record.within, output if isinstance(output, list) else [])
    said = (each.get("content") for each in items if word_of(each.get("type")) == "message")
    return _parts_text(record, [_parts_text(record, each) for each in said])


def _parts_text(record: Record, parts: Any) -> str:
    """Of a picture there is none, and of speech its transcript."""
    texts = (
        text_of(record, record.within(part).get("text") if isinstance(part, dict) else part)
        for part in (parts if isinstance(parts, list) else [parts])
    )
    return "\n".join(filter(None, texts))


def _time(record: Record, fields: dict[str, Any], name: str) -> datetime | None:
    return read_time(record, fields, name) if fields.get(name) else None
