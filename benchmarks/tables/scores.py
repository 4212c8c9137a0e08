"""Count a reader's right headers and cells, and its wrong numbers."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from benchmarks.readers.tokens import Value, numbers, tokens
from benchmarks.tables import keys
from benchmarks.tables.alignment import Alignment, Given, Output, Place, Row, align, by_row, match_rows
from benchmarks.tables.reference import Cell, Reference, Table

ADDED = "added"  # it is in no cell of that row, or it belongs to the header
REPEATED = "repeated"  # a merged cell's number is given more than once
ALTERED = "altered"  # it has another sign or other digits, is fused or split, or is in the wrong column
LOST = "lost"
FAULTS = (ADDED, REPEATED, ALTERED, LOST)

_SENT_TO_LOOK = "look("
_UNKNOWN_GLYPH = "\N{REPLACEMENT CHARACTER}"
_SHORTEST_QUOTE = 3  # characters; any note may have a shorter number in it by chance
_PLACEHOLDERS = {"column", "unnamed"}
_SPACED_NUMBER = re.compile(r"\b\d{1,3}(?:\s\d{3})+\b(?:\.\d+)?")  # 1 200.5


class Fault(NamedTuple):
    """A wrong number."""

    kind: str
    is_marked: bool
    detail: str


@dataclass
class Score:
    """How well one reader read one file."""

    headers: list[bool] = field(default_factory=list)
    """For each column that has a heading, whether it is right."""
    cells: list[bool] = field(default_factory=list)
    number_count: int = 0
    faults: list[Fault] = field(default_factory=list)
    other_misses: list[str] = field(default_factory=list)
    """The headings and the cells of text that are wrong."""

    @property
    def unmarked(self) -> list[Fault]:
        return [fault for fault in self.faults if not fault.is_marked]


def score(reference: Reference, tables: list[Given]) -> Score:
    """Compare a reader's tables with a file's reference."""
    output = Output(tables)
    result = Score()
    taken: set[Row] = set()
    for table in reference.tables:
        comparison = _Comparison(table, output, taken)
        taken |= set(comparison.alignment.rows.values())
        for cell in table.body:
            is_right = comparison.is_right(cell)
            result.cells.append(is_right)
            if _is_number(cell):
                result.number_count += 1
                result.faults += comparison.faults(cell)
            elif not is_right:
                result.other_misses.append(comparison.describe(cell))
        result.faults += comparison.added_to_rows() + comparison.header_in_body(taken)
        for expected, name, is_right in comparison.headings():
            result.headers.append(is_right)
            if not is_right:
                result.other_misses.append(f"heading {expected!r} is {name!r}")
    result.faults += _invented(reference.text, output, taken)
    return result


class _Comparison:
    """One table of a reference, beside all of a reader's tables."""

    def __init__(self, table: Table, output: Output, taken: set[Row]) -> None:
        self._table = table
        self._output = output
        self._readings = {cell: keys.readings(cell, table.brackets_mean_minus) for cell in table.body}
        self._keys = {cell: set(map(keys.key, readings)) for cell, readings in self._readings.items()}
        self._first_column = min((cell.column for cell in table.body), default=1)
        self.alignment: Alignment = align(table, output, self._keys, taken)
        self._right_places: set[Place] = set()
        for cell in filter(self.is_right, table.body):
            self._right_places.update(self.alignment.places(cell))

    def is_right(self, cell: Cell) -> bool:
        """Return whether a cell is in its place. One with no word or number, such as `-`, may be empty."""
        given = [keys.key(self._output.at(place)) for place in self.alignment.places(cell)]
        return not self._keys[cell].isdisjoint(given or [""])

    def describe(self, cell: Cell) -> str:
        given = [self._output.at(place) for place in self.alignment.places(cell)]
        return f"row {cell.row}, column {cell.column}: {cell.text!r} is {given}"

    def faults(self, cell: Cell) -> list[Fault]:
        """Return what is wrong with a cell that holds a number."""
        places = self.alignment.places(cell)
        right_places = [place for place in places if self._has_numbers_of(cell, self._output.at(place))]
        is_label = cell.column == self._first_column or keys.is_year(cell.text)
        if len(right_places) == 1 or (right_places and is_label):
            return []

        row = self.alignment.rows.get(cell.row)
        values = [self._output.at(place) for place in places]
        tables = [row.table] if row else list(self.alignment.columns)
        is_marked = _is_marked([cell.text, *values], [self._output.tables[index] for index in tables])
        if right_places:
            return [Fault(REPEATED, is_marked, self.describe(cell))] * (len(right_places) - 1)
        is_in_row = row and set(keys.unsigned(cell.stored or cell.text)) & self._loose_tokens(row)
        kind = ALTERED if is_in_row or any(map(numbers, values)) else LOST
        return [Fault(kind, is_marked, f"{self.describe(cell)} in {self._output.rows.get(row)}")]

    def added_to_rows(self) -> list[Fault]:
        """Return the numbers where the reference has no cell, unless a wrong cell accounts for them."""
        expected_places = set()
        strays: dict[int, set[str]] = {number: set() for number in self.alignment.rows}
        for cell in self._table.body:
            expected_places.update(self.alignment.places(cell))
            if cell.across > 1 or not self.is_right(cell):
                for number in strays.keys() & set(cell.rows):
                    strays[number].update(keys.unsigned(cell.text), keys.unsigned(cell.stored))

        faults = []
        for number, row in self.alignment.rows.items():
            for column, value in enumerate(self._output.rows[row]):
                is_extra = Place(row, column) not in expected_places and keys.is_number(value)
                if is_extra and not strays[number].issuperset(keys.unsigned(value)):
                    faults.append(_added(value, row, self._output, f"row {number} has no such cell"))
        return faults

    def header_in_body(self, taken: set[Row]) -> list[Fault]:
        """Return the header's numbers, such as years, that stand among the rows and would spoil a sum."""
        elsewhere = {row for row in self._output.rows if row.table not in self.alignment.columns}
        first_row = min(self.alignment.rows.values(), default=Row(0, 0))
        later = {row for row in self._output.rows if row > first_row}
        header_rows = by_row(self._table.header)
        faults = []
        for number, row in match_rows(self._table.header, self._output, taken | elsewhere | later).items():
            headings = {keys.key(cell.text) for cell in header_rows[number]}
            headings |= {keys.key(cell.stored) for cell in header_rows[number]}
            for value in self._output.rows[row]:
                if keys.is_number(value) and keys.key(value) in headings:
                    faults.append(_added(value, row, self._output, "it belongs to the header"))
        return faults

    def headings(self) -> list[tuple[str, Value, bool]]:
        """Return each column's labels, the reader's name for it, and whether that has just those."""
        names = self._names()
        header_words = set(_PLACEHOLDERS)
        for cell in self._table.header:
            header_words.update(tokens(cell.text))
        header_text = "".join(keys.key(cell.text) for cell in self._table.header)

        header = _without_column_numbers(self._table.header)

        headings = []
        for column in sorted({cell.column for cell in self._table.body if keys.key(cell.text)}):
            labels = [cell for cell in header if column in cell.columns and keys.key(cell.text)]
            if not labels:
                continue
            name = names.get(column)
            has_all = all(_is_within(label, name) for label in labels)
            words = [token for token in tokens(name) if token.isalpha()]
            has_no_more = all(word in header_words or word in header_text for word in words)
            headings.append((" / ".join(label.text for label in labels), name, has_all and has_no_more))
        return headings

    def _names(self) -> dict[int, Value]:
        """Return the names of the columns, in the reader's table that has most of the rows."""
        row_counts = Counter(row.table for row in self.alignment.rows.values())
        if not row_counts:
            return {}
        [(index, _)] = row_counts.most_common(1)
        names = dict(enumerate(self._output.tables[index].columns))
        return {column: names.get(theirs) for column, theirs in self.alignment.columns[index].items()}

    def _has_numbers_of(self, cell: Cell, value: Value) -> bool:
        """Return whether a value is a cell's, letters apart."""
        return _without_words(value) in map(_without_words, self._readings[cell])

    def _loose_tokens(self, row: Row) -> set[str]:
        """Return a row's tokens, without signs, apart from those in cells that are right."""
        found = set()
        for column, value in enumerate(self._output.rows[row]):
            if Place(row, column) not in self._right_places:
                found.update(keys.unsigned(value))
        return found


