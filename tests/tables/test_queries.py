"""A model's slip is corrected or refused, and its query can only read."""

import pytest

from bot.locales import Texts
from bot.reports.tables import computed
from router_core.store.scratch_tables import select
from router_core.tables import catalogue
from router_core.tables.querying import run_query
from router_core.tables.results import as_answer, keeps_to
from router_core.types import Trace
from router_core.types.tables import BadQuery
from tests.tables.test_reading import database

SHOPPING = """Дата;Категория;Где {x};Сумма, ₽
05.03.2026 10:00;Продукты;ПЯТЁРОЧКА 12;0,10
31.03.2026 23:30;Продукты;Рынок;0,20
31.03.2026 08:00;Такси;Город;1 000 000,01
01.04.2026 09:00;Продукты;ПЯТЁРОЧКА 7;5,00
"""


@pytest.fixture(scope="module")
def shopping():
    return database(SHOPPING)


@pytest.mark.parametrize(
    ("where", "figure", "rows"),
    [
        ("категория = 'Продукты' AND month(дата) = 3", 0.3, 2),
        ("категория = 'продукт' AND month(дата) = '03'", 0.3, 2),
        ('"Категория" = "Продукты" AND strftime(\'%m\', дата) = 3', 0.3, 2),
        ("EXTRACT(MONTH FROM дата) = 4", 5, 1),
        ("strftime('%Y-%m', дата) = '2026-04'", 5, 1),
        ("дата = '01.04.2026'", 5, 1),
        ("time_of_day > '23:00'", 0.2, 1),
        ("weekday(дата) = 4", 0.1, 1),
        ("где_x = 'Пятерочка'", 5.1, 2),
        ("где_x LIKE '%пятер%'", 5.1, 2),
        ("lower(где_x) = 'рынок'", 0.2, 1),
        ("категория = 'Рынок'", 0.2, 1),
        ("катигория IN ('такси', 'Кино')", 1000000.01, 1),
        ("категория = 'Кино'", None, 0),
        ("где_x = '7'", 5, 1),
        ("где_x IN ('Пятерочка', 'рынок')", 5.3, 3),
        ("где_x != 'Пятерочка' AND сумма < 9", 0.2, 1),
        ("strftime('%w', дата) IN (3, 4)", 5.1, 2),
        ("strftime('%m', дата) = strftime('%m', '2020-04-09')", 5, 1),
    ],
)
def test_slips_are_corrected(shopping, where, figure, rows):
    result = run_query(shopping, f"SELECT SUM(сумма) FROM t WHERE {where};")
    assert (result.rows, result.computation.rows) == (((figure,),), rows)


def test_groups_are_sorted_by_their_figure_and_not_by_one_row(shopping):
    sql = "SELECT SUM(сумма) FROM t WHERE сумма < 9 GROUP BY month(дата) ORDER BY сумма"
    assert run_query(shopping, sql).computation.sql.endswith("ORDER BY SUM(сумма)")


def test_a_lone_filter_needs_no_from_and_a_name_may_mix_the_alphabets(shopping):
    result = run_query(shopping, "SELECT SUM(сумма) FILTER (WHERE kатегория = 'Такси')")
    assert (result.rows, result.computation.rows) == (((1000000.01,),), 1)


