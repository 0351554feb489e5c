"""Commands that steer the conversation."""

from bot.commands import web
from bot.commands.call import Button, Call, Reply, in_rows, number_in, ticked
from bot.reports.deeds import deed_line
from bot.reports.turns import explain
from router_core.types import TurnRequest


async def new(call: Call) -> Reply:
    await call.use_cases.conversations.start_new(call)
    return Reply(call.say("chat.new"))


async def stop(call: Call) -> None:
    call.use_cases.conversations.stop(call)


async def retry(call: Call) -> Reply | TurnRequest:
    """`/retry [ROLE [TURN]]`. A button names its turn, since it may be pressed much later."""
    conversations = call.use_cases.conversations
    name, _, turn_id = call.argument.partition(" ")
    role = conversations.role_named(name) if name else None
    if not turn_id and (offer := await call.use_cases.web.open_offer(call)):
        return await web.receipt(offer, call, is_last=True)
    return await conversations.retry(call, role, number_in(turn_id))


async def model(call: Call) -> Reply:
    """`/model [ROLE|auto|reset]`."""
    conversations, choice = call.use_cases.conversations, call.argument.lower()
    if choice == "reset":
        return Reply(call.say("model.reset", count=await conversations.clear_corrections(call)))
    if choice:
        role = None if choice == "auto" else conversations.role_named(call.argument)
        await conversations.pin(call, role)

    roles = conversations.roles
    if pinned := await conversations.pinned_role(call):
        text = call.say("model.pinned", role=pinned, model=roles[pinned].model)
    elif turn := await conversations.last_turn(call):
        text = call.say("model.current", role=turn.trace.role, model=turn.trace.model)
    else:
        text = call.say("model.automatic")
    listing = "\n".join(f"{role.name} — {role.model}" for role in roles.values())
    pins = [Button(ticked(role, role == pinned), f"/model {role}") for role in roles]
    auto = Button(ticked(call.say("model.auto_button"), not pinned), "/model auto")
    rows = (*in_rows(pins), (auto,))
    if count := await conversations.count_corrections(call):
        rows += ((call.button("model.reset_button", "/model reset", count=count),),)
    return Reply(f"{text}\n\n{listing}", rows)


async def why(call: Call) -> Reply:
    turn = await call.use_cases.conversations.last_turn(call)
    deeds = await call.use_cases.conversations.last_deeds(call, turn)
    done = "\n".join(deed_line(deed, call.say) for deed in deeds)
    if not turn:
        return Reply(done or call.say("why.nothing"))
    others = [
        call.button("why.again_button", f"/retry {role} {turn.id}", role=role)
        for role in call.use_cases.conversations.roles
        if role != turn.trace.role
    ]
    return Reply(f"{done}\n\n{explain(turn, call.say)}".strip(), in_rows(others))
