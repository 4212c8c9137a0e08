"""Join the parts of a table that runs over several pages."""

from collections.abc import Iterable
from dataclasses import replace

from tools.files.grid.addresses import Position
from tools.files.grid.content import Content
from tools.files.grid.layout import find_tables
from tools.files.grid.model import Cell, Grid


def joined(grids: Iterable[Grid]) -> list[Grid]:
    """Return the grids, with each table that has several parts as one, in the place of its first."""
    tables: list[list[Grid]] = []
    table_of_part: dict[int, list[Grid]] = {}
    for grid in grids:
        parts = table_of_part.get(id(grid.continues), [])
        if not parts:
            tables.append(parts)
        parts.append(grid)
        table_of_part[id(grid)] = parts
    return [_whole_table(parts) if len(parts) > 1 else parts[0] for parts in tables]


def _whole_table(parts: list[Grid]) -> Grid:
    """Return the parts one below another, without the titles and the header that later ones repeat."""
    first = parts[0]
    header_ends = [max(table.header.rows, default=0) for table in find_tables(Content(first))]
    top_rows = [row for number, row in first.rows.items() if number <= max(header_ends, default=0)]
    cells = {}
    height = 0
    for part in parts:
        repeated = 0
        while part is not first and part.rows.get(repeated + 1) in top_rows:
            repeated += 1
        for (row, column), cell in _cells(part).items():
            if row > repeated:
                cells[height + row - repeated, column] = cell
        height += part.height - repeated

    whole = Grid.from_places(cells, first.name, first.header_rows)
    facts = list(dict.fromkeys(fact for part in parts for fact in part.facts))
    if parts[-1].place:
        facts.append(f"It goes on to {parts[-1].place}.")
    return replace(whole, facts=facts, place=first.place)


def _cells(part: Grid) -> dict[Position, Cell]:
    cells = {}
    for row, texts in part.rows.items():
        cells.update({(row, column): Cell(text) for column, text in enumerate(texts, 1) if text})
    for area in part.merged:
        at = (area.top, area.left)
        cells[at] = Cell(part.value(at) or "", across=len(area.columns), down=len(area.rows))
    for at, style in part.styles_by_place().items():
        cells[at] = cells.get(at, Cell(""))._replace(fill=style.colour() or "")
    return cells
