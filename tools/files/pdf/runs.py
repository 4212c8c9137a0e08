"""Ask PDFium about a page's characters, and find the runs in which the file draws them.

PDFium knows each character by its index on the page.
"""

import ctypes
import math
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pypdfium2.raw as raw

from tools.files.pdf.words import Box

UNKNOWN_SIGN = "\ufffd"

Sides = tuple[float, float, float, float]
"""Left, top, right and bottom. A `Box` is slower to make."""

_BETWEEN_SPACES = re.compile(r"\S+")
# A font may keep a sign at a code that Python takes for a space. PDFium's own line break is \r\n.
_ODD_SPACE = re.compile(r"[\t\x0b\x0c\x1c-\x1f\x85]|\r(?!\n)|\n(?<!\r\n)")
_PRIVATE_USE = 0xE000
_NO_INK = 0.1  # points
_HYPHEN_STAND_IN = re.compile("[\x02\ufffe]")  # what PDFium gives for a hyphen at the end of a line

_QUARTER_TURN = math.pi / 2
_SLIGHTEST_SLANT = math.radians(10)  # the text of a crooked scan leans less


@dataclass(slots=True)
class Run:
    """Characters that were drawn at one go, so in one font, size and direction. No space is at its ends."""

    start: int
    end: int
    drawn: Any
    """PDFium's text object."""
    turns: int
    """How many quarter turns, clockwise, it is from upright."""
    is_slanted: bool
    first_sides: Sides
    """The place of its first character, turned back."""
    height: float


class Characters:
    """One page's characters. `turns` is how many quarter turns, clockwise, most of them are from upright."""

    def __init__(self, text_page: Any) -> None:
        self.handle = text_page.raw
        self._rectangle = raw.FS_RECTF()  # PDFium writes each character's box here
        self.text = self._stored_text(text_page)
        """Exactly one character for each index, as the file names it."""
        self.runs = [self._run(start, end, drawn) for start, end, drawn in self._stretches()]
        self.turns = self._usual_turns()

    def box(self, index: int) -> Box:
        """Return a character's place on the upright page. It is as high as its line."""
        return Box(*self.sides(index, self.turns))

    def sides(self, index: int, turns: int) -> Sides:
        """Return a character's place, turned back by some quarter turns."""
        rectangle = self._rectangle
        raw.FPDFText_GetLooseCharBox(self.handle, index, rectangle)
        sides = (rectangle.left, -rectangle.top, rectangle.right, -rectangle.bottom)
        return Box(*sides).turned_back(turns) if turns else sides

    def ink(self, index: int) -> Box:
        """Return the smallest box around what a character draws."""
        left, right, bottom, top = (ctypes.c_double() for _ in range(4))
        raw.FPDFText_GetCharBox(self.handle, index, left, right, bottom, top)
        return Box(left.value, -top.value, right.value, -bottom.value)

    def origin(self, index: int) -> Box:
        """Return the point on the baseline at which a character starts."""
        x = ctypes.c_double()
        y = ctypes.c_double()
        raw.FPDFText_GetCharOrigin(self.handle, index, x, y)
        return Box(x.value, -y.value, x.value, -y.value)

    def font_size(self, index: int) -> float:
        """Return a character's size on the page, in points."""
        matrix = self._matrix(index)
        size: float = raw.FPDFText_GetFontSize(self.handle, index)
        return abs(size) * math.hypot(matrix.c, matrix.d)

    def direction(self, index: int) -> float:
        """Return the angle of a character's baseline, clockwise, in radians."""
        matrix = self._matrix(index)
        return -math.atan2(matrix.b, matrix.a)

    def is_unnamed(self, index: int) -> bool:
        """Return whether the font does not say what a character is. `text` then has the font's own code."""
        return bool(raw.FPDFText_HasUnicodeMapError(self.handle, index) == 1)

    def _matrix(self, index: int) -> Any:
        matrix = raw.FS_MATRIX()
        raw.FPDFText_GetMatrix(self.handle, index, matrix)
        return matrix

    def _stored_text(self, text_page: Any) -> str:
        text: str = text_page.get_text_range()
        count = text_page.count_chars()
        if len(text) != count:  # the whole text lacks the signs that have no name
            text = "".join([self._character(index) for index in range(count)])
        text = _HYPHEN_STAND_IN.sub(self._hyphen_if_one, text)
        return _ODD_SPACE.sub(self._sign_if_unnamed, text)

    def _character(self, index: int) -> str:
        code = raw.FPDFText_GetUnicode(self.handle, index)
        if code > sys.maxunicode:
            return UNKNOWN_SIGN
        return chr(code)

    def _hyphen_if_one(self, match: re.Match[str]) -> str:
        if raw.FPDFText_IsHyphen(self.handle, match.start()):
            return "-"
        return match[0]

    def _sign_if_unnamed(self, match: re.Match[str]) -> str:
        ink = self.ink(match.start())
        if self.is_unnamed(match.start()) and ink.bottom > ink.top + _NO_INK:
            return chr(_PRIVATE_USE + ord(match[0]))
        return match[0]

    def _stretches(self) -> Iterator[tuple[int, int, Any]]:
        """Yield the start, the end and the text object of each run. Most words take only one question."""
        start = end = 0
        drawn = None
        address = b""
        for word in _BETWEEN_SPACES.finditer(self.text):
            word_start, word_end = word.span()
            last = raw.FPDFText_GetTextObject(self.handle, word_end - 1)
            last_address = bytes(last)
            index = word_start
            while address != last_address:
                following = raw.FPDFText_GetTextObject(self.handle, index) if index < word_end - 1 else last
                if bytes(following) != address:
                    if drawn is not None:
                        yield start, end, drawn
                    start = index
                    drawn = following
                    address = bytes(following)
                index += 1
                end = index
            end = word_end
        if drawn is not None:
            yield start, end, drawn

    def _run(self, start: int, end: int, drawn: Any) -> Run:
        turns = 0
        is_slanted = False
        angle = raw.FPDFText_GetCharAngle(self.handle, start)  # -1 means unknown
        if angle > 0:
            turns = round(angle / _QUARTER_TURN) % 4
            # That angle is how the letters lean, as italics do on a level line.
            is_slanted = abs(math.remainder(self.direction(start), _QUARTER_TURN)) > _SLIGHTEST_SLANT
        sides = self.sides(start, turns)
        _, top, _, bottom = sides
        return Run(start, end, drawn, turns, is_slanted, sides, bottom - top)

    def _usual_turns(self) -> int:
        lengths = [0, 0, 0, 0]
        for run in self.runs:
            if not run.is_slanted:
                lengths[run.turns] += run.end - run.start
        return lengths.index(max(lengths))
