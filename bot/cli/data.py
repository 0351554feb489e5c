"""The actions that read and print files. They need no token, and work without Ollama."""

import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, nullcontext
from pathlib import Path
from typing import Any

from bot.app import open_app
from bot.cli.terminal import print_json
from bot.reports.tools import use_object
from bot.setup.ollama import existing_ollama
from router_core.errors import InputError
from router_core.importers.facts import fact_json, read_facts
from router_core.importers.history import history_batches
from router_core.importers.records import Record, clean, json_records
from router_core.settings import load_settings
from router_core.text.decoding import read_text
from router_core.usecases import Caller, UseCases
from router_core.usecases.imports import Progress


async def route(file: Path) -> int:
    requests = read_dialogues(file)
    async with as_owner(embeds=True) as (use_cases, _):
        routes = use_cases.inspection.routes([turns for _, turns, _ in requests])
        for item_id, *_ in requests:
            print_json({"id": item_id, "roles": await anext(routes)})
    return 0


async def import_facts(file: Path) -> int:
    facts = read_facts(file)
    async with as_owner(embeds=True) as (use_cases, owner):
        added = await use_cases.imports.facts(owner, facts)
        await sort_facts(use_cases)
    print(f"Facts added: {added}. Already known: {len(facts) - added}.")
    return 0


async def export_facts(everyone: bool) -> int:
    async with as_owner() as (use_cases, owner):
        for fact in await use_cases.inspection.facts(owner, of_everyone=everyone):
            print_json(fact_json(fact))
    return 0


async def search_facts(file: Path) -> int:
    requests = _queries(file)
    async with as_owner(embeds=True) as (use_cases, owner):
        recalled = use_cases.inspection.recalled(owner, [query for _, query in requests])
        for item_id, _ in requests:
            facts, profile = ([fact.text for fact in each] for each in await anext(recalled))
            print_json({"id": item_id, "facts": facts, "profile": profile})
    return 0


async def import_history(file: Path) -> int:
    batches = history_batches(file)
    async with as_owner(embeds=True) as (use_cases, owner):
        added, known = await use_cases.imports.history(
            owner, batches, _show_read, embedding("messages")
        )
    print(f"Messages added: {added}. Already known: {known}.")
    return 0


async def search_history(file: Path, limit: int) -> int:
    _check_limit(limit)
    requests = _queries(file)
    async with as_owner(embeds=True) as (use_cases, owner):
        queries = [query for _, query in requests]
        found = use_cases.inspection.history(owner, queries, embedding("messages"))
        for item_id, _ in requests:
            hits = await anext(found)
            print_json({"id": item_id, "refs": [hit.message.ref for hit in hits[:limit]]})
    return 0


async def audit(limit: int) -> int:
    _check_limit(limit)
    async with as_owner() as (use_cases, owner):
        for entry in await use_cases.inspection.tool_calls(owner, limit):
            who = {"person": entry.person, "session": entry.session_key}
            print_json(
                {"id": entry.id, "time": entry.at.isoformat(), **who, **use_object(entry.use)}
            )
    return 0


@asynccontextmanager
async def as_owner(
    *, embeds: bool = False, warns: bool = True
) -> AsyncIterator[tuple[UseCases, Caller]]:
    """With `embeds` it starts the private Ollama, and `warns` if there is no embedder."""
    settings = load_settings()
    if embeds and warns and not settings.model_embed:
        print("No embedder is configured, so working on words alone.", file=sys.stderr)
    ollama = existing_ollama(settings) if embeds else nullcontext(settings)
    async with ollama as pointed, open_app(pointed) as app:
        yield app.use_cases, await app.terminal_caller()


async def sort_facts(use_cases: UseCases) -> None:
    def report(done: int) -> None:
        print(f"Sorted {done} facts. If you stop, the bot does the rest.", file=sys.stderr)

    if not await use_cases.imports.sort_facts(report):
        print(
            "Some facts are sorted by a guess, until the bot has a model read them.",
            file=sys.stderr,
        )


def embedding(what: str) -> Progress:
    return lambda done: print(
        f"Embedded {done} {what}. If you stop, the bot does the rest.", file=sys.stderr
    )


def _show_read(count: int) -> None:
    if count and sys.stderr.isatty():
        print(f"Messages read: {count}\r", end="", file=sys.stderr, flush=True)


def _check_limit(limit: int) -> None:
    if limit < 1:
        raise InputError("--limit must be 1 or more.")


def _queries(file: Path) -> list[tuple[Any, Any]]:
    found = _requests(file, "query", lambda value: isinstance(value, str), "a text")
    return [(item_id, query) for item_id, query, _ in found]


def read_dialogues(file: Path) -> list[tuple[Any, list[str], Record]]:
    return _requests(file, "turns", _is_texts, "a list of texts")


def _requests(
    file: Path, name: str, is_valid: Callable[[Any], bool], expected: str
) -> list[tuple[Any, Any, Record]]:
    """Every line's id and value, all checked before anything is printed."""
    requests = []
    for record in json_records(file, read_text(file)):
        fields = record.fields()
        if "id" not in fields or not is_valid(fields.get(name)):
            raise record.error(f'expected "id", and {expected} in "{name}"')
        value = fields[name]
        cleaned = clean(value) if isinstance(value, str) else list(map(clean, value))
        requests.append((fields["id"], cleaned, record))
    return requests


def _is_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(text, str) for text in value)
