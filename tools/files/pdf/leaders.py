"""Find the rows of dots that lead from a label to its number. They part two cells, and are no text."""

import re
import statistics
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from tools.files.pdf.runs import Characters
from tools.files.pdf.words import Box, Word, group_neighbours

_DOTS = re.compile(r"[.·․…](?: {0,2}[.·․…])+")  # two or more, with or without spaces
_LONG_DOTS = re.compile(r" ?(?:[.·․…] ?){6,}")
_FEWEST_DOTS = 6  # fewer may be an ellipsis, or stand for a missing value
_WIDEST_STEP = 6  # from one dot to the next, in their widths
_FURTHEST_FELLOW = 100  # points from a short leader up or down to a long one
# In steps from one dot to the next
_UNEVEN = 0.3
_SAME_EDGE = 0.6


class Leader(NamedTuple):
    """A row of dots, by the indexes of its characters."""

    start: int
    end: int
    last_dot: Box
    step: float
    """From one dot to the next, in points."""


def find_leaders(text: str, characters: Characters) -> list[Leader]:
    """Return a page's leaders. A short row of dots counts if it ends where a long one near it does."""
    matches = list(_DOTS.finditer(text))
    if not any(_is_long(match[0]) for match in matches):
        return []
    rows = []
    for match in matches:
        rows += _even_rows(match, characters)
    long_rows = [row for row in rows if _is_long(text[row.start : row.end])]
    short_rows = [row for row in rows if not _is_long(text[row.start : row.end])]
    return long_rows + [row for row in short_rows if any(_end_alike(row, other) for other in long_rows)]


def split_at_leader(phrase: Word) -> list[Word]:
    """Return the parts of an OCR phrase on either side of its leader. Their widths are estimates."""
    leader = _LONG_DOTS.search(phrase.text)
    if not leader:
        return [phrase]
    character_width = phrase.width / len(phrase.text)
    rest_left = phrase.left + leader.end() * character_width
    label = replace(phrase, text=phrase.text[: leader.start()], right=rest_left - character_width)
    rest = replace(phrase, text=phrase.text[leader.end() :], left=rest_left, follows_leader=True)
    return [part for part in (label, rest) if part.text]


def _is_long(dots: str) -> bool:
    return len(dots) - dots.count(" ") + 2 * dots.count("…") >= _FEWEST_DOTS


def _end_alike(short: Leader, long: Leader) -> bool:
    is_near = abs(short.last_dot.top - long.last_dot.top) < _FURTHEST_FELLOW
    return is_near and abs(short.last_dot.left - long.last_dot.left) <= _SAME_EDGE * long.step


def _even_rows(match: re.Match[str], characters: Characters) -> list[Leader]:
    """Return the stretches of some dots that are evenly spaced.

    That leaves out the points in `Inc. . . . .` and `.... .5`, and parts the cells in `..  ..  ..`.
    """
    dots = [index for index, character in enumerate(match[0], match.start()) if character != " "]
    first = characters.box(dots[0])
    last = characters.box(dots[-1])
    step = characters.box(dots[1]).left - first.left
    widest_step = _WIDEST_STEP * (first.right - first.left)
    if 0 < step < widest_step and abs(last.left - first.left - step * (len(dots) - 1)) < _UNEVEN * step:
        return [Leader(dots[0], dots[-1] + 1, last, step)]

    lefts = {index: characters.box(index).left for index in dots}
    step = statistics.median_low(lefts[following] - lefts[dot] for dot, following in pairwise(dots))

    def is_in_step(dot: int, following: int) -> bool:
        return step < widest_step and abs(lefts[following] - lefts[dot] - step) < _UNEVEN * step

    rows = group_neighbours(dots, is_in_step)
    return [Leader(row[0], row[-1] + 1, characters.box(row[-1]), step) for row in rows if len(row) > 1]
