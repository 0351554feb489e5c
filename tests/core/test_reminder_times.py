from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from router_core.reminders.phrases import (
    asks_for_a_reminder,
    looks_like_a_time,
    read_answer,
    read_request,
)
from router_core.reminders.timing import Problem, timing_of

BERLIN = ZoneInfo("Europe/Berlin")
WEDNESDAY = "2027-01-13 15:00"


def timing(request, now=WEDNESDAY):
    moment = datetime.fromisoformat(now).replace(tzinfo=BERLIN).astimezone(UTC)
    return timing_of(request.when, moment, BERLIN)


def shown(moment):
    return f"{moment.astimezone(BERLIN):%Y-%m-%d %H:%M}".removeprefix("2027-")


def table(text):
    return [[cell.strip() for cell in line.split("|")] for line in text.strip().splitlines()]


TIMES = """
01-13 15:20 | через двадцать минут | минут через 20 | in 20 minutes | in 20m | на 20 минут
01-13 15:20 | через минут 20 | через минут двадцать | где-то через 20 минут | через минут 20-30
01-13 15:20 | через 20-30 минут | in around 20 minutes | in 20 minutes or so | минут так через 20
01-13 16:30 | in 1h30m | in 1h30 | через 1ч30м | через 1ч 30мин | через час тридцать
01-13 16:30 | через часа полтора | часа через полтора
01-13 17:00 | через часа 2 | через часика два | часам к пяти | около пяти | at 5ish
01-13 17:30 | в 1730 | в районе 17:30
01-14 10:00 | завтра часов в 10 | завтра где-то в 10 | завтра около 10 | завтра примерно в 10
01-14 10:00 | завтра, где-то часов в десять | завтра в 10 примерно | где-то завтра около десяти
01-14 10:00 | tomorrow around 10 | tomorrow at around 10 | tomorrow at about 10
01-16 15:00 | через дня три | дня через три
01-27 15:00 | через недели две
01-13 15:30 | через полчаса | in half an hour | в половине четвёртого | at half past three
01-13 16:00 | через час | in an hour | в 4 | в 4 часа дня | at four o'clock
01-13 16:00 | в шестнадцать ноль ноль
01-13 16:30 | через полтора часа | in an hour and a half | через 1 час 30 минут | in 1.5 hours
01-13 17:00 | через 2 часа | через пару часов | at 5pm | at 5 p.m. | today at 5 | к пяти
01-13 19:00 | вечером | this evening | сегодня в 19 | в 7 часов вечера
01-13 20:45 | без четверти девять | at a quarter to nine | в восемь сорок пять | at eight forty-five
01-13 21:00 | в 9 | в девять | at nine | в 9 вечера | сегодня вечером в 9 | tonight | tonight at 9
01-14 00:00 | в полночь | at midnight | в 12 ночи | сегодня в 00:00 | at 12 am
01-14 01:00 | tonight at 1 | в час ночи | сегодня ночью в 1
01-14 09:00 | завтра в 9 | в 9 завтра | в 09:00 | в 9 утра | tomorrow morning | на завтра на 9
01-14 10:30 | завтра в 10.30 | завтра 10:30 | завтра в 10 30 | завтра в пол-одиннадцатого
01-14 12:00 | noon | at noon | в полдень | в 12 | tomorrow at 12pm | завтра в 12 дня
01-14 14:00 | в 2 | завтра в два | tomorrow afternoon | завтра днём
01-15 09:00 | послезавтра утром | the day after tomorrow | в пятницу | on Friday | в эту пятницу
01-15 18:30 | в пятницу в 18:30 | Friday evening at 6:30 | через 2 дня в 18.30 | пт 18:30
01-16 09:00 | на выходных | this weekend | в субботу, 16 января
01-18 09:00 | в следующий понедельник | next Monday
01-20 09:00 | в среду | в среду в 9 | next week | on the 20th | 20 числа | двадцатого числа
01-20 15:00 | через неделю | in a week
01-22 09:00 | next Friday | на следующей неделе в пятницу | через неделю в пятницу
01-25 09:00 | 25 января | двадцать пятого января | 25-го января | on the 25th of January | 1/25
01-31 09:00 | в конце месяца | at the end of the month
02-13 15:00 | через месяц | in a month
03-03 09:00 | on March 3rd | on March third | 3 mar 2027 | 2027-03-03 | 3.03.27 | 3 марта 2027 года
03-15 10:00 | 15.03 в 10 | в 10 15 марта | 15/03 at 10 | March 15 at 10am
2028-01-05 09:00 | 5 января
2028-02-29 09:00 | 29 февраля
"""


