"""Takes in a file that was sent to a chat, and lists, reuses, keeps and removes documents."""

import asyncio
from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from bot.commands.call import Button, Call, Reply, in_rows, number_in
from bot.commands.outcomes import clipped
from bot.commands.paging import Page
from bot.locales import Texts
from bot.reports.turns import ranges
from router_core.documents.reading import MAX_DOCUMENT_BYTES, plain_name, read
from router_core.types import Session, utc_now
from router_core.types.files import Document, Folder, ParsedFile, Refusal, Refused

_PAGE = 8
_NAME_CHARS = 120
_MAX_RANGES = 15
_CHOICES: dict[str, Literal["replace", "both"]] = {"replace": "replace", "both": "both"}


async def receive(call: Call, name: str, data: bytes) -> tuple[Reply, str | None]:
    """A receipt and the name under which the file is stored, or a refusal and None."""
    name, store = plain_name(name), call.app.store
    try:
        reading = await asyncio.to_thread(read, name, data)
        session = await store.sessions.open(call.chat, utc_now())
        document, replaced = await store.documents.attach(
            reading,
            call.chat.scope,
            utc_now(),
            session_id=session.id,
            author=call.chat.person,
            may_change=call.may_change,
        )
    except Refused as refusal:
        why = explained(refusal.reason, call.say)
        return Reply(call.say("docs.refused", name=clipped(name, _NAME_CHARS), why=why)), None
    keeps, is_own = call.argument == "keep", call.may_change(document.author)
    if keeps and is_own:
        kept = await store.documents.keep(
            document, scopes=[call.chat.scope], may_change=call.may_change
        )
        document = kept or document
    key = "docs.received_and_kept" if document.kept else "docs.received"
    lines = [call.say(key, name=_name(document), size=size_of(document, call.say))]
    if replaced:
        lines.append(call.say("docs.replaced"))
    if reading.had_key:
        lines.append(call.say("docs.key_left_out"))
    if reading.blank_pages:
        lines.append(unread_pages(reading, call.say))
    if keeps and not document.kept:
        question = _name_is_taken(call, document) if is_own else Reply(call.say("docs.not_yours"))
        return Reply("\n".join([*lines, question.text]), question.buttons), document.name
    keep = call.button("docs.keep", f"/docs keep {_handle(document)}")
    return Reply("\n".join(lines), () if document.kept else ((keep,),)), document.name


async def docs(call: Call) -> Reply:
    """`/docs [PAGE]`, or `use HANDLE`, `keep HANDLE [replace|both]` or `remove HANDLE [yes]`."""
    store, scopes = call.app.store.documents, call.writable
    items = await store.listed(scopes=scopes)
    action, handle, answer, *_ = *call.argument.split(), "", "", ""
    if action.lower() == "add":
        return Reply(call.say("docs.how_to_add"))
    if action not in ("use", "keep", "remove") or not handle:
        session = await call.app.store.sessions.find(call.chat)
        return _listing(call, items, number_in(action), session)
    if not (item := next((each for each in items if _handle(each) == handle), None)):
        return Reply(call.say("docs.gone"))
    if not call.may_change(item.author if isinstance(item, Document) else None):
        return Reply(call.say("docs.not_yours"), manner="toast")
    if action == "use" and isinstance(item, Document) and not item.kept:
        return await _use(call, item)
    page = items.index(item) // _PAGE + 1
    to_list = ((call.button("docs.list", f"/docs {page}"),),)
    if action != "remove":
        if isinstance(item, Document):
            item = await store.keep(
                item, scopes=scopes, may_change=call.may_change, if_taken=_CHOICES.get(answer)
            )
            if not item:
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
    if document.unit == "rows":
        return say("docs.rows", count=document.unit_count)
    return say("docs.lines", count=document.lines)


def explained(reason: Refusal, say: Texts) -> str:
    return say(f"unreadable.{reason}", limit=MAX_DOCUMENT_BYTES >> 20)


def unread_pages(reading: ParsedFile, say: Texts) -> str:
    return say("docs.blank_pages", pages=ranges(reading.blank_pages, _MAX_RANGES))


async def _use(call: Call, attachment: Document) -> Reply:
    store, now = call.app.store, utc_now()
    session = await store.sessions.open(call.chat, now)
    attached = await store.documents.attach_again(
        attachment, call.chat.scope, now, session_id=session.id, may_change=call.may_change
    )
    if not attached:
        return Reply(call.say("docs.gone"))
    document, replaced = attached
    text = call.say("docs.in_use", name=_name(document))
    return Reply(f"{text}\n{call.say('docs.replaced')}" if replaced else text)


def _name_is_taken(call: Call, document: Document) -> Reply:
    command = f"/docs keep {_handle(document)}"
    buttons = tuple(call.button(f"docs.keep_{each}", f"{command} {each}") for each in _CHOICES)
    return Reply(call.say("docs.name_taken", name=_name(document)), (buttons,))


def _listing(
    call: Call, items: Sequence[Folder | Document], wanted: int | None, session: Session | None
) -> Reply:
    if not items:
        return Reply(call.say("docs.none"))
    page, buttons = Page.of(wanted, len(items), _PAGE), list[Button]()
    lines = [call.say("docs.page", page=page.number, pages=page.count), ""]
    for number, item in list(enumerate(items, 1))[page.items]:
        about, handle = described(item, call.say), _handle(item)
        if isinstance(item, Document) and not item.kept:
            at = datetime.fromisoformat(item.added_at).astimezone(call.zone)
            about = call.say("docs.sent_on", about=about, at=at)
            if not (session and session.id == item.session_id):
                buttons.append(call.button("docs.use_nth", f"/docs use {handle}", number=number))
            buttons.append(call.button("docs.keep_nth", f"/docs keep {handle}", number=number))
        buttons.append(call.button("docs.remove_nth", f"/docs remove {handle}", number=number))
        lines.append(f"{number}. {_name(item)} · {about}")
    return Reply("\n".join(lines), (*in_rows(buttons), *page.buttons(call, "/docs")))


def _handle(item: Folder | Document) -> str:
    return f"{'f' if isinstance(item, Folder) else 'd'}{item.id}"


def _name(item: Folder | Document) -> str:
    return clipped(item.path if isinstance(item, Folder) else item.name, _NAME_CHARS)
