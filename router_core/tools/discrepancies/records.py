"""Cuts a tool's output into records, each about one thing: a row, a block, an object, a clause."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from router_core.text.statements.values import MEASURABLE, Kind, find_values

_MAX_DEPTH = 6
_MAX_LINE = 400
_NAME_LABEL = re.compile(
    r"(?:(?:container|host|service|friendly|display)[ _]?)?(?:names?|id)|vmid|unit|pool|host"
    r"|service|container|filesystem|mount(?:ed on|point)?|device|interface|title|app|node|",
    re.IGNORECASE,
)
_HEADING = re.compile(
    r"(?:[●○×*] )?(?P<unit>[\w@.-]+)\.service - |\d+: (?P<link>[\w.-]+)(?:@\w+)?: <"
    r"| *pool: (?P<pool>\S+)"
)
_LABELLED = re.compile(r"\s*(?:[-*•] )?([^\W\d][\w ./()-]{0,40}|/[\w/.-]*)(?:: +| ?= ?)(\S.*)")
_DESCRIBED = re.compile(r"([^:(]{1,80}) \(([^)]{1,200})\): (.*)")
_COLUMN = re.compile(
    r"CONTAINER ID|Mounted on|(?:Local|Peer) Address:Port|BOOTDISK\(GB\)|[^\s]+", re.IGNORECASE
)
_KNOWN_COLUMN = re.compile(
    r"names?|state|status|size|used|avail|total|free|image|ports?|vmid|netid|unit|active|ip"
    r"|address|version|host(?:name)?|service|recv-q",
    re.IGNORECASE,
)
_SOCKET_ROW = re.compile(r"(?:\w+ +)?(?:LISTEN|UNCONN) +\d")
_DOCKER_CELL = re.compile(r"^(?:Up|Exited) |\d->\d")
_CLAUSE_END = re.compile(r"(?<=[.!;])\s+|,? (?:while|whereas|but|а|но) ")


@dataclass
class Record:
    names: list[str] = field(default_factory=list)
    fields: list[tuple[str, str]] = field(default_factory=list)
    """Labels and their texts. Prose has no label."""


def records(output: str) -> list[Record]:
    return _json_records(output) or list(_from_lines(output.splitlines()))


def _json_records(text: str) -> list[Record]:
    try:
        return list(_from_json(json.loads(text), "", 0))
    except (ValueError, RecursionError):
        return []


def _record(fields: list[tuple[str, str]]) -> Record:
    return Record([text for label, text in fields if _NAME_LABEL.fullmatch(label)], fields)


def _from_json(node: object, key: str, depth: int) -> Iterator[Record]:
    if depth > _MAX_DEPTH:
        return
    if isinstance(node, list):
        for item in node:
            yield from _from_json(item, key, depth + 1)
    elif isinstance(node, dict):
        record = _record(
            [
                (re.sub(r"(?<=[a-z])(?=[A-Z])", "_", label), str(item)[:_MAX_LINE])
                for label, value in node.items()
                for item in (value if isinstance(value, list) else [value])
                if isinstance(item, str | int | float)
            ]
        )
        if not record.names and key not in ("", "data", "result", "results", "info"):
            record.names.append(key)
        yield record
        for label, value in node.items():
            yield from _from_json(value, label, depth + 1)


def _from_lines(lines: list[str]) -> Iterator[Record]:
    block, headed, header = Record(), False, ""
    for whole in lines:
        line = whole[:_MAX_LINE].expandtabs()
        if line.startswith("{") and (objects := _json_records(whole)):
            yield from objects
        elif heading := _HEADING.match(line):
            yield block
            block, headed, header = Record([heading[heading.lastgroup or 0]]), True, ""
        elif headed:
            # The rest of a block is logs and parts, which have values of their own.
            if own := re.match(r" *(Active|state|inet|Listen):? (\S+)", line):
                block.fields.append((own[1], own[2]))
            if re.match(r" *TriggeredBy: ", line) and ("Active", "inactive") in block.fields:
                block.fields.clear()  # it waits for its timer or socket
        elif not line.strip():
            yield block
            block, header = Record(), ""
        elif re.fullmatch(r"[-+=|: ]+", line):
            continue
        elif gpu := re.search(r"%.{0,80}W *\| *(\d+MiB) / *(\d+MiB) *\|", line):
            yield Record(["gpu"], [("memory used", gpu[1]), ("memory total", gpu[2])])
        elif "NVIDIA-SMI" in line:
            for name, version in re.findall(r"(Driver|CUDA) Version: (\S+)", line):
                yield Record([name], [("nvidia gpu version", version)])
        elif _SOCKET_ROW.match(line):  # with its header or, after `ss -H`, without
            local = re.search(r"(?<!\S)\S*:\d+\b", line)
            yield Record(re.findall(r'\("([^"]+)"', line), [("ports", local[0])] if local else [])
        elif _is_header(line):
            header = line
        elif header:
            yield _row(header, line)
        elif re.match(r"[\w.-]+\t", whole):  # `docker ps --format` without "table"
            name, *cells = whole[:_MAX_LINE].split("\t")
            yield Record([name], [("", cell) for cell in cells if _DOCKER_CELL.search(cell)])
        elif described := _DESCRIBED.fullmatch(line):
            yield _described(*described.groups())
        elif labelled := _LABELLED.fullmatch(line):
            label, text = labelled.groups()
            yield Record([label], [("", text)])
            if _NAME_LABEL.fullmatch(label):
                if any(label == earlier for earlier, _ in block.fields):
                    yield block
                    block = Record()
                block.names.append(text)
            if len(list(find_values(text, MEASURABLE))) < 2:
                block.fields.append((label, text))
        else:
            yield from map(_prose, _CLAUSE_END.split(line))
    yield block


def _is_header(line: str) -> bool:
    columns = _COLUMN.findall(line.replace("|", " ").replace(",", " "))
    known = sum(bool(_KNOWN_COLUMN.fullmatch(column)) for column in columns)
    is_spaced = "  " in line or "|" in line or line.isupper() or line.startswith("Filesystem")
    is_spaced |= "Recv-Q" in line
    return is_spaced and known >= 2 and not re.search(r"\b\d+\b|: ", line)


def _row(header: str, line: str) -> Record:
    if "Recv-Q" in header:
        return Record()  # a connection, whose port nothing listens on
    if "|" in header:
        labels, cells = ([c.strip(" *`") for c in text.split("|")] for text in (header, line))
        return _record(list(zip(labels, cells, strict=False)))
    columns = list(_COLUMN.finditer(header))
    labels = [column[0] for column in columns]
    if line.split()[0].endswith(":"):  # `free` has no heading over its first column
        return _record(list(zip(["", *labels], line.split(), strict=False)))
    for cells in (re.split(r" {2,}", line.strip()), line.split()):
        if len(cells) == len(labels):
            return _record(list(zip(labels, cells, strict=True)))
    # A cell is empty or has spaces in it, so only its place tells its column.
    placed = dict.fromkeys(labels, "")
    for word in re.finditer(r"\S+", line):
        label = next((c[0] for c in reversed(columns) if c.start() <= word.start()), labels[0])
        placed[label] = f"{placed[label]} {word[0]}".strip()
    return _record(list(placed.items()))


def _described(name: str, description: str, text: str) -> Record:
    """A line of the host tools, as "tank (ZFS pool at /tank): 1 TiB free, …"."""
    if re.fullmatch(r"GPU \d+|card\d+", description):
        return Record(["gpu"], [("model", f"{name} memory"), ("", text.partition(";")[0])])
    mounted = re.findall(r"^ZFS \w+ at (/\S*)", description)
    places = [("mountpoint", path) for path in mounted]
    return Record([name], [("description", description), *places, ("", text)])


def _prose(clause: str) -> Record:
    first = next(find_values(clause, MEASURABLE - {Kind.COUNT}), None)
    return Record([clause[: first.start]], [("", clause)]) if first else Record()