@pytest.mark.parametrize("row", table(TIMES), ids=lambda row: row[0])
def test_a_time_is_read_before_the_subject(row):
    due, *phrases = row
    for phrase in phrases:
        request = read_request(f"{phrase} Проверить Бэкап")
        assert (shown(timing(request).due), request.subject) == (due, "Проверить Бэкап"), phrase


SUBJECTS = """
напомни завтра в 9 купить 2 литра молока | 01-14 09:00 | купить 2 литра молока
Завтра в 9 напомни мне, пожалуйста, про врача | 01-14 09:00 | про врача
напомни позвонить маме завтра в девять | 01-14 09:00 | позвонить маме
напомни завтра позвонить маме в 11. | 01-14 11:00 | позвонить маме
напомни позвонить в пятницу в 10 маме | 01-15 10:00 | позвонить маме
напомни завтра в 9, что встреча в 15:00 | 01-14 09:00 | встреча в 15:00
напомни в 18 купить билеты на завтра | 01-13 18:00 | купить билеты на завтра
напомни завтра обновить ubuntu 24.04 | 01-14 09:00 | обновить ubuntu 24.04
напомни завтра в 2 магазина зайти | 01-14 09:00 | в 2 магазина зайти
поставь напоминание на 10.30: вынести мусор | 01-13 22:30 | вынести мусор
Завтра к врачу, напомни в 8 | 01-14 08:00 | Завтра к врачу
remind me to check port 8080 at 5pm | 01-13 17:00 | check port 8080
Can you remind me in 20 minutes to take 2 pills? | 01-13 15:20 | take 2 pills
remind me tomorrow to look at 3 servers | 01-14 09:00 | look at 3 servers
remind me tomorrow about the meeting at 3 | 01-14 09:00 | about the meeting at 3
remind me to send the weekly report on Friday, please | 01-15 09:00 | send the weekly report
remind me at 5 to prepare Monday's talk | 01-13 17:00 | prepare Monday's talk
every Monday at 10 remind me to water the plants | 01-18 10:00 | water the plants
remind me to sit in the sun tomorrow at 10 | 01-14 10:00 | sit in the sun
напомни завтра в 9 с 3 ключами прийти | 01-14 09:00 | с 3 ключами прийти
Set a reminder for tomorrow at 7 to run | 01-14 07:00 | run
remind me tomorrow about 10 to call | 01-14 10:00 | call
remind me tomorrow about 10 invoices | 01-14 09:00 | about 10 invoices
remind me at 1730 to leave | 01-13 17:30 | leave
remind me tomorrow at 0530 to leave | 01-14 05:30 | leave
remind me in 1h30m to flip it | 01-13 16:30 | flip it
напомни часов в 10 позвонить | 01-13 22:00 | позвонить
напомни через час 20 отжиманий | 01-13 16:00 | 20 отжиманий
напомни через день 2 таблетки выпить | 01-14 15:00 | 2 таблетки выпить
напомни завтра зайти в 305 | 01-14 09:00 | зайти в 305
напомни таблетки в 9 | 01-13 21:00 | таблетки
поставь таймер на 10 минут | 01-13 15:10 |
поставь таймер на 2 часа | 01-13 17:00 |
засеки полчаса | 01-13 15:30 |
set a timer for 10 minutes | 01-13 15:10 |
Set a 10-minute timer for the pasta | 01-13 15:10 | for the pasta
разбуди меня завтра в 7 | 01-14 07:00 |
завтра в 5 разбуди меня | 01-14 05:00 |
поставь будильник на 6:30 | 01-14 06:30 |
can you wake me up at 7? | 01-14 07:00 |
wake me in 20 minutes | 01-13 15:20 |
"""


@pytest.mark.parametrize(("text", "due", "subject"), table(SUBJECTS))
def test_the_subject_keeps_its_own_numbers_and_days(text, due, subject):
    request = read_request(text)
    assert asks_for_a_reminder(text)
    assert (shown(timing(request).due), request.subject) == (due, subject)


