"""Finds what would make a table's sum or count wrong. It changes nothing, since only the task can decide."""

import math
import numbers
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pandas

_SUMMARY_LABEL = re.compile(r"(?i)\W*((grand |sub-?)?totals?|sum|average|mean|median)\W*")  # Total: or Mean
_MOST_LABELS = 25
_MOST_EXAMPLES = 6


def check(table: dict[str, Any] | pandas.DataFrame) -> pandas.DataFrame:
    """Print what one of `tables(...)`, or a DataFrame, holds and what to beware of. Return a DataFrame."""
    if isinstance(table, dict):
        frame = pandas.DataFrame(table["rows"], columns=table["columns"])
        print(f"{table['name']}: {len(frame)} rows.")
        traps = list(table["notes"])  # these name the rows that add up
    else:
        frame = table
        print(f"{len(frame)} rows.")
        traps = list(_total_traps(frame))

    traps += _row_traps(frame)
    for name, column in frame.items():
        print(f"  {name!r}: {_summary(column.dropna())}")
        traps += [f"{name!r} {trap}" for trap in _column_traps(column)]
    for trap in traps:
        print(f"  CHECK: {trap}")
    if not traps:
        print("  No trap was found.")
    return frame


def _summary(values: pandas.Series) -> str:
    amounts = [value for value in values if _is_number(value)]
    if len(amounts) > len(values) / 2:
        return f"{len(amounts)} numbers, from {min(amounts)} to {max(amounts)}"
    counts = values.astype(str).value_counts()
    if len(counts) <= _MOST_LABELS:
        return str(counts.to_dict())
    return f"{len(counts)} different values, such as {_some(list(counts.index))}"


def _row_traps(frame: pandas.DataFrame) -> Iterator[str]:
    header = [str(name) for name in frame.columns]
    named_totals = []
    headers = []
    for index, *cells in frame.itertuples(name=None):
        if [str(cell) for cell in cells] == header:
            headers.append(index)
        elif any(isinstance(cell, str) and _SUMMARY_LABEL.fullmatch(cell) for cell in cells):
            named_totals.append(index)
    if named_totals:
        yield f"rows {_some(named_totals)} are named like totals or averages"
    if headers:
        yield f"rows {_some(headers)} repeat the header"
    repeats = list(frame.index[frame.astype(str).duplicated()])
    if repeats:
        yield f"rows {_some(repeats)} are the same as an earlier row"


def _column_traps(column: pandas.Series) -> Iterator[str]:
    blanks = list(column.index[column.isna()])
    if blanks:
        yield f"is empty in rows {_some(blanks)}"
    texts = list(dict.fromkeys(value for value in column if isinstance(value, str)))
    with_digits = [text for text in texts if re.fullmatch(r"\W*\d[\d\W]*\w{0,3}\W*", text)]
    if texts and _amounts(column):
        yield f"has text among its numbers: {_some(texts)}"
    elif len(with_digits) > len(texts) / 2:
        yield f"is text, so it cannot be summed or sorted as it is: {_some(with_digits)}"
    for spellings in _spellings(texts):
        yield f"may spell one label in several ways: {spellings}"


def _amounts(column: pandas.Series) -> list[tuple[Any, Any]]:
    return [(index, value) for index, value in column.dropna().items() if _is_number(value)]


def _total_traps(frame: pandas.DataFrame) -> Iterator[str]:
    for name, column in frame.items():
        if sums := _sums_of_rows_above(_amounts(column)):
            yield f"{name!r} in rows {_some(sums)} equals the sum of rows above, so those may be totals"


def _sums_of_rows_above(amounts: list[tuple[Any, Any]]) -> list[Any]:
    """Return the rows that equal the sum of all above, or of those since the last such row.

    This finds totals in any language, and those with no label. In 1, 2, 3 the sum is chance, so a sum of two
    counts only if it ends the table.
    """
    found: list[Any] = []
    group: list[float] = []
    everything = 0.0
    for place, (index, value) in enumerate(amounts, 1):
        is_enough = len(group) > 2 or (len(group) == 2 and place == len(amounts))
        is_subtotal = is_enough and math.isclose(value, math.fsum(group))
        is_total = bool(found) and math.isclose(value, everything)
        if value and (is_subtotal or is_total):
            found.append(index)
            group = []
        else:
            group.append(float(value))
            everything += float(value)
    return found


def _spellings(texts: list[str]) -> list[list[str]]:
    """Return the first few groups of labels that differ only in capitals, spaces or punctuation."""
    groups = defaultdict(list)
    for text in texts:
        groups[re.sub(r"\W", "", text.casefold())].append(text)
    several = [group for letters, group in groups.items() if len(group) > 1 and not letters.isdigit()]
    return several[:_MOST_EXAMPLES]


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Number) and not isinstance(value, bool)


def _some(values: list[Any]) -> str:
    if len(values) > _MOST_EXAMPLES:
        return f"{values[:_MOST_EXAMPLES]} and {len(values) - _MOST_EXAMPLES} more"
    return str(values)
