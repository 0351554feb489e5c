"""Forgets a fact or something that was said, and erases its copies."""

from dataclasses import dataclass, replace

from router_core.engine.background import BackgroundWork
from router_core.errors import Rejected
from router_core.memory.forgetting import Forgetting, Found, Hidden, Receipt
from router_core.memory.mentions import Statement
from router_core.store import Store
from router_core.types import Caller, Fact

STATEMENTS_LISTED = 5


@dataclass(frozen=True)
class ForgetRequests:
    _store: Store
    _forgetting: Forgetting
    _background_work: BackgroundWork

    async def fact(self, caller: Caller, fact_id: int) -> Fact:
        """The fact, if the caller may forget it."""
        if not (fact := await self._store.facts.get(fact_id, scopes=caller.writable)):
            raise Rejected("memory.no_such_fact", id=fact_id)
        caller.require_author(fact.author, "memory.not_yours")
        return fact

    async def find(self, caller: Caller, query: str) -> Found:
        """What matches the query, and is the caller's to forget."""
        found = await self._forgetting.find(query, caller.writable, _member(caller))
        own = [each for each in found.facts if caller.may_change(each.author)]
        if found.facts and not (own or found.statements):
            raise Rejected("memory.not_yours")
        return replace(found, facts=own)

    async def latest_statements(self, caller: Caller, query: str) -> list[Statement]:
        return await self._forgetting.latest_statements(
            query, caller.writable, _member(caller), STATEMENTS_LISTED
        )

    async def forget_fact(self, caller: Caller, fact: Fact) -> Receipt:
        receipt = await self._forgetting.forget(fact, caller.chat.readable, _member(caller))
        self._background_work.wake()  # summaries may be due again
        return receipt

    async def forget_said(self, caller: Caller, query: str, handle: str = "") -> Receipt:
        """The statement with this handle or, with none, all that the query lists."""
        member = _member(caller)
        if handle:
            one = await self._forgetting.statement(handle, query, caller.writable, member)
            statements = [one] if one else []
        else:
            statements = (await self.find(caller, query)).statements[:STATEMENTS_LISTED]
        if not statements:
            raise Rejected("memory.not_yours" if member else "page.expired")
        receipt = await self._forgetting.forget_statements(statements, caller.chat, member)
        self._background_work.wake()
        return receipt

    async def hidden(self, caller: Caller, number: int) -> Hidden:
        """The copies of what was forgotten under this number that the caller may erase."""
        return await self._forgetting.hidden(
            number, caller.chat.readable, _member(caller), is_admin=caller.is_admin
        )

    async def erase(self, caller: Caller, number: int) -> bool:
        """Returns whether the copies' bytes are gone yet from the database's files."""
        return await self._forgetting.erase(await self.hidden(caller, number))


def _member(caller: Caller) -> str | None:
    return caller.chat.person if caller.is_plain_member else None
