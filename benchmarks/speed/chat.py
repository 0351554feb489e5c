"""One long chat, with a pause for idle work after each turn."""

import random
from dataclasses import dataclass, field

from benchmarks.speed.meter import Call, Meter
from benchmarks.speed.usual import usual_prompt
from router_core.engine.prompts import budget_for
from router_core.prompt.tokens import TokenScale
from router_core.text.tags import fact_from_note
from router_core.text.words import has_cyrillic
from router_core.types import OWNER, ChatMessage, Role, Turn, TurnRequest, utc_now
from training.recall.corpus import load_households
from training.routing.corpus import load_corpus


@dataclass
class Run:
    """By the number of the turn."""

    waits: dict[int, float] = field(default_factory=dict)
    calls: dict[int, Call] = field(default_factory=dict)


def script(turns: int, russian: bool) -> list[str]:
    """The corpus's dialogues, with a question about a stored fact at every fifth turn."""
    dialogues = [each for each in load_corpus() if len(each) > 1]
    random.Random(0).shuffle(dialogues)
    texts = (
        said.text for each in dialogues for said in each if has_cyrillic(each[0].text) == russian
    )
    personal = [
        message.text
        for message in load_households()[0].messages
        if message.answers and has_cyrillic(message.text) == russian
    ]
    return [personal[n // 5 % len(personal)] if n % 5 == 4 else next(texts) for n in range(turns)]


async def converse(meter: Meter, texts: list[str], pinned: Role | None) -> tuple[Run, list[Turn]]:
    app, run, turns = meter.app, Run(), []
    place, notes = await app.terminal_chat(), load_households()[0].facts.values()
    await app.store.facts.add([fact_from_note(note, OWNER) for note in notes], utc_now())
    await app.memory.embed_missing()
    await app.store.sessions.pin(await app.store.sessions.open(place, utc_now()), pinned)
    for number, text in enumerate(texts, 1):
        meter.calls.clear()
        run.waits[number], turn = await meter.turn(TurnRequest(place, text))
        run.calls[number] = next((call for call in meter.calls if call.done), meter.calls[0])
        turns.append(turn)
        await app.background_work.finish()
    return run, turns


async def replay(meter: Meter, turns: list[Turn], wanted: list[int]) -> Run:
    """The same conversation through the usual bot, which is only timed to its first token."""
    app, run, history = meter.app, Run(), list[ChatMessage]()
    for number, turn in enumerate(turns, 1):
        if number in wanted or number + 1 in wanted:
            role = app.pool.roles[turn.trace.route.role]
            budget = await budget_for(role, app.settings, app.store.state)
            facts = [fact.text for fact in turn.memory_used]
            prompt = usual_prompt(history, facts, turn.question, budget.ceiling, budget.scale)
            run.waits[number], run.calls[number] = (
                await meter.request(role, prompt, 1),
                meter.calls[-1],
            )
            # Its own answer would now be in the cache.
            await meter.request(role, [*prompt, ChatMessage("assistant", turn.answer)], 1)
        history += [ChatMessage("user", turn.question), ChatMessage("assistant", turn.answer)]
    return run


def reading_only_the_new(run: Run, cold: Run, numbers: list[int]) -> float:
    """The share of these turns. A server's count includes its cache, so this goes by time.

    The slowest prompt of each model in the `cold` run gives the time of a token. A turn counts if
    it took no longer than twice its last message, since the end of a prompt is the slowest part.
    """
    cost: dict[str, float] = {}
    for call in cold.calls.values():
        if (done := call.done) and done.read_seconds and done.prompt_tokens:
            cost[call.model] = max(cost.get(call.model, 0), done.read_seconds / done.prompt_tokens)

    def reads_little(call: Call) -> bool:
        if not (call.done and call.done.prompt_tokens and call.model in cost):
            return False
        allowed = 2 * TokenScale().count_messages(call.messages[-1:]) * cost[call.model]
        return (call.done.read_seconds or 0) <= allowed

    return sum(reads_little(run.calls[number]) for number in numbers) / len(numbers)
