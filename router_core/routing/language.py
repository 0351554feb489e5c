"""Recognises an answer in the wrong language, and a request to translate or rewrite."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from router_core.text.words import STOP_WORDS, has_cyrillic, words

_ENOUGH_WORDS = 20
_MIN_WORDS = 4
# Code, and a word with a sign of a path or a name in it. Such a word is tried only from its start.
_NOT_PROSE = re.compile(
    r"(`{3,}+).*?(?:(?<!`)\1`*+|$)|`[^`\n]*`?|(?<![^\s`])[^\s`/\\=_@]*+[/\\=_@]\S*", re.DOTALL
)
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
    """Whether the last message asks for a translation or rewrite, or continues such a request."""
    requests = messages if _NEXT_PHRASE.match(messages[-1]) else messages[-1:]
    return any(map(_REWORDING.search, requests))


@dataclass(frozen=True)
class ExpectedLanguage:
    """What a person's messages say about the language of the answer."""

    is_any: bool = False
    rules_out_english: bool = False
    rules_out_russian: bool = False


def expected_language(messages: Sequence[str]) -> ExpectedLanguage:
    """`messages` are the person's latest ones, with the one being answered last."""
    if any(map(_ABOUT_LANGUAGE.search, messages)):
        return ExpectedLanguage(is_any=True)
    asked = words(_NOT_PROSE.sub(" ", messages[-1]))
    question = "".join(asked)
    if _OTHER_SCRIPT.search(question) or not any(map(str.isalpha, question)):
        return ExpectedLanguage(is_any=True)
    if has_cyrillic(question):
        # Asked to fix or shorten an English text, a model rightly answers in English.
        return ExpectedLanguage(rules_out_english=_english_function_words(asked) < 3)
    # An English log in a Russian conversation deserves a Russian answer.
    writes_english = STOP_WORDS.intersection(asked) and not any(map(has_cyrillic, messages))
    return ExpectedLanguage(rules_out_russian=bool(writes_english))


def is_wrong_language(answer: str, expected: ExpectedLanguage, *, finished: bool) -> bool:
    if expected.is_any:
        return False
    written = [word for word in words(_NOT_PROSE.sub(" ", answer)) if word.isalpha()]
    letters = "".join(written)
    # Chinese has no spaces, so it is counted in letters.
    if len(foreign := _OTHER_SCRIPT.findall(letters)) >= 6 and 2 * len(foreign) > len(letters):
        return True
    if len(written) < (_MIN_WORDS if finished else _ENOUGH_WORDS):
        return False
    russian = sum(map(has_cyrillic, written)) / len(written)
    if expected.rules_out_english:
        # Names and commands are Latin in any language; only function words make it English.
        return russian < 0.1 and _english_function_words(written) >= len(written) / 4
    return expected.rules_out_russian and russian > 0.7


def _english_function_words(found: Sequence[str]) -> int:
    return sum(word in STOP_WORDS and word.isascii() for word in found)
