"""Arithmetic that stays small and knows whether it is exact. Pint does the units."""

from dataclasses import dataclass, replace
from decimal import Context, Decimal, DivisionByZero, InvalidOperation, Overflow, Underflow
from fractions import Fraction

from router_core.calculator import units
from router_core.errors import BadArguments

_MAX_BITS = 9900
_MAX_UNIT_POWER = 12
_MAX_UNITS = 8
PRECISE = Context(
    prec=40, Emax=3000, Emin=-3000, traps=[Overflow, Underflow, InvalidOperation, DivisionByZero]
)


def as_decimal(number: Fraction) -> Decimal:
    return PRECISE.divide(number.numerator, number.denominator)


@dataclass(frozen=True)
class Amount:
    value: units.Quantity
    """A bare `Fraction` if there is no unit, so that plain sums do not load Pint."""
    is_exact: bool = True
    is_percent: bool = False
    """It was written with a percent sign, so "200 + 10%" adds a tenth of 200."""

    @property
    def number(self) -> Fraction:
        return self.value if isinstance(self.value, Fraction) else Fraction(self.value.magnitude)

    @property
    def powers(self) -> dict[str, Fraction]:
        """The power of each unit, by Pint's name for it."""
        return {} if isinstance(self.value, Fraction) else dict(self.value.unit_items())

    @property
    def is_temperature(self) -> bool:
        return not units.TEMPERATURES.isdisjoint(self.powers)

    def with_number(self, number: Fraction | int) -> "Amount":
        """Returns another number in the same units."""
        value = Fraction(number)
        return Amount(
            type(self.value)(value, self.value.units) if self.powers else value, self.is_exact
        )

    def to(self, other: "Amount") -> "Amount":
        """Converts to the other's units."""
        if self.powers == other.powers:
            return Amount(self.value, self.is_exact)
        value, is_exact = units.convert(self.value, other.value)
        return bounded(value, is_exact and self.is_exact)

    def plain(self) -> "Amount":
        return self.to(Amount(Fraction(1)))

    def simplified(self) -> "Amount":
        return self.to(Amount(units.simplest_unit(self.value))) if self.powers else self

    def __neg__(self) -> "Amount":
        return replace(self, value=-self.value)

    def __add__(self, other: "Amount") -> "Amount":
        _refuse_temperatures(self, other)
        if self.powers and not other.powers and units.has_currency(self.value):
            other = replace(other, value=self.with_number(other.number).value)
        other = other.to(self)
        total = bounded(self.value + other.value, self.is_exact and other.is_exact)
        return replace(total, is_percent=self.is_percent)

    def __mul__(self, other: "Amount") -> "Amount":
        _refuse_temperatures(self, other)
        value = self.value * other.value
        if self.powers and other.powers:
            value = units.merge_alike(value)
        return bounded(value, self.is_exact and other.is_exact)

    def __truediv__(self, other: "Amount") -> "Amount":
        _refuse_temperatures(other)
        return self * Amount(1 / other.value, other.is_exact)

    def __pow__(self, other: "Amount") -> "Amount":
        _refuse_temperatures(self)
        other = other.plain()
        if any(power * other.number % 1 for power in self.powers.values()):
            raise BadArguments(f"{units.label(self.value)} has no such root: leave the unit out.")
        # Pint would raise the number too, with no limit on time.
        value, is_exact = _power(self.number, other.number)
        if self.powers and other.number:
            value = type(self.value)(value, self.value.units**other.number)
        return bounded(value, is_exact and self.is_exact and other.is_exact)


def bounded(value: units.Quantity, is_exact: bool) -> Amount:
    """Rounds a number that is too long to keep exactly, and refuses too many units."""
    amount = Amount(value, is_exact)
    powers, number = amount.powers.values(), amount.number
    if len(powers) > _MAX_UNITS or any(abs(power) > _MAX_UNIT_POWER for power in powers):
        raise BadArguments("The units are too involved: work it out in smaller steps.")
    if _bits(number) > _MAX_BITS:
        return replace(amount.with_number(Fraction(as_decimal(number))), is_exact=False)
    return amount.with_number(number)


def _bits(number: Fraction) -> int:
    return max(abs(number.numerator), number.denominator).bit_length()


def _power(base: Fraction, exponent: Fraction) -> tuple[Fraction, bool]:
    """Returns the power and whether it is exact."""
    times, root = exponent.as_integer_ratio()
    if not base:
        return base ** max(-1, min(times, 1)), True
    is_small = (_bits(base) - 1) * abs(times) <= _MAX_BITS and abs(times) <= _MAX_BITS
    if root == 1 and is_small:
        return base**times, True
    if base < 0 and root % 2 == 0:
        raise BadArguments("An even root of a negative number is not a real number.")
    if abs(times) > 10**20 * root:  # The base's 40 digits would not be enough.
        raise OverflowError
    sign = -1 if base < 0 and times % 2 else 1
    near = Fraction(PRECISE.power(as_decimal(abs(base)), as_decimal(exponent)))
    guess = near.limit_denominator(10**9)
    if is_small and _bits(guess) * root <= _MAX_BITS and guess**root == abs(base) ** times:
        return sign * guess, True
    return sign * near, False


def _refuse_temperatures(*amounts: Amount) -> None:
    """Their scales do not start at zero, so twice 10 °C is not 20 °C."""
    if any(amount.is_temperature for amount in amounts):
        raise BadArguments('A temperature can only be converted, like "72 F to C".')
