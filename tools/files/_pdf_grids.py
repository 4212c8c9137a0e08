"""Tables that are drawn with ruled lines."""

import bisect
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tools.files._pdf_lines import lines_of, phrases_of, text_of
from tools.files._pdf_marks import Box, Word
from tools.files._table import Table
from tools.files._values import looks_like_value

_SLACK = 3.0
_MAX_RULES = 1000

Rules = dict[float, list[list[float]]]
"""The stretches that are drawn, by their position across."""


class _Area(NamedTuple):
    """A cell, by the numbers of the rules around it."""

    top: int
    bottom: int
    left: int
    right: int


def ruled_tables(words: list[Word], rules: list[Box]) -> tuple[list[tuple[Word, Table]], list[Word]]:
    """Each table with an empty word that covers its place, and the words that are in no table."""
    level = _joined([((t + b) / 2, x1, x2) for x1, t, x2, b in rules if x2 - x1 > b - t])
    upright = _joined([((x1 + x2) / 2, t, b) for x1, t, x2, b in rules if x2 - x1 <= b - t])
    found = []
    for across, down in _grids(level, upright) if max(len(level), len(upright)) < _MAX_RULES else ():
        xs, ys = _edges(down, across), _edges(across, down)
        inside = [word for word in words if xs[0] < word.x < xs[-1] and ys[0] < word.y < ys[-1]]
        cells = defaultdict(list)
        for word in inside:
            cells[_Area(*_between(ys, across, word.y, word.x), *_between(xs, down, word.x, word.y))].append(
                word
            )
        if _is_table(cells):
            place = Word("", xs[0], ys[0], xs[-1], ys[-1], min(word.order for word in inside))
            found.append((place, Table(list(_rows(cells)))))
            taken = set(map(id, inside))
            words = [word for word in words if id(word) not in taken]
    return found, words


def _joined(strokes: list[tuple[float, float, float]]) -> Rules:
    near: Rules = {}
    position = float("-inf")
    for at, start, end in sorted(strokes):
        position = at if at - position > _SLACK else position
        near.setdefault(position, []).append([start, end])
    for position, stretches in near.items():
        whole = near[position] = []
        for start, end in sorted(stretches):
            if whole and start - whole[-1][1] <= _SLACK:
                whole[-1][1] = max(whole[-1][1], end)
            else:
                whole.append([start, end])
    return near


def _grids(level: Rules, upright: Rules) -> Iterator[tuple[Rules, Rules]]:
    """The groups of rules that touch each other."""
    loose = [[(at, *span) for at, spans in rules.items() for span in spans] for rules in (level, upright)]
    while loose[1]:
        grid: tuple[Rules, Rules] = ({}, {})
        waiting = [(1, loose[1].pop())]
        while waiting:
            way, (at, start, end) = waiting.pop()
            grid[way].setdefault(at, []).append([start, end])
            apart = []
            for other in loose[1 - way]:
                if (
                    start - _SLACK <= other[0] <= end + _SLACK
                    and other[1] - _SLACK <= at <= other[2] + _SLACK
                ):
                    waiting.append((1 - way, other))
                else:
                    apart.append(other)
            loose[1 - way] = apart
        if grid[0]:
            yield grid


def _edges(rules: Rules, crossing: Rules) -> list[float]:
    """Where the rules stand, and where the table ends on a side that has no rule."""
    ends = [end for spans in crossing.values() for span in spans for end in span]
    edges = sorted(rules)
    before, after = min(ends) < edges[0] - 2 * _SLACK, max(ends) > edges[-1] + 2 * _SLACK
    return [min(ends)] * before + edges + [max(ends)] * after


def _between(edges: list[float], rules: Rules, at: float, along: float) -> tuple[int, int]:
    """The nearest edges on either side of a point that are really drawn beside it."""

    def drawn(index: int) -> bool:
        return any(start <= along <= end for start, end in rules.get(edges[index], []))

    after = bisect.bisect(edges, at)
    return next(filter(drawn, range(after - 1, 0, -1)), 0), next(
        filter(drawn, range(after, len(edges))), len(edges) - 1
    )


def _is_table(cells: dict[_Area, list[Word]]) -> bool:
    """Not a frame, and not a table with only some of its columns ruled, whose gaps tell more."""
    tops = [area.top for area in cells]
    lines = [line for words in cells.values() for line in lines_of(words)]
    parted = sum(
        len(phrases := phrases_of(line)) > 1 and looks_like_value(phrases[-1].text) for line in lines
    )
    return len(set(tops)) > 1 and len(tops) - len(set(tops)) > 1 and parted < len(lines) / 5


def _rows(cells: dict[_Area, list[Word]]) -> Iterator[list[str]]:
    lefts, tops = sorted({area.left for area in cells}), sorted({area.top for area in cells})
    for top in tops:
        band = {area: words for area, words in cells.items() if area.top <= top < area.bottom}
        own = {id(w): area for area, words in band.items() if area.top == top for w in words}
        rows: list[dict[_Area, str]] = []
        for line in lines_of(word for words in band.values() for word in words if id(word) in own):
            parts = defaultdict(list)
            for word in line:
                parts[own[id(word)]].append(word)
            texts = {area: text_of(words) for area, words in parts.items()}
            # Rules are often drawn only every few rows, or only under the header.
            numbers = rows and sum(
                looks_like_value(t) and looks_like_value(rows[-1].get(a)) for a, t in texts.items()
            )
            body = len(tops) == 2 and top == tops[1] and len(texts) == len(band)
            if not rows or body or (numbers and len(texts) > max(1, len(band) / 2)):
                rows.append({})
            for area, text in texts.items():
                rows[-1][area] = f"{rows[-1].get(area, '')} {text}".strip()
        above = {a: " ".join(map(text_of, lines_of(words))) for a, words in band.items() if a.top < top}
        for row in rows:
            yield [
                next((t for a, t in (row | above).items() if a.left <= left < a.right), "") for left in lefts
            ]
