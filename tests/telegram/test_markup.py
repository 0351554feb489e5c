import gc
from collections import Counter
from itertools import combinations

import pytest
from aiogram.types import MessageEntity
from hypothesis import given
from hypothesis import strategies as st

from bot.markup import Formatted, from_markdown, italic, plain, split
from bot.markup.formatted import styled
from bot.telegram.outbox import entities_of
from tests.fuzz.effort import examples

URL = "https://example.com/a"
FAMILY = "👨‍👩‍👧‍👦"


def bold(text):
    return styled(plain(text), "bold")


def units(text):
    return len(text.encode("utf-16-le")) // 2


def styles(formatted):
    return [(entity.type, entity.extract_from(formatted.text)) for entity in entities_of(formatted)]


def texts(messages):
    return [message.text for message in messages]


def code_lines(count):
    return "\n".join(f"    value_{number} = {number}" for number in range(count))


def assert_legal(formatted):
    entities = entities_of(formatted)
    for entity in entities:
        assert 0 <= entity.offset < entity.offset + entity.length <= units(formatted.text)
        assert entity.extract_from(formatted.text).strip()
    for outer, inner in combinations(entities, 2):
        assert outer.offset <= inner.offset
        if inner.offset < outer.offset + outer.length:
            assert inner.offset + inner.length <= outer.offset + outer.length
            assert outer.type not in ("code", "pre", inner.type)
            assert inner.type != "blockquote"
            assert inner.type not in ("code", "pre") or outer.type == "blockquote"


def test_helpers_take_text_literally_and_count_in_utf16():
    formatted = plain("😀 *a* ") + bold("`b`😀") + italic("c")

    assert formatted.text == "😀 *a* `b`😀c"
    assert entities_of(formatted) == [
        MessageEntity(type="bold", offset=7, length=5),
        MessageEntity(type="italic", offset=12, length=1),
    ]


def test_formatted_is_a_value():
    assert plain("a ") + bold("b") == from_markdown("a **b**")
    assert bold("a") != italic("a")
    assert plain("a")
    assert not plain(" \n")
    assert entities_of(bold(" ")) == []


@pytest.mark.parametrize("render", [plain, bold, from_markdown])
def test_unsendable_characters_are_replaced(render):
    assert texts(split(render("a\0b\ud83dc"))) == ["a�b�c"]


@pytest.mark.parametrize(
    ("source", "text", "expected"),
    [
        ("**a** *b* _c_", "a b c", [("bold", "a"), ("italic", "b"), ("italic", "c")]),
        ("__a b__ ~~c~~", "a b c", [("bold", "a b"), ("strikethrough", "c")]),
        ("***a** b*", "a b", [("italic", "a b"), ("bold", "a")]),
        ("**a *b***", "a b", [("bold", "a b"), ("italic", "b")]),
        ("***a***", "a", [("bold", "a"), ("italic", "a")]),
        ("(see **f(x)**)", "(see f(x))", [("bold", "f(x)")]),
        ("«**Да**», зв**о**нит", "«Да», звонит", [("bold", "Да"), ("bold", "о")]),
        ("**S**ingle", "Single", [("bold", "S")]),
        ("**/start**/**stop**", "/start/stop", [("bold", "/start"), ("bold", "stop")]),
        ("**2*3 in __init__.py**", "2*3 in __init__.py", [("bold", "2*3 in __init__.py")]),
        ("`**a**` `` `b` ``", "**a** `b`", [("code", "**a**"), ("code", "`b`")]),
        ("**a `b` c**", "a b c", [("bold", "a "), ("code", "b"), ("bold", " c")]),
        ("## A **b** ##\nc", "A b\nc", [("bold", "A b")]),
        ("> a\n>\n> `b`\nc", "a\n\nb\nc", [("blockquote", "a\n\nb"), ("code", "b")]),
        ("> a\n> > b", "a\n> b", [("blockquote", "a\n> b")]),
        ("1. Run:\n   ```\n   ls\n   ```", "1. Run:\nls", [("pre", "ls")]),
        ("- ```\n    ls\n  ```", "•\n  ls", [("pre", "  ls")]),
        ("a\n\n    *b*", "a\n\n*b*", [("pre", "*b*")]),
    ],
)
def test_styles(source, text, expected):
    formatted = from_markdown(source)

    assert (formatted.text, styles(formatted)) == (text, expected)


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("a  \r\nb\n\n\nc", "a\nb\n\nc"),
        ("- a\n  b\n    * c\n- d\n\n- e\n\nf", "• a\n  b\n  • c\n• d\n\n• e\n\nf"),
        ("3. a\n3. b\n   - c\n\n07) d", "3. a\n3. b\n   • c\n\n07) d"),
        ("a\n\n---\n\n* * *", "a\n\n──────────\n\n──────────"),
        ("* a\n* * * * * job", "• a\n* * * * * job"),
        ("- > 5 items\n-", "• > 5 items\n-"),
        ("```python", "python"),
        ("```", ""),
    ],
)
def test_layout(source, text):
    assert from_markdown(source) == plain(text)


