"""A question about a table is answered from all of its rows."""

import pytest

from bot.locales import Texts
from bot.reports.turns import notes, turn_object
from tests.core.test_documents import ELSEWHERE, send
from tests.doubles.ollama import Answer
from tests.helpers import GUEST, turn_of

QUESTION = "How much did I spend on groceries in March?"
MARCH = "SELECT SUM(amount) FROM spending WHERE kind = 'Groceries' AND month(date) = 3"
SPENDING = "date,kind,shop,amount\n" + "".join(
    f"2026-{n % 12 + 1:02}-10,{'Taxi' if n % 5 else 'Groceries'},Shop {n},10.01\n"
    for n in range(1200)
)


@pytest.fixture
async def spending(app):
    await send(app, "spending.csv", SPENDING)


def said(turn):
    return notes(turn, Texts())


async def test_the_answer_has_the_figure_the_gist_and_the_count(app, models, spending):
    models.queries = [MARCH, MARCH.replace("= 3", "= 13")]
    models.script("You spent 200.20.", "Nothing.")

    turn = await turn_of(app, QUESTION)

    assert "- kind: 'Taxi', 'Groceries'" in models.query_requests[0]
    assert "Result:\n200.2\n" in models.prompt() and "Shop" not in models.prompt()
    note = (
        "🧮 spending.csv, 20 of 1200 rows: sum(amount) where kind = «Groceries» and month(date) = 3"
    )
    assert (turn.answer, said(turn)) == ("You spent 200.20.", [note])
    assert turn_object(turn, "s")["answer"] == f"You spent 200.20.\n\n{note}"

    turn = await turn_of(app, "А в следующем?")

    assert QUESTION in models.query_requests[1] and "Groceries' AND" in models.query_requests[1]
    assert "0 of 1200 rows" in said(turn)[1] and said(turn)[2].startswith("✂")


async def test_a_follow_up_keeps_the_year(app, models, spending):
    models.queries = [f"{MARCH} AND year(date) = 2026", MARCH.replace("= 3", "= 4")]
    models.otherwise = lambda _: "200.2"
    await turn_of(app, QUESTION)
    turn = await turn_of(app, "and in April?")
    assert turn.trace.computation.sql.endswith("AND YEAR(date) = 2026")


async def test_a_changed_figure_gives_way_to_the_result(app, models, spending):
    models.queries = [MARCH]
    models.script("You spent 2002.")
    assert (await turn_of(app, QUESTION)).answer == "200.2"


async def test_a_bad_query_is_tried_once_more(app, models, spending):
    models.queries = ["SELECT SUM(cost) FROM spending", MARCH]
    models.script("200.2 in all.")
    turn = await turn_of(app, QUESTION)
    assert "There is no column cost." in models.query_requests[1]
    assert turn.trace.computation.rows == 20


@pytest.mark.parametrize("replies", [[Answer("Sure!")] * 2, [Answer(end="error")], [None]])
async def test_with_no_valid_query_the_answer_is_from_the_rows_shown(
    app, models, spending, replies
):
    models.queries = [*replies]
    models.script("About 30.")
    turn = await turn_of(app, QUESTION)
    assert turn.answer == "About 30." and "Groceries,Shop" in models.prompt()
    assert "could not compute" in said(turn)[1] and "the model saw only" in said(turn)[2]


async def test_a_kept_table_is_computed_in_other_conversations_of_its_owner_only(app, models):
    await send(app, "spending.csv", SPENDING, "keep", ELSEWHERE)
    models.queries = [MARCH]
    models.script("Send me the file.", "200.2")
    assert not (await turn_of(app, QUESTION, GUEST)).trace.computation
    assert (await turn_of(app, QUESTION)).trace.computation.rows == 20


async def test_a_table_with_forgotten_rows_is_not_computed(app, models, spending):
    await app.store.db.write("UPDATE passages SET forgotten_fact = 1 WHERE position = 3")
    models.script("Some of it.")
    turn = await turn_of(app, QUESTION)
    assert not models.query_requests and said(turn)[-1].startswith("✂")


async def test_a_text_thanks_and_a_summary_cost_no_query(app, models):
    models.otherwise = lambda _: "Fine."
    await send(app, "notes.txt", "Groceries were dear in March.")
    await turn_of(app, QUESTION)
    await send(app, "spending.csv", SPENDING)
    for text in ("Summarise it", "thanks"):
        await turn_of(app, text)
    assert not models.query_requests
