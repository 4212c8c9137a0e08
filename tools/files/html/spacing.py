"""Set white space as a browser does: most of it collapses, but line breaks and indents stay.

Until a line is finished, the white space that counts is held in characters of its own.
"""

import re

from tools.files.blocks import Block
from tools.files.marks import Marks, marked
from tools.files.package import Element

LINE_BREAK = "\u2028"
"""A `<br>`. Two of them make a blank line."""
BLOCK_EDGE = "\u2029"
"""Where an element that has its own line starts or ends. Two of them make no blank line."""
KEPT_SPACE = "\xa0"
BLANK_LINE = "\n"
"""A block that stands for a blank line."""

_KEEP_SPACES = str.maketrans({"\n": LINE_BREAK, " ": KEPT_SPACE, "\t": KEPT_SPACE * 4})
_COLLAPSING_SPACES = " \t\n"
_EM_SPACE = "\u2003"  # as wide as two spaces
_ZERO_WIDTH = re.compile("[\xad\u200b\ufeff]")
_START_OF_LINE = re.compile(r"^(?=[^#\n])", re.MULTILINE)  # except a heading's or a blank one's


def keep_spaces(element: Element) -> None:
    """Change the white space in an element to the kind that does not collapse."""
    for node in element.iter():
        if node.text:
            node.text = node.text.translate(_KEEP_SPACES)
        if node.tail and node is not element:
            node.tail = node.tail.translate(_KEEP_SPACES)


def finish_text(text: str, marks: Marks) -> list[Block]:
    """Return inline text as one block, with each line inside the `marks`, and the blank lines around it."""
    if not text.strip(_COLLAPSING_SPACES):
        return []
    lines = [_finish_line(line, marks) for line in _split_lines(text)]
    if not lines:
        return []

    blocks: list[Block] = []
    if not lines[0]:
        blocks.append(BLANK_LINE)
    if body := "\n".join(lines).strip("\n"):
        blocks.append(re.sub(r"\n{3,}", "\n\n", body))
    if not lines[-1]:
        blocks.append(BLANK_LINE)
    return blocks


def _split_lines(text: str) -> list[str]:
    lines = []
    for piece in _ZERO_WIDTH.sub("", text).split(BLOCK_EDGE):
        *ended_lines, rest = piece.split(LINE_BREAK)
        lines += ended_lines
        if rest.strip(_COLLAPSING_SPACES):
            lines.append(rest)
    return lines


def _finish_line(line: str, marks: Marks) -> str:
    """Return a line with its indent, and one space between its words."""
    words = line.split()
    if not words:
        return ""
    # ^ and _ have no end, so they are not put before a whole line.
    enclosing_marks = [mark for mark in marks if mark.after]
    return " " * _indent_of(line) + marked(" ".join(words), *enclosing_marks)


def _indent_of(line: str) -> int:
    """Return how many spaces wide the white space at a line's start is, apart from what collapses."""
    width = 0
    for space in line.removesuffix(line.lstrip()):
        if space == _EM_SPACE:
            width += 2
        elif not space.isascii():
            width += 1
    return width


def indented(blocks: list[Block], width: int) -> list[Block]:
    """Return the blocks with their lines indented by `width` spaces. Headings and tables stay as they are."""
    moved = []
    for block in blocks:
        if isinstance(block, str):
            block = _START_OF_LINE.sub(" " * width, block)
        moved.append(block)
    return moved
