"""Describes a reminder, for the model and for the person who must approve it."""

from router_core.store.reminders import Reminder
from router_core.tools.builtin.moments import WEEKDAYS
from router_core.types.recurrence import Repeat

_WORDS = {
    "en": {
        "set": "Set a reminder: {}",
        "cancel": "Cancel the reminder: {}",
        "reminder": "“{text}”, {weekday}, {at:%Y-%m-%d} at {time} ({zone})",
        "weekdays": " ".join(WEEKDAYS),
        "once_per": ", then every {unit}",
        "every": ", then every {count} {unit}s",
        "day": " on day {}",
    },
    "ru": {
        "set": "Поставить напоминание: {}",
        "cancel": "Отменить напоминание: {}",
        "reminder": "«{text}», {weekday}, {at:%d.%m.%Y} в {time} ({zone})",
        "weekdays": "понедельник вторник среда четверг пятница суббота воскресенье",
        "once_per": ", затем раз в {unit}",
        "every": ", затем раз в {count} {unit}",
        "day": ", {}-го числа",
    },
}
# The forms that follow 1, 2 and 5.
_RUSSIAN_UNITS = {
    "minute": ("минуту", "минуты", "минут"),
    "hour": ("час", "часа", "часов"),
    "day": ("день", "дня", "дней"),
    "week": ("неделю", "недели", "недель"),
    "month": ("месяц", "месяца", "месяцев"),
    "year": ("год", "года", "лет"),
}


def approval_text(action: str, reminder: Reminder, language: str) -> str:
    return _WORDS[language][action].format(describe(reminder, language))


def describe(reminder: Reminder, language: str = "en") -> str:
    words, at = _WORDS[language], reminder.due.astimezone(reminder.zone)
    text = words["reminder"].format(
        text=f"{reminder.speaker}: {reminder.text}" if reminder.speaker else reminder.text,
        weekday=words["weekdays"].split()[at.weekday()],
        at=at,
        time=f"{at:%H:%M}",
        zone=reminder.zone.key,
    )
    return text + (_rule(reminder.repeat, language) if reminder.repeat else "")


def _rule(repeat: Repeat, language: str) -> str:
    words, count = _WORDS[language], repeat.every
    unit = _russian(repeat) if language == "ru" else repeat.unit
    text = words["every" if count > 1 else "once_per"].format(count=count, unit=unit)
    if repeat.unit == "week":
        return f"{text} ({', '.join(words['weekdays'].split()[day] for day in repeat.weekdays)})"
    return text + words["day"].format(repeat.day) if repeat.unit == "month" else text


def _russian(repeat: Repeat) -> str:
    one, few, many = _RUSSIAN_UNITS[repeat.unit]
    last = 0 if 11 <= repeat.every % 100 <= 14 else repeat.every % 10
    return one if last == 1 else few if 2 <= last <= 4 else many
