"""The calculate tool: parses an arithmetic expression and evaluates it in decimals."""

import decimal
import operator
import re
from collections.abc import Callable
from decimal import Decimal

from tools import ToolError

DIGITS = 50
MAX_CHARS = 10_000
MAX_DEPTH = 100
MAX_EXPONENT = 9999

# Twice the digits while working, so that rounding on the way does not show: 1/3*3 is 1.
_WORKING = decimal.Context(
    prec=2 * DIGITS,
    Emax=MAX_EXPONENT,
    Emin=-MAX_EXPONENT,
    traps=[decimal.InvalidOperation, decimal.DivisionByZero, decimal.Overflow, decimal.Underflow],
)
_TOKEN = re.compile(
    r"(?:[1-9]\d{0,2}(?:,\d{3})+(?!\d)|\d+|(?=\.\d))(?:\.\d*)?(?:e[-+]?\d+)?|[a-z]\w*|\*\*|//|\S"
)
_MODULO = re.compile(r"%(?=\s*[\d.(])|(?<=\s)%(?=\s+-[\d.(])")  # any other % is a percentage
_SPELLINGS = {"**": "^", "×": "*", "of": "*", "÷": "/", "−": "-"}


def _floor_divmod(left: Decimal, right: Decimal) -> tuple[Decimal, Decimal]:
    """Return divmod rounded down, as for Python's ints. Decimal's own rounds towards zero."""
    if left.adjusted() >= _WORKING.prec:
        raise ToolError(f"// and % need numbers of at most {_WORKING.prec} digits. Use Python's integers.")
    quotient, remainder = divmod(left, right)
    if remainder and (remainder < 0) != (right < 0):
        return quotient - 1, remainder + right
    return quotient, remainder


_OPERATORS: dict[str, tuple[int, Callable[[Decimal, Decimal], Decimal]]] = {
    "+": (1, operator.add),
    "-": (1, operator.sub),
    "*": (2, operator.mul),
    "/": (2, operator.truediv),
    "//": (2, lambda left, right: _floor_divmod(left, right)[0]),
    "mod": (2, lambda left, right: _floor_divmod(left, right)[1]),
    "^": (3, lambda left, right: left**right if right else Decimal(1)),
}
_POWER = _OPERATORS["^"][0]
_DENOISED = decimal.Context(prec=2 * DIGITS - 10)  # without the noise that would make floor(1/3*3) be 0
_FUNCTIONS: dict[str, Callable[[Decimal], Decimal]] = {
    "abs": abs,
    "ceil": lambda value: _DENOISED.plus(value).to_integral_value(decimal.ROUND_CEILING),
    "exp": Decimal.exp,
    "floor": lambda value: _DENOISED.plus(value).to_integral_value(decimal.ROUND_FLOOR),
    "ln": Decimal.ln,
    "log10": Decimal.log10,
    "sqrt": Decimal.sqrt,
}


def calculate(expression: str) -> str:
    """Return the expression's value as text, with an exponent only if it is very large or small."""
    value = evaluate(expression)
    return f"{value:f}" if abs(value.adjusted()) < DIGITS else f"{value:e}"


def evaluate(expression: str) -> Decimal:
    """Return the expression's value to 50 significant digits. Raise ToolError for bad input."""
    if len(expression) > MAX_CHARS:
        raise ToolError(f"The expression is longer than {MAX_CHARS:,} characters. Use Python instead.")
    found = _TOKEN.findall(_MODULO.sub(" mod ", expression.lower()))
    tokens = ["", *(_SPELLINGS.get(token, token) for token in reversed(found))]
    try:
        with decimal.localcontext(_WORKING) as context:
            value = _expression(tokens, 1, 0)
            _expect(tokens, "", "an operator")
            context.prec = DIGITS
            return value.normalize() if value else Decimal(0)
    except (decimal.Overflow, decimal.Underflow):
        raise ToolError(
            f"A value lies outside 1e-{MAX_EXPONENT} to 1e{MAX_EXPONENT}. Use logarithms."
        ) from None
    except decimal.DecimalException:
        raise ToolError(
            "The value is undefined: a division by zero, or a root or logarithm out of its range."
        ) from None


def _expression(tokens: list[str], least_precedence: int, depth: int) -> Decimal:
    """Evaluate tokens, popped from the list's end, while operators have at least this precedence."""
    if depth > MAX_DEPTH:
        raise ToolError(f"The expression nests more than {MAX_DEPTH} deep. Work it out in parts.")
    value = _operand(tokens, depth + 1)
    while tokens[-1] == "%":
        tokens.pop()
        value /= 100
    while tokens[-1] in _OPERATORS and _OPERATORS[tokens[-1]][0] >= least_precedence:
        precedence, apply = _OPERATORS[tokens.pop()]
        value = _finite(apply(value, _expression(tokens, min(precedence + 1, _POWER), depth + 1)))
    return value


def _operand(tokens: list[str], depth: int) -> Decimal:
    token = tokens.pop()
    if token in ("+", "-"):
        value = _expression(tokens, _POWER, depth)
        return -value if token == "-" else value
    if token.lstrip(".")[:1].isdecimal():
        return +Decimal(token.replace(",", ""))
    if token in _FUNCTIONS:
        _expect(tokens, "(", f"( after {token}")
    elif token != "(":
        raise _unexpected(token, f"a number, ( or one of {', '.join(_FUNCTIONS)}")
    value = _expression(tokens, 1, depth)
    _expect(tokens, ")", "an operator or )")
    return _finite(_FUNCTIONS[token](value)) if token in _FUNCTIONS else value


def _finite(value: Decimal) -> Decimal:
    if not value.is_finite():  # ln(0) and 0^-1 give infinity without a signal
        raise decimal.InvalidOperation
    return value


def _expect(tokens: list[str], wanted: str, description: str) -> None:
    if (token := tokens.pop()) != wanted:
        raise _unexpected(token, description)


def _unexpected(token: str, description: str) -> ToolError:
    return ToolError(f"Expected {description}, but found {repr(token[:30]) if token else 'the end'}.")