REPEATS = """
01-14 08:00, 01-15 08:00, 01-16 08:00 | every day at 8 | каждый день в 8 | каждое утро в 8
01-14 07:30, 01-15 07:30, 01-18 07:30 | по будням в 7:30 | every weekday at 7:30
01-14 07:30, 01-15 07:30, 01-18 07:30 | с понедельника по пятницу в 7:30 | on weekdays at 7:30
01-13 21:00, 01-14 21:00, 01-15 21:00 | every weeknight at 9 | on weeknights
01-16 11:00, 01-17 11:00, 01-23 11:00 | every weekend at 11 | по выходным в 11 | on weekends at 11
01-14 10:00, 01-18 10:00, 01-21 10:00 | every Monday and Thursday at 10 | по пн и чт в 10
01-18 09:00, 01-25 09:00, 02-01 09:00 | по понедельникам | каждый понедельник | on Mondays
01-18 09:00, 02-01 09:00, 02-15 09:00 | every other Monday | раз в две недели в понедельник
01-13 18:00, 01-13 21:00, 01-14 00:00 | every 3 hours | каждые три часа | каждые часа три
01-13 15:30, 01-13 16:00, 01-13 16:30 | каждые полчаса | every 30 minutes
01-13 19:00, 01-15 19:00, 01-17 19:00 | every other day at 7pm | раз в 2 дня вечером
01-31 09:00, 02-28 09:00, 03-31 09:00 | every month on the 31st | 31 числа каждого месяца
01-31 09:00, 02-28 09:00, 03-31 09:00 | on the last day of every month | каждое 31 число
03-08 09:00, 2028-03-08 09:00, 2029-03-08 09:00 | every year on March 8 | каждое 8 марта
2028-02-29 09:00, 2029-02-28 09:00, 2030-02-28 09:00 | ежегодно 29 февраля
"""


def first_three(text, now=WEDNESDAY):
    found = timing(read_request(text), now)
    second = found.repeat.after(found.due, BERLIN)
    return ", ".join(map(shown, (found.due, second, found.repeat.after(second, BERLIN))))


@pytest.mark.parametrize("row", table(REPEATS), ids=lambda row: row[1])
def test_repeats(row):
    for phrase in row[1:]:
        assert (first_three(phrase), read_request(phrase).subject) == (row[0], ""), phrase


def test_the_wall_clock_is_kept_across_daylight_saving():
    eve = "2027-03-27 01:00"
    assert first_three("daily at 9", eve) == "03-27 09:00, 03-28 09:00, 03-29 09:00"
    assert first_three("daily at 02:30", eve) == "03-27 02:30, 03-28 03:30, 03-29 02:30"
    assert first_three("daily at 02:30", "2027-10-30 12:00").startswith("10-31 02:30, 11-01 02:30")
    assert shown(timing(read_request("in a week"), eve).due) == "04-03 01:00"
    assert shown(timing(read_request("in 2 hours"), "2027-03-28 01:00").due) == "03-28 04:00"


@pytest.mark.parametrize(
    ("now", "text", "due"),
    [
        ("08:00", "в 9", "01-13 09:00"),
        ("22:00", "в 9", "01-14 09:00"),
        ("00:30", "at 2", "01-13 02:00"),
        ("08:00", "в среду в 9", "01-13 09:00"),
    ],
)
def test_a_bare_hour_is_the_next_that_a_person_would_mean(now, text, due):
    assert shown(timing(read_request(text), f"2027-01-13 {now}").due) == due


PROBLEMS = """
no_time | call mum | сегодня купить 2 литра молока | upgrade to python 3.12 | book it for Friday
no_time | завтра за час до встречи | через минут | завтра в 10:3 позвонить | в 2030 продлить паспорт
past | сегодня в 9 утра | вчера в 10 | 13 января в 10:00 утра | 01.01.2020 | in 0 minutes
impossible | 31 февраля | 30.02 в 10 | February 29, 2027 | завтра в 25:00 | в 9:75 | 32 числа
unclear | в 9 и в 21 | в пятницу 25 января | on 3/4 | every first Monday | завтра в 9 по Москве
unclear | every hour from 9 to 18 | каждый день кроме субботы | every day at 9 until Friday
unclear | every 2 hours on weekdays | daily at 9 for 7 days
too_often | every minute | каждые 10 секунд | every 0 days
too_far | через 9999 лет | 1 января 2099 | every 50 years
"""


@pytest.mark.parametrize("row", table(PROBLEMS), ids=lambda row: row[1])
def test_nothing_is_guessed(row):
    for text in row[1:]:
        assert timing(read_request(text)) is Problem(row[0]), text


def test_an_answer_completes_the_request():
    for answer, due in (
        ("9", "01-13 21:00"),
        ("20 минут", "01-13 15:20"),
        ("Завтра", "01-14 09:00"),
    ):
        request = read_answer(read_request("напомни сегодня купить хлеб"), answer)
        assert (shown(timing(request).due), request.subject) == (due, "купить хлеб")
    assert read_answer(read_request("call mum"), "what is the weather tomorrow") is None


