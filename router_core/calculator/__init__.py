"""A calculator. It evaluates no code, and each step is bounded, since a thread cannot be ended."""

from router_core.calculator.answers import worded
from router_core.calculator.parser import Parser
from router_core.calculator.tokens import cleaned, split_conversion
from router_core.errors import BadArguments

MAX_CHARS = 500


def calculate(expression: str) -> str:
    if len(expression) > MAX_CHARS:
        raise BadArguments(f"The expression is too long: keep it under {MAX_CHARS} characters.")
    expression = cleaned(expression)
    source, target = split_conversion(expression)
    notes: list[str] = []
    try:
        amount = Parser(source, notes).whole()
        if target == "%":
            amount = amount.in_percent()
        else:
            amount = amount.to(Parser(target, notes).target()) if target else amount.simplified()
        answer = worded(amount, is_converted=bool(target))
    except ZeroDivisionError:
        raise BadArguments("That divides by zero, so it has no value.") from None
    except ArithmeticError:
        raise BadArguments("A number is too large or small: stay within 3000 digits.") from None
    return "\n".join([f"{expression} {answer}", *dict.fromkeys(notes)])
