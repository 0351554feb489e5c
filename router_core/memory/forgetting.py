"""Finds where a fact is repeated, so that it leaves the prompts once forgotten or changed."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from router_core.memory.echoes import Imprint, without
from router_core.memory.facts import FactMemory
from router_core.memory.lexicon import is_ordinary
from router_core.memory.thesaurus import synonyms
from router_core.memory.words import terms
from router_core.store import Store
from router_core.store.erasure import Echoes
from router_core.types import GLOBAL, OWNER, Author, Change, Fact, Scope

_RARE_IN_ARCHIVE = 12


class Forgetting:
    def __init__(self, store: Store, memory: FactMemory) -> None:
        self._store = store
        self._memory = memory

    async def forget(self, fact: Fact, readable: Sequence[Scope] = ()) -> None:
        """With its earlier versions. The messages that hold it are marked, for `Erasure.erase`."""
        scopes = await self._audience(fact, readable)
        versions = await self._store.versions.of(fact.id, scopes=scopes)
        texts = {fact.text, fact.origin.quote, *(version.was.text for version in versions)}
        imprints = [await self._imprint(text, fact) for text in filter(None, texts)]
        echoes = await self._echoes(fact, imprints, scopes, lambda _: True)
        await self._store.erasure.forget(fact, echoes)

    async def outdate(self, fact: Fact, new_text: str, change: Change) -> None:
        """Before a fact is given other words. What was said stays in the archive, with its date."""
        dropped = set(terms(fact.text)) - set(terms(new_text))
        if dropped and change is not Change.MERGE:
            new = Imprint.of(new_text, set(terms(new_text)) - set(terms(fact.text)))

            def is_outdated(text: str) -> bool:
                return not dropped.isdisjoint(terms(text)) and not new.is_in(text)

            imprints, scopes = [await self._imprint(fact.text, fact)], await self._audience(fact)
            await self._store.erasure.retire(
                await self._echoes(fact, imprints, scopes, is_outdated)
            )

    async def withdraw(self, fact: Fact, readable: Sequence[Scope]) -> None:
        """Before a shared fact is made private: it leaves the windows of everybody else."""
        others = [scope for scope in await self._store.archive.scopes() if scope not in readable]
        imprints = [await self._imprint(fact.text, fact)]
        await self._store.erasure.retire(await self._echoes(fact, imprints, others, lambda _: True))

    async def _audience(self, fact: Fact, readable: Sequence[Scope] = ()) -> list[Scope]:
        if fact.scope == GLOBAL:
            return [GLOBAL, OWNER, *await self._store.archive.scopes()]
        return [fact.scope, *(scope for scope in readable if scope != GLOBAL)]

    async def _imprint(self, text: str, fact: Fact) -> Imprint:
        shelf, own = await self._memory.shelf([fact.scope]), terms(fact.text)
        odd = [
            term
            for term in terms(text)
            if len(term) >= 4 and shelf.holders(term) <= (term in own)
            if term[0].isdigit() or not is_ordinary(term)
        ]
        # A name that fills the archive is what the fact is about, and no secret of its own.
        postings = await self._store.archive_index.postings([[term] for term in odd])
        return Imprint.of(
            text,
            [
                term
                for term, ids in zip(odd, postings, strict=True)
                if ids.count(" ") < _RARE_IN_ARCHIVE or (term[0].isdigit() and len(term) > 5)
            ],
        )

    async def _echoes(
        self,
        fact: Fact,
        imprints: Sequence[Imprint],
        scopes: Sequence[Scope],
        counts: Callable[[str], bool],
    ) -> Echoes:
        def is_echo(text: str) -> bool:
            return any(imprint.is_in(text) for imprint in imprints) and counts(text)

        wanted = list({term for imprint in imprints for term in imprint.weights})
        postings = await self._store.archive_index.postings([synonyms(term) for term in wanted])
        stems = defaultdict[int, set[str]](set)
        for term, ids in zip(wanted, postings, strict=True):
            for number in ids.split():
                stems[int(number)].add(term)
        likely = [n for n, held in stems.items() if any(each.is_among(held) for each in imprints)]
        messages = (await self._store.archive.by_id(likely, scopes=scopes)).values()
        found = [message for message in messages if is_echo(message.text)]
        said = [message.id for message in found if message.author is not Author.SUMMARY]
        return Echoes(
            scopes,
            {*said, *await self._store.erasure.answers_using(fact, scopes=scopes)},
            {m.id: without(m.text, imprints) for m in found if m.author is Author.SUMMARY},
            is_echo,
        )
