"""`/context`: what the model will see before the next message, part by part."""

import asyncio
from collections.abc import Iterator

from bot.commands.call import Call, Reply
from bot.commands.outcomes import clipped, fact_line
from bot.locales import Texts
from router_core.engine.prompts import budget_for
from router_core.prompt.layout import Prompt, fit_prompt
from router_core.prompt.sections import memory_block, summary_block
from router_core.types import FAST, Recalled, TurnRequest

_TURNS_SHOWN = 12


async def context(call: Call) -> Reply:
    app, say, chat = call.app, call.say, call.chat
    session, last = await app.store.sessions.find(chat), await app.store.turns.last(chat)
    roles = app.pool.roles
    names = (session and session.pinned_role, last and last.trace.role, FAST)
    role = next(roles[name] for name in names if name and name in roles)
    window = await app.retriever.window(chat, session)
    budget = await budget_for(role, app.settings, app.store.state)
    prompt = await asyncio.to_thread(
        fit_prompt,
        TurnRequest(chat, "", preferences=call.preferences),
        window,
        Recalled(),
        budget,
        app.settings.timezone,
        role.prompt,
    )

    hot = {fact for turn in prompt.recent.exchanges for fact in turn.quoted.facts}
    in_prompt = {fact.id for fact in (*hot, *prompt.system.anchors)}
    warm = await app.store.facts.count(scopes=chat.readable) - len(in_prompt)
    waiting = len(await app.store.windows.to_summarise(session)) if session else 0
    left_out = len(window.anchors) - len(prompt.system.anchors)
    paste = prompt.recent.paste_tokens
    parts = [
        say(
            "context.title", model=role.model, tokens=prompt.tokens - paste, ceiling=budget.ceiling
        ),
        *_head(prompt, say),
        *[say("context.anchors_left_out", count=left_out)] * bool(left_out),
        *[say("context.to_summarise", count=waiting)] * bool(waiting),
        "\n".join(_turns(prompt, say)),
        *[say("context.paste", tokens=paste)] * bool(paste),
        say("context.warm", count=warm),
    ]
    return Reply("\n\n".join(parts))


def _head(prompt: Prompt, say: Texts) -> Iterator[str]:
    head, count = prompt.system, prompt.scale.count
    yield say("context.persona", tokens=count(head.persona)) + f"\n{head.persona}"
    tokens = count(memory_block(head.anchors)) if head.anchors else 0
    yield "\n".join([say("context.anchors", tokens=tokens), *map(fact_line, head.anchors)])
    for summary in head.summaries:
        key = "context.meta" if summary.is_meta else "context.coordinate"
        yield say(key, tokens=count(summary_block([summary]))) + f"\n{summary.text}"


def _turns(prompt: Prompt, say: Texts) -> Iterator[str]:
    turns, messages, count = (
        prompt.recent.exchanges,
        prompt.recent.messages,
        prompt.scale.count_messages,
    )
    yield say("context.turns", count=len(turns), tokens=count(messages))
    for at, turn in list(enumerate(turns))[-_TURNS_SHOWN:]:
        question = clipped(" ".join(turn.question.split()), 60)
        yield f"• {question} ({count(messages[2 * at : 2 * at + 2])})"
    if hot := [fact for turn in turns for fact in turn.quoted.facts]:
        yield say("context.hot", tokens=prompt.scale.count(memory_block(hot)))
        yield from map(fact_line, hot)
    if passages := sum(len(turn.quoted.passages) for turn in turns):
        yield say("context.passages", count=passages)
