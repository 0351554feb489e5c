"""The documents that a turn may consult, and their upkeep."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import replace

from router_core.documents import focus as mentions
from router_core.documents.folders import FolderWatcher
from router_core.documents.search import Search, matching, on_the_subject
from router_core.documents.selection import Selection, spread
from router_core.documents.spans import measure
from router_core.inference.embedder import BATCH, Embedder, Vectors
from router_core.retrieval.calibration import Calibration
from router_core.retrieval.vectors import quantise
from router_core.store import Store
from router_core.store.passages import DocumentFilter
from router_core.text.words import words
from router_core.types import OWNER, DocumentPassage, Exchange, Recalled, Scope, utc_now
from router_core.types.files import Document, Refusal

log = logging.getLogger(__name__)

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
        self._away: set[int] = set()
        self._skipped: set[tuple[str, Refusal]] = set()
        self._measuring = asyncio.Lock()
        self.watcher = FolderWatcher(self._store)

    async def retrieve(
        self,
        question: str,
        vector: Vectors | None,
        *,
        scopes: Sequence[Scope],
        session_id: int,
        earlier: Sequence[Exchange],
        follows: bool,
        is_thanks: bool,
        tokens: int,
    ) -> Recalled:
        """Best first. Unless a document is in focus, only what is clearly on the subject."""
        view = DocumentFilter(scopes, session_id)
        if not (size := await self._index.size(view)):
            return Recalled()
        await self._measure_missing()
        question = _without_paste(question)
        last = earlier[-1] if earlier else None
        named = await self._named(question, view)
        fresh = await self._store.attachments(view, last.at if last else None)
        used = await self._store.by_id(last.document_ids, view) if last and follows else []
        used = [each for each in used if not mentions.is_hidden(each, [*named, *fresh])]
        focus = list(dict.fromkeys([*named, *fresh, *used]))
        if not focus and mentions.points_at_a_file(question):
            focus = named = (await self._store.attachments(view))[:1]

        clear: list[DocumentPassage] = []
        if not named:  # the talk may have moved on from what is in focus
            clear = on_the_subject(question, await self._search.hits(question, vector, view, size))
        if not (focus or is_thanks):
            focus = await self._still_in_use(question, earlier, clear, view)
        ids = {each.id for each in focus}
        elsewhere = [each for each in clear if each.citation.document_id not in ids]

        quota = Selection(tokens if focus else min(tokens, _UNASKED_TOKENS))
        # What was asked for by name is never crowded out by the rest.
        quotable = focus[:_MAX_IN_FOCUS]
        for group in (quotable[: len(named)], quotable[len(named) :]):
            long = [each for each in group if not await self._take_whole(each, quota, view)]
            for done, document in enumerate(long):
                part = Selection(quota.left // (len(long) - done) * (3 if elsewhere else 4) // 4)
                before = _without_paste(last.question) if last and document in used else ""
                await self._take_parts(document, question, before, vector, part, view)
                quota.take_all(part.taken)
        quota.take(elsewhere, _UNASKED_TOKENS, _UNASKED_PASSAGES)
        return Recalled(documents=(*quota.taken,), in_focus=tuple(each.extent for each in focus))

    async def search(
        self, query: str, vector: Vectors | None, *, scopes: Sequence[Scope], session_id: int
    ) -> list[DocumentPassage]:
        """Best first, for somebody who is looking."""
        view = DocumentFilter(scopes, session_id)
        if not (size := await self._index.size(view)):
            return []
        await self._measure_missing()
        hits = await self._search.hits(query, vector, view, size)
        return [hit.passage for hit in hits if hit.coverage >= 0.3 or hit.similarity >= 0.6]

    async def embed_missing(self, batch: int = BATCH) -> int:
        """Give vectors to the next passages that have none from this embedder. Gives how many."""
        model = self._embedder.model
        texts = await self._index.without_vector(model, batch) if model else {}
        if not texts or (vectors := await self._embedder.documents(list(texts.values()))) is None:
            return 0
        await self._index.put_vectors(model, dict(zip(texts, map(quantise, vectors), strict=True)))
        return len(texts)

    async def sync_folders(self) -> None:
        await self._store.sweep(utc_now())
        await self._measure_missing()
        # Not a former owner's: they keep what was read, and get no new files from this machine.
        for folder in await self._store.folders(scopes=[OWNER]):
            report = await self.watcher.sync(folder)
            for name, reason in report.skipped.items():
                if (name, reason) in self._skipped:
                    continue
                self._skipped.add((name, reason))
                if reason is Refusal.PRIVATE_KEY:
                    log.warning("%s holds a private key, so it is not read.", name)
                elif name in report.removed or reason is not Refusal.UNKNOWN_TYPE:
                    log.warning("%s is not read (%s). `strelka docs add` says why.", name, reason)
            if not report.is_away:
                self._away.discard(folder.id)
            elif folder.files and folder.id not in self._away:
                self._away.add(folder.id)
                log.warning(
                    "%s is empty or cannot be read, so its documents stay as they were. "
                    "Mount it, or run `strelka docs remove` on it.",
                    folder.path,
                )

    async def _named(self, question: str, view: DocumentFilter) -> list[Document]:
        return mentions.named(question, await self._store.titled_in(words(question), view))

    async def _still_in_use(
        self,
        question: str,
        earlier: Sequence[Exchange],
        on_subject: Sequence[DocumentPassage],
        view: DocumentFilter,
    ) -> list[Document]:
        """The documents of earlier turns that the question may be about, though it names none."""
        if not (quoted := {number for turn in earlier for number in turn.document_ids}):
            return []
        attached = [each for each in await self._store.attachments(view) if each.id in quoted]
        recent = earlier[-_RECENT_TURNS:]
        named = await self._named("\n".join(_without_paste(t.question) for t in recent), view)
        sharing_words = []
        for document in list(dict.fromkeys(attached + named))[:_MAX_IN_FOCUS]:
            within = replace(view, only=document.id)
            hits = await self._search.hits(question, None, within, document.passage_count)
            if any(mentions.has_words_of(hit.passage, hit.coverage) for hit in hits):
                sharing_words.append(document)
        if sharing_words or on_subject or mentions.is_general(question):
            return sharing_words
        # "How many rows are there?" shares no word with a table, so a doubt counts.
        candidates = dict.fromkeys(await self._store.attached_in_window(view) + named)
        latest = next((turn.document_ids for turn in reversed(recent) if turn.document_ids), ())
        return [each for each in candidates if each.id in latest]

    async def _measure_missing(self) -> None:
        """The documents that an earlier release stored."""
        async with self._measuring:
            while documents := await self._store.unmeasured():
                measures = {}
                for each in documents:
                    chunks = await self._index.chunks(each)
                    measures[each.id] = await asyncio.to_thread(
                        measure, each.name, chunks, each.lines, each.pages
                    )
                await self._store.put_measures(measures)

    async def _take_whole(self, document: Document, quota: Selection, view: DocumentFilter) -> bool:
        return document.chars <= _MAX_CHARS_PER_TOKEN * quota.left and quota.take_all(
            await self._index.at(document, range(document.passage_count), view)
        )

    async def _take_parts(
        self,
        document: Document,
        question: str,
        earlier: str,
        vector: Vectors | None,
        quota: Selection,
        view: DocumentFilter,
    ) -> None:
        view, count = replace(view, only=document.id), document.passage_count
        matches = matching(await self._search.hits(question, vector, view, count))
        if earlier:  # "and when?" means little by itself
            both = await self._search.hits(f"{earlier}\n{question}", None, view, count)
            matches = [*matches[:1], *matching(both)[:2], *matches[1:]]
        if document.is_log:
            ends = await self._index.at(document, [0, *range(count - 1, count - 5, -1)], view)
            quota.take_from_log(matches, await self._index.alarms(document, view), ends)
        elif mentions.wants_overview(question) or not matches:
            quota.take(matches, quota.left / 4)
            quota.take(await self._index.at(document, spread(count, 64), view))
        else:
            # An answer may run over the cut, and the start says what the document is.
            best = matches[0].position
            around = await self._index.at(document, [best + 1, best - 1, 0], view)
            quota.take([*matches[:3], *around, *matches[3:8]])


def _without_paste(question: str) -> str:
    """The question stands before a paste or after it."""
    half = _QUESTION_CHARS // 2
    return question if len(question) <= 2 * half else f"{question[:half]}\n{question[-half:]}"
