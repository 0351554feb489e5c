"""Takes in a file that was sent to a chat, and lists, keeps and removes documents."""

import asyncio
from collections.abc import Sequence
from typing import Literal

from bot.commands.call import Button, Call, Reply, in_rows, number_in
from bot.commands.outcomes import clipped
from bot.commands.paging import Page
from bot.locales import Texts
from bot.report import ranges
from router_core.documents.reading import MAX_DOCUMENT_BYTES, plain_name, read
from router_core.documents.values import Document, Folder, Reading, Refusal, Refused
from router_core.types import utc_now

_PAGE = 8
_NAME_CHARS = 120
_MAX_RANGES = 15
_CHOICES: dict[str, Literal["replace", "both"]] = {"replace": "replace", "both": "both"}


async def receive(call: Call, name: str, data: bytes) -> tuple[Reply, bool]:
    """A receipt and True, or a refusal and False."""
    name, store = plain_name(name), call.app.store
    try:
        reading = await asyncio.to_thread(read, name, data)
        session = await store.sessions.open(call.place, utc_now())
        document, replaced = await store.documents.attach(
            reading, call.place.scope, utc_now(), session_id=session.id
        )
    except Refused as refusal:
        why = explained(refusal.reason, call.say)
        return Reply(call.say("docs.refused", name=clipped(name, _NAME_CHARS), why=why)), False
    if keeps := call.argument == "keep":
        document = await store.documents.keep(document, scopes=[call.place.scope]) or document
    key = "docs.received_and_kept" if document.kept else "docs.received"
    lines = [call.say(key, name=_name(document), size=size_of(document, call.say))]
    if replaced:
        lines.append(call.say("docs.replaced"))
    if reading.blank_pages:
        lines.append(unread_pages(reading, call.say))
    if keeps and not document.kept:
        question = _name_is_taken(call, document)
        return Reply("\n".join([*lines, question.text]), question.buttons), True
    keep = call.button("docs.keep", f"/docs keep {_handle(document)}")
    return Reply("\n".join(lines), () if document.kept else ((keep,),)), True


async def docs(call: Call) -> Reply:
    """`/docs [PAGE]`, `/docs keep HANDLE [replace|both]` or `/docs remove HANDLE [yes]`."""
    store, scopes = call.app.store.documents, call.writable
    items = await store.listed(scopes=scopes)
    action, handle, answer, *_ = *call.argument.split(), "", "", ""
    if action.lower() == "add":
        return Reply(call.say("docs.how_to_add"))
    if action not in ("keep", "remove") or not handle:
        return _listing(call, items, number_in(action))
    if not (item := next((each for each in items if _handle(each) == handle), None)):
        return Reply(call.say("docs.gone"))
    page = items.index(item) // _PAGE + 1
    to_list = ((call.button("docs.list", f"/docs {page}"),),)
    if action == "keep":
        if isinstance(item, Document):
            if not (item := await store.keep(item, scopes=scopes, if_taken=_CHOICES.get(answer))):
                return Reply(call.say("docs.gone"))
            if not item.kept:
                return _name_is_taken(call, item)
        return Reply(call.say("docs.kept", name=_name(item)), to_list)
    if answer != "yes":
        key = "docs.confirm_folder" if isinstance(item, Folder) else "docs.confirm"
        yes = call.button("docs.yes", f"/docs remove {handle} yes")
        no = call.button("docs.no", f"/docs {page}")
        return Reply(call.say(key, name=_name(item)), ((yes, no),))
    key = "docs.removed" if await store.remove(item, scopes=scopes) else "docs.removed_but_busy"
    return Reply(call.say(key, name=_name(item)), to_list)


def described(item: Folder | Document, say: Texts) -> str:
    if isinstance(item, Folder):
        return say("docs.folder", count=item.files)
    return size_of(item, say) if item.kept else say("docs.attachment", size=size_of(item, say))


def size_of(document: Document, say: Texts) -> str:
    if document.pages:
        return say("docs.pages", count=document.pages)
    return say("docs.lines", count=document.lines)


def explained(reason: Refusal, say: Texts) -> str:
    return say(f"unreadable.{reason}", limit=MAX_DOCUMENT_BYTES >> 20)


def unread_pages(reading: Reading, say: Texts) -> str:
    return say("docs.blank_pages", pages=ranges(reading.blank_pages, _MAX_RANGES))


def _name_is_taken(call: Call, document: Document) -> Reply:
    command = f"/docs keep {_handle(document)}"
    buttons = tuple(call.button(f"docs.keep_{each}", f"{command} {each}") for each in _CHOICES)
    return Reply(call.say("docs.name_taken", name=_name(document)), (buttons,))


def _listing(call: Call, items: Sequence[Folder | Document], wanted: int | None) -> Reply:
    if not items:
        return Reply(call.say("docs.none"))
    page, buttons = Page.of(wanted, len(items), _PAGE), list[Button]()
    lines = [call.say("docs.page", page=page.number, pages=page.count), ""]
    for number, item in list(enumerate(items, 1))[page.items]:
        lines.append(f"{number}. {_name(item)} · {described(item, call.say)}")
        handle = _handle(item)
        if isinstance(item, Document) and not item.kept:
            buttons.append(call.button("docs.keep_nth", f"/docs keep {handle}", number=number))
        buttons.append(call.button("docs.remove_nth", f"/docs remove {handle}", number=number))
    return Reply("\n".join(lines), (*in_rows(buttons), *page.buttons(call, "/docs")))


def _handle(item: Folder | Document) -> str:
    return f"{'f' if isinstance(item, Folder) else 'd'}{item.id}"


def _name(item: Folder | Document) -> str:
    return clipped(item.path if isinstance(item, Folder) else item.name, _NAME_CHARS)
