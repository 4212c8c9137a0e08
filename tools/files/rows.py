"""Split CSV into rows, and write a cell's value as text. The readers and question files both use this."""

import csv
import io
from datetime import datetime, time, timedelta
from typing import Any

from tools.files.size_limits import MAX_TEXT_BYTES

SEPARATORS = "\t;,|"
SINGLE_COLUMN = "\0"  # the separator of a file that has none

_EXACT_BELOW = 1e15  # a spreadsheet keeps 15 digits


class QuoteError(Exception):
    """The row that starts on `line` has a quote that is not closed."""

    def __init__(self, line: int) -> None:
        self.line = line


def parse_rows(
    text: str, separator: str, quote: str, strict: bool = True, escape: str | None = None
) -> dict[int, list[str]]:
    """Return each row by the line that it starts on. If `strict`, raise QuoteError for a stray quote."""
    csv.field_size_limit(MAX_TEXT_BYTES)
    reader = csv.reader(
        io.StringIO(text),
        delimiter=separator,
        quotechar=quote,
        escapechar=escape,
        skipinitialspace=True,
        strict=strict,
    )
    rows = {}
    line = 1
    try:
        for cells in reader:
            rows[line] = cells
            line = reader.line_num + 1
    except csv.Error:
        if not escape and f"\\{quote}" in text:  # some programs write \" in place of ""
            return parse_rows(text, separator, quote, strict, escape="\\")
        raise QuoteError(line) from None
    return rows


def value_text(value: Any) -> str:
    """Return a value as text: dates in ISO form, numbers to the 15 digits that a spreadsheet keeps."""
    if type(value) in (str, int):
        return str(value)
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, timedelta):
        return _duration_text(value)
    return str(value)


def simplify(value: Any) -> Any:
    """Return a whole float as an int, midnight as a date, and any other value as it is."""
    if isinstance(value, float) and value.is_integer() and abs(value) < _EXACT_BELOW:
        return int(value)
    if isinstance(value, datetime) and value.time() == time.min:
        return value.date()
    return value


def _duration_text(duration: timedelta) -> str:
    """Return a duration as a spreadsheet shows it, such as `26:05:00` or `-0:00:01.500`."""
    total_seconds = round(abs(duration.total_seconds()), 3)
    total_minutes, seconds = divmod(total_seconds, 60)
    hours, minutes = divmod(int(total_minutes), 60)
    text = f"{hours}:{minutes:02}:{seconds:06.3f}".removesuffix(".000")
    if duration < timedelta():
        return f"-{text}"
    return text
