import decimal
import operator
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tools import ToolError
from tools.builtin import calculate
from tools.support.calculator import evaluate
from tools.support.function_tool import FunctionTool


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("0.1 + 0.2", "0.3"),
        ("2 + 3 * 4 - 6 / 4", "12.5"),
        ("(2 + 3) * 4", "20"),
        ("10 - 4 - 3", "3"),
        ("2^3^2", "512"),
        ("-2**2", "-4"),
        ("2^-2 * 8", "2"),
        ("0^0", "1"),
        ("1/3*3", "1"),
        ("2/3", "0." + "6" * 49 + "7"),
        ("15% of 1,200.50", "180.075"),
        ("200 * (1 + 7.5%)", "215"),
        ("50% - 3", "-2.5"),
        ("17 % 5", "2"),
        ("17 % -5", "-3"),
        ("-17 // 5", "-4"),
        ("6 × 7 ÷ 2 − .5", "20.5"),
        ("1E3 + 2.5e-1", "1000.25"),
        ("sqrt(2)^2 + abs(-1) + log10(1000) + ln(exp(2))", "8"),
        ("2^100", str(2**100)),
        ("10^60", "1e+60"),
        ("0 * -1", "0"),
    ],
)
def test_known_values(expression, result):
    assert calculate(expression) == result


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("", "found the end"),
        ("2 +", "found the end"),
        ("(2", r"or \)"),
        ("2 3", "an operator"),
        ("1,5", "found ','"),
        ("0,125", "found ','"),
        ("1.2.3", "an operator"),
        ("sqrt 4", "after sqrt"),
        ("print(1)", "found 'print'"),
        ("1/0", "undefined"),
        ("0^-1", "undefined"),
        ("5 % 0", "undefined"),
        ("1/ln(0)", "undefined"),
        ("(-8)^0.5", "undefined"),
        ("9**9**9", "outside"),
        ("0.1^1e9", "outside"),
        ("exp(1e900)", "outside"),
        ("7^500 % 10^450", "integers"),
        pytest.param("(" * 2000 + "1" + ")" * 2000, "nests", id="parentheses"),
        pytest.param("-" * 2000 + "1", "nests", id="signs"),
        pytest.param("1+" * 6000 + "1", "longer", id="length"),
    ],
)
def test_bad_input_is_refused_with_its_cause(expression, message):
    with pytest.raises(ToolError, match=message):
        evaluate(expression)


def test_the_callers_decimal_context_does_not_matter():
    with decimal.localcontext(prec=3):
        assert evaluate("1234.5 * 2") == Decimal(2469)


OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
numbers = st.integers(0, 99_999).flatmap(
    lambda n: st.sampled_from(
        [(f"{n}", Fraction(n)), (f"{n}e-3", Fraction(n, 1000)), (f"{n}%", Fraction(n, 100))]
    )
)


@st.composite
def combined(draw, parts):
    """A chain of operators without parentheses, so that precedence decides its value."""
    text, value = draw(parts)
    power = draw(st.integers(1, 2))
    text, total, term = f"-({text})^{power}", 0, -(value**power)
    for symbol, (other_text, other) in draw(st.lists(st.tuples(st.sampled_from("+-*/"), parts), max_size=3)):
        if symbol in "+-":
            total, term = total + term, OPERATORS[symbol](0, other)
        elif other:
            term = OPERATORS[symbol](term, other)
        else:
            continue
        text += f" {symbol} ({other_text})"
    return text, total + term


@given(combined(numbers | combined(numbers)))
def test_results_agree_with_fractions_to_fifty_digits(case):
    text, exact = case
    assert abs(Fraction(evaluate(text)) - exact) <= abs(exact) / 10**49 + Fraction(1, 10**70)


@given(st.text("0123456789.,e+-*/^%() ²", max_size=20))
def test_any_text_gives_a_number_or_a_tool_error(text):
    try:
        assert evaluate(text).is_finite()
    except ToolError as error:
        assert str(error).endswith(".")


def test_the_description_fits_its_allowance():
    assert len(FunctionTool(calculate).usage + FunctionTool(calculate).description) <= 130
