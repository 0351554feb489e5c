"""Takes in a file that was sent to a chat, and lists, reuses, keeps and removes documents."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from bot.commands.call import Button, Call, Reply, clipped, in_rows, number_in
from bot.commands.paging import Page
from bot.locales import Texts
from bot.reports.files import explained
from bot.reports.turns import ranges
from router_core.documents.reading import plain_name
from router_core.types.files import Attached, Document, Doubt, Folder, ParsedFile, Refusal, Refused
from router_core.usecases.documents import IfTaken, require_sender

_PAGE = 8
_NAME_CHARS = 120
_MAX_RANGES = 15
_CHOICES: dict[str, IfTaken] = {"replace": "replace", "both": "both"}


async def receive(call: Call, name: str, data: bytes) -> tuple[Reply, str | None]:
    """A receipt and the name under which the file is stored, or a refusal and None."""
    name, keeps = plain_name(name), call.argument == "keep"
    try:
        attached = await call.use_cases.documents.attach(call, name, data, keeps=keeps)
    except Refused as refusal:
        why = explained(refusal.reason, call.say)
        return Reply(call.say("docs.refused", name=clipped(name, _NAME_CHARS), why=why)), None
    return receipt(call, attached, keeps=keeps), attached.document.name


def receipt(call: Call, attached: Attached, *, keeps: bool) -> Reply:
    reading, document = attached.reading, attached.document
    key = "docs.received_and_kept" if document.kept else "docs.received"
    lines = [call.say(key, name=_name(document), size=size_of(document, call.say))]
    if attached.replaced:
        lines.append(call.say("docs.replaced"))
    if reading.had_key:
        lines.append(call.say("docs.key_left_out"))
    lines += page_notes(reading, call.say)
    if keeps and not document.kept:
        is_own = call.may_change(document.author)
        question = _name_is_taken(call, document) if is_own else Reply(call.say("docs.not_yours"))
        return Reply("\n".join([*lines, question.text]), question.buttons)
    keep = call.button("docs.keep", f"/docs keep {_handle(document)}")
    return Reply("\n".join(lines), () if document.kept else ((keep,),))


async def docs(call: Call) -> Reply:
    """`/docs [PAGE]`, or `use HANDLE`, `keep HANDLE [replace|both]` or `remove HANDLE [yes]`."""
    documents = call.use_cases.documents
    items = await documents.listed(call)
    action, handle, answer, *_ = *call.argument.split(), "", "", ""
    if action.lower() == "add":
        return Reply(call.say("docs.how_to_add"))
    if action not in ("use", "keep", "remove") or not handle:
        return _listing(call, items, number_in(action), await documents.open_session_id(call))
    if not (item := next((each for each in items if _handle(each) == handle), None)):
        return Reply(call.say("docs.gone"))
    require_sender(call, item)
    if action == "use" and isinstance(item, Document) and not item.kept:
        item, replaced = await documents.attach_again(call, item)
        text = call.say("docs.in_use", name=_name(item))
        return Reply(f"{text}\n{call.say('docs.replaced')}" if replaced else text)
    page = items.index(item) // _PAGE + 1
    to_list = ((call.button("docs.list", f"/docs {page}"),),)
    if action != "remove":
        if isinstance(item, Document):
            item = await documents.keep(call, item, _CHOICES.get(answer))
            if not item.kept:
                return _name_is_taken(call, item)
        return Reply(call.say("docs.kept", name=_name(item)), to_list)
    if answer != "yes":
        key = "docs.confirm_folder" if isinstance(item, Folder) else "docs.confirm"
        yes = call.button("docs.yes", f"/docs remove {handle} yes")
        no = call.button("docs.no", f"/docs {page}")
        return Reply(call.say(key, name=_name(item)), ((yes, no),))
    key = "docs.removed" if await documents.remove(call, item) else "docs.removed_but_busy"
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


def page_notes(reading: ParsedFile, say: Texts) -> list[str]:
    """Which pages were read by OCR, and which were not read or may be misread, and why."""
    by_ocr = ranges(reading.ocr_pages, _MAX_RANGES)
    notes = [say("docs.ocr_pages", pages=by_ocr)] if by_ocr else []
    notes += unread_pages(reading.unread_pages, say)
    return notes + doubtful_pages(reading.doubtful_pages, say)


def doubtful_pages(by_cause: Mapping[Doubt, Sequence[int]], say: Texts) -> list[str]:
    return [
        say("docs.doubtful_pages", pages=ranges(pages, _MAX_RANGES), why=say(f"doubt.{cause}"))
        for cause, pages in by_cause.items()
    ]


def unread_pages(by_reason: Mapping[Refusal, Sequence[int]], say: Texts) -> list[str]:
    return [
        say("docs.unread_pages", pages=ranges(pages, _MAX_RANGES), why=explained(reason, say))
        for reason, pages in by_reason.items()
    ]


def _name_is_taken(call: Call, document: Document) -> Reply:
    command = f"/docs keep {_handle(document)}"
    buttons = tuple(call.button(f"docs.keep_{each}", f"{command} {each}") for each in _CHOICES)
    return Reply(call.say("docs.name_taken", name=_name(document)), (buttons,))


def _listing(
    call: Call, items: Sequence[Folder | Document], wanted: int | None, session_id: int | None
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
            if not session_id or session_id != item.session_id:
                buttons.append(call.button("docs.use_nth", f"/docs use {handle}", number=number))
            buttons.append(call.button("docs.keep_nth", f"/docs keep {handle}", number=number))
        buttons.append(call.button("docs.remove_nth", f"/docs remove {handle}", number=number))
        lines.append(f"{number}. {_name(item)} · {about}")
    return Reply("\n".join(lines), (*in_rows(buttons), *page.buttons(call, "/docs")))


def _handle(item: Folder | Document) -> str:
    return f"{'f' if isinstance(item, Folder) else 'd'}{item.id}"


def _name(item: Folder | Document) -> str:
    return clipped(item.path if isinstance(item, Folder) else item.name, _NAME_CHARS)
