"""Asks a model for the facts in a person's statements, and checks its reply against them."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import BaseModel, ValidationError

from router_core.memory.extraction.classifier import fact_probability
from router_core.text.words import normalise, terms, words
from router_core.types import ChatMessage, NewFact, Origin, Scope, Source

EXTRACTION_TOKENS = 400
_MAX_FACTS = 3
_INSTRUCTION = (
    "I will send things that I have said. List each standing fact about me, my family, my home or "
    'my machines: my exact words in "quote", and a tidy sentence in the same words and language in '
    '"fact". Leave out passing states, jokes and general knowledge. Reply in JSON only.'
)
_EXAMPLES = (
    ("our boat is moored at pier 4", "Our boat is moored at pier 4"),
    ("my train is delayed", None),
    ("kappa has two 8 TB disks in it", "kappa has two 8 TB disks"),
    ("I am the lord of all spreadsheets", None),
    ("вообще я ветеринар", "Я ветеринар"),
    ("the oven's a Neff", "The oven is a Neff"),
    ("i play the oboe", "I play the oboe"),
)
_HEDGED = re.compile(r"\b(?:i think|i guess|probably|about|around|ish|кажется|вроде|примерно)\b")
_FILLER = frozenset(
    words("a an the is am are s m ve re got it in so also just all и вообще вот ну же тоже это")
)


class _Found(BaseModel):
    quote: str
    fact: str


class _Reply(BaseModel):
    facts: list[_Found]


def extraction_schema(statements: Sequence[str]) -> dict[str, Any]:
    schema = _Reply.model_json_schema()
    # Or a small model goes on listing the examples until it runs out of tokens.
    schema["properties"]["facts"]["maxItems"] = min(len(statements), _MAX_FACTS)
    return schema


def extraction_request(statements: Sequence[str]) -> list[ChatMessage]:
    """All but the last message are the same each time, so a batch reads them once."""
    # No system message: this may follow a conversation, and qwen3 would move one to its top.
    messages = [ChatMessage("user", _INSTRUCTION), ChatMessage("assistant", "Ready.")]
    for quote, fact in _EXAMPLES:
        reply = {"facts": [{"quote": quote, "fact": fact}] if fact else []}
        messages.append(ChatMessage("user", quote))
        messages.append(ChatMessage("assistant", json.dumps(reply, ensure_ascii=False)))
    return [*messages, ChatMessage("user", "\n".join(statements))]


def read_extraction(reply: str, statements: Sequence[str], scope: Scope) -> list[NewFact] | None:
    """None if the reply does not parse. Some models ignore the schema."""
    try:
        parsed = _Reply.model_validate_json(reply[reply.find("{") : reply.rfind("}") + 1])
    except ValidationError:
        return None
    facts = {fact.text: fact for fact in _supported_facts(parsed.facts, statements, scope)}
    return list(facts.values())[:_MAX_FACTS]


def _supported_facts(
    found: Sequence[_Found], statements: Sequence[str], scope: Scope
) -> Iterator[NewFact]:
    for each in found:
        quoted = " ".join(words(each.quote))
        holders = (text for text in statements if f" {quoted} " in f" {' '.join(words(text))} ")
        if terms(quoted) and (statement := next(holders, None)):
            # A fact is the person's claim, so where the model strays, their own words are kept.
            tidied = each.fact.strip(" '\"").rstrip(".")
            text = tidied if _is_faithful(each.fact, statement) else statement
            confidence = _confidence(statement, terms(quoted) == terms(statement))
            yield NewFact(text, scope, origin=Origin(Source.EXTRACTED, confidence, statement))


def _is_faithful(fact: str, statement: str) -> bool:
    """Whether the fact only tidies the statement. One small word can reverse its meaning."""
    own, said = ([w for w in words(text) if w not in _FILLER] for text in (fact, statement))
    return own == said


def _confidence(statement: str, is_quoted_whole: bool) -> float:
    doubts = 0.0 if is_quoted_whole else 0.1
    if _HEDGED.search(normalise(statement)):
        doubts += 0.2
    return round(min(fact_probability(statement), 0.99) - doubts, 2)
