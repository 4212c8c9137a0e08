"""Spot the formulas for which formualizer gives another result than Excel, with no error to say so."""

import functools
import math
from collections.abc import Iterator
from typing import Any

import formualizer

Node = Any
"""A part of a parsed formula."""

# Excel applies any other function to each cell of a range, as in SUMPRODUCT(LEN(A1:A9)). formualizer
# may use only the first cell. So these are the functions that may get a range, and in which arguments.
_ANYWHERE = (
    "SUM SUMPRODUCT SUMSQ PRODUCT AVERAGE AVERAGEA MEDIAN MODE MIN MAX COUNT COUNTA COUNTBLANK STDEV STDEV.S "
    "STDEV.P STDEVP VAR VAR.S VAR.P VARP GEOMEAN CORREL SLOPE INTERCEPT RSQ SUBTOTAL AND OR CONCAT TEXTJOIN "
    "ROWS COLUMNS NPV IRR IF FILTER SORT TRANSPOSE MMULT"
)
_RANGE_ARGUMENTS = {
    name: arguments
    for names, arguments in {
        _ANYWHERE: range(255),
        "COUNTIF INDEX LARGE SMALL PERCENTILE PERCENTILE.INC QUARTILE QUARTILE.INC OFFSET": (0,),
        "VLOOKUP HLOOKUP MATCH XMATCH RANK RANK.EQ RANK.AVG": (1,),
        "LOOKUP XLOOKUP NETWORKDAYS WORKDAY": (1, 2),
        "SUMIF AVERAGEIF COUNTIFS": range(0, 255, 2),
        "SUMIFS AVERAGEIFS MINIFS MAXIFS": (0, *range(1, 255, 2)),
    }.items()
    for name in names.split()
}
_GIVE_RANGES = "FILTER SORT UNIQUE TRANSPOSE MMULT SEQUENCE TEXTSPLIT OFFSET INDIRECT"
_COMPARISONS = ("=", "<>", "<", ">", "<=", ">=")
_JOINS = ("&", "CONCAT", "CONCATENATE", "TEXTJOIN")
_STEPS = ("FLOOR", "FLOOR.MATH", "CEILING", "CEILING.MATH")


def is_supported(formula: Node, names: dict[str, bool]) -> bool:
    """Return whether a formula can be trusted. `names` tells for each defined name if it is a range."""
    for node in _walk(formula):
        reference, function = node.get_reference(), _function(node)
        if isinstance(reference, formualizer.UnknownRef):  # such as a cell in another workbook
            return False
        if isinstance(reference, formualizer.NamedRangeRef) and reference.name.upper() not in names:
            return False
        if function:
            ranges = [index for index, child in enumerate(node.children()) if _is_range(child, names)]
            if not _is_known(function) or any(i not in _RANGE_ARGUMENTS.get(function, ()) for i in ranges):
                return False
    return not _is_range(formula, names)


def has_hidden_inputs(formula: Node) -> bool:
    """Return whether a formula uses cells that it does not give by their addresses."""
    return any(
        _function(node) in ("INDIRECT", "OFFSET")
        or isinstance(node.get_reference(), formualizer.NamedRangeRef | formualizer.TableRef)
        for node in _walk(formula)
    )


def sensitive_parts(formula: Node, names: dict[str, bool]) -> Iterator[tuple[str, list[str]]]:
    """Yield each operation that digits past the 15th can change, and its single operands as formulas."""
    for node in _walk(formula):
        if (operation := node.get_operator() or _function(node)) in (*_COMPARISONS, *_JOINS, *_STEPS):
            operands = [child for child in node.children() if not _is_range(child, names)]
            yield operation, [operand.to_formula() for operand in operands]


def depends_on_rounding(operation: str, operands: list[Any]) -> bool:
    """Return whether such digits change this result. To Excel, 0.1 + 0.2 equals 0.3 and is written so."""
    numbers = [operand for operand in operands if isinstance(operand, float)]
    if operation in _JOINS:
        return any(float(f"{number:.15g}") != number for number in numbers)
    if len(numbers) < 2:
        return False
    first, second = numbers[:2]
    if operation in _STEPS and second:
        first, second = first / second, round(first / second)
    return first != second and math.isclose(first, second, rel_tol=1e-14, abs_tol=1e-12)


def _is_range(node: Node, names: dict[str, bool]) -> bool:
    reference, function = node.get_reference(), _function(node)
    if isinstance(reference, formualizer.NamedRangeRef):
        return names.get(reference.name.upper(), True)
    if isinstance(reference, formualizer.TableRef):
        return not any(mark in node.get_reference_string() for mark in ("#This Row", "@"))
    if function == "INDEX":  # a 0 selects a whole row or column
        return any(child.node_type() == "Omitted" or child.to_formula() == "=0" for child in node.children())
    if function and function != "IF":
        return function in _GIVE_RANGES.split()
    if isinstance(reference, formualizer.RangeRef) or node.node_type() == "Array":
        return True
    return node.get_operator() in (":", "#") or any(_is_range(child, names) for child in node.children())


@functools.cache
def _is_known(function: str) -> bool:
    """Return whether the library has a function. IFERROR would hide that it has not."""
    book = formualizer.Workbook()
    book.add_sheet("test")
    book.set_formula("test", 1, 1, f"={function}()")
    result = book.evaluate_cell("test", 1, 1)
    return not (isinstance(result, dict) and result["kind"] in ("Name", "NImpl"))


def _function(node: Node) -> str:
    return str(node.get_function_name() or "").upper()


def _walk(node: Node) -> Iterator[Node]:
    yield node
    for child in node.children():
        yield from _walk(child)
