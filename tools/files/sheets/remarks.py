"""The lines above and below a sheet's rows: titles, warnings, formatting, formulas and comments."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tools.files.grid.addresses import Position, address, moved_formula, ranges
from tools.files.rows import value_text

if TYPE_CHECKING:
    from tools.files.sheets.sheet import Sheet

_FORMULAS_SHOWN = 2000
_MERGES_SHOWN = 500
_LAST_CELL = (2**20, 2**14)  # all copies of a formula read the same when they are moved here


def titles(sheet: Sheet, header_row: int) -> Iterator[str]:
    """Yield each row above the header, as `A1: Prices | C1: May`."""
    rows_above = sorted(row for row in sheet.rows if row < header_row)
    for row in rows_above:
        texts = []
        for column in sheet.filled_columns(row):
            at = (row, column)
            texts.append(f"{address(at)}: {value_text(sheet.value(at))}")
        yield " | ".join(texts)


def warnings(sheet: Sheet) -> Iterator[str]:
    """Yield the lines that go above the rows because they change what the values mean."""
    if sheet.merged:
        listed = sheet.merged[:_MERGES_SHOWN]
        if len(sheet.merged) > _MERGES_SHOWN:
            listed.append("…")
        yield f"Merged: {' '.join(listed)}"
    if sheet.hidden_rows:
        in_column_a = ranges((row, 1) for row in sheet.hidden_rows)
        yield f"Hidden rows: {in_column_a.replace('A', '')}"
    if sheet.hidden_columns:
        in_row_1 = ranges((1, column) for column in sheet.hidden_columns)
        yield f"Hidden columns: {in_row_1.replace('1', '')}"

    by_format: dict[str, list[Position]] = defaultdict(list)
    for style, places in sheet.styles.items():
        if style.format:
            by_format[style.format] += _with_values(sheet, places)
    yield from _range_lines("Format", by_format)

    if sheet.calculated:
        yield f"Calculated here, as the file has no saved result: {ranges(sheet.calculated)}"
    without_result = [at for at in sheet.formulas if not _has_result(sheet, at)]
    if without_result:
        yield f"Saved without a result, and could not be calculated: {ranges(without_result)}. Compute them."


def struck_out(sheet: Sheet) -> Iterator[str]:
    """Yield a line that lists the struck-out values, if there are any."""
    struck = []
    for style, places in sheet.styles.items():
        if style.font and "struck" in style.font:
            struck += _with_values(sheet, places)
    if struck:
        yield f"Struck out, but in the rows: {ranges(struck)}"


def details(sheet: Sheet) -> Iterator[str]:
    """Yield the lines that go below the rows: fills, fonts, formulas and comments."""
    by_fill: dict[str, list[Position]] = defaultdict(list)
    by_font: dict[str, list[Position]] = defaultdict(list)
    for style, places in sheet.styles.items():
        if fill := style.fill_text():
            by_fill[fill] += places
        if style.font:
            by_font[style.font] += _with_values(sheet, places)
    yield from _range_lines("Fill", by_fill)
    yield from _range_lines("Font", by_font)
    if any(style.borders for style in sheet.styles):
        yield "Borders: see cells()."
    yield from _formula_lines(sheet)
    for at, comment in sorted(sheet.comments.items()):
        yield f"Comment on {address(at)}: {comment}"


def _formula_lines(sheet: Sheet) -> Iterator[str]:
    """Yield each formula with its result. One that is copied to other cells is written only once."""
    places_by_formula = defaultdict(list)
    for at, formula in sheet.formulas.items():
        if _has_result(sheet, at):
            places_by_formula[moved_formula(formula, at, _LAST_CELL)].append(at)
    groups = list(places_by_formula.values())
    for first, *copies in groups[:_FORMULAS_SHOWN]:
        line = f"{address(first)} {sheet.formulas[first]} -> {value_text(sheet.value(first))}"
        if copies:
            line += f" (copied to {ranges(copies)})"
        yield line
    if len(groups) > _FORMULAS_SHOWN:
        yield "More formulas: see cells()."


def _has_result(sheet: Sheet, at: Position) -> bool:
    """Return whether the formula in a cell has a result. One that has none is the cell's value itself."""
    return bool(sheet.value(at) != sheet.formulas[at])


def _with_values(sheet: Sheet, places: list[Position]) -> list[Position]:
    return [at for at in places if sheet.value(at) is not None]


def _range_lines(heading: str, places_by_label: dict[str, list[Position]]) -> Iterator[str]:
    """Yield a line such as `Font bold: A1:C1` for each label that applies somewhere."""
    for label, places in places_by_label.items():
        if places:
            yield f"{heading} {label}: {ranges(places)}"
