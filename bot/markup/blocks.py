"""Block structure: markdown-it, held back where it would take text for markup."""

import re
from dataclasses import dataclass, field
from itertools import takewhile

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, paragraph

from bot.markup.inline import tokens
from bot.markup.tables import line_text, table_rule
from router_core.text.fences import opening_fence

# markdown-it silently drops whatever is nested beyond its own limit, so stop short of it.
MAX_LEVEL = 20
_FORMULA_LINES = 50

_ONLY_LOOKS_LIKE_MARKUP = re.compile(
    r"""
      (?: [-+*] | \#+ | \d+[.)] ) $     # a marker with nothing to mark
    | \d{4,} [.)]                       # a year
    | \* (?: \s+ [\d*/,-]+ ){4}         # a cron schedule
    | (?! >>? \s ) >                    # >, >= 5, >>> prompt
    | (\#+) \s .* \s (?! \1 $ ) \#+ $   # a heading about the sign itself
    """,
    re.VERBOSE,
)


@dataclass(slots=True)
class Block:
    """Has no link to its parent, unlike markdown-it's own tree.

    Such cycles are freed only by the garbage collector, which stops the event loop while it runs.
    """

    type: str
    markup: str = ""
    info: str = ""
    content: str = ""
    first_line: int = 0
    end_line: int = 0
    children: list["Block"] = field(default_factory=list)


def _literal_rule(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    text = line_text(state, start)
    starts_item = bool(state.tokens) and state.tokens[-1].type == "list_item_open"
    is_comparison = starts_item and text.startswith(">")
    if state.level >= MAX_LEVEL or is_comparison or _ONLY_LOOKS_LIKE_MARKUP.match(text):
        return silent or paragraph(state, start, end, silent)
    return False


def _end_of_quote_rule(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """End a quote at the first line without `>`: looking for its continuation is quadratic."""
    return silent


def _formula_rule(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Keeps a formula's lines in one paragraph: there, "- 2x" is no list item."""
    first = line_text(state, start)
    if not any(
        token["opener"] and not (formula and formula.is_closed) for token, formula in tokens(first)
    ):
        return False
    following = (line_text(state, line) for line in range(start, min(end, start + _FORMULA_LINES)))
    text = "\n".join(takewhile(lambda line: not opening_fence(line), following))
    if not (count := _lines_of_formulas(text)):
        return False
    if not silent:
        state.line = start + count + 1
        token = state.push("paragraph", "p", 0)
        token.map = [start, state.line]
        token.content = "\n".join(text.split("\n")[: count + 1])
    return True


def _lines_of_formulas(text: str) -> int:
    """How many lines after the first are tied to it by formulas."""
    line_end = len(text.partition("\n")[0])
    for token, formula in tokens(text):
        if token.start() > line_end:
            break
        if formula and formula.end > line_end:
            # One that is never closed must not take the rest of the answer.
            gap, start = ("\n", formula.end) if formula.is_closed else ("\n\n", line_end)
            stop = text.find(gap, start)
            line_end = len(text) if stop < 0 else stop
    return text.count("\n", 0, line_end)


def _build_parser() -> MarkdownIt:
    parser = MarkdownIt("zero", {"maxNesting": 2 * MAX_LEVEL})
    parser.enable(["code", "fence", "blockquote", "hr", "list", "heading"])
    parser.core.ruler.enableOnly(["normalize", "block"])
    rules = parser.block.ruler
    rules.before("blockquote", "ragged_table", table_rule, {"alt": ["paragraph"]})
    rules.before("blockquote", "literal", _literal_rule, {"alt": ["list"]})
    rules.before("blockquote", "end_of_quote", _end_of_quote_rule, {"alt": ["blockquote"]})
    rules.before("paragraph", "formula", _formula_rule, {"alt": ["paragraph"]})
    return parser


_PARSER = _build_parser()


def parse_blocks(source: str) -> list[Block]:
    open_blocks = [Block("root")]
    for token in _PARSER.parse(source):
        if token.nesting < 0:
            open_blocks.pop()
        elif token.type == "inline":
            open_blocks[-1].content = token.content
        else:
            kind, (first, end) = token.type.removesuffix("_open"), token.map or (0, 0)
            block = Block(kind, token.markup, token.info, token.content, first, end)
            open_blocks[-1].children.append(block)
            if token.nesting:
                open_blocks.append(block)
    return open_blocks[0].children
