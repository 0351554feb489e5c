"""The model's part of a turn: answer, escalate if the answer is weak, verify."""

import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass

from router_core.engine.prompter import Prompter
from router_core.errors import EmptyAnswer, ModelError
from router_core.events import Correcting, Delta, Escalated, TurnEvent
from router_core.inference.server import Done, ModelServer
from router_core.prompt.layout import Prompt
from router_core.routing.escalation import giving_up
from router_core.settings import RoleConfig
from router_core.types import (
    SMART,
    ChatMessage,
    Ending,
    Escalation,
    Fault,
    Reason,
    Role,
    Route,
    Signal,
    Verdict,
)
from router_core.verify.checks import correction_request, find_faults
from router_core.verify.loops import looping_unit

log = logging.getLogger(__name__)


@dataclass
class Draft:
    """One model's attempt at the answer."""

    role: RoleConfig
    prompt: Prompt
    text: str = ""
    ending: Ending = Ending.STOPPED
    done: Done | None = None
    error: ModelError | None = None
    weakness: Signal | None = None


class Answering:
    """Holds the best answer so far, so that cancelling `run` at any point loses nothing."""

    def __init__(
        self,
        server: ModelServer,
        roles: Mapping[Role, RoleConfig],
        prompter: Prompter,
        route: Route,
        emit: Callable[[TurnEvent], None],
    ) -> None:
        self._server = server
        self._roles = roles
        self._prompter = prompter
        self._route = route
        self._emit = emit
        self.drafts: list[Draft] = []
        self.escalation: Escalation | None = None
        self.verdict = Verdict.SKIPPED
        self.faults: tuple[Fault, ...] = ()

    @property
    def best(self) -> Draft | None:
        """The latest draft with text, unless it failed and an earlier one did not."""
        written = [draft for draft in self.drafts if draft.text.strip()]
        return next(reversed([draft for draft in written if not draft.error] or written), None)

    @property
    def error(self) -> ModelError | None:
        return self.drafts[-1].error if self.drafts else None

    async def run(self) -> None:
        draft = await self._write(self._roles[self._route.role], watch=self._may_escalate)
        if draft.weakness:
            draft = await self._escalate(draft.weakness)
        if not draft.error:
            await self._verify(draft)

    @property
    def _may_escalate(self) -> bool:
        chosen_by_person = self._route.reason in (Reason.PINNED, Reason.REQUESTED)
        stronger_exists = self._roles[self._route.role].model != self._roles[SMART].model
        return stronger_exists and not chosen_by_person and self.escalation is None

    async def _escalate(self, signal: Signal) -> Draft:
        self.escalation = Escalation(signal)
        self._emit(Escalated(SMART, signal))
        draft = await self._write(self._roles[SMART])
        if draft.error:
            self.escalation = Escalation(signal, failure=draft.error.kind)
        return draft

    async def _verify(self, draft: Draft) -> None:
        self.faults = self._check(draft)
        self.verdict = Verdict.FLAGGED if self.faults else Verdict.OK
        if not self.faults:
            return
        self._emit(Correcting(self.faults))
        request = correction_request(self.faults)
        then = (ChatMessage("assistant", draft.text), ChatMessage("user", request))
        corrected = await self._write(draft.role, then)
        if corrected.error:
            return
        if remaining := self._check(corrected):
            self.faults = remaining
        else:
            self.verdict = Verdict.CORRECTED

    def _check(self, draft: Draft) -> tuple[Fault, ...]:
        return find_faults(draft.text, out_of_tokens=draft.ending is Ending.OUT_OF_TOKENS)

    async def _write(
        self, role: RoleConfig, then: Sequence[ChatMessage] = (), *, watch: bool = False
    ) -> Draft:
        draft = Draft(role, await self._prompter.prompt(role, then))
        self.drafts.append(draft)
        try:
            await self._stream(draft, watch)
            if not (draft.text.strip() or draft.weakness):
                raise EmptyAnswer(role.model)
        except ModelError as error:
            log.warning("%s", error)
            draft.error, draft.ending = error, Ending.BROKEN
        if draft.done and draft.done.prompt_tokens:
            await self._prompter.learn(role, draft.prompt, draft.done.prompt_tokens)
        return draft

    async def _stream(self, draft: Draft, watch: bool) -> None:
        prompt = draft.prompt
        stream = self._server.chat(draft.role, prompt.messages, prompt.answer_tokens)
        async with aclosing(stream):
            async for piece in stream:
                if isinstance(piece, Done):
                    draft.done = piece
                else:
                    draft.text += piece.text
                    self._emit(Delta(piece.text))
                if watch:
                    draft.weakness = giving_up(
                        draft.text, finished=bool(draft.done), facts_recalled=bool(prompt.facts)
                    )
                if draft.weakness or looping_unit(draft.text):
                    break
        out_of_tokens = draft.done and draft.done.out_of_tokens
        draft.ending = Ending.OUT_OF_TOKENS if out_of_tokens else Ending.COMPLETE
