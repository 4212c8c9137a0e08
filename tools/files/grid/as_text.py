"""A grid as `read` shows it. A sheet has addresses, and a document's table has marks in their place."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

from tools.files.grid import remarks
from tools.files.grid.addresses import Area, column_letters
from tools.files.grid.content import Content, Part
from tools.files.grid.document_text import document_lines
from tools.files.grid.layout import Table, find_tables
from tools.files.grid.markup import row_text
from tools.files.grid.model import Grid
from tools.files.rows import value_text

_MANY_ROWS = 50  # past this, the model may stop reading before it sees the list of fills
_SHEETS_LISTED = 200


def grid_text(grid: Grid) -> str:
    """Return a grid as text."""
    if grid.kind == "table":
        return "\n".join(document_lines(grid))
    if grid.kind == "records":
        return "\n".join(_record_lines(grid))
    return "\n".join(_sheet_lines(grid))


def sheet_list(sheets: list[Grid]) -> str:
    """Return the line that starts a workbook's text, so that a long first sheet hides no other."""
    entries = []
    for sheet in sheets[:_SHEETS_LISTED]:
        hidden = ", hidden" if sheet.hidden else ""
        entries.append(f"{sheet.name} ({_extent(sheet)}{hidden})")
    if len(sheets) > _SHEETS_LISTED:
        entries.append("…")
    return f"[{len(sheets)} sheets: {'; '.join(entries)}]"


def _extent(sheet: Grid) -> str:
    if not sheet.rows:
        return "no values"
    return str(Area(1, 1, max(sheet.rows), sheet.width))


def _record_lines(grid: Grid) -> Iterator[str]:
    yield f"## {grid.name}"
    yield from grid.facts
    for row in grid.rows.values():
        yield row_text(map(_record_text, row))


def _record_text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bytes):
        return f"[{len(value)} bytes]"
    return str(value)


def _sheet_lines(sheet: Grid) -> Iterator[str]:
    """Yield a sheet's heading and warnings, its rows, and then its fills, fonts, formulas and comments."""
    content = Content(sheet)
    yield f"## {sheet.name} ({'; '.join([_extent(sheet), *remarks.facts(sheet)])})"
    yield from remarks.merges(sheet)
    yield from remarks.warnings(content)
    if len(sheet.rows) > _MANY_ROWS and sheet.shows_fills():
        yield "Some cells are coloured: see the list below the rows, or cells()."

    whole = Part(content, sorted(content.rows), range(1, content.width + 1))
    tables = _one_below_another(find_tables(content))
    start = 0
    for table, next_table in zip(tables, [*tables[1:], None], strict=False):
        end = len(whole.rows)
        if next_table:
            end = bisect_left(whole.rows, table.area().bottom + 1)
        if len(tables) > 1:
            yield f"Table at {table.area()}:"
        yield from _table_lines(whole.with_rows(whole.rows[start:end]), table)
        start = end
    if not tables:
        yield from filter(None, map(whole.line, whole.rows))
    yield from remarks.details(sheet)
    yield from sheet.notes


def _one_below_another(tables: list[Table]) -> list[Table]:
    """Return the tables without those beside an earlier one. They share its rows, and so its lines."""
    if len(tables) == 1:
        return tables
    kept = []
    bottom = 0
    for table in sorted(tables, key=Table.area):
        area = table.area()
        if area.top > bottom:
            kept.append(table)
        bottom = max(bottom, area.bottom)
    return kept


def _table_lines(part: Part, table: Table) -> Iterator[str]:
    """Yield the titles, the header as `|3|A:Country|B:Price|`, and each row after its number."""
    header_row = max(table.header.rows, default=0)
    title_count = bisect_left(part.rows, min(table.header.rows, default=0))
    for line in filter(None, map(part.line, part.rows[:title_count])):
        yield line.replace("\n", "<br>")

    part = part.with_rows(part.rows[title_count:])
    columns = part.used_columns()
    if columns and not part.content.grid.merged:  # merged cells often leave many columns empty
        columns = list(range(columns[0], columns[-1] + 1))
    names: dict[int, Any] = {}
    for number in table.header.rows:  # a column gets its lowest name
        cells = part.cells(number)
        names.update(cells)
        if number < header_row:  # not as a row, since a later page repeats a table's first row
            yield f"Row {number}: {row_text(value_text(cells.get(column)) for column in columns)}"
    header = [f"{column_letters(column)}:{value_text(names.get(column))}".rstrip(":") for column in columns]
    yield row_text([str(header_row or "row"), *header])

    indexes = [column - 1 for column in columns]
    for number in part.rows:
        if number > header_row:
            row = part.content.rows[number]
            within_row = indexes[: bisect_left(indexes, len(row))]
            yield row_text([str(number), *[value_text(row[index]) for index in within_row]])
