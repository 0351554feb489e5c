"""Search on the configured models, through a real searx, over a made-up site on loopback.

python -m benchmarks.web answers [--split dev|dev2|test]
python -m benchmarks.web offers FILE, with messages in the format of benchmarks.routing
"""

import argparse
import asyncio
import math
import re
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import aclosing
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any

from aiohttp import web
from pydantic import SecretStr

from benchmarks.common import DATA, fast_model, read_jsonl, scratch_app, share
from bot.app import App
from bot.commands import open_call, respond
from bot.locales import Texts
from router_core.actions.deeds import WebDeed
from router_core.actions.reader import searches
from router_core.events import Acted, Finished
from router_core.inference.backend import Stream
from router_core.settings.roles import RoleTable
from router_core.settings.servers import MAIN_SERVER
from router_core.settings.web import allowed_host
from router_core.text.words import terms
from router_core.types import BUILT_IN_ROLES, FAST, Turn, TurnRequest, utc_now
from router_core.web.gate import Need, chance_of, may_need
from tests.doubles.site import Site, page
from tests.real.searx import running_searx

_SNIPPET_CHARS = 160
_RESULTS = 10
_TODAY = (2027, 1, 1)
"""As the pages have it."""


class MadeUpSite(Site):  # type: ignore[misc]
    """With an engine that ranks its pages by the query's rare words."""

    def __init__(self, split: str) -> None:
        super().__init__()
        self._listed = [e for e in read_jsonl(DATA / "web-pages.jsonl") if e["split"] == split]
        self._texts = [re.sub("<[^>]*>", " ", each["html"]) for each in self._listed]
        self.last_served = 0.0
        for each in self._listed:
            self.add(each["path"], page(each["title"], each["html"], each["date"]))
        self.add("engine", self._engine)

    async def handle(self, request: web.Request) -> Any:
        response = await super().handle(request)
        self.last_served = time.monotonic()
        return response

    def _engine(self, request: web.Request) -> web.Response:
        wanted, listed = set(terms(request.query["q"])), self._listed
        pairs = list(zip(listed, self._texts, strict=True))
        shared = [wanted.intersection(terms(f"{each['title']} {text}")) for each, text in pairs]
        counts = Counter(term for each in shared for term in each)
        scores = [sum(math.log(1 + len(listed) / counts[t]) for t in each) for each in shared]
        best = sorted((at for at, score in enumerate(scores) if score), key=lambda at: -scores[at])
        results = [
            {
                "url": f"{self.url}/{listed[at]['path']}",
                "title": listed[at]["title"],
                "content": self._texts[at][:_SNIPPET_CHARS],
            }
            for at in best[:_RESULTS]
        ]
        return web.json_response({"results": results})


async def send(app: App, session: str, text: str, answers: bool) -> WebDeed | Turn | None:
    """The offer to search, or else the turn."""
    chat = await app.terminal_chat(session)
    call = await open_call(app.use_cases, chat, Texts.for_text(text), is_admin=True)
    call = replace(call, at=utc_now().replace(*_TODAY))
    outcome: WebDeed | Turn | None = None
    if isinstance(ask := await respond(text, call), TurnRequest):
        async with aclosing(app.engine.run_turn(ask, answers=answers)) as events:
            async for event in events:
                if isinstance(event, Finished):
                    outcome = event.turn if answers else outcome
                elif isinstance(event, Acted) and isinstance(event.deeds[0], WebDeed):
                    outcome = event.deeds[0]
    return outcome


async def answers(split: str) -> None:
    """Each question is typed plainly, and its offer is accepted. No offer counts as wrong."""
    items = [each for each in read_jsonl(DATA / "web-questions.jsonl") if each["split"] == split]
    roles = dict.fromkeys(BUILT_IN_ROLES, RoleTable(think=False, options={"temperature": 0}))
    with tempfile.TemporaryDirectory() as folder:
        async with (
            MadeUpSite(split) as site,
            running_searx(Path(folder), f"{site.url}/engine") as searx,
            scratch_app(
                web="ask",
                search_url=SecretStr(searx),
                web_allow=(allowed_host(f"127.0.0.1:{site.port}"),),
                roles=roles,
            ) as app,
        ):
            await _score(app, site, items)