def test_division_keeps_its_fraction(shopping):
    sql = "SELECT COUNT(*) FILTER (WHERE сумма > 1) / COUNT(*), median(сумма) FROM t"
    assert run_query(shopping, sql).rows == ((0.5, 2.6),)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT SUM(категория) FROM t",
        'SELECT SUM("цена") FROM t',
        "SELECT COUNT(*) FROM t WHERE категория > 5",
        "SELECT COUNT(*) FROM t WHERE сумма > 'много'",
        "SELECT COUNT(*) FROM t WHERE дата = '2026-03'",
        "SELECT COUNT(*) FROM t WHERE month(дата) = 'March'",
        "SELECT SUM(lower(категория)) FROM t",
        "SELECT SUM(CAST(где_x AS REAL)) FROM t",
        "SELECT MAX(дата) - MIN(дата) FROM t",
        "SELECT COUNT(*) FROM t WHERE дата >= CURRENT_DATE - 30",
        "SELECT COUNT(*) FROM t WHERE дата < '2026-03-31 23:59:59'",
        "SELECT категория, сумма FROM t GROUP BY категория",
        "SELECT категория, SUM(сумма) FROM t",
        "SELECT COUNT(*) FROM t WHERE year(дата) BETWEEN 2026-03-01 AND 2026-03-15",
        "SELECT COUNT(*) FROM t WHERE month(дата) = 3 AND year(дата)",
        "SELECT 42",
        "SELECT * FROM sqlite_master",
        "SELECT 1 FROM t; DELETE FROM t",
        "DELETE FROM t",
        "Sure! Here it is",
        "SELECT 'unclosed FROM t",
    ],
)
def test_a_query_that_would_mislead_is_refused(shopping, sql):
    with pytest.raises(BadQuery):
        run_query(shopping, sql)


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM t",
        "ATTACH 'other.db' AS other",
        "VACUUM INTO 'other.db'",
        "PRAGMA database_list",
        "SELECT load_extension('other')",
        "SELECT zeroblob(1e9)",
    ],
)
def test_the_engine_itself_only_reads(shopping, sql, tmp_path):
    with pytest.raises(BadQuery):
        select(shopping.image, sql)
    assert not (tmp_path / "other.db").exists()


async def test_an_endless_query_is_stopped(shopping, monkeypatch):
    monkeypatch.setattr(catalogue, "QUERY_SECONDS", 2)
    joined = ", ".join(f"t t{number}" for number in range(30))
    with pytest.raises(BadQuery, match="too much time"):
        await catalogue.query(shopping, f"SELECT COUNT(*) FROM {joined}")


@pytest.mark.parametrize(
    ("language", "sql", "note"),
    [
        (
            "ru",
            "SELECT SUM(сумма) AS s FROM t WHERE где_x = 'пятерочка' AND month(дата) = 3",
            "1 из 4 строк: сумма(Сумма, ₽) где Где {x} содержит «пятерочка» и месяц(Дата) = 3",
        ),
        (
            "en",
            "SELECT категория, COUNT(*) n FROM t GROUP BY категория ORDER BY n DESC LIMIT 1",
            "4 of 4 rows: Категория, number of rows for each Категория"
            " sorted by number of rows descending · first 1",
        ),
    ],
)
def test_the_gist(shopping, language, sql, note):
    trace = Trace(*[None] * 7, computation=run_query(shopping, sql).computation)
    assert computed(trace, Texts(language)) == [f"🧮 t.csv, {note}"]


@pytest.mark.parametrize(
    ("answer", "is_kept"),
    [
        ("В 2026 году: 1 000 005,31 ₽ за 4 покупки.", True),
        ("You spent $1,000,005.31.", True),
        ("You spent 1000005.31 by 01.04.2026.", True),
        ("You spent 1,000,005.", False),
        ("You spent 100,005.31.", False),
        ("You spent 1000005.31, and 4520 of that on food.", False),
        ("I cannot open files.", False),
    ],
)
def test_an_answer_must_keep_to_the_result(shopping, answer, is_kept):
    result = run_query(shopping, "SELECT SUM(сумма) FROM t")
    assert keeps_to(answer, result, "How much in 2026?") is is_kept
    assert as_answer(result) == "1000005.31"


@pytest.mark.parametrize(
    ("sql", "answer", "is_kept"),
    [
        ("month(дата) FROM t ORDER BY дата DESC LIMIT 1", "In April 2026.", True),
        ("COUNT(*) FROM t WHERE сумма < 1", "Два раза, по 31 марта.", True),
        ("COUNT(*) FROM t WHERE сумма < 1", "7 times.", False),
        ("где_x, сумма FROM t WHERE сумма < 1", "1. Shop: 0.1\n2. Рынок: 0.2\nIn all 0.3", True),
        ("где_x, сумма FROM t WHERE сумма < 1", "Shop 0.1, Рынок 200", False),
    ],
)
def test_small_figures_and_lists(shopping, sql, answer, is_kept):
    assert keeps_to(answer, run_query(shopping, f"SELECT {sql}"), "") is is_kept


def test_a_cell_stays_text_in_the_answer():
    result = run_query(database("a,b\n[x](y) **z**,1\nv,2"), "SELECT a FROM t WHERE b = 1")
    assert as_answer(result) == r"\[x\](y) \*\*z\*\*"
