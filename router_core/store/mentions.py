"""Reads the rows that may repeat a fact, as far as one person's forgetting reaches."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from router_core.store.archive import message_from
from router_core.store.archive_index import postings
from router_core.store.database import AMONG, Repository, json_list
from router_core.types import GLOBAL, ArchivedMessage, Fact, Scope

_PASSAGES = "passages CROSS JOIN documents ON documents.id = document_id"


@dataclass(frozen=True)
class Reach:
    whole: Sequence[Scope] = ()
    """All messages and files of these scopes."""
    answers: Sequence[Scope] = ()
    """What a model wrote in these."""
    own: Sequence[Scope] = ()
    """In these, the questions, answers and files of the person with `names`."""
    names: Sequence[str] = ()

    @property
    def scopes(self) -> list[Scope]:
        return [*dict.fromkeys((*self.whole, *self.answers, *self.own))]

    def messages(self) -> tuple[str, list[str]]:
        """An SQL condition and its values."""
        return (
            f"(scope {AMONG} OR scope {AMONG} AND author != 'person'"
            f" OR scope {AMONG} AND person {AMONG})",
            [json_list(each) for each in (self.whole, self.answers, self.own, self.names)],
        )

    def documents(self) -> tuple[str, list[str]]:
        return (
            f"state = 'ready' AND (scope {AMONG} OR scope {AMONG} AND author {AMONG})",
            [json_list(each) for each in (self.whole, self.own, self.names)],
        )


@dataclass(frozen=True)
class FilePassage:
    id: int
    digest: str
    """The file's, as is `name`."""
    name: str
    text: str
    """With the heading and the table's header that a prompt shows above it."""
    is_from_disk: bool
    """It mirrors a file on the server, and was not sent in a chat."""


class MentionStore(Repository):
    async def messages(self, ids: Collection[int], reach: Reach) -> list[ArchivedMessage]:
        return await self._messages(f"id {AMONG}", [json_list(ids)], reach)

    async def latest_questions(self, reach: Reach, limit: int) -> list[ArchivedMessage]:
        """The latest questions that are not hidden, newest first."""
        where = "author = 'person' AND forgotten_fact IS NULL"
        return await self._messages(where, [], reach, f"id DESC LIMIT {limit:d}")

    async def questions_of(
        self, answers: Sequence[ArchivedMessage], reach: Reach
    ) -> list[ArchivedMessage]:
        """The questions that these answer, unless they are hidden."""
        where = (
            "forgotten_fact IS NULL AND id IN (SELECT (SELECT max(id) FROM messages"
            " WHERE session_id = answer.session_id AND id < answer.id AND author = 'person')"
            f" FROM messages answer WHERE id {AMONG})"
        )
        return await self._messages(where, [json_list(each.id for each in answers)], reach)

    async def answers_using(self, fact: Fact, reach: Reach) -> list[ArchivedMessage]:
        where = "id IN (SELECT message_id FROM answer_facts WHERE fact_id = ?)"
        return await self._messages(where, [fact.id], reach)

    async def hidden_messages(self, number: int, reach: Reach) -> list[ArchivedMessage]:
        return await self._messages("forgotten_fact = ?", [number], reach)

    async def passages(self, ids: Collection[int], reach: Reach) -> list[FilePassage]:
        return await self._passages(f"passages.id {AMONG}", [json_list(ids)], reach)

    async def visible_passages(self, ids: Collection[int], reach: Reach) -> list[FilePassage]:
        """The passages that were sent in a chat and are not hidden."""
        where = f"passages.id {AMONG} AND forgotten_fact IS NULL"
        found = await self._passages(where, [json_list(ids)], reach)
        return [each for each in found if not each.is_from_disk]

    async def hidden_passages(self, number: int, reach: Reach) -> list[FilePassage]:
        return await self._passages("forgotten_fact = ? AND text != ''", [number], reach)

    async def postings(self, index: str, groups: Sequence[Collection[str]]) -> list[list[int]]:
        """For each group of stems, the ids in a word index that have one, in any scope."""
        return [[*map(int, ids.split())] for ids in await postings(self._db, index, groups)]

    async def proposals(self, *, scopes: Sequence[Scope]) -> dict[int, str]:
        rows = await self._db.rows(
            "SELECT id, json_extract(new, '$.text') || ' ' || json_extract(new, '$.origin.quote')"
            f" FROM proposals WHERE scope {AMONG}",
            (json_list(scopes),),
        )
        return {row[0]: row[1] for row in rows}

    async def quotes(self, *, scopes: Sequence[Scope]) -> dict[int, str]:
        """The words that each fact was extracted from, by its id."""
        rows = await self._db.rows(
            f"SELECT id, quote FROM facts WHERE quote != '' AND scope {AMONG}", (json_list(scopes),)
        )
        return {row[0]: row[1] for row in rows}

    async def was_shared(self, number: int) -> bool:
        """Whether the forgotten fact with this number was everybody's."""
        rows = await self._db.rows(
            "SELECT json_extract(act, '$.scope') FROM ledger"
            " WHERE json_extract(act, '$.number') = ?"
            " AND json_extract(act, '$.kind') = 'forgotten' ORDER BY rowid DESC LIMIT 1",
            (number,),
        )
        return any(scope == GLOBAL for (scope,) in rows)

    async def _messages(
        self, where: str, values: list[object], reach: Reach, order: str = "id"
    ) -> list[ArchivedMessage]:
        within, scopes = reach.messages()
        rows = await self._db.rows(
            f"SELECT * FROM messages WHERE {where} AND {within} ORDER BY {order}",
            [*values, *scopes],
        )
        return [message_from(row) for row in rows]

    async def _passages(self, where: str, values: list[object], reach: Reach) -> list[FilePassage]:
        within, scopes = reach.documents()
        rows = await self._db.rows(
            "SELECT passages.id, digest, name,"
            " trim(heading || char(10) || header || char(10) || text, char(10)),"
            " folder_id NOT NULL OR path != ''"
            f" FROM {_PASSAGES} WHERE {where} AND {within} ORDER BY passages.id",
            [*values, *scopes],
        )
        return [FilePassage(*row) for row in rows]
