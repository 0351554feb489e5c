"""Takes a forgotten or changed fact out of the prompts, and erases its copies."""

import asyncio
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from router_core.inference.embedder import Embedder
from router_core.memory.facts import FactMemory
from router_core.memory.history.search import History
from router_core.memory.mention_search import MentionSearch
from router_core.memory.mentions import (
    FactPattern,
    Statement,
    round_numbers_in,
    statement_in,
    statements_about,
    values_of,
)
from router_core.routing.questions import only_asks
from router_core.store import Store
from router_core.store.database import stamp
from router_core.store.ledger import Copies, Forgotten, RowKey, Unshared
from router_core.store.mentions import FilePassage, Reach
from router_core.store.reminders import Reminder
from router_core.text.words import terms
from router_core.types import (
    GLOBAL,
    OWNER,
    ArchivedMessage,
    Author,
    Change,
    ChatContext,
    Fact,
    Scope,
    Version,
    utc_now,
)

_LATEST_MESSAGES = 50
_MESSAGES_SEARCHED = 300
_CLOSE_IN_MEANING = 0.7


@dataclass(frozen=True)
class Found:
    """What a request to forget may be about."""

    facts: list[Fact]
    versions: list[Version]
    """The earlier texts by which some of the facts were found."""
    statements: list[Statement]
    """What was said, and is none of those facts."""


@dataclass(frozen=True)
class Hidden:
    """The copies of a forgotten fact that wait to be erased."""

    messages: list[ArchivedMessage]
    passages: list[FilePassage]

    def __len__(self) -> int:
        return len(self.messages) + len(self.passages)


@dataclass(frozen=True)
class Receipt:
    number: int
    files_on_disk: list[str]
    """Those of the knowledge base that say it too. They mirror the disk, and are left alone."""
    reminders: list[Reminder]
    """Those that hold it. They are the person's to cancel."""


