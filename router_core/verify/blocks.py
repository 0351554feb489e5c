"""Splits an answer into its code blocks and its prose."""

import re
from dataclasses import dataclass
from textwrap import dedent

_FENCE = re.compile(r"\s*+(`{3,}+|~{3,}+)\s*+([^`\s]*+)[^`]*+")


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
        if not (fence := _FENCE.fullmatch(line)):
            prose.append(line)
            lead_in = line if line.strip() else lead_in
            continue
        code, closed = [], False
        for inner in lines:
            if closed := inner.rstrip().endswith(fence[1]):
                code.append(inner.rstrip().rstrip(fence[1][0]))
                break
            code.append(inner)
        text = dedent("\n".join(code)).strip("\n")
        blocks.append(Block(fence[2].lower(), text, lead_in, closed))
        prose.append("")
    return Parts("\n".join(prose), tuple(blocks))
