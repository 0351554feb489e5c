"""Code finds the values and the periods that a question means."""

from datetime import date

import pytest

from router_core.tables.hints import hints
from router_core.tables.querying import run_query
from tests.tables.test_reading import database

ORDERS = """day,product,shop,qty,paid
2025-05-04,Oak chair,OZON 12,2,yes
2026-05-05,Oak chair,OZON 7,3,no
2026-08-06,Spring water,Pop's,40,yes
2026-12-07,Oak table,Market,500,yes
"""


@pytest.fixture(scope="module")
def orders():
    return database(ORDERS)


def found(orders, question):
    return hints(orders.tables, question, date(2027, 1, 1))


@pytest.mark.parametrize(
    ("question", "sql"),
    [
        ("что было на озоне", ["shop LIKE '%ozon%'"]),
        ("the oak table at pop's", ["product = 'Oak table'", "shop = 'Pop''s'"]),
        ("сколько стульев", ["product = 'Oak chair'", "SUM(qty)"]),
        ("how many chair orders", ["product = 'Oak chair'"]),
        ("what is paid?", ["paid = 'yes'"]),
        ("во втором квартале прошлого года", ["quarter(day) = 2", "year(day) = 2026"]),
        ("last month", ["month(day) = 12", "year(day) = 2026"]),
        ("at the markket", ["shop = 'Market'"]),
        ("с 10 по 25 марта 2026", ["day BETWEEN '2026-03-10' AND '2026-03-25'"]),
        ("Dec 15, 2025 to Jan 3rd 2026", ["day BETWEEN '2025-12-15' AND '2026-01-03'"]),
        ("за 25 год", ["year(day) = 2025"]),
        ("in june-august, since 2025", ["year(day) >= 2025"]),
        ("в маркете", ["shop = 'Market'"]),
        ("since May, over $2000", []),
        ("on 2026-05-05", []),
    ],
)
def test_hints(orders, question, sql):
    assert [hint.sql for hint in found(orders, question)] == sql


@pytest.mark.parametrize(
    ("question", "where", "figure"),
    [
        ("in May 2026", "month(day) = 5", 3),
        ("in May 2026", "month(day) = 5 OR paid = 'no'", 3),
        ("in all, and not only in 2026", "qty > 0", 545),
        ("last month", "day LIKE '2026-%'", 500),
        ("last year", "year(day) < 2027", 543),
        ("after 2025", "day >= '2026-01-01'", 543),
        ("spring water", "product = 'Spring water'", 40),
    ],
)
def test_only_a_forgotten_period_is_added(orders, question, where, figure):
    sql = f"SELECT SUM(qty) FROM t WHERE {where}"
    assert run_query(orders, sql, found(orders, question)).rows == ((figure,),)


@pytest.mark.parametrize(
    "ledger",
    [
        "что;Сумма\nа;-5,00\nб;-7,00\nв;100,00",
        "вид;Сумма\nРасход;5,00\nРасход;7,00\nДоход;100,00",
    ],
)
def test_spending_is_apart_from_income(ledger):
    sql = "SELECT MAX(сумма_spent), SUM(сумма_received) - SUM(сумма_spent) FROM t"
    assert run_query(database(ledger), sql).rows == ((7, 88),)


def test_a_category_outranks_a_shops_name_and_a_declined_payment_is_left_out():
    card = database("kind,shop,state\nTaxi,Taxi 1,OK\nTaxi,Taxi 2,OK\nFood,Deli,Declined")
    assert [hint.sql for hint in found(card, "on taxis")][:2] == ["kind = 'Taxi'", "state = 'OK'"]


def test_the_year_limits_both_sides_of_a_share(orders):
    sql = (
        "SELECT SUM(qty) FILTER (WHERE paid = 'no' AND year(day) = 2026) / SUM(qty) OVER () FROM t"
    )
    assert run_query(orders, sql, found(orders, "share in 2026")).rows == ((3 / 543,),)


def test_a_frost_is_no_spending():
    weather = database("town,degrees\nA,-5\nB,-7\nC,3")
    assert run_query(weather, "SELECT SUM(degrees) FROM t").rows == ((-9,),)
