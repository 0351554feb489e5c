"""Steers a conversation: starts, stops, repeats and resumes it, and pins its role."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from router_core.actions.deeds import Deed
from router_core.actions.journal import Journal
from router_core.actions.rules import own_words_in
from router_core.engine import Engine
from router_core.engine.prompts import budget_for, prompt_so_far
from router_core.errors import Rejected
from router_core.inference.embedder import Embedder
from router_core.inference.pool import ServerPool
from router_core.prompt.layout import Prompt
from router_core.retriever import Retriever
from router_core.settings import RoleConfig, Settings
from router_core.store import Store
from router_core.store.sessions import PastSession
from router_core.tools.approvals import ApprovalResult, Approvals
from router_core.types import (
    FAST,
    ArchivedMessage,
    Caller,
    Leave,
    Lookup,
    Role,
    Turn,
    TurnRequest,
    utc_now,
)

_RECAP_MESSAGES = 4


@dataclass(frozen=True)
class NextPrompt:
    """What the model will see before the next message, and counts of what it will not."""

    prompt: Prompt
    model: str
    ceiling: int
    anchors_left_out: int
    profile_left_out: int
    blocks_to_summarise: int
    other_facts: int


@dataclass(frozen=True)
class Conversations:
    _settings: Settings
    _store: Store
    _pool: ServerPool
    _embedder: Embedder
    _retriever: Retriever
    _engine: Engine
    _approvals: Approvals

    @property
    def roles(self) -> Mapping[Role, RoleConfig]:
        return self._pool.roles

    def role_named(self, name: str) -> Role:
        if (role := Role(name.upper())) not in self.roles:
            raise Rejected("model.unknown_role", role=name, roles=", ".join(self.roles))
        return role

    async def start_new(self, caller: Caller) -> None:
        await self._store.sessions.close(caller.chat, utc_now())

    def stop(self, caller: Caller) -> None:
        if (asker := self._engine.asker(caller.chat)) is None:
            raise Rejected("chat.nothing_to_stop")
        caller.require_author(asker, "answer.not_yours")
        self._engine.stop(caller.chat)

    def approve(self, caller: Caller, token: str, consents: bool) -> str:
        """Answers a tool's request for approval. Returns the action that it was about."""
        result, action = self._approvals.answer(token, caller.chat, consents)
        if result is not ApprovalResult.TAKEN:
            raise Rejected("tools.gone" if result is ApprovalResult.GONE else "answer.not_yours")
        return action

    async def last_turn(self, caller: Caller) -> Turn | None:
        return await self._store.turns.last(caller.chat)

    async def last_asked_at(self, caller: Caller) -> datetime | None:
        """Of the last question's latest edit, which is the date of its answer."""
        archive, session = self._store.archive, await self._store.sessions.find(caller.chat)
        ids = await archive.since_last_question(session) if session else []
        messages = await archive.by_id(ids, scopes=caller.chat.readable)
        return max((each.at for each in messages.values()), default=None)

    async def last_deeds(self, caller: Caller, turn: Turn | None) -> list[Deed]:
        """Those of the last message that had any, unless this turn came after it."""
        entries = await Journal(self._store.deeds).latest(caller.chat)
        since = turn and await self._store.turns.time_of(turn)
        return [each.deed for each in entries if not since or each.at >= since]

    async def retry(self, caller: Caller, role: Role | None, turn_id: int | None) -> TurnRequest:
        """The last question, to be put again. With `turn_id`, only if it is still that turn's."""
        store, chat = self._store, caller.chat
        session = await store.sessions.find(chat)
        question, last = await store.archive.last_question(session), await store.turns.last(chat)
        if last and not (question and last.question == question.text):  # a later one got no answer
            last = None
        if turn_id and (not last or last.id != turn_id):
            raise Rejected("chat.stale_button")
        # A task's text alone lacks its digest or its pages.
        if not (session and question and question.text) or (last and last.trace.is_task):
            raise Rejected("chat.nothing_to_retry")
        if last:
            caller.require_author(last.person, "answer.not_yours")
        at = await self.last_asked_at(caller) or caller.at  # its relative times count from then
        asker = replace(caller, at=at, source=question.source)
        # One that got no answer may be an order that no model was there to read.
        is_unread = not (last or await Journal(store.deeds).of_message(asker))
        is_own = question.person in (None, chat.person)
        # A file's name stands on a line of its own, in brackets.
        typed = own_words_in(re.sub(r"(?m)^\[.*", "", question.text))
        subject = last.trace.subject if last else ""
        return TurnRequest(
            # When somebody else has it answered again, it is still the asker's question.
            replace(chat, person=last.person if last else question.person or chat.person),
            question.text,
            at=at,
            role=role,
            again=True,
            speaker=question.speaker,
            source=question.source,
            own_words=typed if is_unread and is_own else "",
            caller=asker,
            lookup=needed_again(last),
            subject=subject,
            only_reads=bool(subject),
        )

    def continuation(self, caller: Caller, turn: Turn, request: str) -> TurnRequest:
        caller.require_author(turn.person, "answer.not_yours")
        return TurnRequest(
            caller.chat,
            request,
            at=caller.at,
            role=turn.trace.role,
            continues=True,
            lookup=needed_again(turn),
        )

    async def pin(self, caller: Caller, role: Role | None) -> None:
        await self._store.sessions.pin(
            await self._store.sessions.open(caller.chat, utc_now()), role
        )

    async def pinned_role(self, caller: Caller) -> Role | None:
        session = await self._store.sessions.find(caller.chat)
        return session.pinned_role if session and session.pinned_role in self.roles else None

    async def count_corrections(self, caller: Caller) -> int:
        """Of routing, which the caller has made by asking for another role."""
        return len(await self._store.corrections.of(caller.chat.teacher, self._embedder.model))

    async def clear_corrections(self, caller: Caller) -> int:
        return await self._store.corrections.clear(caller.chat.teacher)

    async def past(self, caller: Caller) -> list[PastSession]:
        return await self._store.sessions.past(caller.chat)

    async def resume(
        self, caller: Caller, session_id: int | None, line_of: Callable[[ArchivedMessage], str]
    ) -> tuple[PastSession, list[str]]:
        """Returns the session and its recap, which has a line for each of its last messages."""
        store, chat = self._store, caller.chat
        session = next((each for each in await self.past(caller) if each.id == session_id), None)
        if not session:
            raise Rejected("sessions.gone")
        last = await store.archive.conversation(
            session.id, scopes=[chat.scope], last=_RECAP_MESSAGES
        )
        recap = [line_of(each) for each in last if not (each.forgotten or each.outdated)]
        await store.sessions.resume(chat, session.id, utc_now(), "\n".join(recap))
        return session, recap

    async def next_prompt(self, caller: Caller) -> NextPrompt:
        store, chat = self._store, caller.chat
        session, last = await store.sessions.find(chat), await store.turns.last(chat)
        names = (session and session.pinned_role, last and last.trace.role, FAST)
        role = next(self.roles[name] for name in names if name and name in self.roles)
        window = await self._retriever.window(chat, session)
        budget = await budget_for(role, self._settings, store.state)
        ask = TurnRequest(chat, "", preferences=caller.preferences)
        prompt = await prompt_so_far(ask, window, role, budget, self._settings)
        recalled = (fact for turn in prompt.recent.exchanges for fact in turn.quoted.facts)
        standing = {fact.id for fact in prompt.system.facts}
        in_prompt = standing | {fact.id for fact in recalled}
        return NextPrompt(
            prompt,
            role.model,
            budget.ceiling,
            anchors_left_out=len(window.anchors) - len(prompt.system.anchors),
            profile_left_out=sum(fact.id not in standing for fact in window.profile),
            blocks_to_summarise=len(await store.windows.to_summarise(session)) if session else 0,
            other_facts=await store.facts.count(scopes=chat.readable) - len(in_prompt),
        )


def needed_again(turn: Turn | None) -> Lookup | None:
    """Leave was for one fetch, and whoever has the answer repeated may not be its asker."""
    if not (turn and (use := turn.trace.web)):
        return None
    is_settled = use.lookup.leave in (Leave.REFUSED, Leave.IMPOSSIBLE)
    return use.lookup if is_settled else replace(use.lookup, leave=Leave.NEEDED)
