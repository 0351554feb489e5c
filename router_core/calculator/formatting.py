"""Writes a result so that a model can copy it, and tells an exact one from a rounded one."""

from decimal import Context
from fractions import Fraction

from router_core.calculator.amounts import Amount, as_decimal
from router_core.calculator.units import seconds_in_unit

_EXACT_DIGITS = 200
_EXACT_DECIMALS = 30
_ROUNDED_DIGITS = 12
_SIMPLE_DENOMINATOR = 1000
_SPANS = {"d": 86400, "h": 3600, "min": 60, "s": 1}
_BYTES = ("B", "kB", "MB", "GB", "TB", "PB")


def format_result(amount: Amount, label: str, *, is_converted: bool) -> str:
    """Returns "= 12 km" or "≈ …", and says a long time or many bits in larger units too."""
    number, unit = amount.number, f" {label}".rstrip()
    if amount.is_exact and (exact := _exact(number)):
        text = f"= {exact}{unit}"
    elif amount.is_exact and 1 < number.denominator < _SIMPLE_DENOMINATOR and abs(number) < 10**6:
        text = f"≈ {_rounded(number)}{unit} (exactly {number})"
    else:
        text = f"≈ {_rounded(number)}{unit} (approximate)"
    unit_seconds = seconds_in_unit(amount.value) if amount.powers else None
    if unit_seconds and 60 < number * unit_seconds < 10**9:
        if not (is_converted and number.denominator == 1):
            text += _as_a_span(number * unit_seconds, unit_seconds)
    elif label == "bit" and not is_converted and 8000 <= number < 10**21:
        step = min((len(str(number // 8)) - 1) // 3, len(_BYTES) - 1)
        text += f", or about {_rounded(number / 8 / 1000**step)} {_BYTES[step]}"
    return text


def _exact(number: Fraction) -> str | None:
    scaled = abs(number) * 10**_EXACT_DECIMALS
    if scaled.denominator > 1 or abs(number) >= 10**_EXACT_DIGITS:
        return None
    whole, part = divmod(int(scaled), 10**_EXACT_DECIMALS)
    sign = "-" if number < 0 else ""
    return f"{sign}{whole}.{part:0{_EXACT_DECIMALS}}".rstrip("0").rstrip(".")


def _rounded(number: Fraction) -> str:
    value = as_decimal(number).normalize(Context(prec=_ROUNDED_DIGITS))
    return f"{value:f}" if -7 < value.adjusted() < _ROUNDED_DIGITS else f"{value:e}"


def _as_a_span(seconds: Fraction, unit_seconds: Fraction) -> str:
    left, counts = round(seconds), dict[str, int]()
    for name, size in _SPANS.items():
        counts[name], left = divmod(left, size)
    named = [name for name, count in counts.items() if count]
    if [_SPANS[name] for name in named] == [unit_seconds]:
        return ""
    span = " ".join(f"{counts[name]} {name}" for name in named)
    return f", or about {span}" if seconds.denominator > 1 else f", or {span}"
