"""Facts from JSON Lines, JSON, CSV or plain lines, and back to JSON."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from router_core.errors import InputError
from router_core.importers.json_stream import TITLE, JsonStream
from router_core.importers.outline import outline_records
from router_core.importers.records import (
    TABLE_SUFFIXES,
    Record,
    clean,
    field_name,
    read_time,
    shown,
    table_records,
    too_long,
)
from router_core.text.decoding import lines_of, read_text, tidy
from router_core.text.tags import MAX_FACT_CHARS, fact_from_note
from router_core.text.words import normalise, storable
from router_core.types import OWNER, About, Fact, NewFact, Origin, Scope, SortedBy, Source, Topic
from router_core.types.chats import guest_scope, is_scope
from router_core.types.memory import within_calendar

MAX_FACTS = 1_000_000
_TEXT_NAMES = ("fact", "facts", "text", "факт", "факты", "текст")
_RUSSIAN_NAMES = {"теги": "tags", "метки": "tags", "важность": "importance"}
_DETAIL_NAMES = (*_RUSSIAN_NAMES, *_RUSSIAN_NAMES.values())
_OTHER_NAMES = (*_DETAIL_NAMES, "scope", "id")
_JSON = re.compile(rf'\s*+(?:\{{\s*+"|\[\s*+[{{"])|{TITLE}\[?\s*+\{{\s*+"(?i:fact)s?"')
_DETAIL_CHARS = 100
_YES = ("true", "1", "yes", "да", "истина")


def read_facts(path: Path) -> list[NewFact]:
    text = read_text(path)
    # Counting comes first, as it takes no memory; a file with few separators needs none.
    may_be_too_many = sum(map(text.count, '\n"{')) >= MAX_FACTS
    if may_be_too_many and next(islice(_records(path, text), MAX_FACTS, None), None):
        raise _too_many(path)
    facts = [_tidied(record) for record in _records(path, text)]
    if not facts:
        raise InputError(f"{path} holds no facts. Put one on each line.")
    return facts


def fact_json(fact: Fact) -> dict[str, object]:
    return {
        "id": fact.id,
        "scope": fact.scope,
        "fact": fact.text,
        "tags": list(fact.tags),
        "importance": fact.importance,
        "created_at": fact.created_at.isoformat(),
        "updated_at": fact.updated_at.isoformat(),
        "last_used_at": fact.last_used_at and fact.last_used_at.isoformat(),
        "use_count": fact.use_count,
        "pinned": fact.pinned,
        "source": fact.origin.source,
        "confidence": fact.origin.confidence,
        "quote": fact.origin.quote,
        "about": fact.about.topic,
        "sorted_by": fact.about.sorted_by,
        "subjects": fact.about.subjects,
        "until": fact.about.until and fact.about.until.isoformat(),
        "stated_at": fact.stated_at.isoformat(),
        "speaker": fact.speaker,
    }


def _records(path: Path, text: str) -> Iterator[Record]:
    suffix = path.suffix.lower()
    if suffix in (".json", ".jsonl", ".ndjson") or _JSON.match(text):
        stream = JsonStream(path, [text])
        for where in stream.roots():
            yield from _unwrapped(stream, where)
        return
    table = table_records(path, text, _TEXT_NAMES, _OTHER_NAMES)
    if table is not None:
        yield from filter(_is_filled_in, table)
        return
    if suffix in TABLE_SUFFIXES and text.strip():
        raise InputError(
            f"{path}, line 1: there is no column named fact. Add a header: fact,tags,importance"
        )
    lines = (line for line in lines_of(text) if not line.isspace())
    if next(islice(lines, MAX_FACTS, None), None):
        raise _too_many(path)
    yield from outline_records(path, text)


def _too_many(path: Path) -> InputError:
    return InputError(f"{path} holds more than {MAX_FACTS:,} facts. Split it.")


def _is_filled_in(row: Record) -> bool:
    """A sheet's row numbers and remarks often run on through its empty rows."""
    return any(row.value.get(name, "").strip() for name in (*_TEXT_NAMES, *_DETAIL_NAMES))


def _unwrapped(stream: JsonStream, where: str) -> Iterator[Record]:
    """The value itself, or what it lists under "facts"."""
    if stream.event != "start_map":
        yield Record(where, stream.value())
        return
    fields, is_wrapper = {}, False
    for name in stream.names():
        if field_name(name) == "facts" and stream.event == "start_array":
            is_wrapper = True
            yield from (Record(place, stream.value()) for place in stream.items("item"))
        else:
            fields[name] = stream.value()
    if not is_wrapper:
        yield Record(where, fields)