class Forgetting:
    """`readable` are the scopes of the chat that asks. `member` is the person who asks in a
    group without being an admin: what others said there is not theirs to forget or erase.
    """

    def __init__(
        self, store: Store, memory: FactMemory, history: History, embedder: Embedder
    ) -> None:
        self._store = store
        self._mentions = store.mentions
        self._memory = memory
        self._history = history
        self._embedder = embedder
        self._search = MentionSearch(store, memory, history)

    async def find(self, query: str, readable: Sequence[Scope], member: str | None) -> Found:
        sought, reach = FactPattern.of(query), await self._reach(readable, member)
        facts = await self._memory.search(query, scopes=readable)
        versions = [
            version
            for version in await self._store.versions.all(scopes=readable)
            if sought.is_sought_among(terms(version.was.text))
        ]
        older = await self._store.facts.by_id({each.fact_id for each in versions}, scopes=readable)
        facts = list(dict.fromkeys([*facts, *older]))

        statements = await self._statements(query, reach)
        texts = [fact.text for fact in facts] + [version.was.text for version in versions]
        saved = [FactPattern.of(text) for text in texts]
        unsaved = [each for each in statements if not any(one.is_in(each.text) for one in saved)]
        return Found(facts, versions, unsaved)

    async def latest_statements(
        self, query: str, readable: Sequence[Scope], member: str | None, limit: int
    ) -> list[Statement]:
        """The latest messages, for the person to choose from when no search finds theirs."""
        reach = await self._reach(readable, member)
        messages = await self._mentions.latest_questions(reach, _LATEST_MESSAGES)
        found = [statement_in(message, query) for message in messages]
        found.sort(key=lambda each: (-each.fit, only_asks(each.source.text)))
        return found[:limit]

    async def statement(
        self, handle: str, query: str, readable: Sequence[Scope], member: str | None
    ) -> Statement | None:
        """The statement that `handle_of` has named, if it is within reach."""
        reach, number = await self._reach(readable, member), handle.removeprefix("p")
        ids = [int(number)] if number.isdecimal() and len(number) < 19 else []
        read = self._mentions.messages if number == handle else self._mentions.visible_passages
        return next((statement_in(each, query) for each in await read(ids, reach)), None)

    async def forget(
        self, fact: Fact, readable: Sequence[Scope] = (), member: str | None = None
    ) -> Receipt:
        """Deletes a fact with its versions, and hides its copies until `erase`."""
        reach = await self._audience(fact.scope, readable, member)
        versions = await self._store.versions.of(fact.id, scopes=[GLOBAL, *reach.scopes])
        texts = {fact.text, fact.origin.quote, *(version.was.text for version in versions)}
        keys = ((fact.id, stamp(fact.created_at)), *await self._store.versions.former_keys(fact))
        used = await self._mentions.answers_using(fact, Reach(answers=reach.scopes))
        used += await self._search.answers_repeating(fact, terms(fact.text), reach)
        act = Forgotten(fact.id, fact.scope, keys)
        return await self._forget(act, texts - {""}, fact, used, reach)

    async def forget_statements(
        self, statements: Sequence[Statement], chat: ChatContext, member: str | None
    ) -> Receipt:
        """Hides what was said and never saved, with its copies."""
        reach = await self._audience(chat.scope, chat.readable, member)
        act = Forgotten(await self._store.erasure.spare_number(), chat.scope, ())
        sources = [each.source for each in statements]
        said = [each for each in sources if isinstance(each, ArchivedMessage)]
        passages = _passage_keys(each for each in sources if isinstance(each, FilePassage))
        act = replace(act, copies=Copies(passages=passages))
        return await self._forget(act, {each.text for each in statements}, None, said, reach)

    async def erase_person(self, scopes: Sequence[Scope], *, with_group_things: bool) -> bool:
        """Erases all their data. Returns whether its bytes are gone yet from the files.

        Answers to other members that repeat a number of theirs are hidden, and those that repeat
        a name leave the prompt.
        """
        groups = (await self._reach(scopes, None)).own
        own = Reach(own=groups, names=scopes)
        said = await self._mentions.latest_questions(own, _MESSAGES_SEARCHED)
        values = await asyncio.to_thread(lambda: {v for each in said for v in values_of(each.text)})
        numbers = {value for value in values if value[0].isdigit()}
        where, since = {each.scope for each in said}, min((m.at for m in said), default=utc_now())
        copies = _copies_of(
            await self._search.answers_with(numbers, where, since),
            await self._search.answers_with(values - numbers, where, since),
        )
        is_scrubbed = await self._store.user_data.erase(
            scopes=scopes, with_group_things=with_group_things, copies=copies
        )
        self._history.unload()
        return is_scrubbed

    async def unsave(self, fact: Fact) -> None:
        """Deletes a fact, and leaves the messages that it came from."""
        key = (fact.id, stamp(fact.created_at))
        await self._store.erasure.forget(Forgotten(fact.id, fact.scope, (key,)))

    async def outdate(self, fact: Fact, new_text: str, change: Change) -> None:
        """Takes a fact's old text out of the prompts. Call it before the fact is rewritten."""
        dropped = set(terms(fact.text)) - set(terms(new_text))
        if not dropped or change is Change.MERGE:
            return
        new = FactPattern.of(new_text, set(terms(new_text)) - set(terms(fact.text)))
        reach = replace(await self._audience(fact.scope), own=())
        patterns = await self._search.patterns([fact.text], fact.text, fact.scope, reach)
        messages = [
            each
            for each in await self._search.messages(patterns, reach)
            if not dropped.isdisjoint(terms(each.text)) and not new.is_in(each.text)
        ]
        messages += await self._mentions.answers_using(fact, reach)
        messages += await self._search.answers_repeating(fact, dropped, reach)
        await self._store.erasure.outdate(_copies_of(messages))

    async def unshare(self, fact: Fact, chat: ChatContext) -> None:
        """A shared fact that was made private is forgotten everywhere else."""
        everywhere = await self._store.archive.scopes()
        reach = Reach(answers=[scope for scope in everywhere if scope not in chat.readable])
        patterns = await self._search.patterns([fact.text], fact.text, GLOBAL, reach)
        messages = await self._search.messages(patterns, reach)
        messages += await self._mentions.answers_using(fact, reach)
        sure, doubtful = await self._search.follow_ups(messages, fact.text)
        copies = _copies_of(messages + sure, doubtful)
        act = Unshared(fact.id, stamp(fact.created_at), chat.scope, copies)
        await self._store.erasure.unshare(act)

    async def hidden(
        self, number: int, readable: Sequence[Scope], member: str | None, *, is_admin: bool
    ) -> Hidden:
        """The hidden copies of a forgotten fact that the person may see and erase."""
        reach = await self._reach(readable, member)
        if is_admin and await self._mentions.was_shared(number):
            reach = replace(reach, answers=reach.own)
        return Hidden(
            await self._mentions.hidden_messages(number, reach),
            await self._mentions.hidden_passages(number, reach),
        )

    async def erase(self, hidden: Hidden) -> bool:
        """Deletes hidden copies. Returns whether their bytes are gone from the files yet."""
        copies = Copies(_keys(hidden.messages), passages=_passage_keys(hidden.passages))
        is_scrubbed = await self._store.erasure.erase(copies)
        self._history.unload()
        return is_scrubbed

    async def _reach(self, readable: Sequence[Scope], member: str | None) -> Reach:
        """The asker's own messages and files. From a private chat, those in groups too."""
        here = [scope for scope in readable if scope != GLOBAL]
        if member:
            # All who write as the group have its name, so nothing is theirs.
            return Reach(own=here, names=[] if member in here else [member])
        if any(map(_is_group, here)):
            return Reach(whole=here)
        groups = list(filter(_is_group, await self._store.archive.scopes()))
        return Reach(whole=here, own=groups, names=here)

    async def _audience(
        self, scope: Scope, readable: Sequence[Scope] = (), member: str | None = None
    ) -> Reach:
        """Where a fact is hidden: in what is the asker's and, if it was shared, in every answer."""
        if scope == GLOBAL:
            reach = await self._reach(readable or [OWNER], member)
            # What people said of themselves is theirs, even if a shared fact said the same.
            return replace(reach, answers=await self._store.archive.scopes())
        return await self._reach([scope, *readable], member)

    async def _forget(
        self,
        act: Forgotten,
        texts: Collection[str],
        fact: Fact | None,
        known: list[ArchivedMessage],
        reach: Reach,
    ) -> Receipt:
        fact_text, about = (fact.text, fact.text) if fact else ("", " ".join(texts))
        patterns = await self._search.patterns(texts, fact_text, act.scope, reach)
        messages = known + await self._search.messages(patterns, reach)
        since = min([each.at for each in messages] + [fact.created_at if fact else utc_now()])
        # In a group, an answer to anybody may repeat it, once the person has said it there.
        groups = {act.scope, *(each.scope for each in messages)}.intersection(reach.own)
        answers = await self._search.messages(patterns, Reach(answers=[*groups]))
        messages += [each for each in answers if each.at >= since]
        scopes = list({act.scope, *reach.whole, *reach.answers, *groups})
        sure, doubtful = await self._search.follow_ups(messages, about)
        doubtful += await self._search.answers_with(round_numbers_in(about), scopes, since)
        passages = await self._search.passages(texts, fact_text, act.scope, reach)

        def repeats(text: str) -> bool:
            return any(pattern.is_in(text) for pattern in patterns)

        proposals = await self._mentions.proposals(scopes=scopes)
        quotes = await self._mentions.quotes(scopes=scopes)
        sent = _passage_keys(each for each in passages if not each.is_from_disk)
        copies = replace(
            _copies_of(messages + sure, doubtful),
            passages=tuple({*act.copies.passages, *sent}),
            proposals=tuple(number for number, text in proposals.items() if repeats(text)),
            quoting_facts=tuple(number for number, text in quotes.items() if repeats(text)),
        )
        await self._store.erasure.forget(replace(act, copies=copies, searched_in=tuple(scopes)))
        reminders = await self._store.reminders.waiting(scopes=reach.whole or reach.own)
        return Receipt(
            act.number,
            sorted({each.name for each in passages if each.is_from_disk}),
            [each for each in reminders if repeats(each.text)],
        )

    async def _statements(self, query: str, reach: Reach) -> list[Statement]:
        """The best matches in the person's own words or, failing that, in answers or files."""
        sought = FactPattern.of(query)

        async def matching(sources: Sequence[ArchivedMessage | FilePassage]) -> list[Statement]:
            found = await asyncio.to_thread(statements_about, query, sources)
            return [each for each in found if sought.is_sought_among(terms(each.text))]

        ids = await self._search.rows_with("message_words", [sought], sought.is_sought_among)
        messages = await self._mentions.messages(ids, reach)
        messages = [each for each in messages if not each.forgotten][-_MESSAGES_SEARCHED:]
        if said := await matching([each for each in messages if each.author is Author.PERSON]):
            return said
        # "I live in Elm Road" does not say "address", but its answer may, or its vector.
        answers = [each for each in messages if each.author is Author.ASSISTANT]
        questions = {
            *await self._mentions.questions_of(answers, reach),
            *await self._close_in_meaning(query, reach),
        }
        told = [each for each in questions if not only_asks(each.text)]
        ids = await self._search.rows_with("passage_words", [sought], sought.is_sought_among)
        passages = await self._mentions.visible_passages(ids[-_MESSAGES_SEARCHED:], reach)
        others = await matching(answers) or await matching(passages)
        return await asyncio.to_thread(statements_about, query, told) + others

    async def _close_in_meaning(self, query: str, reach: Reach) -> list[ArchivedMessage]:
        if (vector := await self._embedder.query(query)) is None:
            return []
        hits = await self._history.search(query, vector, utc_now(), scopes=reach.whole or reach.own)
        ids = [hit.message.id for hit in hits if hit.similarity >= _CLOSE_IN_MEANING]
        found = await self._mentions.messages(ids, reach)
        return [each for each in found if each.author is Author.PERSON and not each.forgotten]


def handle_of(statement: Statement) -> str:
    """A name for the statement that is short enough for a button."""
    source = statement.source
    return f"p{source.id}" if isinstance(source, FilePassage) else str(source.id)


def _is_group(scope: Scope) -> bool:
    return scope.startswith("chat:")


def _copies_of(
    messages: Sequence[ArchivedMessage], doubtful: Sequence[ArchivedMessage] = ()
) -> Copies:
    summaries = {each for each in (*messages, *doubtful) if each.author is Author.SUMMARY}
    sure = set(messages) - summaries
    return Copies(_keys(sure), _keys(summaries), doubtful=_keys(set(doubtful) - summaries - sure))


def _keys(messages: Iterable[ArchivedMessage]) -> tuple[RowKey, ...]:
    return tuple(sorted((each.id, stamp(each.at)) for each in messages))


def _passage_keys(passages: Iterable[FilePassage]) -> tuple[RowKey, ...]:
    return tuple((each.id, each.digest) for each in passages)
