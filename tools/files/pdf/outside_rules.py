"""Find what a ruled table has outside its rules: a header, a total or the whole body, and the rows' labels.

Those are next to the table, and keep to its columns or rows.
"""

from bisect import bisect
from itertools import pairwise

from tools.files.grid.header import is_header
from tools.files.grid.values import looks_like_value
from tools.files.pdf.words import Box, Line, Word, box_around, join_text, lines_of

# In heights of the text
_WIDEST_GAP = 1.5  # between two rows
_NARROWEST_GUTTER = 0.6  # between two cells
_OFF_LEVEL = 0.3  # between the middles of a label and its numbers

_MOST_LABEL_LINES = 2  # one after the other, such as the heading of a section
_LABEL_WORDS = 4
_MOSTLY = 0.75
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
    if not any(map(looks_like_value, top_row)):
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


def boxes_at_left(
    cells: dict[Box, list[Word]], boxes: list[Box], words: list[Word], frames: list[Box]
) -> list[Box]:
    """Return a box for the label of each row, if a grid has only numbers and those stand to its left."""
    frame = box_around(boxes)
    first_cells = [cell for box, cell in cells.items() if box.left == frame.left]
    numbers = [cell for cell in first_cells if looks_like_value(join_text(cell))]
    if len(numbers) < 2 or len(numbers) < len(first_cells) / 2:
        return []
    beside = [
        word
        for word in words
        if word.right <= frame.left + _OVERHANG and frame.top < word.middle < frame.bottom
    ]
    if not beside or any(_is_inside(word, other) for word in beside for other in frames):
        return []

    lines = lines_of(beside)
    middles = [cell[0].middle for cell in cells.values()]
    tolerance = _OFF_LEVEL * lines[0][0].height
    labels = [line for line in lines if any(abs(line[0].middle - middle) < tolerance for middle in middles)]
    mid_sentence = [line for line in lines if line[0].text[0].islower() and len(line) > _LABEL_WORDS]
    if len(labels) < _MOSTLY * max(len(lines), len(numbers)) or len(mid_sentence) > len(lines) / 4:
        return []
    ys = sorted({frame.bottom, *(box.top for box in boxes)})
    return _boxes([min(word.left for word in beside), frame.left], ys)


def _is_inside(word: Word, frame: Box) -> bool:
    return frame.top < word.middle < frame.bottom and frame.left < word.centre < frame.right


def _column_sides(row: list[Box], frame: Box) -> list[float]:
    return sorted({frame.left, frame.right, *(box.left for box in row)})


def _is_in_line(word: Word, frame: Box) -> bool:
    """Return whether a word is straight above or below a grid, at least in part."""
    return word.right > frame.left and word.left < frame.right


def _cell_texts(line: Line, xs: list[float], frames: list[Box]) -> list[str] | None:
    """Return a line's text in each column, or None if it runs across columns or is in another grid."""
    first = line[0]
    if any(_is_inside(first, frame) for frame in frames):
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
