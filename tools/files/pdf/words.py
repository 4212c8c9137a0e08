"""A piece of text with its place on a page, and the ways to group such pieces."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from tools.files.table import Table

T = TypeVar("T")
Box = tuple[float, float, float, float]
"""Left, top, right and bottom, with y running down the page."""


@dataclass(slots=True, eq=False)
class Word:
    """A word, or words that belong together, or a whole ruled `table`. y runs down the page."""

    text: str
    left: float
    top: float
    right: float
    bottom: float
    lines: int = 1
    table: Table | None = None

    @property
    def height(self) -> float:
        return (self.bottom - self.top) / self.lines

    def overlap(self, other: "Word") -> float:
        """Return the width that the two share, which is negative if there is a gap between them."""
        return min(self.right, other.right) - max(self.left, other.left)

    def is_level(self, other: "Word") -> bool:
        """Return whether the two share over half the height of the shorter one."""
        shared = min(self.bottom, other.bottom) - max(self.top, other.top)
        return shared > min(self.bottom - self.top, other.bottom - other.top) / 2

    def is_beside(self, other: "Word") -> bool:
        """Return whether the two could be cells of one row."""
        return self.is_level(other) and self.overlap(other) <= 0 and not (self.table or other.table)


Line = list[Word]


def runs(items: Iterable[T], together: Callable[[T, T], object]) -> list[list[T]]:
    """Split the items, in their order, wherever two neighbours are not `together`."""
    found: list[list[T]] = []
    for item in items:
        if not found or not together(found[-1][-1], item):
            found.append([])
        found[-1].append(item)
    return found


def join(words: Line, separator: str = " ") -> Word:
    """Return one `Word` that covers them all. On one line, it is as tall as the longest of them."""
    if len(words) == 1:
        return words[0]
    tall = [max(words, key=lambda word: len(word.text))] if separator == " " else words
    left, right = min(word.left for word in words), max(word.right for word in words)
    top, bottom = min(word.top for word in tall), max(word.bottom for word in tall)
    text = separator.join(word.text for word in words).replace("~~ ~~", " ")
    return Word(text, left, top, right, bottom, text.count("\n") + 1)


def lines_of(words: Iterable[Word]) -> list[Line]:
    """Group words into lines by their positions, from top to bottom and from left to right."""
    lines: list[Line] = []
    for word in sorted(words, key=lambda word: word.top + word.bottom):
        if not lines or not word.is_level(lines[-1][0]):
            lines.append([])
        lines[-1].append(word)
    return [sorted(line, key=lambda word: word.left) for line in lines]
