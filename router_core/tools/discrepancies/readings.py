"""The values in a tool's result, each with what it belongs to."""

import re
from collections.abc import Iterator

from router_core.text.statements.results import Reading
from router_core.text.statements.subjects import (
    FREE,
    TOTAL,
    joined_subject,
    keys,
    share,
    subject,
    subject_of_name,
)
from router_core.text.statements.values import MEASURABLE, Kind, Value, find_values
from router_core.tools.discrepancies.records import Record, records

_MAX_CHARS = 8000
_LABELS = {
    Kind.STATE: r"state|status|active|health",
    Kind.PORT: r"(?:(?:host|public|published|listen|http|web) )?ports?|listen|url|address|endpoint",
    Kind.ADDRESS: r"(?:(?:lan|local) )?(?:ip|ips|ipv4|inet|(?:ip )?addr(?:ess(?:es)?)?|host|url)",
    Kind.VERSION: r"(?:(?:server|current|installed|app|nvidia gpu) )?version",
    Kind.PATH: r"path|mount(?:ed on| ?point)?|(?:data )?dir(?:ectory)?|location",
    Kind.NAME: r"(?:host ?)?names?",
}
_UNSURE = re.compile(
    r"\b(?:error|cannot|could|unable|refused|denied|timed out|not(?! running| active)|no|was|were"
    r"|will|would|should|if|default|latest|newer|update|upgrade|example|try|from|to|requires?"
    r"|ошибка|не(?! работает| запущен)|нет|был[аио]?|будет|если|умолчанию|обновлени\w+)\b",
    re.IGNORECASE,
)
_UNIT_IN_LABEL = re.compile(r"\b(?:[kmgt]i?b|bytes|maxmem|maxdisk)\b")
_MACHINE = re.compile(r"host(?:name)?|node|server|machine|vmid|container")
_NO_HOST = re.compile(r"0\.|127\.|169\.254\.|255\.|.*\.(?:0|255)$")


def readings(result: str) -> Iterator[Reading]:
    call, _, output = result[:_MAX_CHARS].partition("\n")
    tool, _, arguments = call.partition(" ")
    given = [field for record in records(arguments) for field in record.fields]
    asked = [text for _, text in given]
    machines = [text for label, text in given if _MACHINE.fullmatch(label)]
    found = records(output)
    # To `df`, a ZFS dataset's size leaves out what its children hold.
    parents = {name.partition("/")[0] for r in found for name in r.names if name.find("/") > 0}
    for record in found:
        labels = {label.lower() for label, _ in record.fields}
        names = [*record.names, *_images(record)]
        if "hostname" in labels:
            names += machines
        owners = tuple(filter(None, map(subject_of_name, names))) or tuple(
            map(subject_of_name, asked)
        )
        owners += tuple(map(joined_subject, names))
        if not owners and "version" in labels:  # `grafana_health` speaks of Grafana
            owners = (subject(tool.partition("_")[0]),)
        # Without a name beside it, a status may be that of the call itself.
        is_outcome = not record.names and bool(labels & {"error", "message"})
        is_pool = "alloc" in labels or any(t.startswith("ZFS pool") for _, t in record.fields)
        context = keys(" ".join([tool, *asked, *names, *(text for _, text in record.fields)]))
        is_parent = any(label == "Filesystem" and text in parents for label, text in record.fields)
        for label, text in record.fields:
            label = " ".join(re.findall(r"[^\W_]+", label.lower()))
            for value, about, is_weak in _labelled(label, text) if label else _in_prose(text):
                kind = value.kind
                is_weak |= is_outcome or (kind is Kind.ADDRESS and bool(_NO_HOST.match(value.text)))
                is_weak |= kind is Kind.SIZE and is_parent and share(keys(about)) != FREE
                aspect = keys(about) if kind is Kind.COUNT else share(keys(about))
                if kind is Kind.SIZE and not about:  # "Of the used RAM, 16 GiB is a cache"
                    aspect = share(keys(" ".join(names)))
                yield Reading(
                    value=Value(kind, value.key) if kind is Kind.STATE else value,
                    names=owners,
                    context=context,
                    is_elsewhere=bool(machines),
                    label=subject(about),
                    aspect=aspect,
                    only_confirms=is_weak,
                    is_pool=is_pool and not aspect,
                )


_Found = tuple[Value, str, bool]
"""A value, the words that label it, and whether it only confirms."""


def _images(record: Record) -> list[str]:
    """Returns a container's image as another name for it, unless the container has exited."""
    if any(text.lower().startswith("exited") for _, text in record.fields):
        return []
    images = (text for label, text in record.fields if label.lower() == "image")
    return [image.rpartition("/")[2].partition(":")[0] for image in images]


