"""Find the boxes that a PDF page's ruled lines make. pdfplumber finds where the lines cross."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import Any

from tools.files.pdf.words import Box

_Edge = dict[str, Any]
"""A ruled line in pdfplumber's form. It runs from `x0` and `top` to `x1` and `bottom`."""

_NEAR = 3  # points; lines that are this close count as touching
_MAX_CROSSINGS = 3000  # a larger grid is read as if unruled
_MAX_PAIRS_OF_EDGES = 20 * _MAX_CROSSINGS


def ruled_grids(rules: list[Box]) -> list[list[Box]]:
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
    """Yield the smallest ruled box below and to the right of each crossing. pdfplumber's is far slower."""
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
