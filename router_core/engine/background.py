"""What follows a turn, while the GPU is idle: folding, summaries, facts and pre-reading."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

from router_core.engine.client_tasks import ClientTask
from router_core.engine.idle import Estimate, Idle
from router_core.engine.learning import Learning, NoModel
from router_core.engine.prompts import budget_for, longest_text, prompt_so_far
from router_core.errors import ModelError, QueueFull, StrelkaError
from router_core.inference.embedder import BACKGROUND_BATCH
from router_core.inference.pool import BackgroundModel, ServerPool
from router_core.memory.extraction.extractor import read_facts
from router_core.memory.extraction.gate import candidates
from router_core.memory.summaries.summariser import Summariser
from router_core.prompt.layout import due_to_fold
from router_core.retriever import Retriever
from router_core.settings import RoleConfig
from router_core.threads import off_loop_if_long
from router_core.types import (
    FAST,
    ChatMessage,
    Scope,
    TurnRequest,
)
from router_core.waiting import until_set, wait_for

log = logging.getLogger(__name__)

_WORTH_CACHING_TOKENS = 400
_STEPS_AT_THE_END = 10  # enough for what a chat has saved; an older backlog is for the running bot
_STILL_IN_MIND_PAUSES = 10

T = TypeVar("T")


class BackgroundWork:
    def __init__(
        self, retriever: Retriever, pool: ServerPool, learning: Learning, idle: Idle
    ) -> None:
        self.learning = learning
        self._retriever = retriever
        self._settings, self._store = retriever.settings, retriever.store
        self._pool = pool
        self._idle = idle
        self._answered: dict[str, tuple[TurnRequest, RoleConfig]] = {}
        self._summary_failed: set[int] = set()
        self._last_ask: TurnRequest | None = None
        self._last_role = pool.roles[FAST]
        self._has_failed = False
        steps = (self._fold, self._extract_at_a_pause, self._after_a_pause)
        self._due = {step: asyncio.Event() for step in steps}
        self._lock, self._folded = asyncio.Lock(), asyncio.Event()
        self._summary_is_late = asyncio.Event()
        self._summary_time, self._learning_time = Estimate(), Estimate()

    def note_turn(self, ask: TurnRequest, role: RoleConfig) -> None:
        self._last_ask, self._last_role = replace(ask, text="", images=()), role
        self._answered[ask.chat.session_key] = (self._last_ask, role)
        self._folded.clear()
        self._summary_time.fade()
        self._learning_time.fade()
        self.wake()

    def wake(self) -> None:
        for event in self._due.values():
            event.set()

    async def run(self) -> None:
        """Until cancelled. It works from what is stored, so it also makes up for a restart."""
        self.wake()
        steps = self._due | {self._summarise_late: self._summary_is_late}
        await asyncio.gather(*(self._repeat(step, due) for step, due in steps.items()))

    async def finish(self, *, pre_read: bool = True) -> None:
        """Do now what would wait for a pause, as when a piped chat has ended."""
        self._last_ask = self._last_ask if pre_read else None
        for step in (partial(self._fold, at_any_pace=True), partial(self._extract, pause=0)):
            await _logged(step)
        for _ in range(_STEPS_AT_THE_END):
            if not await _logged(partial(self._learn, pause=0)):
                break

    async def settle(self, seconds: float) -> None:
        """Give a fold that is due this long to finish."""
        await until_set(self._folded, seconds)

    async def run_client_task(self, task: ClientTask) -> tuple[str, bool]:
        """Returns the loaded model's reply, and whether it was finished."""
        reply = await self._idle.run(partial(self._client_task, task))
        self.wake()  # it has spoilt the cache
        return reply

    async def facts_in(self, text: str) -> list[str]:
        """What extraction would keep or suggest of a message of the owner's. Nothing is stored."""
        if not candidates(text):
            return []
        async with self._lock, self._pool.background(self._last_role) as model:
            found = await read_facts([text], model) if model else None
        return [fact.text for fact in found[0]] if found else []

    async def _client_task(self, task: ClientTask) -> tuple[str, bool]:
        async with self._lock, self._pool.background(self._last_role) as model:
            if model is None:
                raise QueueFull(self._last_role.model)
            budget = await budget_for(model.role, self._settings, self._store.state)
            return await task.run(model, budget)

    async def _repeat(self, step: Callable[[], Awaitable[None]], due: asyncio.Event) -> None:
        while await due.wait():
            due.clear()
            await _logged(step)

    async def _fold(self, *, at_any_pace: bool = False) -> None:
        """Runs after an answer, so that the next turn does not wait for it.

        A fold loses the cache anyway, so now is the cheapest time for its summary. There is one
        attempt: each further one would cost another reading of the conversation.
        """
        try:
            if await self._idle.run(self._shorten_windows):
                await self._summarise_at_once(at_any_pace)
        finally:
            self._folded.set()
        await self._idle.run(self._pre_read)

    async def _summarise_at_once(self, at_any_pace: bool) -> None:
        await self._idle.wait()
        if at_any_pace or self._idle.has_time_for(self._summary_time.seconds):
            task = await self._idle.attempt(self._summarise, self._summary_time)
            if not task.cancelled():
                task.result()
                return
        self._summary_is_late.set()

    async def _summarise_late(self) -> None:
        if await self._store.windows.sessions_to_summarise():
            silence = self._settings.pause_seconds
            await self._idle.run_paced(self._summarise, self._summary_time, silence, silence)
            await self._idle.run(self._pre_read)

    async def _shorten_windows(self) -> bool:
        """Returns whether a summary is due."""
        async with self._lock:
            await self._pool.save_stats()
            for key, (ask, role) in list(self._answered.items()):
                await self._fold_if_due(ask, role)
                del self._answered[key]
            return bool(await self._store.windows.sessions_to_summarise())

    async def _summarise(self) -> None:
        async with self._lock:
            for session in await self._store.windows.sessions_to_summarise():
                async with self._pool.background(self._last_role) as model:
                    if model is None:
                        return
                    budget = await budget_for(model.role, self._settings, self._store.state)
                    last_try = session.id in self._summary_failed
                    summariser = Summariser(self._store.windows, model, budget, last_try)
                    try:
                        await summariser.catch_up(session)
                    except ModelError as error:
                        log.warning("A summary is put off. %s", error)
                        self._summary_failed.add(session.id)
                    else:
                        self._summary_failed.discard(session.id)

    async def _fold_if_due(self, ask: TurnRequest, role: RoleConfig) -> None:
        settings, session = self._settings, await self._store.sessions.find(ask.chat)
        window = await self._retriever.window(ask.chat, session)
        budget = await budget_for(role, settings, self._store.state)
        every_turn = (ask.preferences.rag_mode or settings.rag_mode) == "llm"
        due = await off_loop_if_long(
            longest_text(ask, window),
            due_to_fold,
            ask,
            window,
            budget,
            settings.timezone,
            role.prompt,
            every_turn,
        )
        if due:
            await self._store.windows.drop(due)

    async def _pre_read(self) -> None:
        """Put the latest conversation back in the cache, if a fold or a side request spoilt it."""
        async with self._lock:
            role = self._last_role
            server_state, prefix = (
                self._pool.queues[role.server].server_state,
                await self._conversation(),
            )
            if prefix and not await server_state.has_cached(role.model, prefix):
                async with self._pool.background(role) as model:
                    if model and model.role == role:
                        await server_state.prefill(role, prefix)

    async def _conversation(self) -> Sequence[ChatMessage]:
        """The start of the latest chat's next prompt, if it is long enough to be worth caching."""
        if not (ask := self._last_ask):
            return ()
        role, settings = self._last_role, self._settings
        window = await self._retriever.window(ask.chat, await self._store.sessions.find(ask.chat))
        budget = await budget_for(role, settings, self._store.state)
        prompt = await prompt_so_far(ask, window, role, budget, settings)
        is_worth_it = prompt.recent.messages and prompt.tokens >= _WORTH_CACHING_TOKENS
        return prompt.messages[:-1] if is_worth_it else ()

    async def _extract(self, pause: float) -> None:
        """A side request can make a model reread the conversation, so it waits for a pause."""
        while await self._store.archive.next_to_examine(1):
            # In a chat that never pauses, a suggestion would come when its subject is long gone.
            with suppress(TimeoutError):
                await wait_for(self._idle.wait(pause), pause * _STILL_IN_MIND_PAUSES)
            await self.learning.extract(partial(self._with_model, 0, pause))
            self._due[self._after_a_pause].set()

    async def _extract_at_a_pause(self) -> None:
        await self._extract(self._settings.pause_seconds)

    async def _after_a_pause(self) -> None:
        """Takes turns between the kinds of work, so that a backlog of one holds up no other."""
        pause, retriever = self._settings.pause_seconds, self._retriever
        embedders: list[Callable[[int], Coroutine[None, None, int]]]
        embedders = [retriever.facts.embed_next, retriever.library.embed_missing]
        if self._settings.rag_mode != "off":
            embedders.append(retriever.history.embed_missing)
        learns = True
        while (learns or embedders) and not self._due[self._after_a_pause].is_set():
            learns = learns and await _logged(partial(self._learn, pause))
            embedders = [
                embed
                for embed in embedders
                if await self._idle.run(partial(embed, BACKGROUND_BATCH), pause)
            ]

    async def _learn(self, pause: float) -> bool:
        """Compares or sorts one fact. If there is none, it refills the cache and returns False."""
        learning, with_model = self.learning, partial(self._with_model, pause, pause)
        await learning.sorter.guess_missing()
        if await learning.compare(with_model) or await learning.sort(with_model):
            return True
        await self._idle.run(self._pre_read, pause)
        return False

    async def _with_model(
        self,
        pause: float,
        silence: float,
        scope: Scope,
        work: Callable[[BackgroundModel], Awaitable[T]],
    ) -> T:
        async def attempt() -> T:
            async with self._lock, self._pool.background(self._last_role) as model:
                if model is None:
                    raise NoModel
                behind = await self._cached_conversation(scope, model)
                return await work(replace(model, behind=behind, is_last_try=self._has_failed))

        try:
            result = await self._idle.run_paced(attempt, self._learning_time, pause, silence)
        except ModelError:
            self._has_failed = True
            raise
        self._has_failed = False
        return result

    async def _cached_conversation(
        self, scope: Scope, model: BackgroundModel
    ) -> Sequence[ChatMessage]:
        """The scope's conversation if it is cached. A request that extends it keeps it so."""
        if model.server_state.keeps_other_prompts:  # alone, it finds its instruction cached
            return ()
        if not self._last_ask or self._last_ask.chat.scope != scope:
            return ()
        prefix = await self._conversation()
        chars = sum(len(message.content) for message in prefix)
        return prefix if model.server_state.cached_chars(model.role.model, prefix) == chars else ()


async def _logged(step: Callable[[], Awaitable[bool | None]]) -> bool:
    """Whether the step has more to do. After a failure, that waits for the next wake."""
    try:
        return bool(await step())
    except NoModel:
        pass
    except StrelkaError as error:
        log.warning("Background work is put off. %s", error)
    except Exception:
        log.exception("Background work failed.")
    return False
