"""The ways to say a time, in Russian and English, each with what it tells about it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

from router_core.text.months import MONTH_IN_A_DATE, day_and_month
from router_core.types.recurrence import SECONDS, Unit

Part = Literal["morning", "afternoon", "evening", "night"]
_Key = TypeVar("_Key")
_Found = re.Match[str]


@dataclass(frozen=True)
class When:
    """What was said, before any calendar is consulted."""

    clock: tuple[int, int] | None = None
    half: Literal["am", "pm", "exact"] | None = None
    part: Part | None = None
    days_ahead: int | None = None
    delay: tuple[int, int, int] | None = None
    """Months, days and seconds."""
    shift: int | None = None
    """Signed seconds from the named time: -3600 in "an hour before 5pm"."""
    shift_months: int | None = None
    """Months have no fixed length. `shift` is set along with them, if only to zero."""
    date: tuple[int, int] | None = None
    """The day and the month."""
    year: int | None = None
    month_day: int | None = None
    weekdays: tuple[int, ...] | None = None
    next: Literal["week", "month"] | None = None
    period: tuple[Unit, int] | None = None
    recurs: bool | None = None
    """True for "every Monday" or "every morning", which repeat but name no period."""
    unclear: bool | None = None
    unread: bool | None = None
    """A time was named in a way that no rule reads, as in "tomorrow at 9:3"."""

    @property
    def said(self) -> set[str]:
        return {name for name, value in vars(self).items() if value is not None}

    def __or__(self, other: "When") -> "When":
        added = {name: getattr(other, name) for name in other.said}
        if any(getattr(self, name) not in (None, value) for name, value in added.items()):
            added["unclear"] = True
        return replace(self, **added)


TIME_OF_DAY = {"clock", "half", "part"}
SHIFT = {"shift", "shift_months"}
POLITE = (
    r"(?:(?:please|pls|and|also|ok|okay|hey|hi|btw|strelka|пожалуйста|плиз|и|а|ещ[её]|кстати"
    r"|слушай|привет|стрелка)\b[,!\s]{0,4}){0,4}"
)
HEDGE = (
    "(?:где[- ]то|примерно|приблизительно|ориентировочно|ровно|approximately|roughly|sometime"
    "|exactly)"
)
# What may follow a number that is a time, and seldom follows one that counts something.
THEN_THE_TASK = r"(?:to|that|about|про|об?|что|чтобы|\w+(?:ть|ться|[йзс]ти|чь))\b"

_UNITS: dict[Unit | Literal["second"], str] = {
    "second": "sec(?:ond)?s?|сек(?:унд[уы]?)?|(?<=\\d)[sс]",
    "minute": r"min(?:ute)?s?|мин(?:ут(?:[уы]|к[уи]|ок)?)?|(?<=\d)[mм]",
    "hour": r"h(?:ou)?rs?|час(?:ик)?(?:а|ов)?|ч|(?<=\d)h",
    "day": r"days?|день|дн(?:я|ей)|сут(?:ки|ок)|(?<=\d)d",
    "week": "weeks?|недел(?:[юиь]|ьку)",
    "month": "months?|месяц(?:а|ев)?",
    "year": "years?|года?|лет",
}
_ADVERBS: dict[Unit, str] = {
    "hour": "hourly|ежечасно",
    "day": "daily|everyday|ежедневно",
    "week": "weekly|еженедельно",
    "month": "monthly|ежемесячно",
    "year": "yearly|annually|ежегодно",
}
_WEEKDAYS = {
    (0, 1, 2, 3, 4): "mon(?:day)?(?: to | through |-)fri(?:day)?|с понедельника по пятницу"
    "|(?:week|work|working )days?|week ?nights?|будням|будни"
    "|(?:будн|рабоч)и[йем] (?:день|дни|дням)",
    (5, 6): "weekends?|выходны[емхй](?: дням)?",
    (0,): "mon(?:days?)?|понедельник(?:ам)?|пн",
    (1,): "tue(?:s|sdays?)?|вторник(?:ам)?|вт",
    (2,): "wed(?:nesdays?)?|сред(?:[ау]|ам)|ср",
    (3,): "thu(?:rs?|rsdays?)?|четверг(?:ам)?|чт",
    (4,): "fri(?:days?)?|пятниц(?:[ау]|ам)|пт",
    (5,): "sat(?:urdays?)?|суббот(?:[ау]|ам)|сб",
    (6,): "sundays?|(?<!the )sun|воскресень(?:е|ям)|вс",
}
_DAYS_AHEAD = {
    2: "(?:the )?day after tomorrow|после ?завтра",
    1: "tomorrow|tmrw?|завтра",
    0: "today|сегодня",
    -1: "yesterday|вчера",
    -2: "позавчера",
}
_PARTS: dict[Part, str] = {
    "morning": "mornings?|утр(?:[оа]|ом|ам)",
    "afternoon": "afternoons?|дн(?:ем|я)|обед|после обеда",
    "evening": "evenings?|вечер(?:а|ом|ам)?",
    "night": "(?:to)?nights?|ноч(?:[ьи]|ью|ам)",
}
_UNIT, _WEEKDAY = (f"(?:{'|'.join(table.values())})" for table in (_UNITS, _WEEKDAYS))
_MONTH = f"(?P<month>{MONTH_IN_A_DATE})"
_YEAR = r"(?:,? (?P<year>20\d\d)(?: года?| г\.?)?)?"
_EACH = "(?:every|each|кажд(?:ый|ую|ое|ые|ого))"
_ON = "(?:(?:on|for|во?|на) )?"
_ON_OR_EACH = f"(?:(?P<each>{_EACH}) |{_ON})"
_ABOUT = f"(?:(?:about|around|like|около|{HEDGE}) |~)"
_AT = (
    "(?:(?:at|for|во?|к|на|around(?: about)?|около|в районе"
    rf"|(?<!\d )час(?:ик)?(?:ов|а|ам) (?:так )?[вк]) {_ABOUT}?"
    r"|about (?=\d[\d:.]{0,4}(?: ?[ap]m| o'?clock)?(?:$| to | that | \0)))"
)
_AMOUNT = rf"(?:(\d{{1,4}}(?:[.,]\d)?|an?)( and a half| с половиной)? ?)?({_UNIT})(?![^\W\d])"
_IN = f"(?:in|after|через|спустя) {_ABOUT}?"
# These need a number. In Russian it may follow them, to say "about": "через минут 20".
_SEVERAL = (
    "(?:секунды?|минут(?:ы|ки|ок)?|мин|час(?:ик)?(?:а|ов)|дн(?:я|ей)|суток|недел[иь]|месяц(?:а|ев)"
    "|года|лет)"
)
_SO_MANY = r"(?:так )?(?P<count>\d{1,3}(?:\.5)?)(?:-\d\d?)?"
_ALONE = rf"(?=[,.!?]|$| \0| {THEN_THE_TASK})"
_HALF = r"(?: ?(?P<half>[ap])\.? ?m\b\.?| (?P<part>утра|дня|вечера|ночи))?"
_COUNTED = (
    rf"(?! (?:{_UNIT}|%|раза?|шт|словах|(?:магазин|кабинет|класс|мест|подъезд|этаж|человек)\w*)\b)"
)
_PART = "(?:morning|afternoon|evening|night)"
_MORE = rf"(?:,? ?(?:and |и )?(?=\d){_AMOUNT}){{0,2}}"
_LENGTH = rf"(?P<all>(?!{_SEVERAL}\b){_AMOUNT}{_MORE})"
# In English it needs a number, and "every 2 hours from 9" is a period.
_COUNTED_LENGTH = rf"(?<!every )(?<!once )(?<!for )(?:in )?{_ABOUT}?(?=\d|an? ){_LENGTH}"
_DAY_OR_HOUR = (
    rf"(?:\d\S*|{_WEEKDAY}|{MONTH_IN_A_DATE}|{'|'.join(_DAYS_AHEAD.values())}"
    "|noon|midday|midnight|tonight|полдень|полночь)"
)
_TIME_WORD = (
    rf"{_DAY_OR_HOUR}|{_UNIT}|{'|'.join(_PARTS.values())}|[ap]\.?m\.?|o'?clock"
    "|on|in|the|of|this|next|every|во?|числа"
)
_BARE_HOUR = rf"(?: (?P<hour>\d\d?)(?:{_ALONE}|(?= (?:on|today|tomorrow|в|сегодня|завтра)\b)))?"
_EARLIER = r"before|earl|prior|ahead|advance|\bза\b|раньше"
_OF_WEEKDAYS = "понедельника вторника среды четверга пятницы субботы воскресенья"


def _which(table: dict[_Key, str], word: str) -> _Key:
    # The digit is for the units of one letter, which count only after one.
    return next(key for key, each in table.items() if re.fullmatch(f"0(?:{each})", f"0{word}"))


def _amounts(text: str) -> Iterator[tuple[float, Unit]]:
    for number, half, word in re.findall(_AMOUNT, text):
        count = float(number.replace(",", ".") if number[:1].isdigit() else 1) + (
            0.5 if half else 0
        )
        unit = _which(_UNITS, word)
        yield (count / 60, "minute") if unit == "second" else (count, unit)


def _delay(text: str) -> When:
    months = days = seconds = 0.0
    for count, unit in _amounts(text):
        if unit in ("month", "year"):
            months += count * (12 if unit == "year" else 1)
        elif unit in ("day", "week"):
            days += count * (7 if unit == "week" else 1)
        else:
            seconds += count * SECONDS[unit]
    days += round(months % 1 * 30)
    return When(delay=(int(months), int(days), round(seconds + days % 1 * SECONDS["day"])))


def _rough_delay(found: _Found) -> When:
    return _delay(f"{found['count']} {found['unit']}")


def _shift(found: _Found) -> When | None:
    if _is_in_the_task(found):
        return None
    months, days, seconds = _delay(found["all"]).delay or (0, 0, 0)
    sign = -1 if re.search(_EARLIER, found[0]) else 1
    hour = found.groupdict().get("hour")
    return When(
        clock=(int(hour), 0) if hour else None,
        shift=sign * (days * SECONDS["day"] + seconds),
        shift_months=sign * months or None,
    )


def _is_in_the_task(found: _Found) -> bool:
    """True in "at 5 take pills an hour before dinner", where the reminder has its own hour."""
    before = found.string[max(0, found.start() - 200) : found.start()]
    hours = list(re.finditer(r"\b(?:at|in|в|через) \d\S*|\d:\d\d|\d ?[ap]m\b", before))
    is_last = not re.search(r"\w", found.string[found.end() :])  # it is before nothing else
    if not hours or before.endswith(", ") or is_last:
        return False
    between = before[hours[-1].end() :].replace(",", " ").split()
    return not all(re.fullmatch(_TIME_WORD, word) for word in between)


def _notice(found: _Found) -> When | None:
    """A bare «за час» is an offset, but «заплатить за месяц» and «пробежать за час» are not."""
    before = found.string[max(0, found.start() - 200) : found.start()].split()
    is_apart = not before or bool(re.fullmatch(rf"\S*,|{_TIME_WORD}", before[-1]))
    verb = r"\w(?:ть|ться|[йзс]ти)\b"
    if next(_amounts(found["all"]))[1] in ("minute", "hour"):
        is_an_offset = is_apart or not re.search(verb, " ".join(before))
    else:
        is_an_offset = is_apart and not re.match(rf" \w*{verb}", found.string[found.end() :])
    return _shift(found) if is_an_offset else None


def _after_next(found: _Found) -> When:
    if found["what"] == "month":
        return When(next="month", delay=(1, 0, 0))
    weekdays = None if found["what"] == "week" else _which(_WEEKDAYS, found["what"])
    return When(next="week", delay=(0, 7, 0), weekdays=weekdays)


def _period(amount: str, *, is_every_other: bool = False) -> When:
    count, unit = next(_amounts(amount))
    if count % 1:
        count, unit = count * SECONDS[unit] / 60, "minute"
    return When(period=(unit, int(count) * (2 if is_every_other else 1)))


def _date(found: _Found) -> When:
    day, month, year = found["day"], found["month"], found["year"]
    return When(
        date=day_and_month(day, month),
        year=(int(year) + (2000 if len(year) == 2 else 0)) if year else None,
        period=("year", 1) if found.groupdict().get("each") else None,
    )


def _timestamp(found: _Found) -> When:
    clock = int(found["hour"]), int(found["minute"])
    return replace(_date(found), clock=clock, half="exact", unclear=bool(found["zone"]) or None)


def _slashed_date(found: _Found) -> When:
    first, second = int(found["day"]), int(found["month"])
    if second > 12:
        return replace(_date(found), date=(second, first))
    # 3/4 is in March for some and in April for others.
    return replace(_date(found), unclear=(first <= 12 and first != second) or None)


def _weekdays(found: _Found) -> When:
    names = re.findall(rf"\b{_WEEKDAY}\b", found["days"])
    days = tuple(sorted({day for name in names for day in _which(_WEEKDAYS, name)}))
    is_plural = len(days) > 4 or names[0].endswith(("days", "ends"))
    part = "night" if "night" in found["days"] else found["part"]
    return When(
        weekdays=days,
        recurs=bool(found["each"]) or is_plural or None,
        period=("week", 2) if found["other"] else None,
        next="week" if found["next"] else None,
        part=_which(_PARTS, part) if part else None,
    )


def _time(found: _Found, hour: int, minute: int, *, is_exact: bool = False) -> When:
    half: Literal["am", "pm", "exact"] | None = "exact" if is_exact else None
    if found["half"]:
        half = "am" if found["half"] == "a" else "pm"
    return When((hour, minute), half, _which(_PARTS, found["part"]) if found["part"] else None)


def _clock(found: _Found) -> When | None:
    hour, is_marked = int(found["hour"]), found["half"] or found["part"] not in (None, "дня")
    if not (is_marked or found["mark"] == ":"):
        has_a_sign = found["at"] or found["mark"] == "." or found[0].endswith(("clock", "ish"))
        if hour > 24 or not has_a_sign:
            return None
    return _time(found, hour, int(found["minute"] or 0), is_exact=found["hour"][0] == "0")


def _near_the_hour(found: _Found) -> When:
    minutes = {"h": 30, "п": 30, "q": 15, "ч": 15}.get(found["by"][0]) or int(found["by"])
    is_before = re.search(r"\b(?:to|без)\b", found[0])
    # "Половина десятого" is half of the tenth hour.
    hour = int(found["hour"]) - (1 if is_before or "th" in found[0] else 0)
    return _time(found, hour or 12, 60 - minutes if is_before else minutes)


# Tried in order. Text that one rule has matched is hidden from the later ones.
RULES: dict[str, Callable[[_Found], When | None]] = {
    rf"{_ON}(?P<year>20\d\d)-(?P<month>\d\d)-(?P<day>\d\d)[t ](?P<hour>\d\d):(?P<minute>\d\d)"
    r"(?::\d\d(?:\.\d{1,6})?)?(?P<zone>z|[+-]\d\d(?::?\d\d)?)?(?! ?[ap]\.?m\b)": _timestamp,
    rf"{_ON}(?:the )?(?P<what>week|month|{_WEEKDAY}) after next"
    rf"(?! (?:week|month|{_WEEKDAY})\b)": _after_next,
    rf"{_COUNTED_LENGTH}(?: from (?:now|today)|(?:(?<=week)|(?<=weeks)) today)": lambda found: (
        _delay(found["all"])
    ),
    # An offset takes its preposition, and leaves the time after that to the other rules.
    rf"{_COUNTED_LENGTH} (?:before(?:hand)?|prior(?: to)?|ahead(?: of(?: time)?)?"
    rf"|in advance(?: of)?|after(?:wards)?|(?:earlier|later)(?: than)?|early"
    rf"|from(?= (?:the |this |next )?{_DAY_OR_HOUR}\b)){_BARE_HOUR}": _shift,
    rf"(?<!in )(?<!twice )(?<!times )(?!in ){_COUNTED_LENGTH}(?:(?<=week)|(?<=weeks))"
    rf"(?= tomorrow| on {_WEEKDAY}\b)": _shift,
    r"the (?P<all>day|week) (?:before|after(?! tomorrow| tmr))": _shift,
    rf"(?:earlier|later) by {_LENGTH}": _shift,
    rf"(?:add|another|(?:an )?extra|добавь|еще(?: на)?) {_LENGTH}": _shift,
    rf"(?P<count>\d{{1,3}}) more (?P<unit>{_UNIT})": lambda found: When(
        shift=round(sum(n * SECONDS[unit] for n, unit in _amounts(found.expand(r"\1 \2"))))
    ),
    rf"за {_ABOUT}?{_LENGTH} (?:до|перед){_BARE_HOUR}": _shift,
    rf"(?:через|спустя) {_LENGTH} после(?! обеда| завтра){_BARE_HOUR}": _shift,
    rf"на {_LENGTH} (?:(?:по)?(?:раньше|позже)|позднее)": _shift,
    rf"(?:(?:по)?(?:раньше|позже)|позднее) на {_LENGTH}": _shift,
    rf"(?:заранее,? )?за {_LENGTH}(?: заранее)?": _notice,
    rf"(?<=\0 )(?P<next>следующ\w+ )?(?P<day>{_OF_WEEKDAYS.replace(' ', '|')})": lambda found: When(
        weekdays=(_OF_WEEKDAYS.split().index(found["day"]),), next="week" if found["next"] else None
    ),
    # Conditions that a reminder cannot keep. Dropping them would set the wrong one.
    rf"(?:{_EACH} |{_ON}(?:the )?)(?:\dth|last|последн\w+|прошл\w+) {_WEEKDAY}(?: of)?"
    rf"|{_EACH} \dth (?:day|week|день|неделю)|until|till|except|starting|кроме|начиная"
    r"|(?:from|between|с|до) \d\d?(?:[:.]\d\d|th| ?[ap]m)?(?! \w+[ая]ми)|в течение"
    rf"|for \d+ (?:days|weeks|months)|(?:за |{_AMOUNT} )(?:before|\S+ (?:\S+ )?до)"
    r"|(?:utc|gmt)(?:[+-]\d+)?|[ecp][sd]t|cet|(?:по )?мск|по москве": lambda _: When(unclear=True),
    rf"{_ON_OR_EACH}(?:the )?(?<!at )(?P<day>\d\d?)(?:th)? (?:of )?{_MONTH}{_YEAR}": _date,
    rf"{_ON_OR_EACH}{_MONTH}\.? (?:the )?(?P<day>\d\d?)(?:th)?{_YEAR}": _date,
    rf"{_ON}(?P<year>20\d\d)-(?P<month>\d\d)-(?P<day>\d\d)": _date,
    rf"{_ON}(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>(?:20)?\d\d)": _date,
    r"(?:(?:on|на) |(?<!\bв )(?<!\bк )(?<!at ))(?P<day>\d\d?)\.(?P<month>0[1-9]|1[0-2])"
    r"(?P<year>)(?! ?[ap]m| утра| вечера)": _date,
    rf"{_ON}(?P<day>\d\d?)/(?P<month>\d\d?)(?:/(?P<year>(?:20)?\d\d))?": _slashed_date,
    rf"(?:(?P<each>{_EACH}|по) (?P<other>other )?|{_ON}(?:(?P<next>next|следующ\w+) "
    r"|(?:this coming|this|the|эт\w\w?|ближайш\w+) )?)"
    rf"(?P<days>{_WEEKDAY}(?:(?:,|,? and| и| &) (?:(?:on|во?|по|{_EACH}) )?{_WEEKDAY}){{0,6}})"
    rf"(?: (?P<part>{_PART})s?)?": _weekdays,
    rf"(?:{_EACH}|раз в) (?P<unit>{_SEVERAL}) {_SO_MANY}": lambda found: _period(
        f"{found['count']} {found['unit']}"
    ),
    rf"(?:(?:of )?{_EACH}|once|раз в) (?P<other>other )?(?P<amount>{_AMOUNT})": lambda found: (
        _period(found["amount"], is_every_other=bool(found["other"]))
    ),
    "|".join(_ADVERBS.values()): lambda found: When(period=(_which(_ADVERBS, found[0]), 1)),
    rf"{_IN}(?P<unit>{_SEVERAL}) (?:на )?{_SO_MANY}": _rough_delay,
    rf"(?<!\d )(?P<unit>{_SEVERAL}) (?:так )?через {_SO_MANY}": _rough_delay,
    rf"{_IN}(?P<count>\d\d?)(?:-| or | to )\d\d? (?P<unit>{_UNIT})": _rough_delay,
    # "Через час двадцать", "in 1h30".
    rf"{_IN}(?P<hours>(?:\d\d? ?|an )?(?:{_UNITS['hour']}))(?: (?=\d\d{_ALONE}))?"
    r"(?P<minutes>[0-5]\d)": lambda found: _delay(f"{found['hours']} {found['minutes']} min"),
    rf"{_IN}(?!{_SEVERAL}\b|(?:second|minute|hour|day|week|month|year)s)(?P<all>{_AMOUNT}"
    rf"{_MORE})(?:'s? time| time{_ALONE})?": lambda found: _delay(found["all"]),
    rf"(?:for|на) (\d+ (?:{_UNITS['minute']}))": lambda found: _delay(found[1]),
    rf"{_AT}?(?:a )?(?P<by>half|quarter|[1-5]?[05](?= past)) (?:past|to) (?P<hour>\d\d?)"
    rf"{_HALF}": _near_the_hour,
    rf"{_AT}?(?P<by>пол|половин[еау]|четверть) (?P<hour>\d\d?)th{_HALF}": _near_the_hour,
    rf"{_AT}?без (?P<by>четверти|[12]?[05])(?: минут)? (?P<hour>\d\d?){_HALF}": _near_the_hour,
    rf"{_ON_OR_EACH}(?:the (\d\d?)th(?= |$)(?! (?!at|to|of|in|about|that)[a-z])"
    r"|(\d\d?)(?:th)? числ[ао]"
    r"|(?:the |at the )?(?:last day|последний день|последнего числа"
    r"|(?:end|конце)(?= of the m| мес)))"
    r"(?: of the month| месяца)?": lambda found: When(
        month_day=int(found[2] or found[3] or 0), period=("month", 1) if found["each"] else None
    ),
    rf"{_ON}(?:next|следующ\w+) (week|недел[еюи]|month|месяце?)": lambda found: When(
        next="week" if found[1][0] in "wн" else "month"
    ),
    rf"(?:for |на )?({'|'.join(_DAYS_AHEAD.values())})(?: ({_PART}))?": lambda found: When(
        days_ahead=_which(_DAYS_AHEAD, found[1]),
        part=_which(_PARTS, found[2]) if found[2] else None,
    ),
    rf"{_AT}?(?:12 )?(?:noon|midday|полдень|(?<=к )полудню"
    r"|(?:(?<=около )|(?<=\0 ))полудня)": lambda _: When((12, 0), "exact"),
    rf"{_AT}?(?:12 )?(?:midnight|полночь|(?:(?<=около )|(?<=[к\0] ))полуночи)": lambda _: When(
        (24, 0), "exact"
    ),
    rf"(?:[вк] часу?|около часа){_HALF}": lambda found: _time(found, 1, 0),
    # "At 1730", but neither the year in "в 2030" nor the room in "в 305".
    r"(?:(?:at|around) (?=\d{4}|\d{3}(?: to | ?[ap]m))|[вк] (?!20[2-9])(?=\d{4}))"
    rf"(?P<hour>[01]?\d|2[0-3])(?P<minute>[0-5]\d){_HALF}{_ALONE}": lambda found: _time(
        found, int(found["hour"]), int(found["minute"]), is_exact=found["hour"][0] == "0"
    ),
    rf"(?P<at>{_AT})?(?P<hour>\d\d?)(?:(?P<mark>[:.]|(?:-| )(?=[0-5][05])| час\w* "
    r"| (?=[0-5]\d (?:[ap]\.? ?m|утра|вечера)\b))(?P<minute>\d\d)(?::[0-5]\d| минут\w?)?)?"
    r"(?: o[' ]?clock|[- ]?ish| час(?:а|ов|ам)?| ч)?"
    rf"{_HALF}{_COUNTED}": _clock,
    rf"(?:{_EACH}|по) ({_PART}|утро|вечер|ночь|(?:утр|вечер|ноч)ам)": lambda found: When(
        part=_which(_PARTS, found[1]), recurs=True
    ),
    rf"(?:for )?(?:this (?={_PART})|(?=tonight))(\w+)": lambda found: When(
        part=_which(_PARTS, found[1]), days_ahead=0
    ),
    rf"(?:(?:in the|at) (?={_PART})|с (?=утра)|в (?=обед)|на (?=утро|вечер)"
    r"|(?=утром|днем|вечером|ночью|после обеда))"
    rf"({'|'.join(_PARTS.values())})": lambda found: When(part=_which(_PARTS, found[1])),
}
