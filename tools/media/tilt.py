"""Measure how crooked a scanned page is, from the boxes that OCR has put around its phrases.

A point is the complex number x + yj, which a multiplication turns around the origin.
"""

import cmath
import math
import statistics
from typing import Any, NamedTuple

import numpy as np

_LONG_LINE = 8  # in heights of the text
_LEVEL_TOLERANCE = 6  # two centres are level if they differ by at most the text's height divided by this
_MAX_CORRECTION_TENTHS = 30  # of a degree
# Scattered labels line up by chance, so a correction must give this many times the level pairs, plus a few.
_CLEAR_GAIN_FACTOR = 1.2
_CLEAR_GAIN_PAIRS = 2


class Corners(NamedTuple):
    """The box around one phrase."""

    top_left: complex
    top_right: complex
    bottom_right: complex
    bottom_left: complex


def page_tilt(boxes: list[Corners]) -> float:
    """Return the page's tilt in radians.

    Long lines show it directly. Boxes around short cells come back level whatever the tilt, so for those
    it is the angle that lines up most of their centres.
    """
    top_edges = sorted((box.top_right - box.top_left for box in boxes), key=abs)
    longer_half = top_edges[len(top_edges) // 2 :]
    tilt_of_edges = statistics.median(cmath.phase(edge) for edge in longer_half)

    text_height = statistics.median(abs(box.bottom_left - box.top_left) for box in boxes)
    usual_length = abs(longer_half[len(longer_half) // 2])
    if usual_length > _LONG_LINE * text_height:
        return tilt_of_edges
    return _tilt_of_centres(boxes, tilt_of_edges, text_height)


def straightened(box: Corners, tilt: float) -> list[complex]:
    """Return where a box's corners would be if the page were not tilted."""
    turn_back = cmath.rect(1, -tilt)
    return [corner * turn_back for corner in box]


def _tilt_of_centres(boxes: list[Corners], first_guess: float, text_height: float) -> float:
    """Return the angle near a guess that lines up most boxes, or the guess if none is clearly better."""
    centres = np.mean(boxes, axis=1)

    def level_pairs(tilt: float) -> int:
        return _count_level_pairs(centres, tilt, tolerance=text_height / _LEVEL_TOLERANCE)

    corrections = sorted(range(-_MAX_CORRECTION_TENTHS, _MAX_CORRECTION_TENTHS + 1), key=abs)
    candidates = [first_guess + math.radians(tenths / 10) for tenths in corrections]
    best = max(candidates, key=level_pairs)  # of several equally good ones, the smallest correction
    if level_pairs(best) > _CLEAR_GAIN_FACTOR * level_pairs(first_guess) + _CLEAR_GAIN_PAIRS:
        return best
    return first_guess


def _count_level_pairs(points: Any, tilt: float, tolerance: float) -> int:
    """Return how many pairs of points are on one line of a page with this tilt."""
    turned_back = points * np.exp(-1j * tilt)
    ys = np.sort(turned_back.imag)
    # For each point, the index after the last one that is level with it.
    line_ends = np.searchsorted(ys, ys + tolerance, side="right")
    level_followers = line_ends - np.arange(len(ys)) - 1
    return int(level_followers.sum())
