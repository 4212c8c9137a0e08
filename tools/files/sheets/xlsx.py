"""Read Excel workbooks.

No library gives all that is needed. python-calamine has no colours, formulas or comments. openpyxl takes
twice as long, gives formulas or their results but not both, and finds no sheet in a Strict file.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from tools.files.blocks import Block
from tools.files.grid import Grid
from tools.files.grid.addresses import BookPosition
from tools.files.input_file import InputFile
from tools.files.package import Element, Package, value
from tools.files.sheets.conditional.paint import Conventions, paint
from tools.files.sheets.fonts import RichText
from tools.files.sheets.xlsx_sheet import TRUE, SheetReader, Workbook
from tools.files.sheets.xlsx_strings import read_string
from tools.files.sheets.xlsx_styles import Styles

_TITLE_ROWS = re.compile(r"!\$?\d+:\$?(\d+)")  # Prices!$1:$2


def read(source: InputFile) -> Iterator[Block]:
    """Yield each sheet of the workbook, and then the names that it defines."""
    package = Package(source)
    main_part = package.main_part()
    contents = package.xml(main_part)
    styles = Styles(package, main_part)
    workbook = Workbook(
        package,
        styles=styles,
        strings=_shared_strings(package, main_part, styles),
        from_1904=value(contents, "workbookPr", "date1904") in TRUE,
    )
    sheets = []
    readers = []
    print_titles = _last_title_rows(contents)
    for index, entry in enumerate(contents.iterfind("sheets/sheet")):
        is_hidden = entry.get("state", "visible") != "visible"
        sheet = Grid(entry.get("name"), hidden=is_hidden, header_rows=print_titles.get(str(index)))
        sheets.append(sheet)
        part = package.target(main_part, entry.get("r_id"))
        if not part:
            sheet.notes.append("This sheet is missing from the file, which is damaged.")
            continue
        reader = SheetReader(workbook, part, sheet)
        reader.read()
        readers.append(reader)

    results_by_sheet = [reader.results for reader in readers]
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

    conventions = Conventions(workbook.from_1904, _formulas_by_name(contents))
    paint([reader.rules() for reader in readers], conventions, source.deadline)
    yield from sheets
    yield from _name_lines(contents)


def _last_title_rows(contents: Element) -> dict[str, int]:
    """Return the last of the rows that are printed at the top of each page, by the sheet's index."""
    last_rows = {}
    for definition in contents.iterfind("definedNames/definedName[@name='_xlnm.Print_Titles']"):
        if rows := _TITLE_ROWS.search(definition.text or ""):
            last_rows[definition.get("localSheetId")] = int(rows[1])
    return last_rows


def _formulas_by_name(contents: Element) -> dict[str, str]:
    """Return what each defined name stands for, unless sheets give it different meanings."""
    definitions = contents.findall("definedNames/definedName")
    counts = Counter(definition.get("name").upper() for definition in definitions)
    formulas = {definition.get("name").upper(): definition.text or "" for definition in definitions}
    return {name: formula for name, formula in formulas.items() if counts[name] == 1}


def _name_lines(contents: Element) -> Iterator[str]:
    """Yield a line such as `Name Rate = Prices!$B$1` for each name that the workbook defines."""
    for definition in contents.iterfind("definedNames/definedName"):
        name = definition.get("name")
        if not name.startswith("_xl"):  # Excel's own, such as the print area
            yield f"Name {name} = {definition.text}"


def _shared_strings(package: Package, main_part: str, styles: Styles) -> list[str | RichText]:
    strings = []
    for part in package.linked(main_part, "sharedStrings"):
        for string in package.stream(part, "si"):
            strings.append(read_string(string, styles))
    return strings


def _calculate(source: InputFile, sheets: list[Grid], from_1904: bool) -> dict[BookPosition, Any]:
    """Return the formulas' results, or none if that fails: the rest of the workbook is still of use."""
    try:
        from tools.files.sheets.formulas import calculate

        return calculate(source, sheets, from_1904)
    except BaseException:  # a panic in the library's Rust code is not an Exception
        return {}
