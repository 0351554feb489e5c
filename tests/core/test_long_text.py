"""Long and odd texts give the right values. `benchmarks.scans` times them."""

import re

import pytest

from benchmarks.scans.discovery import Source
from bot.markup import from_markdown
from bot.telegram.preview import latest_part
from router_core.memory.extraction.gate import candidates
from router_core.memory.history.excerpts import matches
from router_core.prompt.tokens import TokenScale
from router_core.retrieval.lexicon import query_terms
from router_core.routing.escalation import AnswerMonitor
from router_core.routing.giving_up import giving_up
from router_core.text.words import terms
from router_core.types import Signal
from router_core.verify.blocks import split_answer
from router_core.verify.loops import repetition

ENGLISH = "It is the key that you can use for all of this, and it is in a file."


@pytest.mark.parametrize("paste", ["3fa9" * 50_000, "\n" * 200_000], ids=["hex", "blank lines"])
def test_the_question_around_a_paste_sets_the_language_and_the_terms(paste):
    message = f"Что это за ключ? {paste} Он от роутера."
    watch = AnswerMonitor([message], False, [], 0)
    assert watch.weakness(ENGLISH, [], finished=True) is Signal.WRONG_LANGUAGE
    assert watch.weakness("Это ключ от вашего роутера.", [], finished=True) is None
    assert "роутера" in [term.word for term in query_terms(message)]


def test_paths_and_code_do_not_count_as_the_answers_language():
    answer = "Вот: `is it in the` /it/is/in/the/a/of the_a_of_it `x`/in/the/of/it"
    assert AnswerMonitor(["Где файл?"], False, [], 0).weakness(answer, [], finished=True) is None


def test_a_loop_is_found_behind_thousands_of_blank_lines():
    assert repetition("Look:" + "\n" * 50_000 + "Done.", "") is None
    loop = "".join(f"{n}. Restart the router now\n" for n in range(1, 9))
    assert repetition("Look:" + "\n" * 50_000 + loop, "") == "restart the router now"


@pytest.mark.parametrize(
    ("answer", "signal"),
    [
        ("Sorry, but as an AI language model, I'm afraid I can't help with that.", Signal.REFUSAL),
        ("As an AI " * 35, None),
        ("I'm sorry sorry " * 19 + "I don't know.", Signal.DONT_KNOW),
    ],
    ids=["refusal", "no admission", "admission"],
)
def test_a_row_of_courtesies_is_read_through(answer, signal):
    assert giving_up(answer, finished=True, facts_recalled=True) is signal


def test_every_word_of_a_long_text_is_a_term_and_none_is_cut():
    numbers = [f"10.0.{n // 250}.{n % 250}" for n in range(5000)]
    assert terms(",".join(numbers)) == numbers


def test_a_word_is_marked_deep_in_a_long_message():
    text = "lorem ipsum " * 10_000 + "Две батарейки" + " dolor" * 5000
    assert [text[a:b] for a, b in matches(text, terms("батарейка"))] == ["батарейки"]


def test_a_long_texts_tokens_are_estimated_from_all_of_it():
    halves = ("The disk failed at 12:30. " * 3000, "Диск отказал ночью. " * 4000)
    scale = TokenScale()
    assert scale.count("".join(halves)) == pytest.approx(sum(map(scale.count, halves)), rel=0.01)


def test_a_statement_before_a_paste_is_kept_and_a_secret_is_not():
    paste = "\nok" * 20_000 + "\n"
    assert candidates(f"My wife is allergic to nuts.{paste}") == ["My wife is allergic to nuts."]
    assert candidates(f"My wife is allergic to nuts.{paste}Her password is tulip") == []


def test_each_block_has_the_prose_before_it():
    blocks = split_answer("One:\n\n```\na\n```\n```\nb\n```\nTwo:\n~~~\nc\n~~~").blocks
    assert [block.lead_in for block in blocks] == ["One:", "One:", "Two:"]


def test_a_long_preview_keeps_its_end_and_its_code_block():
    answer = "Here:\n~~~py\n" + "".join(f"x{n} = a * b * c\n" for n in range(2000)) + "~~~\n**End**"
    shown = from_markdown(latest_part(answer))
    assert len(shown.text) < 7000
    assert shown.text.endswith("x1999 = a * b * c\nEnd")
    assert [(span.style, span.language) for span in shown.spans] == [("pre", "py"), ("bold", None)]


@pytest.mark.parametrize("opening", ["```py\nfence = ```\n", "```\nx\n```\n", "````\n```\n"])
def test_the_end_of_a_long_preview_is_styled_as_in_the_whole(opening):
    answer = opening + "x = **1**\n" * 2000
    shown, whole = from_markdown(latest_part(answer)), from_markdown(answer)
    assert shown.text[-100:] == whole.text[-100:]
    assert shown.spans[-1].language == whole.spans[-1].language


def test_the_benchmark_finds_patterns_however_they_are_built():
    source = """
def scan(text, name, unknown):
    re.sub(f"{WORD}!", "", text, flags=re.I)
    for each in TABLE.values():
        re.match(each, text)
    inner(f"<{re.escape(name)}>", text)
    COMPILED.fullmatch(text)
    re.search(unknown, text)

def inner(pattern, text):
    re.split(pattern, text)
"""
    known = {"re": re, "WORD": "a+", "TABLE": {1: "b", 2: "c"}, "COMPILED": re.compile("d")}
    assert {(use.pattern, use.method) for use in Source("sample", source, known).uses()} == {
        (re.compile("a+!", re.I), "sub"),
        (re.compile("b"), "match"),
        (re.compile("c"), "match"),
        (re.compile("<name>"), "split"),
        (re.compile("d"), "fullmatch"),
        (None, "search"),
    }
