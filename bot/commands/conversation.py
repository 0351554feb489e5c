"""Commands that steer the conversation."""

from dataclasses import replace

from bot.commands.call import Button, Call, Reply, in_rows, number_in
from bot.reports.turns import explain
from router_core.types import Role, TurnRequest, utc_now


async def new(call: Call) -> Reply:
    await call.app.store.sessions.close(call.chat, utc_now())
    return Reply(call.say("chat.new"))


async def stop(call: Call) -> Reply | None:
    if (asker := call.app.engine.asker(call.chat)) is None:
        return Reply(call.say("chat.nothing_to_stop"))
    if not (refusal := unless_the_asker(call, asker)):
        call.app.engine.stop(call.chat)
    return refusal


async def retry(call: Call) -> Reply | TurnRequest:
    """`/retry [ROLE [TURN]]`. A button names its turn, since it may be pressed much later."""
    name, _, turn_id = call.argument.partition(" ")
    role = Role(name.upper()) if name else None
    if role and role not in call.app.pool.roles:
        return _unknown_role(call, name)
    return await again(call, role, number_in(turn_id))


async def again(call: Call, role: Role | None, turn_id: int | None) -> Reply | TurnRequest:
    store = call.app.store
    question = await store.archive.last_question(await store.sessions.find(call.chat))
    last = await store.turns.last(call.chat)
    if last and not (question and last.question == question.text):  # a later one got no answer
        last = None
    if turn_id and (not last or last.id != turn_id):
        return Reply(call.say("chat.stale_button"))
    if not (question and question.text):
        return Reply(call.say("chat.nothing_to_retry"))
    asker = last.person if last else question.person or call.chat.person
    if last and (refusal := unless_the_asker(call, asker)):
        return refusal
    # When somebody else has it answered again, it is still the asker's question.
    chat = replace(call.chat, person=asker)
    return TurnRequest(chat, question.text, role=role, again=True, speaker=question.speaker)


def unless_the_asker(call: Call, asker: str) -> Reply | None:
    """In a group, an answer is its asker's to stop or replace, or an admin's."""
    return None if call.may_change(asker) else Reply(call.say("answer.not_yours"), manner="toast")


async def model(call: Call) -> Reply:
    roles, store = call.app.pool.roles, call.app.store
    sessions, choice = store.sessions, Role(call.argument.upper())
    if choice == "RESET":
        return Reply(
            call.say("model.reset", count=await store.corrections.clear(call.chat.teacher))
        )
    if choice:
        if choice != "AUTO" and choice not in roles:
            return _unknown_role(call, call.argument)
        opened = await sessions.open(call.chat, utc_now())
        await sessions.pin(opened, None if choice == "AUTO" else choice)

    session = await sessions.find(call.chat)
    pinned = session.pinned_role if session and session.pinned_role in roles else None
    if pinned:
        text = call.say("model.pinned", role=pinned, model=roles[pinned].model)
    elif turn := await call.app.store.turns.last(call.chat):
        text = call.say("model.current", role=turn.trace.role, model=turn.trace.model)
    else:
        text = call.say("model.automatic")
    listing = "\n".join(f"{role.name} — {role.model}" for role in roles.values())
    pins = [Button(_ticked(role, role == pinned), f"/model {role}") for role in roles]
    auto = Button(_ticked(call.say("model.auto_button"), not pinned), "/model auto")
    rows = (*in_rows(pins), (auto,))
    if taught := await store.corrections.of(call.chat.teacher, call.app.embedder.model):
        rows += ((Button(call.say("model.reset_button", count=len(taught)), "/model reset"),),)
    return Reply(f"{text}\n\n{listing}", rows)


async def why(call: Call) -> Reply:
    if not (turn := await call.app.store.turns.last(call.chat)):
        return Reply(call.say("why.nothing"))
    others = [
        Button(call.say("why.again_button", role=role), f"/retry {role} {turn.id}")
        for role in call.app.pool.roles
        if role != turn.trace.role
    ]
    return Reply(explain(turn, call.say), in_rows(others))


def _unknown_role(call: Call, name: str) -> Reply:
    known = ", ".join(call.app.pool.roles)
    return Reply(call.say("model.unknown_role", role=name, roles=known))


def _ticked(label: str, chosen: bool) -> str:
    return f"✓ {label}" if chosen else label
