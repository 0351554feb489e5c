import time
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from router_core.reminders.phrases import MAX_CHARS, read_request, read_time
from router_core.reminders.timing import Problem, moved
from tests.core.test_reminder_times import BERLIN, first_three, shown, table, timing

NOW = datetime(2027, 1, 13, 14, tzinfo=UTC)

TIMES = """
01-27 15:00 | two weeks from now | in a fortnight | 2 weeks from today | in a fortnight's time
01-20 15:00 | a week today | in a week's time | in a week from now
01-17 09:00 | 3 days from tomorrow | через 3 дня после 14 января | a week from 10 January
01-21 09:00 | a week tomorrow | за день до следующей пятницы
01-22 09:00 | a week from Friday at 9 | через неделю в пятницу | через неделю после пятницы
01-25 09:00 | a week from Monday | a week on Monday
01-18 09:00 | in a week on Monday
01-13 17:00 | in 2 hours' time | 2 hours from now | today 17:00 | 17:00:00 | 5 oclock
04-03 09:00 | a month from 3 March | за месяц до 3 мая
01-29 09:00 | Friday after next | on the Friday after next | the week after next on Friday
01-27 09:00 | the week after next
01-13 16:45 | 15 minutes before 5pm | 15 minutes before 5 | за 15 минут до пяти
01-14 14:00 | an hour before 15:00 tomorrow | завтра за час до 15:00 | завтра в 15:00 за час
01-14 14:00 | tomorrow at 3pm, an hour before | at 3pm tomorrow an hour earlier
03-19 09:00 | 1 day before 20 March | the day before March 20 | за сутки до 20 марта
03-18 09:00 | за 2 дня до 20 марта | 20 марта, за два дня
03-27 09:00 | 2 days before 29 March
01-14 12:30 | half an hour after noon | через полчаса после полудня
01-13 16:00 | 2 hours after 2pm | in sixty minutes | через шестьдесят минут
01-13 23:00 | an hour before midnight | за час до полуночи
01-13 16:30 | in 1 hour 30 minutes | in ninety minutes | через девяносто минут
01-13 16:15 | in seventy-five minutes
01-13 15:01 | in 90 seconds
01-13 15:04 | in 4 and a half minutes
01-18 07:30 | Monday 07:30
03-12 09:00 | 2027-03-12 09:00 | 2027-03-12T09:00 | 2027-03-12T09:00:00 | March 12 9:00 am
01-14 09:00 | tomorrow 9:00
01-14 08:00 | every day 8:00
01-14 06:30 | six thirty am
01-14 06:23 | six twenty-three am
01-14 07:00 | 7 a m | 7 a. m.
01-13 19:30 | в семь тридцать
01-14 06:00 | на 6 утра
"""


@pytest.mark.parametrize("row", table(TIMES), ids=lambda row: row[1])
def test_a_time_is_read_alone_and_before_a_subject(row):
    for phrase in row[1:]:
        request = read_request(f"{phrase} to stretch")
        assert (shown(timing(request).due), request.subject) == (row[0], "stretch"), phrase
        assert read_time(phrase) == request.when, phrase


@pytest.mark.parametrize(
    ("text", "shift"),
    [
        ("an hour before", -3600),
        ("30 minutes earlier", -1800),
        ("2 hours later", 7200),
        ("за час", -3600),
        ("на час раньше", -3600),
        ("на полчаса позже", 1800),
        ("позже на 2 дня", 172800),
        ("remind me an hour before the meeting", -3600),
        ("remind me to call Bob 10 minutes after the match", 600),
        ("напомни завтра за час до встречи", -3600),
        ("напомни через час после ужина", 3600),
    ],
)
def test_an_offset_with_no_hour_is_kept_and_asks_for_one(text, shift):
    request = read_request(text)
    assert (request.when.shift, timing(request)) == (shift, Problem.NO_TIME)


