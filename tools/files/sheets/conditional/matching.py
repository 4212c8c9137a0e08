"""Decide which values a rule matches, as Excel does."""

import itertools
import math
import operator
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from tools.files.rows import value_text
from tools.files.sheets.conditional.rule import UNKNOWN, ScalePoint
from tools.files.sheets.conditional.stored_values import ERRORS

Verdict = bool | None
"""Whether a rule matches a cell, or None if that cannot be worked out."""

_COMPARISONS = {
    "equal": operator.eq,
    "notEqual": operator.ne,
    "greaterThan": operator.gt,
    "greaterThanOrEqual": operator.ge,
    "lessThan": operator.lt,
    "lessThanOrEqual": operator.le,
}
_TEXT_TESTS: dict[str, Callable[[str, str], bool]] = {
    "containsText": operator.contains,
    "notContainsText": lambda text, part: part not in text,
    "beginsWith": str.startswith,
    "endsWith": str.endswith,
}
_AVERAGE_TESTS = {
    "aboveAverage": operator.gt,
    "aboveOrEqualAverage": operator.ge,
    "belowAverage": operator.lt,
    "belowOrEqualAverage": operator.le,
}
_RANKINGS = ("top", "topPercent", "bottom", "bottomPercent")
_REPEATS = ("duplicateValues", "uniqueValues")
_WILDCARDS = frozenset("*?~")
_TYPE_ORDER = {int: 0, float: 0, str: 1, bool: 2}  # to Excel, any text is greater than any number


def verdicts(
    kind: str, values: list[Any], operands: list[list[Any]], compares_across_types: bool
) -> list[Verdict]:
    """Return a verdict for each of a rule's cells, given their values and each operand's value at each."""
    if kind in (*_AVERAGE_TESTS, *_RANKINGS, *_REPEATS):
        return _among_all(kind, values, operands)
    found = []
    for value, *own_operands in zip(values, *operands, strict=True):
        found.append(_on_its_own(kind, value, own_operands, compares_across_types))
    return found


def scale_colours(scale: list[ScalePoint], values: list[Any], operands: list[Any]) -> list[str | None] | None:
    """Return the RRGGBB that a colour scale gives each value, or None if that cannot be worked out."""
    numbers = sorted(filter(_is_number, values))
    if _has_no_statistics(values) or not all(map(_is_number, operands)):
        return None
    if not numbers:
        return [None] * len(values)
    stops = []
    for point, operand in zip(scale, operands, strict=True):
        if not point.colour:
            return None
        stops.append((_scale_value(point.kind, operand, numbers), point.colour))
    return [_colour_on_scale(value, stops) if _is_number(value) else None for value in values]


def _on_its_own(kind: str, value: Any, operands: list[Any], compares_across_types: bool) -> Verdict:
    """Return the verdict of a rule that does not compare its cells with each other."""
    if UNKNOWN in operands:
        return None
    if kind == "expression" and operands:
        return not isinstance(operands[0], str) and bool(operands[0])
    if value is UNKNOWN:
        return None
    is_error = value in ERRORS
    if kind in ("containsErrors", "notContainsErrors"):
        return is_error == (kind == "containsErrors")
    if kind in ("containsBlanks", "notContainsBlanks"):
        is_blank = not value_text(value).strip(" ")
        return not is_error and is_blank == (kind == "containsBlanks")
    if kind in _TEXT_TESTS and operands:
        return _text_verdict(kind, "" if is_error else value_text(value), value_text(operands[0]))

    is_comparison = kind in _COMPARISONS and len(operands) >= 1
    is_interval = kind in ("between", "notBetween") and len(operands) == 2
    if not is_comparison and not is_interval:
        return None
    if is_error or any(operand in ERRORS for operand in operands):
        return False
    orders = [_order(value, operand, compares_across_types) for operand in operands]
    if is_comparison:
        return bool(_COMPARISONS[kind](orders[0], 0))
    is_between = orders[0] * orders[1] <= 0  # whichever of the two limits is the lower
    return is_between == (kind == "between")


