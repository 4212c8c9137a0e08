"""Text and its place on a page, whether a PDF draws it or OCR finds it."""

from dataclasses import dataclass


@dataclass(slots=True)
class Word:
    """A word, or several that belong together. y runs down the page."""

    text: str
    left: float
    top: float
    right: float
    bottom: float
    order: int = 0
    """Where a PDF draws it, which is usually the order of reading."""
    parts: "list[Word] | None" = None
    """The words that it was put together from."""

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    def overlap(self, other: "Word") -> float:
        """The width that the two share; negative if there is a gap between them."""
        return min(self.right, other.right) - max(self.left, other.left)


Line = list[Word]


def flat(lines: list[Line]) -> list[Word]:
    return [word for line in lines for word in line]
