"""A grid as `tables` gives it: each table with its name, columns, rows of typed values, notes and area."""

import functools
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from tools.files.grid import remarks
from tools.files.grid.addresses import Area, block_ranges, column_letters
from tools.files.grid.columns import Column, read_columns
from tools.files.grid.content import Content, MergedAmounts, Part
from tools.files.grid.header import header_cells, is_header
from tools.files.grid.layout import Table, find_tables
from tools.files.grid.markup import plain
from tools.files.grid.model import Grid
from tools.files.grid.split_numbers import join_split_numbers, join_staggered_columns
from tools.files.grid.totals import Totals
from tools.files.grid.values import is_amount
from tools.files.rows import value_text
from tools.files.size_limits import check_table_size

_ROWS_LISTED = 20
_LINES_NOTED = 30
_TABLES_LISTED = 10
_COLUMNS_LISTED = 6
_REPEATED_NOTES_CHARS = 400


def grid_tables(grid: Grid, header_row: int | None = None) -> list[dict[str, Any]]:
    """Return a grid's tables. With `header_row` it has one, whose header ends there; 0 is for none."""
    content = Content(grid)
    tables = find_tables(content, header_row)
    grid_notes = _grid_notes(content)
    if len(tables) > 1:
        areas = [str(table.area()) for table in tables[:_TABLES_LISTED]]
        more = " and more" if len(tables) > _TABLES_LISTED else ""
        grid_notes.insert(0, f"The sheet holds {len(tables)} tables, given in turn: {' '.join(areas)}{more}")

    found: list[dict[str, Any]] = []
    for table in tables:
        data = _table_data(table, is_overruled=header_row is not None)
        if len(tables) > 1:
            data["name"] += f" / {table.declared.name if table.declared else table.area()}"
        if found and sum(map(len, grid_notes)) > _REPEATED_NOTES_CHARS:
            data["notes"].insert(0, f"The notes of {found[0]['name']} hold for this table too.")
        else:
            data["notes"][:0] = grid_notes
        found.append(data)
    return found


def _grid_notes(content: Content) -> list[str]:
    grid = content.grid
    if grid.kind != "sheet":
        return list(grid.facts)
    notes = ["; ".join(remarks.facts(grid)), *remarks.warnings(content), *remarks.struck_out(grid)]
    return [note for note in notes if note]


def _table_data(table: Table, is_overruled: bool) -> dict[str, Any]:
    grid = table.body.content.grid
    body, repeated_count = _without_repeated_headers(table)
    columns = _columns(table, body)
    body = _without_blank_rows(body, columns)
    if grid.kind != "records":
        are_merged = functools.partial(_are_merged, body)
        columns = join_staggered_columns(join_split_numbers(columns, are_merged), are_merged)
    declared_total = _declared_total(table, body)
    footer = declared_total | _footer(body) | _rows_of_sums(body)
    reading = read_columns(columns, [grid.name, *table.titles], grid.default_decimal_mark, footer)
    names = _unique_names(columns, grid)
    merge_remarks = _spread_merged_labels(body, columns, reading.columns)

    notes = [*_first_lines(table.titles), *_first_lines(table.footnotes)]
    if not is_overruled:
        notes += _header_notes(table)
    elif not table.header.rows:
        notes.append("No row was taken as the header: header= counts from 1, and needs a row that has cells.")
    if repeated_count:
        notes.append(f"Rows that repeat the header, and are left out: {repeated_count}")
    notes += _column_notes(names, reading.remarks)
    notes += _column_notes(names, merge_remarks)
    notes += _totals_notes(reading.totals, declared_total)
    return {
        "name": grid.full_name(),
        "columns": names,
        "rows": list(map(list, zip(*reading.columns, strict=True))),
        "totals": sorted(reading.totals.rows | reading.totals.averages | declared_total),
        "notes": notes,
        "area": block_ranges(body.rows, _grid_columns(columns)),
    }


