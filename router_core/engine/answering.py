"""The model's part of a turn: answer, escalate once if the answer is weak, verify, correct once."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace

from router_core.actions.claims import claims_in, with_the_truth, without_claims
from router_core.engine.checking import faults_of
from router_core.engine.continuing import write_on
from router_core.engine.drafting import Draft, Drafter
from router_core.engine.formats import write_in_format
from router_core.errors import EmptyAnswer, ModelError, WrongFormat
from router_core.events import Correcting, Delta, Escalated, Withdrawn
from router_core.inference.queue import Substitutes
from router_core.prompt.sections import standing_instructions
from router_core.routing.alternatives import next_try, stronger_roles
from router_core.routing.escalation import CONFIDENCE_HISTORY, AnswerMonitor
from router_core.routing.giving_up import giving_up
from router_core.routing.model_options import is_hard
from router_core.routing.questions import dissatisfaction
from router_core.settings import RoleConfig
from router_core.tables.results import as_answer, keeps_to
from router_core.types import (
    FAST,
    INFRA,
    SMART,
    CallOutcome,
    ChatMessage,
    Detour,
    Ending,
    Escalation,
    Fault,
    FaultKind,
    Material,
    Reason,
    Recalled,
    Role,
    Route,
    Signal,
    Verdict,
)
from router_core.verify.checks import correction_request
from router_core.verify.recalculation import recalculated
from router_core.web.passages import with_citation

_LANGUAGE_MEMORY = 3
_WORTH_FINISHING = (Signal.UNSURE, Signal.WRONG_LANGUAGE)


class Answer:
    """Keeps the best draft so far, so that cancelling a step at any point loses nothing."""

    def __init__(self, drafter: Drafter, route: Route, roles: Mapping[Role, RoleConfig]) -> None:
        """`roles` are those that may answer this message."""
        self._drafter = drafter
        self.prompts = drafter.prompts
        self._settings = drafter.prompts.settings
        self.route = route
        self._roles = dict(roles)
        self._routed = roles[route.role]
        self._smart = roles.get(SMART, self._routed)
        self._first = self._routed
        """The role that gives the first answer: the routed one, or its substitute."""
        self._failures: list[tuple[RoleConfig, ModelError]] = []
        window = self.prompts.window.exchanges
        ask = self.prompts.ask
        # The same words under another picture, or a second "continue", are no complaint.
        is_comparable = window and not (ask.continues or ask.images)
        self._complaint = dissatisfaction(ask, window[-1] if is_comparable else None)
        if self._complaint is Signal.REPEATED and self.prompts.tools.is_in_use:
            self._complaint = None  # the state may have changed since
        self._weakness = self._complaint
        self._drafts: list[Draft] = []
        self._correcting: Draft | None = None
        self._escalation: Escalation | None = None
        self.verdict = Verdict.SKIPPED
        self.faults: tuple[Fault, ...] = ()
        self.claims: list[str] = []
        """The sentences in which the best draft claims a deed that nothing backs."""
        self.had_claims = False

    @property
    def best(self) -> Draft | None:
        """The latest draft with text. A failure or half a correction replaces nothing."""
        written = [draft for draft in self._drafts if draft.text.strip()]
        if self._correcting and written[-1].ending is Ending.STOPPED:
            return self._correcting
        return next(reversed([draft for draft in written if not draft.error] or written), None)

    @property
    def error(self) -> ModelError | None:
        return self._drafts[-1].error if self._drafts else None

    @property
    def escalation(self) -> Escalation | None:
        if self._escalation and self.best and self.best.role.name != SMART:
            return replace(self._escalation, failure=self._escalation.failure or "stopped")
        return self._escalation

    async def write(self) -> None:
        """The first draft. After a complaint about the last answer, SMART writes it instead."""
        if not (self._weakness and self._may_escalate):
            self._weakness = (await self._write_first()).weakness

    async def escalate(self) -> None:
        if self._weakness and (await self._hand_to_smart(self._weakness)).error:
            await self._fall_back(self._weakness)

    async def verify(self) -> None:
        """Checks the best draft, and has it corrected once if it is faulty."""
        draft = self.best
        if not draft or draft.error or not self._is_to_verify(draft):
            return
        await self._check(draft, Verdict.OK)
        if self.verdict is not Verdict.FLAGGED or draft.weakness or self.prompts.ask.begun:
            return
        # Of two results that differ, the second is too often the wrong one to replace the first.
        if not (self.faults[0].kind is FaultKind.RESULT or await self._recalculate(draft)):
            await self._correct(draft)

    async def find_claims(self, is_backed: Callable[[str], Awaitable[bool]]) -> bool:
        draft, prompts = self.best, self.prompts
        uses = prompts.tools.uses
        acted = any(use.changes_things and use.outcome is CallOutcome.DONE for use in uses)
        if draft and not (acted or prompts.ask.client_options.schema):
            found = await asyncio.to_thread(claims_in, draft.text, prompts.ask.text)
            self.claims = [each for each in found if not await is_backed(each)]
        return bool(self.claims)

    def drop_claims(self) -> bool:
        """They have come true, and a receipt says so. Returns whether any answer is left."""
        self._rewrite(without_claims)
        return self.best is not None

    def replace_claims(self) -> None:
        """Under a program's own instructions "I" may be anybody, so there a note must do."""
        ask = self.prompts.ask
        if self.claims and not (ask.client_options.system or ask.begun):
            self._rewrite(with_the_truth)
            self.had_claims = True

    def keep_to_result(self) -> None:
        """An answer that changes a query's figures gives way to the result itself."""
        draft, ask, result = self.best, self.prompts.ask, self.prompts.recalled.result
        is_fixed = ask.client_options.schema or ask.begun
        if not (draft and result and result.computation.rows) or is_fixed:
            return
        if draft.ending is not Ending.STOPPED and not keeps_to(draft.text, result, ask.text):
            draft.text, self.verdict, self.faults = as_answer(result), Verdict.SKIPPED, ()

    def cite_source(self) -> None:
        """For a search."""
        draft, ask = self.best, self.prompts.ask
        if draft and draft.ending is Ending.COMPLETE and not ask.client_options.schema:
            draft.text = with_citation(draft.text, ask.text, ask.material)

    def _rewrite(self, rewritten: Callable[[str, Sequence[str]], str]) -> None:
        if draft := self.best:
            draft.text, self.claims = rewritten(draft.text, self.claims), []
            self._drafts, self._correcting = [draft], None

    def _is_to_verify(self, draft: Draft) -> bool:
        """Not if code wrote it, or if the client's own options cut it short."""
        options = self.prompts.ask.client_options.options
        was_cut = "stop" in options or (
            "num_predict" in options and draft.ending is Ending.OUT_OF_TOKENS
        )
        return self._settings.verifier != "off" and not (
            was_cut or draft.ending is Ending.NO_RESULT
        )

    @property
    def _may_escalate(self) -> bool:
        return (
            self._escalation is None
            and self._routed.name in (FAST, INFRA)
            and SMART in self._roles
            and self._first.server_and_model != self._smart.server_and_model
            and self._smart.server_and_model
            not in (role.server_and_model for role, _ in self._failures)
            and not (self._is_chosen or self.prompts.ask.begun)
            # A stronger model knows no more about today, and would only guess better.
            and not self.prompts.ask.material.request
            and (self.route.reason is not Reason.ACKNOWLEDGEMENT or self._complaint is not None)
        )

    @property
    def _is_chosen(self) -> bool:
        return self.route.reason in (Reason.PINNED, Reason.REQUESTED)

    async def _write_first(self) -> Draft:
        substitutes = None
        if self._settings.substitute and not self._is_chosen:
            prompt = await self.prompts.prompt(self._routed)
            stronger = stronger_roles(self._routed, self._roles)
            last = next(reversed(prompt.recent.messages), None)
            substitutes = Substitutes(stronger, prompt.tokens, last)
        return await self._write(self._routed, alternatives=self._roles, substitutes=substitutes)

    async def _hand_to_smart(self, signal: Signal, then: Sequence[ChatMessage] = ()) -> Draft:
        self._escalation = Escalation(signal)
        self._drafter.emit(Escalated(SMART, signal))
        draft = await self._write(self._smart, then, alternatives={})
        if draft.error:
            self._escalation = Escalation(signal, failure=draft.error.kind)
        return draft

    async def _fall_back(self, signal: Signal) -> None:
        """SMART failed. The first answer stays; if we cut or skipped it, it is written now."""
        first = self._drafts[0]
        if first.role.name == SMART or (signal in _WORTH_FINISHING and not first.done):
            self._drafter.emit(Withdrawn())
            await self._write(self._first, alternatives=self._roles)

    async def _recalculate(self, draft: Draft) -> bool:
        """Has the calculator put the draft right, if arithmetic is its only fault."""
        ask = self.prompts.ask
        if ask.client_options.schema or [f.kind for f in self.faults] != [FaultKind.ARITHMETIC]:
            return False
        if not (text := await asyncio.to_thread(recalculated, draft.text, ask.text)):
            return False
        self._drafter.emit(Correcting(self.faults))
        self._drafter.emit(Delta(text))
        draft.text = text
        await self._check(draft, Verdict.CORRECTED)
        return True

    async def _correct(self, draft: Draft) -> None:
        self._correcting, then = draft, draft.followed_by(correction_request(self.faults))
        if self._may_escalate:
            corrected = await self._hand_to_smart(Signal.FAILED_CHECK, then)
        else:
            self._drafter.emit(Correcting(self.faults))
            corrected = await self._attempt(draft.role, then)
            corrected.detour = draft.detour
        gives_up = giving_up(corrected.text, finished=True, facts_recalled=True)
        if (gives_up or corrected.ending is Ending.NO_RESULT) and not corrected.error:
            corrected.error = EmptyAnswer(corrected.role.model)  # a refusal corrects nothing
            if self._escalation and self._escalation.signal is Signal.FAILED_CHECK:
                self._escalation = replace(self._escalation, failure=corrected.error.kind)
        if not corrected.error:
            await self._check(corrected, Verdict.CORRECTED)

    async def _check(self, draft: Draft, if_sound: Verdict) -> None:
        self.verdict = Verdict.UNAVAILABLE  # and so it stays if this is stopped halfway
        faults = await faults_of(draft, self._drafter)
        if faults:
            self.verdict, self.faults = Verdict.FLAGGED, faults
        elif faults is not None:
            self.verdict = if_sound

    async def _write(
        self,
        wanted: RoleConfig,
        then: Sequence[ChatMessage] = (),
        *,
        alternatives: Mapping[Role, RoleConfig],
        substitutes: Substitutes | None = None,
    ) -> Draft:
        """Tries the wanted role, then its fallback, then the alternatives."""
        draft, failures = await self._attempt(wanted, then, substitutes), []
        while draft.error and not (draft.text.strip() or isinstance(draft.error, WrongFormat)):
            failures.append((draft.role, draft.error))
            self._failures.append(failures[-1])
            if not (role := next_try(wanted, failures, alternatives)):
                self._drafts[-1].error = failures[0][1]
                break
            failed = next((error for each, error in failures if each == wanted), None)
            detour = Detour(wanted.model, role.name, failed.kind) if failed else None
            draft = await self._attempt(role, then, detour=detour)
        return draft

    async def _attempt(
        self,
        role: RoleConfig,
        then: Sequence[ChatMessage],
        substitutes: Substitutes | None = None,
        detour: Detour | None = None,
    ) -> Draft:
        try:
            serving, error = await self._drafter.slot.take(role, substitutes), None
        except ModelError as refused:
            serving, error = role, refused
        if serving != role:
            detour = Detour(role.model, serving.name)
        draft = Draft(serving, await self.prompts.prompt(serving, then), then, detour, error=error)
        self._drafts.append(draft)
        if error:
            return draft
        if not (then or self._escalation):
            self._first = serving
        # The wanted role decides on thinking: a substitute is there to be quick.
        think = role.think or (role.thinks_when_hard and self._deserves_thought)
        if (schema := self.prompts.ask.client_options.schema) is not None:
            await write_in_format(self._drafter, draft, schema, think)
        elif self.prompts.ask.begun:
            await write_on(self._drafter, draft)
        elif then or not self._may_escalate:
            await self._drafter.write(draft, think=think)
        else:
            await self._write_monitored(draft, think)
        return draft

    @property
    def _deserves_thought(self) -> bool:
        was_wrong = self._escalation and self._escalation.signal is Signal.DISPUTED
        return bool(was_wrong) or is_hard(self.prompts.ask.text)

    async def _write_monitored(self, draft: Draft, think: bool) -> None:
        prompts, key = self.prompts, f"confidence:{draft.role.model}"
        usual: list[float] = await prompts.state.get(key) or []
        earlier = [each.question for each in prompts.window.exchanges[-_LANGUAGE_MEMORY:]]
        # Standing instructions may ask for another language than the message's.
        standing = filter(
            None,
            [standing_instructions(prompts.ask.preferences), prompts.ask.client_options.system],
        )
        messages = [*standing, *earlier, prompts.ask.text]
        # The log-probabilities of a call to a tool say nothing about an answer.
        share = 0 if prompts.tools.is_in_use else self._settings.unsure_share
        has_data = prompts.recalled != Recalled() or prompts.ask.material != Material()
        monitor = AnswerMonitor(messages, has_data, usual, share)
        await self._drafter.write(draft, monitor, think)
        if monitor.confidence is not None:
            await prompts.state.put(
                key, [*usual, round(monitor.confidence, 4)][-CONFIDENCE_HISTORY:]
            )
