"""A calculator. It evaluates no code, and each step is bounded, since a thread cannot be ended."""

import threading
from fractions import Fraction

from router_core.calculator.amounts import Amount
from router_core.calculator.evaluator import Evaluator
from router_core.calculator.formatting import format_result
from router_core.calculator.tokens import split_conversion, tokenise
from router_core.errors import BadArguments
from router_core.text.words import storable

MAX_CHARS = 500
_LOCK = threading.Lock()  # Pint's registry and its caches are shared.


def calculate(expression: str) -> str:
    """Returns "expression = result", then a line for each assumption that was made."""
    if len(expression) > MAX_CHARS:
        raise BadArguments(f"The expression is too long: keep it under {MAX_CHARS} characters.")
    expression = " ".join(storable(expression).split()).strip("`= ?").rstrip(".")
    evaluator = Evaluator()
    try:
        with _LOCK:
            result = _result(expression, evaluator)
    except ZeroDivisionError:
        raise BadArguments("That divides by zero, so it has no value.") from None
    except ArithmeticError:
        raise BadArguments("A number is too large or small: stay within 3000 digits.") from None
    return "\n".join([f"{expression} {result}", *dict.fromkeys(evaluator.notes)])


def _result(expression: str, evaluator: Evaluator) -> str:
    source, target = split_conversion(expression)
    amount = evaluator.evaluate(tokenise(source, evaluator.notes))
    if target == "%":
        return format_result(amount.plain() * Amount(Fraction(100)), "%", is_converted=True)
    if target:
        amount = amount.to(evaluator.evaluate_units(tokenise(target, evaluator.notes)))
    else:
        amount = amount.simplified()
    return format_result(amount, evaluator.label(amount), is_converted=bool(target))
