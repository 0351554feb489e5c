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
        f"{HEADER}\n{BODY}\n;;4 703,25",
        f"{HEADER}\n{BODY}\n;Оборот;4 703,25",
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
    ],
)
def test_a_doubt_is_named(title, cells, first, kind):
    values, [doubt] = column(*cells, title=title)
    assert (values[0], doubt.kind, doubt.column) == (first, kind, title)


def test_a_shop_called_total_is_a_row():
    found = database("day,shop,kind,paid\n2026-03-01,Total,fuel,50\n2026-03-02,Deli,food,7")
    assert run_query(found, "SELECT SUM(paid) FROM t").rows == ((57,),)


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
        "t\n| typed | kg |\n| 1,5 | 1.125 |\n| 2,5 | 2.250 |\n\n[this sheet is hidden]"
    )
    assert run_query(found, "SELECT SUM(typed), SUM(kg) FROM t").rows == ((4, 3.375),)
