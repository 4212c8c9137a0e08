"""Find a reference's table among a reader's tables, though it may be split, joined to another, or shifted."""

import itertools
from collections import Counter, defaultdict
from typing import NamedTuple

from benchmarks.readers.tokens import Value
from benchmarks.tables import keys
from benchmarks.tables.reference import Cell, Table

_LEAST_OVERLAP = 0.5  # of a row's words and numbers, for another row to count as the same


class Given(NamedTuple):
    """A table as a reader gives it."""

    columns: list[Value]
    rows: list[list[Value]]
    notes: list[str]


class Row(NamedTuple):
    """Which of a reader's tables, and which of its rows. Both count from 0."""

    table: int
    row: int


class Place(NamedTuple):
    """A cell of a reader's table."""

    row: Row
    column: int


class Output:
    """All of a reader's tables for one file."""

    def __init__(self, tables: list[Given]) -> None:
        self.tables = tables
        self.rows: dict[Row, list[Value]] = {}
        self._rows_with: dict[tuple[str, int], list[Row]] = defaultdict(list)
        for table_index, table in enumerate(tables):
            for row_index, values in enumerate(table.rows):
                row = Row(table_index, row_index)
                self.rows[row] = values
                for token in _numbered_tokens(values):
                    self._rows_with[token].append(row)

    def at(self, place: Place) -> Value:
        values = self.rows[place.row]
        return values[place.column] if place.column < len(values) else None

    def overlaps(self, cells: list[Cell]) -> dict[Row, float]:
        """Return the rows that are like a row of cells, each with the share of its tokens that it has."""
        as_shown = _numbered_tokens([cell.text for cell in cells])
        as_stored = _numbered_tokens([cell.stored or cell.text for cell in cells])
        shares: dict[Row, float] = {}
        for wanted in {as_shown, as_stored}:
            counts: Counter[Row] = Counter()
            for token in wanted:
                counts.update(self._rows_with.get(token, ()))
            for row, count in counts.items():
                if count / len(wanted) >= _LEAST_OVERLAP:
                    shares[row] = max(count / len(wanted), shares.get(row, 0))
        return shares


class Alignment(NamedTuple):
    """Where a reference's rows and columns are in a reader's tables."""

    rows: dict[int, Row]
    columns: dict[int, dict[int, int]]
    """For each of the reader's tables, its column for each of the reference's."""

    def places(self, cell: Cell) -> list[Place]:
        """Return the places that stand for those that a cell spans."""
        places = []
        for row in cell.rows:
            if row in self.rows:
                columns = self.columns[self.rows[row].table]
                places += [Place(self.rows[row], columns[at]) for at in cell.columns if at in columns]
        return list(dict.fromkeys(places))


def align(table: Table, output: Output, right_keys: dict[Cell, set[str]], taken: set[Row]) -> Alignment:
    """Match a table's body to rows that are not `taken`, and its columns to where most of their cells are."""
    matched = match_rows(table.header + table.body, output, taken)  # so that no row is paired with a header
    rows = {number: matched[number] for number in by_row(table.body) if number in matched}
    columns_with = {number: _columns_by_key(output.rows[row]) for number, row in rows.items()}
    votes: dict[int, Counter[tuple[int, int]]] = {row.table: Counter() for row in rows.values()}
    for cell in table.body:
        for number, key in itertools.product(rows.keys() & cell.rows, right_keys[cell] - {""}):
            votes[rows[number].table].update((cell.column, column) for column in columns_with[number][key])
    return Alignment(rows, {index: _elected_columns(counts, table) for index, counts in votes.items()})


def match_rows(cells: list[Cell], output: Output, taken: set[Row]) -> dict[int, Row]:
    """Pair rows, the most alike first. Of equals, the one in the table with most such rows wins."""
    overlaps = {number: output.overlaps(row_cells) for number, row_cells in by_row(cells).items()}
    likeness: Counter[int] = Counter()
    for shares in overlaps.values():
        best_by_table = {row.table: share for row, share in sorted(shares.items(), key=lambda pair: pair[1])}
        likeness.update(best_by_table)

    pairs = []
    for number, shares in overlaps.items():
        pairs += [(-share, -likeness[row.table], number, row) for row, share in shares.items()]
    matched: dict[int, Row] = {}
    used = set(taken)
    for *_, number, row in sorted(pairs):
        if number not in matched and row not in used:
            matched[number] = row
            used.add(row)
    return matched


def by_row(cells: list[Cell]) -> dict[int, list[Cell]]:
    rows = defaultdict(list)
    for cell in cells:
        rows[cell.row].append(cell)
    return dict(rows)


def _columns_by_key(values: list[Value]) -> dict[str, list[int]]:
    columns = defaultdict(list)
    for column, value in enumerate(values):
        columns[keys.key(value)].append(column)
    return columns


def _numbered_tokens(values: list[Value]) -> frozenset[tuple[str, int]]:
    """Return a row's tokens as a set, in which the second `7` is `("7", 2)`."""
    seen: Counter[str] = Counter()
    numbered = set()
    for value in values:
        for token in keys.unsigned(value):
            seen[token] += 1
            numbered.add((token, seen[token]))
    return frozenset(numbered)


def _elected_columns(votes: Counter[tuple[int, int]], table: Table) -> dict[int, int]:
    """Give each column the one with most votes. Two may share one only if some cell spans them both."""
    spans = {cell.columns for cell in table.header + table.body if cell.across > 1}
    crowded = _pairs_in_one_row(table)
    elected: dict[int, int] = {}
    for ours, theirs in sorted(votes, key=lambda pair: (-votes[pair], pair)):
        rivals = [other for other, column in elected.items() if column == theirs]
        can_share = all(
            (ours, other) not in crowded and any(ours in span and other in span for span in spans)
            for other in rivals
        )
        if ours not in elected and can_share:
            elected[ours] = theirs
    return elected


def _pairs_in_one_row(table: Table) -> set[tuple[int, int]]:
    """Return the pairs of columns in which some row of the body starts two cells."""
    layouts = {tuple(cell.column for cell in cells) for cells in by_row(table.body).values()}
    pairs = set()
    for columns in layouts:
        pairs.update(itertools.permutations(columns, 2))
    return pairs
