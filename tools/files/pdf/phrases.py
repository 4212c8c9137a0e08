"""Join words into phrases, and phrases into blocks.

A phrase is the words of one line up to a wide gap: a line of a paragraph, or a cell of a table. A block is
a whole paragraph, a cell of several lines, or a phrase that is part of neither.
Distances are in heights of the text.
"""

import re
import statistics
from collections.abc import Iterator
from itertools import chain, pairwise

from tools.files.grid.values import looks_like_value
from tools.files.pdf.words import (
    Line,
    Word,
    gap_between,
    group_neighbours,
    is_long,
    join_side_by_side,
    join_stacked,
)

BULLET = re.compile(r"[^\w\s]|\(?\w{1,2}\)|\w{1,3}\.|\[\w+\]")  # such as •, (a), iv. and [12]
_CURRENCY_SIGNS = "$€£"

# The widest gap inside a phrase
_NARROW_SPACE = 0.4  # between two numbers, anything wider starts another cell
_ORDINARY_SPACE = 0.75
_SPACE_AFTER_BULLET = 3
_SPACE_AFTER_CURRENCY = 9  # accounts set the sign at the left of a cell, and the amount at its right

# Justified prose has wide spaces, which must not be taken for the gaps between cells.
_WIDEST_JUSTIFIED_SPACE = 4
_JUSTIFIED_SPACE_FACTOR = 3  # in such a line, a phrase ends at a gap of this many of its spaces,
_JUSTIFIED_SPACE_EXTRA = 1.2  # or at one that is this much wider than they are
_FEW_GAPS = 4

# The gap between two lines of one block
_PROSE_LINE_GAP = 1.3
_CELL_LINE_GAP = 0.5
_LINE_OVERLAP = 0.5
_RAGGED_MARGIN = 4  # a line of a paragraph may end this far short of the next one
_TALLEST_CELL = 3  # lines; a row with only taller blocks is a page's columns
_CELL_LOOK_BACK = 5  # lines
_FULL_LINE = 0.8  # of a paragraph's width


def split_lines(lines: list[Line]) -> list[Line]:
    """Return each line of words as a line of phrases."""
    first_guesses = [split_line(line) for line in lines]
    phrase_lines = []
    for index, line in enumerate(lines):
        phrases = first_guesses[index]
        if len(phrases) > 1:
            neighbours = _above_and_below(first_guesses, index)
            if _is_justified_prose(line, phrases, neighbours):
                phrases = split_line(line, _widest_justified_space(line))
        phrase_lines.append(phrases)
    return phrase_lines


def split_line(line: Line, widest_space: float = 0) -> Line:
    """Return a line's phrases. Words less than `widest_space` points apart are in one phrase in any case."""

    def in_one_phrase(word: Word, following: Word) -> bool:
        if following.follows_leader:
            return False
        gap = following.left - word.right
        single_lines = word.line_count == 1 and following.line_count == 1
        # This settles most words, and is quick.
        if single_lines and gap < _NARROW_SPACE * following.height and word.left < following.right:
            return True
        if not single_lines:
            return False
        text_height = max(word.height, following.height)
        usual_space = _widest_space_between(word, following, starts_line=word is line[0]) * text_height
        return -word.overlap(following) < max(widest_space, usual_space)

    return [join_side_by_side(words) for words in group_neighbours(line, in_one_phrase)]


def _widest_space_between(word: Word, following: Word, starts_line: bool) -> float:
    """Return how far apart two words of one phrase can be, which depends on what they say."""
    if starts_line and following.text[0].isalpha() and BULLET.fullmatch(word.text):
        return _SPACE_AFTER_BULLET
    if word.text in _CURRENCY_SIGNS:
        return _SPACE_AFTER_CURRENCY
    if word.text[-1].isdigit() and looks_like_value(following.text):
        return _NARROW_SPACE
    return _ORDINARY_SPACE


def _above_and_below(lines: list[Line], index: int) -> list[Word]:
    """Return the phrases of the lines before and after the one at `index`."""
    phrases = []
    if index > 0:
        phrases += lines[index - 1]
    if index + 1 < len(lines):
        phrases += lines[index + 1]
    return phrases


def _is_justified_prose(line: Line, phrases: Line, neighbours: list[Word]) -> bool:
    """Return whether a line's wide gaps are stretched spaces: equal, and unlike those above and below."""
    gaps = _gaps(line)
    if statistics.median_low(gaps) >= _WIDEST_JUSTIFIED_SPACE * line[0].height:
        return False
    if not _has_equal_gaps(gaps):
        return False
    value_count = sum(looks_like_value(word.text) for word in line)
    return value_count < len(line) / 2 and not _is_lined_up(phrases, neighbours)


