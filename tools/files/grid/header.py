"""Tell a row of column names from a row of data."""

import re
from collections.abc import Sequence
from typing import Any

from tools.files.grid.values import looks_like_value

_YEAR_OR_DAY = re.compile(r"(1[89]|2[01])\d\d(-\d\d-\d\d)?")  # 1999 or 2021-03-04
_SHORTEST_COUNT = 3  # fewer columns than 1, 2, 3 may well be data


def is_header(row: Sequence[Any], below: Sequence[Any] = ()) -> bool:
    """Return whether a row can name columns: its only numbers are years, dates or 1, 2, 3."""
    values = {}
    for column, cell in enumerate(row):
        if looks_like_value(cell):
            values[column] = str(cell).strip()
    if not values:
        return any(row)
    texts = list(values.values())
    are_distinct = len(set(texts)) == len(texts)
    if are_distinct and all(_YEAR_OR_DAY.fullmatch(text) for text in texts):
        texts_below = [str(below[column]).strip() for column in values if column < len(below)]
        if not texts_below:
            return len(texts) > 1
        return not any(_YEAR_OR_DAY.fullmatch(text) for text in texts_below)
    counting = [str(number) for number in range(1, len(texts) + 1)]
    starts_with_value = 0 in values
    return texts == counting and len(texts) >= _SHORTEST_COUNT and not starts_with_value
