"""Tell the common mathematical signs by their shapes, and whether a shape can be a given letter or digit.

Sizes are in ems: 1 is the size of the font.
"""

import ctypes
from itertools import chain, permutations
from typing import Any, NamedTuple

import pypdfium2.raw as raw

from tools.files.pdf.runs import Characters, Run
from tools.files.pdf.words import Box

_Outline = list[tuple[float, float]]


class _Picture(NamedTuple):
    sign: str
    fewest_parts: int
    squares: str
    """Five rows of five, from the top: `#` has ink, `.` has none, and `?` may have either."""


_PICTURES = [
    _Picture("÷", 3, ".?#?. .???. ##### .???. .?#?."),
    _Picture("+", 1, ".?#?. .?#?. ##### .?#?. .?#?."),
    _Picture("=", 2, "##### ????? ..... ????? #####"),
    _Picture("×", 1, "#?.?# ?#?#? .?#?. ?#?#? #?.?#"),
    _Picture("±", 1, "..#.. ##### ??#?? ..?.. #####"),
    _Picture("±", 1, "..#.. ??#?? ##### ..#.. #####"),
    _Picture("<", 1, "..??# ??#?? ##?.. ??#?? ..??#"),
    _Picture(">", 1, "#??.. ??#?? ..?## ??#?? #??.."),
    _Picture("≤", 2, "..??# #???. ??#?? ????# #####"),
    _Picture("≥", 2, "#??.. .???# ??#?? #???? #####"),
]
_BRACKETS = [
    _Picture("(", 1, ".??#? ???.. #??.. ???.. .??#?"),
    _Picture(")", 1, "?#??. ..??? ..??# ..??? ?#??."),
]
_SQUARES = 5
_PIXELS = 100
_LEAST_INK = 30  # of 255, in a square that has ink
# A name that is as good as the sign's own
_LOOK_ALIKES = {"−": "-_¯\xad", "×": "xX*", "°": "ºo0*", "+": "t", ".": "·", "<": "«", ">": "»"}

_FINEST_INK = 0.005
_LARGEST_GLYPH = 1.6
_THICKEST_DASH = 0.13
_LOWEST_DASH = 0.12
_HIGHEST_DASH = 0.48
_NARROWEST_SIGN = 0.36
_TALLEST_SIGN = 1.4  # in its own widths
_LOWEST_DEGREE = 0.28
_LARGEST_POINT = 0.2
_SLIMMEST_BRACKET = 2.8  # its height in its widths
_ROUNDNESS = 0.12  # how far the width of a ring may be from its height, as a share of that

_OFF_BASELINE = 0.12
_LOWEST_LETTER = 0.3
_TALLEST_SHORT_LETTER = 0.63
_LETTERS_ON_BASELINE = "abcdeiklmnorstuvwð"
_SHORT_LETTERS = "acegmnopqrsuvwxyz"
_LATIN_LETTERS_ONLY_IN_WORDS = "ðþÞ"


class Ink(NamedTuple):
    """The size of what a character draws. `bottom` and `top` are heights above the baseline."""

    width: float
    bottom: float
    top: float

    @property
    def height(self) -> float:
        return self.top - self.bottom

    @property
    def is_blank(self) -> bool:
        return min(self.width, self.height) < _FINEST_INK

    @property
    def is_to_scale(self) -> bool:
        """Whether the size means anything. A font of small pictures may state any."""
        return max(self.width, self.height) < _LARGEST_GLYPH


def measure_ink(characters: Characters, index: int, run: Run) -> Ink:
    box = characters.ink(index).turned_back(run.turns)
    baseline = characters.origin(index).turned_back(run.turns).top
    em = characters.font_size(index) or 1
    return Ink((box.right - box.left) / em, (baseline - box.bottom) / em, (baseline - box.top) / em)


def sign_drawn(ink: Ink, font: Any, name: str) -> str | None:
    """Return the sign that a font draws for the character `name`, or None if it is no common sign."""
    sign = _sign(ink, font, name)
    if sign is not None and name in _LOOK_ALIKES.get(sign, ""):
        return name
    return sign