def _widest_justified_space(line: Line) -> float:
    """Return the widest gap, in points, that is still a space in a line of justified prose."""
    space = statistics.median_low(_gaps(line))
    return min(_JUSTIFIED_SPACE_FACTOR * space, space + line[0].height * _JUSTIFIED_SPACE_EXTRA)


def _gaps(line: Line) -> list[float]:
    return [-word.overlap(following) for word, following in pairwise(line)]


def _has_equal_gaps(gaps: list[float]) -> bool:
    """Return whether three gaps in a row are equal to within a fifth. In a short line, two are enough."""
    equal_gaps = group_neighbours(gaps, lambda gap, following: abs(gap - following) < gap / 5)
    most_in_a_row = max(len(group) for group in equal_gaps)
    if len(gaps) < _FEW_GAPS:
        return most_in_a_row >= 2
    return most_in_a_row >= 3


def _is_lined_up(phrases: Line, neighbours: list[Word]) -> bool:
    """Return whether a line's inner phrases mostly line up with the neighbours, as a table's cells do."""
    neighbour_alignments: set[tuple[str, int]] = set()
    for neighbour in neighbours:
        neighbour_alignments |= _alignments(neighbour)
    lined_up = [phrase for phrase in phrases[1:-1] if _alignments(phrase) & neighbour_alignments]
    return len(lined_up) >= (len(phrases) - 1) / 2


def _alignments(phrase: Word) -> set[tuple[str, int]]:
    """Return the three places at which a phrase can line up with another, to the nearest point."""
    return {("left", round(phrase.left)), ("centre", round(phrase.centre)), ("right", round(phrase.right))}


def join_blocks(lines: list[Line]) -> Iterator[Word]:
    """Yield the blocks of a page, given its lines of phrases in the order drawn."""
    phrases_of = {join_stacked(stack): stack for stack in _stacks(lines)}
    rows = group_neighbours(phrases_of, Word.is_beside)
    for row, next_row in pairwise([*rows, []]):
        is_table_row = len(row) > 1 and min(block.line_count for block in row) <= _TALLEST_CELL
        for block in row:
            # A stack that the next row stands beside holds cells of several rows.
            reaches_next_row = bool(next_row) and block.is_level(next_row[0])
            is_cell = is_table_row and not reaches_next_row
            if is_cell or _is_paragraph(block, phrases_of[block]):
                yield block
            else:
                yield from phrases_of[block]


def _stacks(lines: list[Line]) -> list[list[Word]]:
    """Group the phrases that were drawn one under the other, as the lines of a paragraph or a cell are."""
    row_starts = _row_starts(lines)
    left_neighbours = {line[-1]: line[-2] for line in lines if len(line) > 1}

    def in_one_stack(upper: Word, lower: Word) -> bool:
        if lower in row_starts or upper.table or lower.table:
            return False
        if upper in left_neighbours and lower.left < left_neighbours[upper].right:
            return False  # it starts under an earlier cell of the row
        return _wraps_onto(upper, lower)

    return group_neighbours(chain.from_iterable(lines), in_one_stack)


def _row_starts(lines: list[Line]) -> set[Word]:
    """Return the phrases that start a row of a table.

    A line of several phrases starts one, unless it is beside a cell that was drawn just before it.
    """
    starts = set()
    for index, line in enumerate(lines):
        if len(line) == 1:
            continue
        recent_lines = lines[max(index - _CELL_LOOK_BACK, 0) : index]
        if not any(line[0].is_beside(recent[-1]) for recent in recent_lines):
            starts.add(line[0])
    return starts


def _wraps_onto(upper: Word, lower: Word) -> bool:
    """Return whether `lower` is where the text of `upper` would go on."""
    if upper.overlap(lower) <= 0:
        return False
    after_prose = is_long(upper)
    if not after_prose and " " not in lower.text and looks_like_value(lower.text):
        return False  # a number under a short phrase is the next cell of a column
    widest_gap = _CELL_LINE_GAP
    if after_prose and upper.right > lower.right - _RAGGED_MARGIN * lower.height:
        widest_gap = _PROSE_LINE_GAP
    return -_LINE_OVERLAP < gap_between([upper], [lower]) < widest_gap


def _is_paragraph(block: Word, phrases: list[Word]) -> bool:
    """Return whether a stack has three or more long lines, most of which fill its width."""
    if block.line_count < 3 or not is_long(block):
        return False
    widths = [phrase.width for phrase in phrases]
    return statistics.median(widths) > max(widths) * _FULL_LINE
