"""Recognises a complaint about the last answer, and a question that asks for a fact."""

import re
from datetime import timedelta
from functools import lru_cache

from router_core.linear import softmax
from router_core.routing.classifier import DialogueAct, shipped_classifier
from router_core.text.words import ends, normalise, sentences, terms
from router_core.types import BUILT_IN_ROLES, INFRA, Exchange, Signal, TurnRequest

_REPEAT_WITHIN = timedelta(minutes=10)
_MAX_COMPLAINT_CHARS = 300
_MAX_TERSE_WORDS = 7
_END = r"(?=\s*(?:[.,!:;(—]|$))"
_UTTERLY = (
    r"(?:(?:же|ведь|все|совсем|совершенно|абсолютно|вообще|просто|точно|явно|тоже|опять"
    r"|снова|в корне|полн\w+|как\w+-то) )*"
)
_COMPLAINT = re.compile(
    r"(?:(?:no+|nope|hm+|um|but|sorry|actually|well|wait|i think|нет|неа|хм+|но|ну|да|стоп|слушай"
    r"|по-моему|кажется|мне кажется)\W+)*"
    r"(?:(?:that|this|it|your answer|the answer)(?:'s|s| is| was| seems| looks)"
    r" (?:(?!not |never |no )\w+ )?"
    rf"(?:wrong|incorrect|false{_END}|nonsense|a lie|a mistake"
    r"|not (?:right(?! now)|correct|true|what i asked))(?! (?:to|that|of)\b)"
    r"|(?:that|this|it) (?:isn't|can't be) (?:right|correct|true)"
    r"|you(?:'re|re| are| were) (?:(?!not |never )\w+ )?"
    r"(?:wrong|mistaken|lying|making (?:it|that|this) up)"
    r"|you (?:made (?:a mistake|(?:it|that|this) up)|got (?:it|that|this) wrong)"
    rf"|(?:это|ответ|твой ответ|ваш ответ|опять|снова) {_UTTERLY}"
    r"(?:не ?верн\w+|не ?правильн\w+|не ?правда|ложь|бред|чушь|ерунда"
    rf"|не так (?:работает|делается)|(?:не так|ошибка){_END})"
    r"|(?:ты|вы) (?:(?!не )\w+ )?"
    r"(?:ошиб\w*(?:ся|сь)|не ?прав[аы]?|врешь|врете|выдум\w+|перепутал\w*)"
    rf"|(?:(?:completely|totally|absolutely|still) )?{_UTTERLY}"
    r"(?:wrong|incorrect|not true|не ?верн(?:о|ый)|не ?правильн(?:о|ый)|не ?правда|не так"
    r"|бред|чушь)"
    rf"(?: answer| again| ответ)?{_END})(?!\w)"
)
_QUESTION_WORD = re.compile(
    r"(?:а |and )?(?:who|what|when|where|which|why|how|name|кто|что|когда|где|како[йем]|кака[яю]"
    r"|каки[ех]|каков\w?|почему|зачем|сколько|как|чем|назови\w*)\b"
)
_REQUEST = re.compile(
    r"(?:(?:so|and|but|also|please|а|и|но|так что) )*(?:what|whats|which|who|when|where|why|how|is"
    r"|are|am|do|does|did|can|could|should|any|got any|write|give|tell|show|make|help|set|explain"
    r"|suggest|convert|draft|try|walk|skip|как\w*|что|кто|где|когда|почему|зачем|сколько|куда|чем"
    r"|можно|есть (?:ли|смысл)|стоит ли|\w+ ли|напиши\w*|подскажи\w*|помоги\w*|придумай\w*"
    r"|подбери\w*|сделай\w*|объясни\w*|посоветуй\w*|переделай\w*)\b"
)
# With its subject left out, a report opens as a question does: "could not open", "did both, but".
_REPORT = re.compile(r"(?:is|are|am|does|did|can|could)(?: not|['’]t) (?!(?:i|you|we)\b)|did \w+,")
_CHATTER = re.compile(
    r"\b(?:you|your|ты|тебя|тебе|вас|твои|дела|write|tell me a|напиши|придумай|сочини"
    r"|(?:joke|poem|haiku|story|song) about|(?:анекдот|шутк|стих|сказк)\w* (?:про|об?))\b"
)
_LEAD_IN = re.compile(
    r"^(?:please |(?:can|could|do) you )?(?:tell me(?! a )|know|explain|(?:под)?скажи(?:те)?"
    r"|объясни(?:те)?)(?:,? (?:мне|please|пожалуйста))*,? "
)
# The "you" of "how do you restart it" is anyone.
_ANYONE = re.compile(
    r"(?<=^how )(?:do|can|would) you (?!(?:do|feel|like|know|think|work)\W*$|feel|like|know|think)"
)
# A title such as "capital of Peru" is a question when it opens with something to look up.
_LOOKED_UP = re.compile(
    r"(?:the )?(?:(?:capital|population|area|height|length|depth|distance|speed|mass|weight|author"
    r"|currency|president|inventor|founder|formula|meaning|definition|symbol|date|year|age|size"
    r"|number|root|\w+ing point|square root|difference)s? (?:of|between|from|to|for)\b"
    r"|[\w -]{1,30} (?:capital|population|currency)$"
    r"|(?:столиц|высот|длин|глубин|масс|валют|формул|дат|разниц)[ау] |температур[ау] \w+ния "
    r"|(?:население|площадь|расстояние|скорость|автора?|президента?|значение|определение"
    r"|численность|год (?:основания|рождения)|часовой пояс) )"
)


