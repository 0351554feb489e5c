"""What stays in memory after many messages."""

import sys
import tracemalloc

import pytest

from router_core.prompt import tokens
from router_core.prompt.tokens import TokenScale
from router_core.retrieval.lexicon import Lexicon, Link, query_terms
from router_core.routing.boosts import Example, are_of_a_kind, example_boost
from router_core.routing.classifier import shipped_classifier
from router_core.text.features import token_features
from router_core.text.spelling import sound
from router_core.text.statements.subjects import _key
from router_core.text.words import _stem
from router_core.tools.choice import concepts, intent
from router_core.types import FAST, Reason
from tests.faults.traffic import words

MB = 2**20


def kept_by(work):
    """The bytes that are still allocated after it, and its result."""
    tracemalloc.start()
    try:
        result = work()
        return tracemalloc.get_traced_memory()[0], result
    finally:
        tracemalloc.stop()


def lexicon_of(stems):
    lexicon = Lexicon()
    for each in stems:
        lexicon.add(each, each)
    return lexicon


def test_a_lexicon_takes_few_bytes_a_word():
    stems = words(0, 2000).split()
    lexicon_of(stems)  # fills the cache of sounds
    kept, lexicon = kept_by(lambda: lexicon_of(stems))
    assert kept < 250 * len(stems)
    assert kept < lexicon.size


def test_a_lexicon_keeps_a_word_that_is_part_of_another_with_its_sound():
    [term] = query_terms("грама")
    found = lexicon_of(["grama", "gram"]).links(term)
    assert found == {"grama": Link.SPELLING, "gram": Link.SPELLING}


def test_the_caches_of_words_are_small_when_full():
    total = 0
    caches = [token_features, sound, _stem, _key, intent._as_figure]
    for cache in (*caches, concepts.concepts_of, concepts.concepts_if_mistyped, concepts.sound):
        cache("first")  # loads its tables
        cache.cache_clear()
        sample = words(1, 200)
        kept, _ = kept_by(lambda: len([*map(cache, sample.split())]))  # noqa: B023
        total += kept / 200 * cache.cache_info().maxsize
    assert total < 25 * MB


@pytest.mark.parametrize("chars", [1000, 200_000])
def test_counting_tokens_does_not_keep_the_text(chars):
    text = "a paste " * (chars // 8)
    before = sys.getrefcount(text)
    assert TokenScale().count(text) == TokenScale().count(text) > chars // 8
    assert sys.getrefcount(text) == before


def test_the_token_counts_that_are_kept_are_bounded(monkeypatch):
    monkeypatch.setattr(tokens, "_GUESSES_KEPT", 10)
    assert {TokenScale().count(str(number)) for number in range(100, 200)} == {4}
    assert len(tokens._guesses) <= 10


def test_a_message_that_was_compared_with_examples_is_not_kept():
    classifier, example = shipped_classifier(), Example("nginx 502", FAST, Reason.OWNERS_EXAMPLE)
    first = words(0, 5)
    before = sys.getrefcount(first)
    for text in (first, *(words(number, 5) for number in range(1, 10))):
        example_boost(text, None, [example], classifier, None)
        are_of_a_kind(text, example.text, classifier)
    assert sys.getrefcount(first) == before
