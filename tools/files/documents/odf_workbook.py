"""Read an OpenDocument spreadsheet: its sheets, and what the file says about them in other places."""

from tools.files.documents.odf_sheet import SheetReader
from tools.files.documents.odf_styles import OdfStyles
from tools.files.documents.odf_text import TextReader
from tools.files.grid import DeclaredTable, Grid
from tools.files.package import Element, Package
from tools.files.rows import value_text
from tools.files.sheets.conditional.paint import Conventions, paint
from tools.files.sheets.ods_references import areas_in, as_in_excel

_SETTINGS = "settings.xml"
_SHEET_VIEWS = ".//config-item-map-named[@name='Tables']/config-item-map-entry"
_FROZEN = "2"  # among the ways to split a window
_UNNAMED = "__Anonymous"  # how the name of a range starts that was only filtered or sorted


def read_sheets(
    spreadsheet: Element, package: Package, styles: OdfStyles, text_reader: TextReader
) -> list[Grid]:
    """Return the sheets of a `<spreadsheet>`."""
    workbook = [SheetReader(table, styles, text_reader).read() for table in spreadsheet.iterfind("table")]
    sheets = [sheet_rules.sheet for sheet_rules in workbook]
    by_name = {sheet.name: sheet for sheet in sheets}
    for database_range in spreadsheet.iterfind("database-ranges/database-range"):
        _add_range(database_range, by_name)
    if _SETTINGS in package:
        _add_frozen_rows(package.xml(_SETTINGS), by_name)

    names = {}
    for named in spreadsheet.iterfind("named-expressions/named-range"):
        names[named.get("name", "").upper()] = as_in_excel(f"[{named.get('cell-range-address')}]")
    paint(workbook, Conventions(names=names, compares_across_types=False), package.source.deadline)
    return sheets


def _add_range(database_range: Element, sheets: dict[str, Grid]) -> None:
    """Add a named range of data as a table, and one that only has filter buttons as the filter's area."""
    name = database_range.get("name", _UNNAMED)
    for sheet_name, area in areas_in(database_range.get("target-range-address", "")):
        sheet = sheets.get(sheet_name)
        if sheet is None:
            continue
        if not name.startswith(_UNNAMED):
            columns = [value_text(sheet.value((area.top, column))) for column in area.columns]
            has_header = database_range.get("contains-header") != "false"
            sheet.tables.append(DeclaredTable(name, area, columns, has_header))
        elif database_range.get("display-filter-buttons") == "true":
            sheet.filter_area = area


def _add_frozen_rows(settings: Element, sheets: dict[str, Grid]) -> None:
    for view in settings.iterfind(_SHEET_VIEWS):
        items = {item.get("name"): item.text or "" for item in view}
        last_row = items.get("VerticalSplitPosition", "")
        if view.get("name") in sheets and items.get("VerticalSplitMode") == _FROZEN and last_row.isdecimal():
            sheets[view.get("name")].frozen_rows = int(last_row)
