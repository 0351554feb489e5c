"""Recognises an answer in the wrong language, and a request to translate or rewrite."""

import re
from collections.abc import Sequence

from router_core.memory.words import STOP_WORDS, has_cyrillic, words

_ENOUGH_WORDS = 20
_MIN_WORDS = 4
_NOT_PROSE = re.compile(r"```.*?(?:```|$)|`[^`\n]*`?|\S*[/\\=_@]\S*", re.DOTALL)
_ABOUT_LANGUAGE = re.compile(
    r"translat|english|russian|chinese|japanese|korean|ukrainian|greek|arabic|hebrew|grammar"
    r"|how (?:do \w+|to) say|перев[еоё]|англ|русск|китайск|японск|корейск|немецк|французск|испанск"
    r"|итальянск|как (?:сказать|будет)|грамматик",
    re.IGNORECASE,
)
_REWORDING = re.compile(
    r"\b(?:translate|rewrite|reword|rephrase|paraphrase|proofread|how (?:do \w+|would you|to) say"
    r"|(?:fix|correct) (?:\w+ )?(?:grammar|spelling|typos)"
    r"|(?:in|into|to) (?:english|russian)\s*[:?]"
    r"|make (?:it|this) (?:more \w+|shorter|polite|formal)"
    r"|(?:переведи|перепиши|перефразируй|переформулируй|отредактируй)(?:те)?|перевести|переводится"
    r"|как (?:сказать|будет по-\w+)|исправь(?:те)? (?:грамматику|опечатки|текст)"
    r"|(?:по-\w+ски|на \w+ский)\s*[:?]|как будет .{1,80} по-\w+)(?!\w)",
    re.IGNORECASE,
)
_NEXT_PHRASE = re.compile(r"(?:а|и|and|now|теперь)\b[^:\n]{0,15}[:\"«]", re.IGNORECASE)
_OTHER_SCRIPT = re.compile(r"[^\W\d_a-zа-яёà-ž]")


def asks_to_reword(messages: Sequence[str]) -> bool:
    """The last message does, or it gives one more phrase to an earlier one that did."""
    requests = messages if _NEXT_PHRASE.match(messages[-1]) else messages[-1:]
    return any(map(_REWORDING.search, requests))


def is_wrong_language(answer: str, messages: Sequence[str], *, finished: bool) -> bool:
    """`messages` are the person's latest, with the one being answered last."""
    if any(map(_ABOUT_LANGUAGE.search, messages)):
        return False
    said, asked = words(_NOT_PROSE.sub(" ", answer)), words(_NOT_PROSE.sub(" ", messages[-1]))
    said = [word for word in said if word.isalpha()]
    letters, question = "".join(said), "".join(asked)
    if _OTHER_SCRIPT.search(question) or not any(map(str.isalpha, question)):
        return False
    # Chinese has no spaces, so it is counted in letters.
    if len(foreign := _OTHER_SCRIPT.findall(letters)) >= 6 and 2 * len(foreign) > len(letters):
        return True
    if len(said) < (_MIN_WORDS if finished else _ENOUGH_WORDS):
        return False
    russian = sum(map(has_cyrillic, said)) / len(said)
    if has_cyrillic(question):
        # Names and commands are Latin in any language; only function words make it English.
        is_english = sum(word in STOP_WORDS and word.isascii() for word in said) >= len(said) / 4
        # Asked to fix or shorten an English text, a model rightly answers in English.
        quotes_english = sum(word in STOP_WORDS and word.isascii() for word in asked) >= 3
        return russian < 0.1 and is_english and not quotes_english
    # An English log in a Russian conversation deserves a Russian answer.
    writes_english = STOP_WORDS.intersection(asked) and not any(map(has_cyrillic, messages))
    return bool(writes_english) and russian > 0.7
