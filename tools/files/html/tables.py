"""Find the rows, the header, the colours and the icons of a web page's table."""

import re

from tools.files.grid import Cell
from tools.files.html.elements import int_attribute, is_smaller_than, text_size
from tools.files.html.style import appearance_of, fill_of
from tools.files.marks import BOLD, Marks
from tools.files.package import Element

_MAX_SPAN = 100  # the most columns that one cell or <col> covers
_SMALLEST_ICON_PIXELS = 5  # anything smaller is a spacer
_ICON_CLASS = re.compile(
    r"""
    (?<!\S) (?:fa|bi|mdi|\w*icon) -+                       # the prefix of a set of icons
    (?! (?:solid|regular|light|fw|xs|sm|lg|\dx) (?!\S) )   # not a weight or a size
    (\S+)                                                  # the icon's name
    """,
    re.VERBOSE,
)


def is_layout(table: Element) -> bool:
    """Return whether a table is used for page layout and not for data."""
    has_second_column = table.xpath("(tr | */tr | thead)/*[2]")
    if table.get("role") == "presentation" or not has_second_column:
        return True
    holds_whole_sections = table.xpath(".//table | .//h1 | .//h2")
    return bool(holds_whole_sections) and not table.xpath("(tr | */tr)/th")


def rows_of(table: Element) -> list[list[Element]]:
    """Return the cells of each of a table's own rows. Cells that are in no row come first, as one."""
    rows = [table.xpath("td | th | thead/td | thead/th")]
    for row in table.xpath("tr | *[not(self::table)]/tr"):
        rows.append(list(row.iterchildren("td", "th")))
    return [cells for cells in rows if cells]


def count_header_rows(table: Element, rows: list[list[Element]]) -> int | None:
    """Return how many rows the header has, or None if the table does not say. The last row is never one."""
    count = 0
    for cells in rows[:-1]:
        if not all(cell.tag == "th" or _is_blank(cell) for cell in cells):
            break
        count += 1
    if count == 0 and table.find(".//th") is None:
        return None
    return count


def _is_blank(cell: Element) -> bool:
    return not text_size(cell) and not fill_of(cell)


def column_fills(table: Element) -> list[str]:
    """Return the background colour that `<col>` or `<colgroup>` gives each column of a table."""
    fills: list[str] = []
    for column in table.xpath("col | colgroup/col | colgroup[not(col)]"):
        fill = fill_of(column)
        if not fill and column.getparent() is not table:
            fill = fill_of(column.getparent())
        fills += [fill] * min(int_attribute(column, "span"), _MAX_SPAN)
    return fills


def marks_of_cell(cell: Element) -> Marks:
    """Return the marks that a cell and its row give to its text. That a heading is bold says nothing."""
    marks = {*appearance_of(cell).marks, *appearance_of(cell.getparent()).marks}
    if cell.tag == "th":
        marks.discard(BOLD)
    return tuple(sorted(marks))


def make_cell(cell: Element, text: str, row_count: int) -> Cell:
    """Return a cell with that text, without indents or blank lines, and with its spans and its fill."""
    lines = [line.strip() for line in text.split("\n")]
    text = "\n".join(line for line in lines if line)

    fill = ""
    row = cell.getparent()
    if row.find("td") is not None:  # the colour of a row of headings says nothing
        fill = fill_of(cell) or fill_of(row)
    across = min(int_attribute(cell, "colspan"), _MAX_SPAN) or 1
    down = int_attribute(cell, "rowspan") or row_count  # 0 means to the end of the table
    return Cell(text, across, down, fill)


def name_icons(cell: Element) -> None:
    """Give each icon in a cell its name as text: its label, or else the name of its file or its class."""
    for icon in list(cell.iter("img", "svg", "i", "span")):
        label = icon.get("alt") or icon.get("aria-label") or icon.get("title")
        if icon.tag == "img":
            icon.set("alt", label or _image_name(icon))
        elif icon.tag == "svg" or len(icon) == 0:
            icon.text = f" {label or _drawn_icon_name(icon)} "
            icon.tag = "span"  # the name of an <i> is not in italics


def _image_name(image: Element) -> str:
    if is_smaller_than(image, _SMALLEST_ICON_PIXELS):
        return ""
    return _file_name(image).rsplit(".", 1)[0]


def _drawn_icon_name(icon: Element) -> str:
    """Return a name for an icon that an `<svg>` or a font draws, or an empty string if it is not one."""
    classes: str = icon.get("class", "")
    if name := _file_name(icon) or " ".join(_ICON_CLASS.findall(classes)):
        return name
    if classes and not icon.text:
        return classes
    if icon.tag == "svg":
        return "icon"
    return ""


def _file_name(icon: Element) -> str:
    """Return the last part of an icon's address, as `tick` in `icons.svg#tick`."""
    addresses: list[str] = icon.xpath("@src | use/@*[contains(name(), 'href')] | @data-icon")
    if not addresses or addresses[0].startswith("data:"):
        return ""
    without_query = addresses[0].partition("?")[0]
    return re.split("[/#]", without_query)[-1]
