"""The calculate tool: parses an arithmetic expression and evaluates it in decimals."""

import decimal
import operator
import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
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
_DENOISED = decimal.Context(prec=2 * DIGITS - 10)  # without the noise that would make floor(1/3*3) be 0

_TOKEN = re.compile(
    r"""
      (?: [1-9]\d{0,2}(?:,\d{3})+(?!\d) | \d+ | (?=\.\d) )  # a number starts as 1,200 or 1200 or .5
      (?: \.\d* )? (?: e[-+]?\d+ )?                         # and may have decimals and an exponent
    | [a-z]\w*                                              # a name
    | \*\* | // | \S                                        # an operator, or any other character
    """,
    re.VERBOSE,
)
# A % that is followed by a number, as in 7 % 3 or 7 % -3. Any other % is a percentage.
_MODULO = re.compile(r"%(?=\s*[\d.(])|(?<=\s)%(?=\s+-[\d.(])")
_SPELLINGS = {"**": "^", "×": "*", "of": "*", "÷": "/", "−": "-"}
_END = ""  # the token after the last one

_SUM_PRECEDENCE = 1
_PRODUCT_PRECEDENCE = 2
_POWER_PRECEDENCE = 3


def calculate(expression: str) -> str:
    """Return the expression's value as text, with an exponent only if it is very large or small."""
    value = evaluate(expression)
    if abs(value.adjusted()) < DIGITS:
        return f"{value:f}"
    return f"{value:e}"


def evaluate(expression: str) -> Decimal:
    """Return the expression's value to 50 significant digits. Raise ToolError for bad input."""
    if len(expression) > MAX_CHARS:
        raise ToolError(f"The expression is longer than {MAX_CHARS:,} characters. Use Python instead.")
    try:
        with decimal.localcontext(_WORKING) as context:
            value = _Evaluator(_tokens(expression)).whole_expression()
            if not value:
                return Decimal(0)  # never -0
            context.prec = DIGITS
            return value.normalize()
    except (decimal.Overflow, decimal.Underflow):
        raise ToolError(
            f"A value lies outside 1e-{MAX_EXPONENT} to 1e{MAX_EXPONENT}. Use logarithms."
        ) from None
    except decimal.DecimalException:
        raise ToolError(
            "The value is undefined: a division by zero, or a root or logarithm out of its range."
        ) from None


def _tokens(expression: str) -> list[str]:
    text = _MODULO.sub(" mod ", expression.lower())
    return [_SPELLINGS.get(token, token) for token in _TOKEN.findall(text)]


class _Evaluator:
    """Works out an expression's value as it reads the tokens from left to right."""

    def __init__(self, tokens: list[str]) -> None:
        self._tokens = deque([*tokens, _END])

    def whole_expression(self) -> Decimal:
        value = self._expression(_SUM_PRECEDENCE, depth=0)
        self._expect(_END, "an operator")
        return value

    def _expression(self, least_precedence: int, depth: int) -> Decimal:
        """Read an operand, and go on for as long as the operators have at least this precedence."""
        if depth > MAX_DEPTH:
            raise ToolError(f"The expression nests more than {MAX_DEPTH} deep. Work it out in parts.")
        value = self._operand(depth + 1)
        while self._peek() == "%":
            self._take()
            value /= 100

        while self._peek() in _OPERATORS:
            operation = _OPERATORS[self._peek()]
            if operation.precedence < least_precedence:
                break
            self._take()
            # 8-3-2 is (8-3)-2, so the right side takes only stronger operators. But 2^3^2 is 2^(3^2).
            right_precedence = min(operation.precedence + 1, _POWER_PRECEDENCE)
            right = self._expression(right_precedence, depth + 1)
            value = _finite(operation.apply(value, right))
        return value

    def _operand(self, depth: int) -> Decimal:
        """Read a number, a signed value, a function's call, or an expression in brackets."""
        token = self._take()
        if token == "+":
            return self._expression(_POWER_PRECEDENCE, depth)
        if token == "-":
            return -self._expression(_POWER_PRECEDENCE, depth)
        if _is_number(token):
            return +Decimal(token.replace(",", ""))  # the + applies the limits on digits and exponent
        if token == "(":
            return self._until_closing_bracket(depth)
        if token in _FUNCTIONS:
            self._expect("(", f"( after {token}")
            argument = self._until_closing_bracket(depth)
            return _finite(_FUNCTIONS[token](argument))
        raise _unexpected(token, f"a number, ( or one of {', '.join(_FUNCTIONS)}")

    def _until_closing_bracket(self, depth: int) -> Decimal:
        value = self._expression(_SUM_PRECEDENCE, depth)
        self._expect(")", "an operator or )")
        return value

    def _peek(self) -> str:
        return self._tokens[0]

    def _take(self) -> str:
        return self._tokens.popleft()

    def _expect(self, wanted: str, description: str) -> None:
        token = self._take()
        if token != wanted:
            raise _unexpected(token, description)