def _text_verdict(kind: str, text: str, part: str) -> Verdict:
    if "ontains" in kind and not _WILDCARDS.isdisjoint(part):
        return None
    return _TEXT_TESTS[kind](text.lower(), part.lower())


def _order(value: Any, other: Any, compares_across_types: bool) -> float:
    """Return -1, 0 or 1 as the value is below, at or above the other, or NaN if they have no order."""
    if value is None:
        value = "" if isinstance(other, str) else 0
    if other is None:
        other = "" if isinstance(value, str) else 0
    first = (_TYPE_ORDER[type(value)], _comparable(value))
    second = (_TYPE_ORDER[type(other)], _comparable(other))
    if first[0] != second[0] and not compares_across_types:
        return math.nan
    return (first > second) - (first < second)


def _comparable(value: Any) -> Any:
    """Return a text without its case, and a number without the digits past the 15th."""
    if isinstance(value, str):
        return value.lower()
    if isinstance(value, float):
        return float(value_text(value))
    return value


def _among_all(kind: str, values: list[Any], operands: list[list[Any]]) -> list[Verdict]:
    """Return the verdicts of a rule that compares its cells with each other."""
    if kind in _REPEATS and UNKNOWN not in values:
        texts = [value_text(value).lower() for value in values]
        counts = Counter(texts)
        return [bool(text) and (counts[text] > 1) == (kind == "duplicateValues") for text in texts]

    amounts = [operand[0] for operand in operands]
    if _has_no_statistics(values) or not all(map(_is_number, amounts)):
        return [None] * len(values)
    numbers = sorted(filter(_is_number, values))
    if not numbers:
        return [False] * len(values)
    if kind in _AVERAGE_TESTS:
        test = _AVERAGE_TESTS[kind]
        limit = math.fsum(numbers) / len(numbers)
    else:
        test = operator.ge if kind.startswith("top") else operator.le
        limit = _last_in_ranking(kind, amounts[0] if amounts else 0, numbers)
    return [_is_number(value) and test(_comparable(value), _comparable(limit)) for value in values]


def _last_in_ranking(kind: str, amount: float, ascending: list[float]) -> float:
    """Return the last number that is among the top or bottom `amount`, or that many per cent."""
    if kind.endswith("Percent"):
        amount = len(ascending) * amount / 100
    count = min(max(int(amount), 1), len(ascending))
    if kind.startswith("top"):
        return ascending[-count]
    return ascending[count - 1]


def _scale_value(kind: str, number: float, ascending: Sequence[float]) -> float:
    """Return the value at a point of a colour scale."""
    lowest = ascending[0]
    highest = ascending[-1]
    share = min(max(number / 100, 0), 1)
    match kind:
        case "min":
            return lowest
        case "max":
            return highest
        case "percent":
            return _part_way(lowest, highest, share)
        case "percentile":
            index = (len(ascending) - 1) * share
            return _part_way(ascending[math.floor(index)], ascending[math.ceil(index)], index % 1)
    return number


def _colour_on_scale(value: float, stops: list[tuple[float, str]]) -> str:
    """Return the blend of the colours of the two stops that a value lies between."""
    for (low, low_colour), (high, high_colour) in itertools.pairwise(stops):
        if value >= high:
            continue
        if value <= low:
            return low_colour
        share = (value - low) / (high - low)
        channels = zip(bytes.fromhex(low_colour), bytes.fromhex(high_colour), strict=True)
        return bytes(round(_part_way(start, end, share)) for start, end in channels).hex()
    _, last_colour = stops[-1]
    return last_colour


def _part_way(start: float, end: float, share: float) -> float:
    return start + (end - start) * share


def _has_no_statistics(values: list[Any]) -> bool:
    """Return whether a value is unknown, or an error, which programs treat differently in a range."""
    return any(value is UNKNOWN or value in ERRORS for value in values)


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)
