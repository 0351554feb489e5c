"""`/memory`: the owner's facts, and the global ones."""

import asyncio
from dataclasses import replace

from aiohttp import web

from bot.commands.call import number_in
from bot.http.auth import APP, http_chat
from bot.http.errors import ApiError
from bot.http.schemas import Deleted, FactRequest, Facts, StoredFact
from router_core.importers.facts import fact_json, fact_of
from router_core.importers.records import Record
from router_core.types import OWNER, Origin


async def add_fact(request: web.Request, body: FactRequest) -> StoredFact:
    app = request.app[APP]
    new = replace(fact_of(Record("The body", body.model_dump())), origin=Origin())
    # An import may name anybody's scope, to bring back an export. A request may not.
    if new.scope not in (await http_chat(app)).readable:
        new = replace(new, scope=OWNER, tags=(*new.tags, new.scope))
    fact, _ = await app.memory.remember(new)
    return StoredFact.model_validate(fact_json(fact))


async def list_facts(request: web.Request) -> Facts:
    app = request.app[APP]
    facts = await app.store.facts.newest(scopes=(await http_chat(app)).readable)
    return Facts(facts=[StoredFact.model_validate(fact_json(fact)) for fact in reversed(facts)])


async def delete_fact(request: web.Request) -> Deleted:
    app, number = request.app[APP], number_in(request.match_info["id"])
    scopes = (await http_chat(app)).readable
    if not (fact := number and await app.store.facts.get(number, scopes=scopes)):
        raise ApiError(404, "not_found", "There is no such fact. GET /memory lists them.")
    await asyncio.shield(app.forgetting.forget(fact, scopes))
    return Deleted(deleted=True, id=fact.id)
