"""A calculator. It evaluates no code, and each step is bounded, since a thread cannot be ended."""

import threading
from dataclasses import dataclass
from fractions import Fraction

from router_core.calculator.amounts import Amount
from router_core.calculator.evaluator import Evaluator
from router_core.calculator.formatting import format_result
from router_core.calculator.tokens import split_conversion, tokenise
from router_core.errors import BadArguments
from router_core.text.words import storable

MAX_CHARS = 500
_LOCK = threading.Lock()  # Pint's registry and its caches are shared.


@dataclass(frozen=True)
class Result:
    number: Fraction
    """In the unit that the text gives first."""
    text: str


def calculate(expression: str) -> str:
    """Returns "expression = result", then a line for each assumption that was made."""
    return result_of(expression).text


def result_of(expression: str) -> Result:
    if len(expression) > MAX_CHARS:
        raise BadArguments(f"The expression is too long: keep it under {MAX_CHARS} characters.")
    expression = " ".join(storable(expression).split()).strip("`= ?").rstrip(".")
    try:
        with _LOCK:
            return _result(expression)
    except ZeroDivisionError:
        raise BadArguments("That divides by zero, so it has no value.") from None
    except ArithmeticError:
        raise BadArguments("A number is too large or small: stay within 3000 digits.") from None


def _result(expression: str) -> Result:
    evaluator = Evaluator()
    source, target = split_conversion(expression)
    amount = evaluator.evaluate(tokenise(source, evaluator.notes))
    if target == "%":
        amount = amount.plain() * Amount(Fraction(100))
    elif target:
        amount = amount.to(evaluator.evaluate_units(tokenise(target, evaluator.notes)))
    else:
        amount = amount.simplified()
    label = "%" if target == "%" else evaluator.label(amount)
    written = f"{expression} {format_result(amount, label, is_converted=bool(target))}"
    return Result(amount.number, "\n".join([written, *dict.fromkeys(evaluator.notes)]))
