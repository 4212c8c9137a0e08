"""Find the rows of a ruled table that have no rules: a header above it, a total below it, or its whole body.

Such a row is next to the table, and its words keep to the table's columns.
"""

from bisect import bisect
from itertools import pairwise

from tools.files.grid.header import is_header
from tools.files.grid.values import looks_like_value
from tools.files.pdf.words import Box, Line, Word, box_around, join_text, lines_of

_WIDEST_GAP = 1.5  # between two rows, in heights of the text
_NARROWEST_GUTTER = 0.6  # between two cells, likewise
_MOST_LABEL_LINES = 2  # one after the other, such as the heading of a section
_OVERHANG = 2  # points by which a word may cross a column's side


def boxes_below(boxes: list[Box], words: list[Word], frames: list[Box]) -> list[Box]:
    """Return a box for each cell of the rows of numbers below a grid. `frames` are the page's grids."""
    frame = box_around(boxes)
    xs = _column_sides([box for box in boxes if box.bottom == frame.bottom], frame)
    below = [word for word in words if word.top > frame.bottom - _OVERHANG and _is_in_line(word, frame)]
    if not below or min(word.top for word in below) > frame.bottom + _WIDEST_GAP * below[0].height:
        return []

    ys = [frame.bottom]
    row_count = 0
    for line in lines_of(below):
        texts = _cell_texts(line, xs, frames)
        if texts is None or line[0].top > ys[-1] + _WIDEST_GAP * line[0].height:
            break
        ys.append(max(word.middle for word in line) + line[0].height / 3)
        if _is_full(texts) and any(map(looks_like_value, texts[1:])):
            row_count = len(ys) - 1
        elif len(ys) - 1 - row_count > _MOST_LABEL_LINES:
            break
    return _boxes(xs, ys[: row_count + 1])


def boxes_above(
    cells: dict[Box, list[Word]], boxes: list[Box], words: list[Word], frames: list[Box]
) -> list[Box]:
    """Return a box for each name in the line just above a grid, if the grid itself starts with numbers."""
    frame = box_around(boxes)
    top_row = [join_text(cell) for box, cell in sorted(cells.items()) if box.top == frame.top]
    if not top_row or is_header(top_row):
        return []
    above = [word for word in words if word.middle < frame.top and _is_in_line(word, frame)]
    nearest = [word for word in above if word.bottom > frame.top - _WIDEST_GAP * word.height]
    if not nearest:
        return []
    line = lines_of(nearest)[-1]
    xs = _column_sides([box for box in boxes if box.top == frame.top], frame)
    texts = _cell_texts(line, xs, frames)
    if texts is None or not all(texts[1:]) or not _is_full(texts) or not is_header(texts):
        return []
    return _boxes(xs, [min(word.middle for word in line) - 1, frame.top])


def _column_sides(row: list[Box], frame: Box) -> list[float]:
    return sorted({frame.left, frame.right, *(box.left for box in row)})


def _is_in_line(word: Word, frame: Box) -> bool:
    """Return whether a word is straight above or below a grid, at least in part."""
    return word.right > frame.left and word.left < frame.right


def _cell_texts(line: Line, xs: list[float], frames: list[Box]) -> list[str] | None:
    """Return a line's text in each column, or None if it runs across columns or is in another grid."""
    first = line[0]
    if any(frame.top < first.middle < frame.bottom and _is_in_line(first, frame) for frame in frames):
        return None
    columns = [bisect(xs, word.centre) - 1 for word in line]
    cells: list[Line] = [[] for _ in xs[1:]]
    for word, column in zip(line, columns, strict=True):
        if not 0 <= column < len(cells):
            return None
        if word.left < xs[column] - _OVERHANG or word.right > xs[column + 1] + _OVERHANG:
            return None
        cells[column].append(word)
    for cell, following in pairwise(filter(None, cells)):
        if following[0].left - cell[-1].right < _NARROWEST_GUTTER * first.height:
            return None
    return [join_text(cell) for cell in cells]


def _is_full(texts: list[str]) -> bool:
    filled_count = sum(map(bool, texts))
    return filled_count > 1 and filled_count >= len(texts) / 2


def _boxes(xs: list[float], ys: list[float]) -> list[Box]:
    boxes = []
    for top, bottom in pairwise(ys):
        boxes += [Box(left, top, right, bottom) for left, right in pairwise(xs)]
    return boxes
