"""Reads the settings of alerts and watches."""

import re
from contextlib import suppress
from datetime import time

_CLOCK = r"(\d\d?)(?:[:.](\d\d))?"


def quiet_hours(value: str) -> tuple[time, time]:
    if found := re.fullmatch(rf"{_CLOCK} *[-–—] *{_CLOCK}", value.strip(), re.ASCII):
        numbers = [int(each or 0) for each in found.groups()]
        with suppress(ValueError):
            start, end = (time(0 if h == 24 else h, m) for h, m in (numbers[:2], numbers[2:]))
            if start != end:
                return start, end
    raise ValueError("expected two different times on a 24-hour clock, such as 23:00-07:30")
