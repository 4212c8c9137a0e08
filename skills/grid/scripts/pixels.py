"""Measures a picture: the cells of a grid, and the shapes and axes of a chart."""

import math
import string
from collections.abc import Callable, Sequence
from typing import Any

import numpy
from PIL import Image, ImageColor, ImageOps
from scipy import ndimage

Pixels = numpy.ndarray[Any, Any]

_SAME_COLOUR = 40  # the largest difference in red, green or blue, which allows for JPEG's noise
_CELL_MARGIN = 0.15  # keeps lines and edge labels out
_LEAST_MARKED = 0.02
_DARK = 140
_TICK_PIXELS = 3


def cell_map(file: str, rows: int, columns: int, box: Sequence[float] = (0, 0, 1, 1)) -> str:
    """Return a letter for each cell's background colour, with * if something is drawn in the cell."""
    pixels = _load(file)
    height, width, _ = pixels.shape
    left, top, right, bottom = box
    if max(box) <= 1:  # shares of the picture, and not pixels
        left, top, right, bottom = left * width, top * height, right * width, bottom * height
    xs = numpy.linspace(left, right, columns + 1)
    ys = numpy.linspace(top, bottom, rows + 1)
    palette: list[Pixels] = []
    lines = []
    for row in range(rows):
        labels = []
        for column in range(columns):
            cell = pixels[_inner(ys[row], ys[row + 1]), _inner(xs[column], xs[column + 1])]
            labels.append(_label(cell, palette))
        lines.append(" ".join(labels))
    legend = [f"{_letter(number)}={_hex(colour)}" for number, colour in enumerate(palette)]
    return "\n".join([*lines, f"{' '.join(legend)}; * is not empty"])


def colours(file: str, most: int = 8) -> dict[str, str]:
    """Return the commonest colours, each with its share of the picture."""
    pixels = _load(file)
    picture = Image.fromarray(pixels.astype("uint8"))
    area = picture.width * picture.height
    counted: Any = picture.getcolors(area)
    shares = {}
    for count, colour in sorted(counted, reverse=True)[:most]:
        shares[_hex(colour)] = f"{count / area:.1%}"
    return shares


def shapes(file: str, colour: str, least_pixels: int = 12) -> list[dict[str, float]]:
    """Return the edges and the centre of each patch of a colour, from left to right."""
    matches = _is_like(_load(file), numpy.array(ImageColor.getrgb(colour)[:3]))
    numbered, _ = ndimage.label(matches)
    found = []
    for number, (ys, xs) in enumerate(ndimage.find_objects(numbered), 1):
        if (numbered[ys, xs] == number).sum() >= least_pixels:
            edges = {"left": xs.start, "right": xs.stop, "top": ys.start, "bottom": ys.stop}
            found.append({"x": (xs.start + xs.stop) / 2, "y": (ys.start + ys.stop) / 2, **edges})
    return sorted(found, key=lambda shape: shape["x"])


def ticks(file: str, which: str) -> list[float]:
    """Return where the marks are on the "y" axis, top to bottom, or on the "x" axis, left to right.

    A chart with no such marks gives its grid lines instead.
    """
    grey = _load(file).mean(axis=2)
    if which == "x":  # turned so that this axis is at the left too
        grey = grey[::-1].T
    found = _marks_beside_axis(grey < _DARK)
    if len(found) < 2:
        found = _grid_lines(grey)
    if len(found) < 2:
        raise ValueError("No ticks or grid lines were found. Zoom in with look(box=...), and read it by eye.")
    return found


def axis(
    pixel: float, value: float, other_pixel: float, other_value: float, log: bool = False
) -> Callable[[float], float]:
    """Return a function from a pixel to the value there, given two places whose values are known."""

    def value_at(place: float) -> float:
        share = (place - pixel) / (other_pixel - pixel)
        if log:
            return value * math.pow(other_value / value, share)
        return value + (other_value - value) * share

    return value_at


def _load(file: str) -> Pixels:
    """Return a picture's pixels, upright and on white."""
    with Image.open(file) as stored:
        picture = ImageOps.exif_transpose(stored).convert("RGBA")
    white = Image.new("RGBA", picture.size, "white")
    return numpy.asarray(Image.alpha_composite(white, picture).convert("RGB"), dtype="int16")


def _inner(start: float, end: float) -> slice:
    margin = (end - start) * _CELL_MARGIN
    return slice(int(start + margin), math.ceil(end - margin))


def _label(cell: Pixels, palette: list[Pixels]) -> str:
    """Return a cell's letter and mark. A new background colour is added to the palette."""
    rim = numpy.concatenate([cell[0], cell[-1], cell[:, 0], cell[:, -1]])
    background = numpy.median(rim, axis=0)
    if not any(_is_like(background, known) for known in palette):
        palette.append(background)
    number = next(number for number, known in enumerate(palette) if _is_like(background, known))
    is_marked = 1 - _is_like(cell, background).mean() > _LEAST_MARKED
    return _letter(number) + ("*" if is_marked else " ")


def _letter(number: int) -> str:
    if number < len(string.ascii_letters):
        return string.ascii_letters[number]
    return str(number)


def _is_like(pixels: Pixels, colour: Pixels) -> Any:
    return numpy.abs(pixels - colour).max(axis=-1) <= _SAME_COLOUR


def _hex(colour: Any) -> str:
    return "#" + "".join(f"{int(part):02x}" for part in colour)


def _marks_beside_axis(is_dark: Pixels) -> list[float]:
    """Return the rows of the short lines that touch the leftmost long upright line."""
    long_lines = numpy.flatnonzero(is_dark.mean(axis=0) > 0.5)
    if not long_lines.size or long_lines[0] < _TICK_PIXELS:
        return []
    column = long_lines[0]
    pieces, _ = ndimage.label(is_dark[:, column])
    longest_piece = numpy.bincount(pieces)[1:].argmax() + 1  # the others are parts of labels
    beside = is_dark[:, column - _TICK_PIXELS + 1 : column]
    return _middles(beside.all(axis=1) & (pieces == longest_piece))


def _grid_lines(grey: Pixels) -> list[float]:
    """Return the rows that differ, over much of their length, from those a little above and below."""
    above = numpy.abs(grey - numpy.roll(grey, _TICK_PIXELS, axis=0))
    below = numpy.abs(grey - numpy.roll(grey, -_TICK_PIXELS, axis=0))
    stands_out = numpy.minimum(above, below) > 12
    longest = stands_out.mean(axis=1)
    return _middles(longest > 0.25)


def _middles(is_set: Pixels) -> list[float]:
    """Return the middle of each run of true values."""
    numbered, _ = ndimage.label(is_set)
    return [(run.start + run.stop) / 2 for (run,) in ndimage.find_objects(numbered)]