def fits_name(ink: Ink, name: str) -> bool:
    """Return whether ink of this size and place can be that letter or digit. A μ hangs lower than an m."""
    if name in _LATIN_LETTERS_ONLY_IN_WORDS:
        return False
    if ink.is_blank or not (name.isascii() and name.isalnum()):
        return True
    if ink.bottom > _OFF_BASELINE or ink.top < _LOWEST_LETTER:
        return False
    if name in _LETTERS_ON_BASELINE and ink.bottom < -_OFF_BASELINE:
        return False
    return not (name in _SHORT_LETTERS and ink.top > _TALLEST_SHORT_LETTER)


def _sign(ink: Ink, font: Any, name: str) -> str | None:
    if ink.is_blank:
        return None
    is_round = abs(ink.width - ink.height) < _ROUNDNESS * ink.height
    if is_round and ink.bottom > _LOWEST_DEGREE and _has_hole(_outlines(font, name)):
        return "°"
    if is_round and ink.top < _LARGEST_POINT and ink.bottom > -_OFF_BASELINE:
        return "."
    if name.isalnum() and ink.bottom < -_OFF_BASELINE and ink.height > _SLIMMEST_BRACKET * ink.width:
        return _matching(_BRACKETS, font, name)
    if ink.width < _NARROWEST_SIGN or ink.height > _TALLEST_SIGN * ink.width:
        return None
    if ink.height < _THICKEST_DASH:
        if ink.bottom < _LOWEST_DASH:
            return "_"
        return "−" if ink.bottom < _HIGHEST_DASH else None
    return _matching(_PICTURES, font, name)


def _matching(pictures: list[_Picture], font: Any, name: str) -> str | None:
    outlines = _outlines(font, name)
    if not outlines or _has_hole(outlines):
        return None
    squares = _squares(outlines)
    for picture in pictures:
        wanted = picture.squares.replace(" ", "")
        looks_alike = all(square in (found, "?") for square, found in zip(wanted, squares, strict=True))
        if looks_alike and len(outlines) >= picture.fewest_parts:
            return picture.sign
    return None


def _outlines(font: Any, name: str) -> list[_Outline]:
    """Return the points of each part of a glyph. PDFium finds only a glyph that has a name."""
    path = raw.FPDFFont_GetGlyphPath(font, ord(name), 1)
    x = ctypes.c_float()
    y = ctypes.c_float()
    outlines: list[_Outline] = []
    for index in range(raw.FPDFGlyphPath_CountGlyphSegments(path)):
        segment = raw.FPDFGlyphPath_GetGlyphPathSegment(path, index)
        if raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_MOVETO or not outlines:
            outlines.append([])
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        outlines[-1].append((x.value, y.value))
    return [outline for outline in outlines if len(outline) > 2]


def _bounds(points: _Outline) -> Box:
    """Return the box around some points. Its `top` is the lowest y."""
    xs, ys = zip(*points, strict=True)
    return Box(min(xs), min(ys), max(xs), max(ys))


def _has_hole(outlines: list[_Outline]) -> bool:
    """Return whether one part of a glyph is inside another, as in a b."""
    for outer, inner in permutations(map(_bounds, outlines), 2):
        if (
            outer.left < inner.left < inner.right < outer.right
            and outer.top < inner.top < inner.bottom < outer.bottom
        ):
            return True
    return False


def _squares(outlines: list[_Outline]) -> str:
    """Return a glyph as `_PICTURES` has them, stretched to fill the squares."""
    from PIL import Image, ImageDraw  # late, because few files need it

    left, lowest, right, highest = _bounds(list(chain.from_iterable(outlines)))
    x_scale = (_PIXELS - 1) / (right - left or 1)
    y_scale = (_PIXELS - 1) / (highest - lowest or 1)

    image = Image.new("L", (_PIXELS, _PIXELS))
    pen = ImageDraw.Draw(image)
    for outline in outlines:
        pen.polygon([((x - left) * x_scale, (highest - y) * y_scale) for x, y in outline], fill=255)
    shades = image.reduce(_PIXELS // _SQUARES).tobytes()
    return "".join("#" if shade >= _LEAST_INK else "." for shade in shades)
