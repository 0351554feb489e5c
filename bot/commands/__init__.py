"""The chat commands, written once for Telegram and the terminal."""

import difflib
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from bot.commands import (
    admin,
    alerts,
    answer,
    context,
    conversation,
    digest,
    documents,
    fact_card,
    facts,
    follow_ups,
    forgetting,
    history,
    lists,
    models,
    outcomes,
    preferences,
    reminders,
    sessions,
    tools,
    user_data,
    users,
    watches,
    web,
)
from bot.commands.call import Button, Call, Reply, open_call
from bot.commands.receipts import act, receipts, undo
from bot.locales import Texts
from router_core.actions.rules import (
    Ruled,
    asks_to_keep,
    best_matches,
    by_rule,
    gives_leave,
    own_words_in,
    yes_or_no,
)
from router_core.actions.union import Action, ForgetFact, SaveFact, SetReminder, ShowReminders
from router_core.text.words import ends
from router_core.types import TurnRequest
from router_core.usecases import Rejected
from router_core.usecases.dialogs import YES_OR_NO, Awaited
from router_core.watch.addresses import addresses_in

__all__ = [
    "COMMANDS",
    "Button",
    "Call",
    "Reply",
    "asked_by",
    "command_name",
    "offered_commands",
    "open_call",
    "parse_command",
    "receipts",
    "respond",
    "waits_its_turn",
]

_ARGUMENT_CHARS = 5000  # more than any command takes; the rest would only cost time
_COMMAND = re.compile(r"/(\w+)(?:@(\w+))?(?:\s+(.*))?", re.DOTALL | re.ASCII)
_COMMAND_FOR = {
    SetReminder: "remind",
    ShowReminders: "reminder",
    SaveFact: "remember",
    ForgetFact: "forget",
}
_ROOT_FOLDERS = ("usr", "etc", "var", "home", "root", "run", "mnt", "media", "data", "sys", "srv")


@dataclass(frozen=True)
class Command:
    run: Callable[[Call], Awaitable[Action | list[Action] | Reply | TurnRequest | None]]
    admins_only: bool = False
    at_once: bool = False
    """Runs even while an answer is being written."""
    listed: bool = True
    """Shown in `/help`. The others are sent by buttons."""
    private_only: bool = False
    repeatable: bool = False
    """After a crash it may run again, even if it had changed something."""

    def is_offered(self, *, to_admin: bool, in_group: bool) -> bool:
        is_private = self.admins_only or self.private_only
        return self.listed and (to_admin or not self.admins_only) and not (in_group and is_private)


@dataclass(frozen=True)
class Parsed:
    name: str
    addressee: str | None
    argument: str


async def _start(call: Call) -> Reply:
    return Reply(f"{call.say('chat.start')}\n\n{call.say('chat.things_to_say')}")


async def _help(call: Call) -> Reply:
    names = offered_commands(to_admin=call.is_admin, in_group=call.chat.is_group)
    listing = [f"/{name} — {call.say(f'menu.{name}')}" for name in names]
    return Reply("\n".join([call.say("chat.things_to_say"), "", *listing]))


