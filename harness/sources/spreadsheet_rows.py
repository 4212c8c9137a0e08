"""Finds the rows of a question file in CSV or XLSX. A title may stand above the header."""

import io
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from harness.columns import Columns
from harness.sources.question_row import QuestionRow
from settings import UserError
from tools.files.rows import SEPARATORS, SINGLE_COLUMN, QuoteError, parse_rows, simplify, value_text

_MOST_TITLE_ROWS = 50
_MOST_HEADER_CHARS = 10_000
_QUOTES = ('"', "'")

Sheets = dict[str, list[list[str]]]
"""The rows of a workbook's sheets, by their titles."""


@dataclass(frozen=True)
class _CsvLayout:
    title_lines: int
    separator: str
    quote: str


def csv_rows(text: str, columns: Columns) -> Iterator[QuestionRow]:
    """Return the rows under the header of a CSV file, whichever separator it has."""
    lines = text.split("\n")
    layout = _find_layout(lines, columns)
    if not layout:
        first_line, _, _ = text.strip().partition("\n")
        raise columns.no_question([first_line])

    table = "\n".join(lines[layout.title_lines :])
    try:
        cells_by_line = parse_rows(table, layout.separator, layout.quote)
    except QuoteError as error:
        raise UserError(
            f"line {layout.title_lines + error.line} has a quote that is not closed. "
            "Inside a quoted cell, write each quote twice."
        ) from None

    header = cells_by_line.pop(1)
    cells_by_place = {}
    for line, cells in cells_by_line.items():
        place = f"line {layout.title_lines + line}"
        if not _is_blank(cells[len(header) :]):
            raise UserError(
                f"{place} has {len(cells)} cells, but the header has {len(header)}. "
                f"Put quotes around any cell that holds {layout.separator!r}."
            )
        cells_by_place[place] = cells
    return _rows_under(header, cells_by_place)


def _find_layout(lines: list[str], columns: Columns) -> _CsvLayout | None:
    """Read each of the first lines with every separator and quote, and return what gives the best header."""
    layouts = []
    candidates = []
    for index, line in enumerate(lines[:_MOST_TITLE_ROWS]):
        for separator, quote in itertools.product(SINGLE_COLUMN + SEPARATORS, _QUOTES):
            cells_by_line = parse_rows(line[:_MOST_HEADER_CHARS], separator, quote, strict=False)
            layouts.append(_CsvLayout(index, separator, quote))
            candidates.append(cells_by_line.get(1, []))
    best = _find_header(candidates, columns)
    if best is None:
        return None
    return layouts[best]


def visible_sheets(content: bytes) -> Sheets:
    """Return the cells of an XLSX file as text. A bad file can raise any exception."""
    import openpyxl

    workbook = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    sheets = {}
    for sheet in workbook.worksheets:
        if sheet.sheet_state != "visible":
            continue
        sheet.reset_dimensions()  # some programs record a wrong size
        rows = []
        for cells in sheet.iter_rows():
            rows.append([_cell_text(cell) for cell in cells])
        sheets[sheet.title] = rows
    return sheets


def _cell_text(cell: Any) -> str:
    """Return a spreadsheet cell as text. One that was typed as 50% is stored as 0.5."""
    if type(cell.value) in (int, float) and cell.number_format.endswith("%"):
        return f"{value_text(cell.value * 100.0)}%"
    return value_text(simplify(cell.value))


def sheet_rows(sheets: Sheets, columns: Columns) -> Iterator[QuestionRow]:
    """Return the rows of the first sheet that has a column of questions."""
    for title, rows in sheets.items():
        header_index = _find_header(rows[:_MOST_TITLE_ROWS], columns)
        if header_index is None:
            continue
        cells_by_place = {}
        for index in range(header_index + 1, len(rows)):
            cells_by_place[f"row {index + 1} of {title}"] = rows[index]
        return _rows_under(rows[header_index], cells_by_place)
    raise columns.no_question(_first_filled_row(sheets))


def _first_filled_row(sheets: Sheets) -> list[str]:
    for rows in sheets.values():
        for cells in rows:
            if any(cells):
                return cells
    return []


def _find_header(candidates: Sequence[list[str]], columns: Columns) -> int | None:
    """Return the index of the row that names a column of questions, and the most others that we know.

    Of two that name as many, the one with more cells wins, and then the first.
    """
    ranks = {}
    for index, cells in enumerate(candidates):
        fields = columns.fields_in(cells)
        if "question" in fields:
            ranks[index] = (len(fields), len(cells))
    return max(ranks, key=lambda index: ranks[index], default=None)


def _rows_under(header: list[str], cells_by_place: Mapping[str, list[str]]) -> Iterator[QuestionRow]:
    """Yield the rows under a header, except empty ones, comments and repeats of the header."""
    names = [name.strip() for name in header]
    for place, cells in cells_by_place.items():
        is_comment = len(cells) == 1 and len(names) > 1 and cells[0].startswith("#")
        repeats_header = [cell.strip(" \ufeff") for cell in cells] == names
        if _is_blank(cells) or is_comment or repeats_header:
            continue
        values = {name: cell for name, cell in zip(names, cells, strict=False) if name}
        yield QuestionRow(place, raw=values, literal=values)


def _is_blank(cells: list[str]) -> bool:
    return not "".join(cells).strip()
