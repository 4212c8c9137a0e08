"""Puts the scattered pieces that OCR finds into reading order: columns of prose in turn, tables by row."""

import itertools
import statistics
from typing import NamedTuple


class Fragment(NamedTuple):
    text: str
    left: float
    top: float
    right: float
    bottom: float

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2


Row = list[Fragment]


def arrange(fragments: list[Fragment]) -> str:
    """The fragments as lines of text."""
    rows = _rows(fragments)
    if parts := _split_at_gutter(rows):
        return "\n".join(arrange(part) for part in parts if part)
    lines: list[str] = []
    rows = [_join_neighbours(row) for row in rows]
    for tabular, group in itertools.groupby(range(len(rows)), key=lambda index: _in_table(rows, index)):
        block = [rows[index] for index in group]
        lines += _table(block) if tabular else [row[0].text for row in block]
    return "\n".join(lines)


def _rows(fragments: list[Fragment]) -> list[Row]:
    rows: list[Row] = []
    for fragment in sorted(fragments, key=lambda fragment: fragment.y):
        if rows and fragment.y - rows[-1][-1].y < min(fragment.height, rows[-1][-1].height) * 0.4:
            rows[-1].append(fragment)
        else:
            rows.append([fragment])
    return [sorted(row, key=lambda fragment: fragment.left) for row in rows]


def _split_at_gutter(rows: list[Row]) -> list[list[Fragment]]:
    """What lies above, left of, right of and below the longest gap between two columns of prose."""
    best: list[list[Fragment]] = []
    longest = 0
    for x in sorted({round(f.left + f.height / 2) for row in rows for f in row if _continues(f)}):
        crossed = [any(f.left + f.height < x < f.right - f.height for f in row) for row in rows]
        walls = [-1, *(index for index, wall in enumerate(crossed) if wall), len(rows)]
        for above, below in itertools.pairwise(walls):
            between = _flat(rows[above + 1 : below])
            left, right = [f for f in between if f.x < x], [f for f in between if f.x >= x]
            if len(between) > longest and _is_prose(left) and _is_prose(right):
                best, longest = [_flat(rows[: above + 1]), left, right, _flat(rows[below:])], len(between)
    return best


def _flat(rows: list[Row]) -> list[Fragment]:
    return [fragment for row in rows for fragment in row]


def _continues(fragment: Fragment) -> bool:
    return fragment.text[0].islower() and " " in fragment.text


def _is_prose(fragments: list[Fragment]) -> bool:
    """Unlike a table's cells, lines of prose are long, and many start in the middle of a sentence."""
    return (
        len(fragments) >= 3
        and statistics.median(len(fragment.text.split()) for fragment in fragments) >= 4
        and sum(map(_continues, fragments)) >= len(fragments) / 5
    )


def _join_neighbours(row: Row) -> Row:
    """Rejoin what stands no further apart than words do, except figures, which narrow cells may hold."""
    joined = row[:1]
    for fragment in row[1:]:
        last = joined[-1]
        figures = last.text[-1].isdigit() and fragment.text[0].isdigit()
        if fragment.left - last.right < min(fragment.height, last.height) * 0.3 and not figures:
            joined[-1] = last._replace(text=f"{last.text} {fragment.text}", right=fragment.right)
        else:
            joined.append(fragment)
    return joined


def _in_table(rows: list[Row], index: int) -> bool:
    """A row of several cells, or a lone cell close between two such rows and within one of their columns."""
    if len(rows[index]) > 1:
        return True
    if not 0 < index < len(rows) - 1:
        return False
    above, (cell,), below = rows[index - 1 : index + 2]
    return (
        min(len(above), len(below)) > 1
        and below[0].y - above[0].y < cell.height * 4
        and all(sum(cell.left < f.right and f.left < cell.right for f in row) <= 1 for row in (above, below))
        and len(cell.text.split()) < 3
    )


def _table(rows: list[Row]) -> list[str]:
    """Rows lined up with the fullest one, so that an empty cell does not shift those after it."""
    columns = max(rows, key=len)
    lines = []
    for row in rows:
        cells = {_column_of(cell, columns): cell.text for cell in row}
        texts = [cells.get(index, "") for index in range(len(columns))]
        lines.append(f"| {' | '.join(texts if len(cells) == len(row) else [c.text for c in row])} |")
    return lines


def _column_of(cell: Fragment, columns: Row) -> int:
    overlaps = [min(cell.right, column.right) - max(cell.left, column.left) for column in columns]
    return overlaps.index(max(overlaps))
