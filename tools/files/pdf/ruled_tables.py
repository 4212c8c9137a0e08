"""Find the tables on a PDF page that are drawn with ruled lines. pdfplumber finds where those cross."""

from bisect import bisect, bisect_left
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, pairwise, product
from typing import Any

from tools.files.grid.values import looks_like_value
from tools.files.pdf.cells import (
    Cells,
    FoundTable,
    WordCell,
    are_two_numbers,
    has_stacked_values,
    hides_columns,
)
from tools.files.pdf.words import Box, Word, group_neighbours, join_text, lines_of

_Edge = dict[str, Any]
"""A ruled line in pdfplumber's form. It runs from `x0` and `top` to `x1` and `bottom`."""
_WordsByCell = dict[Box, list[Word]]

_NEAR = 3  # points; lines that are this close count as touching
_MAX_CROSSINGS = 3000  # a larger grid is read as if unruled
_MAX_PAIRS_OF_EDGES = 20 * _MAX_CROSSINGS
_INSIDE = 1  # points from a cell's side, where the next cell starts


def ruled_tables(words: list[Word], rules: list[Box]) -> Iterator[FoundTable]:
    """Yield the tables that the rules make of the words. No word is in two."""
    if not words:
        return
    for cell_boxes in _grids(rules):
        cells = _words_by_cell(words, cell_boxes)
        if _is_table(cells):
            lefts, tops, rights, bottoms = zip(*cell_boxes, strict=True)
            table = FoundTable(_placed(cells), Box(min(lefts), min(tops), max(rights), max(bottoms)))
            yield table
            own_words = table.words()
            words = [word for word in words if word not in own_words]


def _grids(rules: list[Box]) -> list[list[Box]]:
    """Return the cells of each grid that the rules make."""
    horizontal_count = sum(_is_horizontal(rule) for rule in rules)
    if horizontal_count < 2 or horizontal_count == len(rules):
        return []
    from pdfplumber.table import cells_to_tables, edges_to_intersections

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
    for cells in cells_to_tables(list(_cells_between(crossings))):
        grids.append([Box(*cell) for cell in cells])
    return grids


def _cells_between(crossings: dict[tuple[float, float], Any]) -> Iterator[Box]:
    """Yield the smallest ruled box below and to the right of each crossing. pdfplumber's own way is slower."""
    vertical_at = {point: id(edges["v"][0]) for point, edges in crossings.items()}
    horizontal_at = {point: id(edges["h"][0]) for point, edges in crossings.items()}
    ys_along = defaultdict(list)
    xs_along = defaultdict(list)
    points = sorted(crossings)
    for x, y in points:
        ys_along[vertical_at[x, y]].append(y)
        xs_along[horizontal_at[x, y]].append(x)

    for left, top in points:
        ys = ys_along[vertical_at[left, top]]
        xs = xs_along[horizontal_at[left, top]]
        for bottom, right in product(ys[bisect(ys, top) :], xs[bisect(xs, left) :]):
            has_right_side = vertical_at.get((right, bottom)) == vertical_at[right, top]
            if has_right_side and horizontal_at[right, bottom] == horizontal_at[left, bottom]:
                yield Box(left, top, right, bottom)
                break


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

    Many tables have no frame, and only a cell that has four sides is found.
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
        top_of = {}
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
