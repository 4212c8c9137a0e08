"""Type a table's texts a column at a time. Where they can be read in several ways, the totals decide."""

import itertools
import re
from dataclasses import dataclass, field
from typing import Any

from tools.files.grid.column_dates import read_dates
from tools.files.grid.column_numbers import (
    CURRENCY,
    ColumnNumbers,
    Convention,
    detect_decimal_mark,
    other_mark,
    read_numbers,
)
from tools.files.grid.totals import Totals, find_totals
from tools.files.grid.values import is_amount

_SAMPLE_ROWS = 2000  # a longer table is also read in only one way
_LOSS = re.compile(r"\((?:loss|deficit|decrease|expense|used in)\w*\)", re.IGNORECASE)  # Profit (loss)
_FEW_WORDS = 3  # different ones, such as `NA` and `-`, that a column of numbers may be full of


@dataclass
class Column:
    """One column of a table's body."""

    number: int
    """Which of the grid's columns it is."""
    name: str
    cells: list[Any]
    """Stored values, trimmed texts, and None for what is empty."""
    joined: list[int] = field(default_factory=list)
    """The grid's other columns that some of its cells came from."""
    has_hanging_brackets: bool = False
    """Whether closing brackets stood in cells of their own, as accounts set them."""


@dataclass
class Reading:
    """A table's values as one convention reads them."""

    columns: list[list[Any]] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    """One for each column, which is empty if there is nothing to say."""
    totals: Totals = field(default_factory=Totals)
    has_brackets: bool = False
    has_ambiguous_mark: bool = False


def read_columns(columns: list[Column], titles: list[str], default_mark: str, footer: set[int]) -> Reading:
    """Return the reading in which most totals add up.

    `titles` may show that the table is an account. `footer` has the rows that the file sets apart.
    """
    sample: set[str] = set()
    for column in columns:
        sample.update(cell for cell in column.cells[:_SAMPLE_ROWS] if isinstance(cell, str))
    shown_mark = detect_decimal_mark(sample)
    shows_points = detect_decimal_mark(text for text in sample if "," not in text) == "."
    usual = Convention(shown_mark or default_mark, bool(shown_mark), shows_points=shows_points)
    in_account = [_is_in_account(column, columns[0], titles) for column in columns]

    best = _read(columns, usual, in_account, footer)
    if not columns or len(columns[0].cells) > _SAMPLE_ROWS:
        return best
    marks = [usual.decimal_mark]
    if best.has_ambiguous_mark:
        marks.append(other_mark(usual.decimal_mark))
    signs = [None, -1, 1] if best.has_brackets else [None]
    readings = {usual: best}
    for mark, sign in itertools.product(marks, signs):
        convention = usual._replace(decimal_mark=mark, bracket_sign=sign)
        if convention not in readings:
            readings[convention] = _read(columns, convention, in_account, footer)
    evidence = {convention: reading.totals.evidence for convention, reading in readings.items()}
    chosen = max(evidence, key=lambda convention: evidence[convention])
    rivals = [evidence[other] for other in evidence if other.decimal_mark != chosen.decimal_mark]
    if rivals and evidence[chosen] > max(rivals):
        return _read(columns, chosen._replace(mark_is_certain=True), in_account, footer)
    return readings[chosen]


def _is_in_account(column: Column, labels: Column, titles: list[str]) -> bool:
    """Return whether what stands around a column shows that it is an account's, where brackets mean minus.

    A table about money may also put its percentages in brackets, or its errors on rows without a label.
    """
    if column.has_hanging_brackets:
        return True
    pairs = zip(labels.cells[:_SAMPLE_ROWS], column.cells, strict=False)
    rows = [(label, cell) for label, cell in pairs if cell is not None]
    bracketed_labels = [label for label, cell in rows if isinstance(cell, str) and cell.endswith((")", "-"))]
    if not any(bracketed_labels):
        return False
    if any(_LOSS.search(str(text)) for text in [column.name, *titles, *bracketed_labels]):
        return True
    is_in_percent = "%" in column.name or any("%" in str(cell) for _, cell in rows)
    if is_in_percent or len(bracketed_labels) == len(rows):
        return False
    return any(CURRENCY.search(text) for text in [column.name, labels.name, *titles])


def _read(columns: list[Column], convention: Convention, in_account: list[bool], footer: set[int]) -> Reading:
    reading = Reading()
    for column, is_in_account in zip(columns, in_account, strict=True):
        texts = {cell for cell in column.cells if isinstance(cell, str)}
        found = ColumnNumbers()
        if texts:
            has_stored = not {int, float}.isdisjoint(map(type, column.cells))
            found = read_numbers(texts, convention, is_in_account, has_stored)
        values: dict[str, Any] = found.numbers
        remark = "; ".join(found.remarks)
        if not values and not remark:
            values, remark = read_dates(texts)
        if values and _is_mostly_words(column.cells, words=texts - values.keys()):
            values = {}
            remark = ""
        reading.columns.append([values.get(cell, cell) for cell in column.cells] if values else column.cells)
        reading.remarks.append(remark)
        reading.has_brackets |= found.has_brackets
        reading.has_ambiguous_mark |= found.has_ambiguous_mark
    reading.totals = find_totals(reading.columns, footer)
    return reading


def _is_mostly_words(cells: list[Any], words: set[str]) -> bool:
    """Return whether a column's few numbers stand among many different words, as the novel 1984 would."""
    if len(words) <= _FEW_WORDS:
        return False
    words = {word for word in words if not is_amount(word)}  # such as (5), left as written
    filled_count = sum(cell is not None for cell in cells)
    word_count = sum(cell in words for cell in cells)
    return len(words) > _FEW_WORDS and word_count > filled_count / 2
