"""Fits the way a model answers to the question: whether it thinks, and at what temperature."""

import re
from dataclasses import replace

from router_core.routing.questions import seeks_a_fact
from router_core.settings import RoleConfig
from router_core.text.words import normalise
from router_core.types import TurnRequest

_REASONING = re.compile(
    r"\b(?:prove|proof|derive|solve|puzzle|riddle|paradox|probability|integral|optimi[sz]e"
    r"|complexity|algorithm|debug|race condition|deadlock|trade-?offs?|architecture|design an?"
    r"|step by step|think (?:hard|carefully)|how many ways|counterexample|implement"
    r"|докаж\w+|доказ\w+|выведи|реши(?:те)?|задач[ауе]|головоломк\w+|загадк\w+|парадокс\w*"
    r"|вероятност\w+|интеграл\w*|оптимиз\w+|сложност\w+|алгоритм\w*|отлад\w+|гонк[аиу]"
    r"|компромисс\w*|архитектур\w+|спроектируй|по шагам|подумай|сколькими|реализуй)\b"
)
_WANTS_A_DEFINITION = re.compile(r"(?:what(?: is|'s) an?|define|что такое|кто так\w+)\b")
_CODE = re.compile(r"```|traceback|\bdef \w+\(|[{;]\s*\n")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_FACTUAL_TEMPERATURE = 0.15


def is_hard(question: str) -> bool:
    """Whether the question is worth the wait for thinking."""
    text = normalise(question[:4000]).strip()
    length = len(text.split())
    if _WANTS_A_DEFINITION.match(text) and length < 10:
        return False
    is_word_problem = len(_NUMBER.findall(text)) >= 2 and length >= 15
    return bool(_REASONING.search(text) or _CODE.search(text)) or is_word_problem or length >= 80


def with_sampling_options(role: RoleConfig, request: TurnRequest) -> RoleConfig:
    """The role with the client's options, and with a low temperature for a factual question.

    At the usual temperature a small model often samples a wrong fact. A retry and thinking are
    left alone: the first should differ, and the second loops at a low temperature.
    """
    is_factual = not (request.again or role.think) and seeks_a_fact(request.text)
    usual = {"temperature": _FACTUAL_TEMPERATURE} if is_factual else {}
    return replace(role, options={**usual, **role.options, **request.client_options.options})
