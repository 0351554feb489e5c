"""`/alerts`, an alert's message, and its buttons."""

from dataclasses import replace

from bot.commands.call import Button, Call, Reply, clipped, in_rows, number_in
from bot.commands.paging import Page
from bot.reports.alerts import sign, status_lines, title_and_text
from router_core.types import TurnRequest, utc_now
from router_core.types.watching import Alert
from router_core.usecases.alerts import MUTES, about_an_alert
from router_core.watch.precedents import QUESTIONS

_PAGE = 10
_TITLE_CHARS = 120


async def alerts(call: Call) -> Reply:
    """`/alerts [PAGE]`."""
    if not (every := await call.use_cases.alerts.newest(call)):
        return Reply(call.say("alert.none"))
    page = Page.of(number_in(call.argument), len(every), _PAGE)
    shown = list(enumerate(every, 1))[page.items]
    lines = [
        f"{number}. {sign(each)} {each.last_at.astimezone(call.zone):%m-%d %H:%M} "
        f"{clipped(each.title, _TITLE_CHARS)}"
        for number, each in shown
    ]
    buttons = [Button(str(number), f"/alert {each.id} show") for number, each in shown]
    return Reply("\n".join(lines), (*in_rows(buttons, 5), *page.buttons(call, "/alerts")))


async def alert(call: Call) -> Reply | TurnRequest:
    """`/alert ID show|explain|unmute` or `/alert ID mute 1h|1d`."""
    number, verb, length, *_ = *call.argument.split(), "", "", ""
    found = await call.use_cases.alerts.get(call, number_in(number))
    if verb == "explain":
        return await explanation(found, call)
    if verb in ("mute", "unmute"):
        return await message(await call.use_cases.alerts.mute(call, found, length), call)
    return replace(await message(found, call), manner="apart")


async def message(of: Alert, call: Call) -> Reply:
    title, text = title_and_text(of, await call.use_cases.alerts.groups_in(of), call.say)
    heading, now = f"{sign(of)} {title}", utc_now()
    parts = (f"{heading}\n{text}".strip(), "\n".join(status_lines(of, call.say, call.zone, now)))
    buttons = [call.button("alert.explain", f"/alert {of.id} explain")]
    if of.muted_until and of.muted_until > now:
        buttons.append(call.button("alert.unmute", f"/alert {of.id} unmute"))
    elif not (of.is_summary or of.resolved_at):
        buttons += (call.button(f"alert.mute_{key}", f"/alert {of.id} mute {key}") for key in MUTES)
    return Reply("\n\n".join(filter(None, parts)), (tuple(buttons),), marks=((0, len(heading)),))


async def explanation(of: Alert, call: Call) -> TurnRequest:
    """The alert is a quotation, so it is neither an order nor a fact about the person."""
    title, text = title_and_text(of, await call.use_cases.alerts.groups_in(of), call.say)
    quoted = "\n".join(f"> {line}" for line in f"{title}\n{text}".strip().splitlines())
    question = f"{quoted}\n\n{QUESTIONS[call.say.language]}"
    ask = TurnRequest(call.chat, question, at=call.at, forwarded=True)
    return about_an_alert(ask, title, text)
