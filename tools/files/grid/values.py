"""Convert a table's text to numbers and dates, a column at a time, and note any doubt."""

import re
from typing import Any

from tools.files.grid.column_dates import looks_like_date, read_dates
from tools.files.grid.column_numbers import AMOUNT, detect_decimal_mark, read_numbers

_SAMPLE_ROWS = 2000
_TOTALS_LISTED = 20
_FEW_WORDS = 3  # different ones, such as `NA` and `-`, that a column of numbers may be full of
_TOTAL = re.compile(r"(grand |sub-? ?)?totals?\b|sum$", re.IGNORECASE)  # Subtotal, Total sales or Sum


def looks_like_value(cell: Any) -> bool:
    """Return whether a cell is a number or a date, rather than a label."""
    if not isinstance(cell, str):
        return cell is not None
    text = cell.strip()
    return bool(AMOUNT.fullmatch(text)) or looks_like_date(text)


def decimal_mark(rows: list[list[Any]]) -> str | None:
    """Return the decimal mark that the table's unambiguous numbers use, or None if it has none."""
    texts: set[str] = set()
    for row in rows[:_SAMPLE_ROWS]:
        texts.update(cell.strip() for cell in row if isinstance(cell, str))
    return detect_decimal_mark(texts)


def typed_table(
    name: str, columns: list[str], rows: list[list[Any]], notes: list[str], default_decimal_mark: str = "."
) -> dict[str, Any]:
    """Return a table as `tables` gives it: unique column names, typed values, None for an empty cell."""
    column_names = _unique_names(columns)
    table_mark = decimal_mark(rows)
    notes = list(notes)
    typed_columns = []
    for index, column_name in enumerate(column_names):
        cells = _column_cells(rows, index)
        values, note = _typed_column(cells, table_mark, default_decimal_mark)
        typed_columns.append(values)
        if note:
            notes.append(f"{column_name}: {note}")
    typed_rows = [list(row) for row in zip(*typed_columns, strict=True)]
    totals = [index for index, row in enumerate(typed_rows) if _is_total(row)]
    if totals:
        notes.append(f"rows{totals[:_TOTALS_LISTED]} may be totals: leave them out of sums")
    return {"name": name, "columns": column_names, "rows": typed_rows, "notes": notes}


def _unique_names(columns: list[str]) -> list[str]:
    """Return the columns' names, with `column 3` for a blank one and `Price (2)` for a repeated one."""
    last_numbers: dict[str, int] = {}  # the last number that was put after each name
    for number, column in enumerate(columns, 1):
        name = " ".join(column.split()) or f"column {number}"
        unique = name
        while unique in last_numbers:
            last_numbers[name] += 1
            unique = f"{name} ({last_numbers[name]})"
        last_numbers[unique] = 1
    return list(last_numbers)


def _column_cells(rows: list[list[Any]], index: int) -> list[Any]:
    """Return one column, with its texts trimmed and None for each blank or missing cell."""
    cells = []
    for row in rows:
        cell = row[index] if index < len(row) else None
        if isinstance(cell, str):
            cell = cell.replace("\xa0", " ").strip() or None
        cells.append(cell)
    return cells


def _typed_column(cells: list[Any], table_mark: str | None, default_mark: str) -> tuple[list[Any], str]:
    """Return a column with its texts as numbers or dates where they are such, and a note on that."""
    texts = {cell for cell in cells if isinstance(cell, str)}
    values: dict[str, Any]
    values, note = read_numbers(texts, table_mark, default_mark)
    if not values and not note:
        values, note = read_dates(texts)
    if not values:
        return cells, note
    if _is_mostly_words(cells, words=texts - values.keys()):
        return cells, ""
    return [values.get(cell, cell) for cell in cells], note


def _is_mostly_words(cells: list[Any], words: set[str]) -> bool:
    """Return whether a column's few numbers stand among many different words, as the novel 1984 would."""
    if len(words) <= _FEW_WORDS:
        return False
    filled_count = sum(cell is not None for cell in cells)
    word_count = sum(cell in words for cell in cells)
    return word_count > filled_count / 2


def _is_total(row: list[Any]) -> bool:
    """Return whether a row's label, in its first or else its second cell, is `Total` or the like."""
    label = row[0]
    if not label and len(row) > 1:
        label = row[1]
    return isinstance(label, str) and bool(_TOTAL.match(label))
