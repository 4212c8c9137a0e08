"""Build a PDF page's words from its characters, turned so that the text is upright.

Distances are in heights of the text.
"""

import re
import unicodedata
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass

from tools.files.pdf.glyphs import shown_text
from tools.files.pdf.leaders import Leader, find_leaders
from tools.files.pdf.runs import Characters, Run
from tools.files.pdf.words import Box, Word

# Each accent that can be drawn on its own, with the form that combines with a letter
_ACCENTS = {accent: unicodedata.normalize("NFKD", accent)[1] for accent in "´¨¯¸˘˙˚˛˜˝"}
_ACCENTS |= {"`": "\u0300", "ˆ": "\u0302", "ˇ": "\u030c"}
_ACCENT = re.compile(f"[{''.join(_ACCENTS)}]")
_ACCENT_REACH = 100  # PDFium may list an accent this many characters from its letter
_DOTLESS_I = "\u0131"

_LIGATURE_CODES = range(0xFB00, 0xFB07)  # such as the one sign for "fi"
_MATH_LETTER_CODES = range(0x1D400, 0x1D800)  # such as the italic n of a formula
_SPELLING = {
    code: unicodedata.normalize("NFKC", chr(code)) for code in (*_LIGATURE_CODES, *_MATH_LETTER_CODES)
}

_ONE_CHARACTER = re.compile(r"\S")
_WORD_OR_ONE_CHARACTER = re.compile(r"[A-Za-z(][A-Za-zÀ-ÿ,.;:)'’/-]+|[0-9][0-9,.]+|\S")
_SCRIPT = re.compile(r"[^\W_]|[-+−–]")  # what a raised or lowered piece starts with
_WIDEST_AVERAGE_LETTER = 0.6
_WIDEST_AVERAGE_CAPITAL = 0.75

_WIDEST_GAP_IN_WORD = 0.25
_WIDEST_GAP_IN_SIDEWAYS_LABEL = 0.6
_NARROWEST_SPACE = 1 / 8
_LINE_TOLERANCE = 2  # points
_LONGEST_WORD = 2000  # characters

# A subscript or superscript is smaller than its word, and off its baseline.
_SCRIPT_HEIGHT = 0.85
_SUPERSCRIPT_RISE = 0.2
_SUBSCRIPT_DROP = 0.1
_TALLEST_LINE = 1.2  # times the font's size
_SMALLEST_FONT = 4  # points; a font of small pictures may state less, which means nothing


@dataclass(slots=True)
class _Piece:
    """A word or a part of one. Its place is as seen when it is turned upright."""

    text: str
    left: float
    top: float
    right: float
    bottom: float
    turns: int
    first_index: int
    last_index: int

    def add(self, separator: str, piece: "_Piece") -> None:
        self.text += separator + piece.text
        if piece.left < self.left:
            self.left = piece.left
        if piece.right > self.right:
            self.right = piece.right
        self.last_index = piece.last_index


