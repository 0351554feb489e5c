"""Tells formulas from prices, shell variables and regular expressions."""

import re
from dataclasses import dataclass

from bot.markup.formulas.commands import is_known
from bot.markup.formulas.latex import as_text

OPENER = (
    r"(?<!\\)(?:\$++|\\[(\[]|\\boxed(?=\{)|\\begin\{(?P<environment>(?:align(?:ed|at)?|equation"
    r"|gather(?:ed)?|multline|split|eqnarray|array|d?cases|[pbBvV]?matrix)\*?)\})"
)
MAX_CHARS = 4000

_BODIES = {
    "$": re.compile(r"(?:[^$`\\\n]|\\text\{[^{}`\n]*+\}|\\.|\n(?! *+\n))*+", re.DOTALL),
    "$$": re.compile(r"(?:[^$`\\]|\\.|\$(?!\$))*+", re.DOTALL),
    "\\(": re.compile(r"(?:[^`\\\n]|\\[^()]|\n(?! *+\n))*+"),
    "\\[": re.compile(r"(?:[^`\\]|\\[^\[\]])*+"),
}
_CLOSERS = {"\\(": "\\)", "\\[": "\\]"}
_BOXED = re.compile(r"\\boxed\{(?:[^{}`]|\{(?:[^{}`]|\{[^{}`]*+\})*+\})*+\}")
_COMMAND = re.compile(r"\\([A-Za-z]{2,}+|[%{,;$])")
_MATH_SIGN = re.compile(r"[\w)}|]\^[\w{(+*-]|(?<![A-Za-z]{2})_[\w{]|[\w)|'] ?[=<>≤≥≈] ?[-\w(\[|]")
_PROSE = re.compile(r"[\w,.] [^\W\d_]{2,}+[,.]? \w|[а-яё]|[\"*]{2}", re.IGNORECASE)
_WORDS_OR_OPTION = re.compile(r"[^\W\d_]{3} [^\W\d_]{3}|(?<!\S)-[a-z]{4}")
_SCRIPT = re.compile(r"[_^](?:\{[^{}]*+\}|\w)")
_SHORT = re.compile(r"[^\W_]|[\d.,]++|\w\([\w, ]++\)|\w++(?: [-+*/] \w++)++")
_REGEX = re.compile(r"\.[*+]|\[\^|\][*+](?![\w (\\\[])|\\[dws](?![A-Za-z])")
_VARIABLE = re.compile(r"[A-Za-z_]{3}|\{\w++\}|\([a-z]{2}")
# As in H$_2$O, 25$^\circ$C and 5$\times$3.
_PART_OF_A_WORD = re.compile(r"(?:[\d.]*+\^|_(?=[\d{]))\S*[\w}+-]|\\[a-z]{2,}+")
_GOES_ON = re.compile(r"(?!(?:th|s)\b)[A-Za-z0-9_{($]")


@dataclass(frozen=True, slots=True)
class Formula:
    latex: str
    end: int
    is_display: bool
    is_closed: bool = True

    @property
    def text(self) -> str:
        return as_text(self.latex, self.is_display)


def formula_at(opener: re.Match[str]) -> Formula | None:
    """The formula that a match of `OPENER` starts. One still being written runs to the end."""
    source, limit = opener.string, opener.end() + MAX_CHARS
    if opener["environment"]:
        return _environment(opener, limit)
    if opener[0] == "\\boxed":
        boxed = _BOXED.match(source, opener.start(), limit)
        return Formula(boxed[0], boxed.end(), is_display=False) if boxed else None
    pattern = _BODIES.get(opener[0])
    if not (pattern and (body := pattern.match(source, opener.end(), limit))):
        return None
    closer, is_display = _CLOSERS.get(opener[0], opener[0]), opener[0] in ("$$", "\\[")
    if source.startswith(closer, body.end()):
        formula = Formula(body[0], body.end() + len(closer), is_display)
        return formula if body[0].strip() and _is_math(opener, formula) else None
    is_last = source[body.end() : body.end() + 2] in ("", "\\")
    if is_last and _is_unfinished_math(opener, body[0]):
        return Formula(body[0].removesuffix("$"), len(source), is_display, is_closed=False)
    return None


