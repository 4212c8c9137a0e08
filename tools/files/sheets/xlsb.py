"""Read Excel's binary workbooks with python-calamine, which gives their values only."""

from collections.abc import Iterator

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from tools.files.package import Package
from tools.files.sheets.addresses import area
from tools.files.sheets.sheet import Sheet, simplify
from tools.files.source import Block, Source

_NOTE = "values only: colours, formulas, errors, comments and hidden rows are not read from this file"


def read(source: Source) -> Iterator[Block]:
    Package(source)  # refuses a file that expands too far
    return read_values(source)


def read_values(source: Source) -> Iterator[Block]:
    with source.path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    for entry in book.sheets_metadata:
        sheet = Sheet(entry.name, hidden=entry.visible != SheetVisibleEnum.Visible, facts=[_NOTE])
        if entry.typ == SheetTypeEnum.WorkSheet:
            page = book.get_sheet_by_name(entry.name)
            top, left = page.start or (0, 0)
            for row, values in enumerate(page.to_python(), top + 1):
                for column, value in enumerate(values, left + 1):
                    sheet.put(row, column, simplify(value))
            sheet.merged = [
                area((a + 1, b + 1), (c + 1, d + 1)) for (a, b), (c, d) in page.merged_cell_ranges or ()
            ]
        yield sheet