@pytest.mark.parametrize(
    ("text", "answer", "due", "subject"),
    [
        ("remind me in 10 to stir", "10 minutes", "01-13 15:10", "stir"),
        ("напомни завтра в 10:3 позвонить", "давай в 10:30", "01-14 10:30", "позвонить"),
        ("поставь таймер", "2 часа", "01-13 17:00", ""),
        ("разбуди меня", "в 6", "01-14 06:00", ""),
    ],
)
def test_a_time_that_cannot_be_read_is_asked_for(text, answer, due, subject):
    assert asks_for_a_reminder(text) and timing(read_request(text)) is Problem.NO_TIME
    request = read_answer(read_request(text), answer)
    assert (shown(timing(request).due), request.subject) == (due, subject)


def test_a_bad_time_is_told_from_another_subject():
    times = "after lunch | завтра после работы | 25 | half six | попозже | в марте | in a bit"
    others = "never mind | I bought 3 disks | погода на завтра | завтра еду в Москву | 2+2 | 👍"
    assert [text for text in table(times)[0] if not looks_like_a_time(text)] == []
    assert [text for text in table(others)[0] if looks_like_a_time(text)] == []


def test_waking_somebody_else_or_setting_an_alarm_is_a_task():
    for task in ("разбудить детей", "поставить будильник", "set a timer"):
        assert read_request(f"в 22 {task}").subject == task


def test_this_is_no_subject():
    for text in ("напомни об этом завтра в 9", "remind me about this", "напомни завтра про это"):
        assert asks_for_a_reminder(text) and read_request(text).has_no_subject, text
    assert not read_request("remind me about this bug at 9").has_no_subject


ORDERS = """
remind me in a few minutes to stir
remind me after lunch to call Bob | remind me at half six to go | напомни попозже про чай
remind me to call mum | напомни купить хлеб | поставь напоминание | напомни маме позвонить
Стрелка, можешь напомнить завтра про врача? | напоминай по будням пить воду | напомни через час
remind me to ask what he said | remind me tomorrow how the pie turned out | напомни, что в 9 врач
напомни, завтра в 9 проверить, как прошёл бэкап | напомни в январе продлить домен
напомни про врача завтра в 9 | please remind me about the dentist on Friday | напомни мне, в 9 врач
"""
QUESTIONS = """
напомни в двух словах суть теоремы | remind me in python the way to sort a list
напомни синтаксис cron для запуска каждые 5 минут | remind me the opening hours on Sunday
напомни команду чтобы запускать скрипт каждый день в 3 ночи | напомни праздник 8 марта
remind me of the opening hours on Sunday | напомни через какой порт подключаться
set a timer for 10 minutes in JavaScript | поставь таймер systemd на каждые 5 минут | timer
будильник в 7 не сработал | wake me up when September ends | stop the systemd timer
delete the reminders table | удали напоминания на айфоне | change my code for reminders
напомни, как мы чинили zfs в марте | remind me what the NAS address is | напомни пароль от роутера
how do I run a cron job every Monday at 10 | напомни, что мы решили в пятницу | remind me
напомни, что у меня завтра | напомни, завтра какая погода | напомни команду удалить контейнер
how do I set a reminder on my phone | translate: remind me at 9 to go | напомни подсеть гостей
remind me how to restart nginx | напомни стоимость диска | напомни расписание на завтра
напомни вчера о чём говорили | remind me of the plan we made on Monday | that reminds me of Friday
remind me the cron syntax for every Monday at 10 | напомни в какой папке искать
напомни во сколько завтра встреча | create a reminder app in Python | напомни столицу Австралии
"""


def test_an_order_is_told_from_a_question():
    assert [text for row in table(ORDERS) for text in row if not asks_for_a_reminder(text)] == []
    assert [text for row in table(QUESTIONS) for text in row if asks_for_a_reminder(text)] == []


WORDS = sorted(set((TIMES + REPEATS + PROBLEMS + ORDERS).split()) | {"İ", "ſix", "٣", "0", "99"})


@settings(max_examples=150)
@given(st.lists(st.sampled_from(WORDS), max_size=6).map(" ".join))
def test_any_words_give_a_future_time_or_a_reason(text):
    asks_for_a_reminder(text)
    found = timing(read_request(text))
    assert isinstance(found, Problem) or found.due > datetime(2027, 1, 13, 14, tzinfo=UTC)
