"""A table as people save it gives the same figures as a clean one."""

from types import SimpleNamespace

import pytest

from router_core.documents.reading import read
from router_core.tables.loading import load
from router_core.tables.querying import run_query
from router_core.types.files import Chunk

ROWS = [("05.03.2026", "Еда", "1 234,50"), ("31.03.2026", "Такси", "300,25")] * 3 + [
    ("01.04.2026", "Еда", "99,00")
]
BODY = "\n".join(map(";".join, ROWS))
HEADER = "Дата;Категория;Сумма"


def database(content, name="t.csv"):
    data = content if isinstance(content, bytes) else content.encode()
    chunks = [Chunk(each.text, line=each.line) for each in read(name, data).chunks]
    return load([(SimpleNamespace(id=1, name=name), chunks)])


def workbook(text):
    return load([(SimpleNamespace(id=1, name="t.xlsx"), [Chunk(text, line=1)])])


def column(*cells, title="x"):
    found = database("\n".join([f"name;{title}", *(f"a b;{cell}" for cell in cells)]))
    result = run_query(found, f"SELECT {title} FROM t")
    return [value for (value,) in result.rows], result.computation.doubts


@pytest.mark.parametrize(
    "content",
    [
        f"{HEADER}\n{BODY}",
        f"Выписка по счёту;;\nПериод:;01.03.2026;\n;;\n{HEADER}\n{BODY}\n;;\n".encode("cp1251"),
        f"sep=;\r\n{HEADER}\r\n{BODY}".encode("utf-8-sig"),
        f"{HEADER}\n{BODY}".replace(";", "\t").encode("utf-16"),
        f"{HEADER}\n{BODY}".replace(" ", "\N{NO-BREAK SPACE}"),
        f"{HEADER}\n{BODY}".replace(" ", "\N{NARROW NO-BREAK SPACE}"),
        f"{HEADER}\n{BODY}".replace(".2026", ".26"),
        f"{HEADER}\n{BODY}".replace(".2026", ".2026 23:59"),
        f"{HEADER}\n{BODY}".replace(".03.2026", " марта 2026 г."),
        f"{HEADER}\n{BODY}".replace("0\n", "0 руб.\n").replace("Еда", "еда ", 1),
        f"Выписка, март\nДата;Категория;Сумма, ₽\n{BODY}",
        f"{HEADER}\n{BODY}\nИтого;;4 703,25",
        f"{HEADER}\n{BODY}\n;Итого по карте;4 703,25\n\nСформировано банком",
        f"{HEADER}\n1;2;3\n{BODY}".replace("Сумма", '"Сумма"'),
        f"{HEADER}\n01.03.2026;Входящий остаток;9,00\n{BODY}\n01.04.2026;Итого за всё;4703,25",
        f"{HEADER}\nМарт;;\n{BODY}".replace("01.04", f"Всего;;4 604,25\n\n{HEADER}\n01.04"),
        f"{HEADER}\n{BODY}\n\nСчёт;Остаток\nКарта;5,00\nВклад;7,00",
    ],
)
def test_russian_excel(content):
    found = database(content)
    march = "SELECT SUM(сумма) FROM t WHERE дата BETWEEN '2026-03-01' AND '2026-03-31'"
    assert run_query(found, march).rows == ((4604.25,),)
    whole = run_query(found, "SELECT SUM(сумма), COUNT(*), COUNT(DISTINCT категория) FROM t")
    assert whole.rows == ((4703.25, 7, 2),) and not whole.computation.doubts


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["$1,200.50", "($3.00)", "-$4", "$-5", "1", "2"], [1200.5, -3, -4, -5, 1, 2]),
        (["1.200,50 €", "−3,00 €", "4,00-", "1"], [1200.5, -3, -4, 1]),
        (["1,250", "0,5"], [1.25, 0.5]),
        (["1,250", "1,000,000"], [1250, 1e6]),
        (["900 руб.", "1 200 р.", "50 ₽"], [900, 1200, 50]),
        (["15%", "2,5%", "—"], [15, 2.5, None]),
        (["1.5E+3", "2"], [1500, 2]),
        (["007", "120"], ["007", "120"]),
        (["40817810000000000001", "2"], ["40817810000000000001", "2"]),
        (["5 kg", "300 g"], ["5 kg", "300 g"]),
        (["$5", "€6"], ["$5", "€6"]),
        (["03/04/2026", "03/25/2026"], ["2026-03-04", "2026-03-25"]),
        (["03/04/2026", "25/03/2026"], ["2026-04-03", "2026-03-25"]),
        (["Mar 5, 2026", "6-Apr-26"], ["2026-03-05", "2026-04-06"]),
        (["2026-03-05T10:00:00Z", "2026/3/6 1:05 PM"], ["2026-03-05", "2026-03-06"]),
        (["9:05", "1:30 pm"], ["09:05:00", "13:30:00"]),
    ],
)
def test_cells(cells, values):
    assert column(*cells) == (values, ())


@pytest.mark.parametrize(
    ("title", "cells", "first", "kind"),
    [
        ("x", ["03/04/2026", "05/04/2026"], "2026-03-04", "month_first"),
        ("дата", ["03/04/2026", "05/04/2026"], "2026-04-03", "day_first"),
        ("x", ["1,250", "2,500"], 1250, "thousands"),
        ("вес", ["1,250", "2,500"], 1.25, "decimals"),
        ("x", ["1", "2", "3", "4", "5", "50-60"], 1, "unread"),
        ("x", ["1", "2", "3", "4", "5", "2 тыс."], 1, "unread"),
    ],
)
def test_a_doubt_is_named(title, cells, first, kind):
    values, [doubt] = column(*cells, title=title)
    assert (values[0], doubt.kind, doubt.column) == (first, kind, title)


