"""A sheet from any spreadsheet or CSV file, and its output as text, as a table and as cells."""

import itertools
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta
from typing import Any, NamedTuple

from tools.files.colours import colour_name, colour_text
from tools.files.sheets.addresses import Position, address, column_letters, corners, moved_formula, ranges
from tools.files.source import check_table_size
from tools.files.table import is_header, row_text
from tools.files.values import typed_table
from tools.support.context import ToolError

_TITLE_ROWS = 20
_LONG_ROWS = 50
_MAX_CELLS = 1_000_000
_MAX_GRID = 100_000
_FORMULAS_SHOWN = 2000
_MERGES_SHOWN = 500
_LAST_CELL = (2**20, 2**14)  # all copies of a formula read the same when they are moved here


class Style(NamedTuple):
    format: str | None = None
    fill: str | None = None
    fill_origin: str = ""
    """Such as `theme 2, tint -0.10`."""
    font: str | None = None
    """Such as `bold italic FF0000 red`."""
    borders: str | None = None

    def fill_text(self) -> str | None:
        return self.fill and colour_text(self.fill) + (self.fill_origin and f" ({self.fill_origin})")


@dataclass
class Sheet:
    """One sheet's values and formatting, filled in by a reader. Rows and columns count from 1."""

    name: str
    hidden: bool = False
    facts: list[str] = field(default_factory=list)
    """Remarks for the heading, such as a CSV file's separator."""
    rows: dict[int, list[Any]] = field(default_factory=dict)
    styles: defaultdict[Style, list[Position]] = field(default_factory=lambda: defaultdict(list))
    formulas: dict[Position, str] = field(default_factory=dict)
    calculated: list[Position] = field(default_factory=list)
    """The formulas whose results were not in the file, and were calculated."""
    tables: dict[str, tuple[str, list[str], bool]] = field(default_factory=dict)
    """For each named table: its range, its columns' names, and whether it ends in a row of totals."""
    comments: dict[Position, str] = field(default_factory=dict)
    merged: list[str] = field(default_factory=list)
    hidden_rows: list[int] = field(default_factory=list)
    hidden_columns: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Links, text boxes, charts, pictures and rules, a line each."""
    default_decimal_mark: str = "."
    """The decimal mark to assume where the numbers leave it open."""
    _size: int = 0
    _characters: int = 0

    def put(self, row: int, column: int, value: Any, style: Style | None = None) -> None:
        """Set one cell. Raise ToolError if the sheet grows past the size limit."""
        if style and any(style):
            self.styles[style].append((row, column))
            if style.format and type(value) is int and re.fullmatch("00+", style.format):
                value = f"{value:0{len(style.format)}}"  # a postcode or the like
        self._size += 1
        if value is not None and value != "":
            cells = self.rows.setdefault(row, [])
            if (missing := column - len(cells)) > 0:
                cells += [None] * missing
                self._size += missing - 1
            cells[column - 1] = value
            self._characters += len(value) if isinstance(value, str) else 0
        check_table_size(self._size, self._characters)

    def text(self) -> str:
        """Return the sheet as `read` shows it: its rows, then its fills, fonts, formulas and comments."""
        width = max(map(len, self.rows.values()), default=0)
        extent = f"A1:{address((max(self.rows), width))}" if self.rows else "no values"
        lines = [f"## {self.name} ({'; '.join([extent, *self._facts()])})", *self._warnings()]
        if len(self.rows) > _LONG_ROWS and any(style.fill for style in self.styles):
            lines.append("Some cells are coloured: see the list below the rows, or cells().")
        if self.rows:
            top = self._header_row()
            names = self._padded(top, width)
            shown = self._shown_columns(top, width)
            header = [f"{column_letters(i + 1)}:{value_text(names[i])}".rstrip(":") for i in shown]
            lines += [*self._titles(top), row_text([str(top or "row"), *header])]
            for number, row in sorted(self.rows.items()):
                if number > top:
                    own = shown[: bisect_left(shown, len(row))]
                    lines.append(row_text([str(number), *[value_text(row[i]) for i in own]]))
        return "\n".join([*lines, *self._details(), *self.notes])

    def data(self) -> dict[str, Any]:
        """Return the sheet as `tables` gives it: a name, columns, rows of typed values and notes."""
        top = self._header_row()
        rows = {number: list(row) for number, row in sorted(self.rows.items()) if number > top}
        for (number, column), label in self._merged_labels(top):
            row = rows[number]
            row += [None] * (column - len(row))
            row[column - 1] = label
        names = self._padded(top, max(map(len, [self.rows.get(top, []), *rows.values()])))
        kept = sorted({column - 1 for row in (names, *rows.values()) for column in _filled_columns(row)})
        groups = self._group_names(top, len(kept))

        def column_name(index: int) -> str:
            stack = [groups.get(index + 1), value_text(names[index]).strip()]
            return " / ".join(filter(None, stack)) or column_letters(index + 1)

        body = [[row[i] if i < len(row) else None for i in kept] for row in rows.values()]
        notes = [*filter(None, ["; ".join(self._facts())]), *self._titles(top), *self._warnings()]
        struck = (places for style, places in self.styles.items() if "struck" in (style.font or ""))
        notes += _range_lines("Struck", (("out, but in the rows", self._filled(places)) for places in struck))
        return typed_table(self.name, [*map(column_name, kept)], body, notes, self.default_decimal_mark)

    def cells(self) -> dict[str, dict[str, Any]]:
        """Return the sheet as `cells` gives it: each cell's value and formatting, by address."""
        styles = {at: style for style, places in self.styles.items() for at in places}
        filled = {(number, column) for number, row in self.rows.items() for column in _filled_columns(row)}
        if len(filled | styles.keys()) > _MAX_CELLS:
            raise ToolError(f"cells() gives at most {_MAX_CELLS:,} cells. Use tables() for this sheet.")
        places = filled | styles.keys() | self.comments.keys() | self.formulas.keys()
        rows, columns = {row for row, _ in filled}, {column for _, column in filled}
        if len(rows) * len(columns) <= _MAX_GRID:  # so that a loop over a table meets no missing key
            places.update(itertools.product(rows, columns))
        labels = dict(self._merged_labels(self._header_row()))
        cells = {}
        for at in sorted(places):
            style = styles.get(at, Style())
            cells[address(at)] = {
                "row": at[0],
                "col": at[1],
                "value": labels.get(at, self._value(at)),
                "formula": self.formulas.get(at),
                "format": style.format,
                "fill": style.fill,
                "colour": style.fill and colour_name(style.fill),
                "font": style.font,
                "borders": style.borders,
                "comment": self.comments.get(at),
            }
        for at in self.calculated:
            cells[address(at)]["calculated"] = True
        return cells

    def _shown_columns(self, header_row: int, width: int) -> list[int]:
        """Return the indexes of the columns from the first with a value, but no empty one if cells merge."""
        rows = (row for number, row in self.rows.items() if number >= header_row)
        if self.merged:
            return sorted({column - 1 for row in rows for column in _filled_columns(row)})
        return [*range(min(next(_filled_columns(row), width) for row in rows) - 1, width)]

    def _facts(self) -> list[str]:
        return ["hidden sheet", *self.facts] if self.hidden else self.facts

    def _merged_labels(self, header_row: int) -> Iterator[tuple[Position, str]]:
        """Yield each position that a label merged down a column covers, with that label."""
        bottom = max(self.rows, default=0)
        for (first, column), (last, _) in map(corners, self.merged):
            if isinstance(label := self._value((first, column)), str) and first > header_row:
                below = range(first + 1, min(last, bottom) + 1)
                yield from (((number, column), label) for number in below if number in self.rows)

    def _value(self, at: Position) -> Any:
        value = self._padded(at[0], at[1])[at[1] - 1]
        return None if value == "" else value

    def _padded(self, number: int, width: int) -> list[Any]:
        row = self.rows.get(number, [])
        return row if len(row) >= width else row + [None] * (width - len(row))

    def _header_row(self) -> int:
        """Return the number of the row that names the columns, below any titles, or 0 if there is none."""
        numbers = sorted(self.rows)[: _TITLE_ROWS * 3]
        counts = {n: sum(cell not in (None, "") for cell in self.rows[n]) for n in numbers}
        widest = max(counts.values(), default=0)
        for number, following in zip(numbers[:_TITLE_ROWS], [*numbers[1:], 0], strict=False):
            row, below = self.rows[number], self.rows.get(following, [])
            blank_corner = row[0] in (None, "") and len(row) == widest == counts[number] + 1
            if counts[number] <= widest / 2 and not blank_corner:
                continue
            better_below = counts.get(following, 0) > counts[number] and is_header(below)
            if (
                better_below
                and (counts[number] < widest * 0.7 or following > number + 1)
                and not blank_corner
            ):
                continue
            if is_header(row, below) and (below or widest > 1):
                return number
            sparse_header = counts.get(number - 1, 0) > 1 and is_header(self.rows[number - 1])
            return number - 1 if sparse_header else 0
        return 0

    def _group_names(self, header_row: int, width: int) -> dict[int, str]:
        """Return, by column, the merged heading above the header that the column falls under."""
        groups = {}
        for first, last in map(corners, self.merged):
            if first[0] == header_row - 1 and last[1] - first[1] + 1 < width:
                for column in range(first[1], min(last[1], width) + 1):
                    groups[column] = value_text(self._value(first))
        return groups

    def _titles(self, header_row: int) -> Iterator[str]:
        for number in sorted(n for n in self.rows if n < header_row):
            places = [(number, column) for column in _filled_columns(self.rows[number])]
            yield " | ".join(f"{address(at)}: {value_text(self._value(at))}" for at in places)

    def _warnings(self) -> Iterator[str]:
        """Yield the lines that go above the rows because they change what the values mean."""
        if self.merged:
            more = " …" if len(self.merged) > _MERGES_SHOWN else ""
            yield f"Merged: {' '.join(self.merged[:_MERGES_SHOWN])}{more}"
        if self.hidden_rows:
            yield f"Hidden rows: {ranges((n, 1) for n in self.hidden_rows).replace('A', '')}"
        if self.hidden_columns:
            yield f"Hidden columns: {ranges((1, n) for n in self.hidden_columns).replace('1', '')}"
        formats = ((style.format, self._filled(places)) for style, places in self.styles.items())
        yield from _range_lines("Format", formats)
        if self.calculated:
            yield f"Calculated here, as the file has no saved result: {ranges(self.calculated)}"
        if left := [at for at, formula in self.formulas.items() if self._value(at) == formula]:
            yield f"Saved without a result, and could not be calculated: {ranges(left)}. Compute them."

    def _details(self) -> Iterator[str]:
        styles = self.styles.items()
        yield from _range_lines("Fill", ((style.fill_text(), places) for style, places in styles))
        yield from _range_lines("Font", ((style.font, self._filled(places)) for style, places in styles))
        if any(style.borders for style in self.styles):
            yield "Borders: see cells()."
        copies_of = defaultdict(list)
        for at, formula in self.formulas.items():
            if self._value(at) != formula:
                copies_of[moved_formula(formula, at, _LAST_CELL)].append(at)
        for first, *others in list(copies_of.values())[:_FORMULAS_SHOWN]:
            copies = f" (copied to {ranges(others)})" if others else ""
            yield f"{address(first)} {self.formulas[first]} -> {value_text(self._value(first))}{copies}"
        if len(copies_of) > _FORMULAS_SHOWN:
            yield "More formulas: see cells()."
        yield from (f"Comment on {address(at)}: {text}" for at, text in sorted(self.comments.items()))

    def _filled(self, places: list[Position]) -> Iterator[Position]:
        return (at for at in places if self._value(at) is not None)


