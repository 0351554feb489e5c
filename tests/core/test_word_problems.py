import json

import pytest

from bot.app import open_app
from bot.locales import Texts
from bot.reports.turns import notes
from router_core.settings import load_settings
from router_core.types import Fault, FaultKind, Verdict
from router_core.verify.word_problems import lacks_working, read_calculation
from tests.doubles.ollama import Answer
from tests.helpers import turn_of

WAGE = "Ann works 37.5 hours a week at $23.40 an hour. How much does she earn in 46 weeks?"


def stating(expression):
    return json.dumps({"calculation": expression})


async def test_a_bare_result_that_the_calculator_contradicts_is_flagged_and_kept(app, models):
    models.script("She earns $3,890.", stating("37.5 * 23.40 * 46"))

    turn = await turn_of(app, WAGE)

    assert (turn.answer, turn.trace.verdict) == ("She earns $3,890.", Verdict.FLAGGED)
    assert all("37.5 × 23.40 × 46 = 40365" in notes(turn, Texts(x))[0] for x in ("en", "ru"))
    answered, checked = models.requests
    assert checked["model"] == answered["model"] and checked["messages"][:2] == answered["messages"]


async def test_a_message_that_wants_the_calculator_need_not_ask_how_much(app, models):
    models.script("You would earn 39720 dollars.", stating("37.5 * 23.40 * 46"))
    turn = await turn_of(
        app, "I work 37.5 hours a week at $23.40 an hour. What do I earn in 46 weeks?"
    )
    assert turn.trace.verdict is Verdict.FLAGGED


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        (stating("37.5 * 23.40 * 46"), Verdict.OK),
        (stating("40365"), Verdict.UNAVAILABLE),
        (stating("46 / (1 - 1)"), Verdict.UNAVAILABLE),
        ("It looks right to me.", Verdict.UNAVAILABLE),
        (Answer("{", end="error"), Verdict.UNAVAILABLE),
    ],
)
async def test_only_a_calculation_confirms_a_bare_result(app, models, reply, verdict):
    models.script("She earns $40,365.", reply)
    assert (await turn_of(app, WAGE)).trace.verdict is verdict


@pytest.mark.parametrize(
    ("mode", "question", "answer"),
    [
        ("checks", WAGE, "She earns $3,890."),
        ("review", WAGE, "37.5 × 23.40 × 46 = 40,365."),
        ("review", "Who won in 1998 and 2002?", "France by 3 goals, then Brazil."),
    ],
)
async def test_other_answers_cost_no_call(models, configure, mode, question, answer):
    configure(verifier=mode)
    models.script(answer)
    async with open_app(load_settings()) as app:
        assert (await turn_of(app, question)).trace.verdict is Verdict.OK
    assert len(models.requests) == 1


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("How many hosts can I have in 10.0.0.0/24 at home, in all?", "There are 254."),
        ("How much time do I have if I work from 10:30 to 11:15?", "45 minutes."),
        ("How many days are there in 1 year, if it is a common one?", "365."),
        (WAGE, "That depends on whether all 46 weeks are paid."),
    ],
)
def test_names_times_and_lone_numbers_make_no_word_problem(question, answer):
    assert not lacks_working(answer, question)


def test_a_result_may_be_rounded_or_in_per_cent():
    for answer in ("Нужно 4 автобуса.", "Выйдет 3,6.", "It is 359.5%.", "3 full ones."):
        assert read_calculation(stating("151 / 42"), answer) == ()
    fault = Fault(FaultKind.RESULT, "1,5 × 3 = 4,5")
    assert read_calculation(stating("1.5 * 3"), "Выйдет 6 кг.") == (fault,)


@pytest.mark.parametrize(
    ("expression", "right", "wrong"),
    [
        ("3 * 45", "Это 2 часа 15 минут.", "Это 2 часа 35 минут."),
        ("135 / 60", "2 h 15 min.", "4 h 15 min."),
        ("50000 * 24", "Выйдет 1,2 млн.", "Выйдет 1,4 млн."),
        ("6 * 250", "You need 1.5 litres.", "You need 1.8 litres."),
        ("7 * 500", "За 1 неделю 3500р.", "За 1 неделю 3700р."),
        ("37.5 * 23.4 * 46", "About $40,000.", "About $39,000."),
    ],
)
def test_a_result_may_be_in_other_units_or_a_round_figure(expression, right, wrong):
    assert read_calculation(stating(expression), right) == ()
    assert read_calculation(stating(expression), wrong)
