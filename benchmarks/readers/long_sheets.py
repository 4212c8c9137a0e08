"""Time our reader on long Excel sheets with texts, dates, numbers and formulas."""

import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path

from benchmarks.readers.readings import OURS, read_files

_ROW_COUNTS = (10_000, 100_000)
_COLUMNS = ["Order", "Day", "Item", "Units", "Price", "Total"]


def time_long_sheets() -> None:
    """Print the CPU time that each sheet takes."""
    with tempfile.TemporaryDirectory() as folder:
        files = {}
        for row_count in (1, *_ROW_COUNTS):  # the sheet of one row is for warming up
            files[row_count] = Path(folder, f"{row_count}.xlsx")
            _write_orders(files[row_count], row_count)
        readings = read_files(OURS, list(files.values()))

    for row_count in _ROW_COUNTS:
        reading = readings.files[files[row_count].name]
        if f"order {row_count}|" not in reading.text:
            sys.exit(f"The sheet of {row_count:,} rows was not read to its end. {reading.error}")
        print(f"{row_count:,} rows: {reading.seconds:.1f} s of CPU")


def _write_orders(file: Path, row_count: int) -> None:
    import xlsxwriter

    with xlsxwriter.Workbook(file, {"default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, _COLUMNS)
        for row in range(1, row_count + 1):
            day = date(2020, 1, 1) + timedelta(days=row % 1000)
            units = row % 13
            price = row % 400 / 4
            sheet.write_row(row, 0, [f"order {row}", day, f"item {row % 97}", units, price])
            sheet.write_formula(row, _COLUMNS.index("Total"), f"=D{row + 1}*E{row + 1}", value=units * price)
