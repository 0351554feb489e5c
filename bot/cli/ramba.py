"""`strelka import-ramba`: a whole database of RAMBA's, less the rows that are damaged."""

import sys
from collections.abc import Sequence
from pathlib import Path

from bot.cli.data import as_owner, embedding, sort_facts
from router_core.importers.ramba import read_ramba

_PROGRESS_SESSIONS = 1000


async def import_ramba(file: Path, share: bool) -> int:
    with read_ramba(file, _tell) as source:
        async with as_owner(embeds=True) as (use_cases, owner):
            counts = await use_cases.imports.ramba(
                owner, source, share=share, on_session=_report, on_embedded=embedding("messages")
            )
            await sort_facts(use_cases)
    shared = f" Now shared: {counts['shared']}." if counts["shared"] else ""
    print(f"Facts added: {counts['added']}. Already known: {counts['known']}.{shared}")
    print(f"Messages added: {counts['said']}. Already known: {counts['said_before']}.")
    print(f"Sessions with new messages: {counts['sessions']}. Rows skipped: {source.skipped}.")
    return 0


def _report(number: int, name: str, taken: Sequence[str]) -> None:
    for front_end in taken:
        _tell(
            f"Session {name!r} has its own conversation here ({front_end}),"
            " which stays as it is. RAMBA's messages are in the searchable history."
        )
    if number % _PROGRESS_SESSIONS == 0:
        _tell(f"Read {number} sessions. If you stop, run this again for the rest.")


def _tell(text: str) -> None:
    print(text, file=sys.stderr)
