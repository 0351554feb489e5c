"""Whether a short message carries on from a turn that had tools. Texts are normalised."""

import re
from collections.abc import Collection

from router_core.text.words import words
from router_core.tools.choice.concepts import ACTION, STATE, concepts_in
from router_core.tools.choice.intent import BUILT_IN_INTENTS
from router_core.tools.choice.rules import is_possible, is_writing_task

_MAX_WORDS = 9
_MAX_BARE_WORDS = 3
_COURTESY = re.compile(
    r"(?:(?:ok(?:ay)?|thanks?(?: you)?|thx|ty|cheers|great|cool|nice|good|fine|perfect|got it"
    r"|hm+|oh|ок(?:ей)?|спасибо|спс|благодарю|отлично|супер|хорошо|ладно|понял\w?|понятно|ясно"
    r"|ага|хм+|ну)\b[ ,.!]*)*"
)
_ELLIPSIS = re.compile(
    r"(?:and|also|what about|how about|same|now|then|only|plus|minus|times|in|on|for|at|no,"
    r"|i meant?|actually|а|и|еще|теперь|тогда|только|то же|плюс|минус|в|во|на|для|по|нет,|лучше"
    r")(?!\w)"
)
_AGAIN = re.compile(
    r"\b(?:again|retry|once more|recheck|refresh|repeat|re-?run|go ahead|do it|you sure"
    r"|any change|still|yet|now|more|the rest|others?|instead|too|details?|which ones?"
    r"|since when|check|try|еще раз|снова|опять|повтор\w+|заново|перепроверь|обнови|попробуй"
    r"|давай|делай|точно|уверен\w?|сейчас|теперь|остальн\w+|подробнее|тоже|как\w+ именно"
    r"|проверь|глянь|давно)\b|^(?:yes|yeah|yep|sure|please|да|угу)\b[ ,.!]*(?:please|pls"
    r"|пожалуйста)?$"
)
_PRONOUN = re.compile(r"\b(?:it|its|them|that|those|one|его|ее|их|он|она|они|нем|него|них|это)\b")
_AMENDS = re.compile(
    r"(?:make|move|cancel|delete|convert|divide|multiply|show|which|how (?:much|many|long)"
    r"|what(?:'?s| is)|сделай|перенеси|отмени|удали|переведи|раздели|умножь|покажи|какой"
    r"|(?:это )?сколько)\b"
)
_NEW_SUBJECT = re.compile(
    r"\b(?:what(?:'s| is| are) an?|mean|means|explain|why|should|joke|poem|story|recipe|write"
    r"|thanks?|bye|later|never ?mind|you\??$|who (?:is|was)|tell me about|i(?! meant?)|works"
    r"|^that'?s|forget|no need|don'?t|for sure|great|good|что такое|значит|означает|объясни"
    r"|почему|зачем|анекдот|расскажи|напиши|спасибо|пока|потом|хватит|не надо|ты(?! уверен)"
    r"|тебя|я|кто так\w+|дела|забей|заработало|рецепт|отлично|ладно|хорошо|понятно|ясно|в целом)\b"
)


def is_elliptical(text: str) -> bool:
    """Whether it relies on the last turn for its question, like "and on rpool?"."""
    rest = _after_courtesy(text)
    return _ELLIPSIS.match(rest) is not None or _PRONOUN.search(rest) is not None


def follows_up(text: str, earlier: Collection[str]) -> bool:
    rest = _after_courtesy(text)
    found = words(rest)
    if not 0 < len(found) <= _MAX_WORDS or _NEW_SUBJECT.search(rest):
        return False
    if is_writing_task(rest) or not is_possible("", rest):
        return False
    has_number = any(word[0].isdigit() for word in found)
    looked_outside = any(name not in BUILT_IN_INTENTS for name in earlier)
    concepts = [concept for each in concepts_in(found) for concept in each if looked_outside]
    is_on_topic = has_number or bool(concepts)
    if _ELLIPSIS.match(rest) and (is_on_topic or len(found) <= 5):
        return True
    if _AGAIN.search(rest) and (is_on_topic or len(found) <= 4):
        return True
    if _PRONOUN.search(rest):
        acts = any(concept.startswith((ACTION, STATE)) for concept in concepts)
        return acts or (is_on_topic and rest.endswith("?")) or _AMENDS.match(rest) is not None
    is_remark = rest != text and not rest.endswith("?")
    return is_on_topic and len(found) <= _MAX_BARE_WORDS and not is_remark


def _after_courtesy(text: str) -> str:
    return text[courtesy.end() :] if (courtesy := _COURTESY.match(text)) else text
