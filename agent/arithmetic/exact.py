"""Verifies a step by working it out again in exact fractions, with a parser other than the calculator's."""

import ast
import decimal
import math
import operator
import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from fractions import Fraction

from agent.arithmetic.plan import BadPlan, Step
from tools.support.calculator import DIGITS

_MAX_BITS = 10_000
_MAX_ROOT = 12
_ROOT_DIGITS = 120  # unlike the calculator's working precision, so that the two never agree on rounding noise
_ALLOWED = re.compile(r"(?:[0-9]+(?:\.[0-9]+)?(?![\w.])|s[0-9]+\b|sqrt|abs|floor|ceil|mod|[-+*/^() ])+")


def value_of(step: Step, earlier: Mapping[str, Fraction]) -> Fraction:
    """Return a step's value, exact unless it has an irrational root. Raise BadPlan if it has none."""
    if not _ALLOWED.fullmatch(step.expression):
        raise BadPlan("it may hold only plain numbers, earlier results, + - * / ^ mod sqrt abs floor ceil")
    source = step.expression.strip().replace("^", "**").replace("mod", "%")
    try:
        value = _evaluate(ast.parse(source, mode="eval").body, source, earlier)
    except (SyntaxError, RecursionError, MemoryError):
        raise BadPlan("it is not a well-formed expression") from None
    except ZeroDivisionError:
        raise BadPlan("it divides by zero") from None
    if step.kind != "number" and value < 0:
        raise BadPlan("it leaves less than nothing")
    if step.kind == "count" and value.denominator != 1:
        raise BadPlan("it leaves a part of a thing")
    return value if step.places is None else _rounded(value, step.places)


def agrees(result: Decimal, value: Fraction) -> bool:
    """Return whether the calculator's result is right in every one of its digits."""
    return result == decimal.Context(prec=DIGITS).divide(value.numerator, value.denominator)


def _evaluate(node: ast.expr, source: str, earlier: Mapping[str, Fraction]) -> Fraction:
    def inner(node: ast.expr) -> Fraction:
        return _evaluate(node, source, earlier)

    match node:
        case ast.Constant():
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
    if (max(abs(value.numerator), value.denominator).bit_length() - 1) * power > _MAX_BITS:
        raise BadPlan("its numbers are too long to verify")


def _power(base: Fraction, exponent: Fraction) -> Fraction:
    if not base and not exponent:
        raise BadPlan("0 ^ 0 has no agreed value")
    _check_size(base, abs(exponent.numerator))
    raised = base**exponent.numerator
    if exponent.denominator == 1:
        return raised
    return _root(raised if base >= 0 else base, exponent.denominator)


def _root(value: Fraction, degree: int) -> Fraction:
    if value < 0 or degree > _MAX_ROOT:
        raise BadPlan("it takes a root that cannot be verified")
    scale = value.denominator * 10**_ROOT_DIGITS
    target = int(value * scale**degree)
    root = 1 << (target.bit_length() // degree + 1)
    while root**degree > target:  # Newton's method, from above
        root = ((degree - 1) * root + target // root ** (degree - 1)) // degree
    return Fraction(root, scale)


def _remainder(left: Fraction, right: Fraction) -> Fraction:
    if any(value < 0 or value.denominator != 1 for value in (left, right)):
        raise BadPlan("a remainder has an agreed meaning only for whole numbers from 0 up")
    return left % right


def _rounded(value: Fraction, places: int) -> Fraction:
    if places > DIGITS:
        raise BadPlan(f"it asks for more than {DIGITS} places")
    whole, rest = divmod(abs(value) * 10**places, 1)
    if 0 < abs(rest - Fraction(1, 2)) < Fraction(1, 10**DIGITS):
        raise BadPlan("it lies too close to a half to round safely")
    return Fraction((whole + (2 * rest >= 1)) * (-1 if value < 0 else 1), 10**places)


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
