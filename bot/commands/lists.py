"""`/list`, and the receipts for lists."""

import re
from collections.abc import Sequence
from dataclasses import replace

from bot.commands.call import Button, Call, Reply, Rows, clipped, in_rows, number_in
from bot.commands.paging import Page
from bot.locales import Texts
from router_core.actions.deeds import ListDeed
from router_core.actions.union import (
    AddToList,
    ClearList,
    ListAction,
    RemoveFromList,
    ShowList,
    TickOff,
)
from router_core.lists import SHOPPING, TODO
from router_core.usecases import ListItem

_PAGE = 20
_LABEL_CHARS = 25
_VERB = re.compile(
    r"(?<!\S)(?:(?P<add>add|добавь|добавить)|(?P<remove>remove|убери|убрать|удали|удалить)"
    r"|(?P<clear>clear|очисти|очистить)|show|покажи)(?![^\s:])",
    re.IGNORECASE,
)


async def lists(call: Call) -> ListAction:
    """`/list [NAME] [add|remove|clear][: ITEM, …]`. The verb may also come before the name."""
    name, colon, rest = call.argument.partition(":")
    if verb := _VERB.search(name):
        before, after = name[: verb.start()], name[verb.end() :]
        takes_items = verb.lastgroup in ("add", "remove") and not colon
        name, rest = (before, after) if takes_items else (before + after, rest)
    items = tuple(
        filter(None, (" ".join(each.split()) for each in re.split(r",(?!\d)|[;\n]", rest)))
    )
    match verb and verb.lastgroup:
        case "clear":
            return ClearList(name)
        case "remove":
            return RemoveFromList(name, items)
        case kind if kind or items:
            return AddToList(name, items)
    return ShowList(name)


async def item(call: Call) -> ListAction | Reply:
    """`tick ITEM`, `clear ITEM` or `show ITEM [PAGE]`. A list is named by one of its items."""
    verb, number, page, *_ = *call.argument.split(), "", "", ""
    if verb == "tick":
        return TickOff(number_in(number) or 0)
    every = await call.use_cases.lists.items(call)
    if not (name := next((each.list for each in every if each.id == number_in(number)), None)):
        return Reply(call.say("list.gone"), manner="toast")
    return ClearList(name) if verb == "clear" else ShowList(name, number_in(page))


async def receipt(deed: ListDeed, call: Call) -> Reply:
    say, every = call.say, await call.use_cases.lists.items(call)
    listed, name = [each for each in every if each.list == deed.name], list_title(deed.name, say)
    if deed.problem == "list.clear_which":
        return Reply(say(deed.problem), _by_list(every, "clear", say))
    if deed.problem == "list.which_item":
        shown = _listing(call, deed.name, listed, None) if deed.name else _all(call, every)
        return replace(shown, text=f"{say(deed.problem)}\n\n{shown.text}") if every else shown
    if deed.problem:
        return call.problem(deed, list=name)
    if not deed.name and not deed.skipped:
        return _all(call, every)
    if deed.kind == "list.show" or not (deed.items or deed.skipped):
        return _listing(call, deed.name, listed, deed.page)
    did, did_not = (
        ("added", "was_there") if deed.kind == "list.add" else ("removed", "was_not_there")
    )
    lines = [
        say(f"list.{key}", list=name, items=clipped(", ".join(items), 1000))
        for key, items in ((did, deed.items), (did_not, deed.skipped))
        if items
    ]
    if deed.kind == "list.add":
        show = (call.button("list.show", f"/item show {each.id}") for each in listed[:1])
        return Reply("\n".join(lines), in_rows(list(show)))
    rest = _listing(call, deed.name, listed, None)
    return replace(rest, text="\n".join([*lines, "", rest.text] if listed else lines))


def _listing(call: Call, name: str, items: Sequence[ListItem], number: int | None) -> Reply:
    title = list_title(name, call.say)
    if not items:
        return Reply(call.say("list.empty", list=title))
    page = Page.of(number, len(items), _PAGE)
    lines = [call.say("list.title", list=title, count=len(items))]
    lines += (f"• {each.text}" for each in items[page.items])
    ticks = [
        Button(f"✓ {clipped(each.text, _LABEL_CHARS)}", f"/item tick {each.id}")
        for each in items[page.items]
    ]
    return Reply(
        "\n".join(lines), in_rows(ticks, 2) + page.buttons(call, f"/item show {items[0].id}")
    )


def _all(call: Call, every: Sequence[ListItem]) -> Reply:
    if not every:
        return Reply(call.say("list.none"))
    lines = [
        f"{list_title(name, call.say)}: "
        + clipped(", ".join(each.text for each in every if each.list == name))
        for name in dict.fromkeys(each.list for each in every)
    ]
    return Reply("\n".join([call.say("list.all"), *lines]), _by_list(every, "show", call.say))


def _by_list(every: Sequence[ListItem], verb: str, say: Texts) -> Rows:
    last = {each.list: each.id for each in every}
    buttons = [
        Button(list_title(name, say), f"/item {verb} {number}") for name, number in last.items()
    ]
    return in_rows(buttons[:_PAGE], 2)


def list_title(name: str, say: Texts) -> str:
    return say(f"list.{name}") if name in (SHOPPING, TODO) else name[:1].upper() + name[1:]
