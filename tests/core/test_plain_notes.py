"""Files of facts in plain text and Markdown."""

from pathlib import Path

import pytest

from router_core.errors import InputError
from router_core.importers.facts import read_facts

KEY, CAT = "The key is in the shed", "The cat is called Tom"
LONG = "The heating engineer comes every autumn to look at the old boiler"
RU = "Запасные ключи от гаража лежат у соседа в квартире на третьем этаже"


def read(text):
    Path("a.md").write_text(text)
    return [fact.text for fact in read_facts(Path("a.md"))]


@pytest.mark.parametrize(
    "text",
    [
        f"Our notes\n=========\n\n1. {KEY}\n- [ ] {CAT}\n---\n",
        f"=========\nFacts\n=========\n{KEY}\n{CAT}",
        f"# My notes\n* {KEY}\n* [x] {CAT}",
        f"Мои заметки\n\n{KEY}\n\n* * *\n\n{CAT}",
        f"---\ntags:\n  - home\n---\n1) {KEY}\n2) {CAT}\n-",
        f"{KEY}\n---\n{CAT}\n---",
        f"{KEY}\n{CAT}\n___",
        f"> {KEY}\n>\n> {CAT}",
        f"  а) {KEY}\n  б) {CAT}",
        f"7. {KEY}\n8. ☐ {CAT}",
    ],
)
def test_no_title_rule_or_marker_becomes_a_fact_or_stays_in_one(text):
    assert read(text) == [KEY, CAT]


@pytest.mark.parametrize(
    ("text", "facts"),
    [
        ("# Van (sold)\n- red\n\n# Car\n- blue", ["Van (sold): red", "Car: blue"]),
        ("# Van\n- red", ["Van: red"]),
        ("# Van (sold)\n## Tyres ##\n- 16 inch", ["Van (sold): Tyres: 16 inch"]),
        ("# Notes\n## Van\n### Tyres\nnew\n## Car\nblue", ["Van: Tyres: new", "Car: blue"]),
        ("My garage facts\n===\n\n## Van\n1. red\n- [ ] old\n---", ["Van: red", "Van: old"]),
        ("# Sold van\n- red\n\n## Tyres\n- new", ["Sold van: red", "Sold van: Tyres: new"]),
        ("# Старая квартира\n## Код\n- 12", ["Старая квартира: Код: 12"]),
        ("Old van\n=====\nred", ["Old van: red"]),
        ("# Obsolete notes\n- red", ["Obsolete notes: red"]),
        ("# My old notes\n## Van\n- red", ["My old notes: Van: red"]),
        ("# Mum's allergies\n## Food\n- nuts", ["Mum's allergies: Food: nuts"]),
        ("The van that we sold\n---\nred", ["The van that we sold: red"]),
        ("Van\n===\nTyres\n---\nnew", ["Van: Tyres: new"]),
        ("Дача\n----\nкод 12\n\nДом\n---\nкод 34", ["Дача: код 12", "Дом: код 34"]),
        ("**Van**\nred\n\n=== Car ===\nblue", ["Van: red", "Car: blue"]),
        ("- Van\n  - tyres\n\t- new\n  - red\n- Car", ["Van: tyres: new", "Van: red", "Car"]),
        ("1. Van:\n   - red\n2. Car\n   - blue", ["Van: red", "Car: blue"]),
        (f"Van:\n\n- red\n\n- old\n\n{KEY}", ["Van: red", "Van: old", KEY]),
        ("My wife is Anna\n- my dog is Rex", ["My wife is Anna", "my dog is Rex"]),
        (
            f"Дача:\nкод 12\nсвет\nДом:\nкод 34\n\n{KEY}",
            ["Дача: код 12", "Дача: свет", "Дом: код 34", KEY],
        ),
        ("```\nup\n```\n- Van\n- Car\n```\ndown\n```", ["up", "Van", "Car", "down"]),
        (f"Van\n  red\n  old\n{KEY}", ["Van: red", "Van: old", KEY]),
        ("| Name | Age |\n|--|--:|\n| Tom | 3 |\n| Rex | |", ["Name: Tom; Age: 3", "Name: Rex"]),
        (f"Name | Age\n--|--\nTom | 3 | shy\n{KEY}", ["Name: Tom; Age: 3; shy", KEY]),
        (
            f"To start it:\n```sh\n# as root\nup -d\n```\n{KEY}",
            ["To start it: # as root\nup -d", KEY],
        ),
    ],
)
def test_a_fact_keeps_what_it_stands_under(text, facts):
    assert read(text) == facts


