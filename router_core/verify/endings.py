"""Finds an answer that stops before its end, although the model said that it was done."""

import re

from router_core.verify.blocks import Block, Parts
from router_core.verify.syntax import syntax_error

_DANGLING = re.compile(
    r"(?:\w[,:(]|\s[-–—=+(]|^\s*(?:\d+\.|[-*•])(?: \*\*)?"
    r"|\w,? (?:the|a|an|and|or|but|of|because|if|which|your|than"
    r"|и|или|но|а|в|на|с|к|по|из|от|для|при|что|чтобы|если|котор\w+|через))$"
)
_SIGN_OFF = re.compile(
    r"\b(?:regards|wishes|sincerely|love|thanks|gratitude|yours|уважением|пожеланиями|любовью"
    r"|благодарностью)\b[\w ]{0,20},?$",
    re.IGNORECASE,
)
# Chat often leaves the full stop off a parting offer, and the mark off a question in return.
_PARTING = re.compile(
    r"\b(?:let me know|feel free|happy to help|anything else|(?:how|what) about you|have a \w+ day"
    r"|обращай\w+|пиши(?:те)?|спрашивай\w*|да(?:й|йте) знать|рада? помочь|а (?:у )?(?:тебя|вас))\b",
    re.IGNORECASE,
)
_CHAT_CHARS = 100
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
    length = len(last.split())
    if earlier and length <= 8 and last[0].isupper() and _SIGN_OFF.search(last):
        return False
    is_sign_off = last.endswith(",") and length <= 3
    if _DANGLING.search(last) and not is_sign_off and (earlier or length > 3):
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
    if re.search(r"[=≈] ?\W?\d[\d.,]* [\w ]{1,30}$", unfinished):  # a result and its unit
        return False
    after_prose = bool(sentences) or any(line.endswith(".") for line in earlier[-2:])
    is_chat = _PARTING.search(unfinished) or (len(answer) <= _CHAT_CHARS and "!" in answer)
    return after_prose and len(unfinished.split()) >= 5 and not is_chat


def _is_unfinished(block: Block) -> bool:
    code = block.code.rstrip()
    unbalanced = any(code.count(left) > code.count(right) for left, right in ("()", "[]", "{}"))
    return not code or unbalanced or bool(_UNFINISHED_CODE.search(code) or syntax_error(block))
