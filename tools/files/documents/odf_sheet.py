"""Read one sheet of an OpenDocument spreadsheet. A run of equal rows or cells is stored only once."""

import re
from collections import defaultdict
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
from tools.files.sheets.conditional import from_ods
from tools.files.sheets.conditional.rule import Rule, SheetRules
from tools.files.sheets.fonts import RichText, Run
from tools.files.sheets.ods_references import as_in_excel

_MAX_COLUMNS = 16_384
_DURATION_PART = re.compile(r"(?<![\d.])([\d.]++)([DHMS])")  # 12H or 30M in PT12H30M
_SECONDS_IN = {"D": 86_400, "H": 3600, "M": 60, "S": 1}


class SheetReader:
    """Fills in a `Grid` from a `<table>`."""

    def __init__(self, table: Element, styles: OdfStyles, text_reader: TextReader) -> None:
        self._table = table
        self._styles = styles
        self._text_reader = text_reader
        self._column_style_names: dict[int, str] = {}
        """The style of the cells that name none, by column."""
        self._conditions = styles.conditions()
        self._conditional_areas: dict[str, list[Area]] = defaultdict(list)  # by the name of their style
        self._stored_texts: dict[Position, str] = {}
        self._sheet = Grid(table.get("name"), hidden=styles.hides_sheet(table.get("style-name")))

    def read(self) -> SheetRules:
        """Return the sheet, with its conditional formats."""
        self._read_columns()
        rows = own_rows(self._table)
        for row in rows[-2:]:  # LibreOffice writes the very last row apart
            if _rows_repeated(row) > LONGEST_BLANK_RUN:
                self._read_column_fills(row)
        top = 1
        for row in rows:
            repeats = _rows_repeated(row)
            self._read_row(row, range(top, top + repeats))
            top += repeats
            if row.getparent().tag == "table-header-rows":  # they are printed at the top of each page
                self._sheet.header_rows = top - 1
        for shapes in self._table.iterfind("shapes"):
            if text := self._text_reader.text(shapes):
                self._sheet.notes.append(text)
        return SheetRules(self._sheet, self._rules(), self._stored_texts)

    def _rules(self) -> list[Rule]:
        """Return LibreOffice's list of rules. Other programs have them only in the cells' styles."""
        rules = list(from_ods.read_rules(self._table, self._styles.shown_as))
        if rules:
            return rules
        for style_name, areas in self._conditional_areas.items():
            for condition in self._conditions[style_name]:
                rules.append(from_ods.read_condition(condition, areas, self._styles.shown_as))
        return rules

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

    def _read_column_fills(self, last_rows: Element) -> None:
        """Take the fills of whole columns from the run of empty rows that ends the sheet."""
        names = {cell.get("style-name", "") for cell in last_rows} | set(self._column_style_names.values())
        looks = {name: self._styles.cell_format(name).fill_alone() for name in names}
        filled = {name: look for name, look in looks.items() if look.fill}
        if not filled:
            return
        left = 1
        for cell in last_rows:
            repeats = columns_repeated(cell)
            for column in range(left, min(left + repeats, _MAX_COLUMNS + 1)):
                if look := filled.get(self._style_name(cell, column)):
                    self._sheet.column_styles[column] = look
            left += repeats

    def _read_row(self, row: Element, row_numbers: range) -> None:
        """Put a row's cells in each of the rows that it stands for."""
        if len(row_numbers) <= LONGEST_BLANK_RUN:
            self._read_row_settings(row, row_numbers)
        left = 1
        for cell in row:
            repeats = columns_repeated(cell)
            value = self._read_cell(cell, at=(row_numbers.start, left))
            is_long_run = max(len(row_numbers), repeats) > LONGEST_BLANK_RUN
            if value is not None or not is_long_run:
                self._put(value, cell, row_numbers, range(left, left + repeats))
            left += repeats

    def _read_row_settings(self, row: Element, row_numbers: range) -> None:
        """Note whether rows are hidden, and take their fill from the run of empty cells that ends them."""
        if row.get("visibility"):
            self._sheet.hidden_rows.extend(row_numbers)
        if len(row) and row[-1].get("style-name") and columns_repeated(row[-1]) > LONGEST_BLANK_RUN:
            look = self._styles.cell_format(row[-1].get("style-name")).fill_alone()
            if look.fill:
                self._sheet.row_styles.update(dict.fromkeys(row_numbers, look))

    def _put(self, stored: Any, cell: Element, rows: range, columns: range) -> None:
        for column in columns:
            style_name = self._style_name(cell, column)
            cell_format = self._styles.cell_format(style_name)
            value = stored
            style = cell_format.style
            if isinstance(stored, str | RichText):
                value, style = cell_format.shown(stored)
                if value is not stored:
                    self._stored_texts.update(
                        {(row, column): str(stored) for row in rows[:LONGEST_BLANK_RUN]}
                    )
            for row in rows:
                self._sheet.put(row, column, value, style)
            if style_name in self._conditions:
                self._conditional_areas[style_name].append(Area(rows.start, column, rows.stop - 1, column))

    def _style_name(self, cell: Element, column: int) -> str:
        return cell.get("style-name") or self._column_style_names.get(column, "")

    def _read_cell(self, cell: Element, at: Position) -> Any:
        """Return a cell's value, and add its merge, formula, comment and drawings to the sheet."""
        row, column = at
        across, down = cell_span(cell)
        if across * down > 1:
            last = (row + down - 1, column + across - 1)
            self._sheet.merged.append(Area(*at, *last))
        formula = cell.get("formula")
        if formula:
            _, _, expression = formula.partition("=")  # after a prefix such as of:
            formula = f"={as_in_excel(expression)}"
            self._sheet.formulas[at] = formula

        paragraphs = []
        for child in cell:
            if child.tag == "p":
                paragraphs.append(child)
            elif child.tag == "annotation":
                self._sheet.comments[at] = self._text_reader.text(child)
            else:
                self._sheet.notes.append(f"At {address(at)}: {self._text_reader.text(child)}")

        value = _typed_value(cell)
        if value is not None:
            return value
        if paragraphs:
            return self._text(paragraphs, self._style_name(cell, column)) or None
        return formula  # the file has no result for it

    def _text(self, paragraphs: list[Element], style_name: str) -> str | RichText:
        """Return a cell's lines, with their fonts if any part has its own."""
        runs: list[Run] = []
        for paragraph in paragraphs:
            runs += self._text_reader.runs_in_sheet(paragraph, self._styles.attributes(style_name))
            runs.append(Run("\n"))
        text = RichText(runs[:-1])
        if any(run.font for run in runs):
            return text
        return str(text)


def _rows_repeated(row: Element) -> int:
    return int(row.get("number-rows-repeated", 1))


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
