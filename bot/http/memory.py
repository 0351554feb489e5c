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
from router_core.types import Origin
from router_core.usecases import Caller, Rejected


async def add_fact(request: web.Request, body: FactRequest) -> StoredFact:
    new = replace(fact_of(Record("The body", body.model_dump())), origin=Origin())
    fact = await request.app[APP].use_cases.imports.fact(await _owner(request), new)
    return StoredFact.model_validate(fact_json(fact))


async def list_facts(request: web.Request) -> Facts:
    facts = await request.app[APP].use_cases.facts.newest(await _owner(request))
    return Facts(facts=[StoredFact.model_validate(fact_json(fact)) for fact in reversed(facts)])


async def delete_fact(request: web.Request) -> Deleted:
    forgetting, owner = request.app[APP].use_cases.forgetting, await _owner(request)
    number = number_in(request.match_info["id"]) or 0
    try:
        await asyncio.shield(forgetting.forget_fact(owner, await forgetting.fact(owner, number)))
    except Rejected:
        raise ApiError(404, "not_found", "There is no such fact. GET /memory lists them.") from None
    return Deleted(deleted=True, id=number)


async def _owner(request: web.Request) -> Caller:
    app = request.app[APP]
    return Caller(chat=await http_chat(app), is_admin=True, zone=app.settings.timezone)
