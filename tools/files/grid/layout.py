"""Find the tables in a grid, and each one's header, body and notes.

A document's table is one table. A sheet has those that it declares, and whatever its other cells form.
"""

import itertools
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from tools.files.grid.addresses import Area
from tools.files.grid.content import Content, Part
from tools.files.grid.header import Header, find_header, header_ending_at, is_header
from tools.files.grid.model import DeclaredTable
from tools.files.grid.values import is_amount, looks_like_value

_FULL_STOP = re.compile(r"\b(?:[a-z]{3,}|\d+)\.$")  # not that of Ltd. or Co.
_SENTENCE_WORDS = 8
_SHORT_SENTENCE_WORDS = 4
_TITLE_WORDS = 3
_ROWS_SAMPLED = 200
_MOST_TITLE_ROWS = 6  # between two tables
_MOST_FOOTNOTE_ROWS = 50
_MOST_PREAMBLE_ROWS = 12
_ROWS_TO_JUDGE_A_START = 12
_MOST_FALSE_STARTS = 500  # a sheet with more empty rows than this uses them for spacing
_MOST_GUTTERS = 12  # likewise for empty columns
_NARROWEST_PAIR = 5  # columns that two tables side by side take
_MOSTLY_FILLED = 0.7
_MOST_NESTING = 3  # of tables beside tables above tables


@dataclass(frozen=True)
class Table:
    """Where one table is in a grid."""

    body: Part
    header: Header
    titles: list[str] = field(default_factory=list)
    """The rows above it, as text."""
    footnotes: list[str] = field(default_factory=list)
    """The rows below or beside it that belong to no table."""
    declared: DeclaredTable | None = None

    def area(self) -> Area:
        """Return the rectangle around the header and the body."""
        rows = [*self.header.rows, *self.body.rows]
        columns = self.body.with_rows(rows).used_columns() or self.body.columns
        return Area(rows[0], columns[0], rows[-1], columns[-1])


def find_tables(content: Content, header_row: int | None = None) -> list[Table]:
    """Return a grid's tables from the top down. With `header_row`, it is one table, whatever it declares."""
    whole = _whole(content)
    if not whole.rows:
        return []
    if content.grid.kind == "sheet" and is_prose(whole) and not _is_column_of_texts(whole):
        return []
    if header_row is not None:
        return [_table(whole, header_ending_at(whole, header_row))]
    if content.grid.kind == "records":
        return [Table(whole.with_rows([row for row in whole.rows if row > 1]), Header([1], is_clear=True))]
    if content.grid.kind == "table":
        return [_table(whole, find_header(whole))]
    if content.grid.tables:
        return _declared_and_other_tables(whole)
    return _guessed_tables(whole)


def is_prose(part: Part) -> bool:
    """Return whether a part holds lines of text: a cell in each row, and most of their words in sentences."""
    word_counts = []
    for row in part.rows[:_ROWS_SAMPLED]:
        cells = part.cells(row)
        if len(cells) > 1:
            return False
        word_counts += [len(str(value).split()) for value in cells.values()]
    in_sentences = sum(count for count in word_counts if count >= _SENTENCE_WORDS)
    return in_sentences > sum(word_counts) / 2


def _is_column_of_texts(part: Part) -> bool:
    """Return whether sentences are a table's one column, as reviews are: under a header, and without gaps."""
    grid = part.content.grid
    if grid.tables or grid.header_rows or grid.filter_area or grid.frozen_rows:
        return True
    has_gaps = part.rows[-1] - part.rows[0] >= len(part.rows)
    return len(part.rows) > _MOST_PREAMBLE_ROWS and not has_gaps and not _has_sentence(part, part.rows[0])


def _has_sentence(part: Part, row: int) -> bool:
    """Return whether a cell of the row is long, or punctuated as `Source: our own survey` is."""
    for text in map(str, part.cells(row).values()):
        is_punctuated = ": " in text or _FULL_STOP.search(text)
        if len(text.split()) >= (_SHORT_SENTENCE_WORDS if is_punctuated else _SENTENCE_WORDS):
            return True
    return False


def _whole(content: Content) -> Part:
    return Part(content, sorted(content.rows), range(1, content.width + 1))


def _table(part: Part, header: Header) -> Table:
    """Return a part as a table, without the titles above it and the notes below it."""
    if header.rows:
        title_rows = part.rows[: bisect_left(part.rows, header.rows[0])]
        rows = part.rows[bisect_right(part.rows, header.rows[-1]) :]
    else:
        title_rows = list(itertools.takewhile(lambda row: _is_title(part, row), part.rows[:-1]))
        rows = part.rows[len(title_rows) :]
    body_count = len(rows) - _count_footnotes(part.with_rows(rows))
    titles = _lines(part.with_rows(title_rows))
    footnotes = _lines(part.with_rows(rows[body_count:]))
    return Table(part.with_rows(rows[:body_count]), header, titles, footnotes)


def _is_title(part: Part, row: int) -> bool:
    """Return whether a row above a table without a header is a title, and not a row that lacks its values."""
    if part.is_banner(row):
        return True
    words = " ".join(map(str, part.cells(row).values())).split()
    has_columns = len(part.cells(part.rows[-1])) > 1
    return has_columns and _is_lone_label(part, row) and len(words) >= _TITLE_WORDS


