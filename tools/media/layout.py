"""Puts the scattered phrases that OCR finds into reading order: columns of prose in turn, tables by row."""

import itertools
import statistics
from dataclasses import replace

from tools.media.word import Line, Word, flat


def arrange(phrases: list[Word]) -> str:
    """The phrases as lines of text."""
    rows = _rows(phrases)
    if parts := _split_at_gutter(rows):
        return "\n".join(arrange(part) for part in parts if part)
    lines: list[str] = []
    rows = [_join_neighbours(row) for row in rows]
    for tabular, group in itertools.groupby(range(len(rows)), key=lambda index: _in_table(rows, index)):
        block = [rows[index] for index in group]
        lines += _table(block) if tabular else [row[0].text for row in block]
    return "\n".join(lines)


def _rows(phrases: list[Word]) -> list[Line]:
    rows: list[Line] = []
    for phrase in sorted(phrases, key=lambda phrase: phrase.y):
        if rows and phrase.y - rows[-1][-1].y < min(phrase.height, rows[-1][-1].height) * 0.4:
            rows[-1].append(phrase)
        else:
            rows.append([phrase])
    return [sorted(row, key=lambda phrase: phrase.left) for row in rows]


def _split_at_gutter(rows: list[Line]) -> list[list[Word]]:
    """What lies above, left of, right of and below the longest gap between two columns of prose."""
    best: list[list[Word]] = []
    longest = 0
    for x in sorted({round(p.left + p.height / 2) for row in rows for p in row if _continues(p)}):
        crossed = [any(p.left + p.height < x < p.right - p.height for p in row) for row in rows]
        walls = [-1, *(index for index, wall in enumerate(crossed) if wall), len(rows)]
        for above, below in itertools.pairwise(walls):
            between = flat(rows[above + 1 : below])
            left, right = [p for p in between if p.x < x], [p for p in between if p.x >= x]
            if len(between) > longest and _is_prose(left) and _is_prose(right):
                best, longest = [flat(rows[: above + 1]), left, right, flat(rows[below:])], len(between)
    return best


def _continues(phrase: Word) -> bool:
    return phrase.text[0].islower() and " " in phrase.text


def _is_prose(phrases: list[Word]) -> bool:
    """Unlike a table's cells, lines of prose are long, and many start in the middle of a sentence."""
    return (
        len(phrases) >= 3
        and statistics.median(len(phrase.text.split()) for phrase in phrases) >= 4
        and sum(map(_continues, phrases)) >= len(phrases) / 5
    )


def _join_neighbours(row: Line) -> Line:
    """Rejoin what stands no further apart than words do, except figures, which narrow cells may hold."""
    joined = row[:1]
    for phrase in row[1:]:
        last = joined[-1]
        figures = last.text[-1].isdigit() and phrase.text[0].isdigit()
        if phrase.left - last.right < min(phrase.height, last.height) * 0.3 and not figures:
            joined[-1] = replace(last, text=f"{last.text} {phrase.text}", right=phrase.right)
        else:
            joined.append(phrase)
    return joined


def _in_table(rows: list[Line], index: int) -> bool:
    """A row of several cells, or a lone cell close between two such rows and within one of their columns."""
    if len(rows[index]) > 1:
        return True
    if not 0 < index < len(rows) - 1:
        return False
    above, (cell,), below = rows[index - 1 : index + 2]
    return (
        min(len(above), len(below)) > 1
        and below[0].y - above[0].y < cell.height * 4
        and all(sum(cell.overlap(p) > 0 for p in row) <= 1 for row in (above, below))
        and len(cell.text.split()) < 3
    )


def _table(rows: list[Line]) -> list[str]:
    """Rows lined up with the fullest one, so that an empty cell does not shift those after it."""
    columns = max(rows, key=len)
    lines = []
    for row in rows:
        cells = {_column_of(cell, columns): cell.text for cell in row}
        texts = [cells.get(index, "") for index in range(len(columns))]
        lines.append(f"| {' | '.join(texts if len(cells) == len(row) else [c.text for c in row])} |")
    return lines


def _column_of(cell: Word, columns: Line) -> int:
    overlaps = [cell.overlap(column) for column in columns]
    return overlaps.index(max(overlaps))
