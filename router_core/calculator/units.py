"""Quantities with units, by Pint. Pint is slow to load, so it loads when a unit is first named."""

import logging
from collections import Counter
from fractions import Fraction
from functools import cache
from importlib.resources import files
from typing import Any

from router_core.calculator.unit_names import CURRENCIES
from router_core.errors import BadArguments

Quantity = Any
"""Pint's, with a `Fraction` for its magnitude."""

TEMPERATURES = frozenset({"degree_Celsius", "degree_Fahrenheit", "degree_Reaumur"})
_ASSUMPTIONS = {
    "month": "A month was taken as 30.4375 days.",
    "year": "A year was taken as 365.25 days.",
    "ton": "A ton was taken as 2000 lb; the metric one is a tonne.",
    **dict.fromkeys(("gallon", "pint", "quart", "cup"), "US measures of volume were used."),
}


@cache
def _registry() -> Any:
    import pint

    logging.getLogger("pint").setLevel(logging.ERROR)  # its warnings quote the expression
    # It starts empty because Pint would cache the dimensions before "bit" is redefined.
    registry: Any = pint.UnitRegistry(None, non_int_type=Fraction, on_redefinition="ignore")
    registry.load_definitions(str(files("pint") / "default_en.txt"))
    registry.define("bit = [information]")  # to Pint a bit is a plain number
    registry.define("bytes_per_second = byte / second = Bps")
    for code in CURRENCIES:
        registry.define(f"{code} = [{code}]")
    return registry


def find_unit(name: str, notes: list[str]) -> Quantity | None:
    """Returns one of the unit. None if it is unknown or, like dB, is no multiple of a base unit."""
    registry = _registry()
    try:
        full_name = registry.get_name(name)
        one = registry.Quantity(Fraction(1), full_name)
        root = one.to_root_units()
    except (ArithmeticError, AttributeError, TypeError, ValueError):  # Pint's derive from these
        return None
    if not (full_name and root.magnitude) or any(power % 1 for _, power in root.unit_items()):
        return None
    if full_name in _ASSUMPTIONS:
        notes.append(_ASSUMPTIONS[full_name])
    return one


def convert(value: Fraction | Quantity, target: Fraction | Quantity) -> tuple[Quantity, bool]:
    """Returns the value in the target's units, and whether the conversion is exact."""
    source, wanted = (_registry().Quantity(each) for each in (value, target))
    if source.dimensionality != wanted.dimensionality:
        if has_currency(source) and has_currency(wanted):
            raise BadArguments("Currencies cannot be converted: no exchange rates are known.")
        one, other = (label(each) or "a plain number" for each in (source, wanted))
        raise BadArguments(f"{one} and {other} measure different things: check the units.")
    converted = source.to(wanted.units)
    # The size of a degree has π in it.
    has_angles = any("radian" in _roots(each.units) for each in (source, wanted))
    is_rounded = has_angles and converted.magnitude != source.magnitude
    return converted, has_exact_size(wanted) and not is_rounded


def has_exact_size(quantity: Quantity) -> bool:
    """Pint keeps the sizes of a few physical constants as floats."""
    return not isinstance(_registry().get_root_units(quantity.units)[0], float)


def merge_alike(quantity: Quantity) -> Quantity:
    """Converts the units of one kind to the first of them: m*cm becomes m^2."""
    first: dict[Any, str] = {}
    powers = Counter[str]()
    for name, power in quantity.unit_items():
        powers[first.setdefault(_registry().get_root_units(name)[1], name)] += power
    return quantity.to(_unit(powers))


def simplest_unit(quantity: Quantity) -> Quantity:
    """Returns one base unit if the units reduce to it, as kWh/W does to s; else the quantity."""
    roots = {name: power for name, power in _roots(quantity.units).items() if name != "radian"}
    if len(quantity.unit_items()) > 1 and list(roots.values()) in ([], [1]):
        return _registry().Quantity(Fraction(1), _unit(roots))
    return quantity


def seconds_in_unit(quantity: Quantity) -> Fraction | None:
    """Returns None unless the quantity is a time."""
    if _roots(quantity.units) != {"second": 1}:
        return None
    return Fraction(_registry().get_root_units(quantity.units)[0])


def has_currency(quantity: Quantity) -> bool:
    return any(name in CURRENCIES for name, _ in quantity.unit_items())


def label(quantity: Quantity, spellings: dict[str, str] | None = None) -> str:
    """Writes the units, as "m^2" or "MB/s". `spellings` maps Pint's names to the writer's."""
    above, below = list[str](), list[str]()
    for name, power in quantity.unit_items():
        spelt = (spellings or {}).get(name, name)
        (above if power > 0 else below).append(
            spelt if abs(power) == 1 else f"{spelt}^{abs(power)}"
        )
    return "/".join(["*".join(above), *below])


def _roots(unit: Any) -> dict[str, Fraction]:
    root = _registry().get_root_units(unit)[1]
    return dict(_registry().Quantity(1, root).unit_items())


def _unit(powers: dict[str, Any]) -> Any:
    return _registry().UnitsContainer({name: power for name, power in powers.items() if power})
