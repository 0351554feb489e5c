"""Three made-up tables, as people have them at home or in a small firm. Seeded."""

import csv
import sys
from datetime import date, timedelta
from pathlib import Path
from random import Random

from openpyxl import Workbook

# Category: (weight, least and most roubles, places).
SPENDING = {
    "Супермаркеты": (34, 40, 2400, ("Гастроном у дома", "Зелёная грядка", "Сытый двор")),
    "Кафе и рестораны": (18, 120, 1900, ("Кофейня Зерно", "Пельменная №3", "Пицца Квадрат")),
    "Транспорт": (16, 35, 120, ("Метро", "Городской автобус")),
    "Такси": (9, 150, 1300, ("Такси Стриж", "Такси Попутка")),
    "Аптеки": (6, 60, 2100, ("Аптека Подорожник", "Аптека Шалфей")),
    "Топливо": (5, 700, 3600, ("АЗС Трасса-7", "АЗС Полный бак")),
    "Одежда и обувь": (3, 500, 9000, ("Шкаф и полка", "Обувь Шаг")),
    "Животные": (3, 150, 3200, ("Зоомагазин Хвост", "Ветклиника Лапа")),
    "Связь и интернет": (2, 200, 950, ("Волна Мобайл", "Домсеть")),
    "Дом и ремонт": (2, 200, 14000, ("Гвоздь и доска", "Уютный угол")),
}
INCOME = ("Пополнение через банкомат", "Перевод с накопительного счёта")
# Service: (weight, least and most minutes, dollars an hour).
SERVICES = {
    "Lawn mowing": (40, 30, 120, 48),
    "Hedge trimming": (18, 45, 210, 56),
    "Leaf removal": (12, 45, 180, 44),
    "Gutter cleaning": (12, 45, 150, 68),
    "Tree pruning": (10, 60, 420, 92),
    "Irrigation repair": (8, 30, 300, 84),
}
AREAS = ("Millbrook", "Oak Hollow", "Riverside", "Old Town", "Fern Hill", "Lakeview")
# Product: (group, roubles apiece, kilograms apiece).
GOODS = {
    "Хлеб ржаной": ("Хлеб", 54, 0.7),
    "Батон нарезной": ("Хлеб", 42, 0.4),
    "Багет": ("Хлеб", 68, 0.25),
    "Круассан": ("Выпечка", 75, 0.08),
    "Булочка с маком": ("Выпечка", 39, 0.1),
    "Пирожок с капустой": ("Выпечка", 45, 0.09),
    "Эклер": ("Кондитерские изделия", 88, 0.07),
    "Торт Медовик": ("Кондитерские изделия", 790, 1.1),
}
OUTLETS = ("Вокзал", "Центральный рынок", "Школа №12", "Больница", "ТЦ Радуга", "Набережная")


def _days(rng: Random, first: date, count: int) -> list[date]:
    span = (date(2027, 1, 1) - first).days
    return sorted(first + timedelta(rng.randrange(span)) for _ in range(count))


def _comma(kopecks: int) -> str:
    return f"{kopecks / 100:.2f}".replace(".", ",")


def _statement(path: Path) -> None:
    rng = Random(4101)
    names, weights = list(SPENDING), [entry[0] for entry in SPENDING.values()]
    header = ["Дата операции", "Карта", "Статус", "Категория", "Описание", "Сумма, руб.", "Кэшбэк"]
    with path.open("w", encoding="cp1251", newline="") as file:
        out = csv.writer(file, delimiter=";")
        for title in ("Выписка по карточному счёту", "Период: 01.01.2019 - 31.12.2026"):
            out.writerow([title] + [""] * (len(header) - 1))
        out.writerow(header)
        for day in reversed(_days(rng, date(2019, 1, 1), 100_000)):
            card = rng.choices(("*4417", "*9052", "*2386"), (5, 3, 2))[0]
            status = "Отклонена" if rng.random() < 0.02 else "Проведена"
            if rng.random() < 0.03:
                category, place = "Пополнения", rng.choice(INCOME)
                amount, cashback = rng.randrange(10, 550) * 10_000, 0
            else:
                category = rng.choices(names, weights)[0]
                _, low, high, places = SPENDING[category]
                place, share = rng.choice(places), rng.random()
                amount = -int(100 * (low + (high - low) * share * share))
                cashback = -amount // 100 if status == "Проведена" else 0
            back = _comma(cashback) if cashback else ""
            out.writerow([f"{day:%d.%m.%Y}", card, status, category, place, _comma(amount), back])


def _jobs(path: Path) -> None:
    rng = Random(4102)
    names, weights = list(SERVICES), [entry[0] for entry in SERVICES.values()]
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        out = csv.writer(file)
        out.writerow(["Invoice #", "Date", "Area", "Service", "Crew", "Hours", "Total", "Status"])
        for number, day in enumerate(_days(rng, date(2024, 1, 1), 4200), 1001):
            service = rng.choices(names, weights)[0]
            _, low, high, rate = SERVICES[service]
            minutes = rng.randrange(low, high + 1, 15)
            total = f"${(minutes * rate * 100 // 60 + rng.randrange(6000)) / 100:,.2f}"
            area, crew = rng.choice(AREAS), rng.choice(("Red", "Blue", "Green"))
            status = rng.choices(("Paid", "Unpaid"), (93, 7))[0]
            when, hours = f"{day:%m/%d/%Y}", f"{minutes / 60:g}"
            out.writerow([f"INV-{number}", when, area, service, crew, hours, total, status])


def _bakery(path: Path) -> None:
    rng = Random(4103)
    book = Workbook(write_only=True)
    sheet = book.create_sheet("Отгрузки")
    sheet.append(["Пекарня: журнал отгрузок за 2025-2026 гг."])
    sheet.append([])
    header = "Накладная;Дата;Точка;Товар;Группа;Кол-во, шт;Цена;Сумма;Вес, кг;Брак, шт"
    sheet.append(header.split(";"))
    for number, day in enumerate(_days(rng, date(2025, 1, 1), 20_400), 30_001):
        product = rng.choice(list(GOODS))
        group, base, kilos = GOODS[product]
        price = base if day.year == 2025 else base * 112 // 100
        count = rng.randrange(1, 9) if base > 500 else rng.randrange(5, 81)
        spoiled = min(count, rng.randrange(1, 6)) if rng.random() < 0.08 else None
        outlet, weight = rng.choices(OUTLETS, (6, 6, 3, 2, 5, 3))[0], round(count * kilos, 2)
        sheet.append(
            [number, day, outlet, product, group, count, price, count * price, weight, spoiled]
        )
    book.save(path)


def write_all(folder: Path) -> None:
    """Write the three tables into the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    _statement(folder / "vypiska.csv")
    _jobs(folder / "garden_jobs.csv")
    _bakery(folder / "otgruzki.xlsx")


if __name__ == "__main__":
    write_all(Path(sys.argv[1]))