@pytest.mark.parametrize(
    ("rows", "total", "doubts"),
    [
        ("day,shop,x/2026-03-01,Total,50/2026-03-02,Deli,7", 57, []),
        ("shop,x/Total Wine,50/Deli,20/Colgate Total,5/Cafe,7", 82, []),
        ("day,shop,x/2026-03-01,a,10/2026-03-02,b,20/2026-03-31,Total,30", 30, []),
        ("month,what,x/May,a,10/May,b,20/May,Total,30/June,a,3/June,Total,3/All,Total,33", 33, []),
        ("item,note,n,x/a,u,1,10/b,v,1,15/c,w,1,30/d,,3,99", 154, []),
        ("day,shop,x/2026-03-01,a,10/2026-03-02,b,10/2026-03-03,c,30/2026-03-04,,50", 100, []),
        ("что,x/а,100/б,200/в,350/Сумма,650", 650, ["totals"]),
        ("что,вид,x/Все товары,,550/а,г,100/б,г,200/в,д,250", 550, ["totals"]),
        ("item,kind,x/a,u,10/b,v,20/c,w,35/d,w,1/Total,,66/Average,,16.5", 66, ["totals"]),
        ("что,x/Напитки,300/Чай,100/Кофе,200/Хлеб,50/Итого,350", 650, ["mismatch"]),
        ("x,currency/100,RUB/20,USD/6,RUB", 126, ["mixed"]),
        ("x,status/100,OK/200,FAILED/5,OK", 305, ["mixed"]),
    ],
)
def test_totals_are_told_from_rows(rows, total, doubts):
    result = run_query(database(rows.replace("/", "\n")), "SELECT SUM(x) FROM t")
    assert (result.rows[0][0], [each.kind for each in result.computation.doubts]) == (total, doubts)


@pytest.mark.parametrize(
    ("rows", "sql", "value"),
    [
        ("d;x|01.03.2026;10|;20|02.04.2026;5|;7", "SUM(x) FROM t WHERE month(d) = 3", 30),
        ("a,b|25/03/2026,03/04/2026|26/03/2026,04/04/2026", "MIN(b) FROM t", "2026-04-03"),
        ("что;сумма|а;100,00|б;+5 000,00|в;250,00", "SUM(сумма_spent) FROM t", 350),
        ('what,x|"Card|Deli",1|b,2', "MIN(what) FROM t", "Card Deli"),
        ("In|a,x|u,1|v,2||Out|a,x|u,50|v,70", "SUM(x) FROM t WHERE section = 'Out'", 120),
        ("a,x,y|u,10,|v,20,3|w,7,1", "SUM(x + y) FROM t", 41),
        ("tag,x|work,1|home,20|,10", "SUM(x) FROM t WHERE tag != 'work'", 30),
        ("state,x|not paid,1|overdue,2", "COUNT(*) FROM t WHERE state = 'paid'", 0),
        ("giver,taker,x|A,B,1|C,A,2", "COUNT(*) FROM t WHERE giver = 'B'", 0),
        ("card,a|1234,u|77,v", "COUNT(*) FROM t WHERE card LIKE '%1234'", 1),
    ],
)
def test_tables_as_people_keep_them(rows, sql, value):
    assert run_query(database(rows.replace("|", "\n")), f"SELECT {sql}").rows == ((value,),)


def test_a_file_may_have_the_name_of_sqlites_own_tables():
    assert database("a,b\nu,1\nv,2", "sqlite_export.csv").tables[0].name == "c_sqlite_export"


def test_a_row_with_one_cell_counts():
    found = database("guest,phone,seats\nAnn,555-01,2\nBob,,\nCy,555-03,1\nDi,555-04,3")
    assert run_query(found, "SELECT COUNT(*) FROM t").rows == ((4,),)


def test_titles_become_names_that_need_no_quotes():
    found = database('№,Order,"Price, $",Price $,2026,]; DROP\n1,a,2,3,4,b\n2,c,5,6,7.5,d')
    names = [each.name for each in found.tables[0].columns]
    assert names[:5] == ["no", "order", "price", "price_2", "c_2026"]
    assert run_query(found, f"SELECT {', '.join(names)} FROM t").count == 2


def test_each_sheet_is_a_table_and_a_header_may_have_two_rows():
    found = workbook(
        "Plan\n| Item | March | | April | |\n| | plan | fact | plan | fact |\n"
        "| Tea | 1.125 | 2 | 3 | 4 |\n| a \\| b | 5 | 6 | 7 | 8 |\n| Jam | 1 | 1 | 1 | 1 |\n"
        "Stock\n| Item | Left |\n| Tea | 9 |\n| Jam | 10 |"
    )
    result = run_query(found, "SELECT SUM(march_plan), SUM(april_fact) FROM plan")
    assert result.rows == ((7.125, 13),) and result.computation.source == "t.xlsx › Plan"
    assert [table.name for table in found.tables] == ["plan", "stock"]


def test_a_sheets_number_has_a_point_whatever_its_texts_have():
    found = workbook(
        "t\n| typed | kg |\n| 1,5 | 1.125 |\n| 2.125 | 2.250 |\n\n[this sheet is hidden]"
    )
    assert run_query(found, "SELECT SUM(typed), SUM(kg) FROM t").rows == ((3.625, 3.375),)
