"""Build a PDF page's words from the characters that PDFium finds, turned so that the text is upright.

PDFium knows each character by its index on the page. Distances are in heights of the text.
"""

import ctypes
import math
import re
import statistics
import sys
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pypdfium2.raw as raw

from tools.files.pdf.words import Box, Word

UNKNOWN_SIGN = "\ufffd"

# Each accent that can be drawn on its own, with the form that combines with a letter
_ACCENTS = {accent: unicodedata.normalize("NFKD", accent)[1] for accent in "´¨¯¸˘˙˚˛˜˝"}
_ACCENTS |= {"`": "\u0300", "ˆ": "\u0302", "ˇ": "\u030c"}
_ACCENT_REACH = 100  # PDFium may list an accent this many characters from its letter
_DOTLESS_I = "\u0131"

_UNNAMED_CODES = [*range(32), 0xFFFE]  # signs whose font does not say what they are
_LIGATURE_CODES = range(0xFB00, 0xFB07)  # such as the one sign for "fi"
_SPELLING = dict.fromkeys(_UNNAMED_CODES, UNKNOWN_SIGN)
_SPELLING |= {code: unicodedata.normalize("NFKC", chr(code)) for code in _LIGATURE_CODES}
_HYPHEN_STAND_INS = "\x02\ufffe"  # what PDFium gives for a hyphen at the end of a line

_ONE_CHARACTER = re.compile(r"\S")
_LETTERS_OR_ONE_CHARACTER = re.compile(r"[A-Za-z][A-Za-z,.]+|\S")
_WIDEST_AVERAGE_LETTER = 0.6
_DIRECTION_SAMPLES = 100

_WIDEST_GAP_IN_WORD = 0.25
_WIDEST_GAP_IN_SIDEWAYS_LABEL = 0.6
_NARROWEST_SPACE = 1 / 8
_LINE_TOLERANCE = 2  # points
_LONGEST_WORD = 2000  # characters

# A subscript or superscript is smaller than its word, and off its baseline.
_SCRIPT_HEIGHT = 0.85
_SUPERSCRIPT_RISE = 0.2
_SUBSCRIPT_DROP = 0.1


@dataclass(slots=True)
class _Piece:
    """One character, or several letters that were drawn at one go."""

    text: str
    box: Box


@dataclass(slots=True)
class _OpenWord:
    """The word that is being built. Its place is as seen when it is turned upright."""

    text: str
    left: float
    top: float
    right: float
    bottom: float
    turns: int
    first_index: int
    last_index: int

    def add(self, index: int, separator: str, text: str, box: Box) -> None:
        self.text += separator + text
        if box.left < self.left:
            self.left = box.left
        if box.right > self.right:
            self.right = box.right
        self.last_index = _last_index(index, text)


