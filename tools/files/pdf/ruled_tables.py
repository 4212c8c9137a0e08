"""Find the tables on a PDF page that are drawn with ruled lines, and put their words into cells."""

from bisect import bisect, bisect_left
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, pairwise

from tools.files.grid.values import looks_like_value
from tools.files.pdf.cells import (
    Cells,
    FoundTable,
    WordCell,
    are_two_numbers,
    has_stacked_values,
    hides_columns,
)
from tools.files.pdf.outside_rules import boxes_above, boxes_at_left, boxes_below
from tools.files.pdf.ruled_boxes import ruled_grids
from tools.files.pdf.words import Box, Word, box_around, group_neighbours, join_text, lines_of

_WordsByCell = dict[Box, list[Word]]

_INSIDE = 1  # points from a cell's side, where the next cell starts
_MOST_HOLES = 1 / 3  # of a grid's area; more is the page around a grid that is no rectangle


def ruled_tables(words: list[Word], rules: list[Box]) -> Iterator[FoundTable]:
    """Yield the tables that the rules make of the words. No word is in two."""
    if not words:
        return
    grids = [boxes + _holes(boxes) for boxes in ruled_grids(rules)]
    frames = [box_around(boxes) for boxes in grids]
    for boxes, frame in zip(grids, frames, strict=True):
        cells = _words_by_cell(words, boxes)
        if not cells:
            continue
        outer_boxes = boxes_at_left(cells, boxes, words, frames)
        outer_boxes += boxes_above(cells, boxes + outer_boxes, words, frames)
        outer_boxes += boxes_below(boxes + outer_boxes, words, frames)
        if outer_boxes:
            cells = _words_by_cell(words, boxes + outer_boxes)
        if _is_table(cells):
            table = FoundTable(_placed(cells), box_around([frame, *outer_boxes]))
            yield table
            own_words = table.words()
            words = [word for word in words if word not in own_words]


def _lines_between(boxes: list[Box]) -> tuple[list[float], list[float]]:
    """Return the xs and the ys of the boxes' sides, in order."""
    xs = {box.left for box in boxes} | {box.right for box in boxes}
    ys = {box.top for box in boxes} | {box.bottom for box in boxes}
    return sorted(xs), sorted(ys)


def _box_at(boxes: list[Box], xs: list[float], ys: list[float]) -> dict[tuple[int, int], Box]:
    """Return the box that covers each row and column between those lines."""
    box_at = {}
    for box in sorted(boxes):  # of two that overlap, the inner one comes later and wins
        for row in range(bisect(ys, box.top), bisect(ys, box.bottom)):
            for column in range(bisect(xs, box.left), bisect(xs, box.right)):
                box_at[row, column] = box
    return box_at


def _holes(boxes: list[Box]) -> list[Box]:
    """Return a box for each stretch of a grid's row that lacks a rule on some side."""
    xs, ys = _lines_between(boxes)
    whole = box_around(boxes).area
    missing = whole - sum(box.area for box in boxes)
    if not 1 < missing < _MOST_HOLES * whole:
        return []
    box_at = _box_at(boxes, xs, ys)
    holes = []
    for row in range(1, len(ys)):
        empty_columns = [column for column in range(1, len(xs)) if (row, column) not in box_at]
        for stretch in group_neighbours(empty_columns, lambda column, following: following == column + 1):
            holes.append(Box(xs[stretch[0] - 1], ys[row - 1], xs[stretch[-1]], ys[row]))
    return holes


def _words_by_cell(words: list[Word], cell_boxes: list[Box]) -> _WordsByCell:
    """Return the words whose centres are in each cell of a grid. Empty cells are left out."""
    xs, ys = _lines_between(cell_boxes)
    cell_at = _box_at(cell_boxes, xs, ys)
    cells = defaultdict(list)
    for word in words:
        if word.bottom < ys[0] or word.top > ys[-1]:
            continue
        row = bisect(ys, word.middle)
        column = bisect(xs, word.centre)
        if (row, column) in cell_at and word.text:
            cells[cell_at[row, column]].append(word)
    return cells


def _is_table(cells: _WordsByCell) -> bool:
    """Return whether the cells are a table, and not a frame or a table with only some columns ruled."""
    row_count = len({box.top for box in cells})
    return row_count >= 2 and len(cells) >= row_count + 2 and not hides_columns(cells.values())


def _placed(cells: _WordsByCell) -> Cells:
    """Return the cells by row and column. One that covers several of those is given once, with its span."""
    cells = _with_a_row_per_line(cells)
    lefts = sorted({box.left for box in cells})
    tops = sorted({box.top for box in cells})
    placed: Cells = {}
    for box, words in cells.items():
        row = bisect(tops, box.top)
        column = bisect(lefts, box.left)
        down = max(bisect_left(tops, box.bottom) - row + 1, 1)
        across = max(bisect(lefts, box.right - _INSIDE) - column + 1, 1)
        parts = {(row, column): WordCell(words, across, down)}
        if across * down > 1:
            parts = _unmerged(words, lefts, tops) or parts
        for at, part in parts.items():
            if at in placed:  # where two grids cross
                part = WordCell(placed[at].words + part.words)
            placed[at] = part
    return placed


def _with_a_row_per_line(cells: _WordsByCell) -> _WordsByCell:
    """Where most cells between two rules hold stacked numbers, give each line of theirs its own cells."""
    bands: dict[float, _WordsByCell] = defaultdict(dict)
    for box, words in cells.items():
        bands[box.top][box] = words
    split: _WordsByCell = {}
    for top, band in bands.items():
        if sum(map(has_stacked_values, band.values())) < len(band) / 2:
            split |= band
            continue
        lines = lines_of(chain.from_iterable(band.values()))
        tops = [top]
        for upper, lower in pairwise(lines):
            between = (upper[0].middle + lower[0].middle) / 2
            # A tall cell's line may be in a row that the rules make further down.
            ruled_tops = [y for y in bands if upper[0].middle < y < lower[0].middle]
            tops.append(max(ruled_tops, default=between))
        top_of: dict[Word, float] = {}
        for line, line_top in zip(lines, tops, strict=True):
            top_of |= dict.fromkeys(line, line_top)
        for box, words in band.items():
            for word in words:
                split.setdefault(box._replace(top=top_of[word], bottom=top_of[word]), []).append(word)
    return split


def _unmerged(words: list[Word], lefts: list[float], tops: list[float]) -> Cells:
    """Return the several cells that a wide or tall box holds, if it has numbers in several rows or columns.

    Such a box is no merged cell. Only the rules inside it were left out.
    """
    parts: Cells = {}
    for line in group_neighbours(words, Word.is_level):
        for phrase in group_neighbours(line, _in_one_phrase):
            centre = (phrase[0].left + phrase[-1].right) / 2
            x = centre if looks_like_value(join_text(phrase)) else phrase[0].centre
            at = (bisect(tops, phrase[0].middle), bisect(lefts, x))
            parts.setdefault(at, WordCell([])).words.extend(phrase)
    texts = [join_text(part.words) for part in parts.values()]
    numbers = [text for text in texts if looks_like_value(text) and not text.startswith("(")]
    return parts if len(numbers) > 1 else {}


def _in_one_phrase(word: Word, following: Word) -> bool:
    return following.left - word.right < following.height and not are_two_numbers(word, following)
