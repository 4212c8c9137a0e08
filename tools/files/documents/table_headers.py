"""Turn what a document says about a table's top rows into the `header_rows` of its grid."""

from tools.files.grid import Cell
from tools.files.grid.addresses import Position
from tools.files.grid.header import is_header
from tools.files.grid.markup import plain


def marked_header(cells: dict[Position, Cell], marked_rows: int) -> int | None:
    """Return the header's last row, where the first `marked_rows` are to be repeated on each page.

    A cell that is merged down from them takes the header with it. A mark on every row says nothing.
    """
    last_row = max((row + cell.down - 1 for (row, _), cell in cells.items()), default=0)
    bottoms = [row + cell.down - 1 for (row, _), cell in cells.items() if row <= marked_rows]
    if not bottoms or max(bottoms) >= last_row:
        return None
    return max(bottoms)


def styled_header(cells: dict[Position, Cell]) -> int | None:
    """Return the header's last row, where a style sets the first row apart.

    A style can mark only one row. If that is a title, or groups the columns, the header's end is not given.
    Office sets the mark by default, so it says nothing of a row of amounts.
    """
    header_rows = marked_header(cells, 1)
    spans_columns = any(cell.across > 1 for (row, _), cell in cells.items() if row == 1)
    first_row = [plain(cell.text) for (row, _), cell in sorted(cells.items()) if row == 1]
    if header_rows == 1 and (spans_columns or not is_header(first_row)):
        return None
    return header_rows
