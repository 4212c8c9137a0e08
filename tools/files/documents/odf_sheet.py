"""Read one sheet of an OpenDocument spreadsheet. A run of equal rows or cells is stored only once."""

import re
from datetime import datetime, time, timedelta
from typing import Any

from tools.files.documents.odf_styles import OdfStyles
from tools.files.documents.odf_text import (
    LONGEST_BLANK_RUN,
    TextReader,
    cell_span,
    columns_repeated,
    own_rows,
)
from tools.files.grid import Area, Grid
from tools.files.grid.addresses import Position, address
from tools.files.package import Element
from tools.files.rows import simplify

_MAX_COLUMNS = 16_384
_REFERENCE = re.compile(r"\[([^\[\]]*)\]")  # [.A1:.B2] or [$Costs.A1]
_DURATION_PART = re.compile(r"(?<![\d.])([\d.]++)([DHMS])")  # 12H or 30M in PT12H30M
_SECONDS_IN = {"D": 86_400, "H": 3600, "M": 60, "S": 1}


class SheetReader:
    """Fills in a `Grid` from a `<table>`."""

    def __init__(self, table: Element, styles: OdfStyles, text_reader: TextReader) -> None:
        self._table = table
        self._text_reader = text_reader
        self._cell_styles = styles.sheet_styles()
        self._column_style_names: dict[int, str] = {}
        """The style of the cells that name none, by column."""
        self._sheet = Grid(table.get("name"), hidden=styles.hides_sheet(table.get("style-name")))

    def read(self) -> Grid:
        self._read_columns()
        top = 1
        for row in own_rows(self._table):
            repeats = int(row.get("number-rows-repeated", 1))
            self._read_row(row, range(top, top + repeats))
            top += repeats
        for shapes in self._table.iterfind("shapes"):
            if text := self._text_reader.text(shapes):
                self._sheet.notes.append(text)
        return self._sheet

    def _read_columns(self) -> None:
        left = 1
        for column in self._table.iter("table-column"):
            repeats = min(columns_repeated(column), _MAX_COLUMNS)
            numbers = range(left, left + repeats)
            if column.get("visibility"):
                self._sheet.hidden_columns.extend(numbers)
            if style_name := column.get("default-cell-style-name"):
                self._column_style_names.update(dict.fromkeys(numbers, style_name))
            left += repeats

    def _read_row(self, row: Element, row_numbers: range) -> None:
        """Put a row's cells in each of the rows that it stands for."""
        if row.get("visibility") and len(row_numbers) <= LONGEST_BLANK_RUN:
            self._sheet.hidden_rows.extend(row_numbers)
        left = 1
        for cell in row:
            repeats = columns_repeated(cell)
            value = self._read_cell(cell, at=(row_numbers.start, left))
            is_long_run = max(len(row_numbers), repeats) > LONGEST_BLANK_RUN
            if value is not None or not is_long_run:
                self._put(value, cell.get("style-name"), row_numbers, range(left, left + repeats))
            left += repeats

    def _put(self, value: Any, own_style_name: str | None, rows: range, columns: range) -> None:
        for row in rows:
            for column in columns:
                style_name = own_style_name or self._column_style_names.get(column, "")
                self._sheet.put(row, column, value, self._cell_styles.get(style_name))

    def _read_cell(self, cell: Element, at: Position) -> Any:
        """Return a cell's value, and add its merge, formula, comment and drawings to the sheet."""
        row, column = at
        across, down = cell_span(cell)
        if across * down > 1:
            last = (row + down - 1, column + across - 1)
            self._sheet.merged.append(Area(*at, *last))
        formula = cell.get("formula")
        if formula:
            formula = _as_in_excel(formula)
            self._sheet.formulas[at] = formula

        lines = []
        for child in cell:
            if child.tag == "p":
                lines.append(self._text_reader.text_in_sheet(child))
            elif child.tag == "annotation":
                self._sheet.comments[at] = self._text_reader.text(child)
            else:
                self._sheet.notes.append(f"At {address(at)}: {self._text_reader.text(child)}")

        value = _typed_value(cell)
        if value is not None:
            return value
        if lines:
            return "\n".join(lines) or None
        return formula  # the file has no result for it


def _as_in_excel(formula: str) -> str:
    """Return `of:=SUM([.A1:.B2])` as `=SUM(A1:B2)`."""

    def plain_reference(reference: re.Match[str]) -> str:
        return reference[1].replace(":.", ":").lstrip(".$")

    _, _, expression = _REFERENCE.sub(plain_reference, formula).partition("=")
    return f"={expression}"


def _typed_value(cell: Element) -> Any:
    """Return a cell's number, truth value, date or time, or None if it holds text or nothing."""
    match cell.get("value-type"):
        case "float" | "percentage" | "currency":
            return simplify(float(cell.get("value")))
        case "boolean":
            return cell.get("boolean-value") == "true"
        case "date":
            return simplify(datetime.fromisoformat(cell.get("date-value")))
        case "time":
            return _time_or_duration(cell.get("time-value"))
    return None


def _time_or_duration(text: str) -> time | timedelta:
    """Return `PT12H30M` as a time of day. What is negative, or a day or longer, is a duration."""
    seconds = sum(float(count) * _SECONDS_IN[unit] for count, unit in _DURATION_PART.findall(text))
    duration = timedelta(seconds=seconds)
    if text.startswith("-"):
        return -duration
    if duration.days:
        return duration
    return (datetime.min + duration).time()
