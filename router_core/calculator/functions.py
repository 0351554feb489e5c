"""The functions and constants that an expression may name."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import reduce

from router_core.calculator.amounts import PRECISE, Amount, as_decimal, bounded
from router_core.errors import BadArguments

_PI = Amount(Fraction("3.141592653589793238462643383279502884197"), is_exact=False)
CONSTANTS = {"pi": _PI, "π": _PI, "e": Amount(Fraction(PRECISE.exp(1)), is_exact=False)}

_MAX_COUNTED = 1100
_MAX_PLACES = 100
_MAX_ANGLE = 10**4
_NOISE = 1e-12
_ROOTS = {"sqrt": 2, "cbrt": 3}
_ROUNDINGS: dict[str, Callable[[Fraction], Fraction | int]] = {
    "abs": abs,
    "floor": math.floor,
    "ceil": math.ceil,
}
_LOGARITHMS = {"ln": "e", "log": "10", "lg": "10", "log10": "10", "log2": "2"}
_OF_ANGLES = {"sin": math.sin, "cos": math.cos, "tan": math.tan}
_TO_ANGLES = {"asin": math.asin, "acos": math.acos, "atan": math.atan}
_OF_INTEGERS: dict[str, Callable[..., int]] = {
    "gcd": math.gcd,
    "lcm": math.lcm,
    "comb": math.comb,
    "factorial": math.factorial,
}
_OF_LISTS = ("min", "max", "sum", "avg", "mean", "average")
TAKE_SEVERAL = {*_OF_LISTS, "gcd", "lcm", "comb", "round", "log", "pow"}
FUNCTIONS = TAKE_SEVERAL.union(
    _ROOTS, _ROUNDINGS, _LOGARITHMS, _OF_ANGLES, _TO_ANGLES, _OF_INTEGERS, ["exp"]
)


def apply(name: str, given: Sequence[Amount], notes: list[str]) -> Amount:
    try:
        return _apply(name, given, notes)
    except ValueError:
        raise BadArguments(f"{name} has no value for those numbers.") from None


def _apply(name: str, given: Sequence[Amount], notes: list[str]) -> Amount:
    match given:
        case [_, *_] if name in _OF_LISTS:
            return _of_a_list(name, given)
        case [_, _, *_] if name in ("gcd", "lcm"):
            return reduce(lambda one, other: _of_integers(name, [one, other]), given)
        case _ if (name, len(given)) in (("comb", 2), ("factorial", 1)):
            return _of_integers(name, given)
        case [base, exponent] if name == "pow":
            return base**exponent
        case [amount, *places] if name == "round" and len(places) < 2:
            return _rounded(amount.simplified(), _integer(places[0]) if places else 0)
        case [amount, base] if name == "log":
            return _ln(amount) / _ln(base)
        case [amount] if name in _LOGARITHMS:
            if name == "log":
                notes.append("log was taken to base 10; the natural one is ln.")
            radix = _LOGARITHMS[name]
            return _ln(amount) / _ln(CONSTANTS.get(radix) or Amount(Fraction(radix)))
        case [amount] if name in _ROOTS:
            return amount ** Amount(Fraction(1, _ROOTS[name]))
        case [amount] if name in _ROUNDINGS:
            amount = amount.simplified()
            return amount.with_number(_ROUNDINGS[name](amount.number))
        case [amount] if name == "exp":
            return CONSTANTS["e"] ** amount
        case [amount] if name in _OF_ANGLES or name in _TO_ANGLES:
            if not amount.powers:
                notes.append('Angles are in radians; for degrees write "sin(30 deg)" or "to deg".')
            return Amount(Fraction(_trigonometry(name, amount.plain().number)), is_exact=False)
    raise BadArguments(f"{name} cannot take {len(given)} values.")


def _of_a_list(name: str, given: Sequence[Amount]) -> Amount:
    if name in ("min", "max"):
        return (min if name == "min" else max)(given, key=lambda each: each.to(given[0]).number)
    total = reduce(Amount.__add__, given)
    return total if name == "sum" else total / Amount(Fraction(len(given)))


def _integer(amount: Amount) -> int:
    if (number := amount.plain().number).denominator > 1:
        raise ValueError
    return int(number)


def _of_integers(name: str, given: Sequence[Amount]) -> Amount:
    numbers = [_integer(each) for each in given]
    if name in ("comb", "factorial") and (numbers[-1] > _MAX_COUNTED or numbers[0] > 10**9):
        raise OverflowError
    is_exact = all(each.is_exact for each in given)
    return bounded(Fraction(_OF_INTEGERS[name](*numbers)), is_exact)


def _rounded(amount: Amount, places: int) -> Amount:
    """Halves go away from zero, as at school."""
    if abs(places) > _MAX_PLACES:
        raise ValueError
    scale, sign = Fraction(10) ** places, -1 if amount.number < 0 else 1
    number = sign * math.floor(abs(amount.number) * scale + Fraction(1, 2)) / scale
    return amount.with_number(number)


def _ln(amount: Amount) -> Amount:
    if (number := amount.plain().number) <= 0:
        raise ValueError
    return Amount(Fraction(PRECISE.ln(as_decimal(number))), is_exact=False)


def _trigonometry(name: str, number: Fraction) -> float:
    if name in _TO_ANGLES:
        return _TO_ANGLES[name](number)
    if abs(number) > _MAX_ANGLE:
        raise BadArguments(f"The angle is too large: keep it under {_MAX_ANGLE} radians.")
    value = _OF_ANGLES[name](number)
    if abs(value) > 1 / _NOISE:
        raise ValueError
    return 0 if abs(value) < _NOISE and abs(number) > 1 else value
