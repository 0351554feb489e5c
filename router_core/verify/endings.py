"""Finds an answer that stops before its end, although the model said that it was done."""

import re

from router_core.verify.blocks import Block, Parts
from router_core.verify.syntax import syntax_error

_DANGLING = re.compile(
    r"(?:\w[,:(]|\s[-–—=+(]|^\s*(?:\d+\.|[-*•])(?: \*\*)?"
    r"|\w,? (?:the|a|an|and|or|but|of|because|if|which|your|than"
    r"|и|или|но|а|в|на|с|к|по|из|от|для|при|что|чтобы|если|котор\w+|через))$"
)
_LIST_ITEM = re.compile(r"\s*(?:[-*•]|\d+[.)])\s")
_UNFINISHED_CODE = re.compile(r"(?:[,=(\[{\\|&+]|\s-{1,2}|\w:|\| ?(?:grep|awk|sed|tee|cut))$")


def breaks_off(answer: str, parts: Parts) -> bool:
    if block := parts.open_block:
        return _is_unfinished(block)  # a forgotten fence after whole code harms nobody
    *earlier, last = [line.rstrip() for line in answer.split("\n") if line.strip()] or [""]
    if last.lstrip().startswith(("```", "~~~")):
        return False
    if last.startswith("|") and earlier and earlier[-1].endswith("|"):
        return not last.endswith("|")
    is_sign_off = last.endswith(",") and len(last.split()) <= 3
    if _DANGLING.search(last) and not is_sign_off and (earlier or len(last.split()) > 3):
        return True
    if last.count("`") % 2 or (re.search(r"(?<!\S)\*\*\w", last) and last.count("**") % 2):
        return True
    if not re.search(r"(?<![\w/.@:#-])[^\W\d_A-ZА-ЯЁ]+$", last):
        return False
    # It ends on a plain word. That is a break only where the writer has been ending sentences.
    if _LIST_ITEM.match(last):
        items = [line for line in earlier if _LIST_ITEM.match(line)]
        return len(items) >= 2 and all(item.endswith((".", ";", "!")) for item in items)
    *sentences, unfinished = re.split(r"(?<=[.!?])\s+", last)
    after_prose = bool(sentences) or any(line.endswith(".") for line in earlier[-2:])
    return after_prose and len(unfinished.split()) >= 5


def _is_unfinished(block: Block) -> bool:
    code = block.code.rstrip()
    unbalanced = any(code.count(left) > code.count(right) for left, right in ("()", "[]", "{}"))
    return not code or unbalanced or bool(_UNFINISHED_CODE.search(code) or syntax_error(block))
