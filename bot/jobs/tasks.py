"""Runs a scheduled task, or any turn that nobody is waiting for, and words what came of it."""

import asyncio
from contextlib import suppress
from dataclasses import replace

from bot.app import App
from bot.commands import Call, Reply, asked_by, receipts
from bot.commands.digest import digest
from bot.commands.reminders import task_heading, task_links
from bot.reports.turns import announce, notes
from router_core.actions.gate import POSSIBLE, Topic, chances
from router_core.actions.rules import best_matches, names_the_digest, own_words_in
from router_core.errors import ModelError
from router_core.events import Acted, Failed, Finished
from router_core.store.reminders import Reminder
from router_core.types import Ending, Leave, Lookup, Material, SourceText, TurnRequest

_PATIENCE_SECONDS, _DIGEST_PATIENCE_SECONDS = 600, 60
_DIGEST_SECONDS = 180
_TRIES = 4
"""A model server may start later than we do."""


async def run_task(app: App, task: Reminder, call: Call) -> Reply:
    """Raises `ModelError` while another try is worth it."""
    heading = task_heading(task, call)
    if task.kind == "digest":
        reply = await _worded_digest(app, call)
    else:
        text = call.say("task.request", text=task.text)
        ask = TurnRequest(call.chat, text, own_words=own_words_in(task.text), forwarded=True)
        if links := task_links(task):
            ask = replace(ask, lookup=Lookup(links, leave=Leave.GIVEN))
        if await _may_need_the_digest(task.text, call):  # as a source, it would rule out a search
            ask = replace(ask, material=Material(memories=(await digest(call)).text))
        reply = await run_unattended(app, ask, call, may_fail=task.failures + 1 < _TRIES)
    text = "\n\n".join(filter(None, [heading.text, reply.text]))
    return replace(reply, text=text, buttons=reply.buttons + heading.buttons)


async def _may_need_the_digest(text: str, call: Call) -> bool:
    """Whether it may be about the person's own lists, reminders or night."""
    chance, lists = chances(text), [each.list for each in await call.use_cases.lists.items(call)]
    is_named = names_the_digest(text) or bool(best_matches(text, lists))
    return is_named or max(chance[Topic.LIST], chance[Topic.REMINDER]) >= POSSIBLE


async def run_unattended(
    app: App,
    ask: TurnRequest,
    call: Call,
    *,
    patience: float = _PATIENCE_SECONDS,
    may_fail: bool = False,
) -> Reply:
    ask = replace(asked_by(call, ask), only_reads=True, is_unattended=True)
    match await app.engine.run_when_idle(ask, patience):
        case Finished(turn):
            if may_fail and turn.trace.ending is Ending.BROKEN:
                raise ModelError(turn.trace.model)
            return Reply("", answer=turn.answer, ending="\n".join(notes(turn, call.say)))
        case Acted(deeds):
            return await receipts(deeds, call)
        case Failed(error) if error and may_fail:
            raise error
        case Failed() as failed:
            return Reply(announce(failed, call.say))


async def _worded_digest(app: App, call: Call) -> Reply:
    """The model's words only introduce the code's, which are sent whatever becomes of it."""
    plain = await digest(call)
    material = Material(sources=(SourceText(plain.text),), request=call.say("digest.how"))
    ask = TurnRequest(call.chat, call.say("digest.request"), material=material, forwarded=True)
    with suppress(ModelError, TimeoutError):
        async with asyncio.timeout(_DIGEST_SECONDS):
            worded = await run_unattended(
                app, ask, call, patience=_DIGEST_PATIENCE_SECONDS, may_fail=True
            )
            return Reply("", answer=worded.answer, ending=plain.text)
    return plain
