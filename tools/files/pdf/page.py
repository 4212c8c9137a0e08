"""Collect a PDF page's words, ruled lines and pictures from PDFium, turned so that the text is upright."""

import ctypes
import math
from bisect import bisect
from itertools import pairwise
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from tools.files.pdf.characters import PageText, upright
from tools.files.pdf.words import Box, Word, join

_MAX_POINTS = 50_000  # more is a map or a plot, with no table to find in it
_MANY_CURVES = 50
_THIN = 2.5
_WIDEST_BORDER = 3.2  # of a table, drawn as a filled shape


class PageContent:
    """One page's `words` in the order drawn, its `rules`, total `picture_area`, and if it `has_drawings`."""

    def __init__(self, page: Any) -> None:
        self.text = page.get_textpage()
        characters = PageText(self.text)
        self.words, self._turns = [*characters.words()], characters.turns
        self.rules: list[Box] = []
        self._thick: set[Box] = set()  # such as the stroke of a highlighter
        self.picture_area, self._curves, self._budget = 0.0, 0, _MAX_POINTS
        for index in range(raw.FPDFPage_CountObjects(page.raw)):
            self._add_object(raw.FPDFPage_GetObject(page.raw, index), None)
        self.has_drawings = self._curves > _MANY_CURVES
        self._mark_struck()

    def add_word(self, text: str, area: Any) -> None:
        """Add text, such as a form's value, on the first line of a rectangle and next to its nearest word."""
        left, top, right, bottom = upright((area.left, -area.top, area.right, -area.bottom), self._turns)
        middle = top + min(bottom - top, 24) / 2
        new = Word(text, left, middle - 5, right, middle + 5)

        def distance(word: Word) -> float:
            return (0 if word.is_level(new) else 50 * abs(word.top - new.top)) - word.overlap(new)

        near = min(self.words, key=distance, default=new)
        after = near.left < left if near.is_level(new) else near.top < new.top
        self.words.insert(self.words.index(near) + after if self.words else 0, new)

    def _mark_struck(self) -> None:
        """Mark the text that a line runs through. Unlike a chart's line, it starts and ends at that text."""
        words = sorted(self.words, key=lambda word: word.top + word.bottom)
        middles = [(word.top + word.bottom) / 2 for word in words]
        for left, top, right, bottom in (rule for rule in self.rules if rule not in self._thick):
            rule = Word("", left, y := (top + bottom) / 2, right, y)
            near = words[bisect(middles, y - 8) : bisect(middles, y + 4)] if bottom - top < _THIN else []
            level = (word for word in near if 0.4 < (y - word.top) / word.height < 0.68)
            crossed = [word for word in level if word.overlap(rule) > word.height / 4]
            if not crossed or sum(word.overlap(rule) for word in crossed) < (right - left) / 2:
                continue
            if right - left - (line := join(crossed)).overlap(rule) < line.height:
                for word in crossed:
                    word.text = self._struck(word, left, right)

    def _struck(self, word: Word, left: float, right: float) -> str:
        """Return a word with the part between `left` and `right` marked, as in `~~30~~60`."""
        part, margin = word.text, word.height / 8
        if left > word.left + margin or right < word.right - margin:
            start, end = max(left, word.left) + margin, min(right, word.right) - margin
            box = start, word.top + 3 * margin, end, word.bottom - 2 * margin
            x1, y1, x2, y2 = upright(box, -self._turns % 4)
            part = self.text.get_text_bounded(x1, -y2, x2, -y1).strip()
        if not part or part not in word.text or f"~~{part}~~" in word.text:
            return word.text
        at = word.text.index(part) if right < word.right - margin else word.text.rindex(part)
        return f"{word.text[:at]}~~{part}~~{word.text[at + len(part) :]}".replace("~~~~", "")

    def _add_object(self, item: Any, outer: Any) -> None:
        kind = raw.FPDFPageObj_GetType(item)
        if kind == raw.FPDF_PAGEOBJ_TEXT or (kind == raw.FPDF_PAGEOBJ_PATH and self._budget <= 0):
            return
        raw.FPDFPageObj_GetMatrix(item, own := raw.FS_MATRIX())
        matrix = pdfium.PdfMatrix.from_raw(own).multiply(outer) if outer else pdfium.PdfMatrix.from_raw(own)
        if kind == raw.FPDF_PAGEOBJ_IMAGE:
            self.picture_area += abs(matrix.a * matrix.d - matrix.b * matrix.c)
        elif kind == raw.FPDF_PAGEOBJ_FORM:
            for index in range(raw.FPDFFormObj_CountObjects(item)):
                self._add_object(raw.FPDFFormObj_GetObject(item, index), matrix)
        elif kind == raw.FPDF_PAGEOBJ_PATH:
            self._add_path(item, matrix)

    def _add_path(self, path: Any, matrix: Any) -> None:
        """Add a shape's rules: the straight sides of an outline, or the whole of a thin filled shape."""
        x, y, stroked = ctypes.c_float(), ctypes.c_float(), ctypes.c_int()
        raw.FPDFPath_GetDrawMode(path, ctypes.c_int(), stroked)
        raw.FPDFPageObj_GetStrokeWidth(path, pen := ctypes.c_float())
        outlines: list[list[tuple[float, float]]] = []
        for index in range(min(raw.FPDFPath_CountSegments(path), self._budget)):
            segment = raw.FPDFPath_GetPathSegment(path, index)
            kind = raw.FPDFPathSegment_GetType(segment)
            self._curves += kind == raw.FPDF_SEGMENT_BEZIERTO
            if kind == raw.FPDF_SEGMENT_BEZIERTO and not stroked.value and self._curves > _MANY_CURVES:
                del outlines[-1:]  # a letter's outline or another part of a drawing
                break
            if kind == raw.FPDF_SEGMENT_MOVETO or not outlines:
                outlines.append([])
            raw.FPDFPathSegment_GetPoint(segment, x, y)
            outlines[-1].append(matrix.on_point(x.value, y.value))
            self._budget -= 1
        for points in outlines:
            xs, ys = zip(*points, strict=True)
            for start, end in pairwise(points if stroked.value else [(min(xs), min(ys)), (max(xs), max(ys))]):
                short, long = sorted((abs(end[0] - start[0]), abs(end[1] - start[1])))
                if short < _THIN < long or (not stroked.value and short < _WIDEST_BORDER < long / 3):
                    self.rules.append(upright((start[0], -start[1], end[0], -end[1]), self._turns))
                    if stroked.value and pen.value * math.hypot(matrix.a, matrix.b) > _THIN:
                        self._thick.add(self.rules[-1])
                elif stroked.value and short > 0.5:
                    self._curves += 1