def _lines(part: Part) -> list[str]:
    return [line for line in map(part.line, part.rows) if line]


def _count_footnotes(body: Part) -> int:
    """Return how many of the last rows are notes.

    Each has one text. The first is merged across, or follows an empty row, or is the table's only sentence.
    """
    rows = body.rows[-_MOST_FOOTNOTE_ROWS:]
    lone_count = len(list(itertools.takewhile(lambda row: _is_lone_label(body, row), reversed(rows))))
    if lone_count == len(rows):
        return 0
    for index in range(len(rows) - lone_count, len(rows)):
        row = rows[index]
        is_set_apart = row > rows[index - 1] + 1
        is_under_merge = any((row, column) in body.content.merges for column in body.columns)
        is_first_sentence = _has_sentence(body, row) and not any(
            _has_sentence(body, above) for above in rows[:index]
        )
        if body.is_banner(row) or ((is_set_apart or is_first_sentence) and not is_under_merge):
            has_columns = any(len(body.cells(above)) > 1 for above in rows[:index])
            return len(rows) - index if has_columns else 0
    return 0


def _is_lone_label(part: Part, row: int) -> bool:
    values = list(part.cells(row).values())
    return len(values) <= 1 and not any(map(looks_like_value, values))


def _declared_and_other_tables(whole: Part) -> list[Table]:
    """Return a sheet's declared tables, and any that its other cells form. What is left becomes notes."""
    declared_tables = sorted(whole.content.grid.tables, key=lambda declared: declared.area)
    tables = [_declared_table(whole, declared) for declared in declared_tables]
    tables = [table for table in tables if table.header.rows or table.body.rows]
    rest = _whole(_without(whole, [declared.area for declared in declared_tables]))
    if not tables:
        return _guessed_tables(whole)

    # The other cells are cut where a declared table starts, so that a note stays with the table below it.
    tops = [table.area().top for table in tables]
    bottoms = [table.area().bottom for table in tables]
    others = []
    for index, rows in itertools.groupby(rest.rows, key=lambda row: bisect_right(tops, row)):
        part = rest.with_rows(list(rows))
        if _is_table(part):
            others += _guessed_tables(part)
            continue
        for row in part.rows:
            follows_table = index > 0 and row <= bottoms[index - 1] + 1
            if follows_table or index == len(tables):
                tables[index - 1].footnotes.append(f"Outside the table: {part.line(row)}")
            else:
                tables[index].titles.append(part.line(row))
    return sorted([*tables, *others], key=Table.area)


def _declared_table(whole: Part, declared: DeclaredTable) -> Table:
    area = declared.area
    rows = whole.rows[bisect_left(whole.rows, area.top) : bisect_right(whole.rows, area.bottom)]
    header_rows = [area.top] if declared.has_header else []
    body = Part(whole.content, [row for row in rows if row not in header_rows], area.columns)
    return Table(body, Header(header_rows, is_clear=True), declared=declared)


def _without(whole: Part, areas: list[Area]) -> Content:
    """Return a sheet's content with some areas empty."""
    rows: dict[int, list[Any]] = dict(whole.content.rows)
    for area in areas:
        for row in whole.rows[bisect_left(whole.rows, area.top) : bisect_right(whole.rows, area.bottom)]:
            cells = rows.pop(row, [])
            before = cells[: area.left - 1]
            after = cells[area.right :]
            if any(cell is not None for cell in before + after):
                rows[row] = before + [None] * (len(cells) - len(before) - len(after)) + after
    return whole.content.with_values(rows)


def _guessed_tables(part: Part, depth: int = 0) -> list[Table]:
    """Return the tables in a part of a sheet, which empty rows or columns and a new header set apart."""
    tables = []
    preamble: list[str] = []
    bands = _bands(part)
    for band in bands:
        if band is not bands[-1] and not _is_table(band):
            preamble += _lines(band)
            continue
        sides = _side_by_side(band) if depth < _MOST_NESTING else [band]
        if len(sides) == 1:
            found = [_table(band, find_header(band))]
        else:
            found = [table for side in sides for table in _guessed_tables(side, depth + 1)]
        first, *others = found
        tables += [replace(first, titles=preamble + first.titles), *others]
        preamble = []
    return tables


def _bands(part: Part) -> list[Part]:
    """Cut a part at each empty row after which a new table starts."""
    rows = part.rows
    starts = [0]
    false_starts = 0
    for index in _after_gaps(rows):
        if false_starts > _MOST_FALSE_STARTS:
            break
        if _starts_table(part, index, previous_start=starts[-1]):
            starts.append(index)
        else:
            false_starts += 1
    return [part.with_rows(rows[start:end]) for start, end in itertools.pairwise([*starts, len(rows)])]


