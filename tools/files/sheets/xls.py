"""Read Excel 97-2003 workbooks with xlrd, which gives the results of formulas but not the formulas.

xlrd counts rows and columns from 0, and a `Grid` from 1.
"""

import io
import itertools
from collections.abc import Iterator
from typing import Any

import xlrd

from tools.files.blocks import Block
from tools.files.grid import Area, Grid, Style
from tools.files.grid.addresses import Position, address
from tools.files.input_file import InputFile
from tools.files.sheets.conditional.from_xls import read_rules
from tools.files.sheets.conditional.paint import Conventions, paint
from tools.files.sheets.conditional.rule import SheetRules
from tools.files.sheets.fonts import Font, RichText, Run
from tools.files.sheets.formats import BUILT_IN, CellFormat, short_format
from tools.files.sheets.locked import read_locked
from tools.files.sheets.xlsb import read_values

_MAX_ROWS = 65_536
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
            on_demand=True,  # so that it keeps the bytes, which have the conditional formats
            ignore_workbook_corruption=True,
            logfile=io.StringIO(),
        )
        worksheets = book.sheets()
    except Exception as error:
        if "encrypted" in str(error):
            yield from read_locked(source)
        else:  # xlrd refuses a whole workbook for one odd record
            yield from read_values(source)
        return
    palette = {index: bytes(rgb).hex().upper() for index, rgb in book.colour_map.items() if rgb}
    fonts = [_font(font, palette) for font in book.font_list]
    formats = [_cell_format(book, record, fonts, palette) for record in book.xf_list]
    workbook = []
    for worksheet in worksheets:
        sheet = Grid(worksheet.name, hidden=bool(worksheet.visibility))
        _add_line_fills(sheet, worksheet, formats)
        stored_texts = _add_cells(sheet, worksheet, formats, fonts)
        _add_details(sheet, worksheet)
        _add_declared_headers(sheet, worksheet)
        rules = list(read_rules(book, worksheet.number, palette))
        workbook.append(SheetRules(sheet, rules, stored_texts))
    paint(workbook, Conventions(from_1904=bool(book.datemode)), source.deadline)
    for sheet_rules in workbook:
        yield sheet_rules.sheet


def _add_line_fills(sheet: Grid, worksheet: Any, formats: list[CellFormat]) -> None:
    """Add the fills of whole columns and rows. A plain row hides the columns' fills."""
    filled = [index for index, cell_format in enumerate(formats) if cell_format.style.fill]
    looks = {index: formats[index].fill_alone() for index in filled}
    for column, settings in worksheet.colinfo_map.items():
        look = looks.get(settings.xf_index, Style())
        if look.fill:
            sheet.column_styles[column + 1] = look
    for row, settings in worksheet.rowinfo_map.items():
        look = looks.get(settings.xf_index, Style())
        if settings.has_default_xf_index and (look.fill or sheet.column_styles):
            sheet.row_styles[row + 1] = look


def _add_cells(
    sheet: Grid, worksheet: Any, formats: list[CellFormat], fonts: list[Font]
) -> dict[Position, str]:
    """Add the cells, and return the stored texts of those that are shown otherwise."""
    from_1904 = bool(worksheet.book.datemode)
    stored_texts = {}
    for row in range(worksheet.nrows):
        for column, cell in enumerate(worksheet.row(row)):
            if cell.ctype == xlrd.XL_CELL_EMPTY:
                continue
            stored = _stored_value(cell)
            if font_changes := worksheet.rich_text_runlist_map.get((row, column)):
                stored = _rich_text(cell.value, font_changes, fonts)
            value, style = formats[cell.xf_index].shown(stored, from_1904)
            if cell.ctype == xlrd.XL_CELL_TEXT and value != cell.value:
                stored_texts[row + 1, column + 1] = cell.value
            sheet.put(row + 1, column + 1, value, style)
    return stored_texts


def _add_details(sheet: Grid, worksheet: Any) -> None:
    """Add the merges, what is hidden, the comments, the links and the text boxes."""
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


def _add_declared_headers(sheet: Grid, worksheet: Any) -> None:
    """Add the frozen rows, the rows that are printed on each page, and the area that has filter buttons."""
    if worksheet.panes_are_frozen and worksheet.horz_split_pos:
        sheet.frozen_rows = worksheet.first_visible_rowx + worksheet.horz_split_pos
    for area in _named_areas(worksheet, "print_titles"):
        if len(area.rows) < _MAX_ROWS:  # or else they are columns
            sheet.header_rows = area.bottom
    for area in _named_areas(worksheet, "_filterdatabase"):
        sheet.filter_area = area


def _named_areas(worksheet: Any, name: str) -> Iterator[Area]:
    """Yield the areas that one of Excel's own names, in lower case, stands for in a worksheet."""
    definition = worksheet.book.name_and_scope_map.get((name, worksheet.number))
    if definition and definition.result and definition.result.kind == xlrd.oREF:
        for area in definition.result.value or ():  # `rowxhi` and `colxhi` are past the end
            yield Area(area.rowxlo + 1, area.colxlo + 1, area.rowxhi, area.colxhi)


def _hidden(settings_by_index: dict[int, Any]) -> list[int]:
    """Return the numbers of the hidden rows, or of the hidden columns."""
    return [index + 1 for index, settings in settings_by_index.items() if settings.hidden]


def _stored_value(cell: Any) -> Any:
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return xlrd.error_text_from_code.get(cell.value, "#ERROR")
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return bool(cell.value)
    return cell.value


def _rich_text(text: str, font_changes: list[tuple[int, int]], fonts: list[Font]) -> RichText:
    """Return a text in its runs. Each font change is an index in the text, and the id of the next font."""
    font_from: dict[int, Font | None] = {0: None}
    font_from.update((start, fonts[font_id]) for start, font_id in font_changes)
    limits = itertools.pairwise([*font_from, len(text)])
    return RichText([Run(text[start:end], font_from[start]) for start, end in limits])


def _cell_format(book: Any, record: Any, fonts: list[Font], palette: dict[int, str]) -> CellFormat:
    """Convert one of the workbook's XF records, each of which says how some cells look."""
    number_format = BUILT_IN.get(record.format_key)
    custom = book.format_map.get(record.format_key)
    if custom and custom.format_str:
        number_format = custom.format_str

    fill = None
    if record.background.fill_pattern:
        fill = palette.get(record.background.pattern_colour_index)

    ruled_sides = []
    for side in ("left", "right", "top", "bottom"):
        if getattr(record.border, f"{side}_line_style"):
            ruled_sides.append(side)

    font = fonts[record.font_index]
    style = Style(
        format=short_format(number_format),
        fill=fill,
        font=font.description(),
        borders=", ".join(ruled_sides) or None,
    )
    return CellFormat(style, number_format, font)


def _font(font: Any, palette: dict[int, str]) -> Font:
    return Font(
        name=font.name,
        bold=font.weight >= _BOLD_WEIGHT,
        italic=bool(font.italic),
        underlined=bool(font.underline_type),
        struck=bool(font.struck_out),
        raised=font.escapement == _SUPERSCRIPT,
        lowered=font.escapement == _SUBSCRIPT,
        colour=palette.get(font.colour_index),
    )
