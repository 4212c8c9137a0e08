"""Spot the formulas for which formualizer gives another result than Excel, with no error to say so."""

import functools
import math
import re
from collections.abc import Container, Iterator
from typing import Any

import formualizer

Node = Any
"""A part of a parsed formula."""

DefinedNames = dict[str, bool]
"""For each name that a workbook defines, in capitals, whether it stands for more than one cell."""

_MAX_ARGUMENTS = 255
# Excel applies any other function to each cell of a range, as in SUMPRODUCT(LEN(A1:A9)). formualizer
# may use only the first cell. So these are the functions that may get a range, and in which arguments.
_TAKE_RANGES_ANYWHERE = (
    "SUM SUMPRODUCT SUMSQ PRODUCT AVERAGE AVERAGEA MEDIAN MODE MIN MAX COUNT COUNTA COUNTBLANK STDEV STDEV.S "
    "STDEV.P STDEVP VAR VAR.S VAR.P VARP GEOMEAN CORREL SLOPE INTERCEPT RSQ SUBTOTAL AND OR CONCAT TEXTJOIN "
    "ROWS COLUMNS NPV IRR IF FILTER SORT TRANSPOSE MMULT"
)
_RANGE_ARGUMENTS: dict[str, Container[int]] = {
    _TAKE_RANGES_ANYWHERE: range(_MAX_ARGUMENTS),
    "COUNTIF INDEX LARGE SMALL PERCENTILE PERCENTILE.INC QUARTILE QUARTILE.INC OFFSET": [0],
    "VLOOKUP HLOOKUP MATCH XMATCH RANK RANK.EQ RANK.AVG": [1],
    "LOOKUP XLOOKUP NETWORKDAYS WORKDAY": [1, 2],
    "SUMIF AVERAGEIF COUNTIFS": range(0, _MAX_ARGUMENTS, 2),
    "SUMIFS AVERAGEIFS MINIFS MAXIFS": [0, *range(1, _MAX_ARGUMENTS, 2)],
}
_GIVE_RANGES = (
    "FILTER",
    "SORT",
    "UNIQUE",
    "TRANSPOSE",
    "MMULT",
    "SEQUENCE",
    "TEXTSPLIT",
    "OFFSET",
    "INDIRECT",
)
_RANGE_OPERATORS = (":", "#")
_OTHER_WORKBOOK = re.compile(r"(?<![\w\[\],:])\[[^\[\]]+\][^\[\]]*!")  # [1]Costs!A1, but not Sales[Price]

# The operations whose result can depend on digits past the 15th.
_COMPARISONS = ("=", "<>", "<", ">", "<=", ">=")
_JOINS = ("&", "CONCAT", "CONCATENATE", "TEXTJOIN")
_ROUNDINGS_TO_A_MULTIPLE = ("FLOOR", "FLOOR.MATH", "CEILING", "CEILING.MATH")
_SENSITIVE_OPERATIONS = _COMPARISONS + _JOINS + _ROUNDINGS_TO_A_MULTIPLE


def is_supported(formula: Node, names: DefinedNames) -> bool:
    """Return whether the library's result for a formula can be trusted, as far as its form tells."""
    for node in _walk(formula):
        reference = node.get_reference()
        if isinstance(reference, formualizer.UnknownRef):  # such as a cell in another workbook
            return False
        if isinstance(reference, formualizer.NamedRangeRef) and reference.name.upper() not in names:
            return False
        if _function(node) and not _is_supported_call(node, names):
            return False
    return not _is_range(formula, names)


def uses_another_workbook(text: str) -> bool:
    """Return whether a formula's text seems to refer to a cell or a name in another file."""
    return bool(_OTHER_WORKBOOK.search(text))


def has_hidden_inputs(formula: Node) -> bool:
    """Return whether a formula uses cells that it does not give by their addresses."""
    for node in _walk(formula):
        if _function(node) in ("INDIRECT", "OFFSET"):
            return True
        if isinstance(node.get_reference(), formualizer.NamedRangeRef | formualizer.TableRef):
            return True
    return False


