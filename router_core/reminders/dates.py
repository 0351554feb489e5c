"""What is asked of dateparser: a written date, and months ahead.

It is given only a date that was cut out already, with its year: left to itself it finds dates in
any number, and moves an impossible one into another year. It is slow to import: use a thread.
"""

import threading
from datetime import date, datetime, time
from typing import Any

_LOCK = threading.Lock()  # Its settings and caches are shared.


def written_date(day_and_month: str, year: int) -> date | None:
    """Of "25 января", "3 march" or "15.03"; None if the year has no such day."""
    text = f"{day_and_month}{'.' if '.' in day_and_month else ' '}{year}"
    day = _parse(text, {"DATE_ORDER": "DMY", "STRICT_PARSING": True, "PARSERS": ["absolute-time"]})
    # Rather than fail, it swaps the parts.
    as_written = day and day.year == year and day.day == int(text.replace(".", " ").split()[0])
    return day if as_written else None


def months_after(day: date, months: int) -> date:
    if not months:
        return day
    return _parse(f"in {months} months", {"RELATIVE_BASE": datetime.combine(day, time())}) or day


def _parse(text: str, settings: Any) -> date | None:
    with _LOCK:
        import dateparser

        found = dateparser.parse(
            text, languages=["en", "ru"], settings={"TIMEZONE": "UTC", **settings}
        )
    return found.date() if found else None
