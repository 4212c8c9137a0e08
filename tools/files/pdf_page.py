"""Collect a PDF page's words, ruled lines and pictures from PDFium, turned so that the text is upright."""

import ctypes
import math
import re
import statistics
import unicodedata
from bisect import bisect
from collections.abc import Iterator
from itertools import pairwise, repeat
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from tools.files.marks import STRUCK, marked
from tools.files.pdf_grids import Box
from tools.files.words import Word, join

_MAX_POINTS = 50_000  # more is a map or a plot, with no table to find in it
_MANY_CURVES = 50
_THIN = 2.5
_ACCENTS = {accent: unicodedata.normalize("NFKD", accent)[1] for accent in "´¨¯¸˘˙˚˛˜˝"}
_ACCENTS |= {"`": "\u0300", "ˆ": "\u0302", "ˇ": "\u030c"}
_ACCENT_REACH = 100  # PDFium may list an accent this many characters from its letter
_SPELLING = dict.fromkeys([*range(32), 0xFFFE], "\ufffd")  # signs whose font does not say what they are
_SPELLING |= {ligature: unicodedata.normalize("NFKC", chr(ligature)) for ligature in range(0xFB00, 0xFB07)}


class PageContent:
    """One page's `words` in the order drawn, its `rules`, total `picture_area`, and if it `has_drawings`."""

    def __init__(self, page: Any) -> None:
        self.text, self._area = page.get_textpage(), raw.FS_RECTF()
        count = self.text.count_chars()
        self._turns = statistics.mode([*map(self._turns_of, range(0, count, count // 100 + 1))] or [0])
        self.words = [*self._words(count)]
        self.rules: list[Box] = []
        self.picture_area, self._curves, self._budget = 0.0, 0, _MAX_POINTS
        for index in range(raw.FPDFPage_CountObjects(page.raw)):
            self._add_object(raw.FPDFPage_GetObject(page.raw, index), None)
        self.has_drawings = self._curves > _MANY_CURVES
        _mark_struck(self.words, self.rules)

    def add_word(self, text: str, area: Any) -> None:
        """Add text, such as a form's value, on the first line of a rectangle and next to its nearest word."""
        left, top, right, bottom = _upright(area.left, area.bottom, area.right, area.top, self._turns)
        middle = top + min(bottom - top, 24) / 2
        new = Word(text, left, middle - 5, right, middle + 5)

        def distance(word: Word) -> float:
            return (0 if word.is_level(new) else 50 * abs(word.top - new.top)) - word.overlap(new)

        near = min(self.words, key=distance, default=new)
        after = near.left < left if near.is_level(new) else near.top < new.top
        self.words.insert(self.words.index(near) + after if self.words else 0, new)

    def _turns_of(self, index: int) -> int:
        """Return how many quarter turns, clockwise, a character is from upright."""
        return int(round(max(raw.FPDFText_GetCharAngle(self.text.raw, index), 0) / (math.pi / 2)) % 4)

    def _baseline(self, index: int, turns: int) -> float:
        raw.FPDFText_GetCharOrigin(self.text.raw, index, x := ctypes.c_double(), y := ctypes.c_double())
        return _upright(x.value, y.value, x.value, y.value, turns)[1]

    def _box(self, index: int) -> Box:
        """Return a character's left, bottom, right and top."""
        raw.FPDFText_GetLooseCharBox(self.text.raw, index, area := self._area)
        return area.left, area.bottom, area.right, area.top

    def _pieces(self, count: int) -> dict[int, tuple[str, Box]]:
        """Return the text without its spaces, in pieces, each by its index and with its box.

        A piece is one character or, as that is much quicker, letters that were drawn at one go.
        """
        codes = map(raw.FPDFText_GetUnicode, repeat(self.text.raw), range(count))
        text, found = "".join([chr(code) if code <= 0x10FFFF else "\ufffd" for code in codes]), {}
        has_accents = any(accent in text for accent in _ACCENTS)  # each needs the box of its own letter
        for match in re.finditer(r"\S" if has_accents else r"[A-Za-z][A-Za-z,.]+|\S", text):
            piece, (start, end) = match[0], match.span()
            left, bottom, right, top = self._box(start)
            if len(piece) > 1:
                last = self._box(end - 1)
                close = last[1] == bottom and right < last[2] < left + 0.6 * len(piece) * (top - bottom)
                if close and raw.FPDFText_CountRects(self.text.raw, start, len(piece)) == 1:
                    right = last[2]
                else:
                    found |= {index: (text[index], self._box(index)) for index in range(start, end)}
                    continue
            elif piece in "\x02\ufffe" and raw.FPDFText_IsHyphen(self.text.raw, start):  # it ends a line
                piece = "-"
            found[start] = piece, (left, bottom, right, top)
        return found

    def _words(self, count: int) -> Iterator[Word]:
        """Yield the words. `^` marks raised letters, and `_` lowered ones that would lengthen a number."""
        found: list[tuple[Word, list[str], int]] = []
        word, letters, turns, first, last = Word("", 0, math.inf, 0, -math.inf), [""], 0, 0, 0
        characters = self._pieces(count)
        accents = _attach_accents(characters)
        for index, (letter, area) in characters.items():
            left, top, right, bottom = _upright(*area, turns)
            size, space = word.bottom - word.top, " " if index > last + 1 else ""
            if space and not accents.isdisjoint(range(last, index)):  # PDFium puts spaces around an accent
                space = " " if left - word.right > size / 8 else ""
            if bottom - top < size * 0.85 and letter.isalnum():
                own = self._baseline(index, turns)  # compared with the word's first and last letters
                rise = min((self._baseline(i, turns) - own for i in (first, last)), key=abs) / size
                space = "^" if rise > 0.2 else "_" if rise < -0.1 and letters[-1][-1].isdigit() else space
            level = top < word.bottom and word.top - 2 < (top + bottom) / 2 < word.bottom + 2
            widest = size * (0.6 if turns != self._turns else -math.inf if space == " " else 0.25)
            if level and left - word.right < widest and word.left - right < widest:
                letters.append(space + letter)
                word.left = left if left < word.left else word.left
                word.right = right if right > word.right else word.right
            else:
                first, turns = index, self._turns_of(index)
                left, top, right, bottom = _upright(*area, turns)
                word, letters = Word("", left, top, right, max(bottom, top + 1)), [letter]
                found.append((word, letters, turns))
            last = index + (len(letter) - 1 if letter.isascii() else 0)
        for word, letters, turns in found:
            halves = "".join(letters).encode("utf-16", "surrogatepass")  # PDFium splits emoji and the like
            word.text = halves.decode("utf-16", "replace").translate(_SPELLING)
            if turns != self._turns:  # a sideways label is kept whole, and stands where its centre is
                at = complex(word.left + word.right, word.top + word.bottom) / 2 * 1j ** (turns - self._turns)
                half = word.height / 2
                word = Word(word.text, at.real - half, at.imag - half, at.real + half, at.imag + half)
            yield word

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
                if short < _THIN < long:
                    self.rules.append(_upright(*start, *end, self._turns))
                elif stroked.value and short > 0.5:
                    self._curves += 1


def _attach_accents(characters: dict[int, tuple[str, Box]]) -> set[int]:
    """Move each accent that is drawn over a letter, as in TeX, into that letter. Return their indexes."""
    moved = set()
    for index in [index for index, (letter, _) in characters.items() if letter in _ACCENTS]:
        accent, (left, bottom, right, top) = characters[index]
        for near in range(index - _ACCENT_REACH, index + _ACCENT_REACH):
            letter, box = characters.get(near, ("", (0, 0, 0, 0)))
            under = box[0] < (left + right) / 2 < box[2] and box[1] < (bottom + top) / 2 < box[3]
            if under and letter.isalpha() and letter not in _ACCENTS:
                dotted = letter.replace("\u0131", "i")  # TeX accents an i that has no dot
                characters[near] = unicodedata.normalize("NFC", dotted + _ACCENTS[accent]), box
                del characters[index]
                moved.add(index)
                break
    return moved


def _mark_struck(words: list[Word], rules: list[Box]) -> None:
    """Mark the words that a line runs through. Unlike a chart's line, it starts and ends with them."""
    words = sorted(words, key=lambda word: word.top + word.bottom)
    middles = [(word.top + word.bottom) / 2 for word in words]
    struck = set()
    for left, top, right, bottom in rules:
        y = (top + bottom) / 2
        near = words[bisect(middles, y - 8) : bisect(middles, y + 4)] if bottom - top < _THIN else []
        crossed = [
            w for w in near if 0.4 < (y - w.top) / w.height < 0.68 and left < (w.left + w.right) / 2 < right
        ]
        if (
            crossed
            and max(abs((line := join(crossed)).left - left), abs(line.right - right)) < line.height / 3
        ):
            struck.update(crossed if sum(w.right - w.left for w in crossed) > (right - left) / 2 else ())
    for word in struck:
        word.text = marked(word.text, STRUCK)


def _upright(x1: float, y1: float, x2: float, y2: float, turns: int) -> Box:
    y1, y2 = -y1, -y2
    for _ in range(turns):
        x1, y1, x2, y2 = y1, -x1, y2, -x2
    x1, x2 = (x1, x2) if x1 < x2 else (x2, x1)  # faster than min and max, and this runs for every letter
    return (x1, y1, x2, y2) if y1 < y2 else (x1, y2, x2, y1)
