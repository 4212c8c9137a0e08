"""Verifies a calculation by doing it again in exact fractions, with a parser other than the calculator's."""

import ast
import decimal
import math
import operator
import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from fractions import Fraction

from agent.arithmetic.plan import BadPlan, Calculation
from tools.support.calculator import DIGITS

_MAX_BITS = 10_000
_MAX_ROOT = 12
_ROOT_DIGITS = 120  # unlike the calculator's working precision, so that the two never agree on rounding noise
_HALF = Fraction(1, 2)
_PLAIN_ARITHMETIC = re.compile(  # sqrt(s1) + 2.5
    r"(?:[0-9]+(?:\.[0-9]+)?(?![\w.])|s[0-9]+\b|sqrt|abs|floor|ceil|mod|[-+*/^() ])+"
)


def value_of(calculation: Calculation, earlier: Mapping[str, Fraction]) -> Fraction:
    """Return a calculation's value, exact unless it has an irrational root. Raise BadPlan if it has none."""
    if not _PLAIN_ARITHMETIC.fullmatch(calculation.expression):
        raise BadPlan("it may hold only plain numbers, earlier results, + - * / ^ mod sqrt abs floor ceil")
    source = calculation.expression.strip().replace("^", "**").replace("mod", "%")
    try:
        tree = ast.parse(source, mode="eval")
        value = _evaluate(tree.body, source, earlier)
    except (SyntaxError, RecursionError, MemoryError):
        raise BadPlan("it is not a well-formed expression") from None
    except ZeroDivisionError:
        raise BadPlan("it divides by zero") from None

    if calculation.kind != "number" and value < 0:
        raise BadPlan("it leaves less than nothing")
    if calculation.kind == "count" and value.denominator != 1:
        raise BadPlan("it leaves a part of a thing")
    if calculation.places is None:
        return value
    return _rounded(value, calculation.places)


def agrees(result: Decimal, value: Fraction) -> bool:
    """Return whether the calculator's result is right in every one of its digits."""
    return result == decimal.Context(prec=DIGITS).divide(value.numerator, value.denominator)


def _evaluate(node: ast.expr, source: str, earlier: Mapping[str, Fraction]) -> Fraction:
    def inner(node: ast.expr) -> Fraction:
        return _evaluate(node, source, earlier)

    match node:
        case ast.Constant():  # read from its digits, because Python's float has lost some
            return Fraction(source[node.col_offset : node.end_col_offset])
        case ast.Name(name) if name in earlier:
            return earlier[name]
        case ast.Name(name):
            raise BadPlan(f"{name} is not an earlier result")
        case ast.UnaryOp(ast.USub(), operand):
            return -inner(operand)
        case ast.Call(ast.Name(name), [argument]) if name in _FUNCTIONS:
            return Fraction(_FUNCTIONS[name](inner(argument)))
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            value = _OPERATORS[type(sign)](inner(left), inner(right))
            _check_size(value)
            return value
    raise SyntaxError


def _check_size(value: Fraction, power: int = 1) -> None:
    """Raise BadPlan if the value, raised to that power, would take too long to work with."""
    longest_part = max(abs(value.numerator), value.denominator)
    bits = longest_part.bit_length() - 1
    if bits * power > _MAX_BITS:
        raise BadPlan("its numbers are too long to verify")


def _power(base: Fraction, exponent: Fraction) -> Fraction:
    if base == 0 and exponent == 0:
        raise BadPlan("0 ^ 0 has no agreed value")
    _check_size(base, abs(exponent.numerator))
    raised = base**exponent.numerator
    if exponent.denominator == 1:
        return raised
    _check_root(base, exponent.denominator)  # an even power would hide that the base is negative
    return _root(raised, exponent.denominator)


def _check_root(value: Fraction, degree: int) -> None:
    if value < 0 or degree > _MAX_ROOT:
        raise BadPlan("it takes a root that cannot be verified")


def _root(value: Fraction, degree: int) -> Fraction:
    """Return a root to _ROOT_DIGITS places, by Newton's method on whole numbers."""
    _check_root(value, degree)
    scale = value.denominator * 10**_ROOT_DIGITS
    target = int(value * scale**degree)
    root = 1 << (target.bit_length() // degree + 1)  # a first guess that is too high
    while root**degree > target:
        quotient = target // root ** (degree - 1)
        root = ((degree - 1) * root + quotient) // degree
    return Fraction(root, scale)


def _remainder(left: Fraction, right: Fraction) -> Fraction:
    if any(value < 0 or value.denominator != 1 for value in (left, right)):
        raise BadPlan("a remainder has an agreed meaning only for whole numbers from 0 up")
    return left % right


def _rounded(value: Fraction, places: int) -> Fraction:
    """Round to decimal places, with halves going away from zero."""
    if places > DIGITS:
        raise BadPlan(f"it asks for more than {DIGITS} places")
    whole, rest = divmod(abs(value) * 10**places, 1)
    if 0 < abs(rest - _HALF) < Fraction(1, 10**DIGITS):
        raise BadPlan("it lies too close to a half to round safely")
    if rest >= _HALF:
        whole += 1
    if value < 0:
        whole = -whole
    return Fraction(whole, 10**places)


_FUNCTIONS: dict[str, Callable[[Fraction], Fraction | int]] = {
    "abs": abs,
    "ceil": math.ceil,
    "floor": math.floor,
    "sqrt": lambda value: _root(value, 2),
}
_OPERATORS: dict[type[ast.operator], Callable[[Fraction, Fraction], Fraction]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Mod: _remainder,
    ast.Pow: _power,
}
