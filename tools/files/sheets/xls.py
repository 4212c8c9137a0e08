"""Read Excel 97-2003 workbooks with xlrd, which gives the results of formulas but not the formulas."""

import io
import itertools
from collections.abc import Iterator
from typing import Any

import xlrd

from tools.files.marks import marks_of, styled_text
from tools.files.sheets.addresses import address, area
from tools.files.sheets.formats import BUILT_IN, short_format, typed_value
from tools.files.sheets.locked import read_locked
from tools.files.sheets.sheet import Sheet, Style, font_text
from tools.files.sheets.xlsb import read_values
from tools.files.source import Block, Source


def _keep_text_box(page: Any, record: bytes, parse: Any = xlrd.sheet.Sheet.handle_txo) -> Any:
    """Parse a text box as xlrd does, and keep it. xlrd itself keeps only those that are comments."""
    if box := parse(page, record):
        vars(page).setdefault("text_boxes", []).append(box)
    return box


xlrd.sheet.Sheet.handle_txo = _keep_text_box


def read(source: Source) -> Iterator[Block]:
    try:
        book = xlrd.open_workbook(
            file_contents=source.path.read_bytes(),
            formatting_info=True,
            ragged_rows=True,
            ignore_workbook_corruption=True,
            logfile=io.StringIO(),
        )
    except Exception as error:  # xlrd refuses a whole workbook for one odd record
        yield from read_locked(source) if "encrypted" in str(error) else read_values(source)
        return
    styles = [_style(book, record) for record in book.xf_list]
    for page in book.sheets():
        sheet = Sheet(page.name, hidden=bool(page.visibility))
        for row in range(page.nrows):
            for column, cell in enumerate(page.row(row)):
                style, code = styles[cell.xf_index] if cell.ctype else (Style(), None)
                runs = page.rich_text_runlist_map.get((row, column))
                content = _rich_text(cell, runs, book) if runs else _value(cell, code, book)
                sheet.put(row + 1, column + 1, content, style._replace(font=None) if runs else style)
        for top, bottom, left, right in page.merged_cells:
            sheet.merged.append(area((top + 1, left + 1), (bottom, right)))
        sheet.hidden_rows = [index + 1 for index, row in page.rowinfo_map.items() if row.hidden]
        sheet.hidden_columns = [index + 1 for index, column in page.colinfo_map.items() if column.hidden]
        for (row, column), note in page.cell_note_map.items():
            sheet.comments[row + 1, column + 1] = " ".join(note.text.split())
        sheet.notes = [
            f"Link on {address((link.frowx + 1, link.fcolx + 1))}: {link.url_or_path or link.textmark}"
            for link in page.hyperlink_list
        ]
        boxes = (" ".join(box.text.split()) for box in vars(page).get("text_boxes", ()))
        sheet.notes += (f"[Text box] {box}" for box in boxes if box and box not in sheet.comments.values())
        yield sheet


def _value(cell: Any, code: str | None, book: Any) -> Any:
    if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
        return typed_value(cell.value, code, bool(book.datemode))
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return xlrd.error_text_from_code.get(cell.value, "#ERROR")
    return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value


def _rich_text(cell: Any, runs: list[tuple[int, int]], book: Any) -> str:
    """Return a cell's text, marked where it is raised, lowered or struck out. A run is a start and a font."""
    starts, pieces = {0: book.xf_list[cell.xf_index].font_index, **dict(runs)}, []
    for start, end in itertools.pairwise([*starts, len(cell.value)]):
        font = book.font_list[starts[start]]
        pieces.append(
            (cell.value[start:end], marks_of((font.escapement == 1, font.escapement == 2, font.struck_out)))
        )
    return styled_text(pieces)


def _style(book: Any, record: Any) -> tuple[Style, str | None]:
    def colour(index: int) -> str | None:
        parts = book.colour_map.get(index)
        return bytes(parts).hex().upper() if parts else None

    own = book.format_map.get(record.format_key)
    code = (own and own.format_str) or BUILT_IN.get(record.format_key)
    font = book.font_list[record.font_index]
    switches = font.weight >= 700, font.italic, font.underline_type, font.struck_out
    words = font_text(switches, colour(font.colour_index))
    fill = colour(record.background.pattern_colour_index) if record.background.fill_pattern else None
    sides = [s for s in ("left", "right", "top", "bottom") if getattr(record.border, f"{s}_line_style")]
    return Style(short_format(code), fill, "", words, ", ".join(sides) or None), code
