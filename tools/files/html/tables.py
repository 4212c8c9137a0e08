"""Find the rows, the header, the colours and the icons of a web page's table."""

import itertools
import re
from typing import NamedTuple

from tools.files.grid import Cell
from tools.files.html.elements import int_attribute, is_smaller_than, text_size
from tools.files.html.style import appearance_of, fill_of
from tools.files.marks import BOLD, Marks
from tools.files.package import Element

_OWN_ROWS = "tr | *[not(self::table)]/tr | tbody/form/tr"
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
    if table.get("role") == "presentation":
        return True
    if not has_second_column:
        return not table.xpath("thead/tr/th")
    holds_whole_sections = table.xpath(".//table | .//h1 | .//h2")
    return bool(holds_whole_sections) and not table.xpath("(tr | */tr)/th")


class Row(NamedTuple):
    """One of a table's own rows."""

    cells: list[Element]
    section: str
    """`thead`, `tbody` or `tfoot`."""
    rows_left: int
    """How many rows a cell may span from here, as none reaches out of its section."""


def rows_of(table: Element) -> list[Row]:
    """Return a table's rows as a browser shows them: the first `<thead>` on top and the first `<tfoot>` last.

    A row without cells is kept, as it counts in a `rowspan`. Cells that are in no row come first, as one.
    """
    head = table.find("thead")
    foot = table.find("tfoot")
    sections: dict[str, list[Row]] = {"thead": [], "tbody": [], "tfoot": []}
    if loose_cells := table.xpath("thead/td | thead/th"):
        sections["thead"].append(Row(loose_cells, "thead", 1))
    if loose_cells := table.xpath("td | th"):
        sections["tbody"].append(Row(loose_cells, "tbody", 1))
    for group, in_group in itertools.groupby(table.xpath(_OWN_ROWS), key=_row_group):
        section = group.tag if group is not None and group in (head, foot) else "tbody"
        rows = list(in_group)
        for index, row in enumerate(rows):
            sections[section].append(Row(list(row.iterchildren("td", "th")), section, len(rows) - index))
    return [*sections["thead"], *sections["tbody"], *sections["tfoot"]]


def _row_group(row: Element) -> Element:
    """Return the `<thead>`, `<tbody>` or `<tfoot>` that a row is in, or None."""
    parent = row.getparent()
    if parent.tag in ("thead", "tbody", "tfoot"):
        return parent
    return None


def count_header_rows(rows: list[Row]) -> int | None:
    """Return how many rows the header has, or None if the table does not say. The last row is never one."""
    in_head = [row for row in rows if row.section == "thead"]
    if len(in_head) < len(rows) and any(row.cells for row in in_head):
        return len(in_head)

    headings = list(itertools.takewhile(_names_columns, rows[:-1]))
    while len(headings) > 1 and _names_a_group(headings[-1], rows_above=headings[:-1]):
        headings.pop()
    if any(cell.tag == "th" for row in headings for cell in row.cells):
        return len(headings)
    first_row = next((row for row in rows if len(row.cells) > 1), None)
    if first_row and first_row.cells[0].tag == "th" and not _names_columns(first_row):
        return 0  # the heading names its row, as in a list of facts
    return None


def _names_columns(row: Row) -> bool:
    """Return whether a row has only headings. Some pages make the corner an ordinary cell."""
    filled = [cell for cell in row.cells if cell.tag == "th" or not _is_blank(cell)]
    if len(filled) > 1 and filled[0] is row.cells[0]:
        del filled[0]
    return all(cell.tag == "th" and cell.get("scope") != "row" for cell in filled)


def _names_a_group(row: Row, rows_above: list[Row]) -> bool:
    """Return whether a row of headings has one only, at the left edge, for the rows below it."""
    if any(int_attribute(above.cells[0], "rowspan") > 1 for above in rows_above if above.cells):
        return False
    if all(len(above.cells) < 2 for above in rows_above):  # they are titles
        return False
    return all(_is_blank(cell) for cell in row.cells[1:])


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


def make_cell(cell: Element, text: str, rows_left: int) -> Cell:
    """Return a cell with that text, without indents or blank lines, and with its spans and its fill."""
    lines = [line.strip() for line in text.split("\n")]
    text = "\n".join(line for line in lines if line)

    fill = ""
    row = cell.getparent()
    if row.find("td") is not None:  # the colour of a row of headings says nothing
        fill = fill_of(cell) or fill_of(row)
    across = min(int_attribute(cell, "colspan"), _MAX_SPAN) or 1
    down = int_attribute(cell, "rowspan") or rows_left  # 0 means all of them
    return Cell(text, across, min(down, rows_left), fill)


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
