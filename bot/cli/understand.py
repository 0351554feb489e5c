"""`strelka understand`: what the bot would do with given messages, on scratch data."""

import sys
import tempfile
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import Path

from bot.app import App, open_app
from bot.cli.data import read_dialogues
from bot.cli.terminal import print_json
from bot.commands import Reply, open_call, respond
from bot.locales import Texts
from bot.reports.deeds import action_objects
from bot.setup.ollama import existing_ollama
from router_core.actions.deeds import Deed
from router_core.errors import ModelError
from router_core.events import Acted, Finished
from router_core.importers.records import Record
from router_core.settings import load_settings
from router_core.types import FAST, TurnRequest, utc_now

_BATCH = 25  # an extraction costs the reader its cached instruction, so they do not alternate
_BETWEEN_TURNS = timedelta(milliseconds=1)


@dataclass
class Understood:
    deeds: list[Deed] = field(default_factory=list)
    tools: Sequence[str] = ()
    question: str = ""
    """What a model would have been left to answer."""


async def understand(file: Path) -> int:
    settings = load_settings()
    lines = [
        (name, turns, _now(line, settings.timezone)) for name, turns, line in read_dialogues(file)
    ]
    with tempfile.TemporaryDirectory() as folder:
        async with (
            existing_ollama(settings) as pointed,
            open_app(pointed.model_copy(update={"data_dir": Path(folder)})) as app,
        ):
            has_model = await _load_a_model(app)
            for start in range(0, len(lines), _BATCH):
                batch = lines[start : start + _BATCH]
                results = [await play(app, turns, now) for _, turns, now in batch]
                for (item_id, *_), result in zip(batch, results, strict=True):
                    facts = await app.background_work.facts_in(result.question) if has_model else []
                    found = {"actions": action_objects(result.deeds), "tools": result.tools}
                    print_json({"id": item_id, **found, "facts": facts})
    return 0


async def play(app: App, turns: Sequence[str], now: datetime) -> Understood:
    """Plays a new private chat of the owner's, and erases it. Returns what its last turn did."""
    chat, result = await app.terminal_chat(), Understood()
    for number, text in enumerate(turns):
        call = await open_call(app.use_cases, chat, Texts.for_text(text), is_admin=True)
        outcome = await respond(text, replace(call, at=now + number * _BETWEEN_TURNS))
        result = Understood([*outcome.deeds] if isinstance(outcome, Reply) else [])
        if isinstance(outcome, TurnRequest):
            async with aclosing(app.engine.run_turn(outcome, answers=False)) as events:
                async for event in events:
                    if isinstance(event, Acted):
                        result.deeds += event.deeds
                    elif isinstance(event, Finished):
                        result.tools = event.turn.trace.tools_offered
                        result.question = event.turn.question
    await app.use_cases.user_data.erase(await app.terminal_caller(), with_group_things=False)
    return result


async def _load_a_model(app: App) -> bool:
    try:
        await app.pool.preload(app.pool.roles[FAST])
    except ModelError as error:
        print(f"{error} Working on the exact rules alone.", file=sys.stderr)
        return False
    return True


def _now(record: Record, zone: tzinfo) -> datetime:
    if (given := record.fields().get("now")) is None:
        return utc_now().replace(microsecond=0)
    try:
        moment = datetime.fromisoformat(given)
        return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC)
    except (TypeError, ValueError, OverflowError):
        raise record.error('expected an ISO 8601 time in "now"') from None