class PageText:
    """One page's characters. `turns` is how many quarter turns, clockwise, most of them are from upright."""

    def __init__(self, text_page: Any) -> None:
        self._handle = text_page.raw
        self._count: int = text_page.count_chars()
        self._text: str = text_page.get_text_range()
        self._rectangle = raw.FS_RECTF()  # PDFium writes each character's box here
        self.turns = self._usual_turns()

    def words(self) -> Iterator[Word]:
        """Yield the words. `^` marks raised letters, and `_` lowered ones that would lengthen a number."""
        pieces = self._pieces()
        accent_indexes = _attach_accents(pieces)
        word = None
        for index, piece in pieces.items():
            if word is None:
                word = self._word_on_new_line(index, piece)
                continue
            box = piece.box
            if word.turns:
                box = box.turned_back(word.turns)
            separator = self._separator(word, index, piece.text, box, accent_indexes)
            if self._goes_on(word, index, box, separator):
                word.add(index, separator, piece.text, box)
                continue
            yield self._finished(word)
            if box.top == word.top and box.bottom == word.bottom:  # on the same line, so turned the same way
                word = _open_word(index, piece.text, box, word.turns)
            else:
                word = self._word_on_new_line(index, piece)
        if word is not None:
            yield self._finished(word)

    def _word_on_new_line(self, index: int, piece: _Piece) -> _OpenWord:
        turns = self._turns_of(index)
        return _open_word(index, piece.text, piece.box.turned_back(turns), turns)

    def _separator(self, word: _OpenWord, index: int, text: str, box: Box, accent_indexes: set[int]) -> str:
        """Return what stands between a word and the next piece: a space, `^`, `_` or nothing."""
        word_height = word.bottom - word.top
        if box.bottom - box.top < word_height * _SCRIPT_HEIGHT and text[0].isalnum():
            rise = self._rise(word, index) / word_height
            if rise > _SUPERSCRIPT_RISE:
                return "^"
            if rise < -_SUBSCRIPT_DROP and word.text[-1].isdigit():
                return "_"

        if index <= word.last_index + 1:
            return ""
        # PDFium adds spaces of its own around an accent, so only the gap can tell.
        after_accent = accent_indexes and not accent_indexes.isdisjoint(range(word.last_index, index))
        if after_accent and box.left - word.right <= word_height * _NARROWEST_SPACE:
            return ""
        return " "

    def _rise(self, word: _OpenWord, index: int) -> float:
        """Return how far a character is above the word's first or last letter, whichever is more level."""
        baseline = self._baseline(index, word.turns)
        above_first = self._baseline(word.first_index, word.turns) - baseline
        above_last = self._baseline(word.last_index, word.turns) - baseline
        return min(above_first, above_last, key=abs)

    def _goes_on(self, word: _OpenWord, index: int, box: Box, separator: str) -> bool:
        """Return whether the piece in `box` is part of the word. A sideways label counts as one word."""
        if word.turns != self.turns:
            widest_gap = _WIDEST_GAP_IN_SIDEWAYS_LABEL
        elif separator == " ":
            return False
        else:
            widest_gap = _WIDEST_GAP_IN_WORD
        widest_gap *= word.bottom - word.top

        left, top, right, bottom = box
        is_near = left - word.right < widest_gap and word.left - right < widest_gap
        middle = (top + bottom) / 2
        is_level = top < word.bottom and word.top - _LINE_TOLERANCE < middle < word.bottom + _LINE_TOLERANCE
        return is_near and is_level and index - word.first_index < _LONGEST_WORD

    def _finished(self, word: _OpenWord) -> Word:
        """Return a word in its usual spelling, and in its place on the upright page."""
        text = word.text
        if not (text.isascii() and text.isprintable()):
            halves = text.encode("utf-16", "surrogatepass")  # PDFium splits emoji and the like in two
            text = halves.decode("utf-16", "replace").translate(_SPELLING)
        if word.turns == self.turns:
            return Word(text, word.left, word.top, word.right, word.bottom)

        # A sideways label becomes a small square, where its centre is.
        x = (word.left + word.right) / 2
        y = (word.top + word.bottom) / 2
        centre = Box(x, y, x, y).turned_back((self.turns - word.turns) % 4)
        half = (word.bottom - word.top) / 2
        return Word(text, centre.left - half, centre.top - half, centre.left + half, centre.top + half)

    def _pieces(self) -> dict[int, _Piece]:
        """Return all but the spaces, by index. Asking for every letter's box would take most of the time."""
        text = self._characters()
        pattern = _LETTERS_OR_ONE_CHARACTER
        if any(accent in text for accent in _ACCENTS):  # each needs the box of its own letter
            pattern = _ONE_CHARACTER

        pieces = {}
        for match in pattern.finditer(text):
            start, end = match.span()
            characters = match[0]
            if len(characters) == 1:
                if characters in _HYPHEN_STAND_INS and raw.FPDFText_IsHyphen(self._handle, start):
                    characters = "-"
                pieces[start] = _Piece(characters, self._box(start))
            elif box := self._shared_box(start, end):
                pieces[start] = _Piece(characters, box)
            else:
                for index in range(start, end):
                    pieces[index] = _Piece(text[index], self._box(index))
        return pieces

    def _characters(self) -> str:
        """Return the page's text, with exactly one character for each of PDFium's indexes."""
        if len(self._text) == self._count:
            return self._text
        # The whole text lacks the signs that have no name.
        characters = []
        for index in range(self._count):
            code = raw.FPDFText_GetUnicode(self._handle, index)
            if code <= sys.maxunicode:
                characters.append(chr(code))
            else:
                characters.append(UNKNOWN_SIGN)
        return "".join(characters)

    def _shared_box(self, start: int, end: int) -> Box | None:
        """Return the box around some letters, or None unless they were drawn at one go and close together."""
        first = self._box(start)
        last = self._box(end - 1)
        count = end - start
        furthest_right = first.left + _WIDEST_AVERAGE_LETTER * count * (first.bottom - first.top)
        are_close = last.bottom == first.bottom and first.right < last.right < furthest_right
        if are_close and raw.FPDFText_CountRects(self._handle, start, count) == 1:
            return Box(first.left, first.top, last.right, first.bottom)
        return None

    def _box(self, index: int) -> Box:
        raw.FPDFText_GetLooseCharBox(self._handle, index, self._rectangle)
        return box_of(self._rectangle)

    def _usual_turns(self) -> int:
        if not self._count:
            return 0
        step = self._count // _DIRECTION_SAMPLES + 1
        return statistics.mode(self._turns_of(index) for index in range(0, self._count, step))

    def _turns_of(self, index: int) -> int:
        """Return how many quarter turns, clockwise, a character is from upright."""
        radians: float = max(raw.FPDFText_GetCharAngle(self._handle, index), 0)  # -1 means unknown
        return round(radians / (math.pi / 2)) % 4

    def _baseline(self, index: int, turns: int) -> float:
        """Return the y of the line that a character stands on, when it is turned upright."""
        x = ctypes.c_double()
        y = ctypes.c_double()
        raw.FPDFText_GetCharOrigin(self._handle, index, x, y)
        origin = Box(x.value, -y.value, x.value, -y.value)
        return origin.turned_back(turns).top


