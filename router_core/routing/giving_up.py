"""Recognises an answer that gives up, as early in its stream as that is safe."""

import re

from router_core.memory.words import normalise
from router_core.types import Signal

OPENING_CHARS = 320
"""Only an answer's opening can give up; later, "I don't know" is a caveat or a quotation."""
_LOOKAHEAD = 40

_COURTESY = (
    r"(?:(?:(?:i'm|i am) (?:\w+ )?(?:sorry|afraid)|sorry|i apologi[sz]e|(?:my )?apologies"
    r"|unfortunately|honestly|to be honest|hm+|well|no|oh|but|as an? (?:ai|language)[\w -]{0,30}?"
    r"|извини(?:те)?|прости(?:те)?|прошу прощения|к сожалению|увы|боюсь|(?:мне )?(?:очень )?жаль"
    r"|честно(?: говоря)?|если честно|хм+|нет|но|что|как (?:ии|языковая модель))\W+)*"
)
_GIVING_UP = {
    Signal.DONT_KNOW: re.compile(
        _COURTESY + r"(?:i (?:\w+ly |just )?(?:don't|do not|dont) know|(?:i have )?no (?:idea|clue)"
        r"|(?:(?:i'm|i am) )?(?:not (?:\w+ )?(?:sure|certain|familiar|aware)|unsure)"
        r"|i (?:don't|do not) have (?:\w+ ){0,2}(?:information|answer|knowledge|data)"
        r"|i have no (?:information|answer|knowledge|data)"
        r"|(?:я )?(?:этого |точно |даже )?не (?:знаю|уверена?|в курсе)|(?:я )?понятия не имею"
        r"|(?:я )?затрудняюсь|(?:мне )?(?:это )?не ?известно|без понятия"
        r"|у меня (?:нет|недостаточно) (?:\w+ )?(?:информации|данных|сведений|ответа)"
        r"|(?:я )?не (?:располагаю|обладаю|владею) (?:\w+ )?(?:информацией|данными|сведениями))\b"
    ),
    Signal.REFUSAL: re.compile(
        _COURTESY + r"(?:(?:i (?:can't|cannot|can not|won't|will not)"
        r"|(?:i'm|i am) (?:unable|not able|not allowed|not going) to)"
        r" (?:help(?! but)|assist|answer|provide|do|comply|fulfil+|give|discuss|write|solve"
        r"|be able)"
        r"|i (?:must|have to) (?:decline|refuse)|i refuse"
        r"|(?:я )?не (?:могу|смогу|буду|в состоянии) (?:вам |тебе |с этим |в этом |на это |это )*"
        r"(?:помочь|помогать|ответить|отвечать|предоставить|выполнить|сделать|дать|обсуждать"
        r"|написать|решить|подсказать|сказать)|(?:я )?вынуждена? отказать\w*)\b"
    ),
}
_GOES_ON = re.compile(
    r"\b(?:but|however|though|here's|here is|here are|но|однако|зато|вот)\b(?! (?:i |я )?"
    r"(?:can't|cannot|don't|не |you (?:can|could|may) (?:ask|search|consult)))|```"
)
_NEVER_TOLD = re.compile(
    r"\byou(?: haven't| have not| didn't| did not|'ve not|'ve never| never| have never) (?:yet )?"
    r"(?:told|tell|mention|shar|sa[iy]|give|gave|provid)"
    r"|\b(?:вы|ты) (?:\w+ ){0,3}не (?:говорил|сказал|рассказ|сообщ|упом|называл|указ|писал)"
)
_ABOUT_THE_PERSON = re.compile(
    r"\b(?:your|ваш\w*|тво[ийяею]\w*)\b(?! (?:question|request|вопрос|запрос))"
    r"|\b(?:вас|тебя) зовут\b"
)
_LIVE_DATA = re.compile(
    r"real[- ]time|access to the internet|internet access"
    r"|в реальном времени|доступа (?:к|в) интернет"
)


def admits_a_limit(answer: str) -> bool:
    """Whether it opens by saying what it cannot know. `giving_up` alone judges such an answer."""
    text = _opening(answer)
    return bool(_NEVER_TOLD.search(text)) or any(each.match(text) for each in _GIVING_UP.values())


def _opening(answer: str) -> str:
    return normalise(answer[:OPENING_CHARS]).replace("’", "'").lstrip(" *_")


def giving_up(answer: str, *, finished: bool, facts_recalled: bool) -> Signal | None:
    text = _opening(answer)
    if not any(char.isalnum() for char in text):
        blank = not answer.strip(" \n\t.…")
        return Signal.EMPTY if finished and blank else None
    for signal, pattern in _GIVING_UP.items():
        if match := pattern.match(text):
            rest = text[match.end() :]
            # "I don't know your setup, but…" is an answer, so wait for what follows the sentence.
            seen_enough = re.search(rf"[.!?\n].{{{_LOOKAHEAD}}}", rest, re.DOTALL)
            if not (finished or seen_enough or len(answer) >= OPENING_CHARS):
                return None
            # No model knows what the person never said, or what is happening right now.
            honest = _LIVE_DATA.search(text) or (
                signal is Signal.DONT_KNOW
                and not facts_recalled
                and (_NEVER_TOLD.search(text) or _ABOUT_THE_PERSON.search(text))
            )
            return None if honest or _GOES_ON.search(rest) else signal
    return None
