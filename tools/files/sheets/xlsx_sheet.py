"""Read one worksheet of an Excel workbook."""

import contextlib
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from tools.files.grid import Area, DeclaredTable, Grid
from tools.files.grid.addresses import Position, column_number, corners, moved_formula, position
from tools.files.package import Element, Package, without_namespaces
from tools.files.rows import simplify
from tools.files.sheets import xlsx_notes
from tools.files.sheets.conditional.from_xlsx import read_rules
from tools.files.sheets.conditional.rule import Rule, SheetRules
from tools.files.sheets.fonts import RichText
from tools.files.sheets.xlsx_results import FormulaResults
from tools.files.sheets.xlsx_strings import as_excel_shows, read_string, unescaped
from tools.files.sheets.xlsx_styles import Styles

TRUE = ("1", "true")
"""How an attribute says yes."""

_MAX_COLUMNS = 16_384
_STREAMED_TAGS = ("row", "col", "mergeCell", "hyperlink", "conditionalFormatting", "sheetView", "autoFilter")


@dataclass(frozen=True)
class Workbook:
    """What all the sheets of a workbook share."""

    package: Package
    styles: Styles
    strings: list[str | RichText]
    """The texts that cells refer to by index."""
    from_1904: bool
    """Whether dates count from 1904, and not from 1900."""


@dataclass(frozen=True)
class _SharedFormula:
    """A formula that the file stores once, in the first of the cells that it was copied to."""

    text: str
    at: Position