def font_text(switches: Iterable[object], colour: str | None) -> str | None:
    """Return a `Style.font`. The switches say whether it is bold, italic, underlined and struck out."""
    words = [*itertools.compress(("bold", "italic", "underlined", "struck out"), switches)]
    return " ".join([*words, colour_text(colour)] if colour and colour != "000000" else words) or None


def _filled_columns(row: list[Any]) -> Iterator[int]:
    return (column for column, cell in enumerate(row, 1) if cell not in (None, ""))


def _range_lines(what: str, groups: Iterable[tuple[str | None, Iterable[Position]]]) -> Iterator[str]:
    together: dict[str, list[Position]] = defaultdict(list)
    for label, places in groups:
        if label:
            together[label] += places
    return (f"{what} {label}: {ranges(places)}" for label, places in together.items() if places)


def value_text(value: Any) -> str:
    """Return a value as text: dates in ISO form, numbers to the 15 digits that a spreadsheet keeps."""
    if type(value) in (str, int):
        return str(value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds()), 3), 60)
        clock = f"{int(minutes // 60)}:{int(minutes % 60):02}:{seconds:06.3f}".removesuffix(".000")
        return f"-{clock}" if value < timedelta() else clock
    return "" if value is None else str(value)


def simplify(value: Any, has_clock: bool = False) -> Any:
    """Return a whole float as an int, and midnight as a date unless the cell shows a time."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return int(value)
    if isinstance(value, datetime) and value.time() == time() and not has_clock:
        return value.date()
    return value
