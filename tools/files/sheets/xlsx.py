"""Read Excel workbooks.

No library gives all that is needed. python-calamine has no colours, formulas or comments. openpyxl takes
twice as long, gives formulas or their results but not both, and finds no sheet in a Strict file.
"""

from collections.abc import Iterator
from typing import Any

from tools.files.blocks import Block
from tools.files.grid import Grid
from tools.files.grid.addresses import BookPosition
from tools.files.input_file import InputFile
from tools.files.package import Element, Package, value
from tools.files.sheets.xlsx_sheet import TRUE, SheetReader, Workbook
from tools.files.sheets.xlsx_strings import string_text
from tools.files.sheets.xlsx_styles import Styles


def read(source: InputFile) -> Iterator[Block]:
    """Yield each sheet of the workbook, and then the names that it defines."""
    package = Package(source)
    main_part = package.main_part()
    contents = package.xml(main_part)
    workbook = Workbook(
        package,
        styles=Styles(package, main_part),
        strings=_shared_strings(package, main_part),
        from_1904=value(contents, "workbookPr", "date1904") in TRUE,
    )
    sheets = []
    results_by_sheet = []
    for entry in contents.iterfind("sheets/sheet"):
        sheet = Grid(entry.get("name"), hidden=entry.get("state", "visible") != "visible")
        sheets.append(sheet)
        part = package.target(main_part, entry.get("r_id"))
        if not part:
            sheet.notes.append("This sheet is missing from the file, which is damaged.")
            continue
        reader = SheetReader(workbook, part, sheet)
        reader.read()
        results_by_sheet.append(reader.results)

    # XlsxWriter saves 0 for every formula, and asks Excel to calculate them when it opens the file.
    asks_for_calculation = value(contents, "calcPr", "fullCalcOnLoad") in TRUE
    has_only_zeros = not any(results.any_nonzero for results in results_by_sheet)
    for results in results_by_sheet:
        if asks_for_calculation and has_only_zeros:
            results.distrust_zeros()
        results.spread_arrays()
    if any(results.any_missing for results in results_by_sheet):
        calculated = _calculate(source, sheets, workbook.from_1904)
        for results in results_by_sheet:
            results.fill_in(calculated)

    yield from sheets
    yield from _name_lines(contents)


def _name_lines(contents: Element) -> Iterator[str]:
    """Yield a line such as `Name Rate = Prices!$B$1` for each name that the workbook defines."""
    for definition in contents.iterfind("definedNames/definedName"):
        name = definition.get("name")
        if not name.startswith("_xl"):  # Excel's own, such as the print area
            yield f"Name {name} = {definition.text}"


def _shared_strings(package: Package, main_part: str) -> list[str]:
    strings = []
    for part in package.linked(main_part, "sharedStrings"):
        for string in package.stream(part, "si"):
            strings.append(string_text(string))
    return strings


def _calculate(source: InputFile, sheets: list[Grid], from_1904: bool) -> dict[BookPosition, Any]:
    """Return the formulas' results, or none if that fails: the rest of the workbook is still of use."""
    try:
        from tools.files.sheets.formulas import calculate

        return calculate(source, sheets, from_1904)
    except BaseException:  # a panic in the library's Rust code is not an Exception
        return {}
