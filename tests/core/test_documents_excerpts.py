"""Of a document that is shown in part, the model and the person are told which part."""

import csv
import io
import re
from dataclasses import replace

import pytest

from bot.app import open_app
from bot.locales import Texts
from bot.reports.turns import cautions, notes, turn_object
from router_core.documents import chunking, reading
from router_core.documents.formats.lines import Line
from router_core.settings import load_settings
from router_core.store.turns import TRACE_JSON
from tests.core.test_documents import ELSEWHERE, LEASE, manual, send
from tests.doubles.files import docx, pdf
from tests.doubles.ollama import calling
from tests.helpers import turn_of
from tests.tools.lab import CALLERS

TOTAL = "How much in total?"
HEADER = ["code", "item", "amount"]
SALES = [[f"r{n}x", f"Garden hose, {n % 7} m", f"{n * 37 % 900}.50"] for n in range(1, 601)]


def saved(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def piped(rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def with_notes(note):
    return [[code, note, f"{amount} end{code}"] for code, _, amount in SALES]


def asked(models):
    return models.requests[-1]["messages"][-1]["content"]


def cuts(turn, language="en"):
    return [note for note in notes(turn, Texts(language)) if note.startswith("✂")]


def rows_in(text):
    return set(re.findall(r"\br\d+x", text))


def excerpts_with_rows(text):
    return [part for part in re.split(r"(?m)^\[.*\]\n", text) if rows_in(part)]


async def as_stored_before(app):
    """Nothing is known of units, spans or headers."""
    await app.store.db.write("UPDATE documents SET unit = NULL, unit_count = NULL")
    await app.store.db.write(
        "UPDATE passages SET first_unit = 1, last_unit = 0, starts_inside = 0, ends_inside = 0,"
        " header = ''"
    )


@pytest.fixture(params=["new", "stored before"])
def store_file(request, app, models, monkeypatch):
    models.otherwise = lambda _: "Some of it."

    async def stored(name, content):
        if request.param == "new":
            return await send(app, name, content)
        monkeypatch.setattr(reading, "find_table", lambda *_: None)  # so it is cut by size alone
        await send(app, name, content)
        return await as_stored_before(app)

    return stored


TABLES = {
    "plain.csv": (saved([HEADER, *SALES]), "code,item,amount"),
    "semicolons.csv": (
        saved([HEADER, *SALES], delimiter=";").replace(".", ","),
        "code;item;amount",
    ),
    "tabs.tsv": (saved([HEADER, *SALES], delimiter="\t"), "code\titem\tamount"),
    "excel.txt": (saved([HEADER, *SALES], delimiter="\t").encode("utf-16"), "code\titem\tamount"),
    "title.csv": (
        saved([["Sales", "", ""], ["Shop:", "12"], [], HEADER, *SALES]),
        "code,item,amount",
    ),
    "gaps.csv": (saved([HEADER, *SALES[:9], [], ["", "", ""], *SALES[9:]]), "code,item,amount"),
    "years.csv": (saved([["code", "item", "2024"], *SALES]), "code,item,2024"),
    "stray.csv": (saved([HEADER, *SALES]).replace('r5x,"', 'r5x,"5" '), "code,item,amount"),
    "numbers.csv": (saved([["code", 1, 2, 3], *([c, a, a, a] for c, _, a in SALES)]), "code,1,2,3"),
    "days.csv": (saved([["d0x", 1, 2], *([row[0], 7, 5] for row in SALES)]), "d0x,1,2"),
    "quarters.csv": (
        saved([["Артикул", "1 кв.", "2 кв."], *([c, a, a] for c, _, a in SALES)], delimiter=";"),
        "Артикул;1 кв.;2 кв.",
    ),
    "aligned.txt": (
        "\n".join(f"{c:8}{i:20}{a:>8}" for c, i, a in [HEADER, ["----"] * 3, *SALES]),
        "code    item",
    ),
    "headless.csv": (saved(SALES), "r"),
}


@pytest.mark.parametrize("name", TABLES)
async def test_rows_are_counted_and_come_with_their_header(app, models, store_file, name):
    content, header = TABLES[name]
    await store_file(name, content)

    turn = await turn_of(app, TOTAL)

    seen, parts = len(rows_in(asked(models))), excerpts_with_rows(asked(models))
    assert 20 < seen < 600 and len(parts) > 2
    assert all(part.startswith(header) for part in parts[1:]) and header in parts[0]
    assert asked(models).count("r1x") == 1
    assert f"only {seen} of 600 rows" in asked(models)
    assert cuts(turn)[0].startswith(f"✂ {name}: the model saw only {seen} of 600 rows (1–")


@pytest.mark.parametrize("note", ['Hose\n\n"green",\nr, 2', "Long " * 170, "Longer " * 450])
async def test_a_row_counts_once_and_only_if_it_is_whole(app, models, store_file, note):
    await store_file("notes.csv", saved([HEADER, *with_notes(note)]))
    turn = await turn_of(app, TOTAL)

    whole = 0
    for part in excerpts_with_rows(asked(models)):
        assert part.startswith("code,item,amount\n")
        whole += sum(f"end{code}" in part for code in rows_in(part))
    assert [(each.whole, each.total) for each in turn.trace.excerpts] == [(whole, 600)]


@pytest.mark.parametrize(
    ("name", "content", "header"),
    [
        (
            "a.md",
            f"# Sales\n\n| x | y |\n|-|-|\n| 1 | 2 |\n\n{piped([HEADER, ['---'] * 3, *SALES])}",
            piped([HEADER, ["---"] * 3]),
        ),
        (
            "a.docx",
            docx("# Sales", [["x", "y", "z"], ["1", "2", "3"]], "", [["March"], HEADER, *SALES]),
            f"| March | | |\n{piped([HEADER])}",
        ),
    ],
    ids=["markdown", "word"],
)
async def test_a_table_in_a_text_keeps_its_header(app, models, store_file, name, content, header):
    await store_file(name, content)
    turn = await turn_of(app, TOTAL)
    _, *later = excerpts_with_rows(asked(models))
    assert later and all(part.startswith(header) for part in later)
    [excerpt] = turn.trace.excerpts
    assert excerpt.total - excerpt.whole == 600 - len(rows_in(asked(models)))


async def test_a_row_that_is_asked_for_comes_with_its_header(app, models, store_file):
    await store_file(
        "a.csv", saved([HEADER, *SALES[:400], ["r0x", "Rake", "1665.50"], *SALES[400:]])
    )
    await turn_of(app, "Which item has the amount 1665.50?")
    [found] = [part for part in excerpts_with_rows(asked(models)) if "Rake" in part]
    assert found.startswith("code,item,amount")


@pytest.mark.parametrize(
    "questions",
    [
        ["What is the largest amount?"],
        ["How many rows are there?"],
        ["Сколько всего строк в таблице?"],
        ["thanks", "what is the total amount?"],
        ["What is the capital of France?", "thanks", "Which month was the best?"],
        [
            "What is the average?",
            "Any duplicates?",
            "What is the median amount?",
            "Is anything missing?",
        ],
    ],
)
async def test_later_questions_still_get_the_attachment_and_the_note(app, models, questions):
    models.otherwise = lambda _: "Some of it."
    await send(app, "sales.csv", saved([HEADER, *SALES]))
    for question in (TOTAL, *questions):
        turn = await turn_of(app, question)
        is_about_it = question not in ("thanks", "What is the capital of France?")
        assert bool(rows_in(asked(models))) == bool(cuts(turn)) == is_about_it, question


@pytest.mark.parametrize(
    "message",
    [
        "Tell me a joke",
        "Write a poem about autumn",
        "Who wrote Hamlet?",
    ],
)
async def test_other_talk_does_not_get_the_attachment(app, models, message):
    models.otherwise = lambda _: "Some of it."
    await send(app, "sales.csv", saved([HEADER, *SALES]))
    await turn_of(app, TOTAL)
    assert not cuts(await turn_of(app, message))


async def test_an_attachment_is_dropped_when_the_talk_has_moved_on(app, models):
    models.otherwise = lambda _: "Some of it."
    await send(app, "sales.csv", saved([HEADER, *SALES]))
    for question in (TOTAL, *["How do I boil an egg?", "Tell me a good joke"] * 2):
        await turn_of(app, question)
    assert not cuts(await turn_of(app, "How do I tie a tie?"))


async def test_once_its_turn_has_left_the_window_an_attachment_needs_its_own_words(app, models):
    models.otherwise = lambda _: "Some of it."
    await send(app, "sales.csv", saved([HEADER, *SALES]))
    for question in (TOTAL, "How many rows are there?", "thanks"):
        await turn_of(app, question)
    await app.store.db.write("UPDATE turns SET in_window = 0 WHERE id = 1")

    assert not cuts(await turn_of(app, "How do I boil an egg?"))
    assert cuts(await turn_of(app, "Give me the median, the mean and the spread of the amounts"))


async def test_a_kept_file_that_was_just_named_stays_in_use(app, models):
    models.otherwise = lambda _: "Some of it."
    await send(app, "sales.csv", saved([HEADER, *SALES]), "keep", ELSEWHERE)
    await turn_of(app, "What is in sales.csv?")
    assert cuts(await turn_of(app, "How many rows are there?"))


@pytest.mark.parametrize("gap", ["\n", " "], ids=["lines", "one line"])
async def test_a_paste_that_is_cut_has_its_note_on_the_follow_ups(app, models, gap):
    models.otherwise = lambda _: "Some of it."
    await turn_of(app, saved([HEADER, *SALES], lineterminator=gap) + TOTAL)
    for question in ("And the average?", "And the largest?", "And the smallest?"):
        turn = await turn_of(app, question)
        [note], seen = cuts(turn), len(rows_in(models.prompt()))
        assert 100 < seen < 600 and "earlier message" in note
        if gap == "\n":
            assert f"{600 - seen} lines of 602" in note and "lines cut]" in models.prompt()


async def test_word_tables_that_were_stored_as_one_are_told_apart(app, models, monkeypatch):
    rows = [["x", "y"], ["1", "2"], ["3", "4"], HEADER, *SALES]
    monkeypatch.setattr(reading, "within_limits", lambda _: [Line(piped([row])) for row in rows])
    models.script("Some of it.")
    await send(app, "a.docx", docx(rows))
    await turn_of(app, TOTAL)
    assert excerpts_with_rows(asked(models))[-1].startswith(piped([HEADER]))


async def test_lines_are_counted_with_blank_ones_and_without_cut_ones(app, models, store_file):
    long = "word " * chunking.PASSAGE_CHARS
    await store_file("a.txt", f"\n\nFirst\n\n{long}quokka {long}\n\nLast")
    await app.store.db.write("UPDATE passages SET forgotten_fact = 1 WHERE instr(text, 'quokka')")
    turn = await turn_of(app, TOTAL)
    assert "only 6 of 7 lines, and parts of 1 more (1–7)" in cuts(turn)[0]


async def test_pages_of_a_pdf_and_lines_of_a_log(app, models, store_file):
    await store_file("manual.pdf", manual())
    turn = await turn_of(app, "Summarise it")
    assert f"only {asked(models).count('Part ')} of 40 pages" in cuts(turn)[0]

    await store_file("app.log", "\n".join(f"12:00:00 request {n} served" for n in range(3000)))
    turn = await turn_of(app, "Что не так в app.log?")
    seen = asked(models).count("served")
    assert (
        f"{seen} из 3000 строк" in asked(models) and f"{seen} из 3000 строк" in cuts(turn, "ru")[0]
    )


async def test_a_whole_document_has_no_note_but_unread_pages_do(app, models, store_file):
    await store_file("lease.pdf", LEASE)
    assert not cuts(await turn_of(app, TOTAL)) and "only" not in asked(models)
    await store_file("scan.pdf", pdf("Text", "", "More"))
    assert "only 2 of 3 pages (1, 3)" in cuts(await turn_of(app, "Show scan.pdf"))[0]


async def test_the_count_is_of_what_is_left_beside_a_long_message(app, models):
    models.otherwise = lambda _: "Some of it."
    await send(app, "a.csv", saved([HEADER, *SALES[:100]]))
    assert not cuts(await turn_of(app, TOTAL))

    turn = await turn_of(app, f"{'word ' * 5800}\nAnd in a.csv?")
    assert f"only {len(rows_in(asked(models)))} of 100 rows" in cuts(turn)[0]

    turn = await turn_of(app, f"{'word ' * 9000}\nAnd in a.csv?")
    assert not rows_in(asked(models)) and "nothing of [a.csv]" in asked(models)
    assert "✂ The model saw nothing of a.csv." in cuts(turn)[-1]


async def test_files_beyond_those_that_fit_are_named(app, models):
    models.script("Some of them.")
    for number in range(12):
        await send(app, f"day{number}.txt", f"Spent {number}")
    turn = await turn_of(app, TOTAL)
    assert asked(models).count("Spent") == 10 and "nothing of day1.txt, day0.txt" in cuts(turn)[0]


async def test_every_front_end_has_the_note_for_a_kept_file(app, models):
    models.script("Она стоит 5.")
    await send(app, "a.csv", saved([HEADER, *SALES, ["r601x", "Quokka", "5"]]), "keep", ELSEWHERE)
    turn = await turn_of(app, "What did I pay for my quokka?")
    [note] = cuts(turn, "ru")
    assert f"{len(rows_in(asked(models)))} из 601 строки" in note
    assert note in cautions(turn.trace, Texts("ru"))
    assert turn_object(turn, "s")["answer"].startswith(f"Она стоит 5.\n\n{note}")
    assert await app.store.turns.get(turn.id, ELSEWHERE) == turn


@pytest.mark.parametrize("context", [8192, 2400])
async def test_the_search_tool_counts_what_reaches_the_model(models, configure, context):
    configure(context_tokens=context)
    models.tool_callers = set(CALLERS)
    models.script(calling("search_documents", query="garden hose"), "Some of it.")
    async with open_app(load_settings()) as app:
        await send(app, "a.csv", saved([HEADER, *SALES]), "keep", ELSEWHERE)
        turn = await turn_of(app, "search my docs for the watering costs")

    seen = len(rows_in(models.prompt()))
    assert models.requests[-1]["messages"][-1]["role"] == "tool" and "[…]" not in asked(models)
    assert all(part.startswith("code,") for part in excerpts_with_rows(asked(models)))
    assert f"only {seen} of 600 rows" in asked(models)
    assert f"only {seen} of 600 rows" in cuts(turn)[0]


async def test_an_earlier_releases_trace_keeps_its_note(app, models):
    models.script("Hi.")
    turn = await turn_of(app, "Hello")
    stored = TRACE_JSON.dump_python(turn.trace, exclude={"excerpts"}) | {"parts_seen": [5, 9]}
    assert "5 passages of 9" in cuts(replace(turn, trace=TRACE_JSON.validate_python(stored)))[0]
