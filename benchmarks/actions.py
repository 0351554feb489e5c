"""Whether the bot does what a message asks, with the configured model and no embedding model.

python -m benchmarks.actions FILE… [--every N] [--misses]. Each line is played as `strelka
understand` plays it. Its fields decide how it is scored:

  expect   the last turn's actions, each with `kind`, and perhaps the words it `has` and its `due`
  kinds    the acceptable actions
  intent   `set`, `list`, `cancel` or `none` of reminders, and the right `due`
  tool     it should be offered; all the file's tools are declared, with their `description`
  others   small talk, which wants no action and no tool. `--tools FILE` declares some meanwhile.
"""

import argparse
import asyncio
import json
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from benchmarks.common import read_jsonl, scratch_app, share
from bot.app import App
from bot.cli.understand import play
from bot.reports.deeds import action_objects
from router_core.settings.tools import ToolSettings
from router_core.types import FAST, utc_now

Row = dict[str, Any]
Outcomes = Iterator[tuple[str, bool, bool]]
"""A measure's name, whether it holds, and whether it should."""


def _is_due(action: Row, due: str | None) -> bool:
    if not (due and action.get("due")):
        return not (due or action.get("due"))
    gap = datetime.fromisoformat(action["due"]) - datetime.fromisoformat(due)
    return abs(gap.total_seconds()) < 60


def _matches(action: Row, expected: Row) -> bool:
    fields = json.dumps([*action.values()][2:], ensure_ascii=False).lower()
    return (
        action["kind"] == expected["kind"]
        and all(word.lower() in fields for word in expected.get("has", ()))
        and ("due" not in expected or _is_due(action, expected["due"]))
    )


def _scored(row: Row, actions: Sequence[Row], tools: Sequence[str]) -> Outcomes:
    kinds = [each["kind"] for each in actions]
    if "expect" in row:
        pairs = map(_matches, actions, row["expect"])
        yield "the right actions", len(actions) == len(row["expect"]) and all(pairs), True
    elif "kinds" in row:
        yield "the right action", bool(kinds) and set(kinds) <= set(row["kinds"]), True
    elif "tool" in row:
        yield "the tool is offered", row["tool"] in tools, True
    elif "due" in row:
        yield from _of_a_reminder(row, actions, kinds)
    else:
        yield "a tool is offered", bool(tools), False
        yield "something is done", bool(actions), False


def _of_a_reminder(row: Row, actions: Sequence[Row], kinds: Sequence[str]) -> Outcomes:
    set_ones = [each for each in actions if each["kind"] == "reminder.set" and each["due"]]
    if row["intent"] != "set":
        yield "set unasked", bool(set_ones), False
        if row["intent"] != "none":
            yield f"{row['intent']} is recognised", f"reminder.{row['intent']}" in kinds, True
    elif row["due"]:
        is_right = any(_is_due(each, row["due"]) for each in set_ones)
        yield "the right time", is_right, True
        yield "a wrong time", bool(set_ones) and not is_right, False
    else:
        yield "recognised, with no clear time", "reminder.set" in kinds, True


def _declared(rows: Sequence[Row]) -> ToolSettings:
    commands = {
        row["tool"].replace(".", "_"): {
            "description": row["description"],
            "run": ["true"],
            "read_only": True,
        }
        for row in rows
        if "tool" in row
    }
    return ToolSettings.model_validate({"commands": commands})


def _time_calls(app: App) -> list[float]:
    """The seconds of each call to the model. Here all are the reader's."""
    server_state, seconds = app.pool.queues[app.pool.roles[FAST].server].server_state, []
    reply = server_state.reply

    async def timed(*arguments: Any) -> str:
        started = time.monotonic()
        text = await reply(*arguments)
        seconds.append(time.monotonic() - started)
        return text

    server_state.reply = timed  # type: ignore[assignment, method-assign]
    return seconds


async def measure(rows: Sequence[Row], tools: ToolSettings, shows_misses: bool) -> None:
    results = defaultdict[str, list[bool]](list)
    async with scratch_app(model_embed="", timezone=ZoneInfo("UTC"), tools=tools) as app:
        seconds = _time_calls(app)
        for row in rows:
            turns, calls = row.get("turns") or [row["text"]], len(seconds)
            now = datetime.fromisoformat(row["now"]) if "now" in row else utc_now()
            done = await play(app, turns, now)
            actions = action_objects(done.deeds)
            named = row | {"tool": row["tool"].replace(".", "_")} if "tool" in row else row
            for name, holds, should in _scored(named, actions, done.tools):
                results[name].append(holds)
                if shows_misses and holds != should:
                    print(f"{turns}\n  {name}: {holds}; {actions or done.tools}", flush=True)
            results["the reader is called"].append(len(seconds) > calls)
    for name, outcomes in results.items():
        print(f"  {name:32}{share(outcomes)}")
    if seconds:
        print(f"  the reader's median seconds      {statistics.median(seconds):.1f}", flush=True)


async def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--tools", type=Path, help="declare this file's tools too")
    parser.add_argument("--every", type=int, default=1, help="take only every Nth line")
    parser.add_argument("--misses", action="store_true", help="print them; not for a test set")
    options = parser.parse_args()
    others = read_jsonl(options.tools) if options.tools else []
    for file in options.files:
        print(file.name, flush=True)
        rows = read_jsonl(file)
        await measure(rows[:: options.every], _declared(rows + others), options.misses)


if __name__ == "__main__":
    asyncio.run(main())
