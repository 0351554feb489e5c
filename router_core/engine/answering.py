"""The model's part of a turn: answer, escalate once if the answer is weak, verify, correct once."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from router_core.engine.drafting import Draft, Drafter
from router_core.errors import ModelError
from router_core.events import Correcting, Escalated, Withdrawn
from router_core.routing.confidence import HISTORY
from router_core.routing.escalation import Watch
from router_core.routing.questions import dissatisfaction
from router_core.settings import RoleConfig
from router_core.types import (
    FAST,
    INFRA,
    SMART,
    ChatMessage,
    Ending,
    Escalation,
    Fault,
    Reason,
    Recalled,
    Route,
    Signal,
    Verdict,
)
from router_core.verify.checks import correction_request, find_faults
from router_core.verify.risks import is_risky

_LANGUAGE_MEMORY = 3
_WORTH_FINISHING = (Signal.UNSURE, Signal.WRONG_LANGUAGE)


class Answering:
    """Holds the best answer so far, so that cancelling `run` at any point loses nothing."""

    def __init__(self, drafter: Drafter, route: Route) -> None:
        self._drafter = drafter
        self._prompter = drafter.prompter
        self._settings = drafter.prompter.settings
        self._route = route
        self._routed = self._settings.role_configs[route.role]
        self._smart = self._settings.role_configs[SMART]
        self._drafts: list[Draft] = []
        self._correcting: Draft | None = None
        self._escalation: Escalation | None = None
        self.verdict = Verdict.SKIPPED
        self.faults: tuple[Fault, ...] = ()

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
        if self._escalation and self.best and self.best.role != self._smart:
            return replace(self._escalation, failure=self._escalation.failure or "stopped")
        return self._escalation

    async def run(self) -> None:
        window = self._prompter.window.exchanges
        signal = dissatisfaction(self._prompter.ask, window[-1] if window else None)
        if not (signal and self._may_escalate):
            signal = (await self._write_first()).weakness
        if signal and (await self._escalate(signal)).error:
            await self._fall_back(signal)
        if (draft := self.best) and not draft.error and self._settings.verifier != "off":
            await self._verify(draft)

    @property
    def _may_escalate(self) -> bool:
        return (
            self._escalation is None
            and self._routed.name in (FAST, INFRA)
            and self._routed.model != self._smart.model
            and self._route.reason not in (Reason.PINNED, Reason.REQUESTED)
        )

    async def _write_first(self) -> Draft:
        if not self._may_escalate:
            return await self._write(self._routed)
        prompter, key = self._prompter, f"confidence:{self._routed.model}"
        usual: list[float] = await prompter.state.get(key) or []
        earlier = [each.question for each in prompter.window.exchanges[-_LANGUAGE_MEMORY:]]
        messages, share = [*earlier, prompter.ask.text], self._settings.unsure_share
        watch = Watch(messages, prompter.recalled != Recalled(), usual, share)
        draft = await self._write(self._routed, watch=watch)
        if watch.confidence is not None:
            await prompter.state.put(key, [*usual, round(watch.confidence, 4)][-HISTORY:])
        return draft

    async def _escalate(self, signal: Signal, then: Sequence[ChatMessage] = ()) -> Draft:
        self._escalation = Escalation(signal)
        self._drafter.emit(Escalated(SMART, signal))
        draft = await self._write(self._smart, then)
        if draft.error:
            self._escalation = Escalation(signal, failure=draft.error.kind)
        return draft

    async def _fall_back(self, signal: Signal) -> None:
        """SMART failed. The first answer stays; if we cut or skipped it, it is written now."""
        first = self._drafts[0]
        if first.role == self._smart or (signal in _WORTH_FINISHING and not first.done):
            self._drafter.emit(Withdrawn())
            await self._write(self._routed)

    async def _verify(self, draft: Draft) -> None:
        await self._judge(draft, Verdict.OK)
        if self.verdict is not Verdict.FLAGGED or draft.weakness:
            return
        self._correcting, then = draft, draft.followed_by(correction_request(self.faults))
        if self._may_escalate:
            corrected = await self._escalate(Signal.FAILED_CHECK, then)
        else:
            self._drafter.emit(Correcting(self.faults))
            corrected = await self._write(draft.role, then)
        if not corrected.error:
            await self._judge(corrected, Verdict.CORRECTED)

    async def _judge(self, draft: Draft, if_sound: Verdict) -> None:
        self.verdict = Verdict.UNAVAILABLE  # and so it stays if this is stopped halfway
        faults: tuple[Fault, ...] | None = await asyncio.to_thread(
            find_faults,
            draft.text,
            self._prompter.ask.text,
            draft.prompt.change.facts,
            out_of_tokens=draft.ending is Ending.OUT_OF_TOKENS,
        )
        if not faults and self._settings.verifier == "review" and is_risky(draft.text):
            faults = await self._drafter.review(draft)
        if faults:
            self.verdict, self.faults = Verdict.FLAGGED, faults
        elif faults is not None:
            self.verdict = if_sound

    async def _write(
        self, role: RoleConfig, then: Sequence[ChatMessage] = (), watch: Watch | None = None
    ) -> Draft:
        draft = Draft(role, await self._prompter.prompt(role, then))
        self._drafts.append(draft)
        await self._drafter.write(draft, watch)
        return draft