class PageText:
    """One page's text, as a person sees it."""

    def __init__(self, characters: Characters) -> None:
        self._characters = characters
        self._turns = characters.turns
        text = shown_text(characters)
        leaders = find_leaders(text, characters)
        self._text = _blanked(text, leaders)
        self._after_leaders = {_next_character(self._text, leader.end) for leader in leaders}
        self._leaders_after = {_previous_character(text, leader.start): leader for leader in leaders}

    def text_of(self, runs: list[Run]) -> str:
        """Return the text of some runs that follow each other."""
        # PDFium starts a line wherever slanted letters are drawn one by one.
        text = self._text[runs[0].start : runs[-1].end].replace("\r\n", "")
        return _usual_spelling(" ".join(text.split()))

    def slanted_label(self, runs: list[Run]) -> Word:
        """Return slanted text as a small square where it starts, which is over a heading's column."""
        start = runs[0].start
        box = self._characters.box(start)
        x = (box.left + box.right) / 2
        y = (box.top + box.bottom) / 2
        half = max(self._characters.font_size(start), 1) / 2
        return Word(self.text_of(runs), x - half, y - half, x + half, y + half, index=start)

    def words(self, runs: list[Run]) -> Iterator[Word]:
        """Yield the words. `^` marks raised letters, and `_` lowered ones that would lengthen a number."""
        pieces = self._pieces(runs)
        accent_indexes = _attach_accents(pieces)
        word = None
        for piece in pieces.values():
            if word is not None:
                separator = self._separator(word, piece, accent_indexes)
                if (separator != " " or word.turns != self._turns) and self._goes_on(word, piece):
                    word.add(separator, piece)
                    continue
                yield self._finished(word)
            word = piece
            if word.bottom < word.top + 1:  # distances are divided by the height
                word.bottom = word.top + 1
        if word is not None:
            yield self._finished(word)

    def _separator(self, word: _Piece, piece: _Piece, accent_indexes: set[int]) -> str:
        """Return what stands between a word and the next piece: a space, `^`, `_` or nothing."""
        index = piece.first_index
        word_height = word.bottom - word.top
        is_smaller = piece.bottom - piece.top < word_height * _SCRIPT_HEIGHT
        is_higher = (
            piece.bottom < word.bottom - 1 and piece.top < word.top - 1
        )  # a font may have small digits
        if (is_smaller or is_higher) and _SCRIPT.match(piece.text) and self._goes_on(word, piece):
            rise = self._rise(word, index) / self._text_height(word)
            if rise > _SUPERSCRIPT_RISE:
                return "^"
            if rise < -_SUBSCRIPT_DROP and word.text[-1].isdigit():
                return "_"

        if index <= word.last_index + 1:
            return ""
        # PDFium adds spaces of its own around an accent, so only the gap can tell.
        after_accent = accent_indexes and not accent_indexes.isdisjoint(range(word.last_index, index))
        if after_accent and piece.left - word.right <= word_height * _NARROWEST_SPACE:
            return ""
        return " "

    def _text_height(self, word: _Piece) -> float:
        """Return a word's height, but no more than its font's size allows. Some fonts claim twice as much."""
        height = word.bottom - word.top
        size = self._characters.font_size(word.first_index)
        return min(height, _TALLEST_LINE * size) if size > _SMALLEST_FONT else height

    def _rise(self, word: _Piece, index: int) -> float:
        """Return how far a character is above the word's first or last letter, whichever is more level."""
        baseline = self._baseline(index, word.turns)
        above_first = self._baseline(word.first_index, word.turns) - baseline
        above_last = self._baseline(word.last_index, word.turns) - baseline
        return min(above_first, above_last, key=abs)

    def _goes_on(self, word: _Piece, piece: _Piece) -> bool:
        """Return whether a piece is where the word would go on. A sideways label counts as one word."""
        widest_gap = _WIDEST_GAP_IN_WORD if word.turns == self._turns else _WIDEST_GAP_IN_SIDEWAYS_LABEL
        widest_gap *= word.bottom - word.top
        if piece.left - word.right >= widest_gap or word.left - piece.right >= widest_gap:
            return False
        middle = (piece.top + piece.bottom) / 2
        is_level = (
            piece.top < word.bottom and word.top - _LINE_TOLERANCE < middle < word.bottom + _LINE_TOLERANCE
        )
        return is_level and piece.turns == word.turns and piece.first_index - word.first_index < _LONGEST_WORD

    def _finished(self, word: _Piece) -> Word:
        """Return a word in its usual spelling, and in its place on the upright page."""
        text = word.text if word.text.isascii() else _usual_spelling(word.text)
        index = word.first_index
        if word.turns == self._turns:
            right = word.right
            leader = self._leaders_after.get(word.last_index)
            if leader and word.top < leader.last_dot.bottom and leader.last_dot.top < word.bottom:
                right = max(right, leader.last_dot.left)  # the dots show how wide the label's column is
            return Word(text, word.left, word.top, right, word.bottom, 1, index, index in self._after_leaders)

        # A sideways label becomes a small square, where its centre is.
        x = (word.left + word.right) / 2
        y = (word.top + word.bottom) / 2
        x, y, _, _ = Box(x, y, x, y).turned_back((self._turns - word.turns) % 4)
        half = (word.bottom - word.top) / 2
        return Word(text, x - half, y - half, x + half, y + half, index=index)

    def _pieces(self, runs: list[Run]) -> dict[int, _Piece]:
        """Return all but the spaces, by index. Asking for every letter's box would take most of the time."""
        text = self._text
        sides_of = self._characters.sides
        accents = [match.start() for match in _ACCENT.finditer(text)]

        pieces = {}
        for run in runs:
            turns = run.turns
            pattern = _WORD_OR_ONE_CHARACTER
            if accents and bisect(accents, run.start - _ACCENT_REACH) < bisect(
                accents, run.end + _ACCENT_REACH
            ):
                pattern = _ONE_CHARACTER  # an accent needs the box of its own letter
            for match in pattern.finditer(text, run.start, run.end):
                start, end = match.span()
                left, top, right, bottom = run.first_sides if start == run.start else sides_of(start, turns)
                piece = _Piece(match[0], left, top, right, bottom, turns, start, end - 1)
                pieces[start] = piece
                if end - start == 1:
                    continue
                _, _, last_right, last_bottom = sides_of(end - 1, turns)
                if last_bottom == bottom and right < last_right < left + _greatest_width(piece):
                    piece.right = last_right
                    continue
                for index in range(start, end):  # they are spread out, perhaps over several columns
                    pieces[index] = _Piece(text[index], *sides_of(index, turns), turns, index, index)
        return pieces

    def _baseline(self, index: int, turns: int) -> float:
        """Return the y of the line that a character stands on, when it is turned upright."""
        return self._characters.origin(index).turned_back(turns).top