def _tidied(record: Record) -> NewFact:
    """JSON's escapes hide from `read_text` what it would have tidied."""
    if isinstance(record.value, str):  # before its tags are read
        return fact_of(Record(record.where, clean(record.value)))
    fact = fact_of(record)
    return replace(fact, text=_text(record, tidy(fact.text)))


def fact_of(record: Record) -> NewFact:
    if isinstance(record.value, str):
        note = fact_from_note(_text(record, record.value), OWNER)
        if not note.text:
            raise record.error('these are only tags; put them after a fact, or a space after "#"')
        return replace(note, origin=Origin(Source.IMPORTED))
    fields = {_RUSSIAN_NAMES.get(name, name): value for name, value in record.fields().items()}
    given = {
        name: value for name, value in fields.items() if value is not None and str(value).strip()
    }
    scope = _scope_name(str(given.get("scope", OWNER)))
    known_scope = is_scope(scope)
    tags = [*_tags(record, given.get("tags", [])), *([] if known_scope else [scope])]
    return NewFact(
        _text(record, next((given[name] for name in _TEXT_NAMES if name in given), "")),
        Scope(scope) if known_scope else OWNER,
        tuple(dict.fromkeys(tags)),
        _share(record, "importance", given.get("importance", 0.5)),
        created_at=read_time(record, given, "created_at"),
        updated_at=read_time(record, given, "updated_at"),
        last_used_at=read_time(record, given, "last_used_at"),
        use_count=_use_count(record, given.get("use_count", 0)),
        origin=_origin(record, given),
        pinned=normalise(str(given.get("pinned"))).strip(" .") in _YES,
        speaker=clean(str(given.get("speaker", "")))[:_DETAIL_CHARS] if "chat:" in scope else "",
        about=_about(record, given),
        reworded_at=read_time(record, given, "stated_at"),
    )


def _about(record: Record, fields: dict[str, Any]) -> About:
    """Another program's `about` means nothing here."""
    if (topic := normalise(str(fields.get("about"))).strip()) not in tuple(Topic):
        return About()
    sorted_by, until = str(fields.get("sorted_by")), read_time(record, fields, "until")
    return About(
        Topic(topic),
        SortedBy(sorted_by) if sorted_by in tuple(SortedBy) else SortedBy.PERSON,
        clean(str(fields.get("subjects", "")))[:_DETAIL_CHARS],
        until and within_calendar(until),
    )


def _scope_name(written: str) -> str:
    """A guest's name is a client's own, in which every character counts. An export encodes it."""
    kind, colon, name = storable(written).strip().partition(":")
    if colon and normalise(kind) == "guest":
        return guest_scope(unquote(name))
    return normalise(written).strip(" .")


def _text(record: Record, value: Any) -> str:
    if not isinstance(value, str) or not (text := storable(value).replace("\0", "").strip()):
        raise record.error('expected the text of a fact, under the name "fact"')
    if len(text) > MAX_FACT_CHARS:
        raise too_long(record.where)
    return text


def _tags(record: Record, value: Any) -> list[str]:
    if isinstance(value, str):
        value = re.split(r"[,;|]|\s(?=#)", value.strip("[] "))
    if not isinstance(value, list) or any(isinstance(tag, list | dict) for tag in value):
        raise record.error("tags must be a list of words, or words separated by commas")
    cleaned = (clean(str(tag)).strip().strip("#\"'").lower() for tag in value if tag is not None)
    return [tag for tag in cleaned if tag]


def _origin(record: Record, fields: dict[str, Any]) -> Origin:
    """An export says how each fact arose. Another program's `source` means nothing here."""
    if (source := str(fields.get("source"))) not in tuple(Source):
        return Origin(Source.IMPORTED)
    confidence = _share(record, "confidence", fields.get("confidence", 1))
    return Origin(Source(source), confidence, storable(str(fields.get("quote", ""))))


def _share(record: Record, name: str, value: Any) -> float:
    text = normalise(str(value)).strip().replace(",", ".")
    try:
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise record.error(f"{name} must be a number from 0 to 1, not {shown(value)}")
    return share


def _use_count(record: Record, value: Any) -> int:
    text = normalise(str(value)).strip()
    if found := re.fullmatch(r"(\d{1,12})(?:[.,]0*)?", text):
        return int(found[1])
    if re.fullmatch(r"[1-9]\d{0,2}([ ,.])\d{3}(?:\1\d{3}){0,2}", text):
        return int(re.sub(r"\D", "", text))
    raise record.error(f"use_count must be a whole number, not {shown(value)}")
