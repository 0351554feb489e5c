"""`/users`: who may use the bot."""

from datetime import timedelta

from bot.commands.call import Button, Call, Reply
from bot.commands.outcomes import clipped
from bot.commands.paging import Page
from bot.locales import Texts
from router_core.store.members import Member, Standing
from router_core.types import utc_now
from router_core.usecases.members import BOT_NAME, admin_ids, is_let_in

_INVITATION_DAYS = 7
_PAGE = 12


async def users(call: Call) -> Reply:
    """`/users [PAGE]`, `/users invite`, or `/users allow|remove ID`."""
    action, _, rest = call.argument.lower().partition(" ")
    if action == "invite":
        return await _invite(call)
    admins = admin_ids(call.app.settings, await call.app.owner_id())
    if action not in ("allow", "remove", "decline"):
        return await _listing(call, admins, _integer(action))
    if not (chat_id := _integer(rest)):
        return Reply(call.say("users.usage"))
    if chat_id in admins:
        return Reply(call.say("users.is_admin"))
    members = call.app.store.members
    member = await members.get(chat_id)
    was_in, allows = is_let_in(member, call.app.settings, admins), action == "allow"
    if action == "decline" and was_in:  # another admin was quicker
        return Reply(call.say("users.allowed", name=named(member)))
    await members.set_standing(
        member.chat_id,
        Standing.ALLOWED if allows else Standing.REFUSED,
        # An old Decline button must not undo a removal. Typing the command does.
        declined=action == "decline" and (bool(call.source) or not member.is_removed),
    )
    back = call.button("users.list", "/users")
    if not allows:
        undo = call.button("users.allow", f"/users allow {member.chat_id}", name=_short(member))
        key = "users.removed" if was_in else "users.refused"
        return Reply(call.say(key, name=named(member)), ((undo, back),))
    welcome = Reply(Texts(member.language)("access.welcome"))
    letters = ((member.chat_id, welcome),) * (member.standing == Standing.ASKED)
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


async def _invite(call: Call) -> Reply:
    store = call.app.store
    if not (bot := await store.state.get(BOT_NAME)):
        return Reply(call.say("users.no_bot"))
    code = await store.members.invite(utc_now() + timedelta(days=_INVITATION_DAYS))
    link = f"https://t.me/{bot}?start={code}"
    return Reply(call.say("users.invitation", link=link, days=_INVITATION_DAYS), manner="apart")


async def _listing(call: Call, admins: set[int], number: int | None) -> Reply:
    settings, stored = call.app.settings, await call.app.store.members.all()
    known = {each.chat_id for each in stored} | {each.former_id for each in stored}
    everyone = [*stored, *map(Member, (admins | set(settings.allowed_ids)) - known)]

    def kind(member: Member) -> str:
        if member.chat_id in admins:
            return "admin"
        if is_let_in(member, settings, admins):
            return "person" if member.chat_id > 0 else "group"
        return "asking" if member.standing == Standing.ASKED else ""

    order = ("admin", "asking", "person", "group")
    listed = sorted(filter(kind, everyone), key=lambda each: (order.index(kind(each)), named(each)))
    page = Page.of(number, len(listed), _PAGE)
    lines, rows = [call.say("users.title")], []
    for member in listed[page.items]:
        lines.append(call.say(f"users.{kind(member)}", name=named(member)))
        name, remove = _short(member), "decline" if kind(member) == "asking" else "remove"
        row = [call.button("users.remove", f"/users {remove} {member.chat_id}", name=name)]
        if kind(member) == "asking":
            row.insert(0, call.button("users.allow", f"/users allow {member.chat_id}", name=name))
        if kind(member) != "admin":
            rows.append(tuple(row))
    invite = (call.button("users.invite", "/users invite"),)
    return Reply("\n".join(lines), (*rows, *page.buttons(call, "/users"), invite))


def _short(member: Member) -> str:
    return clipped(member.name, 24) or str(member.chat_id)


def _integer(text: str) -> int | None:
    digits = text.strip().removeprefix("-")
    return int(text) if digits.isascii() and digits.isdigit() and len(digits) < 18 else None
