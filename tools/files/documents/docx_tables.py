"""Read a Word table's cells, merges and header. Word stores a merged cell in each of its rows."""

import itertools
from collections.abc import Callable

from tools.files.colours import unusual_colour
from tools.files.documents.docx_styles import WordStyles
from tools.files.documents.table_headers import marked_header, styled_header
from tools.files.grid import Cell, Grid
from tools.files.grid.addresses import Position
from tools.files.package import Element, is_on, value

# A row or a cell may be wrapped in a content control (`sdt`), or in an application's own tag.
_ROWS_NOT_DELETED = "(tr | sdt/sdtContent/tr | customXml/tr)[not(trPr/del)]"
_CELLS = "tc | sdt/sdtContent/tc | customXml/tc"
_MAX_SPAN = 64  # columns


def read_table(table: Element, styles: WordStyles, text_of: Callable[[Element], str]) -> Grid:
    """Return a `<tbl>` as a grid. `text_of` gives a cell's text, and is called in reading order."""
    rows = table.xpath(_ROWS_NOT_DELETED)
    cells = _cells(rows, text_of)
    repeated = list(itertools.takewhile(lambda row: is_on(row, "trPr/tblHeader"), rows))
    header_rows = marked_header(cells, len(repeated))
    if header_rows is None and styles.sets_apart(table, "firstRow"):
        header_rows = styled_header(cells)
    grid = Grid.from_places(cells, _caption(table, styles), header_rows)
    if styles.sets_apart(table, "lastRow"):
        grid.footer_rows = 1
    return grid


def _cells(rows: list[Element], text_of: Callable[[Element], str]) -> dict[Position, Cell]:
    """Return the cells by the position of their top left."""
    cells: dict[Position, Cell] = {}
    above: dict[int, Position] = {}  # by column, the cell that starts there and reaches the row above
    for number, row in enumerate(rows, 1):
        column = 1 + min(int(value(row, "trPr/gridBefore") or 0), _MAX_SPAN)
        row_fill = _fill(row.find("tblPrEx/shd"))
        in_this_row = {}
        for element, across in _with_widths(row):
            if _continues(element, "vMerge") and column in above:
                at = above[column]
                cells[at] = cells[at]._replace(down=cells[at].down + 1)
            else:
                at = (number, column)
                fill = _fill(element.find("tcPr/shd")) or row_fill
                cells[at] = Cell(text_of(element), across, fill=fill)
            in_this_row[column] = at
            column += across
        above = in_this_row
    return cells


def _with_widths(row: Element) -> list[tuple[Element, int]]:
    """Return a row's cells, each with the number of columns that it covers."""
    cells: list[tuple[Element, int]] = []
    for element in row.xpath(_CELLS):
        across = max(min(int(value(element, "tcPr/gridSpan") or 1), _MAX_SPAN), 1)
        if cells and _continues(element, "hMerge"):
            first, width = cells.pop()
            cells.append((first, width + across))
        else:
            cells.append((element, across))
    return cells


def _continues(cell: Element, merge: str) -> bool:
    """Return whether a cell is a part of the one above it (`vMerge`) or before it (`hMerge`)."""
    setting = cell.find(f"tcPr/{merge}")
    return setting is not None and setting.get("val") != "restart"


def _fill(shading: Element) -> str:
    """Return the name of a shading's colour. A solid pattern covers the background with its own."""
    if shading is None:
        return ""
    attribute = "color" if shading.get("val") == "solid" else "fill"
    return unusual_colour(shading.get(attribute), "white")


def _caption(table: Element, styles: WordStyles) -> str:
    """Return the caption just above a table, unless it may be that of a table before, or else its title."""
    for paragraph in table.xpath("preceding-sibling::*[1][self::p][not(preceding-sibling::*[1][self::tbl])]"):
        if styles.of_paragraph(paragraph).is_caption():
            return "".join(paragraph.xpath(".//t/text()")).strip()
    return value(table, "tblPr/tblCaption") or ""
