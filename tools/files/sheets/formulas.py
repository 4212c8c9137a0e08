"""Calculate a workbook's formulas with formualizer. This is loaded only if there are some to calculate."""

import itertools
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

import formualizer

from tools.files.grid import Grid
from tools.files.grid.addresses import BookPosition, address, position
from tools.files.input_file import InputFile
from tools.files.sheets import formula_checks
from tools.files.sheets.formula_checks import DefinedNames, Node
from tools.files.size_limits import MAX_CELLS

FIRST_SPARE_COLUMN = 8_000
"""From here on, a sheet's columns are used to work out the parts of its formulas."""

_MANY_DEPENDENTS = 100
_ERRORS = {"Div": "#DIV/0!", "Na": "#N/A"}  # any other error may be the library's and not the workbook's


@dataclass(frozen=True)
class _RoundingCheck:
    """An operation in the formula of `cell`, with the spare cells that work out its operands."""

    cell: BookPosition
    operation: str
    operand_cells: list[BookPosition]


def calculate(source: InputFile, sheets: list[Grid], from_1904: bool) -> dict[BookPosition, Any]:
    """Return the results that can be trusted, with dates as the numbers that a file stores."""
    book = formualizer.Workbook.from_bytes(source.path.read_bytes(), config=configuration(from_1904))
    book.set_temporal_egress("serial")  # dates come out as numbers
    names = _defined_names(book)
    has_hidden_rows = any(sheet.hidden_rows for sheet in sheets)
    supported = {}
    unsupported = set()
    for sheet in sheets:
        _add_tables(book, sheet)
        for at, text in sheet.formulas.items():
            cell = BookPosition(sheet.name, *at)
            if formula := parse(text, names, has_hidden_rows):
                supported[cell] = formula
                continue
            unsupported.add(cell)
            if formula_checks.uses_another_workbook(text):  # it would stop all the others
                check_time(source.deadline)
                book.set_value(*cell, 0)
    return trusted_results(book, supported, unsupported, names, source.deadline)


def configuration(from_1904: bool = False) -> Any:
    """Return the settings for a workbook of the library."""
    evaluation = formualizer.EvaluationConfig()
    evaluation.enable_parallel = False
    evaluation.date_system = "1904" if from_1904 else "1900"
    return formualizer.WorkbookConfig(eval_config=evaluation)


def parse(text: str, names: DefinedNames, has_hidden_rows: bool) -> Node:
    """Return the parsed formula, or None if it is not valid or the library cannot be trusted with it."""
    if has_hidden_rows and "SUBTOTAL(" in text.upper():
        return None
    try:
        formula = formualizer.parse(text)
        if formula_checks.is_supported(formula, names):
            return formula
    except Exception:  # the library's errors have no common class
        return None
    return None


def trusted_results(
    book: Any,
    formulas: dict[BookPosition, Node],
    unknown: set[BookPosition],
    names: DefinedNames,
    deadline: float,
) -> dict[BookPosition, Any]:
    """Return the results of the `formulas` in a book, without the doubtful ones and all that follow from
    those or from an `unknown` cell. Raise TimeoutError after the `deadline`."""
    # Until the library has built its graph of dependents, each change to a cell goes through all formulas.
    book.get_eval_plan([])
    _set_to_zero(book, unknown, deadline)

    results = _evaluate(book, formulas, deadline)
    untrusted = set(unknown)
    untrusted.update(cell for cell, result in results.items() if result is None)
    untrusted.update(_changed_by_rounding(book, formulas, names, deadline))
    if untrusted:
        for cell, formula in formulas.items():
            if formula_checks.has_hidden_inputs(formula):  # it may use an untrusted cell
                untrusted.add(cell)
        untrusted = _with_dependents(book, untrusted, deadline)
    return {cell: result for cell, result in results.items() if cell not in untrusted}


def _add_tables(book: Any, sheet: Grid) -> None:
    for table in sheet.tables:
        if table.has_header:
            area = tuple(table.area)
            book.add_table(table.name, sheet.name, area, table.columns, totals_row=table.ends_in_totals)


def _defined_names(book: Any) -> DefinedNames:
    is_range = {}
    for definition in book.get_named_ranges():
        first = (definition.get("start_row"), definition.get("start_col"))
        last = (definition.get("end_row"), definition.get("end_col"))
        is_range[definition["name"].upper()] = first != last
    return is_range


def _evaluate(book: Any, cells: Iterable[BookPosition], deadline: float) -> dict[BookPosition, Any]:
    """Calculate the whole book, and return these cells' values."""
    check_time(deadline)
    outcome: Future[None] = Future()

    def evaluate() -> None:
        try:
            outcome.set_result(book.evaluate_all())
        except BaseException as error:  # a panic in the library's Rust code is not an Exception
            outcome.set_exception(error)

    # The library heeds `cancel` only between layers of formulas, so nothing waits for it to stop.
    threading.Thread(target=evaluate, daemon=True).start()
    try:
        outcome.result(timeout=deadline - time.monotonic())
    except TimeoutError:
        book.cancel()
        raise
    return {cell: _cell_value(book.get_value(*cell)) for cell in cells}


def check_time(deadline: float) -> None:
    """Raise TimeoutError if the deadline has passed."""
    if time.monotonic() > deadline:
        raise TimeoutError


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
    spare_columns = defaultdict(lambda: itertools.count(FIRST_SPARE_COLUMN))
    checks = []
    spare_cells = []
    for cell, formula in formulas.items():
        check_time(deadline)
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
    reached = set(cells)
    waiting = list(cells)
    while waiting:
        check_time(deadline)
        report = book.dependents(_reference(waiting.pop()), max_results=MAX_CELLS, max_work=MAX_CELLS)
        dependents = {_from_reference(dependent.cell) for dependent in report.dependents}
        waiting += dependents - reached
        reached |= dependents
        if len(dependents) > _MANY_DEPENDENTS:  # or else each cell of a range that they sum lists them again
            _set_to_zero(book, dependents, deadline)
    return reached


def _set_to_zero(book: Any, cells: set[BookPosition], deadline: float) -> None:
    """Replace formulas with 0. Each change visits all dependents, so it takes a whole strip of cells."""
    for cell in cells:
        if cell._replace(row=cell.row - 1) in cells:
            continue
        check_time(deadline)
        height = 1
        while cell._replace(row=cell.row + height) in cells:
            height += 1
        book.set_values_batch(*cell, [[0]] * height)


def _reference(cell: BookPosition) -> str:
    """Return a cell as a formula names it: `'Sheet 1'!B12`."""
    quoted = cell.sheet.replace("'", "''")
    return f"'{quoted}'!{address((cell.row, cell.column))}"


def _from_reference(reference: str) -> BookPosition:
    quoted, _, cell_address = reference.rpartition("!")
    sheet = quoted.removeprefix("'").removesuffix("'").replace("''", "'")
    return BookPosition(sheet, *position(cell_address))
