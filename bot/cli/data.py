"""The actions that read and print files. They need no token, and work without Ollama."""

import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from bot.app import App, open_app
from bot.cli.terminal import print_json
from bot.reports.tools import use_object
from bot.setup.ollama import existing_ollama
from router_core.errors import InputError
from router_core.importers.facts import fact_json, read_facts
from router_core.importers.history import history_batches
from router_core.importers.records import clean, json_records
from router_core.routing.adaptation import fit_to_embedder
from router_core.settings import load_settings
from router_core.text.decoding import read_text
from router_core.types import OWNER, utc_now

_PROGRESS_SECONDS = 10


async def route(file: Path) -> int:
    requests = _requests(file, "turns", _is_texts, "a list of texts")
    async with app_with_embedder() as app:
        by_meaning = await fit_to_embedder(app.router, app.embedder, app.settings.cache_dir)
        texts = (text for _, turns in requests for text in turns if by_meaning)
        vectors = await app.embedder.many_queries(texts)
        for item_id, turns in requests:
            print_json({"id": item_id, "roles": app.router.route_dialogue(turns, vectors)})
    return 0


async def import_facts(file: Path) -> int:
    facts = read_facts(file)
    async with app_with_embedder() as app:
        added = sum(is_new for _, is_new in await app.store.facts.add(facts, utc_now()))
        await app.memory.embed_missing()
    print(f"Facts added: {added}. Already known: {len(facts) - added}.")
    return 0


async def export_facts(everyone: bool) -> int:
    async with open_app(load_settings()) as app:
        store = app.store.facts
        scopes = await store.scopes() if everyone else (await app.terminal_chat()).readable
        for fact in reversed(await store.newest(scopes=scopes)):
            print_json(fact_json(fact))
    return 0


async def search_facts(file: Path) -> int:
    requests = _queries(file)
    async with app_with_embedder() as app:
        await app.memory.embed_missing()
        scopes = (await app.terminal_chat()).readable
        vectors = await app.embedder.many_queries(query for _, query in requests)
        for item_id, query in requests:
            facts = await app.memory.recall(query, vectors.get(query), scopes=scopes)
            print_json({"id": item_id, "facts": [fact.text for fact in facts]})
    return 0


async def import_history(file: Path) -> int:
    batches, added, total = history_batches(file), 0, 0
    async with app_with_embedder() as app:
        for messages in batches:
            if total and sys.stderr.isatty():
                print(f"Messages read: {total}\r", end="", file=sys.stderr, flush=True)
            added += await app.store.archive.add_imported(messages, OWNER, utc_now())
            total += len(messages)
        await embed_all(app.history.embed_missing, "messages")
    print(f"Messages added: {added}. Already known: {total - added}.")
    return 0


async def search_history(file: Path, limit: int) -> int:
    if limit < 1:
        raise InputError("--limit must be 1 or more.")
    requests = _queries(file)
    async with app_with_embedder() as app:
        await embed_all(app.history.embed_missing, "messages")
        scopes = (await app.terminal_chat()).readable
        vectors = await app.embedder.many_queries(query for _, query in requests)
        for item_id, query in requests:
            now = utc_now().astimezone(app.settings.timezone)
            hits = await app.history.search(query, vectors.get(query), now, scopes=scopes)
            print_json({"id": item_id, "refs": [hit.message.ref for hit in hits[:limit]]})
    return 0


async def audit(limit: int) -> int:
    if limit < 1:
        raise InputError("--limit must be 1 or more.")
    async with open_app(load_settings()) as app:
        for entry in await app.store.audit.latest(min(limit, 2**62), only_outside=False):
            who = {"person": entry.person, "session": entry.session_key}
            print_json(
                {"id": entry.id, "time": entry.at.isoformat(), **who, **use_object(entry.use)}
            )
    return 0


async def embed_all(embed_batch: Callable[[], Awaitable[int]], what: str) -> None:
    done, reported = 0, time.monotonic()
    while count := await embed_batch():
        done += count
        if time.monotonic() - reported > _PROGRESS_SECONDS:
            print(f"Embedded {done} {what}. If you stop, the bot does the rest.", file=sys.stderr)
            reported = time.monotonic()


@asynccontextmanager
async def app_with_embedder() -> AsyncIterator[App]:
    settings = load_settings()
    if not settings.model_embed:
        print("No embedder is configured, so working on words alone.", file=sys.stderr)
    async with existing_ollama(settings) as pointed, open_app(pointed) as app:
        yield app


def _queries(file: Path) -> list[tuple[Any, Any]]:
    return _requests(file, "query", lambda value: isinstance(value, str), "a text")


def _requests(
    file: Path, name: str, is_valid: Callable[[Any], bool], expected: str
) -> list[tuple[Any, Any]]:
    """Every line's id and value, all checked before anything is printed."""
    requests = []
    for record in json_records(file, read_text(file)):
        fields = record.fields()
        if "id" not in fields or not is_valid(fields.get(name)):
            raise record.error(f'expected "id", and {expected} in "{name}"')
        value = fields[name]
        cleaned = clean(value) if isinstance(value, str) else list(map(clean, value))
        requests.append((fields["id"], cleaned))
    return requests


def _is_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(text, str) for text in value)
