"""Finds where a fact is repeated, so that it leaves the prompts once forgotten or changed."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from router_core.memory.echoes import Imprint, follow_up_answers, values_of, without
from router_core.memory.facts import FactMemory
from router_core.memory.history.search import History
from router_core.memory.thesaurus import synonyms
from router_core.memory.words import stem, terms
from router_core.store import Store
from router_core.store.erasure import Echoes
from router_core.types import GLOBAL, OWNER, ArchivedMessage, Author, Change, Fact, Scope

_RARE_IN_ARCHIVE = 12
_FOLLOWING_MESSAGES = 7


class Forgetting:
    def __init__(self, store: Store, memory: FactMemory, history: History) -> None:
        self._store = store
        self._memory = memory
        self._history = history

    async def forget(self, fact: Fact, readable: Sequence[Scope] = ()) -> None:
        """With its earlier versions. The messages that hold it are marked, for `Erasure.erase`."""
        scopes = await self._audience(fact, readable)
        versions = await self._store.versions.of(fact.id, scopes=scopes)
        texts = {fact.text, fact.origin.quote, *(version.was.text for version in versions)}
        imprints = [await self._imprint(text, fact, scopes) for text in filter(None, texts)]
        echoes = await self._echoes(fact, imprints, scopes)
        await self._store.erasure.forget(fact, await self._with_follow_ups(echoes, fact))

    async def outdate(self, fact: Fact, new_text: str, change: Change) -> None:
        """Before a fact is given other words. What was said stays in the archive, with its date."""
        dropped = set(terms(fact.text)) - set(terms(new_text))
        if dropped and change is not Change.MERGE:
            new = Imprint.of(new_text, set(terms(new_text)) - set(terms(fact.text)))

            def is_outdated(text: str) -> bool:
                return not dropped.isdisjoint(terms(text)) and not new.is_in(text)

            scopes = await self._audience(fact)
            imprints = [await self._imprint(fact.text, fact, scopes)]
            await self._store.erasure.outdate(
                await self._echoes(fact, imprints, scopes, is_outdated)
            )

    async def withdraw(self, fact: Fact, readable: Sequence[Scope]) -> None:
        """When a shared fact is made private, it is forgotten everywhere else."""
        others = [scope for scope in await self._store.archive.scopes() if scope not in readable]
        echoes = await self._echoes(fact, [await self._imprint(fact.text, fact, others)], others)
        await self._store.erasure.hide(fact, await self._with_follow_ups(echoes, fact))

    async def saying(self, text: str, scope: Scope) -> list[ArchivedMessage]:
        """The messages that hold something which was never saved as a fact."""
        imprint = Imprint.of(text)
        found = await self._likely([imprint], [scope])
        return [each for each in found if imprint.is_in(each.text) and not each.forgotten]

    async def _audience(self, fact: Fact, readable: Sequence[Scope] = ()) -> list[Scope]:
        if fact.scope == GLOBAL:
            return [GLOBAL, OWNER, *await self._store.archive.scopes()]
        return [fact.scope, *(scope for scope in readable if scope != GLOBAL)]

    async def _imprint(self, text: str, fact: Fact, scopes: Sequence[Scope]) -> Imprint:
        shelf, own = await self._memory.shelf([fact.scope]), terms(fact.text)
        telltales: set[str] = set()
        for word in values_of(text):
            if shelf.holders(stem(word)) <= (stem(word) in own):
                spellings = {stem(word), *await self._history.spellings(word, scopes=scopes)}
                [ids] = await self._store.archive_index.postings([spellings])
                held = await self._store.archive.by_id(list(map(int, ids.split())), scopes=scopes)
                # A name that fills the archive is what the fact is about, and no secret of its own.
                if len(held) <= _RARE_IN_ARCHIVE or (word[0].isdigit() and len(word) > 5):
                    telltales |= spellings
        return Imprint.of(text, telltales)

    async def _echoes(
        self,
        fact: Fact,
        imprints: Sequence[Imprint],
        scopes: Sequence[Scope],
        counts: Callable[[str], bool] = lambda _: True,
    ) -> Echoes:
        def is_echo(text: str) -> bool:
            return any(imprint.is_in(text) for imprint in imprints) and counts(text)

        said, summaries = set(await self._store.erasure.answers_using(fact, scopes=scopes)), {}
        for message in await self._likely(imprints, scopes):
            if message.author is Author.SUMMARY:
                rest = without(message.text, imprints)
                if counts(message.text) and rest.split() != message.text.split():
                    summaries[message.id] = rest
            # What people said of themselves is theirs, even if a shared fact said the same.
            elif (
                fact.scope != GLOBAL or message.author is Author.ASSISTANT or message.scope == OWNER
            ):
                said.update([message.id] if is_echo(message.text) else ())
        return Echoes(scopes, said, summaries, is_echo)

    async def _likely(
        self, imprints: Sequence[Imprint], scopes: Sequence[Scope]
    ) -> list[ArchivedMessage]:
        wanted = list({term for each in imprints for term in (*each.weights, *each.telltales)})
        postings = await self._store.archive_index.postings([synonyms(term) for term in wanted])
        stems = defaultdict[int, set[str]](set)
        for term, ids in zip(wanted, postings, strict=True):
            for number in ids.split():
                stems[int(number)].add(term)
        likely = [n for n, held in stems.items() if any(each.is_among(held) for each in imprints)]
        return list((await self._store.archive.by_id(likely, scopes=scopes)).values())

    async def _with_follow_ups(self, echoes: Echoes, fact: Fact) -> Echoes:
        ids, about = set(echoes.message_ids), terms(fact.text)
        for number in echoes.message_ids:
            later = await self._store.archive.after(
                number, _FOLLOWING_MESSAGES, scopes=echoes.scopes
            )
            ids.update(follow_up_answers(later, about))
        return replace(echoes, message_ids=ids)