async def _score(app: App, site: MadeUpSite, items: list[dict[str, Any]]) -> None:
    backend = app.pool.queues[MAIN_SERVER].server_state.backend
    real_chat, calls = backend.chat, list[tuple[float, str]]()

    def chat(*arguments: Any, **more: Any) -> Stream:
        calls.append((time.monotonic(), arguments[1][-1].content))
        return real_chat(*arguments, **more)

    backend.chat = chat  # type: ignore[method-assign]
    await app.pool.preload(app.pool.roles[FAST])
    # All the offers come first, so that the reader's instruction stays cached.
    offers = [await send(app, str(n), each["question"], False) for n, each in enumerate(items)]
    outcomes, own_seconds = defaultdict[str, list[bool]](list), list[float]()
    for number, (item, offer) in enumerate(zip(items, offers, strict=True)):
        calls.clear()
        turn = None
        if isinstance(offer, WebDeed):
            turn = await send(app, str(number), f"/lookup {offer.id} yes", True)
        sources = turn.trace.web.sources if isinstance(turn, Turn) and turn.trace.web else ()
        answer = turn.answer if isinstance(turn, Turn) else ""
        own_seconds += (at - site.last_served for at, _ in calls[:1])
        cited = {int(each) for each in re.findall(r"\[(\d)\]", answer)}
        right = {n for n, each in enumerate(sources, 1) if each.url.endswith(f"/{item['path']}")}
        is_right = bool(re.search(item["expect"], answer, re.IGNORECASE))
        found = {
            "search is offered": isinstance(offer, WebDeed),
            "the fact is in the prompt": any(re.search(item["expect"], c[1], re.I) for c in calls),
            "one model call": len(calls) == 1,
            "the answer is right": is_right,
            "and its page is listed": is_right and bool(right),
            "and it alone is cited": is_right and bool(right) and cited == right,
        }
        for what, outcome in found.items():
            outcomes[what].append(outcome)
        query = offer.lookup.query if isinstance(offer, WebDeed) else None
        print(
            "ok " if all(found.values()) else "BAD", number, query, right, repr(answer), flush=True
        )
    for what, each in outcomes.items():
        print(f"{what:28}{share(each)}")
    print(
        f"from the last page to the model's request: {1000 * median(own_seconds):.0f} ms median,"
        f" {1000 * max(own_seconds):.0f} ms worst"
    )


async def offers(file: Path) -> None:
    """The gate and the reader alone. In the bot, an action or a tool may take a message first."""
    outcomes = defaultdict[str, list[tuple[bool, bool]]](list)
    async with scratch_app() as app:
        model = fast_model(app)
        for item in read_jsonl(file):
            text, lookup = item["turns"][0], None
            if is_read := may_need(Need.SEARCH, text):
                scene = searches.SearchScene(text, chance_of(Need.SEARCH, text))
                request, schema = searches.request(scene), searches.schema(scene)
                reply = await model.reply(request, searches.REPLY_TOKENS, schema)
                lookup = searches.read_search(reply, scene)
            outcomes[item.get("source", "all")].append((is_read, lookup is not None))
    for source, found in outcomes.items():
        read, offered = zip(*found, strict=True)
        print(f"{source:20} cost a call {share(read)}; search is offered {share(offered)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = parser.add_subparsers(dest="part", required=True)
    splits = ["dev", "dev2", "test"]
    parts.add_parser("answers").add_argument("--split", choices=splits, default="test")
    parts.add_parser("offers").add_argument("file", type=Path)
    options = parser.parse_args()
    asyncio.run(offers(options.file) if options.part == "offers" else answers(options.split))


if __name__ == "__main__":
    main()
