"""Write a document's table as Markdown, with marks for its fills and merged numbers."""

from collections import defaultdict
from collections.abc import Iterator

from tools.files.grid.addresses import Position
from tools.files.grid.content import Content, MergedAmounts, Part
from tools.files.grid.header import header_cells
from tools.files.grid.layout import find_tables
from tools.files.grid.markup import row_text
from tools.files.grid.model import Grid
from tools.files.size_limits import check_table_size

_FROM_ABOVE = "↑"
_FROM_LEFT = "←"
_ROWS_FOR_COLUMN_FILL = 3  # with fewer, a fill is written in each cell
_MOST_EMPTY_CELLS_AT_END = 2  # more are written as one


def document_lines(grid: Grid) -> Iterator[str]:
    """Yield a table's lines. A fill that a whole row or column shares is written only once."""
    if not grid.rows and not grid.shows_fills():
        return
    check_table_size(grid.width * grid.height)
    if grid.label:
        yield grid.label
    writer = _Writer(grid)
    yield from writer.row_lines()
    yield from writer.column_fill_lines()
    if writer.has_arrows:
        yield f"{{{_FROM_ABOVE} and {_FROM_LEFT} continue a merged number, which counts once}}"
    for fact in grid.facts:
        yield f"[{fact}]"


class _Writer:
    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._content = Content(grid)
        self._whole = Part(self._content, list(range(1, grid.height + 1)), range(1, grid.width + 1))
        tables = find_tables(self._content)
        self._header_rows = tables[0].header.rows if tables else []
        self._body = tables[0].body if tables else self._whole
        self._amounts = MergedAmounts(self._body)
        self._styles = grid.styles_by_place()
        self._has_fills = grid.shows_fills()
        self._column_fills = self._shared_column_fills()
        self.has_arrows = False

    def row_lines(self) -> Iterator[str]:
        top = min([*self._header_rows, *self._body.rows[:1]], default=1)
        for row in self._whole.rows:
            if row in self._header_rows[:1]:
                yield self._line(row, self._header_texts())
            elif row in self._header_rows:
                continue
            elif row < top and len(cells := self._whole.cells(row)) == 1:
                yield self._grid.value((row, min(cells)))
            elif self._whole.is_banner(row):
                yield self._line(row, [self._text((row, 1))])
            else:
                yield self._line(row, [self._text((row, column)) for column in self._whole.columns])

    def column_fill_lines(self) -> Iterator[str]:
        """Yield a line such as `{fill red: column 2, 3}` for each colour."""
        numbers_by_fill = defaultdict(list)
        for column, fill in self._column_fills.items():
            numbers_by_fill[fill].append(str(column))
        for fill, numbers in numbers_by_fill.items():
            yield f"{{fill {fill}: column {', '.join(numbers)}}}"

    def _header_texts(self) -> list[str]:
        """Return a name for each column, with stacked rows joined as `Sold / May`."""
        stacks = header_cells(self._whole, self._header_rows, self._whole.columns)
        return [" / ".join(map(self._grid.value, places)) for places in stacks]

    def _text(self, at: Position) -> str:
        origin = self._content.origin(at)
        if origin == at or self._content.merges[at] not in self._amounts:
            return self._grid.value(origin) or ""
        self.has_arrows = True
        return _FROM_LEFT if origin[0] == at[0] else _FROM_ABOVE

    def _fill(self, at: Position) -> str | None:
        style = self._styles.get(self._content.origin(at)) or self._grid.inherited_style(at)
        return style.colour()

    def _shared_column_fills(self) -> dict[int, str]:
        """Return the fill of each column whose cells below the header all have the same one."""
        rows = self._whole.rows[max(self._header_rows, default=0) :]
        if not self._has_fills or len(rows) < _ROWS_FOR_COLUMN_FILL:
            return {}
        shared = {}
        for column in self._whole.columns:
            fill = self._fill((rows[0], column))
            if fill and all(self._fill((row, column)) == fill for row in rows):
                shared[column] = fill
        return shared

    def _line(self, row: int, texts: list[str]) -> str:
        """Return a row with each fill that is not its column's: in the cell, or after a row that has one."""
        fills = {}
        if self._has_fills:
            fills = {column: self._fill((row, column)) for column in self._whole.columns}
        noted = {
            column: fill for column, fill in fills.items() if fill and fill != self._column_fills.get(column)
        }
        if noted and len(set(fills.values())) == 1:
            return f"{row_text(texts)} {{fill {fills[1]}}}"
        cells = []
        for column, text in enumerate(texts, 1):
            note = f" {{fill {noted[column]}}}" if column in noted else ""
            cells.append(f"{text}{note}".strip())
        filled_count = max((column for column, cell in enumerate(cells, 1) if cell), default=len(cells))
        if len(cells) - filled_count > _MOST_EMPTY_CELLS_AT_END:
            cells = cells[: filled_count + 1]
        return row_text(cells)
