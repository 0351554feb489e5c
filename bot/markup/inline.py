"""Code, formulas, links and emphasis within a block.

Everything else stays as written, including the backslashes, character references and HTML
that CommonMark's inline rules would consume.
"""

import re
from collections.abc import Iterator

from bot.markup.emphasis import STYLES, pair_markers
from bot.markup.formatted import Formatted, concatenate, styled
from bot.markup.formulas.finding import OPENER, Formula, formula_at

MAX_URL_BYTES = 2048

# Each length of an opening run may be sought to the end of the text, so there are only a few.
CODE_SPAN = r"(?<![`A-Za-z0-9])(?P<ticks>`{1,8}+)(?!`)(?P<code>(?s:.+?))(?<!`)(?P=ticks)(?!`)"
_ADDRESS = r"(?i:https?://|mailto:)(?:[^\s()<>]|\([^\s()<>]*+\))++"
_LINK = (
    r"(?P<image>(?<!\w)!)?\[(?P<label>(?:[^\[\]]|\[[^\[\]]*+\])*+)\]"
    rf"""\(<?(?P<target>{_ADDRESS})>?(?P<title> +(?:"[^"\n]*+"|'[^'\n]*+'))?\)"""
)
_TOKEN = re.compile(
    rf"{CODE_SPAN}|(?P<opener>{OPENER})|{_LINK}|<(?P<autolink>{_ADDRESS})>|(?P<run>\*+|_+|~+)"
)
# Telegram refuses a whole message over one bad address, such as a host without a dot.
_LINKABLE = re.compile(
    r"(?:https?://|mailto:[\w.+-]+@)[\w-]+(?:\.[\w-]+)+(?::(?P<port>[0-9]{1,5}))?(?:[/?#].*)?",
    re.IGNORECASE,
)
_LOOKS_LIKE_ADDRESS = re.compile(r"://|\w\.[^\W\d]{2}|\d\.\d+\.\d+\.\d")
_SCHEME = re.compile(r"^(?:https?://|mailto:)?(?:www\.)?")


def tokens(
    source: str, pattern: re.Pattern[str] = _TOKEN
) -> Iterator[tuple[re.Match[str], Formula | None]]:
    """The matches outside formulas. Each `opener` comes with its formula, if it starts one."""
    position = 0
    while token := pattern.search(source, position):
        formula = formula_at(token) if token["opener"] else None
        yield token, formula
        position = formula.end if formula else token.end()


def render_inline(source: str, indent: str = "") -> Formatted:
    """`indent` goes before the further lines of a formula."""
    runs: list[re.Match[str]] = []
    pieces: list[Formatted] = []
    run_indexes: list[int] = []
    position = 0
    for token, formula in tokens(source):
        pieces.append(Formatted(source[position : token.start()]))
        if token["run"]:
            runs.append(token)
            run_indexes.append(len(pieces))
        if formula:
            pieces.append(Formatted(formula.text.replace("\n", f"\n{indent}")))
        else:
            pieces.append(_render_token(token))
        position = formula.end if formula else token.end()
    pieces.append(Formatted(source[position:]))

    for pair in pair_markers(source, runs):
        opener, closer = run_indexes[pair.opener], run_indexes[pair.closer]
        content = styled(concatenate(pieces[opener + 1 : closer]), STYLES[pair.marker])
        # Padding keeps the indexes of the other runs valid.
        pieces[opener + 1 : closer] = [content] + [Formatted()] * (closer - opener - 2)
        for index in (opener, closer):
            pieces[index] = Formatted(pieces[index].text.removeprefix(pair.marker))
    return concatenate(pieces)


def _render_token(token: re.Match[str]) -> Formatted:
    if (code := token["code"]) and code.strip():
        is_padded = code[0] == code[-1] == " "
        return styled(Formatted(code[1:-1] if is_padded else code), "code")
    if target := token["target"] or token["autolink"]:
        label = render_inline(token["label"] or "")
        link = _with_address(label, target) if token["image"] else _link(label, target)
        return link + Formatted(token["title"] or "")
    return Formatted(token[0])


def _link(label: Formatted, target: str) -> Formatted:
    if not _is_linkable(target) or any(span.url for span in label.spans):
        return _with_address(label, target)
    link = styled(label or Formatted(target), "text_link", url=target)
    return _with_address(link, target) if _is_misleading(link.text, target) else link


def _with_address(label: Formatted, target: str) -> Formatted:
    return label + Formatted(f" ({target})") if label else Formatted(target)


def _is_linkable(target: str) -> bool:
    match = _LINKABLE.fullmatch(target)
    return (
        match is not None
        and 0 < int(match["port"] or 80) < 2**16
        and target.isprintable()
        and len(target.encode()) <= MAX_URL_BYTES
    )


def _is_misleading(label: str, target: str) -> bool:
    shown, real = (_SCHEME.sub("", text.lower()).rstrip("/") for text in (label, target))
    return bool(_LOOKS_LIKE_ADDRESS.search(label)) and shown not in (real, real.partition("/")[0])
