"""Asks the loaded model what a message wants done, and has the executor do it."""

import logging
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import timedelta

from router_core.actions.deeds import Deed, Execute, Way
from router_core.actions.gate import CONCEIVABLE, LIKELY, SUBJECTS, chances
from router_core.actions.journal import Journal
from router_core.actions.reader.choices import choices
from router_core.actions.reader.examples import instruction
from router_core.actions.reader.reading import Reading, read_reply
from router_core.actions.reader.request import READ_CHARS, REPLY_TOKENS, Scene, question, schema
from router_core.actions.rules import best_matches, by_rule, yes_or_no
from router_core.engine.prompts import Aside
from router_core.engine.running import RunningTurn
from router_core.errors import ModelError
from router_core.inference.queue import Substitutes
from router_core.inference.server_state import ServerState
from router_core.inference.structured import Json
from router_core.settings import RoleConfig, Settings
from router_core.store import Store
from router_core.text.words import ends, has_cyrillic, sentences
from router_core.threads import off_loop_if_long
from router_core.types import Caller, ChatMessage, ToolSchema, TurnRequest, Window

log = logging.getLogger(__name__)

_REMINDERS_SHOWN = 15
_OFFER_STANDS = timedelta(minutes=5)


@dataclass
class Understanding:
    """One message's. Actions are read at most once, however many steps ask for them."""

    ask: TurnRequest
    window: Window
    likely_role: Callable[[], RoleConfig]
    """The one to load if none is loaded: it is about to answer anyway."""
    settings: Settings
    store: Store
    execute: Execute
    running: RunningTurn
    tools: Sequence[ToolSchema]
    """Those that may be wanted, if the rules for tools are not sure."""
    reading: Reading = field(default_factory=Reading)
    _was_read: bool = False
    _way: Way = "reader"
    _deeds: list[Deed] = field(default_factory=list)

    @property
    def _may_order(self) -> bool:
        return bool(self.ask.own_words) and not self.ask.is_unattended

    async def read_if_needed(self) -> None:
        if not (self._may_order and (caller := self.ask.caller)):
            return
        if deeds := await Journal(self.store.deeds).replayed(caller):
            rest = await self.store.inbox.question_left(caller.inbox_id)
            self._deeds, self._was_read, self.reading = deeds, True, Reading(question=rest)
            return
        ruled = await off_loop_if_long(len(self.ask.own_words), by_rule, self.ask.own_words)
        subject = self._subject(scene := await self._scene(caller))
        offered = choices(scene, await off_loop_if_long(len(subject), chances, subject))
        if offered or self.tools:
            await self._read(replace(scene, choices=offered))
        if ruled and not self.reading.actions:
            self._way, self.reading = "rule", Reading((ruled.action,), ruled.question)
            self._was_read = True

    async def read_after_a_claim(self) -> None:
        """If an answer says that it did something, the gate may have been wrong."""
        if self._may_order and self.ask.caller and not self._was_read:
            await self._read(replace(await self._scene(self.ask.caller), is_claimed=True))

    async def _read(self, scene: Scene) -> None:
        """If the model fails, nothing is found."""
        self._was_read = bool(scene.choices)
        request = [*instruction(scene.offers), question(scene)]
        if reply := await self.ask_reader(request, REPLY_TOKENS, schema(scene)):
            self.reading = await off_loop_if_long(len(scene.words), read_reply, reply, scene)

    async def ask_reader(self, request: Sequence[ChatMessage], tokens: int, shape: Json) -> str:
        """The loaded model's reply, which is empty if it fails."""
        with suppress(ModelError):
            async with self.reader() as (server, role):
                aside = Aside(self.ask, self.window, self.settings, self.store.state)
                return await aside.reply(server, role, request, tokens, shape)
        return ""

    @asynccontextmanager
    async def reader(self) -> AsyncIterator[tuple[ServerState, RoleConfig]]:
        """Holds the loaded model. The time counts as the reader's, and a failure is logged."""
        slot, started = self.running.slot, self.running.elapsed_ms
        try:
            likely = self.likely_role()
            others = Substitutes(slot.pool.roles_on(likely.server), never_swap=True)
            role = await slot.take(likely, others)
            yield slot.server_state, role
        except ModelError as error:
            log.warning("The reader did not read a message. %s", error)
            raise
        finally:
            slot.leave()
            earlier = self.running.reader_ms or 0
            self.running.reader_ms = earlier + self.running.elapsed_ms - started

    async def act(self) -> list[Deed]:
        """Does what was read and not yet done. A stop before this leaves everything as it was."""
        deeds, self._deeds = self._deeds, []
        reading, self.reading = self.reading, replace(self.reading, actions=())
        if reading.actions and self.ask.caller and not self.running.is_stopped:
            self.running.is_committed = True
            language = "ru" if has_cyrillic(self.ask.own_words) else "en"
            deeds = await self.execute(
                self.ask.caller, reading.actions, self._way, language, reading.question
            )
        return deeds

    async def backs(self, claim: str) -> bool:
        """Whether it may be about a recent deed, as "I'll remind you" is after "thanks"."""
        if not (caller := self.ask.caller):
            return False
        entries, about = await Journal(self.store.deeds).in_mind(caller), chances(claim)
        words = self.ask.own_words
        asks_for_more = not words.endswith("?") and max(chances(words).values()) >= LIKELY
        return any(
            entry.at == caller.at or not asks_for_more
            for entry in entries
            if entry.is_undoable
            if any(entry.deed.kind.startswith(t) and about[t] >= CONCEIVABLE for t in SUBJECTS)
        )

    def _subject(self, scene: Scene) -> str:
        """The person's words or, for "yes", whatever the last answer offered to do."""
        last = scene.exchange
        if last and yes_or_no(scene.words) and scene.caller.at - last.at < _OFFER_STANDS:
            return " ".join(
                each for each in sentences(ends(last.answer, 600)) if each.endswith("?")
            )
        return scene.words

    async def _scene(self, caller: Caller) -> Scene:
        words, scope = self.ask.own_words, caller.chat.scope
        entries = await Journal(self.store.deeds).in_mind(caller)
        exchange = next(iter(self.window.exchanges[-1:]), None)
        is_latest = exchange and all(entry.at < exchange.at for entry in entries)
        scene = Scene(
            words,
            caller,
            items=await self.store.lists.items(scope=scope),
            deeds=[entry.deed for entry in entries],
            exchange=exchange if is_latest else None,
            tools=self.tools,
        )
        every = await self.store.reminders.waiting(scopes=[scope])
        if len(every) <= _REMINDERS_SHOWN:
            return replace(scene, reminders=every)
        named = best_matches(ends(words, READ_CHARS), [each.name for each in every])
        likely = {*(every[at].id for at in named), *scene.reminders_in_mind}
        shown = sorted(every, key=lambda each: each.id not in likely)[:_REMINDERS_SHOWN]
        others = [each for each in every if each not in shown]
        return replace(scene, reminders=[each for each in every if each in shown], unlisted=others)
