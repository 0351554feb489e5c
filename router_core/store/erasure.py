"""Hides and deletes the rows that repeat a fact."""

from collections.abc import Sequence

from router_core.store.client_copies import record_shapes
from router_core.store.database import AMONG, Database, Repository, Transaction, json_list
from router_core.store.ledger import (
    Copies,
    CopiesErased,
    DocumentsRemoved,
    Forgotten,
    RowKey,
    Unshared,
    recorded,
)
from router_core.store.windows import withdraw_summaries
from router_core.types import GLOBAL

_FIRST, _SECOND = "json_extract(value, '$[0]')", "json_extract(value, '$[1]')"


class Erasure(Repository):
    async def spare_number(self) -> int:
        """A number that no fact will get, for forgetting what was never saved as one."""
        async with self._db.transaction() as tx:
            [(last,)] = await tx.execute_fetchall(
                "SELECT total(seq) FROM sqlite_sequence WHERE name = 'facts'"
            )
            await _reserve_number(tx, number := int(last) + 1)
        return number

    async def outdate(self, copies: Copies) -> None:
        """Takes the copies out of the prompts. They are then recalled only on request."""
        async with self._db.transaction() as tx:
            await _outdate(tx, copies.messages, copies.summaries)

    async def unshare(self, act: Unshared) -> None:
        async with recorded(self._db, act) as tx:
            await unshare(tx, act)

    async def forget(self, act: Forgotten) -> None:
        async with recorded(self._db, act) as tx:
            await record_shapes(tx, await _ids(tx, "messages", act.copies.messages))
            had_summaries = await forget(tx, act)
        await (scrub(self._db, "message_words") if had_summaries else scrub(self._db))

    async def erase(self, copies: Copies) -> bool:
        """Deletes the copies. Returns whether their bytes are gone from the files yet."""
        async with recorded(self._db, act := CopiesErased(copies)) as tx:
            await erase_copies(tx, act)
        indexes = ["message_words", "passage_words"] if copies.passages else ["message_words"]
        return await scrub(self._db, *indexes)


async def scrub(db: Database, *word_indexes: str) -> bool:
    """Removes deleted words from the indexes and the log. False if a reader prevents it."""
    for index in word_indexes:
        await db.write(f"INSERT INTO {index} ({index}) VALUES ('optimize')")
    return await db.empty_log()


async def forget(tx: Transaction, act: Forgotten) -> bool:
    """Deletes the fact and hides its copies. Returns whether any summary was deleted."""
    ids, scopes = await _ids(tx, "messages", act.copies.messages), json_list(act.searched_in)
    had_summaries = await hide(tx, act.number, act.copies)
    await tx.execute(
        "UPDATE turns SET trace = json_set(trace, '$.route.evidence', json('[]'),"
        " '$.computation', NULL, '$.web', NULL, '$.subject', '',"
        " '$.faults', json((SELECT json_group_array(json_set(value, '$.detail', '…'))"
        " FROM json_each(trace, '$.faults'))), '$.tools', json((SELECT json_group_array("
        "json_set(value, '$.arguments', '…', '$.detail', ''))"
        f" FROM json_each(trace, '$.tools')))) WHERE question_id {AMONG} OR answer_id {AMONG}",
        (ids, ids),
    )
    await tx.execute(
        "UPDATE turns SET trace = json_remove(trace, '$.web')"
        f" WHERE session_id IN (SELECT id FROM sessions WHERE scope {AMONG})"
        " AND json_extract(trace, '$.web.lookup.town') != ''",
        (scopes,),
    )
    await tx.execute(
        "UPDATE tool_calls SET arguments = '…', detail = ''"
        f" WHERE NOT reaches_outside AND scope {AMONG}",
        (scopes,),
    )
    for table in ("searches", "deeds"):
        await tx.execute(f"DELETE FROM {table} WHERE scope {AMONG}", (scopes,))
    await delete_corrections(tx, ids)
    await tx.execute(f"DELETE FROM proposals WHERE id {AMONG}", (json_list(act.copies.proposals),))
    await tx.execute(f"DELETE FROM facts WHERE id {AMONG}", (await _ids(tx, "facts", act.facts),))
    await tx.execute(
        f"UPDATE facts SET quote = '' WHERE id {AMONG}", (json_list(act.copies.quoting_facts),)
    )
    await _reserve_number(tx, act.number)
    return had_summaries