def _is_number(token: str) -> bool:
    return token.lstrip(".")[:1].isdecimal()


def _unexpected(token: str, description: str) -> ToolError:
    if token == _END:
        return ToolError(f"Expected {description}, but found the end.")
    return ToolError(f"Expected {description}, but found {token[:30]!r}.")


def _finite(value: Decimal) -> Decimal:
    if not value.is_finite():  # ln(0) and 0^-1 give infinity without a signal
        raise decimal.InvalidOperation
    return value


def _floor_divmod(left: Decimal, right: Decimal) -> tuple[Decimal, Decimal]:
    """Return divmod rounded down, as for Python's ints. Decimal's own rounds towards zero."""
    if left.adjusted() >= _WORKING.prec:
        raise ToolError(f"// and % need numbers of at most {_WORKING.prec} digits. Use Python's integers.")
    quotient, remainder = divmod(left, right)
    if remainder and (remainder < 0) != (right < 0):
        return quotient - 1, remainder + right
    return quotient, remainder


def _floor_divide(left: Decimal, right: Decimal) -> Decimal:
    quotient, _ = _floor_divmod(left, right)
    return quotient


def _modulo(left: Decimal, right: Decimal) -> Decimal:
    _, remainder = _floor_divmod(left, right)
    return remainder


def _power(base: Decimal, exponent: Decimal) -> Decimal:
    if not exponent:
        return Decimal(1)  # as in Python, though Decimal leaves 0^0 undefined
    return base**exponent


def _ceil(value: Decimal) -> Decimal:
    return _DENOISED.plus(value).to_integral_value(decimal.ROUND_CEILING)


def _floor(value: Decimal) -> Decimal:
    return _DENOISED.plus(value).to_integral_value(decimal.ROUND_FLOOR)


@dataclass(frozen=True)
class _BinaryOperation:
    precedence: int
    apply: Callable[[Decimal, Decimal], Decimal]


_OPERATORS = {
    "+": _BinaryOperation(_SUM_PRECEDENCE, operator.add),
    "-": _BinaryOperation(_SUM_PRECEDENCE, operator.sub),
    "*": _BinaryOperation(_PRODUCT_PRECEDENCE, operator.mul),
    "/": _BinaryOperation(_PRODUCT_PRECEDENCE, operator.truediv),
    "//": _BinaryOperation(_PRODUCT_PRECEDENCE, _floor_divide),
    "mod": _BinaryOperation(_PRODUCT_PRECEDENCE, _modulo),
    "^": _BinaryOperation(_POWER_PRECEDENCE, _power),
}
_FUNCTIONS: dict[str, Callable[[Decimal], Decimal]] = {
    "abs": abs,
    "ceil": _ceil,
    "exp": Decimal.exp,
    "floor": _floor,
    "ln": Decimal.ln,
    "log10": Decimal.log10,
    "sqrt": Decimal.sqrt,
}