def _is_number(cell: Cell) -> bool:
    return keys.is_number(cell.stored or cell.text)


def _without_words(value: Value) -> tuple[bool, list[str]]:
    is_bracketed = keys.key(value).startswith("(")
    return is_bracketed, [token for token in tokens(value) if not token.isalpha()]


def _without_column_numbers(header: list[Cell]) -> list[Cell]:
    """Return a header without a row such as `(1) (2) (3)` under its labels. A name need not have that."""
    *upper_rows, last_row = by_row(header).values() or [[]]
    starts = [numbers(cell.text)[:1] for cell in last_row]
    if upper_rows and starts == [[str(count)] for count in range(1, len(last_row) + 1)]:
        return [cell for cell in header if cell not in last_row]
    return header


def _is_within(label: Cell, name: Value) -> bool:
    wanted = {keys.key(reading).strip("()") for reading in keys.readings(label, brackets_mean_minus=False)}
    given = keys.key(name).replace("-", "")
    return any(key.replace("-", "") in given for key in wanted if key)


def _is_marked(values: list[Value], tables: list[Given]) -> bool:
    """Return whether a cell shows an unknown glyph, or a note quotes it or sends the model to `look`."""
    texts = [str(value) for value in values if value is not None]
    if any(_UNKNOWN_GLYPH in text for text in texts):
        return True
    quotes = [text for text in texts if len(text) >= _SHORTEST_QUOTE]
    notes = " ".join(" ".join(table.notes) for table in tables)
    return _SENT_TO_LOOK in notes or any(_is_quoted(text, notes) for text in quotes)


def _is_quoted(text: str, notes: str) -> bool:
    return bool(re.search(rf"(?<![\w.,])(?<!\d ){re.escape(text)}(?![.,]?\w| \d)", notes))


def _added(value: Value, row: Row, output: Output, reason: str) -> Fault:
    is_marked = _is_marked([value], [output.tables[row.table]])
    return Fault(ADDED, is_marked, f"{value!r}: {reason}, in {output.rows[row]}")


def _invented(text: str, output: Output, taken: set[Row]) -> list[Fault]:
    """Return the numbers in all other rows, of scored tables or not, that are nowhere in the file."""
    known = set()
    for word in {*text.split(), *_SPACED_NUMBER.findall(text)}:
        known.update(keys.unsigned(word), keys.unsigned(word.replace(",", " ")))
        known.update(keys.unsigned("".join(word.split())))
    faults = []
    for row, values in output.rows.items():
        if row in taken:
            continue
        for value in values:
            found = {number.removeprefix("-") for number in numbers(value)}
            if keys.is_number(value) and not known.issuperset(found):
                faults.append(_added(value, row, output, "it is nowhere in the file"))
    return faults
