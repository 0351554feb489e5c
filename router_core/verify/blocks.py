"""Splits an answer into its code blocks and its prose."""

from dataclasses import dataclass
from textwrap import dedent

from router_core.text.fences import Fence, opening_fence


@dataclass(frozen=True)
class Block:
    language: str
    code: str
    lead_in: str
    """The line of prose before it."""
    closed: bool


@dataclass(frozen=True)
class Parts:
    prose: str
    blocks: tuple[Block, ...]

    @property
    def open_block(self) -> Block | None:
        return self.blocks[-1] if self.blocks and not self.blocks[-1].closed else None


def split_answer(answer: str) -> Parts:
    prose: list[str] = []
    blocks: list[Block] = []
    lines, lead_in = iter(answer.split("\n")), ""
    for line in lines:
        if not (fence := opening_fence(line)):
            prose.append(line)
            lead_in = line if line.strip() else lead_in
            continue
        code, closed = [], False
        for inner in lines:
            inner = inner.removeprefix(fence.prefix.rstrip()) if ">" in fence.prefix else inner
            if closed := fence.is_closed_by(inner) or _ends_with(inner, fence):
                code.append(inner.rstrip().rstrip(fence.marks[0]))
                break
            code.append(inner)
        text = dedent("\n".join(code)).strip("\n")
        blocks.append(Block(fence.info.partition(" ")[0].lower(), text, lead_in, closed))
        prose.append("")
    return Parts("\n".join(prose), tuple(blocks))


def _ends_with(line: str, fence: Fence) -> bool:
    """Whether the closing fence was put straight after the last line of code."""
    code = line.rstrip().rstrip(fence.marks[0])
    return line.rstrip().endswith(fence.marks) and bool(code.strip()) and fence.marks not in code
