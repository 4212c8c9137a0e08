"""Calculate a workbook's formulas with formualizer. This is loaded only if some have no saved result."""

import itertools
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import formualizer

from tools.files.grid import Grid
from tools.files.grid.addresses import BookPosition, address, position
from tools.files.input_file import InputFile
from tools.files.sheets import formula_checks
from tools.files.sheets.formula_checks import DefinedNames, Node
from tools.files.size_limits import MAX_CELLS

_BATCH_SIZE = 200
_FIRST_SPARE_COLUMN = 8_000
_ERRORS = {"Div": "#DIV/0!", "Na": "#N/A"}  # any other error may be the library's and not the workbook's


@dataclass(frozen=True)
class _RoundingCheck:
    """An operation in the formula of `cell`, with the spare cells that work out its operands."""

    cell: BookPosition
    operation: str
    operand_cells: list[BookPosition]


def calculate(source: InputFile, sheets: list[Grid], from_1904: bool) -> dict[BookPosition, Any]:
    """Return the results that can be trusted, with dates as the numbers that a file stores."""
    book = _load(source, sheets, from_1904)
    names = _defined_names(book)
    supported, untrusted = _parse_formulas(sheets, names)
    for cell in untrusted:  # one that refers to another workbook would stop all the others
        book.set_value(*cell, 0)

    results = _evaluate(book, list(supported), source.deadline)
    untrusted.update(cell for cell, result in results.items() if result is None)
    untrusted.update(_changed_by_rounding(book, supported, names, source.deadline))
    if untrusted:
        for cell, formula in supported.items():
            if formula_checks.has_hidden_inputs(formula):  # it may use an untrusted cell
                untrusted.add(cell)
        untrusted = _with_dependents(book, untrusted, source.deadline)
    return {cell: result for cell, result in results.items() if cell not in untrusted}


def _load(source: InputFile, sheets: list[Grid], from_1904: bool) -> Any:
    """Open the workbook in the library, and tell it of the named tables."""
    evaluation = formualizer.EvaluationConfig()
    evaluation.enable_parallel = False
    evaluation.date_system = "1904" if from_1904 else "1900"
    config = formualizer.WorkbookConfig(eval_config=evaluation)
    book = formualizer.Workbook.from_bytes(source.path.read_bytes(), config=config)
    book.set_temporal_egress("serial")  # dates come out as numbers
    for sheet in sheets:
        for table in sheet.tables:
            if table.has_header:
                area = tuple(table.area)
                book.add_table(table.name, sheet.name, area, table.columns, totals_row=table.ends_in_totals)
    return book


def _defined_names(book: Any) -> DefinedNames:
    is_range = {}
    for definition in book.get_named_ranges():
        first = (definition.get("start_row"), definition.get("start_col"))
        last = (definition.get("end_row"), definition.get("end_col"))
        is_range[definition["name"].upper()] = first != last
    return is_range


def _parse_formulas(
    sheets: list[Grid], names: DefinedNames
) -> tuple[dict[BookPosition, Node], set[BookPosition]]:
    """Return the parsed formulas that the library can calculate, and the places of the others."""
    has_hidden_rows = any(sheet.hidden_rows for sheet in sheets)
    supported = {}
    unsupported = set()
    for sheet in sheets:
        for (row, column), text in sheet.formulas.items():
            cell = BookPosition(sheet.name, row, column)
            formula = _parse(text, names)
            if formula is None or (has_hidden_rows and "SUBTOTAL(" in formula.to_formula()):
                unsupported.add(cell)
            else:
                supported[cell] = formula
    return supported, unsupported


def _parse(text: str, names: DefinedNames) -> Node:
    """Return the parsed formula, or None if it is not valid or not supported."""
    try:
        formula = formualizer.parse(text)
        if formula_checks.is_supported(formula, names):
            return formula
    except Exception:  # the library's errors have no common class
        return None
    return None


def _evaluate(book: Any, cells: list[BookPosition], deadline: float) -> dict[BookPosition, Any]:
    """Return the cells' values. They are calculated in batches, as the library cannot be interrupted."""
    values = {}
    for start in range(0, len(cells), _BATCH_SIZE):
        if time.monotonic() > deadline:
            raise TimeoutError
        batch = cells[start : start + _BATCH_SIZE]
        for cell, result in zip(batch, book.evaluate_cells(batch), strict=True):
            values[cell] = _cell_value(result)
    return values


def _cell_value(result: Any) -> Any:
    """Return the library's result as a cell's value, or None if it cannot be trusted."""
    if isinstance(result, dict):  # an error
        return _ERRORS.get(result.get("kind", ""))
    if isinstance(result, str | int | float):
        return result
    return None


def _changed_by_rounding(
    book: Any, formulas: dict[BookPosition, Node], names: DefinedNames, deadline: float
) -> set[BookPosition]:
    """Return the cells that Excel's rounding would change. Operands are worked out in spare columns."""
    spare_columns: dict[tuple[str, int], Iterator[int]]  # by sheet and row
    spare_columns = defaultdict(lambda: itertools.count(_FIRST_SPARE_COLUMN))
    checks = []
    spare_cells = []
    for cell, formula in formulas.items():
        for operation, operands in formula_checks.sensitive_parts(formula, names):
            operand_cells = []
            for operand in operands:
                spare = cell._replace(column=next(spare_columns[cell.sheet, cell.row]))
                book.set_formula(*spare, operand)
                operand_cells.append(spare)
            checks.append(_RoundingCheck(cell, operation, operand_cells))
            spare_cells += operand_cells

    values = _evaluate(book, spare_cells, deadline)
    changed = set()
    for check in checks:
        operand_values = [values[spare] for spare in check.operand_cells]
        if formula_checks.depends_on_rounding(check.operation, operand_values):
            changed.add(check.cell)
    return changed


def _with_dependents(book: Any, cells: set[BookPosition], deadline: float) -> set[BookPosition]:
    """Return the cells and all that use them. COUNT or IFERROR would give those a value that looks right."""
    book.evaluate_all()  # nothing is left to calculate, but only this completes the graph of dependents
    reached = set(cells)
    waiting = list(cells)
    while waiting:
        report = book.dependents(_reference(waiting.pop()), max_results=MAX_CELLS, max_work=MAX_CELLS)
        if time.monotonic() > deadline:
            raise TimeoutError
        for dependent in report.dependents:
            cell = _from_reference(dependent.cell)
            if cell not in reached:
                reached.add(cell)
                waiting.append(cell)
    return reached


def _reference(cell: BookPosition) -> str:
    """Return a cell as a formula names it: `'Grid 1'!B12`."""
    quoted = cell.sheet.replace("'", "''")
    return f"'{quoted}'!{address((cell.row, cell.column))}"


def _from_reference(reference: str) -> BookPosition:
    quoted, _, cell_address = reference.rpartition("!")
    sheet = quoted.removeprefix("'").removesuffix("'").replace("''", "'")
    return BookPosition(sheet, *position(cell_address))