def _blanked(text: str, leaders: list[Leader]) -> str:
    """Return the text with spaces in the place of the leaders."""
    if not leaders:
        return text
    characters = list(text)
    for leader in leaders:
        characters[leader.start : leader.end] = " " * (leader.end - leader.start)
    return "".join(characters)


def _previous_character(text: str, end: int) -> int:
    """Return the index of the last character before `end` that is not a space."""
    index = end - 1
    while index > 0 and text[index].isspace():
        index -= 1
    return index


def _next_character(text: str, start: int) -> int:
    """Return the index of the first character from `start` on that is not a space."""
    match = _ONE_CHARACTER.search(text, start)
    return match.start() if match else len(text)


def _usual_spelling(text: str) -> str:
    halves = text.encode("utf-16", "surrogatepass")  # PDFium splits emoji and the like in two
    return halves.decode("utf-16", "replace").translate(_SPELLING)


def _greatest_width(piece: _Piece) -> float:
    """Return how wide a piece is at most if it has no gaps, given the box of its first character."""
    height = piece.bottom - piece.top
    if piece.text.isupper():
        return _WIDEST_AVERAGE_CAPITAL * len(piece.text) * height
    if not piece.text[0].isdigit():
        return _WIDEST_AVERAGE_LETTER * len(piece.text) * height
    # Digits are equally wide, and a point or a comma is half as wide.
    marks = piece.text.count(",") + piece.text.count(".")
    return (len(piece.text) - marks / 2) * (piece.right - piece.left) + _NARROWEST_SPACE * height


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
    accent = pieces[accent_index]
    x = (accent.left + accent.right) / 2
    y = (accent.top + accent.bottom) / 2
    for index in range(accent_index - _ACCENT_REACH, accent_index + _ACCENT_REACH):
        piece = pieces.get(index)
        if piece is None or not piece.text.isalpha() or piece.text in _ACCENTS:
            continue
        if piece.left < x < piece.right and piece.top < y < piece.bottom:
            return piece
    return None
