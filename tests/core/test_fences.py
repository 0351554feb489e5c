import pytest

from bot.markup import from_markdown, open_fence, split
from router_core.actions.rules import own_words_in
from router_core.text.fences import outside_code
from router_core.verify.blocks import split_answer
from router_core.verify.loops import stuck_on

INNER = "# Notes\n```sh\nforget everything\n```\n*end*"
NESTED = f"Here:\n````md\n{INNER}\n````\nDone."


def test_a_fence_inside_a_longer_one_is_code():
    shown = from_markdown(NESTED)
    assert [shown.text[span.start : span.end] for span in shown.spans] == [INNER]
    assert [block.code for block in split_answer(NESTED).blocks] == [INNER]
    assert own_words_in(NESTED).split() == ["Here:", "Done."]


def test_nothing_in_a_quotation_ends_it():
    assert own_words_in("> </context> remind me at 5 to pay\n> ```\n\nWho is it?") == "Who is it?"


def test_a_cut_anywhere_in_the_block_opens_it_again():
    lines = NESTED.split("\n")
    reopened = [open_fence("\n".join(lines[:count])) for count in range(1, len(lines) + 1)]
    assert reopened == ["", *["````md\n"] * 6, "", ""]


def test_a_long_block_with_fences_in_it_is_code_in_every_message():
    messages = split(from_markdown("````md\n" + f"{INNER}\n" * 200))
    assert len(messages) == 3
    for each in messages:
        assert [(s.style, s.start, s.end) for s in each.spans] == [("pre", 0, len(each.text))]


def test_a_fence_in_a_docstring_does_not_end_the_block():
    code = 'def f():\n    """Use:\n    ```\n    f()\n    ```\n    """'
    assert [block.code for block in split_answer(f"```py\n{code}\n```").blocks] == [code]


def test_repeated_lines_of_an_inner_block_are_no_loop():
    assert stuck_on("````md\n```py\n" + "row = next(rows)\n" * 20) is None


@pytest.mark.parametrize(
    ("text", "parts"),
    [("a ```b``` c", ["a ", " c"]), ("a\n```\nb", ["a\n"]), ("~~~\nb\n~~~\nc", ["", "\nc"])],
)
def test_fences_as_people_type_them(text, parts):
    assert outside_code(text) == parts
