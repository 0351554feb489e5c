"""Finds an answer that restates a recalled fact with another number, address, date or name.

A suspect is a value that is in neither the facts nor the question, while a fact's value of the
same kind is nowhere in the answer. Most suspects are innocent, so each is weighed on its clues.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from router_core.text.words import has_cyrillic
from router_core.types import Fact
from router_core.verify.values import Value, keys, meanings, values

_HEDGE = re.compile(
    r"\b(?:if|would|might|instead|default|usually|typically|example|e\.g|recommend\w*|suggest\w*"
    r"|consider|try|upgrad\w+|chang\w+|switch to|next|another|other|needs?|requires?|leaves|left"
    r"|remain\w*|will|будет|пойд[её]т|turns?|about|around|если|можно|бы|вместо|умолчанию|обычно|например"
    r"|рекоменд\w+|совету\w+|попробу\w+|замен\w+|смен\w+|поменя\w+|обнов\w+|следующ\w+|друг[оиа]\w+"
    r"|требу\w+|останет\w+|остаёт\w+|исполнится|около|примерно"
    r"|such as|pick|give|than|чем|\w*ставьте|укажите|выберите|подойд\w+)\b",
    re.IGNORECASE,
)
_SEEKS_A_NEW_VALUE = re.compile(
    r"\b(?:second|new|another|next|upgrad\w+|buy|choose|assign|втор[оаы]\w+|нов[оаыу]\w+"
    r"|ещ[её] од\w+|купить|выбрать|поставить|назначить|дать|замен\w+|нуж[ен]\w+)\b",
    re.IGNORECASE,
)
_THEIRS = re.compile(
    r"\b(?:y?our|ваш\w*|тво[ийяеёю]\w*|у вас|у тебя)(?=((?: \S+){1,3}))", re.IGNORECASE
)
_MINE = re.compile(r"\b(?:I|my|me|our|we|я|мо[йяеёию]\w*|мне|меня|наш\w*|нас)\b", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=\w{3}[.!?]|..[\d)][.!?])\s+|\n+")
_ASKS_A_NAME = re.compile(
    r"\b(?:name|called|who|where|city|зовут|имя|кличка|называется|кто|где|городе?)\b", re.IGNORECASE
)
_NO_NAME = re.compile(
    r"unknown|unsure|unclear|sorry|no\w*|hm+|sure|ok\w*|yes|home|неизвестно|никак|никто|нигде|увы"
    r"|извини\w*|прости\w*|хм+|конечно|хорошо|дома|забыла?",
    re.IGNORECASE,
)
_BARE_WORDS = 5
_NEAR_CHARS = 45
_MAX_SUSPECTS = 40

# Rounded from a logistic fit to `benchmarks/data/answers-dev.jsonl`.
_WEIGHTS = {
    "same_label": 2.0,
    "same_unit": 0.5,
    "digits_swapped": 1.7,
    "similar_spelling": 0.7,
    "is_address": 0.5,
    "question_covers_fact": 0.8,
    "calls_it_theirs": 2.3,
    "names_subject_first": 0.6,
    "opens_answer": 0.8,
    "bare_reply": 1.5,  # not fitted: that file has too few answers so short
    "hedged": -3.0,
    "among_other_new_values": -2.0,
    "asks_elsewhere": -3.5,
    "asks_for_new": -1.3,
}
_CONVICTS = 1.8


@dataclass(frozen=True)
class _Sentence:
    text: str
    number: int
    new: list[Value]


def contradicted(answer: str, question: str, facts: Sequence[Fact]) -> Fact | None:
    for fact, clues in _suspects(answer, question, facts):
        if sum(_WEIGHTS[name] * clue for name, clue in clues.items()) >= _CONVICTS:
            return fact
    return None


def _suspects(
    answer: str, question: str, facts: Sequence[Fact]
) -> Iterator[tuple[Fact, dict[str, float]]]:
    if not facts:
        return
    in_facts = keys("\n".join(fact.text for fact in facts))
    mentioned = keys(f"{answer}\n{question}")
    # A capital that opens a sentence marks no name, unless that word is the whole answer.
    lone = re.fullmatch(r"\W*([^\W\d_]+)\W*", answer)
    if lone and _ASKS_A_NAME.search(question) and not _NO_NAME.fullmatch(lone[1]):
        answer = f"— {lone[1]}"
    sentences = _sentences(answer, in_facts | keys(question))
    suspects = [(sentence, new) for sentence in sentences for new in sentence.new][:_MAX_SUSPECTS]
    # "What was the cat in Shrek called?" is about another cat.
    elsewhere = not _MINE.search(question) and any(
        value.kind == "name" and value.key not in in_facts for value in values(question)
    )
    asked, seeks_new = meanings(question), bool(_SEEKS_A_NEW_VALUE.search(question))
    answered = asked | meanings(answer)
    is_bare = len(answer.split()) <= _BARE_WORDS and bool(_MINE.search(question))
    # A bare "47" borrows its conditions from "How old will I be in 5 years?".
    if is_bare and re.search(r"\d", question) and _HEDGE.search(question):
        return
    is_bare &= not (re.search(r"\d", question) or _HEDGE.search(question))
    is_personal, topic = _THEIRS.search(answer) or _MINE.search(question), _topic(question)
    for fact in facts:
        stated = list(values(fact.text))
        for old in (value for value in stated if value.key not in mentioned):
            subject = meanings(fact.text) - meanings(old.text)
            # The question asks only what the fact says, and the fact has one value to give.
            bare_reply = is_bare and bool(subject) and set() < topic <= _topic(fact.text)
            bare_reply &= sum(value.kind == old.kind for value in stated) == 1
            for sentence, new in suspects if subject & answered or bare_reply else ():
                # A unit and a label can be shared by chance; the question or a "your" ties it.
                if (subject & asked or is_personal) and _comparable(new, old):
                    clues = _likeness(new, old) | _setting(new, sentence, subject, asked)
                    clues["bare_reply"] = bare_reply
                    yield fact, clues | {"asks_elsewhere": elsewhere, "asks_for_new": seeks_new}


def _topic(text: str) -> set[str]:
    """The stemmer does not tie "лет" to "года", nor the thesaurus "name" to "called"."""
    text = re.sub(r"\bлет\b", "года", text)
    return meanings(re.sub(r"\b(?:called|named)\b", "name", text))


def _sentences(answer: str, given: set[str]) -> Iterator[_Sentence]:
    plain = re.sub(r"```\w*|[*`]|^[^\S\n]*\d+[.)]\s", "", answer, flags=re.MULTILINE)
    for number, text in enumerate(filter(str.strip, _SENTENCE_END.split(plain))):
        yield _Sentence(text, number, [value for value in values(text) if value.key not in given])


def _comparable(new: Value, old: Value) -> bool:
    # A name in the other script may be the same name, and a host does not contradict its network.
    same_script = has_cyrillic(new.key) == has_cyrillic(old.key)
    same_breadth = new.kind != "address" or new.key.endswith(".0") == old.key.endswith(".0")
    return new.kind == old.kind and same_script and same_breadth


def _likeness(new: Value, old: Value) -> dict[str, float]:
    return {
        "same_label": len(new.label) > 1 and old.label.startswith(new.label),
        "same_unit": bool(new.unit) and new.unit == old.unit,
        "digits_swapped": sorted(new.key) == sorted(old.key),
        "similar_spelling": SequenceMatcher(None, new.key, old.key).ratio(),
        "is_address": new.kind == "address",
    }


def _setting(
    new: Value, sentence: _Sentence, subject: set[str], asked: set[str]
) -> dict[str, float]:
    theirs = (m for m in _THEIRS.finditer(sentence.text) if subject & meanings(m[1]))
    return {
        "question_covers_fact": len(subject & asked) / len(subject),
        "calls_it_theirs": any(-20 <= new.position - m.start() <= _NEAR_CHARS for m in theirs),
        "names_subject_first": bool(
            subject & meanings(" ".join(sentence.text[: new.position].split()[-3:]))
        ),
        "opens_answer": sentence.number == 0,
        "hedged": bool(_HEDGE.search(_up_to_clause_end(sentence.text, new.position))),
        "among_other_new_values": sum(other.kind == new.kind for other in sentence.new) > 1,
    }


def _up_to_clause_end(sentence: str, position: int) -> str:
    """The advice in "Since Tom is 12, a telescope would suit him" does not soften the 12."""
    return sentence[:position] + re.split(r"[,;] ", sentence[position:])[0]
