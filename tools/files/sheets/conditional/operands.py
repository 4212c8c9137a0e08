"""Calculate the formulas in rules with formualizer. This is loaded only if a rule has one."""

import re
from collections import Counter
from typing import Any, NamedTuple

import formualizer

from tools.files.grid.addresses import BookPosition, Position, moved_formula
from tools.files.sheets import formulas
from tools.files.sheets.conditional.rule import UNKNOWN, Operand
from tools.files.sheets.conditional.stored_values import ERRORS, StoredValues

_SPARE_COLUMNS = range(4_000, formulas.FIRST_SPARE_COLUMN)
_MOST_FORMULAS = 50_000
_OWN_COLUMN = re.compile(r"\bCOLUMN\(\)", re.IGNORECASE)
# The result depends on the day on which the file is opened, on chance, or on where the formula stands.
_NOT_REPEATABLE = re.compile(r"\b(TODAY|NOW|RAND\w*|INDIRECT|CELL)\(", re.IGNORECASE)


class _Copy(NamedTuple):
    """A formula as it reads for some cell. It is calculated in that cell's row, for the sake of ROW()."""

    sheet: str
    row: int
    formula: str


def calculate(
    wanted: dict[Operand, set[Position]], sheets: list[StoredValues], names: dict[str, str], deadline: float
) -> dict[Operand, dict[Position, Any]]:
    """Return each operand's value at the cells that it is wanted for, or UNKNOWN if that is in doubt.

    `names` has the formula of each name that the workbook defines, in capitals.
    """
    copies: dict[Operand, dict[Position, _Copy]] = {}
    distinct: set[_Copy] = set()
    for operand, places in wanted.items():
        formula = _without_names(f"={operand.formula}", names)
        if _NOT_REPEATABLE.search(formula) or len(distinct) > _MOST_FORMULAS:
            continue
        copies[operand] = _copies(operand._replace(formula=formula), places, deadline)
        distinct.update(copies[operand].values())

    results = _evaluate(sorted(distinct)[:_MOST_FORMULAS], sheets, deadline)
    values = {}
    for operand, by_place in copies.items():
        values[operand] = {at: results.get(copy, UNKNOWN) for at, copy in by_place.items()}
    return values


def _without_names(formula: str, names: dict[str, str]) -> str:
    """Return a formula with each defined name spelled out. The library cannot be told of names."""
    try:
        tokens = formualizer.tokenize(formula).tokens()
    except Exception:  # the library's errors have no common class
        return formula
    pieces = ["="]
    for token in tokens:
        definition = names.get(token.value.upper())
        is_fixed = definition and moved_formula(definition, (1, 1), (2, 2)) == definition
        pieces.append(f"({definition})" if is_fixed else token.value)
    return "".join(pieces)


def _copies(operand: Operand, places: set[Position], deadline: float) -> dict[Position, _Copy]:
    """Return the formula for each place. Those that read the same, as along a row, are equal."""
    formula = operand.formula
    top, left = operand.anchor
    varies_down = "ROW(" in formula.upper() or moved_formula(formula, (top, left), (top + 1, left)) != formula
    varies_across = (
        _OWN_COLUMN.search(formula) or moved_formula(formula, (top, left), (top, left + 1)) != formula
    )
    made: dict[Position, _Copy] = {}
    copies = {}
    for row, column in places:
        at = (row if varies_down else top, column if varies_across else left)
        if at not in made:
            formulas.check_time(deadline)
            moved = _OWN_COLUMN.sub(str(column), moved_formula(formula, operand.anchor, at))
            made[at] = _Copy(operand.sheet, at[0], moved)
        copies[row, column] = made[at]
    return copies


def _evaluate(copies: list[_Copy], sheets: list[StoredValues], deadline: float) -> dict[_Copy, Any]:
    """Calculate the formulas in spare columns of a workbook that has the sheets' values."""
    book = formualizer.Workbook(config=formulas.configuration())
    book.set_temporal_egress("serial")
    mentioned = " ".join(f"{copy.sheet} {copy.formula}" for copy in copies).replace("''", "'").lower()
    unknown: set[BookPosition] = set()
    for values in sheets:
        book.add_sheet(values.sheet.name)
        if values.sheet.name.lower() in mentioned:
            unknown |= _copy_values(values, book, deadline)

    has_hidden_rows = any(values.sheet.hidden_rows for values in sheets)
    used_columns: Counter[tuple[str, int]] = Counter()  # by sheet and row
    parsed = {}
    cells = {}
    for copy in copies:
        formulas.check_time(deadline)
        formula = formulas.parse(copy.formula, {}, has_hidden_rows)
        if formula is None or used_columns[copy.sheet, copy.row] == len(_SPARE_COLUMNS):
            continue
        cell = BookPosition(copy.sheet, copy.row, _SPARE_COLUMNS[used_columns[copy.sheet, copy.row]])
        used_columns[copy.sheet, copy.row] += 1
        book.set_formula(*cell, copy.formula)
        parsed[cell] = formula
        cells[copy] = cell
    results = formulas.trusted_results(book, parsed, unknown, {}, deadline)
    return {copy: results[cell] for copy, cell in cells.items() if cell in results}


def _copy_values(values: StoredValues, book: Any, deadline: float) -> set[BookPosition]:
    """Put a sheet's values in the library's workbook, and return the cells whose values are unknown."""
    sheet = values.sheet
    widths = {row: len(cells) for row, cells in sheet.rows.items()}
    for row, column in sheet.formulas:  # one that gives an empty text is in no row
        widths[row] = max(widths.get(row, 0), column)
    unknown = set()
    for row, width in sorted(widths.items()):
        formulas.check_time(deadline)
        cells = []
        for column in range(1, width + 1):
            value = values.at((row, column))
            if value is UNKNOWN:
                unknown.add(BookPosition(sheet.name, row, column))
            cells.append(_for_the_library(value))
        book.set_values_batch(sheet.name, row, 1, [cells])
    return unknown


def _for_the_library(value: Any) -> Any:
    if value is UNKNOWN:
        return None
    if value in ERRORS:
        return formualizer.LiteralValue.error(ERRORS[value], None)
    if type(value) is int:  # it may be too large for the library's whole numbers
        return float(value)
    return value