def _without_repeated_headers(table: Table) -> tuple[Part, int]:
    """Return a table's body without the copies of its header atop each printed page, and their count."""
    body = table.body
    stored = body.content.rows
    header = [stored[row] for row in table.header.rows if row in stored]
    if not header or body.content.grid.kind == "records" or len(body.cells(table.header.rows[-1])) < 2:
        return body, 0
    kept = [row for row in body.rows if stored[row] not in header]
    return body.with_rows(kept), len(body.rows) - len(kept)


def _columns(table: Table, body: Part) -> list[Column]:
    """Return the columns that have a value, or a name that they share with no such column."""
    content = body.content
    numbers = set(body.used_columns())
    for row in table.header.rows:
        for column in body.cells(row):
            area = content.merges.get((row, column), Area(row, column, row, column))
            if numbers.isdisjoint(area.columns[: content.width]):
                numbers.add(column)
    check_table_size(len(numbers) * len(body.rows))

    ordered = sorted(numbers)
    stored_rows = [content.rows[row] for row in body.rows]
    columns = []
    for number, places in zip(ordered, header_cells(body, table.header.rows, ordered), strict=True):
        name = " / ".join(value_text(content.value(at)) for at in places)
        cells = [row[number - 1] if len(row) >= number else None for row in stored_rows]
        columns.append(Column(number, " ".join(name.split()), _trimmed(cells, content.grid)))
    return columns


def _trimmed(cells: list[Any], grid: Grid) -> list[Any]:
    """Return a column with its texts trimmed and without Markdown, and with None for each blank one."""
    trim = plain if grid.kind == "table" else str.strip
    return [trim(cell.replace("\xa0", " ")) or None if type(cell) is str else cell for cell in cells]


def _without_blank_rows(body: Part, columns: list[Column]) -> Part:
    """Remove the blank rows from the columns, and return the other rows. A record may be empty."""
    if body.content.grid.kind == "records":
        return body
    blank = set(range(len(body.rows)))
    for column in columns:
        blank = {index for index in blank if column.cells[index] is None}
    if not blank:
        return body
    for column in columns:
        column.cells = [cell for index, cell in enumerate(column.cells) if index not in blank]
    return body.with_rows([row for index, row in enumerate(body.rows) if index not in blank])


def _are_merged(body: Part, index: int, column: Column, other: Column) -> bool:
    area = body.content.merges.get((body.rows[index], column.number))
    return area is not None and other.number in area.columns


def _unique_names(columns: list[Column], grid: Grid) -> list[str]:
    """Return the columns' names: `C` or `column 3` for a blank one, and `Price (2)` for a repeated one."""
    last_numbers: dict[str, int] = {}  # the last number that was put after each name
    for place, column in enumerate(columns, 1):
        unnamed = column_letters(column.number) if grid.kind == "sheet" else f"column {place}"
        name = column.name or unnamed
        unique = name
        while unique in last_numbers:
            last_numbers[name] += 1
            unique = f"{name} ({last_numbers[name]})"
        last_numbers[unique] = 1
    return list(last_numbers)


def _grid_columns(columns: list[Column]) -> list[int]:
    numbers = []
    for column in columns:
        numbers += [column.number, *column.joined]
    return sorted(numbers)


def _spread_merged_labels(body: Part, columns: list[Column], values: list[list[Any]]) -> list[str]:
    """Repeat each merged label in the `values` that it covers. Return a remark for each column."""
    content = body.content
    if not content.merges:
        return [""] * len(columns)
    amounts = MergedAmounts(body)
    labels: dict[Area, Any] = {}
    column_remarks = []
    for column, cells in zip(columns, values, strict=True):
        has_amounts = any(map(is_amount, cells))
        covered_by_amounts = []
        for index, row in enumerate(body.rows):
            area = content.merges.get((row, column.number))
            if area is None:
                continue
            if cells[index] is not None:
                labels.setdefault(area, cells[index])
            elif area in amounts:
                covered_by_amounts.append(index)
            elif area.left == column.number or not (has_amounts or body.is_banner(row)):
                cells[index] = labels.get(area)
        reason = "they share a merged number with the cell above or to the left, where it counts once"
        column_remarks.append(
            f"{_listed(covered_by_amounts)} are None, as {reason}" if covered_by_amounts else ""
        )
    return column_remarks