def sensitive_parts(formula: Node, names: DefinedNames) -> Iterator[tuple[str, list[str]]]:
    """Yield each operation that digits past the 15th can change, with its operands as formulas.

    Operands that are ranges are left out.
    """
    for node in _walk(formula):
        operation = node.get_operator() or _function(node)
        if operation in _COMPARISONS and any(_is_text(child) for child in node.children()):
            continue
        if operation in _SENSITIVE_OPERATIONS:
            operands = [child for child in node.children() if not _is_range(child, names)]
            yield operation, [operand.to_formula() for operand in operands]


def depends_on_rounding(operation: str, operands: list[Any]) -> bool:
    """Return whether digits past the 15th change an operation's result.

    Excel drops them: to it, 0.1 + 0.2 equals 0.3, and is written so.
    """
    numbers = [operand for operand in operands if isinstance(operand, float)]
    if operation in _JOINS:
        return any(float(f"{number:.15g}") != number for number in numbers)
    if len(numbers) < 2:
        return False
    first, second = numbers[:2]
    if operation in _ROUNDINGS_TO_A_MULTIPLE and second:
        multiples = first / second
        return _barely_differ(multiples, round(multiples))
    return _barely_differ(first, second)


def _is_text(node: Node) -> bool:
    return node.node_type() == "Literal" and isinstance(node.get_literal_value(), str)


def _barely_differ(first: float, second: float) -> bool:
    return first != second and math.isclose(first, second, rel_tol=1e-14, abs_tol=1e-12)


def _is_supported_call(call: Node, names: DefinedNames) -> bool:
    """Return whether the library has the function, and handles each range among its arguments."""
    function = _function(call)
    for index, argument in enumerate(call.children()):
        if _is_range(argument, names) and index not in _range_arguments(function):
            return False
    return _is_known(function)


@functools.cache
def _range_arguments(function: str) -> Container[int]:
    """Return the indexes of the arguments in which a function may get a range."""
    for functions, indexes in _RANGE_ARGUMENTS.items():
        if function in functions.split():
            return indexes
    return []


def _is_range(node: Node, names: DefinedNames) -> bool:
    """Return whether a part of a formula may stand for more than one value."""
    reference = node.get_reference()
    if isinstance(reference, formualizer.NamedRangeRef):
        return names.get(reference.name.upper(), True)
    if isinstance(reference, formualizer.TableRef):
        text = node.get_reference_string()
        return "#This Row" not in text and "@" not in text
    function = _function(node)
    if function == "INDEX":
        return any(_selects_all(argument) for argument in node.children())
    if function and function != "IF":
        return function in _GIVE_RANGES
    if isinstance(reference, formualizer.RangeRef) or node.node_type() == "Array":
        return True
    if node.get_operator() in _RANGE_OPERATORS:
        return True
    return any(_is_range(child, names) for child in node.children())


def _selects_all(argument: Node) -> bool:
    """Return whether an argument of INDEX selects a whole row or column."""
    return bool(argument.node_type() == "Omitted" or argument.to_formula() == "=0")


@functools.cache
def _is_known(function: str) -> bool:
    """Return whether the library has a function. IFERROR would hide that it has not."""
    book = formualizer.Workbook()
    book.add_sheet("test")
    book.set_formula("test", 1, 1, f"={function}()")
    result = book.evaluate_cell("test", 1, 1)
    is_missing = isinstance(result, dict) and result["kind"] in ("Name", "NImpl")
    return not is_missing


def _function(node: Node) -> str:
    """Return the name of the function that a node calls, in capitals, or an empty string."""
    return str(node.get_function_name() or "").upper()


def _walk(node: Node) -> Iterator[Node]:
    yield node
    for child in node.children():
        yield from _walk(child)
