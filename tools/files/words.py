"""Group the words on a page into lines and phrases, by their positions."""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from tools.files.values import looks_like_value

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, with y running down the page."""

NO_ORDER = -1

_BULLET = re.compile(r"[^\w\s$€£]|\(?\w{1,2}\)|\w{1,2}\.|\[\d+\]")
_LEADER = re.compile(r"(?<=\w\w)(?: ?\.){6,} ?(?=\d)")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")


@dataclass(slots=True)
class Word:
    """A word, or several that belong together. y runs down the page."""

    text: str
    left: float
    top: float
    right: float
    bottom: float
    order: int = NO_ORDER
    """Its turn in a PDF's drawing order, which is usually the reading order. OCR gives none."""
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
        """Return the width that the two share, which is negative if there is a gap between them."""
        return min(self.right, other.right) - max(self.left, other.left)


Line = list[Word]


def flatten(lines: list[Line]) -> list[Word]:
    return [word for line in lines for word in line]


def lines_of(words: Iterable[Word]) -> list[Line]:
    """Group words into lines, from top to bottom, each sorted from left to right."""
    lines: list[Line] = []
    for word in sorted(words, key=lambda word: word.y):
        first = lines[-1][0] if lines else None
        if first and word.y - first.y < min(max(word.height, first.height) * 0.45, word.height, first.height):
            lines[-1].append(word)
        else:
            lines.append([word])
    return [sorted(line, key=lambda word: word.left) for line in lines]


def phrases_of(line: Line, widest_space: float = 0.75) -> Line:
    """Join a line's words into phrases, splitting at gaps wider than `widest_space` text heights."""
    groups = [[line[0]]]
    for word in line[1:]:
        last = groups[-1][-1]
        gap = (word.left - last.right) / min(word.height, last.height)
        space = 0.4 if last.text[-1].isdigit() and looks_like_value(word.text) else widest_space
        item = len(groups[-1]) == 1 and gap < 3 and word.text[0].isalpha() and _BULLET.fullmatch(last.text)
        if gap < space or item or (last.text in "$€£" and word.text[0].isdigit()):
            groups[-1].append(word)
        else:
            groups.append([word])
    return [*map(phrase, groups)]


def phrase(words: Line) -> Word:
    """Join words into one `Word` that covers them all."""
    main, right = max(words, key=lambda word: len(word.text)), max(word.right for word in words)
    text = _LEADER.sub(" … ", text_of(words))
    return Word(text, words[0].left, main.top, right, main.bottom, words[0].order, words)


def join_justified(lines: list[Line]) -> Iterator[Line]:
    """Rejoin lines of justified prose. Their wide gaps, unlike a table's, do not line up."""
    for index, line in enumerate(lines):
        words = " ".join(part.text for part in line).split()
        neighbours = lines[max(index - 1, 0) : index] + lines[index + 1 : index + 2]
        near = [part.left for other in neighbours for part in other]
        loose = all(b.left - a.right < 2 * a.height for a, b in itertools.pairwise(line))
        aligned = all(any(abs(part.left - left) < 0.5 for left in near) for part in line[1:])
        prose = len(words) > 3 and sum(word[0].islower() for word in words) >= len(words) / 2
        yield [phrase(line)] if prose and loose and not aligned else line


def text_of(line: Line) -> str:
    """Return a line's text, with `^` before a superscript."""
    if any(_RIGHT_TO_LEFT.match(word.text) for word in line):
        line = sorted(line, key=lambda word: word.order)
    text = line[0].text
    for last, word in itertools.pairwise(line):
        raised = word.height < last.height * 0.85 and last.bottom - word.bottom > last.height * 0.25
        text += ("^" if raised and word.text.isalnum() and len(word.text) < 3 else " ") + word.text
    return text
