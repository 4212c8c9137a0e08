"""Collect a PDF page's words, ruled lines and pictures, rotated so that the text is upright."""

import ctypes
import itertools
import math
import unicodedata
from collections import Counter
from collections.abc import Iterator
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from tools.files.words import Box, Word

_MAX_OBJECTS = 50_000  # more is a map or a plot, with no table to find in it
_THIN = 2.5
_LINE_END_HYPHENS = "\x02\ufffe"


class PageContent:
    """One page's `words`, `rules`, total `picture_area` and number of `curves`."""

    def __init__(self, page: Any) -> None:
        text = page.get_textpage()
        count = text.count_chars()
        rotations = Counter(_rotation(text.raw, index) for index in range(0, count, count // 100 + 1))
        self._rotation = max(rotations, key=rotations.__getitem__, default=0)
        self.words = self._words(text.raw, count)
        self.rules: list[Box] = []
        self.picture_area = 0.0
        self.curves = 0
        objects = raw.FPDFPage_CountObjects(page)
        for index in range(min(objects, _MAX_OBJECTS)):
            self._add_object(raw.FPDFPage_GetObject(page, index), pdfium.PdfMatrix())
        text.close()

    def add_word(self, text: str, rectangle: Any) -> None:
        """Add text, such as a form's value, on the first line of a rectangle."""
        left, top, right, bottom = _box(rectangle, self._rotation)
        middle = top + min(bottom - top, 24) / 2
        self.words.append(Word(text, left, middle - 5, right, middle + 5, len(self.words)))

    def _words(self, text: Any, count: int) -> list[Word]:
        found = self._group_letters(text, count)
        words = [self._normalize(word, rotation) for word, rotation in found]
        level = [word for word, rotation in found if rotation == self._rotation]
        if 0 < len(level) < len(words):  # a stamp up the margin goes last, and out of the lines beside it
            left, right = min(word.left for word in level), max(word.right for word in level)
            foot = max(word.bottom for word in level)
            for word in words:
                if not left <= word.x <= right:
                    word.top, word.bottom = foot + 50, foot + 60
                    foot = word.bottom
        return words

    def _group_letters(self, text: Any, count: int) -> list[tuple[Word, int]]:
        """Group the page's letters into words. Return each word with its rotation."""
        found: list[tuple[Word, int]] = []
        rectangle = raw.FS_RECTF()
        word, rotation, spaced, last_bottom = None, 0, False, 0.0
        for index in range(count):
            letter = chr(min(raw.FPDFText_GetUnicode(text, index), 0x10FFFF) or 0xFFFD)
            if letter.isspace():
                spaced = True
                continue
            letter = "-" if letter in _LINE_END_HYPHENS else letter
            raw.FPDFText_GetLooseCharBox(text, index, rectangle)
            left, top, right, bottom = box = _box(rectangle, rotation)
            # Slanting labels are kept whole, since they stand on no line of the page.
            if word and (rotation != self._rotation or not spaced) and _continues_word(word, box, spaced):
                size = word.height
                raised = last_bottom - bottom > size * 0.25 and bottom - top < size * 0.85
                if spaced:
                    word.text += " "
                word.text += f"^{letter}" if raised and letter.isalnum() else letter
                word.left, word.right = min(word.left, left), max(word.right, right)
            else:
                rotation = _rotation(text, index)
                left, top, right, bottom = _box(rectangle, rotation)
                word = Word(letter, left, top, right, max(bottom, top + 1), len(found))
                found.append((word, rotation))
            spaced, last_bottom = False, bottom
        return found

    def _normalize(self, word: Word, rotation: int) -> Word:
        """Spell out a word's ligatures, and move a rotated word into the page's coordinates."""
        if not word.text.isascii():
            whole = word.text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            word.text = "".join(unicodedata.normalize("NFKC", c) if "ﬀ" <= c <= "ﬆ" else c for c in whole)
        if rotation != self._rotation:
            centre, half = complex(word.x, word.y) * 1j ** (rotation - self._rotation), word.height / 2
            word.left, word.right = centre.real - half, centre.real + half
            word.top, word.bottom = centre.imag - half, centre.imag + half
        return word

    def _add_object(self, item: Any, outer: Any) -> None:
        kind = raw.FPDFPageObj_GetType(item)
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            return
        own = raw.FS_MATRIX()
        raw.FPDFPageObj_GetMatrix(item, own)
        matrix = pdfium.PdfMatrix.from_raw(own).multiply(outer)
        if kind == raw.FPDF_PAGEOBJ_IMAGE:
            self.picture_area += abs(matrix.a * matrix.d - matrix.b * matrix.c)
        elif kind == raw.FPDF_PAGEOBJ_FORM:
            for index in range(min(raw.FPDFFormObj_CountObjects(item), _MAX_OBJECTS)):
                self._add_object(raw.FPDFFormObj_GetObject(item, index), matrix)
        elif kind == raw.FPDF_PAGEOBJ_PATH:
            filled, stroked = ctypes.c_int(), ctypes.c_int()
            raw.FPDFPath_GetDrawMode(item, filled, stroked)
            for points in self._outlines(item, matrix):
                xs, ys = zip(*points, strict=True)
                # A filled shape is a rule only if it is thin; an outline is a rule along each straight side.
                whole = [((min(xs), min(ys)), (max(xs), max(ys)))]
                for start, end in itertools.pairwise(points) if stroked.value else whole:
                    width, height = abs(end[0] - start[0]), abs(end[1] - start[1])
                    if min(width, height) < _THIN < max(width, height):
                        self.rules.append(_upright(start[0], start[1], end[0], end[1], self._rotation))
                    elif stroked.value and min(width, height) > 0.5:
                        self.curves += 1

    def _outlines(self, path: Any, matrix: Any) -> Iterator[list[tuple[float, float]]]:
        points: list[tuple[float, float]] = []
        x, y = ctypes.c_float(), ctypes.c_float()
        for index in range(min(raw.FPDFPath_CountSegments(path), _MAX_OBJECTS)):
            segment = raw.FPDFPath_GetPathSegment(path, index)
            kind = raw.FPDFPathSegment_GetType(segment)
            if kind == raw.FPDF_SEGMENT_MOVETO and points:
                yield points
                points = []
            self.curves += kind == raw.FPDF_SEGMENT_BEZIERTO
            raw.FPDFPathSegment_GetPoint(segment, x, y)
            points.append(matrix.on_point(x.value, y.value))
        if points:
            yield points


def _continues_word(word: Word, letter: Box, spaced: bool) -> bool:
    """Return whether a letter is on a word's line and close enough to be part of it."""
    left, top, right, bottom = letter
    middle = (top + bottom) / 2
    level = top < word.bottom and word.top < middle + 2 and middle < word.bottom + 2
    gap = max(left - word.right, word.left - right)
    return level and gap < word.height * (0.6 if spaced else 0.25)


def _rotation(text: Any, index: int) -> int:
    """Return how many quarter turns, clockwise, a character is from upright."""
    return int(round(max(raw.FPDFText_GetCharAngle(text, index), 0) / (math.pi / 2)) % 4)


def _box(rectangle: Any, rotation: int) -> Box:
    return _upright(rectangle.left, rectangle.bottom, rectangle.right, rectangle.top, rotation)


def _upright(x1: float, y1: float, x2: float, y2: float, rotation: int) -> Box:
    y1, y2 = -y1, -y2
    for _ in range(rotation):
        x1, y1, x2, y2 = y1, -x1, y2, -x2
    return min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)
