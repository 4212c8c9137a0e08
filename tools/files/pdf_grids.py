"""Find the tables on a PDF page that are drawn with ruled lines."""

import bisect
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tools.files.table import Table
from tools.files.values import looks_like_value
from tools.files.words import Box, Word, lines_of, phrases_of, text_of

_TOLERANCE = 3.0
_MAX_RULES = 1000
_LABEL_WORDS = 12  # a cell beside several rows is repeated in each, unless it is longer than this

Rules = dict[float, list[list[float]]]
"""Parallel ruled lines: for each position, the start and end of every stroke on it."""


class _Area(NamedTuple):
    """A cell, given by the indexes of the rules around it."""

    top: int
    bottom: int
    left: int
    right: int

    def meets(self, other: "_Area") -> bool:
        """Return whether the two cells have a column in common."""
        return self.left < other.right and other.left < self.right


def ruled_tables(words: list[Word], rules: list[Box]) -> tuple[list[tuple[Word, Table]], list[Word]]:
    """Return each table with an empty word that covers its area, and the words outside the tables."""
    horizontal = _merge_strokes([((t + b) / 2, x1, x2) for x1, t, x2, b in rules if x2 - x1 > b - t])
    vertical = _merge_strokes([((x1 + x2) / 2, t, b) for x1, t, x2, b in rules if x2 - x1 <= b - t])
    found = []
    for across, down in (
        _grids(horizontal, vertical) if max(len(horizontal), len(vertical)) < _MAX_RULES else ()
    ):
        xs, ys = _edges(down, across), _edges(across, down)
        inside = [word for word in words if xs[0] < word.x < xs[-1] and ys[0] < word.y < ys[-1]]
        cells = defaultdict(list)
        for word in inside:
            top, bottom = _enclosing_edges(ys, across, word.y, word.x)
            left, right = _enclosing_edges(xs, down, word.x, word.y)
            cells[_Area(top, bottom, left, right)].append(word)
        if _is_table(cells):
            place = Word("", xs[0], ys[0], xs[-1], ys[-1], min(word.order for word in inside))
            found.append((place, Table(list(_rows(_trim_tall_cells(cells))))))
            taken = set(map(id, inside))
            words = [word for word in words if id(word) not in taken]
    return found, words


def _merge_strokes(strokes: list[tuple[float, float, float]]) -> Rules:
    """Join strokes that lie on one line and touch. Each is a position, a start and an end."""
    near: Rules = {}
    position = float("-inf")
    for at, start, end in sorted(strokes):
        position = at if at - position > _TOLERANCE else position
        near.setdefault(position, []).append([start, end])
    for position, stretches in near.items():
        whole = near[position] = []
        for start, end in sorted(stretches):
            if whole and start - whole[-1][1] <= _TOLERANCE:
                whole[-1][1] = max(whole[-1][1], end)
            else:
                whole.append([start, end])
    return near


def _grids(horizontal: Rules, vertical: Rules) -> Iterator[tuple[Rules, Rules]]:
    """Yield each group of horizontal and vertical rules that touch each other."""
    loose = [
        [(at, *span) for at, spans in rules.items() for span in spans] for rules in (horizontal, vertical)
    ]
    while loose[1]:
        grid: tuple[Rules, Rules] = ({}, {})
        waiting = [(1, loose[1].pop())]
        while waiting:
            way, (at, start, end) = waiting.pop()
            grid[way].setdefault(at, []).append([start, end])
            apart = []
            for other in loose[1 - way]:
                other_at, other_start, other_end = other
                if _reaches(start, end, other_at) and _reaches(other_start, other_end, at):
                    waiting.append((1 - way, other))
                else:
                    apart.append(other)
            loose[1 - way] = apart
        if grid[0]:
            yield grid


def _reaches(start: float, end: float, position: float) -> bool:
    return start - _TOLERANCE <= position <= end + _TOLERANCE


def _edges(rules: Rules, crossing: Rules) -> list[float]:
    """Return the positions of the rules, and of the table's ends where they have no rule."""
    ends = [end for spans in crossing.values() for span in spans for end in span]
    edges = sorted(rules)
    before = [min(ends)] if min(ends) < edges[0] - 2 * _TOLERANCE else []
    after = [max(ends)] if max(ends) > edges[-1] + 2 * _TOLERANCE else []
    return before + edges + after


def _enclosing_edges(edges: list[float], rules: Rules, at: float, along: float) -> tuple[int, int]:
    """Return the indexes of the nearest drawn edges on both sides of a point."""

    def drawn(index: int) -> bool:
        return any(start <= along <= end for start, end in rules.get(edges[index], []))

    after = bisect.bisect(edges, at)
    first = next(filter(drawn, range(after - 1, 0, -1)), 0)
    last = next(filter(drawn, range(after, len(edges))), len(edges) - 1)
    return first, last


def _is_table(cells: dict[_Area, list[Word]]) -> bool:
    """Return whether the cells are a fully ruled table, and not a frame or a partly ruled table."""
    tops = [area.top for area in cells]
    lines = [line for words in cells.values() for line in lines_of(words)]
    gapped = [phrases_of(line) for line in lines]
    with_gaps = sum(len(phrases) > 1 and any(c.isdigit() for c in phrases[-1].text) for phrases in gapped)
    return len(set(tops)) > 1 and len(tops) - len(set(tops)) > 1 and with_gaps < len(lines) / 10


def _trim_tall_cells(cells: dict[_Area, list[Word]]) -> dict[_Area, list[Word]]:
    """Shorten each tall cell that reaches up into a wider cell where a rule is missing."""
    wide = [area for area in cells if area.right - area.left > 1]
    trimmed: dict[_Area, list[Word]] = defaultdict(list)
    for area, words in cells.items():
        over = [other.bottom for other in wide if area.top < other.bottom < area.bottom and other.meets(area)]
        trimmed[area._replace(top=max(over, default=area.top))] += words
    return trimmed


def _rows(cells: dict[_Area, list[Word]]) -> Iterator[list[str]]:
    lefts, tops = sorted({area.left for area in cells}), sorted({area.top for area in cells})
    for top in tops:
        band = {area: words for area, words in cells.items() if area.top == top}
        above = {
            area: " ".join(map(text_of, lines_of(words)))
            for area, words in cells.items()
            if area.top < top < area.bottom and len(words) <= _LABEL_WORDS
        }
        for row in _band_rows(band, is_body=tops[1:] == [top]):
            texts = (above | row).items()
            yield [" ".join(text for area, text in texts if area.left <= left < area.right) for left in lefts]


def _band_rows(band: dict[_Area, list[Word]], is_body: bool) -> list[dict[_Area, str]]:
    """Return the rows between two horizontal rules. There are several if not every row is ruled."""
    owners = {id(word): area for area, words in band.items() for word in words}
    rows: list[dict[_Area, str]] = []
    for line in lines_of(word for words in band.values() for word in words):
        parts = defaultdict(list)
        for word in line:
            parts[owners[id(word)]].append(word)
        texts = {area: text_of(words) for area, words in parts.items()}
        row = rows[-1] if rows else {}
        numbers = any(looks_like_value(text) and looks_like_value(row.get(a)) for a, text in texts.items())
        if (
            not row
            or (is_body and len(texts) == len(band))
            or (numbers and len(texts) > max(1, len(band) / 2))
            or any(area != other and area.meets(other) for area in texts for other in row)
        ):
            rows.append(row := {})
        for area, text in texts.items():
            row[area] = f"{row.get(area, '')} {text}".strip()
    return rows
