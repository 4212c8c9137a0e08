"""Fill in the results of formulas that a workbook was saved without, as programs other than Excel do."""

import itertools
from typing import Any

from tools.files.grid import Grid
from tools.files.grid.addresses import BookPosition, Position
from tools.files.sheets.formats import CellFormat
from tools.files.size_limits import check_table_size


class FormulaResults:
    """Which of one sheet's formulas have no saved result. The sheet's reader notes each that it meets."""

    def __init__(self, sheet: Grid, from_1904: bool) -> None:
        self._sheet = sheet
        self._from_1904 = from_1904
        # The format of each formula that has no saved result, and of each whose saved result is 0.
        self._missing: dict[Position, CellFormat] = {}
        self._zeros: dict[Position, CellFormat] = {}
        self._arrays: list[tuple[Position, Position]] = []  # the corners of each array formula's range
        self.stored_texts: dict[Position, str] = {}
        """The calculated texts that a symbol font shows otherwise."""
        self.any_nonzero = False
        """Whether any formula has a saved result other than 0."""

    @property
    def any_missing(self) -> bool:
        """Whether any formula needs to be calculated."""
        return bool(self._missing)

    def note(self, at: Position, saved: Any, cell_format: CellFormat) -> None:
        """Note a formula's saved result, which is None if it has none."""
        if saved is None:
            self._missing[at] = cell_format
        elif saved == 0 and saved is not False:
            self._zeros[at] = cell_format
        else:
            self.any_nonzero = True

    def note_array(self, first: Position, last: Position) -> None:
        """Note that the formula in the cell `first` fills the range up to `last`."""
        self._arrays.append((first, last))

    def distrust_zeros(self) -> None:
        """Count every saved result of 0 as missing."""
        self._missing.update(self._zeros)

    def spread_arrays(self) -> None:
        """Copy each array formula whose result is missing to all the cells of its range."""
        for first, last in self._arrays:
            if first not in self._missing:
                continue
            top, left = first
            bottom, right = last
            rows = range(top, bottom + 1)
            columns = range(left, right + 1)
            check_table_size(len(self._missing) + len(rows) * len(columns))
            for at in itertools.product(rows, columns):
                self._missing[at] = self._missing[first]
                self._sheet.formulas[at] = self._sheet.formulas[first]

    def fill_in(self, calculated: dict[BookPosition, Any]) -> None:
        """Give each formula whose result is missing its calculated one, or else its own text."""
        for at, cell_format in self._missing.items():
            result = calculated.get(BookPosition(self._sheet.name, *at))
            if result is None:
                self._sheet.put(*at, self._sheet.formulas[at])
                continue
            if result == "" and at in self._zeros:
                self._sheet.clear(*at)
            value, _ = cell_format.shown(result, self._from_1904)
            if isinstance(result, str) and value != result:
                self.stored_texts[at] = result
            self._sheet.put(*at, value)
            self._sheet.calculated.append(at)
