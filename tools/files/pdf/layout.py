"""Put the words of a PDF page or of OCR in reading order, and find the tables that have no ruled lines.

The order in which a file draws its words is nearly always the reading order, so it is the starting point.
A paragraph is joined into one block before tables are looked for, so that none can shuffle its words.
Distances are in heights of the text.

liteparse and pdf-inspector do this too, but keep fewer words and cells of the benchmark's files.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from tools.files.grid import Grid
from tools.files.pdf.phrases import join_blocks, split_line, split_lines
from tools.files.pdf.unruled_tables import text_and_tables
from tools.files.pdf.words import (
    Box,
    Line,
    Word,
    are_mostly_long,
    gap_between,
    group_neighbours,
    is_long,
    left_to_right,
    lines_of,
)

_GUTTERS_TRIED = 4
_WIDEST_GAP_IN_COLUMNS = 3

# How far the drawing can move from one block to the next, and still be in the same region
_FURTHEST_UP = 3
_FURTHEST_DOWN = 30
_FURTHEST_UP_TO_NEXT_CELL = 2
_LINES_IN_TWO_COLUMNS = 16  # two blocks side by side with this many lines are columns, not cells
_MAX_JUMPS = 300  # a page with more is a map or a plot, and stays in the order drawn


def arrange(words: list[Word], rules: Sequence[Box] = ()) -> Iterator[str | Grid]:
    """Yield a page's text and tables in reading order, given its words in the order drawn."""
    lines = group_neighbours(words, _on_one_line)
    phrase_lines = untangle_columns(split_lines(lines))
    blocks = list(join_blocks(phrase_lines))
    for region in _regions(blocks):
        yield from text_and_tables(_rows(region), rules)


def _on_one_line(word: Word, following: Word) -> bool:
    return word.is_level(following) and not word.table and not following.table


def untangle_columns(lines: list[Line]) -> list[Line]:
    """Where lines run across two columns of prose, as OCR's do, put the left column before the right."""
    for gutter in _likely_gutters(lines):
        untangled = []
        for stretch in _stretches(lines, gutter):
            untangled += _left_before_right(stretch, gutter)
        lines = untangled
    return lines


def _likely_gutters(lines: list[Line]) -> list[int]:
    """Return the xs that may lie between two columns: just left of where phrases most often start."""
    starts: Counter[int] = Counter()
    for line in lines:
        for phrase in line[1:]:
            if " " in phrase.text:
                starts[int(phrase.left) - 1] += 1
    return [x for x, _ in starts.most_common(_GUTTERS_TRIED)]


def _stretches(lines: list[Line], gutter: int) -> list[list[Line]]:
    """Group the lines that follow each other closely and leave the gutter empty. Any other is on its own."""

    def crosses_gutter(line: Line) -> bool:
        return any(phrase.left < gutter < phrase.right for phrase in line)

    def in_one_stretch(upper: Line, lower: Line) -> bool:
        if crosses_gutter(upper) or crosses_gutter(lower):
            return False
        return gap_between(upper, lower) < _WIDEST_GAP_IN_COLUMNS

    return group_neighbours(lines, in_one_stretch)


def _left_before_right(stretch: list[Line], gutter: int) -> list[Line]:
    """Return the lines left of the gutter and then those right of it, if they are two columns of prose."""
    left_column = []
    right_column = []
    for line in stretch:
        left_part = [phrase for phrase in line if phrase.left < gutter]
        right_part = [phrase for phrase in line if phrase.left >= gutter]
        if left_part:
            left_column.append(left_part)
        if right_part:
            right_column.append(right_part)

    lines_in_both = len(left_column) + len(right_column) - len(stretch)
    if lines_in_both > 1 and _are_prose(left_column, right_column):
        return left_column + right_column
    return stretch


def _are_prose(left_column: list[Line], right_column: list[Line]) -> bool:
    """Return whether two columns hold running text, and not the cells of a table."""
    left = list(chain.from_iterable(left_column))
    right = list(chain.from_iterable(right_column))
    if not (_often_start_mid_sentence(left) and _often_start_mid_sentence(right)):
        return False
    return are_mostly_long(left) or are_mostly_long(right)


def _often_start_mid_sentence(phrases: list[Word]) -> bool:
    """Return whether at least a quarter of the phrases have several words and start in lower case."""
    mid_sentence = [phrase for phrase in phrases if phrase.text[:1].islower() and " " in phrase.text]
    return len(mid_sentence) >= len(phrases) / 4


def _regions(blocks: list[Word]) -> list[list[Word]]:
    """Split the blocks where the drawing jumps, as it does to a new column, and put the parts in order.

    A part that fills in the one before, such as a table's next column or a form's values, is added to it.
    """
    parts = group_neighbours(blocks, _follows_without_jump)
    if len(parts) > _MAX_JUMPS:
        return parts

    regions: list[list[Word]] = []
    for part in parts:
        # The part goes before the regions that lie wholly below it.
        position = len(regions)
        while position > 0 and gap_between(part, regions[position - 1]) > 0:
            position -= 1
        if position > 0 and _fills_in(part, regions[position - 1]):
            regions[position - 1] += part
        else:
            regions.insert(position, part)
    return regions


def _follows_without_jump(block: Word, following: Word) -> bool:
    """Return whether `following` is the next cell of a row, or is not far below `block`."""
    is_next_cell = (
        block.is_beside(following)
        and following.top > block.top - _FURTHEST_UP_TO_NEXT_CELL * following.height
        and block.line_count + following.line_count < _LINES_IN_TWO_COLUMNS
    )
    return is_next_cell or -_FURTHEST_UP < gap_between([block], [following]) < _FURTHEST_DOWN


def _fills_in(part: list[Word], region: list[Word]) -> bool:
    """Return whether `part` mostly fits in the region's gaps, and is not a column of its own beside it."""
    top = min(block.top for block in region)
    bottom = max(block.bottom for block in region)
    paragraphs = [block for block in region if block.table or block.line_count > 2]

    characters_beside = 0
    characters_in_conflict = 0
    for block in part:
        if block.top >= bottom or block.bottom <= top:
            continue
        characters_beside += len(block.text)
        # Prose can share a row with nothing. A short block can, except with a paragraph or a ruled table.
        rivals = paragraphs
        if is_long(block):
            rivals = region
        if any(block.is_level(rival) for rival in rivals):
            characters_in_conflict += len(block.text)
    return characters_in_conflict <= characters_beside / 2


def _rows(blocks: list[Word]) -> list[Line]:
    """Group blocks into rows: those that were drawn side by side, and those whose first lines are level."""
    drawn_rows = {_first_line(row): row for row in group_neighbours(blocks, Word.is_beside)}
    rows = []
    for first_lines in lines_of(drawn_rows):
        row = []
        for first_line in first_lines:
            row += drawn_rows[first_line]
        rows.append(split_line(left_to_right(row)))
    return rows


def _first_line(row: list[Word]) -> Word:
    """Return the place of the top line of a row's highest block."""
    highest = min(row, key=lambda block: block.top)
    bottom = highest.top
    if not highest.table:  # a ruled table gets no height, so that nothing is level with it
        bottom += highest.height
    return replace(highest, bottom=bottom, line_count=1)
