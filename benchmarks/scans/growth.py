"""Tells whether the time of a scan grows faster than its text."""

import math
import signal
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import takewhile

Scan = Callable[[str], object]
Text = Callable[[int], str]
"""Writes a text of about the given length."""
_STEP = 4
# Linear growth is 4 times for each step, and quadratic 16.
_MOST_GROWTH = 8
_PATIENCE_SECONDS = 1.0
_SUSPECTS = 4


@dataclass(frozen=True)
class Growth:
    text: str
    length: int
    seconds: float
    factor: float

    def __str__(self) -> str:
        took = f"{1000 * self.seconds:.0f} ms, {self.factor:.0f} times that of a quarter,"
        if math.isinf(self.seconds):
            took = "interrupted"
        return f"{took} at {self.length:,} characters of {self.text}"


def faster_than_linear(scan: Scan, texts: Mapping[str, Text], length: int) -> Growth | None:
    """Every text is tried at `length`, and the slowest at 4 and 16 times that."""
    times: dict[str, float] = {}
    for name, text in texts.items():
        times[name] = _seconds(scan, text(length))
        if math.isinf(times[name]):
            break
    for name in sorted(times, key=times.__getitem__, reverse=True)[:_SUSPECTS]:
        # Noise does not come three times in a row. The lengths differ, to get past any cache.
        lengths = (_STEP * length + more for more in (80, 40, 0))
        found = [*takewhile(bool, (_growth(scan, name, texts[name], each) for each in lengths))]
        if len(found) == 3:
            return found[-1]
    return None


def _growth(scan: Scan, name: str, text: Text, length: int) -> Growth | None:
    short = _seconds(scan, text(length))
    if math.isinf(short):
        return Growth(name, length, short, short)
    long = _seconds(scan, text(_STEP * length), 20 * short + 0.05)
    if long > _MOST_GROWTH * short and long > 0.002:
        return Growth(name, _STEP * length, long, long / short)
    return None


def _seconds(scan: Scan, text: str, patience: float = _PATIENCE_SECONDS) -> float:
    """CPU time, or infinity if it had to be interrupted."""

    def interrupt(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGVTALRM, interrupt)
    started = time.thread_time()
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, patience)
        scan(text)
        return time.thread_time() - started
    except TimeoutError:
        return math.inf
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
