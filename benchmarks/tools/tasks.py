"""How many of 30 tasks end right through the whole engine, with tools and without.

python -m benchmarks.tools.tasks, with OLLAMA_HOST set and the model `small` there. It creates
`small-tools`, the same weights with a template for tools, which then has every role in both arms.

Each task gets a fresh database with two documents, three past chats and the task's own facts.
The owner's commands are stand-ins: the read-only ones of deploy/tools.example.toml, which print
model-written zpool, docker, systemctl, journalctl, pct and ss output from a file. The host's tools
are real. The verifier is off, and patterns judge the final answer: --dump shows what they judged.
"""

import argparse
import asyncio
import json
from collections import Counter
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import asdict, dataclass
from pathlib import Path

import ollama

from benchmarks.common import DATA, read_jsonl, scratch_app, share
from benchmarks.tools.example import stand_in_tools
from benchmarks.tools.judging import Task, cause_of_failure, is_right
from bot.app import App
from router_core.documents.folders import read_file
from router_core.events import Failed, Finished
from router_core.importers.history import read_history
from router_core.settings import load_settings
from router_core.settings.roles import RoleTable
from router_core.settings.tools import ToolSettings
from router_core.types import BUILT_IN_ROLES, OWNER, NewFact, ToolUse, TurnRequest, utc_now

_FIXTURES = DATA / "tool-tasks"
_BASE_MODEL, _MODEL = "small", "small-tools"
_ROLE = RoleTable(think=False, options={"temperature": 0, "seed": 1, "num_predict": 150})
_ARMS = ("with", "without")


@dataclass(frozen=True)
class Outcome:
    arm: str
    task: Task
    answer: str
    failure: str | None
    offered: tuple[str, ...] = ()
    calls: tuple[ToolUse, ...] = ()


def create_model() -> None:
    template = (_FIXTURES / "smollm2.gotmpl").read_text("utf-8")
    client = ollama.Client(load_settings().ollama_host, trust_env=False)
    try:
        client.create(_MODEL, from_=_BASE_MODEL, template=template)
    except (ollama.ResponseError, ConnectionError) as error:
        raise SystemExit(f"Cannot create {_MODEL} from {_BASE_MODEL}: {error}") from None


async def furnish(app: App, task: Task) -> None:
    for path in sorted(_FIXTURES.glob("*.md")):
        await app.store.documents.add_file(read_file(path, path.name), str(path), OWNER)
    past = read_history(_FIXTURES / "history.jsonl")
    await app.store.archive.add_imported(past, OWNER, utc_now())
    for text in task.facts:
        await app.memory.remember(NewFact(text, OWNER))
    while await app.history.embed_missing() + await app.library.embed_missing():
        pass


async def attempt(task: Task, arm: str, model: str) -> Outcome:
    async with scratch_app(
        tools=stand_in_tools() if arm == "with" else ToolSettings(enable=False),
        roles=dict.fromkeys(BUILT_IN_ROLES, _ROLE),
        verifier="off",
        auto_memory="off",
        unsure_share=0,
        **dict.fromkeys(("model_fast", "model_infra", "model_smart"), model),
    ) as app:
        await furnish(app, task)
        ask = TurnRequest(await app.terminal_chat(), task.question, is_admin=True)
        async with aclosing(app.engine.run_turn(ask)) as events:
            last = [event async for event in events][-1]
    if isinstance(last, Failed):
        return Outcome(arm, task, "", f"the turn failed: {last.error}")
    assert isinstance(last, Finished)
    answer, trace, failure = last.turn.answer, last.turn.trace, None
    if not is_right(task, answer, ask.at.astimezone(app.settings.timezone)):
        failure = cause_of_failure(task, trace) if arm == "with" else "wrong answer"
    return Outcome(arm, task, answer, failure, trace.tools_offered, trace.tools)


def report(arm: str, outcomes: Sequence[Outcome]) -> None:
    print(f"right {arm} tools")
    for kind in (*dict.fromkeys(each.task.kind for each in outcomes), "all"):
        rights = [not each.failure for each in outcomes if kind in (each.task.kind, "all")]
        print(f"  {kind:11} {share(rights)}")
    for cause, count in Counter(each.failure for each in outcomes if each.failure).most_common():
        print(f"  {count:2} {cause}")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", default=[], metavar="NAME", help="ids or kinds")
    parser.add_argument("--arm", choices=_ARMS, help="only with tools, or only without")
    parser.add_argument("--model", help=f"one that has tools already, instead of {_MODEL}")
    parser.add_argument("--dump", type=Path, help="write each answer and its calls here")
    options = parser.parse_args()
    tasks = [Task(**item) for item in read_jsonl(DATA / "tool-tasks.jsonl")]
    if unknown := set(options.only) - {name for task in tasks for name in (task.id, task.kind)}:
        parser.error(f"there is no task or kind {', '.join(sorted(unknown))}")
    tasks = [task for task in tasks if not options.only or {task.id, task.kind} & {*options.only}]
    if not options.model:
        create_model()
    arms, outcomes = [options.arm] if options.arm else _ARMS, list[Outcome]()
    for arm in arms:
        for task in tasks:
            outcomes.append(await attempt(task, arm, options.model or _MODEL))
            print(f"{arm:8}{task.id:14}{outcomes[-1].failure or 'right'}", flush=True)
            if options.dump:
                lines = (json.dumps(asdict(each), ensure_ascii=False) + "\n" for each in outcomes)
                options.dump.write_text("".join(lines), "utf-8")
    for arm in arms:
        report(arm, [each for each in outcomes if each.arm == arm])


if __name__ == "__main__":
    asyncio.run(main())