def _after_gaps(rows: list[int]) -> Iterator[int]:
    """Yield the index of each row that follows an empty one, unless the rows around are all spaced so."""
    if rows[-1] - rows[0] < len(rows):
        return
    for index in range(1, len(rows) - 1):
        if rows[index] == rows[index - 1] + 1:
            continue
        nearby = rows[max(index - 2, 0) : index + 3]
        if any(below == above + 1 for above, below in itertools.pairwise(nearby)):
            yield index


def _starts_table(part: Part, index: int, previous_start: int) -> bool:
    """Return whether a clear header follows, after any titles, and is not just the last one again."""
    nearby = part.rows[index : index + _MOST_TITLE_ROWS]
    title_count = len(list(itertools.takewhile(lambda row: _is_lone_label(part, row), nearby)))
    if title_count == len(nearby):
        return False
    first_row = nearby[title_count]
    start = index + title_count
    header = find_header(part.with_rows(part.rows[start : start + _ROWS_TO_JUDGE_A_START]))
    if not header.is_clear or first_row not in header.rows:
        return False
    earlier_rows = part.rows[previous_start : min(previous_start + _MOST_PREAMBLE_ROWS, index)]
    if part.cells(first_row) in map(part.cells, earlier_rows):
        return title_count > 0
    following = enumerate(part.rows[start : start + _ROWS_TO_JUDGE_A_START], first_row)
    before_next_gap = [row for expected, row in following if row == expected]
    return not _goes_on(part, earlier_rows, before_next_gap)


def _goes_on(part: Part, earlier_rows: list[int], rows: list[int]) -> bool:
    """Return whether the first of some rows is data of the table before, with a word in place of a number.

    It has that table's columns. It lacks its bold type, or has a cell that comes again in its column.
    """
    earlier_header = find_header(part.with_rows(earlier_rows)).rows
    cells = part.cells(rows[0])
    if not earlier_header or cells.keys() != part.cells(earlier_header[-1]).keys():
        return False
    is_bold = part.content.is_bold
    if all(is_bold((earlier_header[-1], column)) and not is_bold((rows[0], column)) for column in cells):
        return True
    others = [row for row in [*earlier_rows, *rows[1:]] if row not in earlier_header]
    names = part.cells(earlier_header[-1])
    _, *after_label = cells.items()  # a label of one table may well head the next
    new_cells = {column: cell for column, cell in after_label if cell != names[column]}
    return any(not new_cells.items().isdisjoint(part.cells(row).items()) for row in others)


def _is_table(part: Part) -> bool:
    """Return whether some rows are a table, and not titles or facts such as `Printed on, 2024-01-01`."""
    rows = [cells for cells in map(part.cells, part.rows[:_ROWS_SAMPLED]) if len(cells) > 1]
    if len(rows) > _MOST_PREAMBLE_ROWS:
        return True
    if len(rows) < 2:
        return len(part.rows) > _MOST_FOOTNOTE_ROWS and not is_prose(part)
    if sum(len(cells) > 2 for cells in rows) > 1:
        return len(rows) > 2 or find_header(part).is_clear
    names, *others = [list(cells.values()) for cells in rows]
    has_amounts = all(is_amount(values[-1]) for values in others)
    return is_header(names) and has_amounts and not str(names[0]).endswith(":")


def _side_by_side(band: Part) -> list[Part]:
    """Cut a band at each empty column that has a table of its own on either side."""
    if len(band.columns) < _NARROWEST_PAIR:
        return [band]
    used = band.used_columns()
    starts = [right for left, right in itertools.pairwise(used) if right > left + 1]
    if len(starts) > _MOST_GUTTERS:
        return [band]
    sides = []
    left = band.columns.start
    for start, end in itertools.pairwise([*starts, band.columns.stop]):
        before = _within(band, range(left, start))
        if _are_separate(before, _within(band, range(start, end))):
            sides.append(before)
            left = start
    if not sides:
        return [band]
    return [*sides, _within(band, range(left, band.columns.stop))]


def _within(band: Part, columns: range) -> Part:
    rows = []
    for row in band.rows:
        cells = band.content.rows[row][columns.start - 1 : columns.stop - 1]
        if any(cell not in (None, "") for cell in cells):
            rows.append(row)
    return Part(band.content, rows, columns)


def _are_separate(left: Part, right: Part) -> bool:
    """Return whether two parts are tables of their own. One table may have empty columns between groups.

    The right one must have its own column of labels, and either other rows or the same first name.
    """
    if not _is_table(left) or not _is_table(right):
        return False
    left_header = find_header(left)
    right_header = find_header(right)
    if not left_header.rows or not right_header.rows:
        return False
    left_body = _table(left, left_header).body.rows
    right_body = _table(right, right_header).body.rows
    label_column = right.used_columns()[0]
    labels = [right.content.value((row, label_column)) for row in right_body[:_ROWS_SAMPLED]]
    if not labels or sum(label is None or is_amount(label) for label in labels) > len(labels) / 2:
        return False
    left_names = list(left.cells(left_header.rows[-1]).values())
    right_names = list(right.cells(right_header.rows[-1]).values())
    if left_names[0] == right_names[0]:
        return True
    is_sparse = len(right_body) <= (right_body[-1] - right_body[0]) * _MOSTLY_FILLED
    return right_header.is_clear and left_body != right_body and not is_sparse