async def unshare(tx: Transaction, act: Unshared) -> None:
    await tx.execute(
        "UPDATE OR REPLACE facts SET scope = ?, pinned = 0"
        " WHERE id = ? AND created_at = ? AND scope = ?",
        (act.scope, act.number, act.created_at, GLOBAL),
    )
    await tx.execute(
        "DELETE FROM turn_versions"
        " WHERE version_id IN (SELECT id FROM fact_versions WHERE fact_id = ?)",
        (act.number,),
    )
    await hide(tx, act.number, act.copies)


async def erase_copies(tx: Transaction, act: CopiesErased) -> None:
    ids, passages = await _ids(tx, "messages", act.copies.messages), await _passages(tx, act.copies)
    await withdraw_summaries(tx, ids)
    await tx.execute(f"DELETE FROM messages WHERE id {AMONG}", (ids,))
    # The row stays, so that the rest of its file is known to be only a part.
    await tx.execute(
        f"UPDATE passages SET text = '', heading = '', header = '' WHERE id {AMONG}", (passages,)
    )
    await tx.execute(f"DELETE FROM passage_words WHERE rowid {AMONG}", (passages,))


async def remove_documents(tx: Transaction, act: DocumentsRemoved) -> None:
    ids = await _ids(tx, "documents", act.documents, check="digest")
    await tx.execute(f"DELETE FROM documents WHERE id {AMONG}", (ids,))
    await tx.execute("DELETE FROM folders WHERE id = ?", (act.folder_id,))


async def delete_corrections(tx: Transaction, message_ids: str) -> None:
    """Deletes the routing corrections that these messages' writers made on them."""
    await tx.execute(
        "DELETE FROM corrections WHERE (person, text) IN (SELECT iif(scope GLOB 'chat:*',"
        f" person || '@' || scope, scope), substr(text, 1, 1000) FROM messages WHERE id {AMONG})",
        (message_ids,),
    )


async def hide(tx: Transaction, number: int, copies: Copies) -> bool:
    ids, passages = await _ids(tx, "messages", copies.messages), await _passages(tx, copies)
    await tx.execute(
        f"UPDATE messages SET forgotten_fact = ?, to_examine = 0 WHERE id {AMONG}", (number, ids)
    )
    await tx.execute(f"DELETE FROM message_vectors WHERE message_id {AMONG}", (ids,))
    await tx.execute(f"UPDATE passages SET forgotten_fact = ? WHERE id {AMONG}", (number, passages))
    await tx.execute(f"DELETE FROM passage_vectors WHERE passage_id {AMONG}", (passages,))
    had_summaries = await _outdate(tx, copies.doubtful, ())
    return await _leave_windows(tx, ids, copies.summaries) or had_summaries


async def _outdate(
    tx: Transaction, messages: Sequence[RowKey], summaries: Sequence[RowKey]
) -> bool:
    ids = await _ids(tx, "messages", messages)
    await tx.execute(f"UPDATE messages SET outdated = 1 WHERE id {AMONG}", (ids,))
    return await _leave_windows(tx, ids, summaries)


async def _leave_windows(tx: Transaction, ids: str, summaries: Sequence[RowKey]) -> bool:
    await tx.execute(
        "UPDATE turns SET in_window = 0, to_summarise = 0 WHERE (in_window OR to_summarise) AND"
        f" (question_id {AMONG} OR answer_id {AMONG}"
        f" OR id IN (SELECT turn_id FROM turn_passages WHERE message_id {AMONG}))",
        (ids, ids, ids),
    )
    return await withdraw_summaries(tx, ids, await _ids(tx, "messages", summaries))


async def _reserve_number(tx: Transaction, number: int) -> None:
    raised = await tx.execute(
        "UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = 'facts'", (number,)
    )
    if not raised.rowcount:
        await tx.execute("INSERT INTO sqlite_sequence VALUES ('facts', ?)", (number,))


async def _ids(
    tx: Transaction, table: str, keys: Sequence[RowKey], check: str = "created_at"
) -> str:
    """The ids of the rows that are still there, as a JSON list."""
    rows = await tx.execute_fetchall(
        f"SELECT {table}.id FROM json_each(?) CROSS JOIN {table}"
        f" ON {table}.id = {_FIRST} AND {check} = {_SECOND}",
        (json_list(keys),),
    )
    return json_list(number for (number,) in rows)


async def _passages(tx: Transaction, copies: Copies) -> str:
    rows = await tx.execute_fetchall(
        f"SELECT passages.id FROM json_each(?) CROSS JOIN passages ON passages.id = {_FIRST}"
        f" CROSS JOIN documents ON documents.id = document_id AND digest = {_SECOND}",
        (json_list(copies.passages),),
    )
    return json_list(number for (number,) in rows)