class SheetReader:
    """Fills a `Grid` from one worksheet part, a row at a time."""

    def __init__(self, workbook: Workbook, part: str, sheet: Grid) -> None:
        self._workbook = workbook
        self._part = part
        self._sheet = sheet
        self._last_row = 0
        self._shared_formulas: dict[str, _SharedFormula] = {}
        self._rules: list[tuple[int, Rule]] = []  # each after its priority
        self._stored_texts: dict[Position, str] = {}
        self.results = FormulaResults(sheet, workbook.from_1904)

    def read(self) -> None:
        """Fill the sheet. A formula that has no saved result is left without a value."""
        package = self._workbook.package
        for element in package.stream(self._part, *_STREAMED_TAGS):
            if not element.tag.endswith("row"):
                self._add_setting(without_namespaces(element))
            elif element.getparent().tag.endswith("sheetData"):  # the anchor of a control has a `row` too
                self._add_row(element)
        self._sheet.comments.update(xlsx_notes.read_comments(package, self._part, self._workbook.styles))
        self._sheet.notes.extend(xlsx_notes.drawing_notes(package, self._part))
        for part in package.linked(self._part, "table"):
            self._add_table(package.xml(part))

    def rules(self) -> SheetRules:
        """Return the conditional formats that were read."""
        by_priority = sorted(self._rules, key=lambda entry: entry[0])
        stored_texts = self._stored_texts | self.results.stored_texts
        return SheetRules(self._sheet, [rule for _, rule in by_priority], stored_texts)

    def _add_row(self, row: Element) -> None:
        """Add a row's cells. This loop takes most of a large file's time, so it makes few calls."""
        number = int(float(row.get("r") or self._last_row + 1))
        self._last_row = number
        styles = self._workbook.styles
        if row.get("hidden") in TRUE:
            self._sheet.hidden_rows.append(number)
        if row.get("customFormat") in TRUE:
            look = styles.of_cell(row.get("s")).fill_alone()
            if look.fill or self._sheet.column_styles:  # a plain row hides the columns' fills
                self._sheet.row_styles[number] = look

        namespace = row.tag.removesuffix("row")
        value_tag = f"{namespace}v"
        inline_string_tag = f"{namespace}is"
        formula_tag = f"{namespace}f"
        from_1904 = self._workbook.from_1904
        column = 0
        for cell in row.iterchildren(f"{namespace}c"):
            if cell_address := cell.get("r"):
                column = column_number(cell_address.rstrip("0123456789"))
            else:
                column += 1
            cell_type = cell.get("t")
            text: Any = None
            formula = None
            for child in cell[:]:  # a slice is quicker than lxml's iterator
                tag = child.tag
                if tag == value_tag:
                    text = text or child.text
                elif tag == inline_string_tag:
                    text = read_string(child, styles)
                    cell_type = "inlineStr"
                elif tag == formula_tag:
                    formula = self._formula(child, (number, column))
            cell_format = styles.of_cell(cell.get("s"))
            stored = self._stored_value(text, cell_type) if text else None
            if formula:
                self._sheet.formulas[number, column] = formula
                if stored is None and cell_type == "str":  # the result is an empty text
                    stored = ""
                self.results.note((number, column), stored, cell_format)
            value, style = cell_format.shown(stored, from_1904)
            if value is not stored and isinstance(value, str):
                self._stored_texts[number, column] = str(stored)
            self._sheet.put(number, column, value, style)

    def _stored_value(self, text: str, cell_type: str | None) -> Any:
        """Return the value that a cell's text stands for, by the cell's type."""
        match cell_type:
            case None | "n":
                return int(text) if text.isdecimal() else float(text)
            case "s":
                return self._workbook.strings[int(text)]
            case "b":
                return text in TRUE
            case "d" if text[4:5] == "-":  # a year and a hyphen, so not a time alone
                moment = datetime.fromisoformat(text.removesuffix("Z"))
                return simplify(moment)
            case "str":  # a formula's result
                return unescaped(text)
        return text

    def _formula(self, element: Element, at: Position) -> str | None:
        """Return a cell's formula as Excel shows it, or None if it is only a part of an array."""
        text = as_excel_shows(element.text or "")
        formula_type = element.get("t")
        if formula_type == "array" and element.get("ref"):
            self.results.note_array(*corners(element.get("ref")))
        elif formula_type == "shared":
            shared_id = element.get("si")
            if text:
                self._shared_formulas[shared_id] = _SharedFormula(text, at)
            elif original := self._shared_formulas.get(shared_id):
                text = moved_formula(original.text, original.at, at)
        if not text:
            return None
        return f"={text}"

    def _add_setting(self, element: Element) -> None:
        """Add one of the elements that stand before and after the rows."""
        match element.tag:
            case "col":
                self._add_columns(element)
            case "mergeCell":
                self._sheet.merged.append(Area.parse(element.get("ref")))
            case "hyperlink":
                self._sheet.notes.append(xlsx_notes.link_note(self._workbook.package, self._part, element))
            case "conditionalFormatting":
                self._rules.extend(read_rules(element, self._workbook.styles))
            case "sheetView":
                self._sheet.frozen_rows = _frozen_rows(element)
            case "autoFilter" if element.getparent().tag.endswith("worksheet"):  # not a custom view's
                with contextlib.suppress(ValueError):
                    self._sheet.filter_area = Area.parse(element.get("ref", "").replace("$", ""))

    def _add_columns(self, element: Element) -> None:
        first = int(element.get("min", 1))
        last = min(int(element.get("max", 1)), _MAX_COLUMNS)
        if element.get("hidden") in TRUE:
            self._sheet.hidden_columns.extend(range(first, last + 1))
        look = self._workbook.styles.of_cell(element.get("style")).fill_alone()
        if look.fill:
            self._sheet.column_styles.update(dict.fromkeys(range(first, last + 1), look))

    def _add_table(self, table: Element) -> None:
        declared = DeclaredTable(
            name=table.get("displayName"),
            area=Area.parse(table.get("ref")),
            columns=[column.get("name") for column in table.iter("tableColumn")],
            has_header=table.get("headerRowCount") != "0",
            ends_in_totals=table.get("totalsRowCount") == "1",
        )
        self._sheet.tables.append(declared)


def _frozen_rows(view: Element) -> int:
    """Return the number of the last row that stays in sight as the sheet is scrolled, or 0."""
    pane = view.find("pane")
    if pane is None or not pane.get("state", "").startswith("frozen"):
        return 0
    row_count = int(float(pane.get("ySplit") or 0))
    if not row_count:
        return 0
    first_in_sight, _ = position(view.get("topLeftCell") or "A1")
    return first_in_sight + row_count - 1
