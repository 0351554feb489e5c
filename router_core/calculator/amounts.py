"""Numbers with units, and the arithmetic on them. A number too long to keep exactly is rounded."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from decimal import Context, Decimal, DivisionByZero, InvalidOperation, Overflow, Underflow
from fractions import Fraction

from router_core.calculator.units import Unit, base_unit
from router_core.errors import BadArguments

_MAX_BITS = 9900
_MAX_UNIT_POWER = 12
_MAX_UNITS = 8


def precise() -> Context:
    traps = [Overflow, Underflow, InvalidOperation, DivisionByZero]
    return Context(prec=40, Emax=3000, Emin=-3000, traps=traps)


def as_decimal(number: Fraction) -> Decimal:
    return precise().divide(number.numerator, number.denominator)


@dataclass(frozen=True)
class Amount:
    number: Fraction
    units: Mapping[Unit, int] = field(default_factory=dict)
    is_exact: bool = True
    is_percent: bool = False
    """It was written as one, so adding it adds a share."""

    @property
    def label(self) -> str:
        def named(sign: int) -> list[str]:
            powers = ((unit, sign * power) for unit, power in self.units.items())
            return [u.label + f"^{power}" * (power > 1) for u, power in powers if power > 0]

        return "/".join(["*".join(named(1)), *named(-1)])

    @property
    def bases(self) -> dict[str, int]:
        total = Counter[str]()
        for unit, power in self.units.items():
            total.update({base: power * times for base, times in unit.bases})
        # An angle is a plain number.
        return {base: power for base, power in total.items() if power and base != "radian"}

    @property
    def size(self) -> Fraction:
        """Of its unit, in base units."""
        return math.prod((u.size**power for u, power in self.units.items()), start=Fraction(1))

    def plain(self) -> "Amount":
        if self.bases:
            raise BadArguments(f"A plain number is needed where {self.label} stands.")
        return self.to(Amount(Fraction(1)))

    def in_percent(self) -> "Amount":
        return self.to(Amount(Fraction(1), {Unit("%", Fraction(1, 100), ()): 1}))

    def to(self, other: "Amount") -> "Amount":
        """In the other's units."""
        if self.bases != other.bases:
            if self._has_money and other._has_money:
                raise BadArguments("Currencies cannot be converted: no exchange rates are known.")
            mine, wanted = (each.label or "a plain number" for each in (self, other))
            raise BadArguments(f"{mine} and {wanted} measure different things: check the units.")
        number = (self.number * self.size + self._zero - other._zero) / other.size
        # The size of a degree has π in it.
        has_angles = any(("radian", 1) in unit.bases for unit in (*self.units, *other.units))
        is_exact = self.is_exact and not (has_angles and self.size != other.size)
        return bounded(number, other.units, is_exact)

    def simplified(self) -> "Amount":
        """As "kWh/W" is a time."""
        if len(self.units) < 2 or list(self.bases.values()) not in ([], [1]):
            return self
        return self.to(Amount(Fraction(1), dict.fromkeys(map(base_unit, self.bases), 1)))

    def __neg__(self) -> "Amount":
        return replace(self, number=-self.number)

    def __add__(self, other: "Amount") -> "Amount":
        _refuse_temperatures(self, other)
        if self._has_money and not other.units:
            other = replace(other, units=self.units)
        other = other.to(self)
        total = bounded(self.number + other.number, self.units, self.is_exact and other.is_exact)
        return replace(total, is_percent=self.is_percent)

    def __mul__(self, other: "Amount") -> "Amount":
        _refuse_temperatures(self, other)
        number, units = self.number * other.number, dict(self.units)
        for unit, power in other.units.items():
            alike = next((each for each in units if each.bases == unit.bases), unit)
            number *= (unit.size / alike.size) ** power
            units[alike] = units.get(alike, 0) + power
        return bounded(number, units, self.is_exact and other.is_exact)

    def __truediv__(self, other: "Amount") -> "Amount":
        units = {unit: -power for unit, power in other.units.items()}
        return self * Amount(1 / other.number, units, other.is_exact)

    def __pow__(self, other: "Amount") -> "Amount":
        _refuse_temperatures(self)
        other = other.plain()
        powers = {unit: power * other.number for unit, power in self.units.items()}
        if any(power.denominator > 1 for power in powers.values()):
            raise BadArguments(f"{self.label} has no such root: leave the unit out.")
        number, is_exact = _power(self.number, other.number)
        units = {unit: int(power) for unit, power in powers.items()}
        return bounded(number, units, is_exact and self.is_exact and other.is_exact)

    @property
    def _zero(self) -> Fraction:
        return sum((unit.zero for unit in self.units), Fraction(0))

    @property
    def _has_money(self) -> bool:
        return any(unit.is_money for unit in self.units)


def bounded(number: Fraction, units: Mapping[Unit, int], is_exact: bool) -> Amount:
    units = {unit: power for unit, power in units.items() if power}
    if len(units) > _MAX_UNITS or any(abs(power) > _MAX_UNIT_POWER for power in units.values()):
        raise BadArguments("The units are too involved: work it out in smaller steps.")
    if _bits(number) > _MAX_BITS:
        return Amount(Fraction(as_decimal(number)), units, is_exact=False)
    return Amount(number, units, is_exact)


def _bits(number: Fraction) -> int:
    return max(abs(number.numerator), number.denominator).bit_length()


def _power(base: Fraction, exponent: Fraction) -> tuple[Fraction, bool]:
    """And whether it is exact."""
    times, root = exponent.as_integer_ratio()
    if not base:
        return Fraction(0) ** ((times > 0) - (times < 0)), True
    is_small = (_bits(base) - 1) * abs(times) <= _MAX_BITS and abs(times) <= _MAX_BITS
    if root == 1 and is_small:
        return base**times, True
    if base < 0 and root % 2 == 0:
        raise BadArguments("An even root of a negative number is not a real number.")
    if abs(times) > 10**20 * root:  # The base's 40 digits would not be enough.
        raise OverflowError
    sign = -1 if base < 0 and times % 2 else 1
    near = Fraction(precise().power(as_decimal(abs(base)), as_decimal(exponent)))
    guess = near.limit_denominator(10**9)
    if is_small and _bits(guess) * root <= _MAX_BITS and guess**root == abs(base) ** times:
        return sign * guess, True
    return sign * near, False


def _refuse_temperatures(*amounts: Amount) -> None:
    """Their scales do not start at nothing, so twice 10 °C is not 20 °C."""
    if any(unit.zero for amount in amounts for unit in amount.units):
        raise BadArguments('A temperature can only be converted, like "72 F to C".')