def dissatisfaction(request: TurnRequest, last: Exchange | None) -> Signal | None:
    """The signal if the message disputes the last answer or repeats the last question."""
    if last is None or request.again or len(request.text) > _MAX_COMPLAINT_CHARS:
        return None
    text = normalise(request.text).replace("’", "'").strip()
    if _COMPLAINT.match(text):
        return Signal.DISPUTED
    # After a broken answer, asking again is no complaint; and "one more joke" is no question.
    if last.is_whole and request.at - last.at < _REPEAT_WITHIN and seeks_a_fact(request.text):
        now, before = _gist(text), _gist(ends(last.question))
        if len(now) >= 2 and now == before:
            return Signal.REPEATED
    return None


def seeks_a_fact(message: str) -> bool:
    """Whether it has one right answer, unlike small talk or a request to write something."""
    text = normalise(ends(message)).strip()
    text = _ANYONE.sub("", _LEAD_IN.sub("", text))
    if _CHATTER.search(text):
        return False
    if "?" in text or _QUESTION_WORD.match(text):
        return True
    is_terse = len(text.split()) <= _MAX_TERSE_WORDS
    return is_terse and (bool(_LOOKED_UP.match(text)) or _is_a_technical_title(text))


@lru_cache(maxsize=16)
def _is_a_technical_title(text: str) -> bool:
    """Whether it is a terse technical question, such as "nginx 502 after update"."""
    classifier = shipped_classifier()
    row = classifier.vocabulary.row(text)
    is_technical = softmax(classifier.roles.row_logits(row))[BUILT_IN_ROLES.index(INFRA)] >= 0.9
    act = classifier.acts.row_logits(row).argmax()
    return bool(is_technical and act == DialogueAct.NEW)


def _gist(question: str) -> list[str]:
    """The question's terms, plus the stop words and signs that change its meaning.

    The terms keep their order, since "km in 5 miles" is not "miles in 5 km".
    """
    significant = r"\b(?:not|не|who|when|where|why|кто|когда|где|почему|сколько)\b|[-+*/^]"
    return [*terms(question), *sorted(set(re.findall(significant, normalise(question))))]


def only_asks(message: str) -> bool:
    """Whether the message only asks or requests, and states nothing."""
    return all(
        (each.endswith("?") and "," not in each)
        or (_REQUEST.match(each) and (each.endswith("?") or not _REPORT.match(each)))
        for each in map(normalise, sentences(message[:1500]))
    )
