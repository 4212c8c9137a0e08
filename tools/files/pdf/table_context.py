"""What the text and pages around a PDF table say about it: its caption, and whether it goes on."""

import re
from collections.abc import Sequence
from itertools import pairwise

from tools.files.blocks import Block
from tools.files.grid import Grid
from tools.files.grid.header import is_header

CAPTION = re.compile(
    r"(?:Table|Tab\.|Tableau|Tabelle|Tabla|Tabela|Tabella|Exhibit|Schedule) "
    r"(?P<number>[A-Z]{0,2}[-.]?(?:\d[\w.-]*?|[IVX]+))[.:]?(?!\S)",
    re.IGNORECASE,
)
"""How a caption starts, as in `Table 2.1: Sales`."""

_LONGEST_CAPTION = 300  # characters
_CAPTION_LINES = 3
_MOST_LINES_BETWEEN = 4
_MOST_TITLE_ROWS = 4
_MOST_REPEATED_ROWS = 6


def add_captions(blocks: Sequence[Block]) -> None:
    """Name each table after the caption that stands just above it, if one does."""
    for index, block in enumerate(blocks):
        if not isinstance(block, Grid):
            continue
        lines: list[str] = []
        for above in reversed(blocks[max(index - _CAPTION_LINES, 0) : index]):
            if not isinstance(above, str):
                break
            lines.insert(0, above)
            caption = " ".join(" ".join(lines).replace(" | ", " ").split())
            if CAPTION.match(caption) and len(caption) <= _LONGEST_CAPTION:
                block.name = caption
                break


def mark_fragments(blocks: Sequence[Block]) -> None:
    """Say so where a table without a header closely follows one that is as wide, since they may be one."""
    tables = [(index, block) for index, block in enumerate(blocks) if isinstance(block, Grid)]
    for (upper_index, upper), (lower_index, lower) in pairwise(tables):
        is_close = lower_index - upper_index <= _MOST_LINES_BETWEEN + 1
        if is_close and upper.width == lower.width and not lower.name and not _has_header(lower):
            upper.facts.append("This table may go on in the next")
            lower.facts.append("This table may be the rest of the one before")


def join_if_continued(previous: Grid, table: Grid) -> None:
    """Join a page's first table to the last one of the page before, if it is the rest of that.

    Rows that the later page repeats are the file's own word on what the header is.
    """
    first_part = previous.first_part()
    if table.width != previous.width or _caption_number(table) not in ("", _caption_number(first_part)):
        return
    first_rows = _top_rows(first_part)
    rows = _top_rows(table)
    start, count = _repeated_rows(first_rows, rows)
    if count:
        first_part.header_rows = first_part.header_rows or start + count
        table.header_rows = table.header_rows or count
    if count or not _has_header(table):
        table.continues = previous


def _has_header(table: Grid) -> bool:
    return bool(table.header_rows) or is_header(table.rows[min(table.rows)])


def _top_rows(table: Grid) -> list[list[str]]:
    """Return the rows among which a header may be, and one more."""
    columns = range(1, table.width + 1)
    rows = []
    for number in sorted(table.rows)[: _MOST_TITLE_ROWS + _MOST_REPEATED_ROWS + 1]:
        rows.append([table.value((number, column)) or "" for column in columns])
    return rows


def _caption_number(table: Grid) -> str:
    caption = CAPTION.match(table.name)
    return caption["number"] if caption else ""


def _repeated_rows(first_rows: list[list[str]], rows: list[list[str]]) -> tuple[int, int]:
    """Return how many rows of the first part stand above those that start a later part, and their count."""
    if rows[0] not in first_rows[: _MOST_TITLE_ROWS + 1]:
        return 0, 0
    start = first_rows.index(rows[0])
    if start and not is_header(rows[0]):
        return 0, 0
    count = 1
    for first_row, row in zip(first_rows[start + 1 : -1], rows[1:_MOST_REPEATED_ROWS], strict=False):
        # The first rows of data may be the same by chance, and so may the heading of a section.
        if first_row != row or not any(row[1:]) or not _goes_on_naming(rows[count - 1], row):
            break
        count += 1
    return start, count


def _goes_on_naming(above: list[str], row: list[str]) -> bool:
    """Return whether a row can be the next of a header: it has no data, or fills gaps in the row above."""
    return is_header(row) or not all(above[1:])
