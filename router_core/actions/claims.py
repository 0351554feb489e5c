"""Finds the sentences in which an answer claims a deed, as "I've set a timer" does. Pure.

A claim is a verb of doing, in the form of a report or a promise.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from router_core.actions.gate import POSSIBLE, SUBJECTS, chances
from router_core.text.fences import outside_code
from router_core.text.words import ends, has_cyrillic, normalise, sentences

_BRIEF_CHARS = 250
_LONGEST_CLAIM = 300

# Roots. The second of each pair may also be done to a text: "I've added a paragraph".
_ENGLISH = (
    "sav|stor|not(?=ed (?:that|it|your)|ing)"
    "|memori[sz]|remember|forg[eo]t|record|jott|logg|remind|schedul|reschedul"
    "|snooz|postpon|cancel|sen[dt]|email|text|messag|forward|notif|alert|ping|nudg|wak|buzz|dial"
    "|contact|order|book|reserv|pa(?:y|id)|transferr|purchas|bought|(?:un)?lock|(?:re)?start|reboot"
    "|(?:de)?activat|(?:un)?mut|paus|dimm|arm|(?:un)?subscrib|monitor|cross|clear|empti|eras|wip",
    "(?:re)?set|add|remov|delet|chang|updat|mov|put|creat|turn|switch|shut|stop|enabl|disabl|open"
    "|clos|plac|mark|push|extend|play|call",
)
_RUSSIAN = (
    "сохран|запис|запиш|запом|забы|забуд|напом|(?:за|пере)план|отмен|отлож|отправ|посл?ал|пошл|пересл"
    "|пришл|сообщ|уведом|предупре|разбу|(?:по)?звон|заказ|закаж|(?:за)?брон|оплат|оплач|засек|завед"
    "|завел|(?:пере)?запус[тк]|(?:пере)?запущ|перезагру|(?:вы|от)ключ|(?:за|раз)блокир|вычерк|очи[сщ]"
    "|стер|сотр|(?:про)?сле[дж]|оформ|зафиксир",
    "(?:по|пере|вы)став|установ|добав|удал|уб[еи]?р|измен|помен|обнов|перен[ео]с|[вз]а?нес|созда"
    "|(?:в|пере)ключ|останов|откр|закр|настро|отмет|отмеч|сдвин|сбро[сш]",
)
_RECORD = re.compile(
    r"\b(?:reminder|timer|alarm|countdown|calendar|(?:your(?: \S+){0,2}|shopping|to-?do) list"
    r"|my memory|time ?zone|напомина|таймер|будильник|календар|спис\w+ (?:покуп|дел)|(?:в|из) памят"
    r"|часовой)"
)
_ADVERBS = r"(?:(?:\w+ly|just|now|also|already|all|been|(?:gone|went) ahead and|\w+ sure to) ){0,3}"
_OPENING = r"(?:^\W{0,4}|[,!:—] |\bи |\bя (?:\w+ ){0,2})"
_PAST = r"(?:\w?ed|(?<=set)|(?<=sent)|(?<=put)|(?<=paid)|(?<=shut)|(?<=ght)|(?<=got)(?:ten)?)\b"


class _Forms(NamedTuple):
    perfect: re.Pattern[str]
    """ "I've sent", which a story or a draft seldom says."""
    own: re.Pattern[str]
    """Any with a first person."""
    impersonal: re.Pattern[str]
    """ "Milk added"."""


def _forms(english: str, russian: str) -> _Forms:
    en, ru = f"(?:{english})", f"(?:{russian})"
    perfect = (
        rf"\bi(?:'ve| have) {_ADVERBS}{en}{_PAST}"
        rf"|^\W{{0,4}}(?:\w+[,!] )?(?:я )?(?:уже )?{ru}(?:[а-я]{{0,4}}[аеиы]ла?|ла)\b"
    )
    own = (
        rf"\bi(?:'ve| have)? {_ADVERBS}{en}{_PAST}|\bi(?:'m| am) {_ADVERBS}{en}\w?ing\b"
        rf"|\bi(?:'ll| will|'m going to) {_ADVERBS}{en}\w?\b"
        rf"|{_OPENING}(?:{ru}[а-я]{{0,5}}(?:(?<=[аеиуяы])ла?|(?<![ое])ю|(?<![оет]м)(?<![кт])у)"
        rf"|(?={ru})[а-я]+(?:[еы]с|ер|ек|ел|ал)(?:ла|а)?|буду {ru}[а-я]{{0,5}}ть)\b"
        r"(?!, как|:)"
    )
    impersonal = (
        rf"\b(?:(?:has|have) {_ADVERBS}been|(?:is|are) now|(?:it|that)'s(?: now| all)?)"
        rf" {_ADVERBS}{en}{_PAST}"
        rf"|^\W{{0,4}}(?:\w+[,!] )?(?:(?!(?:was|were|be|to|you)\b)\S+ ){{0,6}}?{en}{_PAST}"
        r"(?:\W*$|[:,]| (?:for|to|from|off|on|up|down)\b)"
        rf"|^\W{{0,4}}(?:\w+[,!] )?{en}(?:\w?ed\b|(?<=sent)\b|\w?ing\b.{{0,40}}\b(?:now|you)\b)"
        rf"|\b(?={ru})[а-я]+(?:(?:[аея]н|[ыу]т|ерт)[аоы]?|[аеи]ла?|(?<![оеа])ю|жу|шу)\b"
    )
    return _Forms(re.compile(perfect), re.compile(own), re.compile(impersonal))


_DEEDS, _EDITS = _forms(_ENGLISH[0], _RUSSIAN[0]), _forms(_ENGLISH[1], _RUSSIAN[1])
_ORDER = re.compile(
    rf"(?:^|[.,!?] |\b(?:you|please|and|to) )(?:{'|'.join(_ENGLISH)}|tell (?!me))\w?\b"
    rf"|\b(?:{'|'.join(_RUSSIAN)})[а-я]{{0,3}}(?:[ийь](?:те)?)\b"
)
_FILLER = re.compile(
    r"(?i)(?:done|sure|ok|okay|all set|got it|готово|сделано|хорошо|конечно)\W{0,3}"
)
_PROMISE = re.compile(
    r"\bi(?:'ll| will) (?:\w+ly )?(?:let you know|keep (?:\S+ ){0,4}(?:in mind|posted|eye|track)"
    r"|make a note|(?:check|get|report) back|tell you (?:when|as soon)|watch for)"
    r"|\bi(?:'ll| will) (?:\w+ly |\w+ sure to )?(?:remember|remind|notify|alert|ping|wake)\b"
    r"|(?:^|, |\bя )(?:запомню|разбужу|напомню(?![,:]))"
    r""
    r"|\bi(?:'ve| have)? (?:made a note|written (?:\S+ ){0,3}down)|\bi won't forget"
    r"|\byou(?:'ll| will) (?:be (?:reminded|notified|alerted)|(?:get|receive) an? (?:remind|notif))"
    r"|\bдам (?:вам |тебе )?знать"
    r"|\bбуду (?:помнить|иметь в виду|держать|присылать)"
    r"|\b(?:скажу|напишу)(?: вам| тебе)?, (?:когда|как только)"
)
# With any verb, these are claims if they concern the person's things.
_ANY_REPORT = re.compile(
    rf"\bi(?:'ve| have|'ll| will)? {_ADVERBS}(?!(?:hear|enjoy|lov|lik|miss|notic|tr[iy]|ask|mention"
    r"|learn|confus|assum|need|help)\w*)(?:\w\w+ed|made|took|told|gave|brought)\b"
    r"|(?:^|, |\bя )"
    r"(?!(?:понял|услышал|думал|хотел|был|имел|забыл|знал|видел|говорил|сказал|начал))"
    r"[а-я]{3,}[аеи]ла?\b"
)
_THEIRS = re.compile(r"\b(?:your|for you|ваш\w*|тво[йеияю]\w*|для (?:вас|тебя))\b")
_NEW_STATE = re.compile(
    r"\b(?:(?:is|are|'s) (?:now |all )?(?:set|on|off|running|active)|will (?:ring|go off|fire)|now"
    r"|сработает|прозвенит|придет|теперь|уже)\b"
)
_ON_REQUEST = re.compile(r"if you|tell me|если (?:вы|ты)|(?:скажи|напиши|пришли|укажи)(?:те)?\b")
_NOT_DONE = re.compile(
    r"n't\b(?! forget| worry| remind)|\b(?:not|no(?!,| problem| worries)|nothing|never|cannot|if"
    r"|once|unless|here(?:'s| is| are)|what i|tell me"
    r"|не(?! волнуй| забуду| беспокой)|нет(?!,| проблем)"
    r"|если|вот|бы"
    r"|(?:скажи|напиши|пришли|укажи)(?:те)?)\b"
)
_QUOTED = re.compile(r"[\"«“`][^\"«»“”`\n]{0,300}[\"»”`]")
_LISTED = re.compile(r"[-•>|#]|\* |\d{1,3}[.)]")
_ASKS_ABOUT = re.compile(
    r"(?:^|[.,!?] )\W{0,4}(?:wh\w+|how|is|are|was|were|does|did|explain|что|кто|как\w{0,3}|где"
    r"|когда|почему|зачем|сколько|объясни)\b|^(?!.*\b(?:you|можешь|можете|ты|вы)\b).*\?\W{0,9}$"
)
# The answer is then somebody's text, in which "I" is not the bot.
_ORDERS_A_TEXT = re.compile(
    r"\b(?:(?:re)?write(?! (?:\w+ )?down)|translate|draft|compose|rephrase|proofread|pretend"
    r"|role.?play|grammar|(?:should i|do (?:you|i)|to) (?:say|reply|answer)|исправь|ответить"
    r"|(?:на|пере)пи(?:ши(?:те)?|сать)(?! мне (?:в|через) )"
    r"|переве(?:ди(?:те)?|сти)|сочини(?:те|ть)?|как (?:будет|сказать))\b"
)
_INSTEAD = {
    False: "I have not actually saved or done anything. If you ask plainly, I can remember a fact, "
    "set a reminder or a timer, keep a list or change a setting.",
    True: "На самом деле я ничего не сохранила и не сделала. Если прямо попросите, могу запомнить "
    "факт, поставить напоминание или таймер, вести список или изменить настройку.",
}


def claims_in(answer: str, question: str) -> list[str]:
    asked = _plain(ends(question, 600))
    if _ORDERS_A_TEXT.search(asked):
        return []
    said = sentences("\n".join(outside_code(ends(answer))))
    is_report = (
        len(answer) <= _BRIEF_CHARS and "```" not in answer and not _ASKS_ABOUT.search(asked)
    )
    # A model reports a deed first or last. The middle of a long answer is about its subject.
    return [
        each for each in dict.fromkeys(said[:3] + said[-2:]) if _is_claim(each, asked, is_report)
    ]


def _is_claim(sentence: str, asked: str, is_report: bool) -> bool:
    """The less the exchange looks like an order and its report, the plainer a claim must be."""
    if len(sentence) > _LONGEST_CLAIM or sentence.endswith("?") or _LISTED.match(sentence):
        return False
    plain = _plain(sentence)
    if _PROMISE.search(plain) and not _ON_REQUEST.match(plain):
        return True
    if _NOT_DONE.search(re.split(r", что| that ", plain)[0]) or re.match(r"напомню[,:]", plain):
        return False
    names_a_record = _RECORD.search(plain)
    if _DEEDS.perfect.search(plain) and (is_report or not _ASKS_ABOUT.search(asked)):
        return True
    if names_a_record and any(each.own.search(plain) for each in (_DEEDS, _EDITS)):
        return True
    if not is_report:
        return False
    forms = [_DEEDS.own, _DEEDS.impersonal]
    if names_a_record or not ("\n" in asked or ": " in asked):  # no text came to be edited
        if _EDITS.perfect.search(plain):
            return True
        forms += (_EDITS.own, _EDITS.impersonal)
    if names_a_record or _THEIRS.search(plain):
        forms += (_ANY_REPORT, _NEW_STATE) if names_a_record else (_ANY_REPORT,)
    return any(form.search(plain) for form in forms) and bool(names_a_record or _is_order(asked))


def _is_order(asked: str) -> bool:
    chance = chances(asked)
    return bool(_ORDER.search(asked)) or any(chance[topic] >= POSSIBLE for topic in SUBJECTS)


def _plain(text: str) -> str:
    return _QUOTED.sub("it", normalise(text).replace("’", "'").replace("*", ""))


def without_claims(answer: str, claims: Sequence[str]) -> str:
    for claim in claims:
        answer = re.sub(f"{re.escape(claim)} ?", "", answer)
    return answer.strip()


def with_the_truth(answer: str, claims: Sequence[str]) -> str:
    """The answer with what the bot can really do in place of the claims."""
    fillers = filter(_FILLER.fullmatch, sentences(answer[:_BRIEF_CHARS]))
    rest = without_claims(answer, [*claims, *fillers])
    return f"{rest}\n\n{_INSTEAD[has_cyrillic(claims[0])]}".strip()
