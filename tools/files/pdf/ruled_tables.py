"""Find the tables on a PDF page that are drawn with ruled lines. pdfplumber finds their cells."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Any

from tools.files.grid import Grid
from tools.files.grid.values import looks_like_value
from tools.files.pdf.words import Box, Word, group_neighbours, join_text, lines_of

_Edge = dict[str, Any]
"""A ruled line in pdfplumber's form. It runs from `x0` and `top` to `x1` and `bottom`."""
_WordsByCell = dict[Box, list[Word]]

_NEAR = 3  # points; lines that are this close count as touching
_MAX_CROSSINGS = 3000  # pdfplumber's time grows with their square; a larger grid is read as if unruled
_MAX_PAIRS_OF_EDGES = 20 * _MAX_CROSSINGS
_LABEL_WORDS = 12  # a cell that spans several rows is repeated in each, unless it is longer than this


def with_tables(words: list[Word], rules: list[Box]) -> list[Word]:
    """Return the words, with those of each ruled table replaced by one `Word` that holds the table."""
    if not words:
        return words
    for cell_boxes in _grids(rules):
        cells = _words_by_cell(words, cell_boxes)
        if _is_table(cells):
            table = _table_word(cells, cell_boxes)
            table_words = set(chain.from_iterable(cells.values()))
            words = _replaced(words, table_words, table)
    return words


def _table_word(cells: _WordsByCell, cell_boxes: list[Box]) -> Word:
    """Return the `Word` that holds a table, and covers its whole grid."""
    return Word(
        text="",
        left=min(box.left for box in cell_boxes),
        top=min(box.top for box in cell_boxes),
        right=max(box.right for box in cell_boxes),
        bottom=max(box.bottom for box in cell_boxes),
        table=Grid.from_texts(list(_rows(cells))),
    )


def _replaced(words: list[Word], table_words: set[Word], table: Word) -> list[Word]:
    """Return the words without the table's own, and with the table where the first of those was."""
    kept = []
    table_is_placed = False
    for word in words:
        if word not in table_words:
            kept.append(word)
        elif not table_is_placed:
            kept.append(table)
            table_is_placed = True
    return kept


def _grids(rules: list[Box]) -> list[list[Box]]:
    """Return the cells of each grid that the rules make."""
    horizontal_count = sum(_is_horizontal(rule) for rule in rules)
    if horizontal_count < 2 or horizontal_count == len(rules):
        return []
    from pdfplumber.table import cells_to_tables, edges_to_intersections, intersections_to_cells

    edges = _merged([_edge(rule) for rule in rules])
    horizontals = [edge for edge in edges if edge["orientation"] == "h"]
    verticals = [edge for edge in edges if edge["orientation"] == "v"]
    if len(horizontals) * len(verticals) > _MAX_PAIRS_OF_EDGES:
        return []
    for vertical in verticals:
        edges += _frame_around(vertical, horizontals)

    crossings = edges_to_intersections(_merged(edges), _NEAR, _NEAR)
    if len(crossings) >= _MAX_CROSSINGS:
        return []
    grids = []
    for cells in cells_to_tables(intersections_to_cells(crossings)):
        grids.append([Box(*cell) for cell in cells])
    return grids


def _is_horizontal(rule: Box) -> bool:
    return rule.right - rule.left > rule.bottom - rule.top


def _edge(rule: Box) -> _Edge:
    """Return a rule in pdfplumber's form, which has no thickness."""
    left, top, right, bottom = rule
    if _is_horizontal(rule):
        orientation = "h"
        bottom = top
    else:
        orientation = "v"
        right = left
    return {
        "orientation": orientation,
        "x0": left,
        "top": top,
        "x1": right,
        "bottom": bottom,
        "width": right - left,
        "height": bottom - top,
    }


def _merged(edges: list[_Edge]) -> list[_Edge]:
    """Return the edges, with those that nearly continue each other joined into one."""
    from pdfplumber.table import merge_edges

    return merge_edges(
        edges, snap_x_tolerance=_NEAR, snap_y_tolerance=_NEAR, join_x_tolerance=_NEAR, join_y_tolerance=_NEAR
    )