@pytest.mark.parametrize(
    "text",
    [
        "The boiler is serviced every autumn and must never be\nswitched off by the red lever.",
        f"{LONG}\nbut never in a leap year.",
        "In the summer my sister lives by the sea with Anna and\nBoris, who keep bees",
        f"{LONG} in\n2025 and later.",
        f"{LONG}\nwhich stands in the cellar, and he must never be left in that room\nalone.",
        "Котёл обслуживают каждую осень, и его ни в коем случае нельзя\nвыключать рычагом.",
        f"{RU},\nесли он не уехал",
    ],
)
@pytest.mark.parametrize(("marker", "indent"), [("", ""), ("- ", "  "), ("1. ", "")])
def test_a_wrapped_sentence_is_one_fact_and_the_join_is_reported(text, marker, indent, caplog):
    written = marker + text.replace("\n", f"\n{indent}")
    assert read(f"{written}\n\n{KEY}") == [text.replace("\n", " "), KEY]
    assert "line 2: joined to the line above" in caplog.text


@pytest.mark.parametrize(
    "lines",
    [
        [LONG, KEY, CAT],
        [LONG, "Anna likes tea", "Boris keeps bees", "Rex is a dog."],
        [LONG, "nginx runs on vega"],
        [f"{LONG}.", "Anna likes tea."],
        [RU, "Кота зовут Том", "У Ани аллергия на орехи"],
        [RU.lower(), "кота зовут том", "в субботу бассейн"],
        ["15.03. день рождения мамы", "21.07. день рождения папы"],
        ["22.04. is the Ubuntu version", "1.05. is a holiday", "3. Mai too", "17. Juni is not"],
        ["Жену зовут Анна, она работает в больнице", "у меня аллергия на орехи", "я живу в Казани"],
        ["My wife is called Anna and she works at the hospital", "my dog is rex"],
        ["My wife is called Anna and she works at the hospital", "my dog is rex."],
        ["The router stands in the hall next to the door", "NAS is called vega.", "Cat is Tom"],
        ["каждое утро после завтрака я пью витамин с", "я живу в Казани"],
        [LONG, "Boris pays for it."],
        ["[wifi]: sunny2024", "<b> is bold", "a &amp; b \\* c"],
        ["the alarm is on", "the key is in the shed"],
        ["The office is in room #12", "The password is #Rainy7", "Join #garden on IRC"],
        ["-5 is the freezer's setting", "+ 7 900 000 is the plumber", "12. Mai is her birthday"],
        ["* * * * * is its schedule", ">= 5 is too many", "Use *stars* and a_b_c, or C# | F#"],
    ],
)
def test_facts_one_on_a_line_stay_as_they_are(lines):
    assert read("\n".join(lines)) == lines


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (f"{KEY}\n```\n{CAT}", "line 2: this ``` is never closed"),
        (f"{KEY}\n#garden", "line 2: these are only tags"),
    ],
)
def test_a_mistake_names_its_line(text, problem):
    with pytest.raises(InputError, match=problem):
        read(text)


@pytest.mark.parametrize(
    ("text", "report"),
    [
        (f"# Notes\n{KEY}", "line 1: left out as the file's title"),
        (f"## Van\n## Shed\n{KEY}", "line 1: left out as a heading with nothing"),
        (f"---\ntags: home\n---\n{KEY}", "lines 1-3: left out as the file's properties"),
        (f"{KEY}\n---\n{CAT}", "line 1: read as a heading"),
        (f"{KEY}\n  {CAT}", "line 1: read as a heading"),
        (f"**{KEY}**\n{CAT}", "line 1: read as a heading"),
        (f"{LONG}\nbut never in a leap year", "line 2: kept as a fact of its own"),
    ],
)
def test_what_is_left_out_or_in_doubt_is_reported(text, report, caplog):
    read(text)
    assert report in caplog.text
