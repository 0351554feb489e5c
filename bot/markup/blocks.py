"""Block structure: markdown-it, held back where it would take text for markup."""

import re
from dataclasses import dataclass, field

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, paragraph

from bot.markup.tables import line_text, table_rule

# markdown-it silently drops whatever is nested beyond its own limit, so stop short of it.
MAX_LEVEL = 20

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


def _build_parser() -> MarkdownIt:
    parser = MarkdownIt("zero", {"maxNesting": 2 * MAX_LEVEL})
    parser.enable(["code", "fence", "blockquote", "hr", "list", "heading"])
    parser.core.ruler.enableOnly(["normalize", "block"])
    rules = parser.block.ruler
    rules.before("blockquote", "ragged_table", table_rule, {"alt": ["paragraph"]})
    rules.before("blockquote", "literal", _literal_rule, {"alt": ["list"]})
    rules.before("blockquote", "end_of_quote", _end_of_quote_rule, {"alt": ["blockquote"]})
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
