"""The steps of a turn. Every front end runs these, and only renders the events."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import replace
from datetime import timedelta

from router_core.engine.answering import Answering
from router_core.engine.drafting import Drafter
from router_core.engine.idle import Idle
from router_core.engine.prompter import Prompter
from router_core.engine.recollection import Recollection
from router_core.engine.seat import Seat
from router_core.engine.upkeep import Upkeep
from router_core.errors import ModelError
from router_core.events import Delta, Failed, Finished, Routed, TurnEvent
from router_core.inference.embedder import Embedder, Vectors
from router_core.inference.fleet import Fleet
from router_core.locks import KeyedLocks
from router_core.memory.extraction.statements import statements
from router_core.memory.phrases import promises_memory
from router_core.prompt.blocks import in_reading_order
from router_core.routing.context import Said
from router_core.routing.pictures import among_the_seeing
from router_core.routing.router import Router
from router_core.types import (
    Ask,
    Correction,
    DocumentPassage,
    Exchange,
    Place,
    Reason,
    Route,
    Session,
    Trace,
)
from router_core.verify.risks import destructive_commands

_A_FEW_PASSAGES = 4


class Engine:
    def __init__(
        self,
        recollection: Recollection,
        fleet: Fleet,
        embedder: Embedder,
        router: Router,
        upkeep: Upkeep,
        idle: Idle,
    ) -> None:
        self._recollection = recollection
        self._settings, self._store = recollection.settings, recollection.store
        self._fleet = fleet
        self._embedder = embedder
        self._router = router
        self._upkeep = upkeep
        self._idle = idle
        self._locks = KeyedLocks()
        self._stops: dict[str, asyncio.Event] = {}

    async def run_turn(self, ask: Ask) -> AsyncGenerator[TurnEvent]:
        """Turns of one session run in order. Consume this under `aclosing`, to free the next."""
        key = ask.place.session_key
        async with self._locks[key]:
            stop = self._stops[key] = asyncio.Event()
            events: asyncio.Queue[TurnEvent | None] = asyncio.Queue()
            seat = Seat(self._fleet, ask.place.person, events.put_nowait)
            try:
                with self._idle.interrupted():
                    async with aclosing(self._steps(ask, stop, seat, events)) as steps:
                        async for event in steps:
                            yield event
            finally:
                seat.leave()
                del self._stops[key]

    def stop(self, place: Place) -> bool:
        """End the session's running turn, keeping what it has written. False if there is none."""
        if stop := self._stops.get(place.session_key):
            stop.set()
        return stop is not None

    async def _steps(
        self, ask: Ask, stop: asyncio.Event, seat: Seat, events: "asyncio.Queue[TurnEvent | None]"
    ) -> AsyncGenerator[TurnEvent]:
        started = time.monotonic()
        sessions = self._store.sessions
        session = await sessions.find(ask.place) or await sessions.open(ask.place, ask.at)
        window = await self._recollection.window(ask.place, session, ask.again)
        vector = await self._embedder.query(ask.text)
        route = await self._route(ask, session, window.exchanges, vector)
        roles = self._fleet.roles
        if images := await self._recollection.images(ask, session, window, route):
            ask = replace(ask, images=images)
            try:
                roles = await self._fleet.seeing_roles()
            except ModelError as error:
                await self._store.archive.keep_question(session, ask)
                yield Failed(error)
                return
            route = among_the_seeing(route, roles)
        yield Routed(route)

        recalled = await self._recollection.recall(ask, vector, session, window, route)
        prompter = Prompter(ask, window, recalled, self._settings, self._store.state)
        first_text = None
        answering = Answering(Drafter(seat, prompter, events.put_nowait), route, roles)
        # In a task of its own, the model neither waits for a slow reader nor outlives a stop.
        writing = asyncio.create_task(answering.run())
        stopping = asyncio.create_task(stop.wait())
        writing.add_done_callback(lambda _: events.put_nowait(None))
        stopping.add_done_callback(lambda _: writing.cancel())
        try:
            while event := await events.get():
                if first_text is None and isinstance(event, Delta):
                    first_text = time.monotonic() - started
                yield event
        finally:
            stopping.cancel()
            await asyncio.wait([writing])
        if not writing.cancelled():
            writing.result()
        yield await self._save(
            ask, session, route, answering, (first_text, time.monotonic() - started)
        )

    async def _route(
        self, ask: Ask, session: Session, window: Sequence[Exchange], vector: Vectors | None
    ) -> Route:
        corrections, person = self._store.corrections, ask.place.teacher
        past = [Said(exchange.question, exchange.role) for exchange in window]
        silence = ask.at - window[-1].at if window else timedelta(0)
        taught = await corrections.of(person, self._embedder.model)
        route = self._router.route(ask.text, past, silence, vector, taught)
        if ask.role and ask.role != route.role and not ask.continues:
            correction = Correction(
                ask.text, ask.role, None if vector is None else vector.tobytes()
            )
            await corrections.add(person, correction, self._embedder.model)
        for role, reason in ((ask.role, Reason.REQUESTED), (session.pinned_role, Reason.PINNED)):
            if role is not None and role in self._fleet.roles:
                return replace(route, role=role, reason=reason, evidence=())
        return route

    async def _save(
        self,
        ask: Ask,
        session: Session,
        route: Route,
        answering: Answering,
        seconds: tuple[float | None, float],
    ) -> Finished | Failed:
        draft = answering.best
        if draft is None:
            await self._store.archive.keep_question(session, ask)
            return Failed(answering.error)
        prompt, done, (first_text, in_all) = draft.prompt, draft.done, seconds
        documents = in_reading_order(prompt.change.quoted.documents)
        # A stand-in lends its model; the conversation stays with its role.
        stood_in = draft.detour is not None and draft.detour.failure is None
        trace = Trace(
            route=route,
            role=route.role if stood_in else draft.role.name,
            model=draft.role.model,
            history_messages=len(prompt.kept.messages),
            prompt_tokens=(done and done.prompt_tokens) or prompt.tokens,
            answer_tokens=(done and done.answer_tokens) or prompt.scale.count(draft.text),
            latency_ms=round(1000 * in_all),
            first_text_ms=None if first_text is None else round(1000 * first_text),
            detour=draft.detour,
            thinking_tokens=len(draft.thoughts),
            ending=draft.ending,
            escalation=answering.escalation,
            verdict=answering.verdict,
            faults=answering.faults,
            destructive=destructive_commands(draft.text),
            question_shortened=prompt.question_shortened,
            passages=len(prompt.change.quoted.passages),
            false_promise=promises_memory(draft.text, ask.text),
            omission=prompt.omission,
            images=len(ask.images),
            citations=tuple(passage.citation for passage in documents),
            parts_seen=_parts_seen(documents),
        )
        turn = await self._store.turns.add(
            session, ask, draft.text, trace, prompt.change, examine=self._may_state_facts(ask)
        )
        self._upkeep.note_turn(ask, draft.role)
        return Finished(turn)

    def _may_state_facts(self, ask: Ask) -> bool:
        # In a group's memory, "my" would not say whose.
        is_own = not (ask.forwarded or ask.place.is_group)
        mode = ask.preferences.auto_memory or self._settings.auto_memory
        return is_own and mode != "off" and bool(statements(ask.text))


def _parts_seen(passages: Sequence[DocumentPassage]) -> tuple[int, int] | None:
    """A search quotes a few passages. More mean that the document itself was the subject."""
    seen = Counter((passage.citation.document_id, passage.out_of) for passage in passages)
    cut = ((count, total) for (_, total), count in seen.items() if _A_FEW_PASSAGES < count < total)
    return next(cut, None)
