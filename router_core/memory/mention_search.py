"""Finds the messages and the passages of files that repeat a fact."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterable, Sequence, Sized
from datetime import datetime

from router_core.memory.facts import FactMemory
from router_core.memory.history.search import History
from router_core.memory.mentions import (
    FactPattern,
    follow_up_answers,
    values_of,
)
from router_core.store import Store
from router_core.store.mentions import FilePassage, Reach
from router_core.text.rarity import rarity
from router_core.text.thesaurus import synonyms
from router_core.text.words import sentences, stem, terms
from router_core.types import (
    ArchivedMessage,
    Author,
    Fact,
    Scope,
)

_RARE_IN_ARCHIVE = 12
_TELLING = 0.7
_FOLLOWING_MESSAGES = 7


class MentionSearch:
    def __init__(self, store: Store, memory: FactMemory, history: History) -> None:
        self._store = store
        self._mentions = store.mentions
        self._memory = memory
        self._history = history

    async def patterns(
        self, texts: Iterable[str], fact_text: str, scope: Scope, reach: Reach
    ) -> list[FactPattern]:
        async def holding(stems: set[str]) -> Sized:
            [ids] = await self._mentions.postings("message_words", [stems])
            return await self._mentions.messages(ids, reach)

        return [await self._pattern(text, fact_text, scope, reach, holding) for text in texts]

    async def passages(
        self, texts: Iterable[str], fact_text: str, scope: Scope, reach: Reach
    ) -> list[FilePassage]:
        async def holding(stems: set[str]) -> Sized:
            [ids] = await self._mentions.postings("passage_words", [stems])
            return await self._mentions.passages(ids, reach)

        patterns = [await self._pattern(text, fact_text, scope, reach, holding) for text in texts]
        ids = await self.rows_with("passage_words", patterns, _any_among(patterns))
        passages = await self._mentions.passages(ids, reach)
        return await asyncio.to_thread(
            lambda: [each for each in passages if any(one.is_in(each.text) for one in patterns)]
        )

    async def _pattern(
        self,
        text: str,
        fact_text: str,
        scope: Scope,
        reach: Reach,
        holding: Callable[[set[str]], Awaitable[Sized]],
    ) -> FactPattern:
        fact_index, own = await self._memory.fact_index([scope]), terms(fact_text)
        identifiers: set[str] = set()
        for word in values_of(text):
            if fact_index.count_with(stem(word)) <= (stem(word) in own):
                spellings = {stem(word), *await self._history.spellings(word, scopes=reach.scopes)}
                is_a_code = word[0].isdigit() and len(word) > 5
                # A name that fills the archive is what the fact is about, and no secret of its own.
                if is_a_code or len(await holding(spellings)) <= _RARE_IN_ARCHIVE:
                    identifiers |= spellings
        return FactPattern.of(text, identifiers)

    async def messages(
        self, patterns: Sequence[FactPattern], reach: Reach
    ) -> list[ArchivedMessage]:
        is_among = _any_among(patterns)

        def repeats(message: ArchivedMessage) -> bool:
            if message.author is Author.SUMMARY:  # it is written again, so any likeness is enough
                return any(is_among(terms(part)) for part in sentences(message.text))
            return any(pattern.is_in(message.text) for pattern in patterns)

        ids = await self.rows_with("message_words", patterns, is_among)
        messages = await self._mentions.messages(ids, reach)
        return await asyncio.to_thread(lambda: list(filter(repeats, messages)))

    async def rows_with(
        self, index: str, patterns: Sequence[FactPattern], is_enough: Callable[[set[str]], bool]
    ) -> list[int]:
        """The rows of a word index that have enough of the patterns' words."""
        wanted = list({term for each in patterns for term in (*each.weights, *each.identifiers)})
        postings = await self._mentions.postings(index, [synonyms(term) for term in wanted])

        def likely() -> list[int]:
            stems = defaultdict[int, set[str]](set)
            for term, ids in zip(wanted, postings, strict=True):
                for number in ids:
                    stems[number].add(term)
            return [number for number, held in stems.items() if is_enough(held)]

        return await asyncio.to_thread(likely)

    async def follow_ups(
        self, messages: Sequence[ArchivedMessage], text: str
    ) -> tuple[list[ArchivedMessage], list[ArchivedMessage]]:
        """The answers after them that surely are about the text, and those that only may be."""
        sure, doubtful = list[ArchivedMessage](), list[ArchivedMessage]()
        for message in {each for each in messages if each.author is not Author.SUMMARY}:
            later = await self._store.archive.after(
                message.id, _FOLLOWING_MESSAGES, scopes=[message.scope]
            )
            for answer, is_sure in follow_up_answers(later, terms(text)):
                (sure if is_sure else doubtful).append(answer)
        return sure, doubtful

    async def answers_repeating(
        self, fact: Fact, stems: Iterable[str], reach: Reach
    ) -> list[ArchivedMessage]:
        """The answers with a telling word of a fact that every prompt held."""
        if not (fact.pinned or (fact.about.is_personal and fact.scope in reach.whole)):
            return []
        rare = sorted((each for each in stems if rarity(each) >= _TELLING), key=rarity)[-2:]
        postings = await self._mentions.postings("message_words", [synonyms(each) for each in rare])
        answers = await self._mentions.messages(
            {number for ids in postings for number in ids}, Reach(answers=reach.whole)
        )
        return [each for each in answers if each.at >= fact.created_at]

    async def answers_with(
        self, words: Iterable[str], scopes: Collection[Scope], since: datetime
    ) -> list[ArchivedMessage]:
        """The answers from that time on that hold one of the words, if few do."""
        postings = await self._mentions.postings("message_words", [{stem(each)} for each in words])
        found: list[ArchivedMessage] = []
        for ids in postings:
            holding = await self._mentions.messages(ids, Reach(answers=[*scopes]))
            if len(holding) <= _RARE_IN_ARCHIVE:
                found += [each for each in holding if each.at >= since]
        return found


def _any_among(patterns: Sequence[FactPattern]) -> Callable[[Collection[str]], bool]:
    return lambda stems: any(pattern.is_among(stems) for pattern in patterns)
