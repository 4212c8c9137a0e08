"""A piece of text with its place on a page, and the ways to group such pieces.

Positions are in points, with x running to the right and y running down the page.
"""

import statistics
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple, TypeVar

from tools.files.grid import Grid

T = TypeVar("T")

_PROSE_WIDTH = 8  # a line of prose is wider than this many heights of its text
_TALLEST_TEXT = 20  # points


class Box(NamedTuple):
    """A rectangle on a page."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def centre(self) -> float:
        """The x that is halfway between the sides."""
        return (self.left + self.right) / 2

    @property
    def area(self) -> float:
        return (self.right - self.left) * (self.bottom - self.top)

    def turned_back(self, quarter_turns: int) -> "Box":
        """Return the box turned anticlockwise about the origin, with its sides in the right order."""
        left, top, right, bottom = self
        if not quarter_turns and left <= right and top <= bottom:
            return self
        for _ in range(quarter_turns):
            left, top, right, bottom = top, -left, bottom, -right
        if left > right:
            left, right = right, left
        if top > bottom:
            top, bottom = bottom, top
        return Box(left, top, right, bottom)


@dataclass(slots=True, eq=False)
class Word:
    """A word and its place. Words that were joined are one `Word` too, and so is a whole ruled `table`."""

    text: str
    left: float
    top: float
    right: float
    bottom: float
    line_count: int = 1
    index: int = -1
    """PDFium's index of its first character, if it has one."""
    follows_leader: bool = False
    """Whether a row of dots leads up to it, so that it starts a cell."""
    is_heading: bool = False
    """Whether the file's tags put it in the heading of a table's row or column."""
    parts: "list[Word] | None" = None
    """What it was joined from."""
    table: Grid | None = None

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        """The height of one line of the text."""
        return (self.bottom - self.top) / self.line_count

    @property
    def middle(self) -> float:
        """The y that is halfway between the top and the bottom."""
        return (self.top + self.bottom) / 2

    @property
    def centre(self) -> float:
        """The x that is halfway between the sides."""
        return (self.left + self.right) / 2

    def single_words(self) -> "list[Word]":
        """Return the words that this one was joined from, in reading order."""
        if not self.parts:
            return [self]
        return list(chain.from_iterable(part.single_words() for part in self.parts))

    def overlap(self, other: "Word") -> float:
        """Return the width that the two share, which is negative if there is a gap between them."""
        # This is asked of every word many times, and min() and max() would take twice as long.
        right = self.right if self.right < other.right else other.right
        left = self.left if self.left > other.left else other.left
        return right - left

    def is_level(self, other: "Word") -> bool:
        """Return whether the two share over half the height of the shorter one."""
        if self.top == other.top and self.bottom == other.bottom:  # most words of a line, so it is quick
            return self.top < self.bottom
        shared = min(self.bottom, other.bottom) - max(self.top, other.top)
        shorter = min(self.bottom - self.top, other.bottom - other.top)
        return shared > shorter / 2

    def is_beside(self, other: "Word") -> bool:
        """Return whether the two could be cells of one row."""
        if self.table or other.table:
            return False
        return self.is_level(other) and self.overlap(other) <= 0


Line = list[Word]


def group_neighbours(items: Iterable[T], belong_together: Callable[[T, T], bool]) -> list[list[T]]:
    """Split the items, in their order, wherever two neighbours do not belong together."""
    groups: list[list[T]] = []
    group: list[T] = []
    for item in items:
        if group and belong_together(group[-1], item):
            group.append(item)
        else:
            group = [item]
            groups.append(group)
    return groups


def lines_of(words: Iterable[Word]) -> list[Line]:
    """Group words into lines by their positions, from top to bottom and from left to right."""
    lines: list[Line] = []
    for word in sorted(words, key=lambda word: word.middle):
        if lines and word.is_level(lines[-1][0]):
            lines[-1].append(word)
        else:
            lines.append([word])
    return [left_to_right(line) for line in lines]


def left_to_right(words: Iterable[Word]) -> Line:
    return sorted(words, key=lambda word: word.left)


def overlapped_columns(word: Word, columns: list[Word]) -> list[int]:
    """Return the indexes of the columns that share some of a word's width."""
    return [
        index for index, column in enumerate(columns) if column.left < word.right and word.left < column.right
    ]


def box_around(words: Sequence[Word | Box]) -> Box:
    return Box(
        left=min([word.left for word in words]),
        top=min([word.top for word in words]),
        right=max([word.right for word in words]),
        bottom=max([word.bottom for word in words]),
    )


def join_side_by_side(words: Line) -> Word:
    """Return the words of one line as one `Word`. It is as tall as the longest of them."""
    if len(words) == 1:
        return words[0]
    longest = max(words, key=lambda word: len(word.text))
    return _joined(words, " ", longest.top, longest.bottom)


def join_stacked(lines: list[Word]) -> Word:
    """Return lines that stand one under the other as one `Word`."""
    if len(lines) == 1:
        return lines[0]
    top = min(line.top for line in lines)
    bottom = max(line.bottom for line in lines)
    return _joined(lines, "\n", top, bottom)


def _joined(words: list[Word], separator: str, top: float, bottom: float) -> Word:
    text = join_text(words, separator)
    left = min([word.left for word in words])
    right = max([word.right for word in words])
    line_count = text.count("\n") + 1
    return Word(
        text, left, top, right, bottom, line_count, follows_leader=words[0].follows_leader, parts=words
    )


def join_text(words: Iterable[Word], separator: str = " ") -> str:
    """Return the words' text. Neighbours that are struck out share one pair of marks."""
    text = separator.join([word.text for word in words])
    return text.replace("~~ ~~", " ")


def gap_between(upper: list[Word], lower: list[Word]) -> float:
    """Return how far `lower` starts below the end of `upper`, in heights of the text."""
    # The limit is for a ruled table, whose height is not that of its text.
    text_height = min(upper[0].height, lower[0].height, _TALLEST_TEXT)
    upper_end = max(word.bottom for word in upper)
    lower_start = min(word.top for word in lower)
    return (lower_start - upper_end) / text_height


def is_long(phrase: Word) -> bool:
    """Return whether a phrase is as long as a line of prose."""
    return phrase.width / phrase.height > _PROSE_WIDTH


def are_mostly_long(phrases: list[Word]) -> bool:
    """Return whether at least half of the phrases are as long as a line of prose."""
    return statistics.median_high(phrase.width / phrase.height for phrase in phrases) > _PROSE_WIDTH
