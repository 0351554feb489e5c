"""`/memory`: the owner's facts, and the global ones."""

import asyncio
from dataclasses import replace

from aiohttp import web
from pydantic import Field

from bot.commands.call import number_in
from bot.http.asking import APP, http_chat
from bot.http.bodies import Body, Text, json_reply, read_body
from bot.http.refusals import Refusal
from router_core.importers.facts import fact_json, fact_of
from router_core.importers.records import Record
from router_core.types import OWNER, Origin


class FactRequest(Body):
    fact: Text
    scope: Text | None = Field(
        None,
        max_length=100,
        description="`owner`, or `global` for everybody. Another name is the owner's, as a tag.",
    )
    tags: list[Text] | Text | None = Field(
        None, max_length=1000, description="Words, in a list or with commas between."
    )
    importance: float | None = Field(None, ge=0, le=1, description="By default 0.5.")


async def add_fact(request: web.Request) -> web.Response:
    app, body = request.app[APP], await read_body(request, FactRequest)
    new = replace(fact_of(Record("The body", body.model_dump())), origin=Origin())
    # An import may name anybody's scope, to bring back an export. A request may not.
    if new.scope not in (await http_chat(app)).readable:
        new = replace(new, scope=OWNER, tags=(*new.tags, new.scope))
    fact, _ = await app.memory.remember(new)
    return json_reply(fact_json(fact))


async def list_facts(request: web.Request) -> web.Response:
    app = request.app[APP]
    facts = await app.store.facts.newest(scopes=(await http_chat(app)).readable)
    return json_reply({"facts": [fact_json(fact) for fact in reversed(facts)]})


async def delete_fact(request: web.Request) -> web.Response:
    app, number = request.app[APP], number_in(request.match_info["id"])
    scopes = (await http_chat(app)).readable
    if not (fact := number and await app.store.facts.get(number, scopes=scopes)):
        raise Refusal(404, "not_found", "There is no such fact. GET /memory lists them.")
    await asyncio.shield(app.forgetting.forget(fact, scopes))
    return json_reply({"deleted": True, "id": fact.id})
