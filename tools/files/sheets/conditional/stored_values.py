"""Give a sheet's values as a spreadsheet's rules and formulas get them."""

from typing import Any

from tools.files.grid.addresses import Position
from tools.files.sheets.conditional.rule import UNKNOWN, SheetRules
from tools.files.sheets.formats import stored_number

ERRORS = {
    "#DIV/0!": "Div",
    "#N/A": "Na",
    "#NAME?": "Name",
    "#NULL!": "Null",
    "#NUM!": "Num",
    "#REF!": "Ref",
    "#VALUE!": "Value",
}
"""What a cell shows for each error, and the name that formualizer has for it."""


class StoredValues:
    """One sheet's values, with dates as numbers, and UNKNOWN for a formula that has no result."""

    def __init__(self, sheet_rules: SheetRules, from_1904: bool) -> None:
        self.sheet = sheet_rules.sheet
        self._from_1904 = from_1904
        self._shown_otherwise: dict[Position, Any] = dict(sheet_rules.stored_texts)
        for style, places in self.sheet.styles.items():
            if style.format and style.format.startswith("00"):  # the sheet has 123 as the text 00123
                for at in places:
                    shown = self.sheet.value(at)
                    if isinstance(shown, str) and shown.isdecimal():
                        self._shown_otherwise[at] = int(shown)
        for at, formula in self.sheet.formulas.items():
            shown = self.sheet.value(at)
            if shown == formula:
                self._shown_otherwise[at] = UNKNOWN
            elif shown is None:  # which is not the same as an empty cell
                self._shown_otherwise[at] = ""

    def at(self, place: Position) -> Any:
        """Return a cell's value, or None if it is empty."""
        if place in self._shown_otherwise:
            return self._shown_otherwise[place]
        return stored_number(self.sheet.value(place), self._from_1904)
