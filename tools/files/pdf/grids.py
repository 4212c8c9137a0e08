"""Find the tables on a PDF page that are drawn with ruled lines. pdfplumber finds their cells."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise, product
from typing import Any

from tools.files.pdf.words import Box, Word, join, lines_of, runs
from tools.files.table import Table
from tools.files.values import looks_like_value

_NEAR = 3
_MAX_CROSSINGS = 3000  # pdfplumber's time grows with their square; a larger grid is read as if unruled
_LABEL_WORDS = 12  # a cell that spans several rows is repeated in each, unless it is longer than this


def with_tables(words: list[Word], rules: list[Box]) -> list[Word]:
    """Return the words, with those of each ruled table replaced by one `Word` that holds the table."""
    for boxes in _grids(rules) if words else ():
        xs, ys = (sorted({box[i] for box in boxes for i in sides}) for sides in ((0, 2), (1, 3)))
        owners: dict[tuple[int, ...], Box] = {}  # by row and column; of two that overlap, the inner wins
        for box in sorted(boxes):
            rows, columns = (range(*(bisect(at, x) for x in box[i::2])) for i, at in ((1, ys), (0, xs)))
            owners |= dict.fromkeys(product(rows, columns), box)
        cells = defaultdict(list)
        for word in words:
            place = bisect(ys, (word.top + word.bottom) / 2), bisect(xs, (word.left + word.right) / 2)
            if place in owners and word.text:
                cells[owners[place]].append(word)
        if _is_table(cells):
            inside = {word for cell in cells.values() for word in cell}
            table = Word("", xs[0], ys[0], xs[-1], ys[-1], table=Table([*_rows(cells)]))
            words = [*dict.fromkeys(table if word in inside else word for word in words)]
    return words


def _grids(rules: list[Box]) -> Any:
    """Return the cells of each grid that the rules make."""
    level = sum(right - left > bottom - top for left, top, right, bottom in rules)
    if level < 2 or level == len(rules):
        return []
    from pdfplumber import table

    edges = table.merge_edges([_edge(*rule) for rule in rules], _NEAR, _NEAR, _NEAR, _NEAR)
    across, down = ([edge for edge in edges if edge["orientation"] == way] for way in "hv")
    if len(across) * len(down) > 20 * _MAX_CROSSINGS:
        return []
    for rule in down:  # close the sides of a table that has no frame
        x, top, bottom = rule["x0"], rule["top"], rule["bottom"]
        crossing = (edge for edge in across if edge["x0"] - _NEAR < x < edge["x1"] + _NEAR)
        if met := [edge for edge in crossing if top - _NEAR < edge["top"] < bottom + _NEAR]:
            left, right = min(edge["x0"] for edge in met), max(edge["x1"] for edge in met)
            open_ends = [y for y in (top, bottom) if all(abs(edge["top"] - y) > _NEAR for edge in met)]
            edges += [_edge(left, y, right, y) for y in open_ends]
            edges += [_edge(side, top, side, bottom) for side in (left, right)]
    points = table.edges_to_intersections(table.merge_edges(edges, *[_NEAR] * 4), _NEAR, _NEAR)
    return table.cells_to_tables(table.intersections_to_cells(points)) if len(points) < _MAX_CROSSINGS else []


def _edge(x0: float, top: float, x1: float, bottom: float) -> dict[str, Any]:
    """Return a rule in pdfplumber's form."""
    way, x1, bottom = ("h", x1, top) if x1 - x0 > bottom - top else ("v", x0, bottom)
    size = {"width": x1 - x0, "height": bottom - top}
    return {"x0": x0, "top": top, "x1": x1, "bottom": bottom, "orientation": way, **size}


def _is_table(cells: dict[Box, list[Word]]) -> bool:
    """Return whether the cells are a table, and not a frame or a table with only some columns ruled."""
    lines = [line for words in cells.values() for line in runs(words, Word.is_level)]
    pairs = (pair for line in lines for pair in pairwise(line))
    gapped = sum(b.left - a.right > b.height and looks_like_value(b.text) for a, b in pairs)
    return 1 < len({box[1] for box in cells}) < len(cells) - 1 and gapped < len(lines) / 10


def _rows(cells: dict[Box, list[Word]]) -> Iterator[list[str]]:
    """Yield the rows. Where numbers are stacked between two rules, each line is a row."""
    lefts, tops = (sorted({box[side] for box in cells}) for side in (0, 1))
    titles = {box for box in cells if box[0] == lefts[0] and box[2] > lefts[-1]}
    labels = {box: words for box, words in cells.items() if len(words) <= _LABEL_WORDS and box not in titles}
    for top in tops:
        band = {box: words for box, words in cells.items() if box[1] == top}
        above = {box: words for box, words in labels.items() if box[1] < top < box[3]}
        texts = [[join(line).text for line in runs(words, Word.is_level)] for words in band.values()]
        stacked = sum(sum(map(looks_like_value, lines)) > 1 for lines in texts)
        words = [word for cell in band.values() for word in cell]
        for line in map(set, lines_of(words) if stacked >= len(band) / 2 else [words]):
            row = [""] * len(lefts)
            for box, cell in (above | band).items():
                text = " ".join(word.text for word in cell if word in line or box in above)
                for index in range(lefts.index(box[0]), bisect(lefts, box[2] - 1)):
                    row[index] = text.replace("~~ ~~", " ")
            yield row
