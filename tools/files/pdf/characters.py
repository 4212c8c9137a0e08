"""Build a PDF page's words from the characters that PDFium finds, turned so that the text is upright."""

import ctypes
import math
import re
import statistics
import unicodedata
from collections.abc import Iterator
from itertools import repeat
from typing import Any

import pypdfium2.raw as raw

from tools.files.pdf.words import Box, Word

Pieces = dict[int, tuple[str, Box]]
"""Characters by their index on the page, each with its box. Letters drawn at one go may be one piece."""

_ACCENTS = {accent: unicodedata.normalize("NFKD", accent)[1] for accent in "´¨¯¸˘˙˚˛˜˝"}
_ACCENTS |= {"`": "\u0300", "ˆ": "\u0302", "ˇ": "\u030c"}
_ACCENT_REACH = 100  # PDFium may list an accent this many characters from its letter
_LONGEST_WORD = 2000
_SPELLING = dict.fromkeys([*range(32), 0xFFFE], "\ufffd")  # signs whose font does not say what they are
_SPELLING |= {ligature: unicodedata.normalize("NFKC", chr(ligature)) for ligature in range(0xFB00, 0xFB07)}


class PageText:
    """One page's characters. `turns` is how many quarter turns, clockwise, most of them are from upright."""

    def __init__(self, text_page: Any) -> None:
        self._text, self._count, self._area = text_page.raw, text_page.count_chars(), raw.FS_RECTF()
        self._whole: str = text_page.get_text_range()
        sample = range(0, self._count, self._count // 100 + 1)
        self.turns = statistics.mode([*map(self._turns_of, sample)] or [0])

    def words(self) -> Iterator[Word]:
        """Yield the words. `^` marks raised letters, and `_` lowered ones that would lengthen a number."""
        pieces = self._pieces()
        accents = _attach_accents(pieces)
        word, turns, first, last = Word("", 0, math.inf, 0, -math.inf), self.turns, 0, 0
        for index, (piece, box) in pieces.items():
            left, top, right, bottom = upright(box, turns) if turns else box
            size, space = word.bottom - word.top, " " if index > last + 1 else ""
            if space and accents and not accents.isdisjoint(range(last, index)):  # PDFium adds spaces there
                space = " " if left - word.right > size / 8 else ""
            if bottom - top < size * 0.85 and piece[0].isalnum():
                own = self._baseline(index, turns)  # compared with the word's first and last letters
                rise = min((self._baseline(i, turns) - own for i in (first, last)), key=abs) / size
                space = "^" if rise > 0.2 else "_" if rise < -0.1 and word.text[-1].isdigit() else space
            widest = size * (0.6 if turns != self.turns else -math.inf if space == " " else 0.25)
            near = left - word.right < widest and word.left - right < widest and index - first < _LONGEST_WORD
            if near and top < word.bottom and word.top - 2 < (top + bottom) / 2 < word.bottom + 2:
                word.text += space + piece
                word.left = left if left < word.left else word.left  # quicker than min and max
                word.right = right if right > word.right else word.right
            else:
                if word.text:
                    yield self._finished(word, turns)
                if top != word.top or bottom != word.bottom:
                    left, top, right, bottom = upright(box, turns := self._turns_of(index))
                word, first = Word(piece, left, top, right, bottom if bottom > top + 1 else top + 1), index
            last = index + len(piece) - 1 if piece.isascii() else index
        if word.text:
            yield self._finished(word, turns)

    def _finished(self, word: Word, turns: int) -> Word:
        if not (word.text.isascii() and word.text.isprintable()):
            halves = word.text.encode("utf-16", "surrogatepass")  # PDFium splits emoji and the like
            word.text = halves.decode("utf-16", "replace").translate(_SPELLING)
        if turns == self.turns:
            return word
        # A sideways label is kept whole, and stands where its centre is.
        at = complex(word.left + word.right, word.top + word.bottom) / 2 * 1j ** (turns - self.turns)
        half = word.height / 2
        return Word(word.text, at.real - half, at.imag - half, at.real + half, at.imag + half)

    def _pieces(self) -> Pieces:
        """Return all but the spaces. Asking for the box of every letter would take most of the time."""
        if len(text := self._whole) != self._count:  # it lacks the signs that have no name
            codes = map(raw.FPDFText_GetUnicode, repeat(self._text), range(self._count))
            text = "".join([chr(code) if code <= 0x10FFFF else "\ufffd" for code in codes])
        has_accents = any(accent in text for accent in _ACCENTS)  # each needs the box of its own letter
        found: Pieces = {}
        for match in re.finditer(r"\S" if has_accents else r"[A-Za-z][A-Za-z,.]+|\S", text):
            piece, (start, end) = match[0], match.span()
            left, top, right, bottom = box = self._box(start)
            if len(piece) == 1:
                ends_line = piece in "\x02\ufffe" and raw.FPDFText_IsHyphen(self._text, start)
                found[start] = "-" if ends_line else piece, box
                continue
            last = self._box(end - 1)
            close = last[3] == bottom and right < last[2] < left + 0.6 * len(piece) * (bottom - top)
            if close and raw.FPDFText_CountRects(self._text, start, len(piece)) == 1:
                found[start] = piece, (left, top, last[2], bottom)
            else:
                found |= {index: (text[index], self._box(index)) for index in range(start, end)}
        return found

    def _box(self, index: int) -> Box:
        raw.FPDFText_GetLooseCharBox(self._text, index, area := self._area)
        return area.left, -area.top, area.right, -area.bottom

    def _turns_of(self, index: int) -> int:
        return int(round(max(raw.FPDFText_GetCharAngle(self._text, index), 0) / (math.pi / 2)) % 4)

    def _baseline(self, index: int, turns: int) -> float:
        raw.FPDFText_GetCharOrigin(self._text, index, x := ctypes.c_double(), y := ctypes.c_double())
        return upright((x.value, -y.value) * 2, turns)[1]


def upright(corners: Box, turns: int) -> Box:
    """Return the box between two corners, turned back by that many quarter turns."""
    x1, y1, x2, y2 = corners
    for _ in range(turns):
        x1, y1, x2, y2 = y1, -x1, y2, -x2
    x1, x2 = (x1, x2) if x1 < x2 else (x2, x1)
    return (x1, y1, x2, y2) if y1 < y2 else (x1, y2, x2, y1)


def _attach_accents(pieces: Pieces) -> set[int]:
    """Move each accent that is drawn over a letter, as in TeX, into that letter. Return their indexes."""
    moved = set()
    for index in [index for index, (letter, _) in pieces.items() if letter in _ACCENTS]:
        accent, (left, top, right, bottom) = pieces[index]
        for near in range(index - _ACCENT_REACH, index + _ACCENT_REACH):
            letter, box = pieces.get(near, ("", (0, 0, 0, 0)))
            under = box[0] < (left + right) / 2 < box[2] and box[1] < (top + bottom) / 2 < box[3]
            if under and letter.isalpha() and letter not in _ACCENTS:
                dotted = letter.replace("\u0131", "i")  # TeX accents an i that has no dot
                pieces[near] = unicodedata.normalize("NFC", dotted + _ACCENTS[accent]), box
                del pieces[index]
                moved.add(index)
                break
    return moved
