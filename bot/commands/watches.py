"""`/watch` and its buttons, and the receipts for watches."""

from dataclasses import replace

from bot.commands.call import Button, Call, Reply, in_rows, number_in
from bot.commands.paging import Page
from bot.locales import Texts
from bot.reports.alerts import described
from router_core.actions.deeds import WatchDeed
from router_core.actions.union import Action, ChangeWatch, SetWatch, ShowWatches, WatchChange
from router_core.types.watching import Check, Watch
from router_core.usecases.dialogs import Awaited
from router_core.watch.addresses import is_plainly_an_address
from router_core.watch.wording import free_percent_in, gigabytes_in, interval_in, silence_in

_PAGE = 8
_CHECKS = {each.value: each for each in Check} | {"cert": Check.CERTIFICATE}
_CHANGES: dict[str, WatchChange] = {
    "pause": "watch.pause",
    "resume": "watch.resume",
    "remove": "watch.remove",
}


async def watch(call: Call) -> Action | list[Action] | Reply:
    """`/watch [KIND] TARGET [LIMIT] [every N UNITS]`, `pause|resume|remove ID`, or `list PAGE`."""
    seconds, text = interval_in(call.argument)
    first, target, rest, *_ = *text.split(maxsplit=2), "", "", ""
    verb = first.lower()
    if verb in ("", "list"):
        return ShowWatches(number_in(target))
    if verb in _CHANGES:
        if (chosen := number_in(target)) is None:
            return ChangeWatch(_CHANGES[verb], named=f"{target} {rest}".strip())
        change = ChangeWatch(_CHANGES[verb], chosen)
        return [change, ShowWatches(number_in(rest))] if rest else change
    if not (check := _CHECKS.get(verb)):
        is_an_address = not target and is_plainly_an_address(first)
        return SetWatch(Check.ANSWERS, first, seconds) if is_an_address else Reply(_usage(call))
    if check is Check.JOB and (silence := silence_in(rest)):
        return SetWatch(check, target, silence)
    if check is Check.DISK and (size := gigabytes_in(rest)):
        return SetWatch(check, target, seconds, gigabytes=size)
    if check is Check.COMMAND:
        return SetWatch(check, target, seconds, pattern=rest.strip("\"'«»“”"))
    number = rest.split()[0].removesuffix("%") if rest else ""
    limit = free_percent_in(f"{number}%") if check is Check.DISK else number_in(number)
    if rest and not (limit and check in (Check.DISK, Check.CERTIFICATE)):
        return Reply(_usage(call))
    return SetWatch(check, target, seconds, limit)


async def receipt(deed: WatchDeed, call: Call) -> Reply:
    say = call.say
    if deed.problem:
        return call.problem(deed)
    if pending := deed.pending:
        await call.use_cases.dialogs.await_answer(call, Awaited("watch", "", watch=pending))
        return Reply(say("watch.which_address"))
    if deed.kind == "watch.list" or not deed.watch:
        listing = await _list(call, deed.page)
        is_asking = deed.status == "asked" and listing.buttons
        return (
            replace(listing, text=f"{say('watch.which')}\n\n{listing.text}")
            if is_asking
            else listing
        )
    spec = deed.watch.spec
    lines = [say(f"watch.{deed.kind.removeprefix('watch.')}_done", what=described(spec, say))]
    if deed.kind == "watch.set" and spec.check is Check.JOB:
        lines.append(say("watch.how_to_report", name=spec.target))
    if deed.kind == "watch.set" and not call.use_cases.settings.telegram_bot_token:
        lines.append(say("watch.no_telegram"))
    return Reply("\n\n".join(lines))


def watch_line(of: Watch, say: Texts) -> str:
    sign = "⏸" if of.is_paused else "🔴" if of.state.down_since else "🟢"
    return f"{sign} {described(of.spec, say)}"


def _usage(call: Call) -> str:
    return call.say("watch.usage")


async def _list(call: Call, wanted: int | None) -> Reply:
    if not (every := await call.use_cases.watches.listed(call)):
        return Reply(f"{call.say('watch.none')}\n\n{_usage(call)}")
    page, lines, buttons = Page.of(wanted, len(every), _PAGE), [], list[Button]()
    for each in every[page.items]:
        lines.append(f"#{each.id} {watch_line(each, call.say)}")
        for verb in ("resume" if each.is_paused else "pause", "remove"):
            command = f"/watch {verb} {each.id} {page.number}"
            buttons.append(call.button(f"watch.{verb}_button", command, number=each.id))
    return Reply("\n".join(lines), (*in_rows(buttons, 2), *page.buttons(call, "/watch list")))