def _environment(opener: re.Match[str], limit: int) -> Formula | None:
    source, closer = opener.string, f"\\end{{{opener['environment']}}}"
    # Stopping at the next opener keeps the search linear.
    following = source.find(opener[0], opener.end(), limit)
    found = source.find(closer, opener.end(), limit if following < 0 else following)
    if found < 0 and (following >= 0 or len(source) > limit or not _starts_line(opener)):
        return None
    end = len(source) if found < 0 else found + len(closer)
    latex = source[opener.start() : end]
    return None if "`" in latex else Formula(latex, end, is_display=True, is_closed=found >= 0)


def _is_math(opener: re.Match[str], formula: Formula) -> bool:
    latex, before = formula.latex, _before(opener)
    if opener[0] == "$":
        return _is_between_dollars(before, latex, opener.string[formula.end : formula.end + 3])
    if _has_command(latex):
        return True
    if opener[0] == "\\(":
        # A shell, sed and Markdown escape parentheses in the same way.
        is_words = _WORDS_OR_OPTION.search(latex) and not _MATH_SIGN.search(latex)
        return not (is_words or _REGEX.search(latex) or before.endswith(("/", "'")))
    if _starts_line(opener) and (latex[0].isspace() or opener[0] == "$$"):
        return any(map(str.isalnum, latex))
    # Markdown escapes brackets in the same way, and $$ is also a process id or a price level.
    is_plain = _SHORT.fullmatch(latex.strip()) and (opener[0] == "$$" or latex[0] == " ")
    return bool(is_plain or (_MATH_SIGN.search(latex) and not _REGEX.search(latex)))


def _is_between_dollars(before: str, latex: str, after: str) -> bool:
    if re.search(r"[A-Za-z0-9]\Z", before) or _GOES_ON.match(after):
        return bool(_PART_OF_A_WORD.fullmatch(latex)) and (latex[0] != "\\" or _has_command(latex))
    is_tight = latex == latex.strip()
    if _has_command(latex):
        return is_tight or not (latex[0].isdigit() or _VARIABLE.match(latex))
    has_sign, is_prose = bool(_MATH_SIGN.search(latex)), _PROSE.search(_SCRIPT.sub("", latex))
    if "\n" in latex and not (has_sign and (is_tight or not latex.split("\n")[0])):
        return False
    if not is_tight:
        is_price = re.search(r"\d \Z", before) or not (latex[0].isspace() and latex[-1].isspace())
        is_math = has_sign or _SHORT.fullmatch(latex.strip())
        return bool(is_math and not is_price and not is_prose)
    if is_prose and not re.match(r"[A-Za-z](?:[(_^]| ?=)", latex):
        return False
    spans_cells = latex[0].isdigit() and latex.count("|") % 2
    ends_well = latex[-1].isalnum() or latex[-1] in ")]}|'!%°" or has_sign
    return ends_well and not spans_cells and latex[0] not in ",.;:)/?\"'"


def _is_unfinished_math(opener: re.Match[str], latex: str) -> bool:
    if opener[0] == "$":
        is_price = latex[:1].isdigit() or re.search(r"\d ?\Z|\w\Z", _before(opener))
        return _has_command(latex) and not (is_price or _VARIABLE.match(latex) or latex[0] == " ")
    if _starts_line(opener) and latex.startswith("\n") and latex.strip():
        return True
    return _has_command(latex) or bool(_MATH_SIGN.search(latex) and not _PROSE.search(latex))


def _has_command(latex: str) -> bool:
    return any(map(is_known, _COMMAND.findall(latex)))


def _before(opener: re.Match[str]) -> str:
    return opener.string[max(opener.start() - 40, 0) : opener.start()]


def _starts_line(opener: re.Match[str]) -> bool:
    return not _before(opener).rpartition("\n")[2].strip()
