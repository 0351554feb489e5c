"""How often schemas are attached to messages that need no tool, and to those that need one.

python -m benchmarks.tools.choice [--misses]. It needs no model. The tools are the built-in ones
and those of deploy/tools.example.toml, and an admin asks. Any one of a line's `tools` would serve.
"""

import argparse
import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.common import DATA, read_jsonl, scratch_app, share
from benchmarks.tools.example import example_tools
from router_core.tools.choice import choose_tools
from router_core.types import TurnRequest


@dataclass(frozen=True)
class Choice:
    text: str
    language: str
    kind: str
    fitting: frozenset[str]
    offered: tuple[str, ...]

    @property
    def is_right(self) -> bool:
        return not self.fitting.isdisjoint(self.offered) if self.fitting else not self.offered


async def choices(file: Path) -> list[Choice]:
    async with scratch_app(tools=example_tools()) as app:
        chat, found = await app.terminal_chat(), []
        for item in read_jsonl(file):
            text, fitting = item["text"], frozenset(item["tools"])
            tools = app.toolbox.allowed(TurnRequest(chat, text, is_admin=True))
            if unknown := fitting - {tool.name for tool in tools}:
                raise SystemExit(f"{file} names tools that do not exist: {', '.join(unknown)}")
            offered = tuple(tool.name for tool in choose_tools(text, tools))
            found.append(Choice(text, item["language"], item["kind"], fitting, offered))
        return found


def report(title: str, found: Sequence[Choice]) -> None:
    needless = [each for each in found if not each.fitting]
    technical = [each for each in needless if each.kind == "technical"]
    needy = [each for each in found if each.fitting]
    print(title)
    for name, group in {
        "no tool needed": needless,
        "  of them, technical": technical,
        "a tool needed": needy,
    }.items():
        mean = sum(len(each.offered) for each in group) / max(len(group), 1)
        attached = share([bool(each.offered) for each in group])
        print(f"  {name:21} any schema {attached:21} mean {mean:.2f} schemas")
    print(f"  {'a tool needed':17} a fitting one  {share([each.is_right for each in needy])}")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=Path, default=DATA / "tool-choice.jsonl")
    parser.add_argument("--misses", action="store_true", help="print them; do not tune on them")
    options = parser.parse_args()
    found = await choices(options.messages)
    report("all", found)
    for language in sorted({each.language for each in found}):
        report(language, [each for each in found if each.language == language])
    for each in found:
        if options.misses and not each.is_right:
            print(f"{each.text}\n  wanted {sorted(each.fitting)}, offered {list(each.offered)}")


if __name__ == "__main__":
    asyncio.run(main())
