"""A grid as `read` shows it."""

from typing import Any

from tools.files.grid.model import Cell, Grid


def grid_text(grid: Grid) -> str:
    """Return a grid as text."""
    return str(view(grid).text())


def view(grid: Grid, as_sheet: bool = False) -> Any:
    """Return the object that presents a grid of this kind."""
    from tools.files.data.record_table import Records
    from tools.files.sheets.sheet import Sheet
    from tools.files.table import Table

    if grid.kind == "sheet" or as_sheet:
        fields = {name: value for name, value in vars(grid).items() if name in Sheet.__dataclass_fields__}
        fields["merged"] = [str(area) for area in grid.merged]
        return Sheet(**fields)
    if grid.kind == "records":
        columns, *rows = list(grid.rows.values()) or [[]]
        return Records(grid.name, columns, rows, grid.facts)
    fills = {at: style.fill_name or "" for style, places in grid.styles.items() for at in places}
    origins = {at: (area.top, area.left) for area in grid.merged for at in area.places()}
    columns = range(1, grid.width + 1)
    cells = []
    for row in sorted({*grid.rows, *(row for row, _ in fills)}):
        places = [origins.get((row, column), (row, column)) for column in columns]
        cells.append([Cell(grid.value(at) or "", fill=fills.get(at, "")) for at in places])
    column_fills = [getattr(grid.column_styles.get(column), "fill_name", "") for column in columns]
    table = Table.from_cells(cells, grid.name, grid.header_rows, column_fills)
    table.place = grid.place
    table.label = grid.label
    return table
