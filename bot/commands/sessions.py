"""`/sessions`: a chat's past conversations."""

from collections.abc import Sequence

from bot.commands.call import Button, Call, Reply, clipped, in_rows, number_in
from bot.commands.paging import Page
from router_core.text.words import terms
from router_core.types import ArchivedMessage

_PAGE = 8
_TITLE_CHARS = 60
_RECAP_CHARS = 220


async def sessions(call: Call) -> Reply:
    """`/sessions [PAGE]`, or `/sessions resume NUMBER`."""
    action, _, number = call.argument.partition(" ")
    if action == "resume":
        return await _resume(call, number_in(number))
    if not (past := await call.use_cases.conversations.past(call)):
        return Reply(call.say("sessions.none"))
    page = Page.of(number_in(action), len(past), _PAGE)
    lines, buttons = [call.say("sessions.title", count=len(past))], []
    for at, each in list(enumerate(past, 1))[page.items]:
        day = each.last_active_at.astimezone(call.zone).date()
        key = "sessions.current" if each.is_open else "sessions.line"
        lines.append(call.say(key, number=at, title=title(each.openings), day=day))
        if not each.is_open:
            buttons.append(Button(str(at), f"/sessions resume {each.id}"))
    if buttons:
        lines += ["", call.say("sessions.hint")]
    return Reply("\n".join(lines), (*in_rows(buttons, 4), *page.buttons(call, "/sessions")))


def title(openings: Sequence[str]) -> str:
    """The first question that is more than a greeting, so a title costs no model call."""
    telling = next((text for text in openings if len(terms(text)) > 2), max(openings, key=len))
    own = [line for line in telling.split("\n") if line.strip() and not line.startswith(">")]
    return clipped(" ".join(" ".join(own or [telling]).split()), _TITLE_CHARS)


async def _resume(call: Call, session_id: int | None) -> Reply:
    def line(message: ArchivedMessage) -> str:
        who = message.speaker or call.say(f"history.{message.author}")
        return f"{who}: {clipped(' '.join(message.text.split()), _RECAP_CHARS)}"

    session, lines = await call.use_cases.conversations.resume(call, session_id, line)
    resumed = call.say("sessions.resumed", title=title(session.openings))
    return Reply("\n\n".join([resumed, *lines[-2:]]))
