"""Read Excel's binary workbooks with python-calamine, which gives their values only."""

from collections.abc import Iterator

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from tools.files.blocks import Block
from tools.files.grid import Area, Grid
from tools.files.input_file import InputFile
from tools.files.package import Package
from tools.files.rows import simplify

_NOTE = "values only: colours, formulas, errors, comments and hidden rows are not read from this file"


def read(source: InputFile) -> Iterator[Block]:
    """Yield each sheet of an XLSB file."""
    Package(source)  # refuses a file that expands too far
    return read_values(source)


def read_values(source: InputFile) -> Iterator[Block]:
    """Yield each sheet of any workbook that python-calamine can open."""
    with source.path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    for entry in book.sheets_metadata:
        sheet = Grid(entry.name, hidden=entry.visible != SheetVisibleEnum.Visible, facts=[_NOTE])
        if entry.typ == SheetTypeEnum.WorkSheet:
            _fill(sheet, book.get_sheet_by_name(entry.name))
        yield sheet


def _fill(sheet: Grid, worksheet: CalamineSheet) -> None:
    """Copy a worksheet's values and merges. The library counts rows and columns from 0."""
    first_row, first_column = worksheet.start or (0, 0)
    for row, values in enumerate(worksheet.to_python(), first_row + 1):
        for column, value in enumerate(values, first_column + 1):
            sheet.put(row, column, simplify(value))
    for (top, left), (bottom, right) in worksheet.merged_cell_ranges or ():
        sheet.merged.append(Area(top + 1, left + 1, bottom + 1, right + 1))
