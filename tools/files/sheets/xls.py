"""Read Excel 97-2003 workbooks with xlrd, which gives the results of formulas but not the formulas.

xlrd counts rows and columns from 0, and a `Grid` from 1.
"""

import io
import itertools
from collections.abc import Iterator
from typing import Any

import xlrd

from tools.files.blocks import Block
from tools.files.grid import Area, Grid, Style, font_text
from tools.files.grid.addresses import address
from tools.files.input_file import InputFile
from tools.files.marks import TextRun, marks_for, styled_text
from tools.files.sheets.formats import BUILT_IN, UNFORMATTED, CellFormat, short_format, typed_value
from tools.files.sheets.locked import read_locked
from tools.files.sheets.xlsb import read_values

_BOLD_WEIGHT = 700
_SUPERSCRIPT = 1
_SUBSCRIPT = 2

_parse_text_box = xlrd.sheet.Sheet.handle_txo


def _parse_and_keep_text_box(worksheet: Any, record: bytes) -> Any:
    """Parse a text box as xlrd does, and keep it. xlrd itself keeps only those that are comments."""
    box = _parse_text_box(worksheet, record)
    if box:
        vars(worksheet).setdefault("text_boxes", []).append(box)
    return box


xlrd.sheet.Sheet.handle_txo = _parse_and_keep_text_box


def read(source: InputFile) -> Iterator[Block]:
    """Yield each sheet of the workbook."""
    try:
        book = xlrd.open_workbook(
            file_contents=source.path.read_bytes(),
            formatting_info=True,
            ragged_rows=True,
            ignore_workbook_corruption=True,
            logfile=io.StringIO(),
        )
    except Exception as error:
        if "encrypted" in str(error):
            yield from read_locked(source)
        else:  # xlrd refuses a whole workbook for one odd record
            yield from read_values(source)
        return
    formats = [_cell_format(book, record) for record in book.xf_list]
    for worksheet in book.sheets():
        yield _read_sheet(book, worksheet, formats)


def _read_sheet(book: Any, worksheet: Any, formats: list[CellFormat]) -> Grid:
    sheet = Grid(worksheet.name, hidden=bool(worksheet.visibility))
    for row in range(worksheet.nrows):
        for column, cell in enumerate(worksheet.row(row)):
            cell_format = UNFORMATTED if cell.ctype == xlrd.XL_CELL_EMPTY else formats[cell.xf_index]
            style = cell_format.style
            font_changes = worksheet.rich_text_runlist_map.get((row, column))
            if font_changes:
                value = _rich_text(book, cell, font_changes)
                style = style._replace(font=None)
            else:
                value = _value(book, cell, cell_format.number_format)
            sheet.put(row + 1, column + 1, value, style)

    for top, bottom, left, right in worksheet.merged_cells:  # `bottom` and `right` are past the end
        sheet.merged.append(Area(top + 1, left + 1, bottom, right))
    sheet.hidden_rows = _hidden(worksheet.rowinfo_map)
    sheet.hidden_columns = _hidden(worksheet.colinfo_map)
    for (row, column), note in worksheet.cell_note_map.items():
        sheet.comments[row + 1, column + 1] = " ".join(note.text.split())
    for link in worksheet.hyperlink_list:
        at = (link.frowx + 1, link.fcolx + 1)
        sheet.notes.append(f"Link on {address(at)}: {link.url_or_path or link.textmark}")
    for box in getattr(worksheet, "text_boxes", ()):
        text = " ".join(box.text.split())
        if text and text not in sheet.comments.values():
            sheet.notes.append(f"[Text box] {text}")
    return sheet


def _hidden(settings_by_index: dict[int, Any]) -> list[int]:
    """Return the numbers of the hidden rows, or of the hidden columns."""
    return [index + 1 for index, settings in settings_by_index.items() if settings.hidden]


def _value(book: Any, cell: Any, number_format: str | None) -> Any:
    if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
        return typed_value(cell.value, number_format, from_1904=bool(book.datemode))
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return xlrd.error_text_from_code.get(cell.value, "#ERROR")
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return bool(cell.value)
    return cell.value


def _rich_text(book: Any, cell: Any, font_changes: list[tuple[int, int]]) -> str:
    """Return a cell's text, marked where it is raised, lowered or struck out.

    Each font change is an index in the text, and the id of the font that starts there.
    """
    font_ids = {0: book.xf_list[cell.xf_index].font_index}
    font_ids.update(font_changes)
    runs = []
    for start, end in itertools.pairwise([*font_ids, len(cell.value)]):
        font = book.font_list[font_ids[start]]
        marks = marks_for(
            raised=font.escapement == _SUPERSCRIPT,
            lowered=font.escapement == _SUBSCRIPT,
            struck=bool(font.struck_out),
        )
        runs.append(TextRun(cell.value[start:end], marks))
    return styled_text(runs)


def _cell_format(book: Any, record: Any) -> CellFormat:
    """Convert one of the workbook's XF records, each of which says how some cells look."""
    number_format = BUILT_IN.get(record.format_key)
    custom = book.format_map.get(record.format_key)
    if custom and custom.format_str:
        number_format = custom.format_str

    fill = None
    if record.background.fill_pattern:
        fill = _colour(book, record.background.pattern_colour_index)

    ruled_sides = []
    for side in ("left", "right", "top", "bottom"):
        if getattr(record.border, f"{side}_line_style"):
            ruled_sides.append(side)

    style = Style(
        format=short_format(number_format),
        fill=fill,
        font=_font(book, book.font_list[record.font_index]),
        borders=", ".join(ruled_sides) or None,
    )
    return CellFormat(style, number_format)


def _font(book: Any, font: Any) -> str | None:
    return font_text(
        bold=font.weight >= _BOLD_WEIGHT,
        italic=bool(font.italic),
        underlined=bool(font.underline_type),
        struck=bool(font.struck_out),
        colour=_colour(book, font.colour_index),
    )


def _colour(book: Any, index: int) -> str | None:
    """Return a colour of the workbook's palette as RRGGBB."""
    channels = book.colour_map.get(index)
    if not channels:
        return None
    return bytes(channels).hex().upper()
