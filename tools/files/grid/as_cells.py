"""A grid as `cells` gives it: each cell's value and look, by address."""

import itertools
from typing import Any

from tools.files.grid.addresses import Position, address
from tools.files.grid.content import Content, MergedAmounts
from tools.files.grid.layout import find_tables
from tools.files.grid.markup import plain
from tools.files.grid.model import Grid
from tools.files.grid.style import Style
from tools.support.context import ToolError

_CELLS_LIMIT = 1_000_000
_MAX_GRID_WITHOUT_GAPS = 100_000  # cells


def grid_cells(grid: Grid) -> dict[str, dict[str, Any]]:
    """Return a grid's cells. No text is read as a number. Raise ToolError if there are too many."""
    content = Content(grid)
    own_styles = grid.styles_by_place()
    labels = _labels_merged_down(content)
    cells = {}
    for at in _places_to_list(grid, {*own_styles, *grid.overlays}):
        style = own_styles.get(at) or grid.inherited_style(at)
        if at in grid.overlays:
            style = style.under(grid.overlays[at])
        cell = _cell(content, at, labels.get(at, at), style)
        if at in content.merges:
            cell["merged"] = str(content.merges[at])
        if at in grid.unsure_looks:
            cell["doubt"] = "A conditional format may colour this cell: read() gives its rule."
        cells[address(at)] = cell
    for at in grid.calculated:
        cells[address(at)]["calculated"] = True
    return cells


def _cell(content: Content, at: Position, value_at: Position, style: Style) -> dict[str, Any]:
    grid = content.grid
    value = grid.value(value_at) if content.origin(value_at) == value_at else None
    if value and grid.kind == "table":
        value = plain(value)
    row, column = at
    return {
        "row": row,
        "col": column,
        "value": value,
        "formula": grid.formulas.get(at),
        "format": style.format,
        "fill": style.fill,
        "colour": style.colour(),
        "font": style.font,
        "borders": style.borders,
        "comment": grid.comments.get(at),
    }


def _labels_merged_down(content: Content) -> dict[Position, Position]:
    """Return, for each position that a label covers below itself in a table's body, where that label is."""
    if all(area.top == area.bottom for area in content.grid.merged):
        return {}
    labels = {}
    for table in find_tables(content):
        amounts = MergedAmounts(table.body)
        for at in itertools.product(table.body.rows, table.body.used_columns()):
            area = content.merges.get(at)
            if area and area.left == at[1] and area.top >= table.body.rows[0] and area not in amounts:
                labels[at] = content.origin(at)
    return labels


def _places_to_list(grid: Grid, styled: set[Position]) -> list[Position]:
    """Return the positions that `cells` gives, in order."""
    filled: set[Position] = set()
    for row, values in grid.rows.items():
        filled.update((row, column) for column, value in enumerate(values, 1) if value not in (None, ""))
    places = filled | styled
    if len(places) > _CELLS_LIMIT:
        raise ToolError(f"cells() gives at most {_CELLS_LIMIT:,} cells. Use tables() for this sheet.")
    places.update(grid.comments, grid.formulas)

    # With the empty cells listed too, code that loops over a table meets no missing key.
    rows = {row for row, _ in filled}
    columns = {column for _, column in filled}
    coloured_rows = {row for row, style in grid.row_styles.items() if style.shows_fill()}
    coloured_columns = {column for column, style in grid.column_styles.items() if style.shows_fill()}
    for more_rows, more_columns in [(set(), set()), (coloured_rows, set()), (set(), coloured_columns)]:
        all_rows = rows | more_rows or {1}
        all_columns = columns | more_columns or {1}
        if (rows or more_rows or more_columns) and len(all_rows) * len(all_columns) <= _MAX_GRID_WITHOUT_GAPS:
            places.update(itertools.product(all_rows, all_columns))
    return sorted(places)
