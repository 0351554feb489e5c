"""Finds an answer that restates a recalled fact with another number, address, date or name.

A candidate is a value that is in neither the facts nor the question, while a fact's value of
the same kind is nowhere in the answer. Most are harmless, so a linear model scores each one.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

from router_core.text.statements.comparison import comparable, contradict, roughly_agree
from router_core.text.statements.subjects import topic
from router_core.text.statements.values import Kind, Value, find_values, value_keys
from router_core.text.words import words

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
_CHECKED = frozenset(Kind) - {Kind.STATE}
_NAMING = topic("name called зовут имя кличке")
_BARE_WORDS = 5
_NEAR_CHARS = 45
_MAX_CANDIDATES = 40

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
_THRESHOLD = 1.8


@dataclass(frozen=True)
class _Sentence:
    text: str
    number: int
    new: list[Value]

    @cached_property
    def first_hedge(self) -> re.Match[str] | None:
        return _HEDGE.search(self.text)

    @cached_property
    def theirs(self) -> list[re.Match[str]]:
        return list(_THEIRS.finditer(self.text))


def first_contradicted(answer: str, question: str, facts: Sequence[str]) -> str | None:
    for fact, features in _candidates(answer, question, facts):
        if sum(_WEIGHTS[name] * float(feature) for name, feature in features.items()) >= _THRESHOLD:
            return fact
    return None


def _candidates(
    answer: str, question: str, facts: Sequence[str]
) -> Iterator[tuple[str, dict[str, float]]]:
    if not facts:
        return
    in_facts = value_keys("\n".join(facts))
    both = f"{answer}\n{question}"
    # A capital that opens a sentence marks no name, unless that word is the whole answer.
    lone = re.fullmatch(r"\W*([^\W\d_]+)\W*", answer)
    if lone and _ASKS_A_NAME.search(question) and not _NO_NAME.fullmatch(lone[1]):
        answer = f"— {lone[1]}"
    sentences = _sentences(answer, in_facts | value_keys(question))
    candidates = [(sentence, new) for sentence in sentences for new in sentence.new][
        :_MAX_CANDIDATES
    ]
    if not candidates:
        return
    mentioned, times = value_keys(both), list(find_values(both, [Kind.TIME]))
    # "What was the cat in Shrek called?" is about another cat.
    elsewhere = not _MINE.search(question) and any(
        name.key not in in_facts for name in find_values(question, [Kind.NAME])
    )
    asked, seeks_new = topic(question), bool(_SEEKS_A_NEW_VALUE.search(question))
    answered = asked | topic(answer)
    is_bare = len(answer.split()) <= _BARE_WORDS and bool(_MINE.search(question))
    # A bare "47" borrows its conditions from "How old will I be in 5 years?".
    if is_bare and re.search(r"\d", question) and _HEDGE.search(question):
        return
    if re.search(r"\d", question) or _HEDGE.search(question):
        is_bare = False
    is_personal, wanted = _THEIRS.search(answer) or _MINE.search(question), _asked_about(question)
    for fact in facts:
        stated = list(find_values(fact, _CHECKED))
        is_asked_for = set() < wanted <= _asked_about(fact)
        for old in (value for value in stated if value.key not in mentioned):
            if old.kind is Kind.TIME and any(roughly_agree(old, time) for time in times):
                continue
            subject = topic(fact) - (set() if old.kind is Kind.SIZE else topic(old.text))
            # The question asks only what the fact says, and the fact has one value to give.
            is_only = sum(comparable(value, old) for value in stated) == 1
            bare_reply = is_bare and is_only and bool(subject) and is_asked_for
            for sentence, new in candidates if subject & answered or bare_reply else ():
                # A unit and a label can be shared by chance; the question or a "your" ties it.
                if (subject & asked or is_personal) and contradict(new, old):
                    features = _similarity(new, sentence.text, old, fact)
                    features |= _context(new, sentence, subject, asked)
                    features["bare_reply"] = bare_reply
                    yield fact, features | {"asks_elsewhere": elsewhere, "asks_for_new": seeks_new}


def _asked_about(text: str) -> set[str]:
    """The stemmer does not tie "лет" to "года", nor the thesaurus "name" to "called"."""
    text = re.sub(r"\bлет\b", "года", text)
    return topic(re.sub(r"\b(?:called|named)\b", "name", text))


def _sentences(answer: str, given: set[str]) -> Iterator[_Sentence]:
    plain = re.sub(r"```\w*|[*`]|^[^\S\n]*\d+[.)]\s", "", answer, flags=re.MULTILINE)
    for number, text in enumerate(filter(str.strip, _SENTENCE_END.split(plain))):
        new = [value for value in find_values(text, _CHECKED) if value.key not in given]
        yield _Sentence(text, number, new)


def _neighbours(value: Value, text: str) -> tuple[str, str]:
    """Returns the topics of the value's label and of its unit: the words before and after it."""
    before = reversed(words(text[max(0, value.start - 100) : value.start]))
    label = next((min(found) for word in before if (found := topic(word) - _NAMING)), "")
    rest = value.text.lstrip("0123456789.,") if value.kind is Kind.SIZE else text[value.end :]
    after = words(rest[:40])
    return "port" if value.kind is Kind.PORT else label, min(topic("".join(after[:1])), default="")


def _similarity(new: Value, new_text: str, old: Value, old_text: str) -> dict[str, float]:
    (label, unit), (old_label, old_unit) = _neighbours(new, new_text), _neighbours(old, old_text)
    return {
        "same_label": len(label) > 1 and old_label.startswith(label),
        "same_unit": bool(unit) and unit == old_unit,
        "digits_swapped": sorted(new.key) == sorted(old.key),
        "similar_spelling": SequenceMatcher(None, new.key, old.key).ratio(),
        "is_address": new.kind is Kind.ADDRESS,
    }


def _context(
    new: Value, sentence: _Sentence, subject: set[str], asked: set[str]
) -> dict[str, float]:
    theirs = (m for m in sentence.theirs if subject & topic(m[1]))
    just_before = " ".join(sentence.text[: new.start].split()[-3:])
    return {
        "question_covers_fact": len(subject & asked) / len(subject),
        "calls_it_theirs": any(-20 <= new.start - m.start() <= _NEAR_CHARS for m in theirs),
        "names_subject_first": bool(subject & topic(just_before)),
        "opens_answer": sentence.number == 0,
        "hedged": _is_hedged(new, sentence),
        "among_other_new_values": any(
            other is not new and comparable(other, new) for other in sentence.new
        ),
    }


def _is_hedged(new: Value, sentence: _Sentence) -> bool:
    """The advice in "Since Tom is 12, a telescope would suit him" does not soften the 12."""
    hedge = sentence.first_hedge
    return hedge is not None and not re.search(r"[,;] ", sentence.text[new.start : hedge.start()])
