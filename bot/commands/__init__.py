"""The chat commands, written once for Telegram and the terminal."""

import difflib
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from bot.commands import (
    admin,
    context,
    conversation,
    editing,
    facts,
    forgetting,
    history,
    models,
    outcomes,
)
from bot.commands.call import Button, Call, Reply
from bot.locales import Texts
from router_core.memory.phrases import spoken_command
from router_core.memory.words import has_cyrillic
from router_core.types import Ask

__all__ = ["COMMANDS", "Button", "Call", "Reply", "parse_command", "respond", "waits_its_turn"]

_COMMAND = re.compile(r"/(\w+)(?:@(\w+))?(?:\s+(.*))?", re.DOTALL | re.ASCII)


@dataclass(frozen=True)
class Command:
    run: Callable[[Call], Awaitable[Reply | Ask | None]]
    admins_only: bool = False
    at_once: bool = False
    """Runs even while an answer is being written."""
    listed: bool = True
    """The others are reached by buttons."""


@dataclass(frozen=True)
class Parsed:
    name: str
    addressee: str | None
    argument: str


async def _start(call: Call) -> Reply:
    return Reply(call.say("chat.start"))


async def _help(call: Call) -> Reply:
    names = (
        name for name, each in COMMANDS.items() if each.listed and each.admins_only <= call.is_admin
    )
    return Reply("\n".join(f"/{name} — {call.say(f'menu.{name}')}" for name in names))


COMMANDS = {
    "start": Command(_start, at_once=True),
    "help": Command(_help, at_once=True),
    "new": Command(conversation.new),
    "stop": Command(conversation.stop, at_once=True),
    "retry": Command(conversation.retry),
    "model": Command(conversation.model),
    "why": Command(conversation.why),
    "remember": Command(facts.remember),
    "forget": Command(forgetting.forget),
    "memory": Command(facts.memory),
    "search_history": Command(history.search_history),
    "context": Command(context.context),
    "fact": Command(editing.fact, listed=False),
    "forget_said": Command(forgetting.forget_said, listed=False),
    "erase": Command(forgetting.erase, listed=False),
    "suggestion": Command(outcomes.suggestion, listed=False),
    "more_facts": Command(facts.more_facts, listed=False),
    "more_history": Command(history.more_history, listed=False),
    "health": Command(admin.health, admins_only=True, at_once=True),
    "stats": Command(admin.stats, admins_only=True, at_once=True),
    "models": Command(models.models, admins_only=True, at_once=True),
}


def parse_command(text: str) -> Parsed | None:
    match = _COMMAND.fullmatch(text.strip().replace("\N{NO-BREAK SPACE}", " ", 1))
    if not match:
        return None
    parsed = Parsed(match[1].lower(), match[2], match[3] or "")
    # "/var is full" is a question; "/remeber this" is a slip that must not reach a model.
    is_question = parsed.argument and not parsed.addressee and not _closest(parsed.name)
    return None if is_question else parsed


def waits_its_turn(text: str) -> bool:
    parsed = parse_command(text)
    return not (parsed and parsed.name in COMMANDS and COMMANDS[parsed.name].at_once)


async def respond(text: str, call: Call) -> Reply | Ask | None:
    """A command's reply, a question for the engine, or nothing when a running turn will speak."""
    parsed, awaited = parse_command(text), await editing.awaited_edit(call)
    if parsed is None:
        if awaited:
            parsed = Parsed("fact", None, f"{awaited} {text}")
        elif spoken := spoken_command(text):
            parsed = Parsed(spoken[0], None, spoken[1])
            # The reply is in the language that was spoken, as an answer would be.
            call = replace(call, say=Texts("ru" if has_cyrillic(text) else "en"), is_spoken=True)
        else:
            return Ask(call.place, text)
    if parsed.name not in COMMANDS:
        close = _closest(parsed.name)
        key = "chat.did_you_mean" if close else "chat.unknown_command"
        return Reply(call.say(key, name=parsed.name, close=close))
    command = COMMANDS[parsed.name]
    if command.admins_only and not call.is_admin:
        return Reply(call.say("chat.admins_only"))
    if command.admins_only and call.place.is_group:
        return Reply(call.say("chat.private_only"))
    return await command.run(replace(call, argument=parsed.argument))


def _closest(name: str) -> str | None:
    names = [each for each, command in COMMANDS.items() if command.listed or each == name]
    return next(iter(difflib.get_close_matches(name, names, n=1, cutoff=0.75)), None)
