"""What a model is asked about a person's statements, and how far its reply is believed."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Literal

from pydantic import BaseModel, ValidationError

from router_core.memory.words import STOP_WORDS, normalise, terms, words
from router_core.types import ChatMessage, NewFact, Origin, Scope, Source

EXTRACTION_TOKENS = 300
_MAX_FACTS = 3
_INSTRUCTION = (
    "You pick out facts for a long-term memory. For each statement in the text, copy its words "
    'into "quote" and give its "kind": "personal" if it is about the speaker, their family, home '
    'or machines and will still be true in a year; "temporary" if it will pass; "general" if it '
    'is about the world; "other" for a wish, a joke or small talk. Put it in "fact" as one short '
    "sentence, in the same language and the same words. Reply in JSON only."
)
_EXAMPLES = (
    ("our boat is moored at pier 4", "personal", "Our boat is moored at pier 4"),
    ("my train is delayed", "temporary", ""),
    ("Tokyo is bigger than Kyoto", "general", ""),
    ("kappa has two 8 TB disks in it", "personal", "kappa has two 8 TB disks"),
    ("I am the lord of all spreadsheets", "other", ""),
    ("вообще я ветеринар", "personal", "Я ветеринар"),
    ("i play the oboe", "personal", "I play the oboe"),
)
_LASTING = re.compile(
    r"\b(?:lives?|works?|born|birthday|anniversary|allerg\w+|name|called|owns?|runs?|hosts|drives?"
    r"|uses?|ha(?:s|ve)|is|are|am|i'm|every|always|never|жив[уе]\w*|работа\w+|родил\w+|рождения"
    r"|аллерги\w+|зовут|у (?:меня|нас)|стоит|адрес\w*|кажд\w+|всегда|никогда|теперь)\b"
)
_HEDGED = re.compile(r"\b(?:i think|i guess|probably|about|around|ish|кажется|вроде|примерно)\b")
_TURNS_THE_MEANING = {"not", "no", "t", "never", "не", "нет", "без", "was", "were", "был", "была"}


class _Found(BaseModel):
    quote: str
    kind: Literal["personal", "temporary", "general", "other"]
    fact: str


class _Reply(BaseModel):
    facts: list[_Found]


EXTRACTION_SCHEMA = _Reply.model_json_schema()


def extraction_request(statements: Sequence[str]) -> list[ChatMessage]:
    """All but the last message are the same each time, so a batch reads them once."""
    messages = [ChatMessage("system", _INSTRUCTION)]
    for quote, kind, fact in _EXAMPLES:
        reply = {"facts": [{"quote": quote, "kind": kind, "fact": fact}]}
        messages.append(ChatMessage("user", quote))
        messages.append(ChatMessage("assistant", json.dumps(reply, ensure_ascii=False)))
    return [*messages, ChatMessage("user", "\n".join(statements))]


def read_extraction(reply: str, statements: Sequence[str], scope: Scope) -> list[NewFact] | None:
    """None if the reply does not parse. Some models ignore the schema."""
    try:
        parsed = _Reply.model_validate_json(reply[reply.find("{") : reply.rfind("}") + 1])
    except ValidationError:
        return None
    facts = {fact.text: fact for fact in _backed(parsed.facts, statements, scope)}
    return list(facts.values())[:_MAX_FACTS]


def _backed(found: Sequence[_Found], statements: Sequence[str], scope: Scope) -> Iterator[NewFact]:
    for each in found:
        quoted = " ".join(words(each.quote))
        holders = (text for text in statements if f" {quoted} " in f" {' '.join(words(text))} ")
        if each.kind == "personal" and terms(quoted) and (statement := next(holders, None)):
            # A fact is the person's claim, so where the model strays, their own words are kept.
            is_faithful = _is_faithful(each.fact, statement)
            text = each.fact.strip().rstrip(".") if is_faithful else statement
            confidence = _confidence(statement, is_faithful)
            yield NewFact(text, scope, origin=Origin(Source.EXTRACTED, confidence, statement))


def _is_faithful(fact: str, statement: str) -> bool:
    """It has the statement's own words in their order, and leaves out none that matter."""
    own, said = terms(fact), terms(statement)
    turning = [_TURNS_THE_MEANING.intersection(words(text)) for text in (fact, statement)]
    new_words = set(words(fact)) - set(words(statement))
    return (
        own == [term for term in said if term in own]
        and len(own) >= 0.7 * len(said)
        and turning[0] == turning[1]
        and new_words
        <= STOP_WORDS - {"i", "you", "your", "he", "she", "я", "ты", "вы", "он", "она"}
    )


def _confidence(statement: str, is_faithful: bool) -> float:
    text = normalise(statement)
    clues = (
        0.2 * bool(_LASTING.search(text)) + 0.15 * is_faithful - 0.2 * bool(_HEDGED.search(text))
    )
    return round(0.55 + clues, 2)