COMMANDS = {
    "start": Command(_start, at_once=True),
    "help": Command(_help, at_once=True),
    "new": Command(conversation.new, repeatable=True),
    "stop": Command(conversation.stop, at_once=True),
    "retry": Command(conversation.retry),
    "model": Command(conversation.model, repeatable=True),
    "why": Command(conversation.why),
    "remember": Command(facts.remember, repeatable=True),
    "forget": Command(forgetting.forget),
    "memory": Command(facts.memory, repeatable=True),
    "search_history": Command(history.search_history, repeatable=True),
    "context": Command(context.context),
    "sessions": Command(sessions.sessions, repeatable=True),
    "docs": Command(documents.docs),
    "remind": Command(reminders.remind),
    "list": Command(lists.lists),
    "web": Command(web.web, repeatable=True),
    "digest": Command(digest.digest, repeatable=True),
    "undo": Command(undo),
    "settings": Command(preferences.settings, repeatable=True),
    "export": Command(user_data.export),
    "erase_me": Command(user_data.erase_me, private_only=True),
    "answer": Command(answer.answer, listed=False),
    "reminder": Command(reminders.reminder, listed=False, at_once=True),
    "item": Command(lists.item, listed=False, at_once=True),
    "approve": Command(tools.approve, listed=False, at_once=True),
    "lookup": Command(web.lookup, listed=False, repeatable=True),
    "alert": Command(alerts.alert, listed=False, repeatable=True),
    "fact": Command(fact_card.fact, listed=False),
    "forget_said": Command(forgetting.forget_said, listed=False),
    "erase": Command(forgetting.erase, listed=False),
    "suggestion": Command(outcomes.suggestion, listed=False),
    "more_facts": Command(facts.more_facts, listed=False),
    "more_history": Command(history.more_history, listed=False),
    "health": Command(admin.health, admins_only=True, at_once=True),
    "stats": Command(admin.stats, admins_only=True, at_once=True, repeatable=True),
    "users": Command(users.users, admins_only=True, at_once=True),
    "models": Command(models.models, admins_only=True, at_once=True),
    "alerts": Command(alerts.alerts, admins_only=True, at_once=True),
    "watch": Command(watches.watch, admins_only=True),
    "tools": Command(tools.tools, admins_only=True, at_once=True),
}


def offered_commands(*, to_admin: bool, in_group: bool) -> list[str]:
    return [
        name
        for name, command in COMMANDS.items()
        if command.is_offered(to_admin=to_admin, in_group=in_group)
    ]


def parse_command(text: str) -> Parsed | None:
    match = _COMMAND.fullmatch(text.strip().replace("\N{NO-BREAK SPACE}", " ", 1))
    if not match:
        return None
    parsed = Parsed(match[1].lower(), match[2], match[3] or "")
    # "/var is full" is a question; "/remeber this" is a slip that must not reach a model.
    is_path = parsed.name in _ROOT_FOLDERS or not _closest(parsed.name)
    is_question = parsed.argument and not parsed.addressee and is_path
    return None if is_question else parsed


def waits_its_turn(text: str) -> bool:
    parsed = parse_command(text)
    return not (parsed and parsed.name in COMMANDS and COMMANDS[parsed.name].at_once)


async def respond(text: str, call: Call) -> Reply | TurnRequest | None:
    """A command's reply, a question for the engine, or nothing when a running turn will speak."""
    outcome = await _outcome(text, call)
    return asked_by(call, outcome) if isinstance(outcome, TurnRequest) else outcome


def asked_by(call: Call, ask: TurnRequest) -> TurnRequest:
    # An alert's text may steer a tool, whose result the whole group would read.
    may_be_admin = not (ask.subject and ask.chat.is_group)
    return replace(
        ask,
        preferences=call.preferences,
        speaker=ask.speaker or call.speaker,
        caller=ask.caller or call,
        language=call.say.language,
        # Somebody else's question gains no rights when an admin has it answered again.
        is_admin=may_be_admin and call.is_admin and ask.chat.person == call.chat.person,
    )