@pytest.mark.parametrize(
    "source",
    [
        "List<int> and <b>tags</b> &amp; &#35;",
        "<div>\n  <!-- note -->\n</div>",
        "2*3*4",
        "2 * 3 * 4",
        "2**10 and 3**2",
        "(a+b)*c*(d)",
        "длина*ширина*высота",
        "a_b_c",
        "__init__.py",
        "__init__ and __name__",
        "__private and obj.__class__",
        "*.txt and *.log",
        "*_test.go, *draft*.txt and foo.*",
        "/var/*/x/*",
        "**/build/** and src/**/*.py",
        "*args, **kwargs",
        "f(**kwargs) and a**b",
        "'*' or '*'",
        "* * * * * /cron/job",
        "*/5 * * * *",
        "* 5 * * 1 job",
        r"C:\Users\*",
        r"\\server\share",
        "y_{1}^* + z_{2}^*",
        r"^\d+\.\*(.*)_(.*)$",
        "a \\\nb",
        "~/a and ~/b",
        "[1]: note",
        f"See [1].\n\n[1]: {URL}",
        "arr[i](x)",
        "#hashtag",
        "#!/bin/bash",
        "## Press #",
        "#",
        ">",
        "-",
        ">= 5",
        ">>> 1 + 1\n2",
        "2024.",
        "2024. A year\nto remember",
        "Title\n=====",
        "Title\n-----",
        "+ fast\n- costly",
        "def f():\n    return 1",
        "a | b",
        "don`t, won`t",
        "**unfinished `and [open](https://exa",
        "[me](tg://user?id=1)",
        '[doc](foo.md "Title")',
        "![cat](cat.png)",
    ],
)
def test_text_stays_as_written(source):
    assert from_markdown(source) == plain(source)


@pytest.mark.parametrize(
    ("source", "text", "code", "language"),
    [
        ("```c++\n  a *b*\n\n  c\n```", "  a *b*\n\n  c", "  a *b*\n\n  c", "c++"),
        ("a\n```py\nb\n# c", "a\nb\n# c", "b\n# c", "py"),
        ("```py title=a.py\nb\n```", "py title=a.py\nb", "b", "py"),
        ("~~~print(1)\nb\n~~~", "print(1)\nb", "b", None),
    ],
)
def test_fenced_code(source, text, code, language):
    formatted = from_markdown(source)

    assert (formatted.text, styles(formatted)) == (text, [("pre", code)])
    assert entities_of(formatted)[0].language == language


@pytest.mark.parametrize(
    ("source", "text", "links"),
    [
        (f"[a]({URL}_(b)?c&amp;d)", "a", [("a", f"{URL}_(b)?c&amp;d")]),
        ("[me](mailto:a@example.com)", "me", [("me", "mailto:a@example.com")]),
        (f"[`a`]({URL})", "a", [("a", URL)]),
        (f'[a]({URL} "Title")', 'a "Title"', [("a", URL)]),
        (f"<{URL}> []({URL})", f"{URL} {URL}", [(URL, URL), (URL, URL)]),
        (f"[example.com]({URL})", "example.com", [("example.com", URL)]),
        (f"[bank.example]({URL})", f"bank.example ({URL})", [("bank.example", URL)]),
        (f"![cat]({URL})", f"cat ({URL})", []),
        ("[a](http://localhost:80)", "a (http://localhost:80)", []),
        ("[a](http://a.example:99999)", "a (http://a.example:99999)", []),
        ("[a](http://a.example@b.example)", "a (http://a.example@b.example)", []),
        pytest.param(f"[a]({URL * 200})", f"a ({URL * 200})", [], id="overlong"),
    ],
)
def test_links(source, text, links):
    formatted = from_markdown(source)

    assert formatted.text == text
    assert [(entity.extract_from(text), entity.url) for entity in entities_of(formatted)] == links


def test_a_ragged_table_is_aligned_and_keeps_every_cell():
    formatted = from_markdown(
        "Sizes:\n| Name | N |\n|---|--:|\n| **猫** | 100 | extra |\n| `a|b` |\n| c\\|d | 2 |\nEnd"
    )

    table = "Name |   N\n-----+-----+------\n猫   | 100 | extra\na|b\nc|d  |   2"
    assert (formatted.text, styles(formatted)) == (f"Sizes:\n{table}\nEnd", [("pre", table)])


def test_a_table_spells_out_links_and_strikethrough():
    formatted = from_markdown(f"a | b\n-|-\n~~x~~ | [y]({URL})")

    assert formatted.text.endswith(f"~~x~~ | y ({URL})")