def box_of(rectangle: Any) -> Box:
    """Return one of PDFium's rectangles, in which y runs up the page, as a `Box`."""
    return Box(rectangle.left, -rectangle.top, rectangle.right, -rectangle.bottom)


def _open_word(index: int, text: str, box: Box, turns: int) -> _OpenWord:
    """Start a word with its first piece. It is at least a point high, since distances are divided by that."""
    left, top, right, bottom = box
    if bottom < top + 1:
        bottom = top + 1
    return _OpenWord(text, left, top, right, bottom, turns, index, _last_index(index, text))


def _last_index(index: int, text: str) -> int:
    """Return the index of the last character of the piece that starts at `index`."""
    if text.isascii():
        return index + len(text) - 1
    return index  # one letter, which may have been given an accent


def _attach_accents(pieces: dict[int, _Piece]) -> set[int]:
    """Move each accent that is drawn over a letter, as in TeX, into that letter. Return their indexes."""
    accent_indexes = [index for index, piece in pieces.items() if piece.text in _ACCENTS]
    moved = set()
    for index in accent_indexes:
        letter = _letter_under(index, pieces)
        if letter is not None:
            accent = pieces.pop(index)
            plain_letter = letter.text.replace(_DOTLESS_I, "i")  # TeX accents an i that has no dot
            letter.text = unicodedata.normalize("NFC", plain_letter + _ACCENTS[accent.text])
            moved.add(index)
    return moved


def _letter_under(accent_index: int, pieces: dict[int, _Piece]) -> _Piece | None:
    """Return the letter whose box holds the centre of an accent, if there is one."""
    accent = pieces[accent_index].box
    x = (accent.left + accent.right) / 2
    y = (accent.top + accent.bottom) / 2
    for index in range(accent_index - _ACCENT_REACH, accent_index + _ACCENT_REACH):
        piece = pieces.get(index)
        if piece is None or not piece.text.isalpha() or piece.text in _ACCENTS:
            continue
        if piece.box.left < x < piece.box.right and piece.box.top < y < piece.box.bottom:
            return piece
    return None