async def _outcome(text: str, call: Call) -> Reply | TurnRequest | None:
    parsed, awaited = parse_command(text), await call.use_cases.dialogs.take_awaited(call)
    ruled = None if parsed else by_rule(text)
    # The reply is in the language that was spoken, as an answer would be.
    spoken = replace(call, say=Texts.for_text(text), is_spoken=True)
    if call.was_begun and (deeds := await call.use_cases.journal.replayed(call)):
        return await receipts(deeds, call)
    if call.was_begun and not (parsed or ruled):
        return Reply(call.say("chat.not_run_again"))  # it was an awaited argument
    with call.use_cases.dialogs.noting_changes(call):
        if parsed:
            return await _run(parsed, call)
        if awaited and (reply := await _take_answer(awaited, text, call)):
            return reply
        # In a reply, "remember this" is about the message that is replied to.
        is_to_keep = asks_to_keep(text) and not (ruled and call.quoted)
        if is_to_keep and (reply := await web.keep_pages(spoken)):
            return reply
        if ruled and await _is_sure(ruled, call):
            if isinstance(ruled.action, ForgetFact):
                return await _run(Parsed("forget", None, ruled.action.query), spoken)
            return await act(spoken, ruled.action)
        if call.is_edit and (reply := await follow_ups.change_time(call, text)):
            return reply
    if call.is_edit and not ruled:
        try:
            await call.use_cases.edits.reject_typo(call, text)
        except Rejected as rejected:
            return spoken.explain(rejected)
    return TurnRequest(
        call.chat, text, at=call.at, source=call.source, own_words=own_words_in(text)
    )


async def _take_answer(awaited: Awaited, text: str, call: Call) -> Reply | TurnRequest | None:
    """None if the message is no answer, and the person has moved on."""
    if by_rule(text) if awaited.command == "web" else text.rstrip().endswith("?"):
        return None
    if awaited.command == "remind":
        return await follow_ups.take_time(call, awaited, text)
    if awaited.command == "reminder":
        return await follow_ups.take_choice(call, awaited, text)
    if awaited.watch:
        is_an_address = len(text.split()) == 1 and addresses_in(text)
        return (
            await act(call, replace(awaited.watch, target=text.strip())) if is_an_address else None
        )
    if awaited.command != YES_OR_NO:
        return await _run(Parsed(awaited.command, None, f"{awaited.start} {text}"), call)
    is_to_another_message = call.quoted and awaited.quoted not in call.quoted
    agrees = (awaited.start.startswith("/lookup") and gives_leave(text)) or yes_or_no(text)
    if is_to_another_message or agrees is None:
        return None
    if any(map(str.isalpha, text)):
        call = replace(call, say=Texts.for_text(text))
    button = parse_command(awaited.start if agrees else awaited.if_no)
    return await _run(button, call) if button else Reply(call.say("chat.left_as_it_is"))


async def _is_sure(ruled: Ruled, call: Call) -> bool:
    """ "Forget the dentist" may be about a reminder or a list, if one has those words."""
    if not (ruled.is_exact and isinstance(ruled.action, ForgetFact)):
        return ruled.is_exact
    things = [each.name for each in await call.use_cases.reminders.waiting(call)]
    things += (each.text for each in await call.use_cases.lists.items(call))
    return not best_matches(ruled.action.query, things)


async def _run(parsed: Parsed, call: Call) -> Reply | TurnRequest | None:
    if parsed.name not in COMMANDS:
        close = _closest(parsed.name)
        key = "chat.did_you_mean" if close else "chat.unknown_command"
        return Reply(call.say(key, name=parsed.name, close=close))
    command = COMMANDS[parsed.name]
    if command.admins_only and not call.is_admin:
        return Reply(call.say("chat.admins_only"))
    if (command.admins_only or command.private_only) and call.chat.is_group:
        return Reply(call.say("chat.private_only"))
    if call.was_begun and not command.repeatable:
        return Reply(call.say("chat.not_run_again"))
    try:
        outcome = await command.run(replace(call, argument=ends(parsed.argument, _ARGUMENT_CHARS)))
    except Rejected as rejected:
        return call.explain(rejected)
    if isinstance(outcome, Action):
        return await act(call, outcome)
    return await act(call, *outcome) if isinstance(outcome, list) else outcome


def _closest(name: str) -> str | None:
    names = [each for each, command in COMMANDS.items() if command.listed or each == name]
    return next(iter(difflib.get_close_matches(name, names, n=1, cutoff=0.75)), None)


def command_name(text: str) -> str | None:
    """The name of the command that the text gives, with a slash or in words."""
    if parsed := parse_command(text):
        return parsed.name
    ruled = by_rule(text)
    return _COMMAND_FOR[type(ruled.action)] if ruled else None