SUBJECTS = """
remind me at 5 to eat 30 minutes before dinner | 01-13 17:00 | eat 30 minutes before dinner
напомни в 18 выйти на 10 минут раньше | 01-13 18:00 | выйти на 10 минут раньше
напомни заплатить за месяц в 18 | 01-13 18:00 | заплатить за месяц
напомни в 18 за месяц заплатить | 01-13 18:00 | за месяц заплатить
напомни пробежать круг за 30 минут в 18 | 01-13 18:00 | пробежать круг за 30 минут
напомни через 2 дня после обеда позвонить | 01-15 14:00 | позвонить
remind me an hour before the meeting at 6pm | 01-13 17:00 | the meeting
напомни за час до созвона в 18:00 | 01-13 17:00 | созвона
"""


@pytest.mark.parametrize(("text", "due", "subject"), table(SUBJECTS))
def test_an_offset_is_told_from_the_tasks_own_words(text, due, subject):
    request = read_request(text)
    assert (shown(timing(request).due), request.subject) == (due, subject)


def test_an_offset_that_cannot_be_kept_is_refused():
    for text, problem in (
        ("an hour before 15:30", Problem.PAST),
        ("за 2 дня до 14 января", Problem.PAST),
        ("9999 years before 5pm", Problem.TOO_FAR),
        ("every 2 hours from 9", Problem.UNCLEAR),
        ("2 days before the 1st of every month", Problem.UNCLEAR),
        ("2027-03-12T09:00+03:00", Problem.UNCLEAR),
    ):
        assert timing(read_request(text)) is problem, text


def test_an_offset_moves_a_whole_series():
    assert first_three("every Monday an hour before 00:30").startswith("01-17 23:30, 01-24 23:30")
    assert first_three("ежегодно за день до 8 марта").startswith("03-07 09:00, 2028-03-07 09:00")


MOVES = """
Friday at 10 | на час раньше | 01-15 09:00
27 March at 10 | a day later | 03-28 10:00
Friday at 10 | 11 | 01-15 11:00
Friday at 18 | 7 | 01-15 19:00
Friday at 7am | 5 | 01-15 05:00
Friday at 18 | 7am | 01-15 07:00
Friday at 18 | an hour before 5pm | 01-15 16:00
today at 15:30 | 10 | 01-13 22:00
today at 16 | 2 | past
today at 16 | 2 hours earlier | past
Friday at 5am | Monday | 01-18 05:00
Friday at 18 | in 20 minutes | 01-13 15:20
Friday at 18 | tomorrow at 7 | 01-14 07:00
Friday at 18 | 25:00 | impossible
Friday at 18 | every Monday | 01-18 18:00, 01-25 18:00
every Monday at 10 | 11 | 01-18 11:00, 01-25 11:00
every Monday at 10 | 30 minutes later | 01-18 10:30, 01-25 10:30
every Monday at 10 | Friday | 01-15 10:00
every day at 16 | 2 | 01-14 14:00, 01-15 14:00
every day at 8 | 6pm | 01-14 18:00, 01-15 18:00
every 3 hours | 17:00 | 01-13 17:00, 01-13 20:00
"""


@pytest.mark.parametrize(("old", "change", "expected"), table(MOVES))
def test_a_move_keeps_what_it_does_not_name(old, change, expected):
    before = timing(read_request(old))
    found = moved(read_time(change), before.due, before.repeat, NOW, BERLIN)
    if isinstance(found, Problem):
        assert found == expected
    else:
        then = [found.repeat.after(found.due, BERLIN)] if found.repeat else []
        assert ", ".join(map(shown, [found.due, *then])) == expected


WORDS = sorted({*(TIMES + MOVES).split(), "9999", "0", "years", "weeks"})


@settings(max_examples=150)
@given(st.lists(st.sampled_from(WORDS), max_size=6).map(" ".join))
def test_any_words_move_it_to_the_future_or_give_a_reason(text):
    before = timing(read_request("every Monday at 10"))
    found = moved(read_request(text).when, before.due, before.repeat, NOW, BERLIN)
    assert isinstance(found, Problem) or found.due > NOW


@pytest.mark.parametrize("piece", ["1 hour ", "за час ", "at 5 x 1h before ", "1", "a week from "])
def test_a_long_text_is_read_quickly(piece):
    start = time.process_time()
    read_request((piece * MAX_CHARS)[:MAX_CHARS])
    assert time.process_time() - start < 1