def _column_notes(names: list[str], column_remarks: list[str]) -> Iterator[str]:
    """Yield each remark once, after the names of the columns that it is about."""
    names_by_remark = defaultdict(list)
    for name, remark in zip(names, column_remarks, strict=True):
        if remark:
            names_by_remark[remark].append(name)
    for remark, about in names_by_remark.items():
        listed = ", ".join(about[:_COLUMNS_LISTED])
        if len(about) > _COLUMNS_LISTED:
            listed += f" and {len(about) - _COLUMNS_LISTED} more columns"
        yield f"{listed}: {remark}"


def _first_lines(lines: list[str]) -> list[str]:
    if len(lines) <= _LINES_NOTED:
        return lines
    return [*lines[:_LINES_NOTED], f"… and {len(lines) - _LINES_NOTED} more lines, which read() shows"]


def _header_notes(table: Table) -> Iterator[str]:
    """Yield how to overrule the header, unless the file declares it or it is plainly the first row."""
    rows = table.header.rows
    grid = table.body.content.grid
    is_declared = table.declared or (grid.kind != "sheet" and grid.header_rows is not None)
    # Office marks a table's first row by default, and people freeze a row of data.
    names = list(table.body.cells(rows[0]).values()) if len(rows) == 1 and grid.kind != "records" else []
    if names and not is_header(names, below=[""] * len(names)):
        yield f"Row {rows[-1]} was taken as the header, but has numbers. tables(source, header=0) keeps it."
        return
    if is_declared or (table.header.is_clear and len(rows) == 1 and not table.titles):
        return
    if not rows:
        yield "No header was found. tables(source, header=N) takes row N, and cells() numbers the rows."
    else:
        taken = f"Row {rows[0]} was" if len(rows) == 1 else f"Rows {rows[0]} to {rows[-1]} were"
        yield f"{taken} taken as the header. tables(source, header=N) takes row N, or with 0 none."


def _declared_total(table: Table, body: Part) -> set[int]:
    """Return the index of the row that the file declares to be the table's total, if there is one."""
    declared = table.declared
    if declared and declared.ends_in_totals and body.rows[-1:] == [declared.area.bottom]:
        return {len(body.rows) - 1}
    return set()


def _footer(body: Part) -> set[int]:
    """Return the indexes of the rows that a document sets apart at the end of a table."""
    grid = body.content.grid
    if not grid.footer_rows:
        return set()
    last_body_row = grid.height - grid.footer_rows
    return {index for index, row in enumerate(body.rows) if row > last_body_row}


def _rows_of_sums(body: Part) -> set[int]:
    """Return the indexes of the rows that have a formula which sums a range of its own column."""
    sums = body.content.column_sums
    if not sums:
        return set()
    indexes = set()
    for index, row in enumerate(body.rows):
        if any(column in body.columns for column in sums.get(row, ())):
            indexes.add(index)
    return indexes


def _totals_notes(totals: Totals, declared: set[int]) -> Iterator[str]:
    if rows := totals.rows | declared:
        reason = "as the file declares" if declared - totals.rows else "as other rows add up to them"
        yield f"{_listed(sorted(rows))} are totals, {reason}: leave them out of sums"
    if rows := totals.averages - declared:
        yield f"{_listed(sorted(rows))} are averages of the rows above: leave them out of sums"
    if rows := totals.unconfirmed - declared:
        problem = "the other rows do not add up to them" if totals.is_complete else "not all were checked"
        yield f"{_listed(sorted(rows))} are shown as totals, but {problem}: look for subtotals or rates"


def _listed(indexes: list[int]) -> str:
    """Return some rows as `rows[2, 5]`."""
    more = len(indexes) - _ROWS_LISTED
    if more > 0:
        return f"rows{indexes[:_ROWS_LISTED]} and {more} more"
    return f"rows{indexes}"