def _labelled(label: str, text: str) -> Iterator[_Found]:
    kinds = {kind for kind, pattern in _LABELS.items() if re.fullmatch(pattern, label)}
    if label == "image":
        if tag := re.search(r":v?(\d{1,4}(?:\.\d{1,4}){0,3})(?:-[\w.-]+)?$", text):
            yield Value(Kind.VERSION, tag[1]), "", False
    elif label in ("vmid", "ctid"):
        if re.fullmatch(r"[0-9]{3,9}", text):
            yield Value(Kind.GUEST, text), "", False
    elif Kind.NAME in kinds:
        if re.fullmatch(r"[A-Za-z][\w.-]{0,39}", text):
            yield Value(Kind.NAME, text), "", False
    elif Kind.VERSION in kinds:
        if version := re.match(r"(?:[A-Za-z]+[ /]|v)?(\d{1,4}(?:\.\d{1,4}){0,3})(?!\d)", text):
            yield Value(Kind.VERSION, version[1]), label.removesuffix("version"), False
    elif Kind.STATE in kinds:
        if state := next(find_values(text, [Kind.STATE]), None):
            yield state, "", "paused" in text.lower()
    elif Kind.PORT in kinds and re.fullmatch(r"\d{2,5}", text):
        yield Value(Kind.PORT, text), "", False
    elif kinds:
        about = label if label == "inet" else ""
        yield from ((value, about, False) for value in find_values(text, kinds))
        yield from _inner_ports(text)
    elif re.fullmatch(r"\d{1,18}(?:\.\d+)?", text) and (unit := _UNIT_IN_LABEL.search(label)):
        is_bytes = len(unit[0]) > 3
        size = f"{float(text) / 1024**3:.1f} GiB" if is_bytes else f"{text} {unit[0].upper()}"
        about = label if unit[0].startswith("max") else label.replace(unit[0], "")
        yield Value(Kind.SIZE, size), about, False
    else:
        amounts = find_values(text, (Kind.SIZE, Kind.COUNT))
        yield from ((amount, label, False) for amount in amounts if amount.text == text)


def _in_prose(text: str) -> Iterator[_Found]:
    yield from _inner_ports(text)
    found, is_unsure = list(find_values(text, MEASURABLE)), bool(_UNSURE.search(text))
    sizes = sum(value.kind is Kind.SIZE for value in found)
    for value in found:
        if value.kind is Kind.SIZE:
            about = _beside_size(text, value)
            yield value, about, is_unsure or (sizes > 1 and not about)
        elif value.kind is Kind.COUNT:
            noun = re.match(r" [^\W\d]+", text[value.end :])
            yield value, noun[0] if noun else "", is_unsure
        elif value.kind is Kind.STATE:
            yield value, "", is_unsure or text.startswith("Failed")
        elif value.kind is Kind.VERSION:  # a later one is the compiler's or a library's
            yield value, "", is_unsure or value is not found[0]
        else:
            role = re.search(r"(?i)(gateway|dns|via|mask|шлюз|load)\W+$", text[: value.start])
            yield value, "", is_unsure or bool(role)


def _inner_ports(text: str) -> Iterator[_Found]:
    return ((Value(Kind.PORT, port), "", True) for port in re.findall(r"\b(\d+)/(?:tcp|udp)", text))


def _beside_size(text: str, size: Value) -> str:
    """Returns the word that labels a size in "1 TB free of 4 TB" or "used 3 TB, total 4 TB"."""
    before = re.split(r"[,;(]", text[: size.start])[-1]
    after = re.split(r"[,;()\d]", text[size.end :])[0]
    if re.search(r"(?:\bof|\bиз|/) ?$", before):
        return "size"
    if re.match(r" ?(?:of|из|/) ?$", after) and not share(keys(before)):
        return "free" if re.search("free|avail|свобод", text[size.end :][:25]) else "used"
    near = [before.split()[-1:], after.split()[:1], after.split()[:4], before.split()[-3:]]
    follows_a_size = re.search(r"\d\S{0,40}+(?: \S{0,40}+)? \w++ $", before)
    if follows_a_size and not re.match(r"\W*[^\W\d]+ \d", text):
        near = near[1:3]  # the word before it closes the previous size
    for words in map(" ".join, near):
        if share(keys(words)) or keys(words) & TOTAL:
            return words
    return " ".join(after.split()[:2]) if re.match(r" (?:of )?(?:RAM|memory|памяти)", after) else ""
