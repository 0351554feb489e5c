"""Draws the chart of `/stats`. It has no words, so its caption explains it in either language."""

import io
from collections.abc import Sequence
from datetime import date

from PIL import Image, ImageDraw, ImageFont

from router_core.store.usage import Usage

_WIDTH, _HEIGHT, _LEFT, _RIGHT = 1100, 760, 70, 1080
_TURNS_PANEL, _WAIT_PANEL = (80, 420), (490, 700)
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")
_INK, _GRID = "#333333", "#e2e2e2"


def usage_chart(rows: Sequence[Usage], days: Sequence[date]) -> bytes:
    """A PNG: turns a day by role, over the mean seconds that an answer took."""
    image = Image.new("RGB", (_WIDTH, _HEIGHT), "white")
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(20)
    draw.font = font
    roles = sorted({row.role for row in rows})
    colours = {role: _COLOURS[at % len(_COLOURS)] for at, role in enumerate(roles)}
    by_day = [[row for row in rows if row.day == day.isoformat()] for day in days]
    turns = [sum(row.turns for row in each) for each in by_day]
    waits = [
        sum(row.latency_ms for row in each) / 1000 / max(count, 1)
        for each, count in zip(by_day, turns, strict=True)
    ]
    per_turn = _axis(draw, _TURNS_PANEL, max(turns), "")
    per_second = _axis(draw, _WAIT_PANEL, max(waits), " s")
    step = (_RIGHT - _LEFT) / len(days)
    for at, day in enumerate(days):
        left, right, floor = (
            _LEFT + (at + 0.15) * step,
            _LEFT + (at + 0.85) * step,
            _TURNS_PANEL[1] + 0.0,
        )
        for role in roles:
            if height := per_turn * sum(row.turns for row in by_day[at] if row.role == role):
                draw.rectangle((left, floor - height, right, floor), colours[role])
                floor -= height
        if turns[at]:
            draw.rectangle(
                (left, _WAIT_PANEL[1] - per_second * waits[at], right, _WAIT_PANEL[1]), "#777777"
            )
        draw.text(((left + right) / 2, _WAIT_PANEL[1] + 12), f"{day:%d.%m}", _INK, anchor="mt")
    x = float(_LEFT)
    for role in roles:
        draw.rectangle((x, 26, x + 20, 46), colours[role])
        draw.text((x + 28, 36), role, _INK, anchor="lm")
        x += 60 + font.getlength(role)
    image.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def _axis(draw: ImageDraw.ImageDraw, panel: tuple[int, int], most: float, unit: str) -> float:
    """Draws the grid, and gives the pixels for one unit."""
    top, bottom = panel
    tick = next(
        n * 10**power for power in range(12) for n in (1, 2, 5) if 4 * n * 10**power >= most
    )
    for line in range(5):
        y = bottom - line * (bottom - top) / 4
        draw.line((_LEFT, y, _RIGHT, y), _GRID)
        draw.text((_LEFT - 8, y), f"{line * tick}{unit}", _INK, anchor="rm")
    return float((bottom - top) / (4 * tick))
