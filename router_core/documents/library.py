"""Finds the passages of documents to quote for a question, and keeps their index current."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from router_core.documents import focus
from router_core.documents.earlier import sent_earlier
from router_core.documents.folders import FolderWatcher
from router_core.documents.search import Hit, Search, matching, needs_meaning, on_the_subject
from router_core.documents.selection import Selection, spread
from router_core.documents.spans import find_spans
from router_core.inference.embedder import BATCH, Embedder, LazyVector, Vectors
from router_core.retrieval.calibration import Calibration
from router_core.retrieval.vectors import embed_batch
from router_core.store import Store
from router_core.store.passages import DocumentFilter
from router_core.text.words import ends, words
from router_core.types import DocumentPassage, Exchange, Recalled, Scope
from router_core.types.files import Document

_UNASKED_PASSAGES = 4
_UNASKED_TOKENS = 1000
_MAX_IN_FOCUS = 10
_RECENT_TURNS = 3
_MAX_CHARS_PER_TOKEN = 8
_QUESTION_CHARS = 1000


class DocumentLibrary:
    def __init__(self, store: Store, embedder: Embedder, calibration: Calibration) -> None:
        self._store, self._index = store.documents, store.documents.index
        self._embedder = embedder
        self._search = Search(self._index, embedder.model, calibration)
        self._adding_spans = asyncio.Lock()
        self.watcher = FolderWatcher(self._store)

    async def retrieve(
        self,
        question: str,
        vector: LazyVector,
        *,
        scopes: Sequence[Scope],
        session_id: int,
        earlier: Sequence[Exchange],
        follows: bool,
        is_thanks: bool,
        looks_back: bool = False,
        tokens: int,
    ) -> Recalled:
        """The passages to quote, best first, and the documents that the question is about."""
        here = DocumentFilter(scopes, session_id)
        view = replace(here, with_earlier=True)
        if not (size := await self._size(view)):
            return Recalled()
        question, last = ends(question, _QUESTION_CHARS), earlier[-1] if earlier else None
        named = await self._named(question, here)
        fresh = await self._store.attachments(view, last.at if last else None)
        used = await self._store.by_id(last.document_ids, view) if last and follows else []
        used = [each for each in used if not focus.is_shadowed(each, named + fresh)]
        if not (named or fresh or used) and focus.points_at_a_file(question):
            named = (await self._store.attachments(view))[:1]
        hits = [] if named else await self._search.hits(question, None, here, size)
        if not named and self._embedder.model and needs_meaning(question, hits):
            hits = await self._by_meaning(question, vector, here, size)
        relevant, in_focus = on_the_subject(question, hits), [*dict.fromkeys(named + fresh + used)]
        if not (in_focus or is_thanks):
            in_focus = await self._still_in_use(question, earlier, bool(relevant), view)
        if not (named or fresh or is_thanks) and (
            old := await self._store.attached_elsewhere(view)
        ):
            found = await self._store.by_id({e.document.document_id for e in relevant}, view)
            search = partial(self._by_meaning, question, vector, view, size)
            named, more = await sent_earlier(
                question, old, in_focus + found, search, looks_back=looks_back
            )
            in_focus, relevant = [*dict.fromkeys(named + in_focus)], relevant + more
        sizes = tuple(each.size for each in in_focus)
        elsewhere = [each for each in relevant if each.document not in sizes]

        chosen = Selection(tokens if in_focus else min(tokens, _UNASKED_TOKENS))
        quotable = in_focus[:_MAX_IN_FOCUS]
        # The named documents go first, so that the others cannot crowd them out.
        for group in (quotable[: len(named)], quotable[len(named) :]):
            long = [each for each in group if not await self._take_whole(each, chosen, view)]
            for done, document in enumerate(long):
                part = Selection(chosen.left // (len(long) - done) * (3 if elsewhere else 4) // 4)
                before = ends(last.question, _QUESTION_CHARS) if last and document in used else ""
                await self._take_parts(document, question, before, vector, part, view)
                chosen.take_all(part.taken)
        chosen.take(elsewhere, _UNASKED_TOKENS, _UNASKED_PASSAGES)
        return Recalled(documents=tuple(chosen.taken), in_focus=sizes)

    async def search(
        self, query: str, vector: Vectors | None, *, scopes: Sequence[Scope], session_id: int
    ) -> list[DocumentPassage]:
        """The passages that match an explicit search, best first."""
        view = DocumentFilter(scopes, session_id, with_earlier=True)
        if not (size := await self._size(view)):
            return []
        hits = await self._search.hits(query, vector, view, size)
        return [hit.passage for hit in hits if hit.is_likely]

    async def sharing_words(self, question: str, view: DocumentFilter) -> list[int]:
        """The ids of the documents that have any of the question's words, best first."""
        size = await self._size(view)
        hits = await self._search.hits(question, None, view, size) if size else []
        return [hit.passage.citation.document_id for hit in hits]

    async def embed_missing(self, batch: int = BATCH) -> int:
        """Embeds the next passages that have no vector from this model. Returns how many."""
        model = self._embedder.model
        texts = await self._index.without_vector(model, batch) if model else {}
        return await embed_batch(self._embedder, texts, self._index.put_vectors)

    async def warm(self, scopes: Sequence[Scope]) -> None:
        if dimensions := self._embedder.dimensions:
            await self._search.warm(scopes, dimensions)

    async def sync_folders(self) -> None:
        await self._add_missing_spans()
        await self.watcher.sync_all()

    async def _by_meaning(
        self, question: str, vector: LazyVector, view: DocumentFilter, size: int
    ) -> list[Hit]:
        return await self._search.hits(question, await vector.get(), view, size)

    async def _size(self, view: DocumentFilter) -> int:
        """The number of passages in view, once all of them can be quoted."""
        if size := await self._index.size(view):
            await self._add_missing_spans()
        return size

    async def _named(self, question: str, view: DocumentFilter) -> list[Document]:
        return focus.named(question, await self._store.titled_in(words(question), view))

    async def _still_in_use(
        self, question: str, earlier: Sequence[Exchange], has_hits: bool, view: DocumentFilter
    ) -> list[Document]:
        """The documents of earlier turns that the question may be about, though it names none."""
        if not (quoted := {number for turn in earlier for number in turn.document_ids}):
            return []
        cited = await self._store.by_id(quoted, view)
        attached = [each for each in cited if each.session_id == view.session_id or not each.kept]
        recent = earlier[-_RECENT_TURNS:]
        named = await self._named(
            "\n".join(ends(t.question, _QUESTION_CHARS) for t in recent),
            replace(view, with_earlier=False),
        )
        documents = list(dict.fromkeys(attached + named))[:_MAX_IN_FOCUS]
        sharing_words = [each for each in documents if await self._shares(question, each, view)]
        if sharing_words or has_hits:
            return sharing_words
        if not focus.may_be_about_a_file(question) or focus.is_general(question):
            return []
        # "How many rows are there?" shares no word with a table, so a doubt counts, but only for a
        # few turns after the document was first quoted, named, or asked about in its own words.
        older = {number for turn in earlier[:-_RECENT_TURNS] for number in turn.document_ids}
        latest = next((turn.document_ids for turn in reversed(recent) if turn.document_ids), ())
        return [
            each
            for each in dict.fromkeys(await self._store.attached_in_window(view) + named)
            if each.id in latest
            if each.id not in older
            or each in named
            or any([await self._shares(turn.question, each, view) for turn in recent])
        ]

    async def _shares(self, question: str, document: Document, view: DocumentFilter) -> bool:
        """Whether the question has words that tie it to the document."""
        question, within = ends(question, _QUESTION_CHARS), replace(view, only=document.id)
        hits = await self._search.hits(question, None, within, document.passage_count)
        return any(focus.has_words_of(hit.passage, hit.coverage) for hit in hits)

    async def _add_missing_spans(self) -> None:
        """An earlier release stored passages without their spans and headers."""
        async with self._adding_spans:
            while documents := await self._store.without_spans():
                spans = {}
                for each in documents:
                    chunks = await self._index.chunks(each)
                    spans[each.id] = await asyncio.to_thread(
                        find_spans, each.name, chunks, each.lines, each.pages
                    )
                await self._store.writer.put_spans(spans)

    async def _take_whole(
        self, document: Document, chosen: Selection, view: DocumentFilter
    ) -> bool:
        return document.chars <= _MAX_CHARS_PER_TOKEN * chosen.left and chosen.take_all(
            await self._index.at(document, range(document.passage_count), view)
        )

    async def _take_parts(
        self,
        document: Document,
        question: str,
        earlier: str,
        vector: LazyVector,
        chosen: Selection,
        view: DocumentFilter,
    ) -> None:
        view, count = replace(view, only=document.id), document.passage_count
        matches = matching(await self._by_meaning(question, vector, view, count))
        if earlier:  # "and when?" means little by itself
            both = await self._search.hits(f"{earlier}\n{question}", None, view, count)
            matches = [*matches[:1], *matching(both)[:2], *matches[1:]]
        if document.is_log:
            edges = await self._index.at(document, [0, *range(count - 1, count - 5, -1)], view)
            chosen.take_from_log(matches, await self._index.errors(document, view), edges)
        elif focus.wants_overview(question) or not matches:
            chosen.take(matches, chosen.left / 4)
            chosen.take(await self._index.at(document, spread(count, 64), view))
        else:
            # An answer may run over the cut, and the start says what the document is.
            best = matches[0].position
            around = await self._index.at(document, [best + 1, best - 1, 0], view)
            chosen.take([*matches[:3], *around, *matches[3:8]])
