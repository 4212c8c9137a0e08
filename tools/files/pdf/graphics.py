"""Collect what a PDF page draws besides text: its ruled lines, its pictures and its drawings."""

import ctypes
import math
from itertools import pairwise
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from tools.files.pdf.words import Box

_Point = tuple[float, float]
"""x and y, as PDFium gives them: y runs up the page."""

_MAX_POINTS = 50_000  # more is a map or a plot, with no table to find in it
_MANY_CURVES = 50
_PALEST_INK = 200  # of 255

# In points
THIN = 2.5
_WIDEST_BORDER = 3.2  # of a table, drawn as a filled shape
_SLIGHTEST_SLANT = 0.5


class PageGraphics:
    """A page's ruled lines and pictures, turned back by `turns` quarter turns as its text is."""

    def __init__(self, page: Any, turns: int) -> None:
        self.rules: list[Box] = []
        """Every horizontal and vertical line."""
        self.lone_lines: dict[Box, Any] = {}
        """The thin rules that are not a side of a larger shape, each with PDFium's path."""
        self.text_groups: dict[bytes, Any] = {}
        """For the address of each text object that is in a group, the outermost group."""
        self.picture_area = 0.0
        """In square points."""
        self._turns = turns
        self._curve_count = 0
        self._points_left = _MAX_POINTS
        handle = page.raw
        for index in range(raw.FPDFPage_CountObjects(handle)):
            self._add_object(raw.FPDFPage_GetObject(handle, index), outer_matrix=None, group=None)

    @property
    def has_drawings(self) -> bool:
        """Whether there are enough curves and slanted lines for a chart or a diagram."""
        return self._curve_count > _MANY_CURVES

    def _add_object(self, page_object: Any, outer_matrix: Any, group: Any) -> None:
        """Add a picture, a shape, or a group of those. `outer_matrix` places the group that it is in."""
        kind = raw.FPDFPageObj_GetType(page_object)
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            if group:
                self.text_groups[bytes(page_object)] = group
        elif kind == raw.FPDF_PAGEOBJ_IMAGE:
            matrix = _placement(page_object, outer_matrix)
            # A picture is a square of side 1, so its area is the matrix's determinant.
            self.picture_area += abs(matrix.a * matrix.d - matrix.b * matrix.c)
        elif kind == raw.FPDF_PAGEOBJ_FORM:  # PDF's name for a group
            matrix = _placement(page_object, outer_matrix)
            for index in range(raw.FPDFFormObj_CountObjects(page_object)):
                self._add_object(raw.FPDFFormObj_GetObject(page_object, index), matrix, group or page_object)
        elif kind == raw.FPDF_PAGEOBJ_PATH and self._points_left > 0:
            self._add_path(page_object, _placement(page_object, outer_matrix))

    def _add_path(self, path: Any, matrix: Any) -> None:
        """Add a shape's rules: the straight sides of an outline, or the whole of a thin filled shape."""
        is_stroked = _is_stroked(path)
        for points in self._outlines(path, matrix, is_stroked):
            rule_count = len(self.rules)
            if is_stroked:
                self._add_strokes(points)
                is_lone = len(points) == 2 and _pen_width(path, matrix) <= THIN  # a highlighter is wider
            else:
                self._add_filled_shape(points)
                is_lone = True
            if is_lone and len(self.rules) > rule_count:
                self.lone_lines[self.rules[-1]] = path

    def _outlines(self, path: Any, matrix: Any, is_stroked: bool) -> list[list[_Point]]:
        """Return the points of each connected part of a path, and count its curves."""
        x = ctypes.c_float()
        y = ctypes.c_float()
        outlines: list[list[_Point]] = []
        for index in range(min(raw.FPDFPath_CountSegments(path), self._points_left)):
            segment = raw.FPDFPath_GetPathSegment(path, index)
            kind = raw.FPDFPathSegment_GetType(segment)
            if kind == raw.FPDF_SEGMENT_BEZIERTO:
                self._curve_count += 1
                if not is_stroked and self.has_drawings:
                    return outlines[:-1]  # the last is a letter's outline, or another part of a drawing
            if kind == raw.FPDF_SEGMENT_MOVETO or not outlines:
                outlines.append([])
            raw.FPDFPathSegment_GetPoint(segment, x, y)
            outlines[-1].append(matrix.on_point(x.value, y.value))
            self._points_left -= 1
        return outlines

    def _add_strokes(self, points: list[_Point]) -> None:
        """Add the horizontal and vertical lines between the points. A slanted one counts as a curve."""
        for start, end in pairwise(points):
            thickness, length = _thickness_and_length(start, end)
            if thickness < THIN < length:
                self.rules.append(self._box_between(start, end))
            elif thickness > _SLIGHTEST_SLANT:
                self._curve_count += 1

    def _add_filled_shape(self, points: list[_Point]) -> None:
        """Add a filled shape as a rule, if it is long and thin."""
        xs, ys = zip(*points, strict=True)
        start = (min(xs), min(ys))
        end = (max(xs), max(ys))
        thickness, length = _thickness_and_length(start, end)
        is_line = thickness < THIN < length
        is_border = thickness < _WIDEST_BORDER < length / 3
        if is_line or is_border:
            self.rules.append(self._box_between(start, end))

    def _box_between(self, start: _Point, end: _Point) -> Box:
        start_x, start_y = start
        end_x, end_y = end
        return Box(start_x, -start_y, end_x, -end_y).turned_back(self._turns)


def _thickness_and_length(start: _Point, end: _Point) -> list[float]:
    """Return the shorter and the longer side of the rectangle between two corners."""
    start_x, start_y = start
    end_x, end_y = end
    return sorted((abs(end_x - start_x), abs(end_y - start_y)))


def _placement(page_object: Any, outer_matrix: Any) -> Any:
    """Return the matrix that moves, scales and turns an object to its place on the page."""
    raw_matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(page_object, raw_matrix)
    matrix = pdfium.PdfMatrix.from_raw(raw_matrix)
    if outer_matrix is None:
        return matrix
    return matrix.multiply(outer_matrix)


def is_solid_ink(path: Any) -> bool:
    """Return whether a line is unbroken, and darker than a chart's grid."""
    get_colour = raw.FPDFPageObj_GetFillColor
    if _is_stroked(path):
        if raw.FPDFPageObj_GetDashCount(path) > 0:
            return False
        get_colour = raw.FPDFPageObj_GetStrokeColor
    red, green, blue, opacity = (ctypes.c_uint() for _ in range(4))
    get_colour(path, red, green, blue, opacity)
    return opacity.value > 0 and min(red.value, green.value, blue.value) < _PALEST_INK


def _is_stroked(path: Any) -> bool:
    """Return whether a path's outline is drawn. If not, it is only filled."""
    fill_mode = ctypes.c_int()
    stroked = ctypes.c_int()
    raw.FPDFPath_GetDrawMode(path, fill_mode, stroked)
    return bool(stroked.value)


def _pen_width(path: Any, matrix: Any) -> float:
    """Return the width of a path's outline on the page, in points."""
    width = ctypes.c_float()
    raw.FPDFPageObj_GetStrokeWidth(path, width)
    return width.value * math.hypot(matrix.a, matrix.b)
