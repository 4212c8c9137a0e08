"""Tell a value from a label, in one cell."""

import re
from typing import Any

from tools.files.grid.column_dates import looks_like_date
from tools.files.grid.column_numbers import AMOUNT, detect_decimal_mark, without_footnotes

_SAMPLE_ROWS = 2000
_UNREAD_SIGN = re.compile(r"\[\ufffd[^\[\]]*\]|\ufffd")  # what stands for a glyph that a PDF does not explain


def is_amount(cell: Any) -> bool:
    """Return whether a cell is a number, stored or written."""
    if not isinstance(cell, str):
        return type(cell) in (int, float)
    text = without_footnotes(cell.strip())
    if "\ufffd" in text:
        text = _UNREAD_SIGN.sub("", text).strip()
    return bool(AMOUNT.fullmatch(text))


def looks_like_value(cell: Any) -> bool:
    """Return whether a cell is a number or a date, rather than a label."""
    if not isinstance(cell, str):
        return cell is not None
    return is_amount(cell) or looks_like_date(cell.strip())


def decimal_mark(rows: list[list[Any]]) -> str | None:
    """Return the decimal mark that the table's unambiguous numbers use, or None if it has none."""
    texts: set[str] = set()
    for row in rows[:_SAMPLE_ROWS]:
        texts.update(cell.strip() for cell in row if isinstance(cell, str))
    return detect_decimal_mark(texts)