def _frame_around(vertical: _Edge, horizontals: list[_Edge]) -> list[_Edge]:
    """Return the edges that close the open sides of the grid that a vertical edge is in.

    Many tables have no frame, and pdfplumber only finds a cell that has four sides.
    """
    x = vertical["x0"]
    top = vertical["top"]
    bottom = vertical["bottom"]
    crossed = []
    for edge in horizontals:
        if edge["x0"] - _NEAR < x < edge["x1"] + _NEAR and top - _NEAR < edge["top"] < bottom + _NEAR:
            crossed.append(edge)
    if not crossed:
        return []

    left = min(edge["x0"] for edge in crossed)
    right = max(edge["x1"] for edge in crossed)
    frame = []
    for y in (top, bottom):
        is_open = all(abs(edge["top"] - y) > _NEAR for edge in crossed)
        if is_open:
            frame.append(_edge(Box(left, y, right, y)))
    for side in (left, right):
        frame.append(_edge(Box(side, top, side, bottom)))
    return frame


def _words_by_cell(words: list[Word], cell_boxes: list[Box]) -> _WordsByCell:
    """Return the words whose centres are in each cell of a grid. Empty cells are left out."""
    xs = sorted({box.left for box in cell_boxes} | {box.right for box in cell_boxes})
    ys = sorted({box.top for box in cell_boxes} | {box.bottom for box in cell_boxes})

    cell_at = {}
    for box in sorted(cell_boxes):  # of two that overlap, the inner one comes later and wins
        for row in range(bisect(ys, box.top), bisect(ys, box.bottom)):
            for column in range(bisect(xs, box.left), bisect(xs, box.right)):
                cell_at[row, column] = box

    cells = defaultdict(list)
    for word in words:
        row = bisect(ys, word.middle)
        column = bisect(xs, (word.left + word.right) / 2)
        if (row, column) in cell_at and word.text:
            cells[cell_at[row, column]].append(word)
    return cells


def _is_table(cells: _WordsByCell) -> bool:
    """Return whether the cells are a table, and not a frame or a table with only some columns ruled."""
    row_count = len({box.top for box in cells})
    if row_count < 2 or len(cells) < row_count + 2:
        return False

    # A value after a wide gap inside a cell belongs to a column that has no rule.
    line_count = 0
    unruled_values = 0
    for words in cells.values():
        for line in group_neighbours(words, Word.is_level):
            line_count += 1
            for word, following in pairwise(line):
                if following.left - word.right > following.height and looks_like_value(following.text):
                    unruled_values += 1
    return unruled_values < line_count / 10


def _rows(cells: _WordsByCell) -> Iterator[list[str]]:
    """Yield a table's rows of text. A cell that spans several columns is repeated in each."""
    column_lefts = sorted({box.left for box in cells})
    row_tops = sorted({box.top for box in cells})
    labels = _labels(cells, column_lefts)
    for top in row_tops:
        labels_from_above = {box: words for box, words in labels.items() if box.top < top < box.bottom}
        band = {box: words for box, words in cells.items() if box.top == top}
        for row_cells in _split_band(band):
            yield _row(labels_from_above | row_cells, column_lefts)


def _labels(cells: _WordsByCell, column_lefts: list[float]) -> _WordsByCell:
    """Return the cells to repeat in each row that they span: the short ones, except a table's title."""
    labels = {}
    for box, words in cells.items():
        is_title = box.left == column_lefts[0] and box.right > column_lefts[-1]
        if len(words) <= _LABEL_WORDS and not is_title:
            labels[box] = words
    return labels


def _split_band(band: _WordsByCell) -> Iterator[_WordsByCell]:
    """Yield the cells between two rules as one row or, if most hold stacked numbers, as a row a line."""
    stacked_count = sum(_has_stacked_values(words) for words in band.values())
    if stacked_count < len(band) / 2:
        yield band
        return
    for line in lines_of(chain.from_iterable(band.values())):
        on_line = set(line)
        row_cells = {}
        for box, words in band.items():
            row_cells[box] = [word for word in words if word in on_line]
        yield row_cells


def _has_stacked_values(words: list[Word]) -> bool:
    """Return whether several lines of a cell are each a value."""
    lines = group_neighbours(words, Word.is_level)
    return sum(looks_like_value(join_text(line)) for line in lines) > 1


def _row(cells: _WordsByCell, column_lefts: list[float]) -> list[str]:
    row = [""] * len(column_lefts)
    for box, words in cells.items():
        text = join_text(words)
        first_column = column_lefts.index(box.left)
        end_column = bisect(column_lefts, box.right - 1)  # the next column starts at the box's right side
        for column in range(first_column, end_column):
            row[column] = text
    return row