@pytest.mark.parametrize("marker", ["> ", "- ", "1. ", "[", "*a ", "**a _b "])
def test_deep_nesting_keeps_the_text(marker):
    assert from_markdown(marker * 1500 + "end").text.endswith("end")


def test_what_fits_is_one_message_and_blank_text_is_none():
    assert split(bold("😀" * 2048)) == [bold("😀" * 2048)]
    assert split(plain(" \n")) == split(Formatted()) == []


@pytest.mark.parametrize(
    ("first", "separator", "second"),
    [
        ("a" * 2000, "\n\n", "b" * 1000 + "\n" + "c " * 1000 + "d"),
        ("a" * 2000, "\n", "b " * 1500 + "c"),
        ("a" * 4000, " ", "b" * 200),
        ("a" * 4096, " ", "b"),
        ("Hi\n\n" + "a" * 4000, " ", "b" * 200),
        ("a" * 4095, "", "😀"),
        ("a" * 4090, "", FAMILY),
        ("a" * 4094, "", "👍🏽"),
        ("a" * 4090 + "🇩🇪", "", "🇫🇷"),
        ("a" * 4095, "", "e\u0301"),
    ],
    ids=lambda value: repr(value[-4:]),
)
def test_where_text_is_cut(first, separator, second):
    assert split(bold(first + separator + second)) == [bold(first), bold(second)]


def test_a_code_block_that_fits_is_never_cut():
    code = f"{code_lines(70)}\n\n{code_lines(70)}"
    block = from_markdown(f"```py\n{code}\n```")

    assert split(plain("a" * 2000 + "\n") + block) == [plain("a" * 2000), block]
    assert split(block + plain("\n" + "a" * 2000)) == [block, plain("a" * 2000)]


def test_long_code_is_cut_at_line_ends_and_keeps_its_language():
    messages = split(from_markdown(f"```py\n{code_lines(500)}"))

    assert len(messages) == 3
    assert "\n".join(texts(messages)) == code_lines(500)
    for message in messages:
        assert entities_of(message) == [
            MessageEntity(type="pre", offset=0, length=len(message.text), language="py")
        ]


def test_entities_are_limited_in_number_and_size():
    words = split(from_markdown("**a** " * 200))
    links = split(from_markdown(f"[a]({URL}{'я' * 500}) " * 20))

    assert [len(entities_of(message)) for message in words] == [90, 90, 20]
    assert [len(entities_of(message)) for message in links] == [7, 7, 6]


def test_earlier_messages_stay_as_text_streams_in():
    source = "A **few** words. " * 150 + f"\n\n```py\n{code_lines(300)}\n```\n" + "More. " * 900
    final = split(from_markdown(source))

    for length in range(1, len(source), 331):
        earlier = split(from_markdown(source[:length]))[:-1]
        assert earlier == final[: len(earlier)]


FRAGMENTS = [
    *"*_~`#>-+|[]()!<\\\"' \n\t\rabя7😀猫\0\xa0\ud800",
    *("**", "***", "__", "~~", "```", "\n\n", "    ", "\n- ", "\n1. ", "\n> ", "\n# ", "\n```py\n"),
    *(" **a", "b** ", " *c", "d* ", " _e", "f_ ", " `g` ", "\n|-|:-:|\n", "\n| h | i | j |"),
    *(f"]({URL})", f" [k]({URL} 'l') ", f"<{URL}>", "](m.md)", "&amp;", "\n---\n", FAMILY),
]
sources = st.lists(st.sampled_from(FRAGMENTS), min_size=5, max_size=40).map("".join)


@examples(200)
@given(sources)
def test_rendering_loses_no_letter_or_digit_and_nests_legally(source):
    formatted = from_markdown(source)

    hidden = "".join(entity.url or entity.language or "" for entity in entities_of(formatted))
    assert not Counter(filter(str.isalnum, source)) - Counter(formatted.text + hidden)
    assert_legal(formatted)


@examples(40)
@given(st.lists(st.tuples(sources, st.sampled_from([1, 40, 200])), min_size=1, max_size=3))
def test_splitting_keeps_every_character_once_within_the_limits(pieces):
    formatted = from_markdown("".join((source * times)[:6000] for source, times in pieces))

    messages = split(formatted)

    assert "".join("".join(texts(messages)).split()) == "".join(formatted.text.split())
    for message in messages:
        assert message
        assert units(message.text) <= 4096
        assert len(entities_of(message)) <= 90
        assert_legal(message)


def test_rendering_leaves_nothing_for_the_garbage_collector():
    """A collection stops every thread, and a long list would leave it 240,000 objects."""
    gc.collect(0)
    gc.disable()
    try:
        split(from_markdown("- a\n  > *b*\n\n|a|b|\n|-|-|\n\n```\nc\n```"))
        assert gc.collect(0) == 0
    finally:
        gc.enable()
