"""Commands that steer the conversation."""

from bot.commands.call import Button, Call, Reply
from bot.report import explain
from router_core.types import Ask, Role, Turn, utc_now

_AUTO = "AUTO"
_BUTTONS_PER_ROW = 3


async def new(call: Call) -> Reply:
    await call.app.store.sessions.close(call.place, utc_now())
    return Reply(call.say("chat.new"))


async def stop(call: Call) -> Reply | None:
    return None if call.app.engine.stop(call.place) else Reply(call.say("chat.nothing_to_stop"))


async def retry(call: Call) -> Reply | Ask:
    session = await call.app.store.sessions.find(call.place)
    question = session and await call.app.store.archive.last_question(session)
    if not question:
        return Reply(call.say("chat.nothing_to_retry"))
    return Ask(call.place, question, again=True)


async def model(call: Call) -> Reply:
    roles, sessions = call.app.settings.role_configs, call.app.store.sessions
    if choice := Role(call.argument.upper()):
        if choice != _AUTO and choice not in roles:
            known = ", ".join((*roles, _AUTO))
            return Reply(call.say("model.unknown_role", role=call.argument, roles=known))
        opened = await sessions.open(call.place, utc_now())
        await sessions.pin(opened, None if choice == _AUTO else choice)

    session = await sessions.find(call.place)
    pinned = session.pinned_role if session and session.pinned_role in roles else None
    if pinned:
        text = call.say("model.pinned", role=pinned, model=roles[pinned].model)
    elif turn := await _last_turn(call):
        text = call.say("model.current", role=turn.trace.role, model=turn.trace.model)
    else:
        text = call.say("model.automatic")
    listing = "\n".join(f"{role.name} — {role.model}" for role in roles.values())
    pins = [Button(_ticked(role, role == pinned), f"/model {role}") for role in roles]
    auto = Button(_ticked(call.say("model.auto_button"), not pinned), "/model auto")
    return Reply(f"{text}\n\n{listing}", (*_in_rows(pins), (auto,)))


async def why(call: Call) -> Reply:
    turn = await _last_turn(call)
    return Reply(explain(turn, call.say) if turn else call.say("why.nothing"))


async def _last_turn(call: Call) -> Turn | None:
    session = await call.app.store.sessions.find(call.place)
    return await call.app.store.turns.last(session) if session else None


def _ticked(label: str, chosen: bool) -> str:
    return f"✓ {label}" if chosen else label


def _in_rows(buttons: list[Button]) -> tuple[tuple[Button, ...], ...]:
    starts = range(0, len(buttons), _BUTTONS_PER_ROW)
    return tuple(tuple(buttons[start : start + _BUTTONS_PER_ROW]) for start in starts)
