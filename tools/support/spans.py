"""Stretches of a Markdown text: how a text is cut into them, and which headings one stands under."""

import re
from collections.abc import Iterator
from typing import NamedTuple

HEADING = re.compile(r"^#{1,6} +\S.*$", re.MULTILINE)
_MAX_HEADING_CHARS = 100
_MAX_TABLE_HEADER_CHARS = 400
MAX_HEADINGS_CHARS = _MAX_HEADING_CHARS + _MAX_TABLE_HEADER_CHARS + 10
"""The most that `headings_above` returns, with its line breaks."""


class Span(NamedTuple):
    """The part `text[start:end]` of some text."""

    start: int
    end: int

    @property
    def length(self) -> int:
        return self.end - self.start


def split(text: str, size: int) -> Iterator[Span]:
    """Yield consecutive spans of at most `size` characters, cut at the end of a line or word if possible."""
    start = 0
    while start < len(text):
        end = _cut_position(text, start, size)
        yield Span(start, end)
        start = end


def _cut_position(text: str, start: int, size: int) -> int:
    limit = start + size
    if limit >= len(text):
        return len(text)
    halfway = start + size // 2
    for separator in ("\n", " "):
        position = text.rfind(separator, halfway, limit)
        if position >= 0:
            return position + 1
    return limit


def headings_above(text: str, position: int) -> str:
    """Return the heading and the table header that a position stands under, as lines to put before it."""
    if position == 0:
        return ""
    lines = []
    heading_start = text.rfind("\n#", 0, position) + 1
    heading = HEADING.match(text, heading_start)
    if heading and heading.end() < position:
        lines.append(heading[0][:_MAX_HEADING_CHARS])

    line_start = _line_start(text, position)
    table_start = _table_start(text, line_start)
    if table_start < line_start:
        header = text[table_start : text.find("\n", table_start)]
        lines.append(header[:_MAX_TABLE_HEADER_CHARS])

    if not lines:
        return ""
    return "\n".join(lines) + "\n…\n"


def is_within_table(text: str, position: int) -> bool:
    """Return whether a cut here falls between two rows of a table."""
    surroundings = text[max(position - 2, 0) : position + 2]
    return "|\n|" in surroundings


def _line_start(text: str, position: int) -> int:
    return text.rfind("\n", 0, position) + 1


def _table_start(text: str, line_start: int) -> int:
    """Return where the table that holds a line starts. Outside a table, that is the line's own start."""
    while line_start > 0 and text.startswith("|", line_start):
        line_above = _line_start(text, line_start - 1)
        if not text.startswith("|", line_above):
            break
        line_start = line_above
    return line_start
