"""`/users`: who may use the bot."""

from bot.commands.call import Button, Call, Reply, clipped
from bot.commands.paging import Page
from bot.locales import Texts
from router_core.usecases import Member
from router_core.usecases.members import INVITATION_DAYS

_PAGE = 12


async def users(call: Call) -> Reply:
    """`/users [PAGE]`, `/users invite`, or `/users allow|remove ID`."""
    action, _, rest = call.argument.lower().partition(" ")
    if action == "invite":
        link = await call.use_cases.members.invite(call)
        return Reply(call.say("users.invitation", link=link, days=INVITATION_DAYS), manner="apart")
    if action not in ("allow", "remove", "decline"):
        return await _listing(call, _integer(action))
    if not (chat_id := _integer(rest)):
        return Reply(call.say("users.usage"))
    change = await call.use_cases.members.change_access(call, chat_id, action)
    member, back = change.member, call.button("users.list", "/users")
    if not change.has_access:
        undo = call.button("users.allow", f"/users allow {member.chat_id}", name=_short(member))
        key = "users.removed" if change.had_access else "users.refused"
        return Reply(call.say(key, name=named(member)), ((undo, back),))
    welcome = Reply(Texts(member.language)("access.welcome"))
    letters = ((member.chat_id, welcome),) if action == "allow" and change.grants_a_request else ()
    return Reply(call.say("users.allowed", name=named(member)), ((back,),), letters=letters)


def request_for_access(member: Member, say: Texts) -> Reply:
    """What an admin is sent."""
    key = "users.person_asks" if member.chat_id > 0 else "users.group_asks"
    choices = (
        Button(say("users.approve"), f"/users allow {member.chat_id}"),
        Button(say("users.decline"), f"/users decline {member.chat_id}"),
    )
    return Reply(say(key, name=named(member)), (choices,))


def named(member: Member) -> str:
    return f"{member.name} ({member.chat_id})" if member.name else str(member.chat_id)


async def _listing(call: Call, number: int | None) -> Reply:
    kinds = await call.use_cases.members.by_kind(call)
    listed = [(kind, each) for kind in kinds for each in sorted(kinds[kind], key=named)]
    page = Page.of(number, len(listed), _PAGE)
    lines, rows = [call.say("users.title")], []
    for kind, member in listed[page.items]:
        lines.append(call.say(f"users.{kind}", name=named(member)))
        name, remove = _short(member), "decline" if kind == "asking" else "remove"
        row = [call.button("users.remove", f"/users {remove} {member.chat_id}", name=name)]
        if kind == "asking":
            row.insert(0, call.button("users.allow", f"/users allow {member.chat_id}", name=name))
        if kind != "admin":
            rows.append(tuple(row))
    invite = (call.button("users.invite", "/users invite"),)
    return Reply("\n".join(lines), (*rows, *page.buttons(call, "/users"), invite))


def _short(member: Member) -> str:
    return clipped(member.name, 24) or str(member.chat_id)


def _integer(text: str) -> int | None:
    digits = text.strip().removeprefix("-")
    return int(text) if digits.isascii() and digits.isdigit() and len(digits) < 18 else None
