"""Calculate a workbook's formulas with formualizer. This is loaded only if some have no saved result."""

import itertools
import time
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import formualizer

from tools.files.sheets import formula_checks
from tools.files.sheets.addresses import address, corners, position
from tools.files.sheets.sheet import Sheet
from tools.files.source import MAX_CELLS, Source

Cell = tuple[str, int, int]
"""A sheet's name, a row and a column."""

_BATCH = 200
_FIRST_SPARE_COLUMN = 8_000
_ERRORS = {"Div": "#DIV/0!", "Na": "#N/A"}  # any other error may be the library's and not the workbook's


def calculate(source: Source, sheets: list[Sheet], from_1904: bool) -> dict[Cell, Any]:
    """Return the results that can be trusted, with dates as the numbers that a file stores."""
    book = _load(source, sheets, from_1904)
    names = {
        name["name"].upper(): (name.get("start_row"), name.get("start_col"))
        != (name.get("end_row"), name.get("end_col"))
        for name in book.get_named_ranges()
    }
    parsed = {
        (sheet.name, *at): _parse(text, names) for sheet in sheets for at, text in sheet.formulas.items()
    }
    failed = {cell for cell, formula in parsed.items() if formula is None}
    if any(sheet.hidden_rows for sheet in sheets):  # the library's SUBTOTAL counts them
        failed |= {cell for cell in parsed.keys() - failed if "SUBTOTAL(" in parsed[cell].to_formula()}
    for cell in failed:  # one that refers to another workbook would stop all the others
        book.set_value(*cell, 0)
    results = _evaluate(book, [cell for cell in parsed if cell not in failed], source.deadline)
    failed |= {cell for cell, result in results.items() if result is None}
    failed |= _changed_by_rounding(book, {cell: parsed[cell] for cell in results}, names, source.deadline)
    if failed:
        failed |= {cell for cell in results if formula_checks.has_hidden_inputs(parsed[cell])}
        _add_dependents(book, failed, source.deadline)
    return {cell: result for cell, result in results.items() if cell not in failed}


def _load(source: Source, sheets: list[Sheet], from_1904: bool) -> Any:
    config = formualizer.EvaluationConfig()
    config.enable_parallel = False
    config.date_system = "1904" if from_1904 else "1900"
    book = formualizer.Workbook.from_bytes(
        source.path.read_bytes(), config=formualizer.WorkbookConfig(eval_config=config)
    )
    book.set_temporal_egress("serial")
    for sheet in sheets:
        for name, (extent, headers, totals) in sheet.tables.items():
            first, last = corners(extent)
            book.add_table(name, sheet.name, (*first, *last), headers, totals_row=totals)
    return book


def _parse(text: str, names: dict[str, bool]) -> formula_checks.Node:
    """Return the parsed formula, or None if it is not valid or not supported."""
    try:
        formula = formualizer.parse(text)
        return formula if formula_checks.is_supported(formula, names) else None
    except Exception:  # the library's errors have no common class
        return None


def _plain(result: Any) -> Any:
    if isinstance(result, dict):
        return _ERRORS.get(result.get("kind", ""))
    return result if isinstance(result, str | int | float) else None


def _evaluate(book: Any, cells: list[Cell], deadline: float) -> dict[Cell, Any]:
    """Return the cells' values. They are calculated in batches, as the library cannot be interrupted."""
    values: dict[Cell, Any] = {}
    for start in range(0, len(cells), _BATCH):
        if time.monotonic() > deadline:
            raise TimeoutError
        batch = cells[start : start + _BATCH]
        values.update(zip(batch, map(_plain, book.evaluate_cells(batch)), strict=True))
    return values


def _changed_by_rounding(
    book: Any, formulas: dict[Cell, formula_checks.Node], names: dict[str, bool], deadline: float
) -> set[Cell]:
    """Return the cells that Excel's rounding would change. Operands are worked out in spare columns."""
    parts = []
    columns: dict[tuple[str, int], Iterator[int]] = defaultdict(lambda: itertools.count(_FIRST_SPARE_COLUMN))
    for cell, formula in formulas.items():
        for operation, operands in formula_checks.sensitive_parts(formula, names):
            spares = [(*cell[:2], next(columns[cell[:2]])) for _ in operands]
            parts.append((cell, operation, spares))
            for spare, operand in zip(spares, operands, strict=True):
                book.set_formula(*spare, operand)
    values = _evaluate(book, [spare for *_, spares in parts for spare in spares], deadline)
    return {
        cell
        for cell, operation, spares in parts
        if formula_checks.depends_on_rounding(operation, [values[spare] for spare in spares])
    }


def _add_dependents(book: Any, failed: set[Cell], deadline: float) -> None:
    """Add every cell that uses a failed one. COUNT or IFERROR would give it a value that looks right."""
    book.evaluate_all()  # nothing is left to calculate, but only this completes the graph of dependents
    waiting = list(failed)
    while waiting:
        sheet, row, column = waiting.pop()
        quoted = sheet.replace("'", "''")
        report = book.dependents(
            f"'{quoted}'!{address((row, column))}", max_results=MAX_CELLS, max_work=MAX_CELLS
        )
        if time.monotonic() > deadline:
            raise TimeoutError
        for dependent in report.dependents:
            name, _, at = dependent.cell.rpartition("!")
            cell = (name.removeprefix("'").removesuffix("'").replace("''", "'"), *position(at))
            if cell not in failed:
                failed.add(cell)
                waiting.append(cell)
