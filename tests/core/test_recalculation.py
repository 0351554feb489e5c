import pytest
from hypothesis import given
from hypothesis import strategies as st

from router_core.verify.arithmetic import wrong_sum
from router_core.verify.recalculation import recalculated

WAGE = "I work 37.5 hours a week at $23.40. What do I earn in 46 weeks?"
COAT = "Куртка стоила 7800 рублей, её уценили на 15%, а потом ещё на 500. Сколько она стоит?"


@pytest.mark.parametrize(
    ("question", "answer", "wrong", "right"),
    [
        (
            WAGE,
            "1. 37.5 hours * $23.40/hour = ${0}\n2. ${0} * 46 = ${1}\n\nYou earn **${2}**.",
            ("873.00", "40,158.00", "40,158"),
            ("877.50", "40,365.00", "40,365"),
        ),
        (
            COAT,
            "Она стоит {1} ₽. Сначала 7800 × 0,85 = {0} руб., затем {0} − 500 = {1} руб.",
            ("6 600", "6 100"),
            ("6 630", "6 130"),
        ),
        (
            "96.3 litres at 1.80, split 7 ways?",
            r"\(96.3 \times 1.80 = {0}\), so each pays {0} / 7 ≈ {1}.",
            ("172.94", "24.71"),
            ("173.34", "24.76"),
        ),
        (
            "Комната 5,2 на 3,5 м, ламинат по 890. Сколько выйдет?",
            "5,2 м * 3,5 м = {0} кв. м\n890 руб/кв. м * {0} кв. м = {1} рублей",
            ("18,1", "16059"),
            ("18,2", "16198"),
        ),
        ("312 by 146 cm. Area?", "Area = 312 cm × 146 cm\nArea = {0} square cm", [45972], [45552]),
        ("137 children, 14 adults. How many?", "137 children + 14 adults = {0}.", [152], [151]),
    ],
)
def test_a_slip_and_what_rests_on_it_are_put_right(question, answer, wrong, right):
    assert recalculated(answer.format(*wrong), question) == answer.format(*right)
    assert recalculated(answer.format(*right), question) is None


@pytest.mark.parametrize(
    "answer",
    [
        pytest.param("7800 × 0,85 = 6600. Без 500 это 6100.", id="a step in prose"),
        pytest.param("Это 6100. Ведь 7800 × 0,85 = 6600.", id="a result with no step"),
        pytest.param("7800 × 0,85 = 6600, значит 6100 + 0 = 6100.", id="a silent step"),
        pytest.param("7700 × 0,85 = 6630, и 6630 − 500 = 6130.", id="a miscopied operand"),
        pytest.param("7800 × 15% = 6630, и 6630 − 500 = 6130.", id="far from the result"),
        pytest.param("7800 × 0,065 = 500, и 7800 − 500 = 7300.", id="a number of the question"),
        pytest.param("7800 × 0,85 = 6600.\n```\nx = 6600\n```", id="code"),
    ],
)
def test_an_answer_that_is_not_wholly_understood_is_left_to_the_model(answer):
    assert wrong_sum(answer, COAT) and recalculated(answer, COAT) is None


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("37 cakes at 23, and 19 for the box?", "37 × 23 = 870 with the box."),
        ("3 nights at 1200, with 5% tax?", "1200 × 3 = 3780 with tax."),
        ("What is 7800 less 150?", "7800 + 150 = 7650."),
        ("137 guests and 14 hosts, 10 a table?", "137 + 14 = 152, and 152 / 10 ≈ 16 tables."),
    ],
)
def test_a_right_result_with_faulty_working_is_not_rewritten(question, answer):
    assert wrong_sum(answer, question) and recalculated(answer, question) is None


NUMBERS = st.sampled_from(["0", "15", "15.5", "31", "46", "225", "230", "1,000", "9" * 40, ".5"])
STEPS = st.tuples(NUMBERS, st.sampled_from([" + ", " - ", " * ", " / ", "% * "]), NUMBERS)
LINES = st.tuples(STEPS.map("".join), st.sampled_from([" = ", " ≈ ", " is "]), NUMBERS)


@given(st.lists(LINES.map("".join), max_size=3).map("\n".join))
def test_what_it_returns_is_sound(answer):
    text = recalculated(answer, "15, 15.5")
    assert text is None or (text != answer and wrong_sum(text, "") is None)
