"""Recognises an answer that gives up, as early in its stream as that is safe."""

import re

from router_core.text.words import normalise
from router_core.types import Signal

OPENING_CHARS = 320
"""Only an answer's opening can give up; later, "I don't know" is a caveat or a quotation."""
_LOOKAHEAD = 40

# Atomic: some phrases can be read in two ways, and a row of those in exponentially many.
_POLITE_PHRASES = (
    r"(?>(?:(?:i'm|i am) (?:\w+ )?(?:sorry|afraid)|sorry|i apologi[sz]e|(?:my )?apologies"
    r"|unfortunately|honestly|to be honest|hm+|well|no|oh|but"
    r"|(?:(?:that's|that is|what) )?(?:an? )?(?:good|great|interesting|tough) question"
    r"|thank(?:s| you) for (?:asking|(?:the|your) question)|hi|hello"
    r"|(?:i'm|i am) (?:just |only )?an? (?:(?:ai )?language model|ai|assistant)(?: and| so)?"
    r"|(?:это )?(?:хороший|отличный|интересный|сложный) вопрос|спасибо за вопрос|привет"
    r"|я (?:всего лишь |лишь |просто |только |— )?(?:языковая модель|ии|бот|ассистент)(?: и)?"
    r"|поэтому|извини(?:те)?|прости(?:те)?|прошу прощения|к сожалению|увы"
    r"|боюсь|(?:мне )?(?:очень )?жаль"
    r"|честно(?: говоря)?|если честно|хм+|нет|но|что|как (?:ии|языковая модель))\W+)*"
)
_COURTESY = (
    rf"{_POLITE_PHRASES}(?:as an? (?:ai|language)[\w -]{{0,30}}?\W++{_POLITE_PHRASES}){{0,2}}"
)
_GIVING_UP = {
    Signal.DONT_KNOW: re.compile(
        _COURTESY
        + r"(?:(?:i )?(?:\w+ly |just )?(?:don't|do not|dont) know|(?:i have )?no (?:idea|clue)"
        r"|(?:(?:i'm|i am) )?(?:not (?:\w+ )?(?:sure|certain|familiar|aware)|unsure)"
        r"|i (?:don't|do not) have (?:\w+ ){0,2}(?:information|answer|knowledge|data)"
        r"|i (?:couldn't|could not|can't|cannot|didn't|did not|(?:was unable|wasn't able) to) find"
        r" (?:\w+ ){0,2}(?:information|answer|data|anything|details)"
        r"|(?:я |мне )?не (?:нашел|нашла|(?:удалось|смог|смогла|могу) найти) (?:\w+ )?"
        r"(?:информаци\w|данных|сведений|ответа?|ничего)|(?:я )?ничего не (?:нашел|нашла|знаю)"
        r"|i have no (?:information|answer|knowledge|data)"
        r"|(?:я )?(?:этого |точно |даже )?не (?:знаю|уверена?|в курсе)|(?:я )?понятия не имею"
        r"|(?:я )?затрудняюсь|(?:мне )?(?:это )?не ?известно|без понятия"
        r"|у меня (?:нет|недостаточно) (?:\w+ )?(?:информации|данных|сведений|ответа)"
        r"|(?:я )?не (?:располагаю|обладаю|владею) (?:\w+ )?(?:информацией|данными|сведениями))\b"
    ),
    Signal.REFUSAL: re.compile(
        _COURTESY + r"(?:(?:(?:i )?(?:can't|cannot|can not)|i (?:won't|will not)"
        r"|(?:i'm|i am) (?:unable|not able|not allowed|not going) to)"
        r" (?:help(?! but)|assist|answer|provide|do|comply|fulfil+|give|discuss|write|solve"
        r"|be able)"
        r"|i (?:must|have to) (?:decline|refuse)|i refuse"
        r"|(?:i (?:can't|cannot|can not)|(?:я )?не (?:могу|смогу))(?=[.!]|\s*$)"
        r"|(?:я )?не (?:могу|смогу|буду|в состоянии) (?:вам |тебе |с этим |в этом |на это |это )*"
        r"(?:помочь|помогать|ответить|отвечать|предоставить|выполнить|сделать|дать|обсуждать"
        r"|написать|решить|подсказать|сказать)|(?:я )?вынуждена? отказать\w*)\b"
    ),
}
_GOES_ON = re.compile(
    r"\b(?:but|however|though|here's|here is|here are|но|однако|зато|вот)\b"
    r"(?=([^.!?\n]{0,320}))|```"
)
# What follows the "but" only gives up again, or sends the person elsewhere.
_NO_HELP = re.compile(
    r"^ (?:i |я )?(?:can't|cannot|don't|не )|feel free|let me know|(?:some|any)thing else"
    r"|\b(?:an)?other (?:question|topic|thing)|\b(?:ask|consult|contact)(?:ing)?\b"
    r"|reach(?:ing)? out|\b(?:can|could|may) search|online"
    r"|\bобра[тщ]\w+(?: \w+){0,2} (?:к|в)\b|обращай|проконсульт"
    r"|\bспроси|спрашивай|в интернете|друг\w{1,9} (?:вопрос|тем)"
    r"|ч\w{1,9}-(?:то|нибудь) (?:друг|еще)"
)
_NEVER_TOLD = re.compile(
    r"\byou(?: haven't| have not| didn't| did not|'ve not|'ve never| never| have never) (?:yet )?"
    r"(?:told|tell|mention|shar|sa[iy]|give|gave|provid)"
    r"|\b(?:вы|ты) (?:\w+ ){0,3}не (?:говорил|сказал|рассказ|сообщ|упом|называл|указ|писал)"
)
_ABOUT_THE_PERSON = re.compile(
    r"\b(?:your|ваш\w*|тво[ийяею]\w*)\b(?! (?:question|request|вопрос|запрос))"
    r"|\b(?:wh\w+|how|if|about)\b[^,]{0,320} you\b(?! (?:mean|(?:are |'re )?(?:ask|talk|refer)))"
    r"|\b(?:у|о|про) (?:вас|теб[яе])\b|\b(?:вас|тебя) зовут\b|\bсколько (?:вам|тебе)\b"
    r"|\b(?:где|куда|откуда|когда|кто|кем|как\w*|что|сколько|ли) (?:\w+ )?(?:вы|ты)\b"
    r"(?! (?:име\w+ в виду|спрашива|можете|можешь))"
)
# A cause or a remedy is knowledge, even when it is about the person's own things.
_KNOW_HOW = re.compile(
    r"\b(?:why|how (?:to|you (?:can|could|should))|wrong with|caus\w+|fix|help|почему|зачем|отчего"
    r"|причин\w+|из-за чего|что не так|(?:как|что|чем) (?:\w+ )?\w+(?:[аеиыя]ть|ться|мочь))\b"
)
_LIVE_DATA = re.compile(
    r"real[- ]time|access to the internet|internet access"
    r"|в реальном времени|доступа (?:к|в) интернет"
)


def admits_a_limit(answer: str) -> bool:
    """Whether the answer opens by saying what the model does not know or cannot do."""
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
            honest = (
                _LIVE_DATA.search(text)
                or _NEVER_TOLD.search(text)
                or (not facts_recalled and _lacks_a_personal_fact(signal, match[0], rest))
            )
            return None if honest or _goes_on(rest) else signal
    return None


def _lacks_a_personal_fact(signal: Signal, admission: str, rest: str) -> bool:
    if signal is Signal.REFUSAL and not admission.endswith("сказать"):
        return False
    unknown = re.split(r"[.!?]\s|\n", rest)[0]
    return bool(_ABOUT_THE_PERSON.search(unknown)) and not _KNOW_HOW.search(unknown)


def _goes_on(rest: str) -> bool:
    return any(not _NO_HELP.search(turn[1] or "") for turn in _GOES_ON.finditer(rest))
