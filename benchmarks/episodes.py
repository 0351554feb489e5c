"""How often a question about how something ended has the ending in its prompt.

python -m benchmarks.episodes [FILE]. Each line has a past chat's `messages`, a `query`, and what
to `expect`. The chats are stored as one conversation, a day apart.
"""

import argparse
import asyncio
from datetime import timedelta
from pathlib import Path

from benchmarks.common import DATA, fast_model, read_jsonl, scratch_app, share
from router_core.engine.prompts import budget_for
from router_core.inference.embedder import LazyVector
from router_core.prompt.layout import fit_prompt
from router_core.types import OWNER, Author, ImportedMessage, TurnRequest, Window, utc_now


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, nargs="?", default=DATA / "episodes-dev.jsonl")
    items, now, found = read_jsonl(parser.parse_args().file), utc_now(), []
    start, authors = now - timedelta(len(items) + 30), (Author.PERSON, Author.ASSISTANT)
    messages = [
        ImportedMessage("past", None, authors[at % 2], "", text, start + timedelta(day, 60 * at))
        for day, item in enumerate(items)
        for at, text in enumerate(item["messages"])
    ]
    async with scratch_app() as app:
        await app.store.archive.add_imported(messages, OWNER, now)
        while await app.history.embed_missing():
            pass
        chat = await app.terminal_chat()
        session = await app.store.sessions.open(chat, now)
        budget = await budget_for(fast_model(app).role, app.settings, app.store.state)
        for item in items:
            ask, vector = TurnRequest(chat, item["query"]), LazyVector(app.embedder, item["query"])
            route = app.router.route(ask.text)
            recalled = await app.retriever.recall(ask, vector, session, Window(), route, budget)
            prompt = fit_prompt(ask, Window(), recalled, budget, app.settings.timezone)
            found.append(item["expect"] in prompt.messages[-1].content)
    print(f"the ending is in the prompt {share(found)}")


if __name__ == "__main__":
    asyncio.run(main())
