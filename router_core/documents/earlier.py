"""Finds a file that was sent in another conversation, when a question refers to it.

It was sent for one occasion, so it needs more evidence than what was kept.
"""

from collections.abc import Awaitable, Callable, Sequence

from router_core.documents import focus
from router_core.documents.search import Hit, on_the_subject, referred_to
from router_core.types import DocumentPassage
from router_core.types.files import Document


async def sent_earlier(
    question: str,
    earlier: Sequence[Document],
    at_hand: Sequence[Document],
    search: Callable[[], Awaitable[list[Hit]]],
    *,
    looks_back: bool,
) -> tuple[list[Document], list[DocumentPassage]]:
    """The file that the question names, or else passages to quote.

    `at_hand` are the documents of this conversation or the knowledge base that it may be about.
    """
    if named := focus.named(question, earlier)[:1]:
        return named, []
    # Last month's log would only mislead about today's fault.
    wants_logs = focus.points_at_a_file(question)
    usable = {each.id: each for each in earlier if wants_logs or not each.is_log}
    refers = focus.cites_a_source(question) or (looks_back and focus.is_personal(question))
    if titled := focus.by_title(question, [*at_hand, *usable.values()]):
        if titled in at_hand:
            return [], []
        # In "should I lease a car?" the title's word is there by chance.
        if refers or focus.calls_it_a_thing(question, titled):
            return [titled], []
    if not (refers and usable):
        return [], []
    hits = [hit for hit in await search() if hit.passage.document.document_id in usable]
    return [], on_the_subject(question, hits) if at_hand else referred_to(hits)
